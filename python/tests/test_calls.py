"""How a call treats memory, threads, signals and bad input."""

import signal
import subprocess
import sys
import threading
import time
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.sparse import coo_array, csc_array, csr_array
from sklearn.exceptions import ConvergenceWarning

import plumbline as pl

RANDOM = np.random.default_rng(3)
X = RANDOM.integers(-4, 5, size=(60, 4)).astype(float)
Y = X @ [1, -2, 0, 0.5] + RANDOM.normal(size=60)


def test_the_version_is_the_librarys():
    assert (
        f"VERSION {pl.__version__} " in (Path(__file__).parents[2] / "CMakeLists.txt").read_text()
    )


def unsorted(X):
    flipped = csr_array(X[:, ::-1])
    return csr_array((flipped.data, X.shape[1] - 1 - flipped.indices, flipped.indptr), X.shape)


def long_indices(X):
    wide = csr_array(X)
    wide.indices, wide.indptr = wide.indices.astype(np.int64), wide.indptr.astype(np.int64)
    return wide


def misaligned(X):
    records = np.zeros(X.shape, [("pad", "i1"), ("x", "f8")])
    records["x"] = X
    return records["x"]


@pytest.mark.parametrize("kind", [pl.Ridge, pl.Lasso, pl.SVR])
@pytest.mark.parametrize(
    "stored",
    [
        np.asfortranarray,
        np.ndarray.tolist,
        lambda X: X.astype(np.float32),
        lambda X: X.astype(">f8"),
        lambda X: X.astype(np.int8),
        lambda X: X[::-1, ::-1].copy()[::-1, ::-1],
        lambda X: X.repeat(2, 0).repeat(3, 1)[::2, ::3],
        lambda X: csr_array(X, dtype=np.float32),
        csr_array,
        csc_array,
        coo_array,
        unsorted,
        long_indices,
        misaligned,
    ],
)
def test_storage_does_not_change_the_fit(kind, stored):
    found = kind().fit(stored(X), Y).predict(stored(X))
    assert_allclose(found, kind().fit(X, Y).predict(X), rtol=1e-9)


@pytest.mark.parametrize("kind", [pl.Ridge, pl.RidgeCV, pl.Lasso, pl.SVR])
@pytest.mark.parametrize(
    "values", [np.broadcast_to(np.arange(2.0, 62)[:1], 60), misaligned(Y**2)], ids=["one", "packed"]
)
def test_storage_of_targets_and_weights_does_not_change_the_fit(kind, values):
    plain = values.copy()
    assert_allclose(
        kind().fit(X, values, values).predict(X), kind().fit(X, plain, plain).predict(X)
    )


def test_numpys_narrow_numbers_mean_their_values():
    narrow = np.float32(0.1)
    for make in pl.Lasso, lambda C: pl.LogisticRegression(C=C):
        fits = [make(each).fit(X, Y > 0).coef_ for each in (narrow, float(narrow))]
        assert_allclose(*fits, rtol=1e-13)
    assert pl.SVR(cache_size=np.int32(3000)).fit(X, Y).report_.status == "converged"


@pytest.mark.parametrize("stored", ["X", "X.T.copy().T", "X.astype('f4')", "csr_array(X)"])
def test_rows_are_read_in_place(stored):
    """The peak of the whole process, which sees a copy on either side."""
    program = f"""
import numpy as np, plumbline as pl
from scipy.sparse import csr_array
def peak(): return int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0]) * 1024
X = np.random.default_rng(0).random((100_000, 100))
y, X = X[:, 0] + 1, {stored}
pl.Ridge().fit(X[:3000], y[:3000])
open("/proc/self/clear_refs", "w").write("5")
before = peak()
pl.Ridge().fit(X, y).predict(X)
print(peak() - before)
"""
    growth = int(subprocess.check_output([sys.executable, "-c", program]))
    assert growth < 20e6  # The least copy is 40 MB.


def test_the_default_gamma_makes_no_copy():
    rows = RANDOM.normal(size=(50, 20_000))
    tracemalloc.start()
    fitted = pl.OneClassSVM().fit(rows)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < rows.nbytes / 10
    assert fitted._gamma == pytest.approx(1 / (20_000 * rows.var()), rel=1e-12)


def during(fit, action):
    """action() runs on another thread, which it can only once the fit has let go of the GIL."""
    interval = sys.getswitchinterval()
    go = threading.Event()
    thread = threading.Thread(target=lambda: (go.wait(), time.sleep(0.05), action()))
    thread.start()
    sys.setswitchinterval(1000)
    try:
        go.set()
        return fit()
    finally:
        sys.setswitchinterval(interval)
        thread.join()


def press_ctrl_c():
    signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)


@pytest.fixture
def handler():
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield lambda new: signal.signal(signal.SIGINT, new)
    signal.signal(signal.SIGINT, earlier)


