"""Quantiles, bins, thresholds, discriminants and the nearest-neighbour imputer against scikit-learn."""

from dataclasses import replace

import joblib
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.frozen import FrozenEstimator
from sklearn.impute import KNNImputer, SimpleImputer
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import (
    Binarizer,
    KBinsDiscretizer,
    MinMaxScaler,
    OneHotEncoder,
    QuantileTransformer,
    StandardScaler,
)
from sklearn.svm import SVC

from kernelglass.errors import InvalidInputError, ModelFileError, UnsupportedModelError
from kernelglass.formats.pickle import read_pickle
from kernelglass.formats.sklearn import model_from_records
from kernelglass.inputs.batch import Batch
from kernelglass.inputs.steps.donors import ImputeFromDonors
from kernelglass.inputs.steps.quantiles import Quantiles
from tests.oracles import assert_same_answers, blobs

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
_rows, LABELS, _queries = blobs(width=4, rows=90)
TABLE, QUERIES = (pd.DataFrame(each.round(5), columns=list("abcd")) for each in (_rows, _queries * 1.5 - 1))
STEPPED = TABLE.assign(b=TABLE.b.round(), c=7.0)  # runs of equal quantiles, and values on the edges of bins
ASKED = pd.concat([QUERIES, STEPPED[:20]])


def with_gaps(table, share=0.2, seed=0):
    return table.mask(np.random.default_rng(seed).random(table.shape) < share)


def checked(load, steps, table=TABLE, queries=ASKED, labels=LABELS):
    """Checks the answers and that no example shows a false value. Returns the share of the values shown as sure."""
    pipeline = make_pipeline(*steps, SVC()).fit(table, labels)
    model = load(pipeline)
    assert_same_answers(model, pipeline, queries)
    terms = [term for each in model.explain(queries).explanations for term in each.decisions[0].terms]
    sure = 0
    for term in terms:
        for name, value in (term.features or {}).items():
            assert value is None or value == pytest.approx(table[name].iloc[term.training_row], rel=1e-9, abs=1e-12)
            sure += value is not None
    return sure / len(terms) / table.shape[1]


@pytest.mark.parametrize("output", ["uniform", "normal"])
def test_quantiles(load, output):
    def step(**options):
        return QuantileTransformer(output_distribution=output, random_state=0, **options)

    assert checked(load, [step()]) == 1
    assert checked(load, [StandardScaler(), step()], STEPPED) > 0.7
    assert 0.5 < checked(load, [step(n_quantiles=7, subsample=12)]) < 1
    assert 0.5 < checked(load, [FrozenEstimator(step().fit(TABLE[:12]))]) < 1
    assert checked(load, [step(), SimpleImputer()], with_gaps(STEPPED), with_gaps(ASKED)) > 0.4


@pytest.mark.parametrize("output", ["uniform", "normal"])
@pytest.mark.parametrize("count", [1, 20])
def test_quantiles_are_undone_for_any_output(output, count):
    fitted = QuantileTransformer(n_quantiles=count, output_distribution=output).fit(STEPPED.to_numpy())
    step = Quantiles(fitted.quantiles_.T, fitted.references_, output == "normal", exact_ends=False)
    asked = ASKED.to_numpy()
    np.testing.assert_array_equal(step.apply(asked, Batch(asked)), fitted.transform(asked))
    outputs = np.tile(np.r_[np.linspace(-6, 6, 241), 0, 1, np.nan][:, None], 4)
    np.testing.assert_allclose(step.inverse(outputs), fitted.inverse_transform(outputs), rtol=1e-12)


def test_sparse_quantiles_are_served_only_where_a_zero_stays_one(load):
    random = np.random.default_rng(0)
    texts = [" ".join(f"w{n}" for n in random.integers(0, 400, 60)) for _ in LABELS]
    for step in (
        QuantileTransformer(n_quantiles=30),
        QuantileTransformer(ignore_implicit_zeros=True),
        Binarizer(threshold=1),
    ):
        pipeline = make_pipeline(CountVectorizer(), step, SVC()).fit(texts[:80], LABELS[:80])
        assert_same_answers(load(pipeline), pipeline, texts[75:])
    for before, rows in (([CountVectorizer()], texts), ([], sparse.csr_matrix(TABLE.round()))):
        pipeline = make_pipeline(*before, QuantileTransformer(output_distribution="normal"), SVC()).fit(rows, LABELS)
        with pytest.raises(UnsupportedModelError, match="sparse input"):
            load(pipeline)


