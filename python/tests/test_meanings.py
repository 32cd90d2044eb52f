"""With the same parameters, scikit-learn at a tight tolerance finds the same model."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_array, issparse
from sklearn import linear_model, svm
from sklearn.model_selection import KFold

import plumbline as pl

pytestmark = pytest.mark.filterwarnings("ignore::FutureWarning", "ignore:Inconsistent values")

RANDOM = np.random.default_rng(2)
X = RANDOM.normal(size=(120, 5)) @ RANDOM.normal(size=(5, 5)) / 2 + 0.3
WIDE = RANDOM.normal(size=(120, 200))
Y = X @ RANDOM.normal(size=(5, 3)) + RANDOM.normal(size=(120, 3))
WEIGHTS = RANDOM.uniform(0.2, 3, size=120)
COUNTS = RANDOM.poisson(np.exp(Y[:, 0] / 4))
TWO = np.where(Y[:, 0] + 3 * RANDOM.normal(size=120) > 0.5, "yes", "no")
FOUR = np.array([7, -2, 30, 4])[np.digitize(Y[:, 1], np.quantile(Y[:, 1], [0.2, 0.5, 0.7]))]
ALPHAS = [0.01, 0.3, 3, 30, 300]

weighted = pytest.mark.parametrize("weights", [None, WEIGHTS], ids=["plain", "weighted"])


def both(name, parameters, X, y, weights, **tight):
    theirs = (getattr(linear_model, name, None) or getattr(svm, name))(**parameters | tight)
    ours = getattr(pl, name)(**parameters | {k: v for k, v in tight.items() if k == "tol"})
    return ours.fit(X, y, sample_weight=weights), theirs.fit(X, y, sample_weight=weights)


def agree(ours, theirs, names, X, tolerance):
    for name in names.split():
        a, b = (getattr(each, name) for each in (ours, theirs))
        if callable(a):
            a, b = a(X), b(X)
        assert issparse(a) == issparse(b), name
        if issparse(a):
            a, b = a.toarray(), b.toarray()
        assert np.shape(a) == np.shape(b), name
        if np.asarray(b).dtype.kind == "f":
            assert_allclose(a, b, rtol=tolerance, atol=tolerance, err_msg=name)
        else:
            assert_array_equal(a, b, err_msg=name)


@weighted
@pytest.mark.parametrize("y", [Y[:, 0], Y[:, :1], Y], ids=["vector", "column", "three"])
@pytest.mark.parametrize(
    ("name", "parameters", "tight"),
    [
        ("LinearRegression", {}, {}),
        ("LinearRegression", {"positive": True}, {}),
        ("Ridge", {"alpha": 7}, {}),
        ("Lasso", {"alpha": 0.1}, {"tol": 1e-14, "max_iter": 10**6}),
        ("ElasticNet", {"alpha": 0.2, "l1_ratio": 0.3}, {"tol": 1e-14, "max_iter": 10**6}),
        ("ElasticNet", {"alpha": 0.2, "positive": True}, {"tol": 1e-14, "max_iter": 10**6}),
    ],
)
def test_squared_losses(name, parameters, tight, y, weights):
    agree(*both(name, parameters, X, y, weights, **tight), "coef_ intercept_ predict", X, 1e-8)


@pytest.mark.parametrize("parameters", [{"alpha": np.array([1, 9, 80])}, {"fit_intercept": False}])
def test_ridge_for_each_target_and_through_the_origin(parameters):
    agree(*both("Ridge", parameters, X, Y, WEIGHTS), "coef_ predict", X, 1e-10)


def test_dependent_columns_get_the_least_norm():
    twice = np.hstack([X, X[:, :2]])
    agree(*both("LinearRegression", {}, twice, Y[:, 0], None), "coef_ rank_", twice, 1e-9)


@weighted
@pytest.mark.parametrize("X", [X, WIDE], ids=["tall", "wide"])
@pytest.mark.parametrize("y", [Y[:, 0], Y], ids=["vector", "three"])
@pytest.mark.parametrize(
    "parameters",
    [
        {"store_cv_results": True},
        {"store_cv_results": True, "scoring": "neg_mean_absolute_error"},
        {"alpha_per_target": True},
        {"alpha_per_target": True, "scoring": "r2"},
        {"cv": KFold(3)},
    ],
    ids=str,
)
def test_ridge_cv(parameters, X, y, weights):
    if y.ndim == 1 and parameters.get("scoring") == "r2":  # scikit-learn fails on this.
        parameters = parameters | {"alpha_per_target": False}
    names = "alpha_ best_score_ coef_ intercept_ predict"
    names += " cv_results_" * ("store_cv_results" in parameters)
    agree(*both("RidgeCV", parameters | {"alphas": ALPHAS}, X, y, weights), names, X, 1e-7)


@pytest.mark.filterwarnings("ignore:One or more of the test scores")
def test_ridge_cv_passes_over_a_score_that_is_nan():
    def scoring(model, X, y):
        return np.nan if model.alpha == ALPHAS[0] else model.score(X, y)

    parameters = {"alphas": ALPHAS, "cv": 3, "scoring": scoring}
    agree(*both("RidgeCV", parameters, X, Y[:, 0], None), "alpha_ best_score_", X, 1e-9)


@weighted
def test_poisson(weights):
    fits = both("PoissonRegressor", {"alpha": 0.1}, X, COUNTS, weights, tol=1e-12, max_iter=1000)
    agree(*fits, "coef_ intercept_ predict", X, 1e-6)
    assert fits[0].score(X, COUNTS, weights) == pytest.approx(fits[1].score(X, COUNTS, weights))


@weighted
def test_quantile(weights):
    fits = both("QuantileRegressor", {"alpha": 0.02, "quantile": 0.81}, X, Y[:, 0], weights)
    agree(*fits, "coef_ intercept_ predict", X, 1e-9)


@weighted
@pytest.mark.parametrize("y", [TWO, FOUR], ids=["two", "four"])
@pytest.mark.parametrize(
    "parameters",
    [
        {"C": 0.2, "solver": "newton-cg"},
        {"C": np.inf, "solver": "newton-cg"},
        {"class_weight": "balanced", "fit_intercept": False, "solver": "newton-cg"},
        {"C": 0.5, "l1_ratio": 0.7, "solver": "saga"},
        {"C": 0.5, "penalty": "elasticnet", "l1_ratio": 0.2, "solver": "saga"},
    ],
    ids=str,
)
def test_logistic(parameters, y, weights):
    fits = both("LogisticRegression", parameters, X, y, weights, tol=1e-10, max_iter=10**5)
    names = "classes_ coef_ intercept_ decision_function predict_proba predict_log_proba predict"
    agree(*fits, names, X, 1e-5)


@pytest.mark.parametrize("penalty", ["l1", "l2"])
def test_liblinear_penalises_the_intercept(penalty):
    parameters = {"C": 0.1, "solver": "liblinear", "penalty": penalty}
    fits = both("LogisticRegression", parameters, X, TWO, None, tol=1e-8, max_iter=10**4)
    agree(*fits, "coef_ intercept_", X, 1e-5)


def laplace(a, b):
    return np.exp(-np.abs(a[:, None] - b).sum(axis=2) / 5)


KERNELS = [
    {},
    {"gamma": "auto"},
    {"kernel": "linear"},
    {"kernel": "poly", "degree": 2, "coef0": 1, "gamma": 0.3},
    {"kernel": laplace},
]
PARTS = "support_ n_support_ support_vectors_ dual_coef_ intercept_ shape_fit_ fit_status_"


@pytest.mark.parametrize("y", [TWO, FOUR], ids=["two", "four"])
@pytest.mark.parametrize(
    "parameters",
    [
        *KERNELS,
        {"break_ties": True},
        {"decision_function_shape": "ovo", "C": 4},
        {"class_weight": "balanced"},
    ],
    ids=str,
)
def test_svc(parameters, y):
    fits = both("SVC", parameters, X, y, None, tol=1e-9)
    far = RANDOM.normal(size=(2000, 5)) * 2  # Enough for tied votes.
    names = f"{PARTS} classes_ class_weight_ decision_function predict"
    agree(*fits, names + " coef_" * (parameters.get("kernel") == "linear"), far, 1e-3)


@pytest.mark.parametrize("name", ["SVR", "OneClassSVM"])
@pytest.mark.parametrize("parameters", KERNELS, ids=str)
def test_svr_and_one_class(name, parameters):
    fits = both(name, parameters, X + 2, Y[:, 0], None, tol=1e-9)
    names = PARTS + (" predict" if name == "SVR" else " decision_function score_samples offset_")
    agree(*fits, names, X + 2.1, 1e-3)


def test_sparse_rows_give_sparse_parts():
    sparse = csr_array(np.where(X > 0, X, 0))
    fits = both("SVC", {"kernel": "linear"}, sparse, TWO, WEIGHTS, tol=1e-9)
    agree(*fits, f"{PARTS} coef_ decision_function", sparse, 1e-3)


def test_probabilities_are_near_those_of_libsvm():
    fits = both("SVC", {"probability": True, "random_state": 0}, X, TWO, None)
    agree(*fits, "predict_proba", X, 0.06)
    assert not hasattr(pl.SVC(), "predict_proba")


def test_scikit_learns_default_parameters_ask_for_no_probabilities():
    assert not hasattr(pl.SVC(**svm.SVC().get_params()), "predict_proba")


@pytest.mark.parametrize("kind", [pl.LogisticRegression, pl.SVC])
@pytest.mark.parametrize("factors", ["balanced", {4: 3, 7: 5}], ids=str)
def test_a_class_with_no_weight_is_as_if_absent(kind, factors):
    kept = FOUR != 4
    found = kind(class_weight=factors, tol=1e-9).fit(X, FOUR, kept)
    rest = factors if factors == "balanced" else {7: 5}
    expected = kind(class_weight=rest, tol=1e-9).fit(X[kept], FOUR[kept])
    agree(found, expected, "classes_ decision_function", X, 1e-6)


def test_predictions_follow_coefficients_that_are_set():
    model = pl.Ridge()
    model.coef_, model.intercept_ = np.array([2.0, -1.0]), 5
    assert model.predict([[1, 10]]).tolist() == [-3]
