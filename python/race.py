"""Races each estimator against scikit-learn's, with the same parameters, on generated data.

python race.py [NAME...]
"""

import sys
import time
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn import linear_model, svm
from sklearn.base import is_classifier

import plumbline


def table(rows: int, columns: int) -> tuple[Any, Any]:
    """Columns that share ten factors, as real ones do, and a noisy sum of some of them."""
    random = np.random.default_rng(rows)
    X = random.normal(size=(rows, 10)) @ random.normal(size=(10, columns)) / 4
    X += random.normal(size=X.shape) / 2
    signal = X[:, ::5] @ random.normal(size=X[:, ::5].shape[1])
    return X, signal / signal.std() + random.normal(size=rows) / 2


def races() -> Iterator[tuple[str, dict[str, Any], Any, Any]]:
    X, y = table(50_000, 200)
    yield "LinearRegression", {}, X, y
    yield "Ridge", {}, X, y
    yield "RidgeCV", {"alphas": np.logspace(-2, 4, 20)}, X, y
    yield "Lasso", {"alpha": 0.002}, X, y
    yield "ElasticNet", {"alpha": 0.002}, X, y
    yield "LogisticRegression", {}, X, y > 0
    yield "PoissonRegressor", {"alpha": 0.001}, X, np.random.default_rng(0).poisson(np.exp(y / 2))
    yield "QuantileRegressor", {"alpha": 0.001}, *table(4000, 20)
    X, y = table(10_000, 30)
    yield "SVC", {}, X, y > 0
    yield "SVR", {}, X, y
    yield "OneClassSVM", {"nu": 0.2}, X, None


def best_times(estimators: list[Any], X: Any, y: Any) -> list[float]:
    """They take turns for about three seconds."""
    best = [np.inf] * len(estimators)
    end = time.perf_counter() + 3
    while time.perf_counter() < end:
        for k, estimator in enumerate(estimators):
            time.sleep(0.1)  # The other's threads go on spinning for a while.
            start = time.perf_counter()
            estimator.fit(X, y)
            best[k] = min(best[k], time.perf_counter() - start)
    return best


def overhead(estimator: Any, X: Any, y: Any) -> float:
    """The median time of a call, beyond what the library reports for the fit itself."""
    extra = []
    for _ in range(20):
        times, reports = [time.perf_counter()], []
        for _ in range(100):
            reports.append(estimator.fit(X, y).report_)
            times.append(time.perf_counter())
        extra += list(np.diff(times) - [report.seconds for report in reports])
    return float(np.median(extra))


def main() -> None:
    warnings.simplefilter("ignore")
    heads = ["rows x features", "Plumbline, ms", "scikit-learn, ms", "ahead by", "differ by"]
    print(f"{'':18}", *(f"{head:>16}" for head in [*heads, "call adds, us"]))
    for name, parameters, X, y in races():
        if name not in (sys.argv[1:] or [name]):
            continue
        ours = getattr(plumbline, name)(**parameters)
        theirs = (getattr(linear_model, name, None) or getattr(svm, name))(**parameters)
        our_time, their_time = best_times([ours, theirs], X, y)
        output = "decision_function" if is_classifier(ours) or y is None else "predict"
        a, b = (getattr(each, output)(X[:1000]) for each in (ours, theirs))
        added = overhead(ours, X[:20, :3].copy(), None if y is None else y[:20])
        cells = [
            f"{X.shape[0]} x {X.shape[1]}",
            f"{1e3 * our_time:.0f}",
            f"{1e3 * their_time:.0f}",
            f"{their_time / our_time:.1f}",
            f"{np.abs(a - b).max() / np.abs(b).max():.0e}",
            f"{1e6 * added:.0f}",
        ]
        print(f"{name:18}", *(f"{cell:>16}" for cell in cells), flush=True)


if __name__ == "__main__":
    main()
