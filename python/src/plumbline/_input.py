"""From what users pass to what the library reads.

scikit-learn's own checks take longer than a small fit, so they see only what needs converting or
refusing. The library finds the values that are not finite.
"""

import math
from numbers import Integral, Real
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import sparray, spmatrix
from sklearn.utils import assert_all_finite, check_array, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import validate_data

from . import _core

MatrixLike: TypeAlias = ArrayLike | sparray | spmatrix
Floats: TypeAlias = NDArray[np.float64]

_REALS = (np.dtype(np.float64), np.dtype(np.float32))
_FORMATS = ("csr", "csc")
READABLE: dict[str, Any] = {"accept_sparse": _FORMATS, "dtype": _REALS, "ensure_all_finite": False}


def features(estimator: Any, X: Any, *, reset: bool) -> Any:
    """X as an array or a compressed matrix. A fit resets the features that are expected of it."""
    if (
        (type(X) is np.ndarray or getattr(X, "format", None) in _FORMATS)
        and X.ndim == 2
        and X.dtype in _REALS
        and 0 not in X.shape
        and not hasattr(estimator, "feature_names_in_")
    ):
        if reset:
            estimator.n_features_in_ = X.shape[1]
        if X.shape[1] == getattr(estimator, "n_features_in_", None):
            return X
    return validate_data(estimator, X, reset=reset, **READABLE)


def matrix(X: Any) -> _core.Matrix:
    """A view of what `features` returned."""
    if isinstance(X, np.ndarray):
        return _core.Matrix(X if X.flags.aligned and min(X.strides) > 0 else X.copy())
    if max(X.nnz, *X.shape) >= 2**31:
        raise ValueError(f"X is {X.shape} with {X.nnz} entries; the limit of each is 2**31 - 1")
    return _core.Matrix(X.format == "csr", X.shape[0], X.shape[1], X.data, X.indices, X.indptr)


def targets(y: Any, *, many: bool = False) -> Floats:
    """A vector, or if there may be `many`, perhaps a column for each."""
    if type(y) is not np.ndarray or y.dtype.kind not in "biuf" or y.ndim != 1:
        y = check_array(_given(y), ensure_2d=False, ensure_all_finite=False, input_name="y")
        if not many:
            y = column_or_1d(y, warn=True)
    return np.array(y, np.float64)  # A copy, since Eigen takes a stride of 0 to mean 1.


def labels(y: Any, weights: Floats | None) -> tuple[NDArray[Any], Floats]:
    """The classes that have weight, ascending, and the place of each row's among them."""
    if type(y) is not np.ndarray or y.dtype.kind not in "biufU" or y.ndim != 1:
        y = column_or_1d(_given(y), warn=True)
        assert_all_finite(y, input_name="y")
        check_classification_targets(y)
    if weights is not None and len(y) != len(weights):
        raise ValueError(f"y has {len(y)} rows, but X has {len(weights)}")
    is_weighted = weights is not None and weights.any()
    classes = np.unique(y[weights != 0] if is_weighted else y)
    if y.dtype.kind == "f" and not all(each.is_integer() for each in classes.tolist()):
        check_array(y, ensure_2d=False, input_name="y")
        check_classification_targets(y)
    if len(classes) == 1:
        raise ValueError(f"y has only one class with any weight, {classes[0]}; it needs two")
    return classes, classes.searchsorted(y).astype(np.float64)


def row_weights(sample_weight: ArrayLike | None, rows: int) -> Floats | None:
    if sample_weight is None:
        return None
    weights = np.array(sample_weight, np.float64)
    if weights.shape not in ((), (rows,)):
        raise ValueError(f"sample_weight has the shape {weights.shape}, but X has {rows} rows")
    return weights if weights.ndim == 1 else np.full(rows, weights)


def within(name: str, value: Any, low: float, high: float = math.inf) -> float:
    """For the parameters that the library knows by another name, or on another scale."""
    if not isinstance(value, (float, int, Real)):
        raise ValueError(f"{name} is {value!r}; it must be a number")
    if not low <= float(value) <= high:
        rule = f"at least {low}" if high == math.inf else f"from {low} to {high}"
        raise ValueError(f"{name} is {value}; it must be {rule}")
    return float(value)  # NumPy's narrow types would round or overflow in what follows.


def whole(name: str, value: Any) -> int:
    if not isinstance(value, (int, Integral)):
        raise ValueError(f"{name} is {value!r}; it must be an integer")
    return int(value)


def one_of(name: str, value: Any, *choices: Any) -> Any:
    if value not in choices:
        raise ValueError(f"{name} is {value!r}; it must be one of {', '.join(map(repr, choices))}")
    return value


def _given(y: Any) -> Any:
    if y is None:
        raise ValueError("this estimator requires y to be passed, but the target y is None")
    return y
