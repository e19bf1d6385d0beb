"""Explainable boosting machines against interpret itself, and pyGAM's models against its recorded answers."""

import copy
import json
from itertools import permutations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from interpret.glassbox import ExplainableBoostingClassifier, ExplainableBoostingRegressor
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import SplineTransformer, StandardScaler

import kernelglass
from kernelglass.errors import InvalidInputError, ModelFileError, UnsupportedModelError, VerificationError
from kernelglass.numerics import acceleration
from tests.oracles import QUICK_EBM, approximately, assert_same_answers, assert_same_predictions, warning_rows

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning:interpret")
RECORDED = Path(__file__).parents[1] / "data" / "additive"
TYPES = ["continuous", "continuous", "nominal", ["low", "mid", "high"], "nominal", "nominal", "nominal"]


def table(count, seed):
    random = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "age": np.where(random.random(count) < 0.1, np.nan, random.normal(40, 12, count).round()),
            "income": random.lognormal(size=count),
            "job": pd.Series(random.choice(["cook", "nurse", "pilot", None], count), dtype=object),
            "grade": random.choice(["low", "mid", "high"], count),
            "zone": random.choice([1, 2, 30], count),
            "owner": random.random(count) < 0.5,
            "note": random.choice(["a", "b"], count),
        }
    )


TABLE, QUERIES = table(200, 0), table(250, 1)
QUERIES.loc[0, "job"], QUERIES.loc[1, "zone"], QUERIES.loc[2, ["income", "grade"]] = "judge", 7, np.nan
AMOUNTS = TABLE["age"].fillna(90) / 20 + TABLE["income"] * (TABLE["job"] == "cook") + TABLE["zone"] / 9 + TABLE["owner"]


@pytest.fixture(scope="module")
def machines():
    options = QUICK_EBM | {"feature_types": TYPES, "interactions": [(0, 1), (2, 1), (3, 4), (0, 2, 5)], "exclude": [6]}
    thirds = np.array(["a", "b", "c"])[pd.qcut(AMOUNTS, 3, labels=False)]
    return {
        "amounts": ExplainableBoostingRegressor(**options).fit(TABLE, AMOUNTS),
        "log": ExplainableBoostingRegressor(objective="gamma_deviance", **options).fit(TABLE, AMOUNTS + 9),
        "two": ExplainableBoostingClassifier(**options).fit(TABLE, AMOUNTS > 4),
        "three": ExplainableBoostingClassifier(**options).fit(TABLE, thirds),
    }


@pytest.mark.parametrize("name", ["amounts", "log", "two", "three"])
def test_a_machine_answers_as_interpret_does(load, machines, name):
    ebm, model = machines[name], load(machines[name])
    assert_same_answers(model, ebm, QUERIES[:20])
    result = assert_same_predictions(model, ebm, QUERIES)
    assert warning_rows(result)["unknown_category", "job"] == [0]
    assert [model.predict(QUERIES[row : row + 1]).predictions[0] for row in range(5)] == result.predictions[:5]
    assert [each["type"] for each in model.card["features"]] == ["number"] * 2 + ["category"] * 4 + ["unused"]


def test_values_on_and_beside_every_cut(load, machines):
    ebm, model = machines["amounts"], load(machines["amounts"])
    cuts = np.concatenate(ebm.bins_[1])
    values = np.concatenate([cuts, np.nextafter(cuts, np.inf), np.nextafter(cuts, -np.inf), [-1e150, 1e150]])
    queries = table(len(values), 2).assign(income=values)
    for rows in (queries, *(queries[start : start + 50] for start in range(0, len(values), 50))):
        assert_same_predictions(model, ebm, rows)


def test_the_compiled_loop_gives_the_same_bits(load, machines, monkeypatch):
    pytest.importorskip("numba")
    ebm, cuts = machines["three"], np.concatenate(machines["three"].bins_[1])
    queries = QUERIES.assign(income=np.resize([*cuts, np.nan, -1e150, 1e150], len(QUERIES)))
    scores = []
    for least in (0, np.inf):
        monkeypatch.setattr(acceleration, "WORTH_COMPILING", least)
        scores.append(assert_same_predictions(load(ebm), ebm, queries).scores)
    assert scores[0] == scores[1]


def test_contributions_are_interprets_own(load, machines):
    ebm = machines["two"]
    explanations = load(ebm).explain(QUERIES[:5], top="all").explanations
    for explanation, scores in zip(explanations, ebm.eval_terms(QUERIES[:5]), strict=True):
        expected = {frozenset(name.split(" & ")): s for name, s in zip(ebm.term_names_, scores, strict=True) if s}
        assert {frozenset(each.features): each.value for each in explanation.sums[0].contributions} == expected


def test_verify_holds_a_machine_to_the_cards_link(load, machines):
    model = load(machines["log"])
    result = model.explain(QUERIES[:1], include=["vectors"])
    kernelglass.verify(result, model.card)
    (each,) = result.explanations
    each.sums[0].link, each.prediction = "identity", each.sums[0].value
    with pytest.raises(VerificationError, match="link is not the card's"):
        kernelglass.verify(result, model.card)


def test_a_machine_behind_steps_sees_the_same_categories(load):
    rows = TABLE[["age", "income", "owner"]].to_numpy(dtype=float)
    ebm = ExplainableBoostingRegressor(feature_types=TYPES[:3], **QUICK_EBM)
    pipeline = make_pipeline(SimpleImputer(), StandardScaler(), ebm).fit(rows, AMOUNTS)
    assert_same_answers(load(pipeline), pipeline, rows[:30])


