import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.compose import ColumnTransformer, make_column_selector, make_column_transformer
from sklearn.decomposition import PCA
from sklearn.impute import SimpleImputer
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import (
    MaxAbsScaler,
    MinMaxScaler,
    Normalizer,
    OneHotEncoder,
    OrdinalEncoder,
    RobustScaler,
    StandardScaler,
)
from sklearn.svm import SVC

from tests.oracles import assert_same_answers, blobs, penguins, warning_rows

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

NUMBERS = ["bill_length_mm", "bill_depth_mm", "flipper_length_mm", "body_mass_g"]
CATEGORIES = ["island", "sex", "nest"]
NUMBER_STEPS = [
    [StandardScaler()],
    [StandardScaler(with_mean=False)],
    [StandardScaler(with_std=False), MaxAbsScaler()],
    [MinMaxScaler((-1, 2), clip=True)],
    [MaxAbsScaler(clip=True)],
    [RobustScaler()],
    [RobustScaler(with_centering=False, unit_variance=True)],
    *([StandardScaler(), Normalizer(norm)] for norm in ("l1", "l2", "max")),
    [StandardScaler(), PCA(2)],
    [PCA(whiten=True)],
]
CATEGORY_STEPS = [
    [OneHotEncoder(handle_unknown="ignore")],
    [OneHotEncoder(handle_unknown="ignore", drop="first")],
    [SimpleImputer(strategy="most_frequent"), OneHotEncoder(handle_unknown="ignore", drop="if_binary")],
    [SimpleImputer(strategy="constant", fill_value="missing"), OneHotEncoder(handle_unknown="ignore")],
    [OneHotEncoder(handle_unknown="infrequent_if_exist", min_frequency=45)],
    [OneHotEncoder(handle_unknown="warn", max_categories=3, drop="first")],
    [OneHotEncoder(handle_unknown="ignore", min_frequency=0.15, sparse_output=False), StandardScaler()],
    [OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1, encoded_missing_value=-2)],
    [OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=np.nan), SimpleImputer(), MinMaxScaler()],
    [OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=9, max_categories=3, encoded_missing_value=7)],
]


@pytest.fixture(scope="module")
def data():
    table, species = penguins()
    table["nest"] = np.random.default_rng(0).choice([1, 2, 3, 10], len(table), p=[0.5, 0.3, 0.1, 0.1])
    queries = table.iloc[::6].reset_index(drop=True).astype({"nest": float})
    queries[NUMBERS] *= 1.1
    queries.loc[0, "island"], queries.loc[1, "nest"] = "Atlantis", 99
    queries.loc[2, ["island", "sex", "bill_depth_mm"]] = np.nan
    queries.loc[3, "nest"] = np.nan
    return table, species, queries


def fit(table, species, numbers, categories, estimator):
    number_steps = make_pipeline(SimpleImputer(strategy="median"), *numbers)
    columns = make_column_transformer((number_steps, NUMBERS), (make_pipeline(*categories), CATEGORIES))
    return clone(make_pipeline(columns, estimator)).fit(table, species)


def assert_examples_are_true(model, table, queries):
    """Whatever an example shows is the training data's own value. Returns the features that were ever shown."""
    shown = set()
    for explanation in model.explain(queries).explanations:
        for example in explanation.neighbors or explanation.decisions[0].terms:
            truth = table.iloc[example.training_row]
            for name, value in (example.features or {}).items():
                assert value is None or value == truth[name], name
                shown |= set() if value is None else {name}
            for name, value in (example.maybe_imputed or {}).items():
                assert pd.isna(truth[name]) or value == truth[name]
    return shown


@pytest.mark.parametrize("steps", NUMBER_STEPS, ids=str)
def test_number_steps(load, data, steps):
    table, species, queries = data
    pipeline = fit(table, species, steps, CATEGORY_STEPS[0], SVC())
    model = load(pipeline)
    assert_same_answers(model, pipeline, queries)
    lossy = isinstance(steps[-1], Normalizer) or getattr(steps[-1], "n_components", None)
    assert assert_examples_are_true(model, table, queries) == set(CATEGORIES if lossy else CATEGORIES + NUMBERS)
    assert (("unavailable", "body_mass_g") in warning_rows(model.explain(queries))) == bool(lossy)
    assert model.predict(model.card["example"]).warnings == []


@pytest.mark.parametrize("steps", CATEGORY_STEPS, ids=str)
def test_category_steps(load, data, steps):
    table, species, queries = data
    pipeline = fit(table, species, [StandardScaler()], steps, SVC())
    model = load(pipeline)
    # As a client sends them: null for NaN, and the keys in another order.
    instances = queries.astype(object).where(queries.notna(), None).iloc[:, ::-1].to_dict("records")
    warnings = warning_rows(assert_same_answers(model, pipeline, queries, instances))
    assert 0 in warnings["unknown_category", "island"]
    assert 1 in warnings["unknown_category", "nest"]
    assert warnings["imputed", "bill_depth_mm"] == [2]
    assert assert_examples_are_true(model, table, queries) >= {*NUMBERS, "island", "nest"}


