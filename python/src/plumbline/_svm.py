"""Support vector machines. Their attributes are read from the library's model, on demand."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import csr_array
from sklearn.base import OutlierMixin, RegressorMixin
from sklearn.utils import check_array, check_random_state
from sklearn.utils.metaestimators import available_if

from . import _core
from ._base import Classifier, Estimator
from ._input import (
    READABLE,
    Floats,
    MatrixLike,
    features,
    labels,
    matrix,
    one_of,
    row_weights,
    targets,
    whole,
    within,
)
from ._report import iterations


@dataclass(eq=False, repr=False, kw_only=True)
class _Svm(Estimator):
    kernel: str | Callable[[Any, Any], Any] = "rbf"
    degree: int = 3
    gamma: str | float = "scale"
    coef0: float = 0.0
    tol: float = 1e-3
    shrinking: bool = True
    cache_size: float = 200
    verbose: bool = False
    max_iter: int = -1

    @property
    def support_(self) -> NDArray[np.int32]:
        """The rows that are support vectors, class by class."""
        return np.asarray(np.take(self._model().support_indices(), self._order()), np.int32)

    @property
    def support_vectors_(self) -> Any:
        if self._is_precomputed():
            return np.empty((0, 0))
        return self._like_input(self._model().support_vectors()[self._order()])

    @property
    def n_support_(self) -> NDArray[np.int32]:
        return np.array([len(self.support_)], np.int32)

    @property
    def dual_coef_(self) -> Any:
        return self._like_input(self._model().dual_coefficients().T)

    @property
    def intercept_(self) -> Floats:
        return self._sign() * np.asarray(self._model().biases())

    @property
    def coef_(self) -> Any:
        if self.kernel != "linear":
            raise AttributeError("coef_ is only for the linear kernel")
        return self._like_input(self._sign() * np.array(self._model().coefficients()))

    def _model(self) -> Any:
        self._check_fitted()
        return self._fitted

    def _order(self) -> Any:
        return np.arange(len(self._model().support_indices()))

    def _sign(self) -> int:
        return 1

    def _like_input(self, values: Any) -> Any:
        return csr_array(values) if self._is_sparse else csr_array(values).toarray()

    def _is_precomputed(self) -> bool:
        return callable(self.kernel) or self.kernel == "precomputed"

    def _prepare(
        self, X: Any, sample_weight: ArrayLike | None
    ) -> tuple[_core.SvmSettings, _core.Matrix, Floats | None]:
        self._fitted: Any = None
        given = X
        if callable(self.kernel):  # It may take any objects, such as texts.
            self._training_rows, X = X, self.kernel(X, X)
        else:
            one_of("kernel", self.kernel, "linear", "poly", "rbf", "sigmoid", "precomputed")
        checked = self._features(X, reset=True)
        rows, weights = matrix(checked), row_weights(sample_weight, checked.shape[0])
        self.shape_fit_: tuple[int, ...] = getattr(given, "shape", checked.shape)
        self._is_sparse = not isinstance(checked, np.ndarray)
        if not isinstance(self.gamma, str):
            self._gamma = self.gamma
        elif one_of("gamma", self.gamma, "scale", "auto") == "scale" and self._has_gamma():
            self._gamma = _core.pooled_gamma(rows, weights)
        else:
            self._gamma = 1 / checked.shape[1]
        settings = _core.SvmSettings(
            "precomputed" if callable(self.kernel) else self.kernel,
            whole("degree", self.degree),
            self._gamma,
            self.coef0,
            self.tol,
            int(within("cache_size", self.cache_size, 0, 2**40) * 2**20),
            None if self.max_iter == -1 else whole("max_iter", self.max_iter),
        )
        return settings, rows, weights

    def _has_gamma(self) -> bool:
        return self.kernel != "linear" and not self._is_precomputed()

    def _features(self, X: Any, *, reset: bool) -> Any:
        if self._is_precomputed():  # The library would check only the entries that it needs.
            X = check_array(X, **READABLE | {"ensure_all_finite": True})
        return X if callable(self.kernel) else features(self, X, reset=reset)

    def _adopt(self, model: Any, evidence: _core.Evidence) -> None:
        self._fitted = model
        self.n_iter_: Any = iterations(evidence)
        self.fit_status_: int = 0 if evidence.converged else 1

    def _rows(self, X: MatrixLike) -> _core.Matrix:
        self._check_fitted()
        given = self.kernel(X, self._training_rows) if callable(self.kernel) else X
        return matrix(self._features(given, reset=False))

    def __sklearn_is_fitted__(self) -> bool:
        return getattr(self, "_fitted", None) is not None

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.kernel == "precomputed"
        return tags


def _has_probabilities(estimator: "SVC") -> bool:
    if not estimator._wants_probabilities():
        raise AttributeError("probabilities need probability=True")
    return True


@dataclass(eq=False, repr=False, kw_only=True)
class SVC(Classifier, _Svm):
    """Minimises |w|^2 / 2 plus C times the sum of the hinge losses, for each pair of classes."""

    C: float = 1.0
    probability: bool | str = False
    class_weight: dict[Any, float] | str | None = None
    decision_function_shape: str = "ovr"
    break_ties: bool = False
    random_state: Any = None

    def fit(self, X: MatrixLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        one_of("decision_function_shape", self.decision_function_shape, "ovr", "ovo")
        settings, rows, weights = self._prepare(X, sample_weight)
        classes, places = labels(y, weights)
        factors, by_place, seed = self._class_factors(classes, y, weights), {}, None
        if self.class_weight is not None:
            within("the least class_weight", factors.min(), np.finfo(float).tiny)
            by_place = {float(place): factor for place, factor in enumerate(factors)}
        if self._wants_probabilities():
            seed = check_random_state(self.random_state or 0).randint(2**31)
        model, evidence = settings.fit_svc(rows, places, weights, self.C, by_place, seed)
        self._adopt(model, evidence)
        self.classes_, self._places = classes, places
        self.class_weight_: Floats = factors
        self.n_iter_ = np.array([self.n_iter_])
        self._keep(evidence)
        return self

    def decision_function(self, X: MatrixLike) -> Floats:
        """f(x) for two classes. For more, a score for each class, or f(x) for each pair."""
        model = self._model()
        if len(self.classes_) > 2 and self.decision_function_shape == "ovr":
            return np.asarray(model.class_scores(self._rows(X)))
        values: Floats = self._sign() * model.decision_function(self._rows(X))
        return values[:, 0] if len(self.classes_) == 2 else values

    def predict(self, X: MatrixLike) -> NDArray[Any]:
        scores = self._model().class_scores(self._rows(X))
        votes = scores if self.break_ties else scores.round()
        return np.asarray(self.classes_.take(votes.argmax(axis=1)))

    @available_if(_has_probabilities)
    def predict_proba(self, X: MatrixLike) -> Floats:
        return np.asarray(self._model().probabilities(self._rows(X)))

    @available_if(_has_probabilities)
    def predict_log_proba(self, X: MatrixLike) -> Floats:
        return np.asarray(np.log(self.predict_proba(X)))

    @property
    def n_support_(self) -> NDArray[np.int32]:
        return np.bincount(self._owners(), minlength=len(self.classes_)).astype(np.int32)

    @property
    def dual_coef_(self) -> Any:
        """LIBSVM's layout: each support vector has a row for each class but its own."""
        entries = self._model().dual_coefficients().tocoo()
        first, second = np.triu_indices(len(self.classes_), 1)
        owners = self._owners()[entries.row]
        rivals = (first + second)[entries.col] - owners
        dual = np.zeros((len(self.classes_) - 1, entries.shape[0]))
        dual[rivals - (rivals > owners), entries.row] = self._sign() * entries.data
        return self._like_input(dual[:, self._order()])

    def _wants_probabilities(self) -> bool:
        """scikit-learn's `get_params()` gives "deprecated" for False."""
        return bool(self.probability) and self.probability != "deprecated"

    def _owners(self) -> NDArray[np.intp]:
        indices = self._model().support_indices()
        return np.asarray(self._places[indices], np.intp)

    def _order(self) -> Any:
        return np.argsort(self._owners(), kind="stable")

    def _sign(self) -> int:
        """Of several pairs, scikit-learn has the smaller label on the positive side."""
        return 1 if len(self._model().biases()) == 1 else -1

    def _saved_members(self) -> dict[str, Any]:
        members = super()._saved_members()
        has_ties = len(self.classes_) > 2 and not self.break_ties
        return members | {"tie_order": members["classes"] if has_ties else None}


