"""Someone who knows every visible value tries to solve for a redacted one."""

import shutil
from dataclasses import asdict

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from sklearn.calibration import CalibratedClassifierCV
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF
from sklearn.impute import KNNImputer
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LinearRegression
from sklearn.multiclass import OneVsRestClassifier
from sklearn.neighbors import (
    KNeighborsClassifier,
    KNeighborsRegressor,
    NearestNeighbors,
    RadiusNeighborsClassifier,
    RadiusNeighborsRegressor,
)
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR, OneClassSVM

import kernelglass
from kernelglass.cli import main
from kernelglass.errors import InvalidInputError
from kernelglass.families.smoother.train import KernelSmoother

RANDOM = np.random.default_rng(0)
ROWS = pd.DataFrame({"age": RANDOM.uniform(2, 7, 45), "income": RANDOM.uniform(2, 9, 45)})
TARGETS = (ROWS.age + ROWS.income + RANDOM.normal(size=45)).to_numpy()
CLASSES = np.digitize(TARGETS, [9, 11.5])
QUERY = {"age": 4.25, "income": 1.5}
GAMMA = 0.1
EVERYTHING = ["features", "vectors", "attributions", "counterfactual", "robustness", "novelty", "std"]
REDACT = 'redact = ["income"]'
AS_ARRAY = StandardScaler(with_mean=False, with_std=False)

