"""Selectors, curves, products, target means, unions and samplers against scikit-learn."""

import numpy as np
import pandas as pd
import pytest
from imblearn.over_sampling import SMOTE
from imblearn.pipeline import make_pipeline as make_sampling_pipeline
from imblearn.under_sampling import RandomUnderSampler
from scipy import sparse
from sklearn import feature_selection as selection
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA, TruncatedSVD
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.linear_model import ElasticNet, Lasso, LogisticRegression, Ridge
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import FeatureUnion, make_pipeline, make_union
from sklearn.preprocessing import (
    FunctionTransformer,
    MaxAbsScaler,
    MinMaxScaler,
    OneHotEncoder,
    PolynomialFeatures,
    PowerTransformer,
    StandardScaler,
    TargetEncoder,
)
from sklearn.svm import SVC, SVR, LinearSVC

from kernelglass.errors import InvalidInputError
from kernelglass.inputs.batch import Batch
from kernelglass.inputs.steps.curves import FUNCTIONS
from kernelglass.inputs.steps.polynomial import Polynomial
from tests.oracles import assert_same_answers, blobs, penguins
from tests.parity.test_pipelines import assert_examples_are_true

NAMES = list("abcdef")
_rows, LABELS, _queries = blobs(width=6)
TABLE, QUERIES = (pd.DataFrame((each + 0.1).round(2), columns=NAMES) for each in (_rows, _queries))


def shown_by(load, *steps, table=TABLE, labels=LABELS, queries=QUERIES):
    """Checks the answers and the examples, and returns the features that those show."""
    pipeline = make_pipeline(*steps, SVC()).fit(table, labels)
    model = load(pipeline)
    assert_same_answers(model, pipeline, queries)
    return assert_examples_are_true(model, table, queries)


def tied_scores(rows, labels):
    return np.array([1, 2, np.nan, 2, 2, 3])


@pytest.mark.parametrize(
    "selector",
    [
        selection.SelectKBest(k=3),
        selection.SelectKBest(k="all"),
        selection.SelectKBest(tied_scores, k=2),
        selection.SelectPercentile(percentile=40),
        selection.SelectPercentile(tied_scores, percentile=50),
        selection.SelectFpr(alpha=1e-6),
        selection.SelectFdr(alpha=1e-6),
        selection.SelectFwe(selection.chi2),
        selection.GenericUnivariateSelect(mode="k_best", param=2),
        selection.VarianceThreshold(1.0),
        selection.RFE(SVC(kernel="linear")),
        selection.RFECV(Ridge(), cv=2),
        selection.SequentialFeatureSelector(Ridge(), n_features_to_select=2, cv=2),
        selection.SelectFromModel(LinearSVC(penalty="l1", C=0.02)),
        selection.SelectFromModel(LogisticRegression()),
        selection.SelectFromModel(LogisticRegression(l1_ratio=1, solver="saga", tol=0.01, random_state=0)),
        selection.SelectFromModel(LogisticRegression(), threshold="0.9 * median", norm_order=2),
        selection.SelectFromModel(Lasso(0.05)),
        selection.SelectFromModel(ElasticNet(0.01, l1_ratio=1)),
        selection.SelectFromModel(Ridge(), threshold=-np.inf, max_features=2),
    ],
    ids=lambda selector: type(selector).__name__,
)
def test_selectors(load, selector):
    assert shown_by(load, StandardScaler(with_mean=False, with_std=False), selector) == set(
        np.array(NAMES)[selector.get_support()]
    )


def test_a_feature_that_a_selector_drops_may_be_left_out(load):
    pipeline = make_pipeline(selection.SelectKBest(k=2), SVC()).fit(TABLE, LABELS)
    assert_same_answers(load(pipeline), pipeline, QUERIES, QUERIES[pipeline[0].get_feature_names_out()])


