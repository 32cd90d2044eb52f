"""`fit` and `diagnose`, against the command on the same rows."""

import pickle
import re
import subprocess

import numpy as np
import pandas as pd
import polars
import pytest
from sklearn.exceptions import ConvergenceWarning

import plumbline as pl

RANDOM = np.random.default_rng(5)
ROWS = pd.DataFrame(
    {
        "age": RANDOM.integers(18, 70, 300),
        "region": RANDOM.choice(["west", "south", "north"], 300),
        "firm": RANDOM.integers(25, size=300),
        "w": RANDOM.integers(1, 4, 300),
        "sold": RANDOM.choice(["no", "yes"], 300),
    }
)
ROWS["wage"] = np.exp(ROWS["age"] / 40 + RANDOM.normal(size=300) / 3).round(3)
ROWS["claims"] = RANDOM.poisson(ROWS["wage"])


@pytest.fixture
def command(built):
    def run(*words):
        program = [built / "examples/cli/plumbline", *words]
        return subprocess.check_output(program, input=ROWS.to_csv(index=False), text=True).rstrip()

    return run


@pytest.mark.parametrize(
    ("formula", "options", "flags"),
    [
        ("log(wage) ~ age * region", {}, "--inference"),
        ("wage ~ . - sold", {"inference": False}, ""),
        ("wage ~ poly(age, 2)", {"ridge": 3}, "--ridge 3"),
        ("wage ~ . - sold", {"lasso": 20, "standardize": True}, "--lasso 20 --standardize"),
        ("wage ~ age", {"loss": "quantile:0.9"}, "--loss quantile:0.9"),
        ("wage ~ age + region | firm", {"cluster": "firm"}, "--cluster firm"),
        ("wage ~ . - sold + region", {"cluster": ["firm", "region"]}, "--cluster firm,region"),
        ("claims ~ age + offset(log(w))", {"loss": "poisson"}, "--loss poisson --inference"),
        ("claims ~ age | firm", {"loss": "poisson"}, "--loss poisson"),
        ("sold ~ age", {"loss": "logistic"}, "--loss logistic --inference"),
        ("region ~ age + wage", {"loss": "logistic"}, "--loss logistic"),
        (
            "wage ~ . - sold",
            {"weights": "w", "weight_kind": "sampling"},
            "--weights w --weight-kind sampling --inference",
        ),
    ],
)
def test_the_summary_is_the_commands(formula, options, flags, command):
    printed = command("fit", "--formula", formula, *flags.split())
    in_rows = re.sub(r"line (\d+)", lambda found: f"row {int(found[1]) - 2}", printed)
    assert str(pl.fit(formula, ROWS, **options)) == in_rows


def test_the_diagnosis_is_the_commands(command):
    assert str(pl.diagnose(ROWS)) == command("diagnose")
    formula = "wage ~ age + I(2 * age) + region"
    assert str(pl.diagnose(formula, ROWS)) == command("diagnose", "--formula", formula)


def test_a_matrix_is_diagnosed(samples):
    X = pd.read_csv(samples / "us_macro.csv").to_numpy()
    standard = (X - X.mean(axis=0)) / X.std(axis=0)
    assert pl.diagnose(X).condition == pytest.approx(np.linalg.cond(standard))


def test_coefficients_and_predictions_are_numpys():
    fit = pickle.loads(pickle.dumps(pl.fit("log(wage) ~ age + region", ROWS)))
    X = np.column_stack([ROWS.age, ROWS.region == "south", ROWS.region == "west", np.ones(300)])
    b = np.linalg.lstsq(X, np.log(ROWS.wage))[0]
    assert list(fit.coefficients) == ["age", "region=south", "region=west"]
    np.testing.assert_allclose([*fit.coefficients.values(), fit.intercept], b, rtol=1e-10)
    np.testing.assert_allclose(fit.predict(ROWS[["region", "age"]]), X @ b, rtol=1e-10)
    assert len(fit.report.inference.standard_errors) == 4


@pytest.mark.parametrize("response", ["sold", "region"])
def test_a_classifier_predicts_its_likeliest_label(response):
    fit = pl.fit(f"{response} ~ age + wage", ROWS, loss="logistic")
    assert fit.classes == sorted(set(ROWS[response]))
    likeliest = np.array(fit.classes)[fit.predict_proba(ROWS).argmax(axis=1)]
    assert fit.predict(ROWS).tolist() == likeliest.tolist()
    assert list(fit.coefficients) == ["age", "wage"]


