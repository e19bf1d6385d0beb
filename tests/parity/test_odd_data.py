"""Gaps, markers, narrow types and steps that work in place."""

from dataclasses import replace

import joblib
import numpy as np
import pandas as pd
import pytest
import sklearn.base
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.impute import KNNImputer, SimpleImputer
from sklearn.multiclass import OneVsRestClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import FunctionTransformer, MinMaxScaler, Normalizer, OneHotEncoder, StandardScaler
from sklearn.svm import SVC

import kernelglass
from kernelglass.errors import UnsupportedModelError
from kernelglass.publishing.live_check import check_against
from tests.oracles import assert_same_predictions, blobs, warning_rows

ROWS, LABELS, QUERIES = blobs(rows=30, width=3)


def words(*values):
    return pd.DataFrame({"c": pd.Series(values, dtype=object)})


def with_none():
    steps = SimpleImputer(strategy="most_frequent"), OneHotEncoder(), SVC()
    return make_pipeline(*steps).fit(words("a", "a", "a", "b", None, None), [0, 0, 0, 0, 1, 1])


def with_two_markers():
    steps = SimpleImputer(), SimpleImputer(missing_values=0), KNeighborsClassifier(1)
    return make_pipeline(*steps).fit([[0], [0], [0], [np.nan], [8], [10]], [0, 0, 0, 1, 2, 2])


def with_warning_encoder():
    encoder = OneHotEncoder(handle_unknown="warn", min_frequency=3)
    return make_pipeline(encoder, SVC()).fit(words(*"aaaabbbcd"), [0, 0, 0, 0, 0, 0, 0, 1, 1])


def neighbors(model, instance):
    return model.explain([instance]).explanations[0].neighbors


def test_none_passes_an_imputer_of_nan(load):
    model = load(with_none())
    result = model.predict([{"c": None}])
    assert (result.predictions, warning_rows(result)) == ([1], {})
    assert_same_predictions(model, with_none(), words(None, np.nan, "b"))


def test_each_imputer_takes_its_own_marker(load):
    answers = load(with_two_markers()).predict([[0], [None]]).predictions
    assert answers == with_two_markers().predict([[0], [np.nan]]).tolist() == [0, 1]


@pytest.mark.parametrize(("release", "acts_as"), [("1.7.2", "ignore"), ("1.8.0", "infrequent_if_exist")])
def test_an_encoder_that_warns_answers_as_its_release(load, monkeypatch, release, acts_as):
    estimator = with_warning_encoder()
    monkeypatch.setattr(sklearn.base, "__version__", release)
    model = load(estimator)
    estimator[0].handle_unknown = acts_as
    assert_same_predictions(model, estimator, words("new", "c"))


@pytest.mark.parametrize(
    "estimator",
    [
        make_pipeline(make_union(StandardScaler(copy=False), PCA(2)), SVC()),
        make_pipeline(make_union("passthrough", make_pipeline(FunctionTransformer(), Normalizer(copy=False))), SVC()),
        make_pipeline(make_column_transformer((StandardScaler(copy=False), slice(0, 2)), (PCA(), [1, 2])), SVC()),
        OneVsRestClassifier(make_pipeline(StandardScaler(copy=False), SVC())),
    ],
)
def test_a_step_that_overwrites_what_another_reads_is_refused(load, estimator):
    with pytest.raises(UnsupportedModelError, match="copy=False"):
        load(estimator.fit(ROWS.copy(), LABELS))


def test_a_step_that_overwrites_a_frames_columns_is_refused(load):
    frame = pd.DataFrame(ROWS[:, :2], columns=["a", "b"], copy=True)
    columns = make_column_transformer((StandardScaler(copy=False), ["a"]), (MinMaxScaler(), ["a", "b"]))
    with pytest.raises(UnsupportedModelError, match="copy=False"):
        load(make_pipeline(columns, SVC()).fit(frame, LABELS))


def test_a_step_that_overwrites_what_no_other_reads_is_published(tmp_path):
    estimator = make_pipeline(MinMaxScaler(copy=False), make_union(PCA(2), StandardScaler(copy=False)), SVC())
    kernelglass.publish(estimator.fit(ROWS.copy(), LABELS), "m", models=tmp_path)
    assert kernelglass.load(tmp_path / "m" / "1").predict(QUERIES).predictions == estimator.predict(+QUERIES).tolist()


