"""Regressions that are `coef_` and `intercept_`, which users may read and set."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from sklearn.base import RegressorMixin

from . import _core
from ._base import Estimator
from ._input import Floats, MatrixLike, whole, within

Solution: TypeAlias = tuple[Floats, Floats, _core.Evidence]


def options(
    loss: str = "squared",
    *,
    ridge: float = 0,
    lasso: float = 0,
    intercept: bool | str,
    lower: Floats | None = None,
    tol: float = 0,
    max_iter: int = 1000,
) -> _core.LinearOptions:
    """Slopes have about half the digits of the objective, so `tol` asks for its square as a gap."""
    if not isinstance(intercept, str):
        intercept = "free" if intercept else "none"
    gap = min(max(within("tol", tol, 0) ** 2, 1e-13), 0.01)
    steps = whole("max_iter", max_iter)
    return _core.linear_options(loss, ridge, lasso, intercept, lower, gap, steps)


class Regressor(RegressorMixin, Estimator):
    coef_: Floats
    intercept_: Any

    def predict(self, X: MatrixLike) -> Floats:
        """The mean of y at each row."""
        rows = self._rows(X)
        predictions: Floats = self._model().predict(rows)
        return predictions

    def _model(self) -> Any:
        if np.ndim(self.coef_) == 1:
            return _core.LinearModel(self.coef_, np.asarray(self.intercept_).item())
        return _core.MultiLinearModel(self.coef_.T, np.full(len(self.coef_), self.intercept_))

    def _adopt(self, solutions: Sequence[Solution], y: Floats, *, is_flat: bool) -> None:
        """Of all the targets together, or of each. If `is_flat`, `coef_` is a vector."""
        slopes, intercepts, _ = solutions[0]
        if len(solutions) > 1:
            slopes = np.hstack([each[0] for each in solutions])
            intercepts = np.hstack([each[1] for each in solutions])
        self.coef_ = slopes[:, 0] if is_flat else slopes.T
        self.intercept_ = intercepts[0] if y.ndim == 1 else intercepts


def columns(y: Floats) -> Floats:
    return y.reshape(len(y), 1) if y.ndim == 1 else y
