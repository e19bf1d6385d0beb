"""A tree's path and its further questions, against scikit-learn and brute force."""

from dataclasses import asdict
from itertools import combinations, product
from math import comb

import numpy as np
import pandas as pd
import pytest
from sklearn import preprocessing as steps
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import kernelglass
from kernelglass.errors import VerificationError
from tests.frozen.surfaces import http_client
from tests.sweeps import crossed

RANDOM = np.random.default_rng(0)
NUMBERS, JOBS = ["age", "debt"], ["cook", "nurse", "pilot", "smith"]
TABLE = pd.DataFrame({name: RANDOM.integers(1, 13, 240).astype(float) for name in NUMBERS})
TABLE["job"] = RANDOM.choice(JOBS, 240)
SCORE = TABLE.age - TABLE.debt + 4 * TABLE.job.isin(["nurse", "smith"]) + RANDOM.normal(0, 2, 240)
LABELS = np.array(["low", "mid", "top"])[np.digitize(SCORE, [0, 4])]
GRID = pd.DataFrame(product(np.arange(1.0, 13), np.arange(1.0, 13), JOBS), columns=list(TABLE))


def fitted(*number_steps, encoder=None, tree=None, table=TABLE, targets=LABELS):
    columns = make_column_transformer(
        (make_pipeline(*number_steps or [steps.StandardScaler()]), NUMBERS),
        (encoder or steps.OneHotEncoder(handle_unknown="ignore"), ["job"]),
    )
    return make_pipeline(columns, tree or DecisionTreeClassifier(max_depth=6, random_state=0)).fit(table, targets)


@pytest.fixture
def served(tmp_path):
    return lambda pipeline, **data: kernelglass.load(kernelglass.publish(pipeline, "tree", tmp_path, **data).path)


def passes(step, column):
    if step.test == "not missing":
        return column.notna()
    if step.test in ("in", "not in"):
        return column.isin(step.categories) == (step.test == "in")
    return column <= step.threshold if step.test == "<=" else column > step.threshold


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("number_steps", "encoder"),
    [
        ([SimpleImputer(), steps.StandardScaler()], None),
        ([steps.FunctionTransformer(np.log), steps.FunctionTransformer(np.negative)], steps.OrdinalEncoder()),
        ([steps.PowerTransformer("box-cox"), steps.MinMaxScaler(clip=True)], steps.OneHotEncoder(drop="first")),
        ([steps.PowerTransformer(), steps.QuantileTransformer(n_quantiles=20)], steps.TargetEncoder()),
        ([steps.KBinsDiscretizer(4, encode="ordinal")], None),
    ],
)
def test_the_stated_tests_hold_for_exactly_the_rows_of_the_leaf(number_steps, encoder, served):
    pipeline = fitted(*number_steps, encoder=encoder)
    rows = GRID.assign(debt=GRID.debt + 0.3)
    leaves = pipeline[-1].apply(pipeline[0].transform(rows))
    for at, each in zip(rows.index[::23], served(pipeline).explain(rows[::23]).explanations, strict=True):
        assert all(step.column is None and step.value == rows[step.feature][at] for step in each.path)
        holds = np.all([passes(step, rows[step.feature]) for step in each.path], axis=0)
        assert each.leaf.node == leaves[at]
        assert holds.tolist() == (leaves == leaves[at]).tolist()


def test_a_worked_example_with_its_merged_rule(served):
    table = pd.DataFrame({"size": [2.4, 2.5, 3.0, 4.0]})
    model = served(make_pipeline(steps.StandardScaler(), DecisionTreeClassifier()).fit(table, list("abba")))
    (each,) = model.explain({"size": 2.7}).explanations
    assert each.summary.endswith('The rule is that "size" is above 2.45 but at most 3.5.')
    beside = [2.45 + step * 1e-8 for step in range(-12, 13)]
    result = model.explain([[size] for size in beside], include=["vectors"])
    assert {each.prediction for each in result.explanations} == {"a", "b"}
    kernelglass.verify(result, model.card)


def test_the_rule_says_which_values_a_missing_one_goes_with(served):
    table = pd.DataFrame({"size": [1.0, 2.0, 3.0, 4.0]})
    model = served(make_pipeline(SimpleImputer(), DecisionTreeClassifier()).fit(table, list("abba")))
    (each,) = model.explain({"size": None}).explanations
    assert each.summary.endswith('"size" is missing (taken as "size" is above 1.5 but at most 3.5).')


