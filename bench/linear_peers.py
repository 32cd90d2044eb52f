"""Times one peer of peers_linear.cpp at its default tolerance: linear_peers.py PEER LOSS.

It answers with the seconds, and with a row of coefficients for each output, the intercept last.
"""

import subprocess
import sys
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import python_peer as peer
from scipy.optimize import nnls
from sklearn.linear_model import HuberRegressor, LogisticRegression


def answer_with(seconds: float, model: Any) -> None:
    rows = np.column_stack(
        [np.atleast_2d(model.coef_), np.atleast_1d(model.intercept_)]
    )
    peer.answer(seconds=seconds, coefficients=rows)


def logistic(read: Callable[[str], Any]) -> None:
    x, y = read("X"), peer.vector("y")
    models = [
        LogisticRegression(C=1 / peer.number("ridge"), solver=solver)
        for solver in ("newton-cholesky", "lbfgs")
    ]
    runs = [peer.best_time(partial(model.fit, x, y)) for model in models]
    answer_with(*min(runs, key=lambda run: run[0]))


def glum() -> None:
    from glum import GeneralizedLinearRegressor

    x, y = peer.sparse("X").tocsc(), peer.vector("y")
    alpha = peer.number("ridge") / len(y)
    model = GeneralizedLinearRegressor(family="poisson", alpha=alpha, l1_ratio=0)
    answer_with(
        *peer.best_time(partial(model.fit, x, y, offset=peer.vector("offset")), 2)
    )


def huber() -> None:
    """scikit-learn also estimates a scale, so its delta is only near ours."""
    model = HuberRegressor(alpha=0)
    answer_with(*peer.best_time(partial(model.fit, peer.dense("X"), peer.vector("y"))))


def nonnegative() -> None:
    seconds, (slopes, _) = peer.best_time(
        partial(nnls, peer.dense("X"), peer.vector("y"))
    )
    peer.answer(seconds=seconds, coefficients=np.append(slopes, 0))


def in_r() -> None:
    rscript = Path(sys.executable).with_name("Rscript")
    subprocess.run(
        [rscript, Path(__file__).with_suffix(".R"), *sys.argv[1:]], check=True
    )


PEERS: dict[str, Callable[[], None]] = {
    "logistic": partial(logistic, peer.sparse),
    "multinomial": partial(logistic, peer.dense),
    "glum": glum,
    "huber": huber,
    "nnls": nonnegative,
    "glmnet": in_r,
    "quantile": in_r,
}

if __name__ == "__main__":
    # Some stop at their limit of steps. Their gap shows it.
    warnings.simplefilter("ignore")
    PEERS[sys.argv[1]]()