@dataclass(eq=False, repr=False, kw_only=True)
class SVR(RegressorMixin, _Svm):
    """Minimises |w|^2 / 2 plus C times the sum of the errors beyond epsilon."""

    C: float = 1.0
    epsilon: float = 0.1

    def fit(self, X: MatrixLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        settings, rows, weights = self._prepare(X, sample_weight)
        model, evidence = settings.fit_svr(rows, targets(y), weights, self.C, self.epsilon)
        self._adopt(model, evidence)
        self._keep(evidence)
        return self

    def predict(self, X: MatrixLike) -> Floats:
        return np.asarray(self._model().predict(self._rows(X)))


@dataclass(eq=False, repr=False, kw_only=True)
class OneClassSVM(OutlierMixin, _Svm):
    """A region that holds all but a share nu of the rows. Its boundary is inside."""

    nu: float = 0.5

    def fit(self, X: MatrixLike, y: Any = None, sample_weight: ArrayLike | None = None) -> Self:
        settings, rows, weights = self._prepare(X, sample_weight)
        model, evidence = settings.fit_one_class(rows, weights, self.nu)
        self._adopt(model, evidence)
        self._keep(evidence)
        return self

    def decision_function(self, X: MatrixLike) -> Floats:
        """Negative for an outlier."""
        return np.asarray(self._model().decision_function(self._rows(X))[:, 0])

    def score_samples(self, X: MatrixLike) -> Floats:
        return self.decision_function(X) + self.offset_

    def predict(self, X: MatrixLike) -> NDArray[np.intp]:
        """1 inside, and -1 for an outlier."""
        return np.asarray(self._model().predict(self._rows(X)), np.intp)

    @property
    def offset_(self) -> Floats:
        return -self.intercept_