@pytest.mark.parametrize("k", [3, 6, 8])
def test_selecting_among_categories_and_imputed_numbers(load, k):
    table, species = penguins()
    table = table.fillna({"sex": "unknown"})
    categories = ["island", "sex"]
    encode = make_column_transformer((OneHotEncoder(drop="first"), categories), remainder=SimpleImputer())
    steps = encode, StandardScaler(), selection.SelectKBest(k=k)
    assert shown_by(load, *steps, table=table, labels=species, queries=table[::9])


def test_selecting_among_many_products_shows_the_same_values_block_by_block(load):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(150, 130)).round(2)).add_prefix("f")
    table["f0"] = (table["f0"] + 2 * LABELS).round(2)
    steps = PolynomialFeatures(include_bias=False), selection.SelectKBest(k=40), StandardScaler()
    assert "f0" in shown_by(load, *steps, table=table, queries=table)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_numpy_functions(load, name):
    shown = shown_by(load, FunctionTransformer(getattr(np, name)), StandardScaler())
    one_to_one = name not in ("absolute", "ceil", "cos", "fabs", "floor", "sign", "sin", "square")
    assert shown == (set(NAMES) if one_to_one else set())


@pytest.mark.parametrize(
    "step", [FunctionTransformer(np.log), FunctionTransformer(np.tanh), PowerTransformer("box-cox")], ids=str
)
def test_values_of_very_different_sizes_are_shown_truly_or_not_at_all(load, step):
    random = np.random.default_rng(1)
    sizes = zip(random.integers(1, 99, 150), random.integers(-4, 13, 150), strict=True)
    table = TABLE.assign(a=[float(f"{digits}e{exponent}") for digits, exponent in sizes])
    assert "a" in shown_by(load, step, StandardScaler(), table=table, queries=table)


@pytest.mark.parametrize("standardize", [True, False])
@pytest.mark.parametrize(("method", "shift"), [("box-cox", 0), ("yeo-johnson", 2)])
def test_power_transforms(load, method, shift, standardize):
    table, queries = (TABLE - shift).round(2), QUERIES - shift
    table.loc[::9, "b"] = queries.loc[::5, "b"] = np.nan
    steps = PowerTransformer(method, standardize=standardize), SimpleImputer()
    assert shown_by(load, *steps, table=table, queries=queries) == set(NAMES)


@pytest.mark.parametrize(
    ("step", "value", "says"),
    [
        (PowerTransformer("box-cox"), 0, "Box-Cox"),
        (FunctionTransformer(np.log1p), -1, "above -1"),
        (FunctionTransformer(np.sqrt), -0.1, "at least 0"),
        (FunctionTransformer(np.exp), 800, "below 709"),
    ],
)
def test_a_value_outside_the_domain_is_refused_and_not_imputed(load, step, value, says):
    steps = make_column_transformer((step, ["e", "c"])), SimpleImputer(), PCA(1)
    model = load(make_pipeline(*steps, SVC()).fit(TABLE, LABELS))
    queries = QUERIES.copy()
    queries.loc[3, "c"] = value
    with pytest.raises(InvalidInputError, match=says) as caught:
        model.predict(queries)
    assert [(fault.row, fault.feature) for fault in caught.value.errors] == [(3, "c")]


PRODUCTS = [
    {"degree": 2},
    {"degree": 3, "include_bias": False},
    {"degree": 3, "interaction_only": True},
    {"degree": (2, 3)},
    {"degree": (3, 7), "interaction_only": True, "include_bias": False},
]


@pytest.mark.parametrize("options", PRODUCTS, ids=str)
def test_polynomial_features(load, options):
    shown = shown_by(load, PolynomialFeatures(**options), StandardScaler())
    assert shown == (set(NAMES) if isinstance(options["degree"], int) else set())


