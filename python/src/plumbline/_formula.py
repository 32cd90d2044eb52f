"""The command's `fit` and `diagnose`, on a data frame."""

import os
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import check_array

from . import _core
from ._columns import column, columns_for, is_frame
from ._input import READABLE, Floats, matrix, row_weights
from ._report import Report, warn_unless_converged


@dataclass(frozen=True, eq=False, repr=False)
class Fit:
    """A model with its formula. It prints as the command's summary."""

    formula: str
    report: Report
    """The members of the command's `--json`."""
    _model: _core.TableModel | None

    @property
    def coefficients(self) -> dict[str, Any]:
        """The slope of each feature; with more than two classes, a tuple of one for each."""
        slopes = self.report.coefficients
        has_many = len(getattr(self.report, "classes", ())) > 2
        by_feature = zip(*slopes, strict=True) if has_many else slopes
        return dict(zip(self.report.features, by_feature, strict=True))

    @property
    def intercept(self) -> Any:
        return self.report.intercept

    @property
    def classes(self) -> list[str]:
        """The label of each column of `predict_proba`; none for a regression."""
        return self._usable().labels()

    def predict(self, data: Any) -> NDArray[Any]:
        """The mean of the response as the formula writes it; if it has levels, a label as text."""
        model, columns = self._usable(), columns_for(self.formula, data)
        if hasattr(self.report, "classes"):
            return np.array(model.predict_labels(columns))
        return model.predict(columns)

    def predict_proba(self, data: Any) -> Floats:
        return self._usable().probabilities(columns_for(self.formula, data))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the library's JSON, for `load_json<TableModel>` in C++ or for the command."""
        self._usable().save(path, "{}")

    def _usable(self) -> _core.TableModel:
        if self._model is None:
            raise ValueError("a slope has no finite optimum; drop the rows or columns it separates")
        return self._model

    def __repr__(self) -> str:
        return repr(self.report)


def fit(
    formula: str,
    data: Any,
    *,
    loss: str = "squared",
    ridge: float = 0,
    lasso: float = 0,
    standardize: bool = False,
    weights: str | None = None,
    weight_kind: str | None = None,
    inference: bool | None = None,
    standard_errors: str | None = None,
    cluster: str | Sequence[str] | None = None,
    drop_incomplete: bool = False,
) -> Fit:
    """Fits R's `formula` to a pandas or polars frame, or to a dictionary of columns.

    The keywords are the command's flags. `weights` and `cluster` name columns. Standard errors are
    found wherever they hold, unless `inference` is False.
    """
    clusters = [] if cluster is None else [cluster] if isinstance(cluster, str) else list(cluster)
    if len(clusters) > 2:
        raise ValueError("cluster takes the name of one column or two")
    inference = None if inference is None else bool(inference)
    if clusters or standard_errors:
        if inference is False:
            raise ValueError("cluster and standard_errors need inference")
        inference = True
    usual = "clustered" if clusters else "hc1" if weight_kind == "sampling" else "classical"
    request = _core.Request(
        loss,
        ridge,
        lasso,
        bool(standardize),
        inference,
        standard_errors or usual,
        weight_kind or "undeclared",
    )
    frame = _frame(formula, data, weights, clusters, drop_incomplete)
    model, evidence = _core.fit_frame(frame, request)
    warn_unless_converged(evidence, stacklevel=2)
    return Fit(formula, Report(evidence), model)


def diagnose(
    formula: Any, data: Any = None, *, weights: Any = None, drop_incomplete: bool = False
) -> Report:
    """Rank, condition, dependent and correlated columns, suspect values, and advice.

    It takes a formula and a frame, a frame alone, or a matrix. `weights` names a column of a
    frame, or has a number for each row of a matrix.
    """
    if data is None and is_frame(formula):
        formula, data = "~ .", formula
    if data is not None or isinstance(formula, str):
        return Report(_core.diagnose_frame(_frame(formula, data, weights, [], drop_incomplete)))
    X = check_array(formula, **READABLE)
    return Report(_core.diagnose_matrix(matrix(X), row_weights(weights, X.shape[0])))


def _frame(
    formula: str, data: Any, weights: str | None, clusters: list[str], drop_incomplete: bool
) -> _core.Frame:
    if not isinstance(formula, str):
        raise ValueError(f"formula is a {type(formula).__name__}; it must be text, and come first")
    if not isinstance(weights, Hashable):
        raise ValueError("weights takes the name of a column")
    return _core.Frame(
        formula,
        columns_for(formula, data, clusters if weights is None else [*clusters, weights]),
        None if weights is None else column(weights, data),
        [column(name, data) for name in clusters],
        bool(drop_incomplete),
    )
