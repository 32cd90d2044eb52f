"""Least squares and ridge. They are refined to twelve digits, whatever `tol` and `solver` say."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin
from sklearn.metrics import check_scoring
from sklearn.model_selection import GridSearchCV

from . import _core
from ._input import Floats, MatrixLike, features, matrix, row_weights, targets, whole, within
from ._linear import Regressor, Solution, columns, options
from ._report import iterations


class _LeastSquares(MultiOutputMixin, Regressor):
    fit_intercept: bool

    def _solve(
        self,
        X: Any,
        y: Floats,
        weights: Floats | None,
        alpha: ArrayLike,
        positive: bool = False,
        max_iter: int | None = None,
    ) -> list[Solution]:
        rows, Y, has_intercept = matrix(X), columns(y), bool(self.fit_intercept)
        alphas = [within("alpha", each, 0) for each in np.asarray(alpha).ravel().tolist()]
        if len(alphas) not in (1, Y.shape[1]):
            raise ValueError(f"alpha has {len(alphas)} entries, but y has {Y.shape[1]} targets")

        def solve(some: Floats, ridge: float) -> Solution:
            if not positive:
                steps = whole("max_iter", max_iter or 0)
                return _core.fit_least_squares(rows, some, weights, ridge, has_intercept, steps)
            bounded = options(ridge=ridge, intercept=has_intercept, lower=np.zeros(X.shape[1]))
            return _core.fit_linear(rows, some[:, 0], weights, bounded)

        if len(alphas) == 1 and not positive:
            return [solve(Y, alphas[0])]
        return [solve(Y[:, [k]], alphas[k % len(alphas)]) for k in range(Y.shape[1])]


@dataclass(eq=False, repr=False, kw_only=True)
class LinearRegression(_LeastSquares):
    """Minimises |y - X b - b0|^2. Of several solutions it gives that of least norm."""

    fit_intercept: bool = True
    copy_X: bool = True
    tol: float = 1e-6
    n_jobs: int | None = None
    positive: bool = False

    def fit(self, X: MatrixLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        rows, Y = features(self, X, reset=True), targets(y, many=True)
        fits = self._solve(rows, Y, row_weights(sample_weight, rows.shape[0]), 0, self.positive)
        self._adopt(fits, Y, is_flat=Y.ndim == 1)
        self.rank_: int = fits[0][2].rank
        self._keep(*[each[2] for each in fits])
        return self


@dataclass(eq=False, repr=False)
class Ridge(_LeastSquares):
    """Minimises |y - X b - b0|^2 + alpha |b|^2. `alpha` may have an entry for each target."""

    alpha: ArrayLike = 1.0
    _: KW_ONLY
    fit_intercept: bool = True
    copy_X: bool = True
    max_iter: int | None = None
    tol: float = 1e-4
    solver: str = "auto"
    positive: bool = False
    random_state: Any = None

    def fit(self, X: MatrixLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        rows, Y = features(self, X, reset=True), targets(y, many=True)
        weights = row_weights(sample_weight, rows.shape[0])
        fits = self._solve(rows, Y, weights, self.alpha, self.positive, self.max_iter)
        self._adopt(fits, Y, is_flat=Y.size == len(Y))
        self.n_iter_: NDArray[np.intp] = np.array([iterations(each[2]) for each in fits])
        self._keep(*[each[2] for each in fits])
        return self


class _Predicted(RegressorMixin, BaseEstimator):
    """Lets a scorer, which calls `predict`, judge predictions that are already made."""

    def predict(self, X: Floats) -> Floats:
        return X


@dataclass(eq=False, repr=False)
class RidgeCV(_LeastSquares):
    """`Ridge` with the best of `alphas`: by exact leave-one-out, unless `cv` gives folds."""

    alphas: ArrayLike = (0.1, 1.0, 10.0)
    _: KW_ONLY
    fit_intercept: bool = True
    scoring: Any = None
    cv: Any = None
    gcv_mode: str | None = None
    store_cv_results: bool = False
    alpha_per_target: bool = False

    def fit(self, X: MatrixLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        rows, Y = features(self, X, reset=True), targets(y, many=True)
        weights = row_weights(sample_weight, rows.shape[0])
        alphas = np.asarray(self.alphas, np.float64).ravel()
        within("the number of alphas", len(alphas), 1)
        within("the least of alphas", alphas.min(), 0)
        search = self._leave_one_out if self.cv is None else self._cross_validate
        scores = search(rows, Y, weights, alphas)
        scores[np.isnan(scores)] = -np.inf
        self.alpha_: Any = alphas[scores.argmax(axis=-1)]
        self.best_score_: Any = scores.max(axis=-1)
        fits = self._solve(rows, Y, weights, self.alpha_)
        self._adopt(fits, Y, is_flat=Y.size == len(Y))
        self._keep(*[each[2] for each in fits])
        return self

    def _cross_validate(self, X: Any, y: Floats, weights: Floats | None, alphas: Floats) -> Any:
        if self.store_cv_results or self.alpha_per_target:
            raise ValueError("store_cv_results and alpha_per_target need cv=None")
        ridge = Ridge(fit_intercept=self.fit_intercept)
        search = GridSearchCV(
            ridge, {"alpha": alphas}, cv=self.cv, scoring=self.scoring, refit=False
        )
        search.fit(X, y, **({} if weights is None else {"sample_weight": weights}))
        return search.cv_results_["mean_test_score"]

    def _leave_one_out(self, X: Any, y: Floats, weights: Floats | None, alphas: Floats) -> Any:
        """A score for each alpha; a row of them for each target, if those choose their own."""
        rows, Y = matrix(X), columns(y)
        keeps = bool(self.store_cv_results) or self.scoring is not None
        ridges, has_intercept = alphas.tolist(), bool(self.fit_intercept)
        paths = [_core.leave_one_out(rows, t, weights, ridges, has_intercept, keeps) for t in Y.T]
        by_target = self.alpha_per_target and len(paths) > 1
        if keeps:
            residuals = np.stack([each[1] for each in paths], axis=1)  # Rows x targets x alphas.
            predictions = Y[:, :, None] - residuals
        if self.store_cv_results:
            squares = residuals**2 * (1 if weights is None else weights[:, None, None])
            results = squares if self.scoring is None else predictions
            self.cv_results_: Floats = results[:, 0] if y.ndim == 1 else results
        if self.scoring is None:  # scikit-learn divides by the rows, and not by their weight.
            scores = np.array([each[0] for each in paths])
            scores *= -1 if weights is None else -weights.mean()
            return scores if by_target else scores.sum(axis=0) / len(scores)

        scorer = check_scoring(self, self.scoring)
        weighted = {} if weights is None else {"sample_weight": weights}

        def score(chosen: int | slice) -> list[float]:
            each_alpha = np.moveaxis(predictions[:, chosen], -1, 0)
            return [scorer(_Predicted(), each, Y[:, chosen], **weighted) for each in each_alpha]

        if by_target:
            return np.array([score(k) for k in range(len(paths))], np.float64)
        return np.array(score(0 if y.ndim == 1 else slice(None)), np.float64)