@pytest.mark.parametrize("options", PRODUCTS, ids=str)
def test_sparse_products(options):
    rows = sparse.random_array((40, 8), density=0.4, format="csr", rng=0)
    theirs = PolynomialFeatures(**options).fit(rows)
    low, high = options["degree"] if isinstance(options["degree"], tuple) else (1, options["degree"])
    ours = Polynomial(8, low, high, theirs.interaction_only, theirs.include_bias).apply(rows, Batch(rows))
    np.testing.assert_allclose(ours.toarray(), theirs.transform(rows.toarray()), rtol=1e-14)


def test_products_belong_to_a_feature_only_if_all_their_factors_do(load):
    pipeline = make_pipeline(PolynomialFeatures(include_bias=False), SVC()).fit(TABLE[["a", "b"]], LABELS)
    member = load(pipeline)._served.model.members[0]
    assert dict(zip(member.column_names, member.owners, strict=True)) == {"a": 0, "b": 1, "a*a": 0, "a*b": -1, "b*b": 1}


@pytest.mark.parametrize(("count", "shown"), [(3, set()), (6, set(NAMES))])
def test_truncated_svd(load, count, shown):
    assert shown_by(load, TruncatedSVD(count, random_state=0)) == shown


@pytest.mark.parametrize("target", ["binary", "multiclass", "continuous"])
def test_target_encoder(load, target):
    table, species = penguins()
    table = table.dropna(subset="body_mass_g")
    labels = {"binary": species == "Adelie", "multiclass": species, "continuous": table["bill_depth_mm"]}[target]
    encode = make_column_transformer((TargetEncoder(), ["sex", "island"]), (StandardScaler(), ["body_mass_g"]))
    pipeline = make_pipeline(encode, SVR() if target == "continuous" else SVC()).fit(table, labels[table.index])
    queries = table[::4].replace({"island": {"Dream": "Atlantis"}})
    model = load(pipeline)
    assert_same_answers(model, pipeline, queries)
    assert assert_examples_are_true(model, table, queries) == {"body_mass_g"}


@pytest.mark.parametrize("before", [[StandardScaler()], []], ids=["later", "first"])
def test_feature_union(load, before):
    members = [("pca", PCA(2)), ("none", "drop"), ("best", selection.SelectKBest(k=2)), ("all", "passthrough")]
    union = FeatureUnion(members, transformer_weights={"pca": 2, "all": 0.5})
    assert shown_by(load, *before, make_union(union, MaxAbsScaler())) == set(NAMES)


@pytest.mark.parametrize("before", [[SimpleImputer()], []], ids=["later", "first"])
def test_a_frozen_scaler_may_have_clipped_training_rows(load, before):
    rows = TABLE[:10].to_numpy() if before else TABLE[:10]
    assert shown_by(load, *before, FrozenEstimator(MinMaxScaler(clip=True).fit(rows))) == set(NAMES)


def test_frozen_steps_may_have_met_gaps_and_categories_that_they_were_not_fitted_on(load):
    table = TABLE.assign(kind=np.resize(["p", "q", "p", "q", "q", "r"], len(TABLE)))
    table.loc[1::4, "a"] = table.loc[6::4, "b"] = np.nan
    encoder = OneHotEncoder(drop="first", handle_unknown="ignore")
    steps = make_column_transformer((encoder, ["kind"]), remainder=SimpleImputer(add_indicator=True)).fit(table[:5])
    with pytest.warns(UserWarning, match="unknown categories"):
        shown = shown_by(
            load, make_column_transformer((FrozenEstimator(steps), list(table))), table=table, queries=table
        )
    assert shown == set(table)


@pytest.mark.parametrize("sampler", [SMOTE(random_state=0), RandomUnderSampler(random_state=0)], ids=str)
def test_samplers_do_nothing_at_prediction_time(load, sampler):
    pipeline = make_sampling_pipeline(sampler, StandardScaler(), KNeighborsClassifier()).fit(TABLE, LABELS == 0)
    assert_same_answers(load(pipeline), pipeline, QUERIES)
