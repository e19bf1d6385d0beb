"""The rules for instances, one by one."""

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_breast_cancer
from sklearn.impute import SimpleImputer
from sklearn.metrics.pairwise import chi2_kernel
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC

from kernelglass.errors import InvalidInputError
from tests.oracles import blobs, warning_rows

GOOD = {"age": 40.0, "income": 39.1, "member": 1, "city": "Oslo", "floor": 1}


@pytest.fixture(scope="module")
def pipeline():
    random = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "age": random.integers(20, 60, 80).astype(float),
            "income": random.normal(40, 5, 80),
            "member": random.integers(0, 2, 80),
            "city": random.choice(["Oslo", "Lima", "LIMA"], 80),
            "floor": random.integers(1, 4, 80),
        }
    )
    columns = make_column_transformer(
        (make_pipeline(SimpleImputer(), StandardScaler()), ["age"]),
        (StandardScaler(), ["income", "member"]),
        (OneHotEncoder(handle_unknown="ignore"), ["city"]),
        (OneHotEncoder(), ["floor"]),
    )
    return make_pipeline(columns, SVC()).fit(table, random.integers(0, 2, 80))


@pytest.mark.parametrize(
    ("sent", "meant", "warning"),
    [
        ({"age": None}, {"age": np.nan}, ("imputed", "age")),
        ({"age": float("nan")}, {"age": np.nan}, ("imputed", "age")),
        ({"age": pd.NA}, {"age": np.nan}, ("imputed", "age")),
        ({"age": np.float32(41)}, {"age": 41}, None),
        ({"colour": "red"}, {}, ("unknown_feature", "colour")),
        ({"city": " oslo "}, {}, ("normalized", "city")),
        ({"floor": "1"}, {}, ("normalized", "floor")),
        ({"floor": "1.0"}, {}, ("normalized", "floor")),
        ({"floor": 1.0}, {}, None),
        ({"city": "Rome"}, {"city": "Rome"}, ("unknown_category", "city")),
        ({"city": "lima"}, {"city": "lima"}, ("unknown_category", "city")),
        ({"income": " 39.1"}, {}, None),
        ({"income": "3.91e1"}, {}, None),
        ({"member": True}, {}, None),
        ({"income": 39100}, {"income": 39100}, ("out_of_range", "income")),
    ],
)
def test_answered(load, pipeline, sent, meant, warning):
    result = load(pipeline).predict([GOOD, GOOD | sent])
    assert result.scores == pytest.approx(pipeline.decision_function(pd.DataFrame([GOOD, GOOD | meant])))
    assert warning_rows(result) == ({warning: [1]} if warning else {})


@pytest.mark.parametrize(
    ("feature", "value", "message"),
    [
        ("income", None, "missing"),
        ("income", "39,1", "Send 39.1"),
        *(("income", text, "expected a number") for text in ("1,234", "", "nan", "inf", "1_0", "0x10", "٣", [1], {})),
        ("income", True, "0s and 1s"),
        *(("income", huge, "too large") for huge in (float("inf"), -1e300, 10**400, "1e999")),
        ("floor", 7, "never saw the category 7.*Known: 1, 2, 3"),
        ("floor", True, "expected a category"),
        ("floor", None, "missing"),
        ("city", ["Oslo"], "expected a category"),
    ],
)
def test_refused_with_its_place(load, pipeline, feature, value, message):
    with pytest.raises(InvalidInputError, match=f'^row 1, "{feature}": .*{message}') as refusal:
        load(pipeline).predict([GOOD, GOOD | {feature: value}])
    assert len(refusal.value.errors) == 1


def test_a_key_left_out_points_at_its_misspelling(load, pipeline):
    instance = {"incom" if key == "income" else key: value for key, value in GOOD.items()}
    with pytest.raises(InvalidInputError, match=r'row 0, "income".*Send null.*"incom"'):
        load(pipeline).predict(instance)


def test_keys_in_another_case(load, pipeline):
    result = load(pipeline).predict({f" {key.upper()}": value for key, value in GOOD.items()})
    assert result.scores == pytest.approx(pipeline.decision_function(pd.DataFrame([GOOD])))
    assert set(warning_rows(result)) == {("normalized", name) for name in GOOD}


def test_every_shape_of_one_instance(load, pipeline):
    model, values, frame = load(pipeline), list(GOOD.values()), pd.DataFrame([GOOD])
    shapes = [
        GOOD,
        [GOOD],
        values,
        [values],
        tuple(values),
        frame,
        frame.iloc[:, ::-1],
        frame.iloc[0],
        frame.to_numpy(),
    ]
    for instances in shapes:
        assert model.predict(instances).scores == pytest.approx(pipeline.decision_function(frame))


@pytest.mark.parametrize(
    "instances", [[], None, "text", 3, [[1, 2]], [GOOD, None], np.zeros((2, 4)), np.zeros((1, 5, 2))]
)
def test_other_shapes_are_refused(load, pipeline, instances):
    with pytest.raises(InvalidInputError):
        load(pipeline).predict(instances)


def test_all_faults_are_reported_together(load, pipeline):
    with pytest.raises(InvalidInputError) as refusal:
        load(pipeline).predict([GOOD | {"income": None, "floor": 9}, GOOD, [1]])
    assert {(fault.row, fault.feature) for fault in refusal.value.errors} == {(0, "income"), (0, "floor"), (2, None)}


def test_overflow_inside_the_kernel_is_refused(load):
    rows, labels, queries = blobs()
    queries[3] = 1e140
    with pytest.raises(InvalidInputError, match=r"row 3: .*overflows"):
        load(SVC(kernel="poly").fit(rows, labels)).predict(queries)


def test_chi2_refuses_a_negative_value(load):
    rows, labels, queries = blobs()
    queries[2, 4] = -0.1
    with pytest.raises(InvalidInputError, match=r'row 2, "x4": .*negative'):
        load(SVC(kernel=chi2_kernel).fit(rows, labels)).predict(queries)


def test_the_callers_array_is_left_alone(load):
    rows, labels, queries = blobs()
    queries[0, 0] = -1
    before = queries.copy()
    load(make_pipeline(SimpleImputer(missing_values=-1), StandardScaler(), SVC()).fit(rows, labels)).predict(queries)
    np.testing.assert_array_equal(queries, before)


def test_booleans_behind_a_mean_imputer(load):
    table = pd.DataFrame({"flag": pd.array([True, False, False, None], dtype="boolean")})
    pipeline = make_pipeline(SimpleImputer(), SVC()).fit(table, [1, 0, 0, 1])
    assert load(pipeline).predict(table).scores == pytest.approx(pipeline.decision_function(table))


def test_out_of_range_spares_training_rows_and_catches_a_wrong_unit(load):
    rows, labels = load_breast_cancer(return_X_y=True)
    model = load(make_pipeline(StandardScaler(), SVC(kernel="linear")).fit(rows, labels))
    assert model.predict(rows).warnings == []
    wrong_units = rows[:2] * np.where(np.eye(2, 30), [[1e3], [1e-3]], 1)
    assert warning_rows(model.predict(wrong_units)) == {("out_of_range", "x0"): [0], ("out_of_range", "x1"): [1]}