def test_publishing_checks_a_machine_against_itself(tmp_path, machines):
    published = kernelglass.publish(machines["three"], "jobs", tmp_path, data=TABLE)
    assert_same_predictions(kernelglass.load(published.path), machines["three"], QUERIES)


def test_shapley_values_equal_those_over_all_subsets(load, machines):
    ebm, baseline, names = machines["two"], TABLE[:3], list(TABLE.columns[:6])
    present = (np.arange(64)[:, None] >> np.arange(6)) & 1
    mixed = pd.concat([baseline] * 64, ignore_index=True)
    for name, taken in zip(names, present.T, strict=True):
        mixed.loc[np.repeat(taken, 3) == 1, name] = QUERIES.loc[5, name]
    worths, expected = ebm.decision_function(mixed).reshape(64, 3).mean(axis=1), np.zeros(6)
    for order in permutations(range(6)):
        expected[list(order)] += np.diff(worths[np.cumsum([0, *(1 << j for j in order)])]) / 720
    (explanation,) = load(ebm).explain(QUERIES[5:6], include=["attributions"], baseline=baseline).explanations
    assert explanation.sums[0].attributions.values == pytest.approx(dict(zip(names, expected, strict=True), note=0))


def test_the_cards_shapes_are_interprets_terms(load, machines):
    ebm = machines["three"]
    terms = load(ebm).card["terms"]
    assert len(terms) == 3 * len(ebm.term_names_)
    for term in terms:
        if len(term["features"]) > 2:
            assert term["shape"] is None
            continue
        mesh = pd.MultiIndex.from_product(term["shape"]["at"], names=term["features"]).to_frame(index=False)
        place = [set(name.split(" & ")) for name in ebm.term_names_].index(set(term["features"]))
        scores = ebm.eval_terms(table(len(mesh), 3).assign(**mesh))[:, place, "abc".index(term["label"])]
        assert term["shape"]["values"] == scores.tolist()


def test_redaction_and_secrecy_hide_shapes(load, machines):
    card = load(machines["two"], 'redact = ["job"]').card
    assert all((term["shape"] is None) == ("job" in term["features"]) for term in card["terms"])
    assert "nurse" not in json.dumps(card)
    assert "terms" not in load(machines["two"], "explain = false").card


def test_a_shape_is_in_the_users_units(load):
    rows = TABLE[["income", "zone"]]
    pipeline = make_pipeline(StandardScaler(), SplineTransformer(), Ridge()).fit(rows, AMOUNTS)
    shape = load(pipeline).card["terms"][0]["shape"]
    along = pipeline.predict(pd.DataFrame({"income": shape["at"][0], "zone": 1}))
    np.testing.assert_allclose(np.diff(shape["values"]), np.diff(along), atol=1e-9)
    assert np.ptp(along) > 0.1


@pytest.mark.parametrize(
    ("attribute", "damage"),
    [
        ("term_scores_", lambda scores: [scores[0][1:], *scores[1:]]),
        ("term_scores_", lambda scores: [each * np.nan for each in scores]),
        ("term_features_", lambda features: [(9,), *features[1:]]),
        ("bins_", lambda bins: [[level[::-1] for level in bins[0]], *bins[1:]]),
        ("intercept_", lambda _: np.zeros(2)),
    ],
)
def test_a_damaged_machine_is_refused(load, machines, attribute, damage):
    ebm = copy.copy(machines["two"])
    setattr(ebm, attribute, damage(getattr(ebm, attribute)))
    with pytest.raises(ModelFileError, match=r"damaged|inconsistent"):
        load(ebm)


def test_an_unknown_link_is_refused(load, machines):
    ebm = copy.copy(machines["three"])
    ebm.link_ = "vlogit"
    with pytest.raises(UnsupportedModelError, match="vlogit"):
        load(ebm)


@pytest.mark.parametrize("path", sorted(RECORDED.glob("*/*.pkl")), ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_a_file_gives_its_recorded_answers(path):
    recorded, model = json.loads(path.with_suffix(".json").read_text()), kernelglass.load(path)
    result = model.predict(recorded["rows"] * 10)
    assert result.predictions == approximately(recorded["predict"] * 10)
    assert model.predict(np.array(recorded["rows"])).predictions == approximately(recorded["predict"])
    if "last_probability" in recorded:
        assert [each[-1] for each in result.probabilities] == approximately(recorded["last_probability"] * 10)
    reply = model.explain(recorded["rows"], include=["vectors", "attributions"], baseline=recorded["rows"][:2])
    assert [each.prediction for each in reply.explanations] == result.predictions[: len(recorded["rows"])]
    kernelglass.verify(reply, model.card)
    assert all(term["shape"] or len(term["features"]) > 2 for term in model.card["terms"])


def test_a_factor_takes_only_what_pygam_takes():
    model = kernelglass.load(RECORDED / "pygam-0.12.0" / "every_term.pkl")
    assert model.card["features"][3]["categories"] == [1, 2, 3]
    with pytest.raises(InvalidInputError, match="never saw the category 4"):
        model.predict(np.array([[1, 1, 1, 4, 0]]))
    with pytest.raises(InvalidInputError, match=r"x4.*outside the range"):
        model.predict([[1, 1, 1, 1, 5.6]])