@pytest.mark.parametrize(("dtype", "factor"), [(np.uint8, 20), (np.int8, 15), (np.int16, 200)])
def test_squares_that_overflowed_are_refused(load, dtype, factor):
    estimator, rows = make_pipeline(FunctionTransformer(np.square), StandardScaler(), SVC()), (ROWS * factor).round()
    assert_same_predictions(load(estimator.fit(rows.astype(int), LABELS)), estimator, QUERIES * factor)
    with pytest.raises(UnsupportedModelError, match="overflowed"):
        load(estimator.fit(rows.astype(dtype), LABELS))


def test_a_filled_float32_value_is_doubtful_beside_float64(load):
    table = pd.DataFrame({"a": ROWS[:, 0].astype(np.float32), "b": ROWS[:, 1]})
    table.loc[3, "a"] = np.nan
    columns = make_column_transformer((make_pipeline(SimpleImputer(), MinMaxScaler()), ["a"]), remainder="passthrough")
    model = load(make_pipeline(columns, KNeighborsClassifier(1)).fit(table, LABELS))
    (example,) = neighbors(model, [None, ROWS[3, 1]])
    assert (example.training_row, example.features["a"]) == (3, None)
    assert example.maybe_imputed == {"a": pytest.approx(table["a"].mean(), rel=1e-5)}


def test_a_clipped_value_is_doubtful(load):
    scaler = MinMaxScaler(clip=True).fit([[0], [10]])
    model = load(make_pipeline(scaler, KNeighborsClassifier(2).fit(scaler.transform([[4], [25]]), [0, 1])))
    shown = [(example.features, example.maybe_imputed) for example in neighbors(model, [5])]
    assert shown == [({"x0": 4}, None), ({"x0": None}, {"x0": 10})]


@pytest.mark.parametrize("step", [PCA(2), PCA(), Normalizer()])
def test_booleans_are_taken_before_a_step_that_mixes_columns(load, step):
    table = pd.DataFrame({"a": ROWS[:, 0], "b": ROWS[:, 1], "wet": ROWS[:, 2] > 2})
    estimator = make_pipeline(step, SVC()).fit(table, LABELS)
    assert_same_predictions(load(estimator), estimator, table, table.to_dict("records"))


@pytest.mark.parametrize(
    ("make", "misreading"), [(with_none, {"keeps_none": False}), (with_two_markers, {"missing_code": 0.0})]
)
def test_publishing_catches_a_misread_gap_without_data(load, make, misreading):
    model = load(make())._served.model
    check_against(make(), model)
    with pytest.raises(UnsupportedModelError, match="does not answer as"):
        check_against(make(), replace(model, features=(replace(model.features[0], **misreading),)))


def test_publishing_excuses_donors_that_tie(load):
    rows = np.random.default_rng(0).integers(4, size=(30, 3)).astype(float)
    estimator = make_pipeline(KNNImputer(n_neighbors=2), SVC()).fit(rows, LABELS)
    model, gaps = load(estimator), np.where([True, False, False], np.nan, rows)
    estimator[0]._fit_X = estimator[0]._fit_X[::-1]  # as another way of sorting might order them
    assert not np.allclose(model.predict(gaps).scores, estimator.decision_function(gaps))
    check_against(estimator, model._served.model)


def test_publishing_catches_a_misread_unknown_category_without_data(load):
    estimator = with_warning_encoder()
    model = load(estimator)._served.model
    check_against(estimator, model)
    estimator[0].handle_unknown = "ignore"
    with pytest.raises(UnsupportedModelError, match="does not answer as"):
        check_against(estimator, model)


@pytest.mark.parametrize("left_out", [0, 60])
def test_rows_of_weight_zero_put_the_row_numbers_in_doubt(tmp_path, left_out):
    rows = np.random.default_rng(0).normal(size=(200, 3))
    svc = SVC().fit(rows, rows[:, 0] > 0, sample_weight=np.arange(200) >= left_out)
    joblib.dump(svc, tmp_path / "bare.pkl")
    attached = kernelglass.publish(svc, "m", tmp_path, rows).path
    for path, doubted in (tmp_path / "bare.pkl", left_out > 0), (attached, False):
        result = kernelglass.load(path).explain(rows[:1])
        assert any("training_row" in warning.message for warning in result.warnings) == doubted
        for example in result.explanations[0].decisions[0].terms:
            named = None if example.training_row is None else rows[example.training_row].tolist()
            assert named == (None if doubted else list(example.features.values()))


def test_booleans_before_a_curve_are_taken(load):
    flags = np.random.default_rng(0).random((40, 2)) < 0.5
    pipeline = make_pipeline(FunctionTransformer(np.log1p), SVC()).fit(flags, flags[:, 0])
    assert load(pipeline).predict(flags.tolist()).predictions == pipeline.predict(flags).tolist()