def test_nested_transformers_passthrough_drop_and_weights(load, data):
    table, species, queries = data
    inner = ColumnTransformer(
        [("scaled", StandardScaler(), [0, -1]), ("gone", "drop", [1]), ("none", MinMaxScaler(), [])],
        remainder="passthrough",
        transformer_weights={"scaled": 3.0},
    )
    outer = ColumnTransformer(
        [
            ("numbers", make_pipeline(SimpleImputer(add_indicator=True), inner), NUMBERS),
            ("words", OneHotEncoder(handle_unknown="ignore"), make_column_selector(pattern="island")),
        ]
    )
    pipeline = Pipeline(
        [("skip", "passthrough"), ("first", make_pipeline(outer)), ("rest", make_pipeline(None, SVC()))]
    )
    model = load(pipeline.fit(table, species))
    assert_same_answers(model, pipeline, queries)
    assert_same_answers(model, pipeline, queries, queries.drop(columns=["sex", "nest"]))
    assert [feature["type"] for feature in model.card["features"]][-2:] == ["unused", "unused"]
    assert "bill_length_mm" in assert_examples_are_true(model, table, queries)


def test_pandas_output_and_a_second_transformer_by_name(load, data):
    table, species, queries = data
    fill = make_column_transformer((SimpleImputer(), NUMBERS), remainder="passthrough", verbose_feature_names_out=False)
    encode = make_column_transformer(
        (OneHotEncoder(handle_unknown="ignore", sparse_output=False), ["sex", "island"]),
        (StandardScaler(), NUMBERS[::-1]),
    )
    pipeline = make_pipeline(fill, encode, KNeighborsClassifier(weights="distance")).set_output(transform="pandas")
    model = load(pipeline.fit(table.dropna(), species[table.dropna().index]))
    assert_same_answers(model, pipeline, queries, tolerance=1e-7)
    assert assert_examples_are_true(model, table.dropna(), queries) == {*NUMBERS, "sex", "island"}


def test_thousands_of_categories_stay_sparse(load):
    random = np.random.default_rng(0)
    table = pd.DataFrame({"shop": [f"s{n}" for n in random.integers(0, 10**4, 6000)], "size": random.normal(size=6000)})
    columns = make_column_transformer((OneHotEncoder(), ["shop"]), remainder="passthrough")
    pipeline = make_pipeline(columns, MaxAbsScaler(), SVC()).fit(table, table["size"] > 0)
    model = load(pipeline)
    assert_same_answers(model, pipeline, table[:20])
    assert assert_examples_are_true(
        model, table[["shop"]].assign(size=[pytest.approx(v) for v in table["size"]]), table[:5]
    )
    vector = model.explain(table[:1], include=["vectors"]).explanations[0].vector
    expected = pipeline[:-1].transform(table[:1])
    assert (vector.indices, vector.values) == (expected.indices.tolist(), pytest.approx(expected.data.tolist()))


@pytest.mark.parametrize("keep", [False, True])
def test_a_column_that_was_empty_in_training(load, keep):
    rows, labels, queries = blobs()
    rows[:, 1] = np.nan
    pipeline = make_pipeline(StandardScaler(), SimpleImputer(keep_empty_features=keep), SVC()).fit(rows, labels)
    assert_same_answers(load(pipeline), pipeline, queries)


def test_an_imputer_with_its_own_marker_takes_null_too(load):
    rows, labels, queries = blobs()
    rows[::7, 2] = queries[::2, 2] = -999
    pipeline = make_pipeline(SimpleImputer(missing_values=-999), SVC()).fit(rows, labels)
    for instances in (queries, np.where(queries == -999, None, queries).tolist()):
        result = assert_same_answers(load(pipeline), pipeline, queries, instances)
        assert warning_rows(result) == {("imputed", "x2"): list(range(0, 40, 2))}


def test_null_is_none_where_training_knew_only_none(load):
    rows = np.array([["a"], ["b"], [None]] * 5, dtype=object)
    pipeline = make_pipeline(OneHotEncoder(), SVC()).fit(rows, [0, 1, 2] * 5)
    assert_same_answers(load(pipeline), pipeline, rows[:3], [["a"], ["b"], [None]])


def test_a_float32_fit_shows_the_values_that_were_typed(load):
    rows, labels, queries = blobs()
    table = pd.DataFrame(rows.round(2), columns=list("abcde"))
    model = load(make_pipeline(StandardScaler(), SVC()).fit(table.astype(np.float32), labels))
    assert assert_examples_are_true(model, table, queries) == set("abcde")
