"""The fits with a duality gap. scikit-learn averages most losses, where the library sums them."""

import math
from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import csr_array
from scipy.special import log_softmax
from sklearn.base import MultiOutputMixin
from sklearn.metrics import d2_tweedie_score

from . import _core
from ._base import Classifier
from ._input import (
    Floats,
    MatrixLike,
    features,
    labels,
    matrix,
    one_of,
    row_weights,
    targets,
    within,
)
from ._linear import Regressor, columns, options
from ._report import iterations


def _total(weights: Floats | None, rows: int) -> float:
    """Weights that are of no use give 1, and are left for the library to name."""
    total = rows if weights is None else float(weights.sum())
    return total if 0 < total < math.inf else 1


@dataclass(eq=False, repr=False)
class _Net(MultiOutputMixin, Regressor):
    alpha: float = 1.0
    _: KW_ONLY
    fit_intercept: bool = True
    precompute: Any = False
    copy_X: bool = True
    max_iter: int = 1000
    tol: float = 1e-4
    warm_start: bool = False
    positive: bool = False
    random_state: Any = None
    selection: str = "cyclic"

    def fit(
        self,
        X: MatrixLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        check_input: bool = True,
    ) -> Self:
        rows, Y = features(self, X, reset=True), targets(y, many=True)
        weights = row_weights(sample_weight, rows.shape[0])
        total = _total(weights, rows.shape[0])
        strength = total * within("alpha", self.alpha, 0)
        share = within("l1_ratio", self.l1_ratio, 0, 1)
        chosen = options(
            ridge=strength * (1 - share),
            lasso=strength * share,
            intercept=bool(self.fit_intercept),
            lower=np.zeros(rows.shape[1]) if self.positive else None,
            tol=self.tol,
            max_iter=self.max_iter,
        )
        view = matrix(rows)
        fits = [_core.fit_linear(view, each, weights, chosen) for each in columns(Y).T]
        self._adopt(fits, Y, is_flat=len(fits) == 1)
        steps = [iterations(each[2]) for each in fits]
        gaps = [each[2].gap / total for each in fits]
        self.n_iter_: Any = steps if len(fits) > 1 else steps[0]
        self.dual_gap_: Any = np.array(gaps) if len(fits) > 1 else gaps[0]
        self._keep(*[each[2] for each in fits])
        return self

    @property
    def sparse_coef_(self) -> Any:
        return csr_array(np.atleast_2d(self.coef_))


@dataclass(eq=False, repr=False)
class Lasso(_Net):
    """Minimises the mean of (y - x.b - b0)^2 / 2, plus alpha |b|_1."""

    l1_ratio: ClassVar[float] = 1.0


@dataclass(eq=False, repr=False, kw_only=True)
class ElasticNet(_Net):
    """As `Lasso`, with the penalty alpha (l1_ratio |b|_1 + (1 - l1_ratio) |b|^2 / 2)."""

    l1_ratio: float = 0.5