def test_missing_and_unseen_values_are_stated_as_they_were_sent(served):
    model = served(fitted(SimpleImputer(add_indicator=True), table=TABLE.assign(age=TABLE.age.mask(LABELS == "top"))))
    rows = [{"age": None, "debt": 3, "job": "cook"}, *({"age": age, "debt": 5, "job": "poet"} for age in range(1, 13))]
    result = model.explain(rows, include=["vectors"])
    kernelglass.verify(result, model.card)
    assert result.explanations[0].summary.endswith('The rule is that "age" is missing.')
    assert result.explanations[1].path[0].test == "not missing"
    on_job = {(step.test, step.value) for each in result.explanations for step in each.path if step.feature == "job"}
    assert on_job == {("not in", "poet")}


@pytest.mark.parametrize("step", [PCA(), steps.FunctionTransformer(np.sin)])
def test_what_cannot_be_undone_stays_in_model_space(step, served):
    pipeline = fitted(step)
    model, points = served(pipeline, data=TABLE), pipeline[0].transform(TABLE[:5])
    result = model.explain(TABLE[:5], include=["vectors", "counterfactual"])
    kernelglass.verify(result, model.card)
    for point, each in zip(points, result.explanations, strict=True):
        assert each.counterfactual.found
        assert not each.counterfactual.exact
        for own in (own for own in each.path if own.feature != "job"):
            assert own.column is not None
            assert own.value == pytest.approx(point[own.split.column])


def test_a_text_is_tested_word_by_word(served):
    texts = ["cheap pills", "cheap money", "the meeting", "meeting notes"]
    model = served(
        make_pipeline(CountVectorizer(vocabulary=["cheap"]), DecisionTreeClassifier()).fit(texts, [1, 1, 0, 0])
    )
    (step,) = model.explain(["cheap cheap"]).explanations[0].path
    assert (step.feature, step.column, step.test, step.threshold, step.value) == ("text", "cheap", ">", 0.5, 2)


def test_the_leaf_lists_its_training_rows(served):
    pipeline = fitted()
    leaves = pipeline[-1].apply(pipeline[0].transform(TABLE))
    for each in served(pipeline, data=TABLE, targets=LABELS).explain(TABLE[:9], top="all").explanations:
        rows = np.flatnonzero(leaves == each.leaf.node).tolist()
        assert each.leaf.rows == each.leaf.attached_rows == len(rows)
        listed = [(example.training_row, example.label, example.features) for example in each.leaf.examples]
        assert listed == [(row, LABELS[row], TABLE.loc[row].to_dict()) for row in rows]


def test_redaction_hides_thresholds_categories_and_values(tmp_path):
    kernelglass.publish(fitted(), "tree", tmp_path / "models", data=TABLE)
    (tmp_path / "models" / "tree.toml").write_text('redact = ["debt", "job"]')
    body = {"model": "tree", "instances": [[6, 6, "poet"]], "include": ["features", "vectors", "robustness"]}
    reply = http_client(tmp_path / "models", tmp_path / "cache").post("/explain", json=body)
    (each,) = reply.json["explanations"]
    assert {step["feature"] for step in each["path"]} == set(TABLE)
    assert all((step.get("threshold") is None) == (step["feature"] != "age") for step in each["path"])
    assert not any(word in reply.text for word in (*JOBS, '"split"', '"radius"'))
    assert each["leaf"]["examples"] == []


@pytest.mark.parametrize("classifies", [True, False])
def test_shapley_values_equal_those_from_all_subsets(classifies, served):
    table = TABLE.assign(age=TABLE.age.mask(TABLE.index % 7 == 0))
    pipeline = fitted(table=table) if classifies else fitted(tree=DecisionTreeRegressor(), table=table, targets=SCORE)
    baseline, names = table[20:30], list(table)
    for at, each in enumerate(served(pipeline).explain(table[:4], baseline=baseline).explanations):
        worth = {}
        for subset in (subset for size in range(4) for subset in combinations(names, size)):
            rows = baseline.assign(**{name: table[name][at] for name in subset})
            place = list(pipeline.classes_).index(each.prediction) if classifies else None
            worth[frozenset(subset)] = (
                pipeline.predict_proba(rows)[:, place] if classifies else pipeline.predict(rows)
            ).mean()
        expected = {
            name: sum((worth[s | {name}] - worth[s]) / (3 * comb(2, len(s))) for s in worth if name not in s)
            for name in names
        }
        assert each.attributions.values == pytest.approx(expected, abs=1e-12)
        assert each.attributions.baseline.value == pytest.approx(worth[frozenset()])