ESTIMATORS = {
    "rbf": (SVC(gamma=GAMMA), CLASSES),
    "linear": (SVC(kernel="linear"), CLASSES),
    "svr": (SVR(gamma=GAMMA), TARGETS),
    "one-class": (OneClassSVM(gamma=GAMMA), None),
    "one-vs-rest": (OneVsRestClassifier(SVC(gamma=GAMMA)), CLASSES),
    "calibrated": (CalibratedClassifierCV(SVC(gamma=GAMMA), cv=2), CLASSES),
    "ridge": (KernelRidge(kernel="rbf", gamma=GAMMA), TARGETS),
    "process": (GaussianProcessRegressor(RBF((2 * GAMMA) ** -0.5), alpha=1, optimizer=None), TARGETS),
    "nearest": (KNeighborsClassifier(1), CLASSES),
    "weighted": (KNeighborsClassifier(7, weights="distance"), CLASSES),
    "ballots": (OneVsRestClassifier(KNeighborsClassifier(7, weights="distance")), CLASSES),
    "mean": (KNeighborsRegressor(weights="distance"), TARGETS),
    "radius": (RadiusNeighborsClassifier(4, weights="distance"), CLASSES),
    "radius-mean": (RadiusNeighborsRegressor(radius=4), TARGETS),
    "search": (NearestNeighbors(), None),
    "smoother": (make_pipeline(AS_ARRAY, KernelSmoother((2 * GAMMA) ** -0.5, local_linear=False)), TARGETS),
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("withholding")
    for name, (estimator, targets) in ESTIMATORS.items():
        kernelglass.publish(estimator.fit(ROWS, targets), name, folder, data=ROWS)
        shutil.copytree(folder / name, folder / f"{name}-redacted")
        (folder / f"{name}-redacted.toml").write_text(REDACT)
    return folder


def numbers_in(value):
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        return [number for each in value for number in numbers_in(each)]
    return [value] if isinstance(value, float) else []


def incomes_solved(*replies):
    """Reads every number, and every ratio of two, as what a formula says of some row, and solves for its income."""
    numbers = np.unique(np.abs(numbers_in(list(replies))))
    ratios = (numbers[:, None] / numbers[numbers > 0]).reshape(-1, 1)
    ratios = np.vstack([ratios, numbers[:, None]])
    ages, incomes = ROWS.age.to_numpy(), ROWS.income.to_numpy()
    with np.errstate(all="ignore"):
        squared_distances = [ratios**2, -np.log(ratios) / GAMMA]
        gaps = [np.sqrt(each - (ages - QUERY["age"]) ** 2) for each in squared_distances]
        guesses = [QUERY["income"] + gap for gap in (*gaps, np.sqrt(ratios))]
        guesses += [(ratios - ages * QUERY["age"]) / QUERY["income"], ratios]
    return {row for guess in guesses for row in np.nonzero(np.abs(guess - incomes) < 1e-11)[1].tolist()}


def replies_of(model):
    explained = [asdict(model.explain(QUERY, include=EVERYTHING, top=top)) for top in (0, 1, 2, 5)]
    return [*explained, asdict(model.predict(QUERY, include=["scores", "probabilities", "std"])), model.card]


@pytest.mark.parametrize("name", ESTIMATORS)
def test_the_income_can_be_solved_for_only_without_redaction(folder, name):
    assert incomes_solved(*replies_of(kernelglass.load(folder / name)))
    assert not incomes_solved(*replies_of(kernelglass.load(folder / f"{name}-redacted")))


@pytest.mark.parametrize("name", ESTIMATORS)
def test_listing_one_more_example_tells_no_new_number(folder, name):
    """Any such number, or the change that it makes to a total, would be an equation for that example alone."""
    model = kernelglass.load(folder / f"{name}-redacted")
    none, one, every = (
        set(numbers_in(asdict(model.explain(QUERY, include=EVERYTHING, top=top)))) - {*ROWS.age, *TARGETS}
        for top in (0, 1, "all")
    )
    assert none == one == every


@pytest.mark.parametrize("name", ESTIMATORS)
def test_the_answers_and_the_examples_stay_and_the_totals_add_up(folder, name):
    plain, hidden = (kernelglass.load(folder / each).explain(QUERY) for each in (name, f"{name}-redacted"))
    (whole,), (own,) = plain.explanations, hidden.explanations
    assert (own.prediction, own.probabilities) == (whole.prediction, whole.probabilities)
    assert "None" not in own.summary
    assert "unavailable" in [warning.code for warning in hidden.warnings]
    for before, after in zip(whole.decisions or (), own.decisions or (), strict=True):
        assert [term.training_row for term in after.terms] == [term.training_row for term in before.terms]
        assert {(term.alpha, term.kernel, term.term, term.slack) for term in after.terms} == {(None,) * 4}
        assert after.intercept + after.rest.positive.sum + after.rest.negative.sum == pytest.approx(before.value)
    assert [each.training_row for each in own.neighbors or ()] == [each.training_row for each in whole.neighbors or ()]
    if own.others:
        assert (own.others.count, own.others.weight, own.others.sum) == (len(ROWS), 1, own.prediction)


def test_equal_weights_are_shown(load):
    (own,) = load(KNeighborsClassifier(3).fit(ROWS, CLASSES), REDACT).explain(QUERY).explanations
    assert [(each.distance, each.weight) for each in own.neighbors] == [(None, 1 / 3)] * 3


def test_a_lone_support_vector_is_not_given_away_by_a_total_or_the_baseline(load):
    rows = pd.DataFrame({"age": [3.0, 5.0], "income": [2.125, 7.375]})
    svc = SVC(kernel="linear", C=100).fit(rows, [0, 1])
    model = load(svc, REDACT)
    (decision,) = model.explain(QUERY, include=EVERYTHING, top=0).explanations[0].decisions
    assert sorted([decision.rest.positive.count, decision.rest.negative.count]) == [0, 2]
    assert (decision.attributions, decision.geometric_margin, model.card.get("margin_width")) == (None, None, None)
    (decision,) = model.explain(QUERY, baseline=[[0, 0]]).explanations[0].decisions
    assert list(decision.attributions.values.values()) == pytest.approx(svc.coef_[0] * list(QUERY.values()))


def test_a_process_gives_no_deviation_which_would_measure_the_way_to_a_lone_row(load):
    process = GaussianProcessRegressor(RBF(2), optimizer=None).fit(pd.DataFrame([{"age": 4.25, "income": 3.5}]), [0])
    (std,) = load(process).predict(QUERY, include=["std"]).std
    assert QUERY["income"] + 2 * np.sqrt(-np.log(1 - std**2)) == pytest.approx(3.5)
    model = load(process, REDACT)
    assert model.predict(QUERY, include=["std"]).std is None
    assert model.explain(QUERY, include=["std"]).explanations[0].std is None
    assert not model.card["std"]


def test_warnings_do_not_mark_out_the_range(load):
    sweep = [QUERY | {"income": income} for income in np.linspace(-100, 100, 201)]
    estimator = KNeighborsClassifier().fit(ROWS, CLASSES)
    assert [warning.code for warning in load(estimator).predict(sweep).warnings] == ["out_of_range"]
    assert load(estimator, REDACT).predict(sweep).warnings == []


@pytest.mark.parametrize("name", ["rbf", "process", "weighted", "ballots", "search", "smoother"])
def test_the_terminal_names_the_examples(folder, name, tmp_path):
    pd.DataFrame([QUERY]).to_csv(tmp_path / "query.csv", index=False)
    words = ["explain", f"{name}-redacted", str(tmp_path / "query.csv"), "--models", str(folder)]
    result = CliRunner().invoke(main, [*words, "--include", ",".join(EVERYTHING)], catch_exceptions=False)
    (own,) = kernelglass.load(folder / name).explain(QUERY).explanations
    first = (own.neighbors or own.decisions[0].terms)[0]
    assert result.exit_code == 0
    assert f"row {first.training_row} " in result.output
    assert "None" not in result.output.replace("None was found", "")


@pytest.mark.parametrize("options", [{"n_neighbors": 1}, {"weights": "distance"}])
def test_a_gap_is_not_filled_with_one_rows_hidden_value(load, options):
    rows = pd.DataFrame({"age": [20.0, 30, 40, 50, 60], "income": [11.0, 52, 23, 74, 45]})
    pipeline = make_pipeline(KNNImputer(**options), LinearRegression()).fit(rows, rows.income)
    assert load(pipeline).predict([{"age": 30, "income": None}]).predictions == pytest.approx([52])
    redacted = load(pipeline, 'redact = ["income"]')
    with pytest.raises(InvalidInputError, match="redacted"):
        redacted.predict([{"age": 30, "income": None}])
    assert redacted.predict([{"age": None, "income": 9}]).predictions == pytest.approx([9])
