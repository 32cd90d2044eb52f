"""What the estimators share."""

import json
import os
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils.class_weight import compute_class_weight

from . import _core
from ._input import Floats, MatrixLike, features, matrix
from ._report import Report, warn_unless_converged


class Estimator(BaseEstimator):
    n_features_in_: int
    feature_names_in_: NDArray[np.object_]
    report_: Any
    """The `Report` of the fit; a list of them if each of several targets had a fit of its own."""

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the library's JSON, for `load_json` in C++ or for the command."""
        self._check_fitted()
        self._model().save(path, json.dumps(self._saved_members()))

    def _model(self) -> Any:
        """The library's."""
        raise NotImplementedError

    def _saved_members(self) -> dict[str, Any]:
        """What the library's model does not know. `table` is as the command writes it."""
        columns = [{"name": name} for name in getattr(self, "feature_names_in_", [])]
        return {"table": {"columns": columns, "missing": []}} if columns else {}

    def _keep(self, *evidence: _core.Evidence) -> None:
        reports = [Report(each) for each in evidence]
        self.report_ = reports if len(reports) > 1 else reports[0]
        for each in evidence:
            warn_unless_converged(each, stacklevel=3)

    def _rows(self, X: MatrixLike) -> _core.Matrix:
        """To predict."""
        self._check_fitted()
        return matrix(features(self, X, reset=False))

    def _check_fitted(self) -> None:
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(f"this {type(self).__name__} is not fitted yet; call fit first")

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "intercept_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


class Classifier(ClassifierMixin, Estimator):
    """The library knows each class by its place in `classes_`, until it is saved."""

    classes_: NDArray[Any]
    class_weight: dict[Any, float] | str | None

    def _class_factors(self, classes: NDArray[Any], y: Any, weights: Floats | None) -> Any:
        if self.class_weight is None:
            return np.ones(len(classes))
        y = np.asarray(y).ravel()
        if self.class_weight == "balanced" and weights is not None and weights.any():
            y, weights = y[weights != 0], weights[weights != 0]
        every = np.unique(y)  # A dictionary may name a class whose rows have no weight.
        factors = compute_class_weight(self.class_weight, classes=every, y=y, sample_weight=weights)
        return factors[every.searchsorted(classes)]

    def _saved_members(self) -> dict[str, Any]:
        members = super()._saved_members()
        labels = self.classes_.tolist()
        if all(not isinstance(each, str) and float(each) == each for each in labels):
            return members | {"classes": [float(each) for each in labels]}
        target = {"name": "class", "levels": [str(each) for each in labels], "declared": True}
        table = members.get("table", {"columns": [], "missing": []}) | {"target": target}
        places = list(range(len(labels)))
        return {"classes": places, "level_labels": places, "table": table}