@pytest.mark.parametrize(
    "steps",
    [
        [KBinsDiscretizer()],
        [KBinsDiscretizer([2, 4, 3, 300], strategy="uniform")],
        [KBinsDiscretizer(strategy="kmeans", encode="onehot-dense")],
        [KBinsDiscretizer(encode="ordinal", dtype=np.float32, quantile_method="inverted_cdf")],
        [KBinsDiscretizer(encode="ordinal"), OneHotEncoder(drop="first", handle_unknown="ignore")],
        [Binarizer(threshold=2)],
        [StandardScaler(), Binarizer(threshold=-0.5)],
    ],
    ids=str,
)
def test_bins_and_thresholds(load, steps):
    assert checked(load, steps, STEPPED) == 0
    with pytest.raises(InvalidInputError, match="missing"):
        load(make_pipeline(*steps, SVC()).fit(STEPPED, LABELS)).predict([[1, None, 1, 1]])


@pytest.mark.parametrize("options", [{}, {"n_components": 1}, {"solver": "eigen", "shrinkage": "auto"}], ids=str)
def test_discriminants(load, options):
    assert checked(load, [LinearDiscriminantAnalysis(**options)]) == 0
    two = ["a", "b"]
    shown = checked(load, [LinearDiscriminantAnalysis(**options)], TABLE[two], ASKED[two])
    assert shown == ("n_components" not in options)


def test_a_discriminant_classifier_is_not_called_a_transformer(load):
    with pytest.raises(UnsupportedModelError, match=r"the class .*LinearDiscriminantAnalysis"):
        load(LinearDiscriminantAnalysis().fit(TABLE, LABELS))


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"n_neighbors": 1},
        {"n_neighbors": 200},
        {"weights": "distance"},
        {"add_indicator": True},
        {"keep_empty_features": True},
    ],
    ids=str,
)
def test_donors(load, options):
    table, queries = with_gaps(TABLE).assign(e=np.nan), with_gaps(QUERIES, 0.5).assign(e=1.0)
    queries.iloc[0] = np.nan
    assert checked(load, [KNNImputer(**options), StandardScaler()], table, queries) > 0.4


def test_donors_with_a_marker_or_from_other_rows(load):
    table, queries = with_gaps(TABLE), with_gaps(QUERIES)
    assert checked(load, [KNNImputer(missing_values=-9)], table.fillna(-9), queries.fillna(-9)) > 0.6
    assert checked(load, [FrozenEstimator(KNNImputer().fit(QUERIES))], table, with_gaps(TABLE, seed=1)) == 0


def test_of_equally_near_donors_the_earliest_gives(load):
    rows = np.array([[9, 90], [1, 10], [3, 30], [1, 50], [3, 70.0]])
    model = load(make_pipeline(KNNImputer(n_neighbors=2), KNeighborsRegressor(1)).fit([*rows, [5, 20]], range(6)))
    result = model.predict([[2, None]])  # four rows are 1 away; the first two give (10 + 30) / 2
    assert result.predictions == [5]
    assert [warning.code for warning in result.warnings] == ["imputed"]


def test_donors_are_the_same_in_any_batch():
    random = np.random.default_rng(0)
    stored, asked = (with_gaps(pd.DataFrame(random.normal(size=(n, 3)))).to_numpy() for n in (6000, 500))
    step = ImputeFromDonors(stored.T, 3, True, np.nan, np.arange(3), np.arange(0))
    together = step.apply(asked, Batch(asked))
    np.testing.assert_allclose(
        together, KNNImputer(n_neighbors=3, weights="distance").fit(stored).transform(asked), atol=1e-4
    )
    assert (step.apply(asked[-9:], Batch(asked)) == together[-9:]).all()
    with pytest.raises(ModelFileError, match="no neighbour"):
        replace(step, count=0).check()


def test_donors_count_as_work(tmp_path):
    def work(imputer):
        joblib.dump(make_pipeline(imputer, SVC()).fit(TABLE, LABELS), tmp_path / "model")
        with (tmp_path / "model").open("rb") as stream:
            return model_from_records(read_pickle(stream)).work(explaining=False)

    assert work(KNNImputer()) >= work(SimpleImputer()) + TABLE.size


@pytest.mark.parametrize(
    ("step", "name", "spoil"),
    [
        (QuantileTransformer(), "quantiles_", lambda values: values[::-1]),
        (QuantileTransformer(), "references_", lambda values: values[1:]),
        (KBinsDiscretizer(), "bin_edges_", lambda values: -values),
        (KNNImputer(), "_mask_fit_X", lambda values: values[1:]),
        (LinearDiscriminantAnalysis(), "scalings_", lambda values: values * np.nan),
    ],
)
def test_damage_is_noticed(load, step, name, spoil):
    pipeline = make_pipeline(step, SVC()).fit(TABLE, LABELS)
    setattr(step, name, spoil(getattr(step, name)))
    with pytest.raises(ModelFileError, match=r"damaged|inconsistent"):
        load(pipeline)


def test_a_doubt_behind_discriminants_is_not_lost(load):
    steps = LinearDiscriminantAnalysis(), FrozenEstimator(MinMaxScaler(clip=True).fit([[-1, -1], [1, 1]]))
    checked(load, steps, TABLE[["a", "b"]], ASKED[["a", "b"]], np.arange(len(TABLE)) % 3)