@pytest.mark.usefixtures("handler")
@pytest.mark.parametrize(
    ("shape", "fit"),
    [
        ((300_000, 20), pl.SVC(C=1e4).fit),
        ((9000, 9000), pl.LinearRegression().fit),
        ((9000, 6000), pl.RidgeCV().fit),
        ((9000, 6000), pl.QuantileRegressor(alpha=0).fit),
    ],
)
def test_ctrl_c_stops_a_fit_that_would_take_long(shape, fit):
    rows = RANDOM.random(shape, np.float32)
    start = time.process_time()
    with pytest.raises(KeyboardInterrupt):
        during(lambda: fit(rows, np.arange(shape[0]) % 2), press_ctrl_c)
    assert time.process_time() - start < 5
    assert not hasattr(fit.__self__, "report_")
    assert pl.Ridge().fit(X, Y).report_.status == "converged"


def test_a_handler_that_raises_nothing_gets_a_whole_fit(handler):
    seen = []
    handler(lambda *_: seen.append(hasattr(model, "report_")))
    model = pl.SVC(C=100)
    rows = RANDOM.normal(size=(8000, 10))
    during(lambda: model.fit(rows, np.arange(8000) % 2), press_ctrl_c)
    assert seen == [False]
    assert model.report_.status == "converged"


@pytest.mark.parametrize(
    "model",
    [pl.SVC(max_iter=1), pl.LogisticRegression(max_iter=1), pl.LogisticRegression(C=np.inf)],
)
def test_a_fit_that_does_not_converge_warns_its_caller(model):
    with pytest.warns(
        ConvergenceWarning, match=r"iteration_limit.* max_iter\b|no_optimum"
    ) as caught:
        model.fit(X, X[:, 0] > 0)
    assert caught[0].filename == __file__
    assert model.report_.status != "converged"


def test_a_report_has_the_evidence():
    report = pl.Lasso(0.1).fit(X, Y).report_
    assert 0 <= report.certificate.relative_gap <= 1e-8
    assert "relative gap" in str(report)
    assert "certificate" in dir(report)
    assert pl.LinearRegression().fit(X, Y).report_.error_estimate <= 1e-12
    assert pl.LinearRegression().fit(X[:, [0, 0]], Y).report_.warning_codes == ["rank_deficient"]
    with pytest.raises(AttributeError, match="gap"):
        _ = report.gap


def with_gap(values):
    spoilt = values.copy()
    spoilt[7] = np.nan
    return spoilt


def overrun():
    broken = csr_array(X)
    broken.indptr[5] = 10**9
    return broken


@pytest.mark.parametrize(
    ("model", "arguments", "message"),
    [
        (pl.Ridge(), (with_gap(X), Y), "X is NaN at row 7, column 0"),
        (pl.Lasso(), (X, with_gap(Y)), "y is NaN at row 7"),
        (pl.SVR(), (X, Y[1:]), "59 .* 60"),
        (pl.PoissonRegressor(), (X, Y), "at row"),
        (pl.Lasso(), (X, Y, -np.ones(60)), "weights is -1 at row 0"),
        (pl.Ridge(), (overrun(), Y), "indptr"),
        (pl.Ridge(-1), (X, Y), "alpha is -1"),
        (pl.ElasticNet(l1_ratio=2), (X, Y), "l1_ratio is 2"),
        (pl.SVC(kernel="gauss"), (X, Y > 0), "kernel is 'gauss'"),
        (pl.SVC(C=0), (X, Y > 0), "C is 0"),
        (pl.SVC(), (X, Y), "continuous"),
        (pl.SVC(), (X, with_gap(np.array(["a", "b"] * 30, object))), "NaN"),
        (pl.SVC(class_weight="balanced"), (X, Y[1:] > 0, Y**2), "59 .* 60"),
        (pl.SVC(degree=2.0), (X, Y > 0), "degree is 2.0"),
        (pl.SVC(max_iter=1e4), (X, Y > 0), "max_iter is 10000.0"),
        (pl.Lasso(max_iter=1e4), (X, Y), "max_iter is 10000.0"),
        (pl.Ridge(max_iter=1e4), (X, Y), "max_iter is 10000.0"),
        (pl.Lasso("0.1"), (X, Y), "alpha is '0.1'"),
        (pl.LogisticRegression(solver="Liblinear"), (X, Y > 0), "solver is 'Liblinear'"),
    ],
)
def test_bad_input_is_a_value_error_with_its_cause(model, arguments, message):
    with pytest.raises(ValueError, match=message):
        model.fit(*arguments)


def test_the_memory_limit_is_a_memory_error():
    size = 100_000
    with pytest.raises(MemoryError, match="memory_limit"):
        pl.diagnose(csr_array((np.ones(size), (np.arange(size), np.arange(size)))))


def test_a_failed_save_is_an_os_error(tmp_path):
    with pytest.raises(FileNotFoundError, match="cannot write"):
        pl.Ridge().fit(X, Y).save(tmp_path / "absent" / "model.json")