class _OneTarget(Regressor):
    alpha: float

    def fit(self, X: MatrixLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        rows, target = features(self, X, reset=True), targets(y)
        weights = row_weights(sample_weight, rows.shape[0])
        strength = _total(weights, rows.shape[0]) * within("alpha", self.alpha, 0)
        fit = _core.fit_linear(matrix(rows), target, weights, self._options(strength))
        self._adopt([fit], target, is_flat=True)
        self.n_iter_: int = iterations(fit[2])
        self._keep(fit[2])
        return self

    def _loss(self) -> str:
        raise NotImplementedError

    def _options(self, strength: float) -> _core.LinearOptions:
        raise NotImplementedError

    def _model(self) -> Any:
        return _core.GeneralizedLinearModel(self._loss(), self.coef_, self.intercept_)


@dataclass(eq=False, repr=False, kw_only=True)
class PoissonRegressor(_OneTarget):
    """Minimises half the mean Poisson deviance, with the log link, plus alpha |b|^2 / 2."""

    alpha: float = 1.0
    fit_intercept: bool = True
    solver: str = "lbfgs"
    max_iter: int = 100
    tol: float = 1e-4
    warm_start: bool = False
    verbose: int = 0

    def score(self, X: MatrixLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """The share of the deviance that is explained."""
        return float(d2_tweedie_score(y, self.predict(X), sample_weight=sample_weight, power=1))

    def _loss(self) -> str:
        return "poisson"

    def _options(self, strength: float) -> _core.LinearOptions:
        intercept, tol, steps = bool(self.fit_intercept), self.tol, self.max_iter
        return options(self._loss(), ridge=strength, intercept=intercept, tol=tol, max_iter=steps)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.positive_only = True
        return tags


@dataclass(eq=False, repr=False, kw_only=True)
class QuantileRegressor(_OneTarget):
    """Minimises the mean pinball loss plus alpha |b|_1, exactly."""

    quantile: float = 0.5
    alpha: float = 1.0
    fit_intercept: bool = True
    solver: str = "highs"
    solver_options: dict[str, Any] | None = None

    def _loss(self) -> str:
        return f"quantile:{within('quantile', self.quantile, 0, 1)}"

    def _options(self, strength: float) -> _core.LinearOptions:
        return options(self._loss(), lasso=strength, intercept=bool(self.fit_intercept), tol=1e-4)


@dataclass(eq=False, repr=False)
class LogisticRegression(Classifier):
    """Minimises C times the sum of the log losses, plus l1_ratio |b|_1 + (1 - l1_ratio) |b|^2 / 2.

    More than two classes are multinomial. `penalty`, if given, overrides `l1_ratio`.
    """

    penalty: str | None = "deprecated"
    _: KW_ONLY
    C: float = 1.0
    l1_ratio: float | None = 0.0
    dual: bool = False
    tol: float = 1e-4
    fit_intercept: bool = True
    intercept_scaling: float = 1
    class_weight: dict[Any, float] | str | None = None
    random_state: Any = None
    solver: str = "lbfgs"
    max_iter: int = 100
    verbose: int = 0
    warm_start: bool = False
    n_jobs: int | None = None

    def fit(self, X: MatrixLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        rows = features(self, X, reset=True)
        weights = row_weights(sample_weight, rows.shape[0])
        classes, places = labels(y, weights)
        if self.class_weight is not None and len(places) == rows.shape[0]:
            factors = self._class_factors(classes, y, weights)
            weights = factors.take(places.astype(np.intp), mode="clip") * (
                1 if weights is None else weights
            )
            classes, places = labels(y, weights)
        slopes, intercepts, evidence = _core.fit_logistic(
            matrix(rows), places, weights, self._options()
        )
        first = 1 if len(classes) == 2 else 0  # Of two, the first class has only zeros.
        self.classes_ = classes
        self.coef_: Any = slopes.T[first:]
        self.intercept_: Floats = intercepts[first:]
        self.n_iter_: NDArray[np.intp] = np.array([iterations(evidence)])
        self._keep(evidence)
        return self

    def decision_function(self, X: MatrixLike) -> Floats:
        """The score of each class; of two, that of the second."""
        scores = self._scores(X)
        return scores[:, 1] if len(self.classes_) == 2 else scores

    def predict(self, X: MatrixLike) -> NDArray[Any]:
        places: NDArray[np.intp] = self._scores(X).argmax(axis=1)
        return self.classes_.take(places)

    def predict_proba(self, X: MatrixLike) -> Floats:
        rows = self._rows(X)
        return self._model().probabilities(rows)

    def predict_log_proba(self, X: MatrixLike) -> Floats:
        return log_softmax(self._scores(X), axis=1)

    def sparsify(self) -> Self:
        self._check_fitted()
        self.coef_ = csr_array(self.coef_)
        return self

    def densify(self) -> Self:
        self._check_fitted()
        self.coef_ = self._dense_coef()
        return self

    def _options(self) -> _core.LinearOptions:
        penalty = one_of("penalty", self.penalty, "deprecated", "l1", "l2", "elasticnet", None)
        share = {"l1": 1, "l2": 0}.get(penalty, within("l1_ratio", self.l1_ratio or 0, 0, 1))
        if (C := within("C", self.C, 0)) == 0:
            raise ValueError("C is 0; it must be greater than 0")
        strength = 0 if penalty is None else 1 / C
        solvers = "lbfgs", "liblinear", "newton-cg", "newton-cholesky", "sag", "saga"
        one_of("solver", self.solver, *solvers)
        intercept: bool | str = bool(self.fit_intercept)
        if intercept and self.solver == "liblinear":  # It alone penalises the intercept.
            one_of("with liblinear, intercept_scaling", self.intercept_scaling, 1)
            intercept = "penalized"
        return options(
            ridge=strength * (1 - share),
            lasso=strength * share,
            intercept=intercept,
            tol=self.tol,
            max_iter=self.max_iter,
        )

    def _dense_coef(self) -> Any:
        return self.coef_.toarray() if hasattr(self.coef_, "toarray") else self.coef_

    def _model(self) -> _core.LogisticModel:
        count, given = len(self.classes_), self._dense_coef()
        slopes, intercepts = np.zeros((count, given.shape[1])), np.zeros(count)
        slopes[-len(given) :], intercepts[-len(given) :] = given, self.intercept_
        return _core.LogisticModel(np.arange(count, dtype=np.float64), slopes.T, intercepts)

    def _scores(self, X: MatrixLike) -> Floats:
        rows = self._rows(X)
        return self._model().decision_function(rows)
