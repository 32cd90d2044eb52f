"""The library's reports."""

import json
import warnings
from functools import cached_property
from types import SimpleNamespace
from typing import Any

from sklearn.exceptions import ConvergenceWarning

from . import _core


class Report:
    """The evidence of a fit, or a diagnosis.

    It prints as the library's text. Each member of the library's JSON is an attribute, as in
    `report.status` or `report.certificate.relative_gap`.
    """

    def __init__(self, evidence: _core.Evidence) -> None:
        self._evidence = evidence

    def to_dict(self) -> dict[str, Any]:
        """All the members, as plain values."""
        return dict(json.loads(self._evidence.json()))

    @cached_property
    def _members(self) -> Any:
        return json.loads(self._evidence.json(), object_hook=lambda each: SimpleNamespace(**each))

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or not hasattr(self._members, name):
            raise AttributeError(f"the report has no member {name!r}", name=name, obj=self)
        return getattr(self._members, name)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *vars(self._members)]

    def __repr__(self) -> str:
        return self._evidence.text().rstrip("\n")

    def __getstate__(self) -> dict[str, Any]:
        return {"text": self._evidence.text(), "json": self._evidence.json()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._evidence = _core.Evidence.written(state["text"], state["json"])


def iterations(evidence: _core.Evidence) -> int:
    """For `n_iter_`, where scikit-learn counts a direct solve, or a start that is optimal, as 1."""
    return max(evidence.iterations, 1)


def warn_unless_converged(evidence: _core.Evidence, stacklevel: int) -> None:
    """`stacklevel` counts from the caller."""
    if not evidence.converged:
        report = Report(evidence)
        causes = "; ".join(report.warnings).replace("max_iterations", "max_iter")
        message = f"the fit did not converge ({report.status}): {causes}"
        warnings.warn(message, ConvergenceWarning, stacklevel=stacklevel + 1)