def size_of_change(rows, original):
    gaps = np.column_stack([(rows[NUMBERS] - original[NUMBERS].astype(float)).abs() / 11, rows.job != original.job])
    return list(zip((gaps > 0).sum(axis=1).tolist(), gaps.sum(axis=1).round(9).tolist(), strict=True))


@crossed(
    shape=["encoded", "calibrated", "dummies"],
    rules=[
        {},
        {"target": "top"},
        {"immutable": ["age"], "bounds": {"debt": [4, 7]}},
        {"immutable": NUMBERS, "target": "low"},
    ],
)
def test_the_counterfactual_is_the_nearest_of_all(shape, rules, served):
    spelled, tree = lambda rows: rows, DecisionTreeClassifier(max_depth=6, random_state=0)
    if shape == "dummies":
        spelled = lambda rows: pd.get_dummies(rows.astype({"job": pd.CategoricalDtype(JOBS)}), dtype=float)  # noqa: E731
        pipeline = tree.fit(spelled(TABLE), LABELS)
    else:
        pipeline = fitted(tree=CalibratedClassifierCV(tree, ensemble=False) if shape == "calibrated" else tree)
    answers, model = pipeline.predict(spelled(GRID)), served(pipeline, data=spelled(TABLE))
    for at, each in enumerate(model.explain(spelled(TABLE[:12]), counterfactual=rules).explanations):
        original, found = TABLE.loc[at], each.counterfactual
        fits = answers == rules["target"] if "target" in rules else answers != each.prediction
        fits &= GRID.debt.between(*rules.get("bounds", {}).get("debt", (1, 12)))
        for name in rules.get("immutable", ()):
            fits &= GRID[name] == original[name]
        assert (found.exact, found.found) == (True, fits.any())
        if found.found:
            same = (spelled(GRID) == pd.Series(found.instance)).all(axis=1)
            assert size_of_change(GRID[same & fits], original) == [min(size_of_change(GRID[fits], original))]


def test_a_counterfactual_without_training_rows_is_in_round_numbers(served):
    model = served(DecisionTreeClassifier().fit([[20, 0.12], [25, 0.12], [20, 0.5012]], list("abc")))
    moves = [model.explain([20, 0.12], counterfactual={"target": label}).explanations[0] for label in "bc"]
    assert [[change.to for change in each.counterfactual.changes] for each in moves] == [[23], [0.311]]


def test_the_radius_is_the_distance_to_the_nearest_box_of_another_class(served):
    points = RANDOM.normal(size=(150, 3))
    tree = DecisionTreeClassifier(random_state=0).fit(points, LABELS[:150])
    nodes, boxes = tree.tree_, {0: np.array([[-np.inf] * 3, [np.inf] * 3])}
    for node in np.flatnonzero(nodes.children_left >= 0):
        for child, end in ((nodes.children_left[node], 1), (nodes.children_right[node], 0)):
            boxes[child] = boxes[node].copy()
            boxes[child][end, nodes.feature[node]] = nodes.threshold[node]
    labels = {leaf: tree.classes_[nodes.value[leaf].argmax()] for leaf in np.flatnonzero(nodes.children_left < 0)}
    queries = 2 * RANDOM.normal(size=(20, 3))
    for point, each in zip(queries, served(tree).explain(queries, include=["robustness"]).explanations, strict=True):
        others = [boxes[leaf] for leaf, label in labels.items() if label != each.prediction]
        nearest = min(np.linalg.norm(point - point.clip(*box)) for box in others)
        assert each.robustness.radius == pytest.approx(nearest, abs=1e-6)


@pytest.mark.parametrize(
    "tamper",
    [
        lambda each: each["path"][0].update(left=not each["path"][0]["left"]),
        lambda each: each["path"][0].update(test="missing"),
        lambda each: each["path"].pop(1),
        lambda each: each["leaf"]["shares"].reverse(),
        lambda each: each["attributions"]["values"].update(age=9),
    ],
)
def test_verify_notices_a_changed_path(tamper, served):
    model = served(fitted(), data=TABLE)
    reply = asdict(model.explain([12, 1, "nurse"], include=["vectors", "attributions"]))
    kernelglass.verify(reply, model.card)
    tamper(reply["explanations"][0])
    with pytest.raises(VerificationError):
        kernelglass.verify(reply, model.card)