@pytest.mark.parametrize(
    "stored",
    [
        lambda rows: rows.convert_dtypes(),
        lambda rows: rows.astype(object),
        lambda rows: rows.astype({"region": "category"}).set_axis(range(600, 0, -2)),
        lambda rows: rows.assign(when=pd.Timestamp("2020-01-01"), notes=[[]] * 300),
        lambda rows: polars.DataFrame(
            rows.astype(object).where(rows.notna(), None).to_dict("list"), strict=False
        ),
        lambda rows: rows.to_dict("list"),
    ],
)
def test_any_frame_with_gaps_gives_the_fit_to_its_complete_rows(stored):
    gaps = ROWS.astype({"age": float, "w": float})
    gaps.loc[3, "age"] = gaps.loc[5, "region"] = gaps.loc[8, "w"] = np.nan
    options = {"weights": "w", "weight_kind": "counts"}
    fit = pl.fit("wage ~ age + region", stored(gaps), drop_incomplete=True, **options)
    assert fit.coefficients == pl.fit("wage ~ age + region", gaps.dropna(), **options).coefficients
    assert fit.report.input.dropped == 3
    with pytest.raises(ValueError, match=r"row 8 \(counting from 0\), column 'w'"):
        pl.fit("wage ~ age + region", stored(gaps), **options)


def test_a_row_of_weight_zero_gives_no_level_and_shifts_no_row():
    rows = ROWS.assign(w=(ROWS.region != "north") * 1, wage=ROWS.wage.where(ROWS.region != "north"))
    assert list(pl.fit("wage ~ region", rows, weights="w").coefficients) == ["region=west"]
    last = rows.index[rows.w > 0][-1]
    rows.loc[last, "wage"] = 0
    with pytest.raises(ValueError, match=f"row {last} "):
        pl.fit("log(wage) ~ region", rows, weights="w")


def test_a_category_of_numbers_has_levels_and_spellings_of_one_text_agree():
    rows = ROWS.astype({"w": "category"}).assign(town=["\u00e9", "e\u0301", "a"] * 100)
    assert list(pl.fit("wage ~ w + town", rows).coefficients) == ["w=2", "w=3", "town=\u00e9"]


def test_a_masked_value_is_missing():
    rows = {"y": [1, 3, 5, 0], "x": np.ma.masked_equal([0, 1, 2, -999], -999)}
    assert pl.fit("y ~ x", rows, drop_incomplete=True).coefficients["x"] == pytest.approx(2)


def test_a_decimal_point_stands_for_no_column():
    fit = pl.fit("wage ~ I(0.5 * age)", ROWS.assign(notes=[[]] * 300))
    assert fit.coefficients == pl.fit("wage ~ I(0.5 * age)", ROWS).coefficients


@pytest.mark.parametrize(
    ("values", "other"),
    [(ROWS.w > 1, "category"), (pd.to_datetime(ROWS.w, unit="D").astype("M8[s]"), "M8[ns]")],
)
def test_levels_do_not_depend_on_storage(values, other):
    rows = ROWS.assign(kind=values)
    fit = pl.fit("wage ~ factor(kind)", rows.astype({"kind": other}))
    np.testing.assert_allclose(fit.predict(rows), rows.groupby("kind").wage.transform("mean"))


def test_keywords_take_none_and_numpys_booleans():
    fit = pl.fit("wage ~ age", ROWS, cluster=None, inference=np.False_)
    assert str(fit) == str(pl.fit("wage ~ age", ROWS, inference=False))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: pl.fit(ROWS, "wage ~ age"), "formula is a DataFrame"),
        (lambda: pl.fit("wage ~ age", "rows.csv"), "data is a str"),
        (lambda: pl.diagnose("~ age"), "must be a frame"),
        (lambda: pl.fit("wage ~ age", ROWS, weights=ROWS.w.to_numpy()), "name of a column"),
        (lambda: pl.fit("wage ~ age", ROWS, weights=ROWS.w), "name of a column"),
        (lambda: pl.fit("wage ~ .", ROWS.assign(notes=[[]] * 300)), "column 'notes'"),
        (lambda: pl.fit("wage ~ age", ROWS).predict({"age": 30}), "as a list"),
    ],
)
def test_an_argument_of_the_wrong_kind_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_separation_warns():
    with pytest.warns(ConvergenceWarning, match="no_optimum.*age"):
        pl.fit("I(age > 40) ~ age", ROWS, loss="logistic", inference=False)


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("wage ~ regoin", {}, "the nearest name is 'region'"),
        ("wage ~ when", {}, r"holds 2020-01-01.*factor\(when\)"),
        ("sold ~ age", {}, "must be logistic"),
        ("~ age", {}, "no response"),
        ("wage ~ age", {"loss": "hinge"}, "hinge is not one of"),
        ("wage ~ age", {"lasso": 1, "cluster": "firm"}, "no standard errors under a penalty"),
        ("wage ~ age", {"weights": "w"}, "weight_kind"),
        ("wage ~ age", {"weights": "size"}, "no column 'size'"),
        ("wage ~ age", {"standard_errors": "robust"}, "hc1"),
    ],
)
def test_a_mistake_is_named(formula, options, message):
    with pytest.raises(ValueError, match=message):
        pl.fit(formula, ROWS.assign(when=pd.Timestamp("2020-01-01")), **options)
