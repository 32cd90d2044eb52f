"""Trained in Python, and served by a C++ program."""

import json
import subprocess

import numpy as np
import pandas as pd
import pytest

import plumbline as pl

RANDOM = np.random.default_rng(4)
NAMES = ["age", 'say "hi"', "größe"]
X = pd.DataFrame(RANDOM.normal(size=(200, 3)), columns=NAMES)
NEW = pd.DataFrame(RANDOM.normal(size=(2000, 3)) * 2, columns=NAMES)
Y = np.exp(X["age"].to_numpy() / 2) + RANDOM.uniform(size=200)
PLACES = RANDOM.integers(4, size=200)


@pytest.fixture
def serve(built, tmp_path):
    def run(model, rows):
        model.save(tmp_path / "model.json")
        rows.to_csv(tmp_path / "rows.csv", index=False)
        program = [built / "tests/python/serve", "model.json", "rows.csv"]
        return subprocess.check_output(program, cwd=tmp_path, text=True).splitlines()

    return run


@pytest.mark.parametrize(
    "model",
    [
        pl.LinearRegression(),
        pl.Ridge(),
        pl.RidgeCV(),
        pl.Lasso(0.01),
        pl.ElasticNet(0.01),
        pl.PoissonRegressor(),
        pl.QuantileRegressor(alpha=0),
        pl.SVR(),
        pl.OneClassSVM(),
    ],
    ids=repr,
)
def test_numbers(model, serve):
    model.fit(X, Y)
    served = np.array(serve(model, NEW[NAMES[::-1]]), float)
    np.testing.assert_allclose(served, model.predict(NEW), rtol=1e-13, atol=1e-14)


@pytest.mark.parametrize(
    "classes",
    [[-3, 10], [5, 10, 200, -1], ["10", "9", "cat", "Dog"], ["7", "10"], [2**60, 2**60 + 1]],
    ids=str,
)
@pytest.mark.parametrize(
    "model", [pl.LogisticRegression(), pl.SVC(), pl.SVC(break_ties=True)], ids=repr
)
def test_labels(model, classes, serve):
    model.fit(X, np.array(classes)[PLACES % len(classes)])
    assert serve(model, NEW) == [str(label) for label in model.predict(NEW)]


def test_a_formula(serve):
    rows = X.assign(y=Y, kind=np.array(["a", "b", "c", "d"])[PLACES], firm=np.arange(200) % 7)
    model = pl.fit("log(y) ~ poly(age, 2) * kind | firm", rows)
    np.testing.assert_allclose(np.array(serve(model, rows), float), model.predict(rows), rtol=1e-12)


@pytest.mark.parametrize("stored", [pd.DataFrame, np.asarray], ids=["by name", "in order"])
def test_the_command_predicts_with_it(stored, built, tmp_path):
    model = pl.SVC().fit(stored(X), np.array(["no", "yes"])[PLACES % 2])
    model.save(tmp_path / "model.json")
    command = [built / "examples/cli/plumbline", "predict", tmp_path / "model.json", "--json"]
    printed = subprocess.check_output(command, input=NEW.to_csv(index=False), text=True)
    assert json.loads(printed)["predictions"] == model.predict(stored(NEW)).tolist()


def test_several_targets_are_one_model(tmp_path):
    model = pl.Ridge().fit(X, np.column_stack([Y, -Y]))
    model.save(tmp_path / "model.json")
    saved = json.loads((tmp_path / "model.json").read_text())
    assert (saved["kind"], saved["coefficients"]) == ("multi_linear_model", model.coef_.tolist())
