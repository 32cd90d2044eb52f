"""Linear models and support vector machines, each fit with its evidence.

The estimators stand in for scikit-learn's. `fit` and `diagnose` take a formula and a data frame.
"""

from importlib.metadata import version

from ._formula import Fit, diagnose, fit
from ._generalized import (
    ElasticNet,
    Lasso,
    LogisticRegression,
    PoissonRegressor,
    QuantileRegressor,
)
from ._least_squares import LinearRegression, Ridge, RidgeCV
from ._report import Report
from ._svm import SVC, SVR, OneClassSVM

__version__ = version("plumbline")

__all__ = [
    "SVC",
    "SVR",
    "ElasticNet",
    "Fit",
    "Lasso",
    "LinearRegression",
    "LogisticRegression",
    "OneClassSVM",
    "PoissonRegressor",
    "QuantileRegressor",
    "Report",
    "Ridge",
    "RidgeCV",
    "diagnose",
    "fit",
]

for _name in __all__:  # Pickles name them so, and stay valid when the files below change.
    globals()[_name].__module__ = __name__
