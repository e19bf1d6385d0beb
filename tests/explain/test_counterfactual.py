import numpy as np
import pandas as pd
import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.datasets import load_breast_cancer, load_digits, load_wine
from sklearn.decomposition import PCA
from sklearn.impute import SimpleImputer
from sklearn.model_selection import train_test_split
from sklearn.multiclass import OneVsRestClassifier
from sklearn.neighbors import KNeighborsClassifier, RadiusNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC, SVR

from kernelglass.errors import InvalidInputError
from tests.oracles import blobs, penguins, warning_rows
from tests.sweeps import crossed

DATA = {
    "penguins": penguins,
    "wine": lambda: load_wine(return_X_y=True, as_frame=True),
    "breast cancer": lambda: load_breast_cancer(return_X_y=True, as_frame=True),
}


def fit(data, estimator):
    table, held_out, labels, _ = train_test_split(*data, test_size=40, random_state=0)
    numbers = make_pipeline(SimpleImputer(), StandardScaler()), make_column_selector(dtype_include="number")
    columns = make_column_transformer(numbers, remainder=OneHotEncoder(handle_unknown="ignore"))
    return make_pipeline(columns, estimator).fit(table, labels), held_out


def confirmed(model, pipeline, queries, **option):
    """The counterfactuals that were found, each checked by scikit-learn."""
    explanations = model.explain(queries, include=["counterfactual"], counterfactual=option).explanations
    found = []
    for explanation, (_, query) in zip(explanations, queries.iterrows(), strict=True):
        if (counterfactual := explanation.counterfactual).found:
            instance = pd.Series(counterfactual.instance)
            differing = {name for name in query.index if instance[name] != query[name] and pd.notna(instance[name])}
            assert {change.feature: change.to for change in counterfactual.changes} == instance[
                list(differing)
            ].to_dict()
            assert counterfactual.prediction == option.get("target", counterfactual.prediction)
            assert "target" in option or counterfactual.prediction != explanation.prediction
            found.append(counterfactual)
    instances = pd.DataFrame([each.instance for each in found]).fillna(np.nan)
    assert pipeline.predict(instances).tolist() == [each.prediction for each in found]
    return found


@crossed(estimator=[SVC(), KNeighborsClassifier()], data=DATA)
def test_found_for_nearly_all_held_out_rows(load, data, estimator):
    pipeline, held_out = fit(DATA[data](), estimator)
    found = confirmed(load(pipeline), pipeline, held_out)
    assert len(found) >= 0.95 * len(held_out)
    assert np.median([len(each.changes) for each in found]) <= held_out.shape[1] / 3


@pytest.mark.parametrize(
    "estimator",
    [CalibratedClassifierCV(SVC(), cv=2), OneVsRestClassifier(SVC()), RadiusNeighborsClassifier(2.0)],
    ids=str,
)
def test_other_kinds_of_classifier(load, estimator):
    pipeline, held_out = fit(penguins(), estimator)
    assert len(confirmed(load(pipeline), pipeline, held_out[:5])) == 5


def test_a_wide_model_stays_within_its_budget(load):
    pipeline, held_out = fit(load_digits(return_X_y=True, as_frame=True), SVC())
    assert len(confirmed(load(pipeline), pipeline, held_out[:3], target=8)) == 3


def test_the_rules_hold(load):
    pipeline, held_out = fit(penguins(), SVC())
    held_out = held_out[:15].assign(island="Atlantis")
    model = load(pipeline, 'immutable = ["sex"]\nredact = ["bill_depth_mm"]')
    option = {
        "target": "Chinstrap",
        "immutable": ["island"],
        "bounds": {"body_mass_g": [3000.5, 4200], "bill_length_mm": [None, 55]},
    }
    found = confirmed(model, pipeline, held_out, **option)
    assert len(found) >= 10
    for counterfactual in found:
        assert not {change.feature for change in counterfactual.changes} & {"sex", "island", "bill_depth_mm"}
        assert 3000.5 <= counterfactual.instance["body_mass_g"] <= 4200
        assert counterfactual.instance["bill_length_mm"] <= 55
        assert type(counterfactual.instance["flipper_length_mm"]) is int
    assert confirmed(model, pipeline, held_out, **option) == found


def test_it_stops_just_past_a_known_boundary(load):
    model = load(SVC(kernel="linear", C=1e6).fit([[0.0, 0.5], [9.5, 0.5]], ["low", "high"]))
    (change,) = model.explain([1.0, 0.5], include=["counterfactual"]).explanations[0].counterfactual.changes
    assert (change.feature, change.from_, change.to) == ("x0", 1.0, pytest.approx(4.76, abs=0.011))
    assert not model.explain([1.0, 0.5], counterfactual={"immutable": ["x0"]}).explanations[0].counterfactual.found


@pytest.mark.parametrize("estimator", [SVR(), make_pipeline(PCA(2), SVC())], ids=str)
def test_unavailable(load, estimator):
    rows, labels, queries = blobs()
    result = load(estimator.fit(rows, labels)).explain(queries[0], include=["counterfactual"])
    assert (result.explanations[0].counterfactual, warning_rows(result)) == (None, {("unavailable", None): [0]})


@pytest.mark.parametrize(
    "option",
    [
        [],
        {"goal": 1},
        {"target": 9},
        {"immutable": ["y"]},
        {"immutable": "x0"},
        {"bounds": {"x0": [2, 1]}},
        {"bounds": {"x0": 1}},
    ],
)
def test_bad_options(load, option):
    rows, labels, queries = blobs()
    with pytest.raises(InvalidInputError, match='"counterfactual"'):
        load(SVC().fit(rows, labels)).explain(queries[0], counterfactual=option)


@pytest.mark.filterwarnings("ignore:Outlier label")
def test_an_outlier_is_led_into_reach(load):
    estimator = RadiusNeighborsClassifier(2, outlier_label=9).fit([[0.0], [1.0], [10.0], [11.0]], [0, 0, 1, 1])
    (explanation,) = load(estimator).explain([[30]], include=["counterfactual"]).explanations
    assert (explanation.prediction, explanation.counterfactual.prediction) == (9, 1)
    assert explanation.counterfactual.instance == {"x0": 13}
