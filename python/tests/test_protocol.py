"""scikit-learn's own checks, and its tools."""

import inspect
import pickle

import joblib
import numpy as np
import pytest
from sklearn import linear_model, svm
from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_dataframe_column_names_consistency, check_estimator

import plumbline as pl

EXPORTED = [getattr(pl, name) for name in pl.__all__]
KINDS = [each for each in EXPORTED if inspect.isclass(each) and issubclass(each, BaseEstimator)]
VARIANTS = [
    pl.Ridge(positive=True),
    pl.LogisticRegression(l1_ratio=0.5),
    pl.QuantileRegressor(alpha=0.01),
    pl.SVC(kernel="precomputed"),
    pl.SVC(kernel="poly", class_weight="balanced"),
]


def data(estimator):
    random = np.random.default_rng(1)
    X = random.normal(size=(90, 4))
    y = np.exp(X[:, 0] / 2) + random.uniform(size=90)
    return X, np.digitize(y, [1.2, 1.8]) if is_classifier(estimator) else y


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("estimator", [kind() for kind in KINDS] + VARIANTS, ids=repr)
def test_every_check_passes(estimator):
    results = check_estimator(estimator, on_fail=None)
    assert len(results) > 40
    assert [(r["check_name"], r["exception"]) for r in results if r["status"] != "passed"] == []


@pytest.mark.parametrize("kind", KINDS)
def test_columns_are_known_by_name(kind):
    check_dataframe_column_names_consistency(kind.__name__, kind())


@pytest.mark.parametrize("kind", KINDS)
def test_parameters_are_those_of_scikit_learn(kind):
    def signature(of):
        parameters = inspect.signature(of).parameters.values()
        return {
            p.name: (p.kind, False if p.name == "probability" else p.default) for p in parameters
        }

    theirs = getattr(linear_model, kind.__name__, None) or getattr(svm, kind.__name__)
    assert len(KINDS) == 11
    assert signature(kind) == signature(theirs)


@pytest.mark.parametrize("kind", KINDS)
def test_pickle_and_joblib_keep_predictions_and_evidence(kind, tmp_path):
    X, y = data(kind())
    fitted = kind().fit(X, y)
    joblib.dump(fitted, tmp_path / "model")
    for copy in pickle.loads(pickle.dumps(fitted)), joblib.load(tmp_path / "model", mmap_mode="r"):
        np.testing.assert_array_equal(copy.predict(X), fitted.predict(X))
        assert copy.report_.to_dict() == fitted.report_.to_dict()
        assert str(copy.report_) == str(fitted.report_)
        assert copy.report_.status == "converged"


@pytest.mark.parametrize("kind", KINDS)
def test_a_search_over_a_pipeline_is_the_same_in_other_processes(kind):
    X, y = data(kind())
    name = next(p for p in ("alpha", "C", "nu", "fit_intercept") if p in kind().get_params())
    values = [True, False] if name == "fit_intercept" else [0.01, 0.3]
    search = GridSearchCV(
        make_pipeline(StandardScaler(), kind()),
        {f"{kind.__name__.lower()}__{name}": values},
        scoring="neg_mean_squared_error",
        cv=3,
    )
    scores = [
        clone(search).set_params(n_jobs=jobs).fit(X, y).cv_results_["mean_test_score"]
        for jobs in (1, 2)
    ]
    np.testing.assert_array_equal(*scores)
    assert scores[0][0] != scores[0][1]
