"""Linear models answer as scikit-learn does."""

import joblib
import numpy as np
import pytest
from sklearn import linear_model as lm
from sklearn.base import clone
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC, LinearSVR
from sklearn.utils import all_estimators

import kernelglass
from kernelglass.errors import InvalidInputError, ModelFileError, UnsupportedModelError
from kernelglass.families.linear.read import REGRESSORS
from tests.oracles import assert_same_answers, blobs

pytestmark = pytest.mark.filterwarnings("ignore")
ROWS, CODES, QUERIES = blobs(rows=45, width=4)
AMOUNTS = ROWS[:, 0] * ROWS[:, 1] + 1
KNOWN = [each for _, each in all_estimators("regressor") if f"{each.__module__}.{each.__name__}" in REGRESSORS]


@pytest.fixture
def served(tmp_path):
    def load(estimator):
        joblib.dump(estimator, tmp_path / "m.joblib")
        return kernelglass.load(tmp_path / "m.joblib")

    return load


@pytest.mark.parametrize(
    "estimator",
    [
        *(each() for each in KNOWN if not each.__name__.startswith("MultiTask")),
        lm.TweedieRegressor(power=1.5),
        lm.TweedieRegressor(power=0, link="log"),
        lm.SGDRegressor(average=True),
        LinearSVR(fit_intercept=False),
    ],
    ids=repr,
)
def test_regressors(served, estimator):
    quick = {"cv": 2, "max_subpopulation": 50}
    estimator.set_params(**{name: quick[name] for name in quick.keys() & estimator.get_params()}).fit(ROWS, AMOUNTS)
    model = served(estimator)
    assert_same_answers(model, estimator, QUERIES)
    kernelglass.verify(model.explain(QUERIES[:3], include=["vectors"]), model.card)


@pytest.mark.parametrize("labels", [CODES, CODES == 1], ids=["three", "two"])
@pytest.mark.parametrize(
    "estimator",
    [
        lm.LogisticRegression(solver="newton-cholesky"),
        lm.LogisticRegressionCV(Cs=2, cv=2),
        lm.RidgeClassifier(fit_intercept=False),
        lm.RidgeClassifierCV(),
        lm.Perceptron(),
        LinearSVC(),
        *(lm.SGDClassifier(loss, alpha=0.1, random_state=0) for loss in ("hinge", "log_loss", "modified_huber")),
    ],
    ids=repr,
)
def test_classifiers(served, estimator, labels):
    estimator = clone(estimator).fit(ROWS, labels)
    model, queries = served(estimator), np.vstack([QUERIES, 20 * QUERIES - 30])
    assert_same_answers(model, estimator, queries)
    kernelglass.verify(model.explain(queries, include=["vectors"], rivals=1, top=1), model.card)


def test_a_near_tie_gets_the_same_label_alone_and_in_a_batch(served):
    random = np.random.default_rng(0)
    estimator = LinearSVC(fit_intercept=False).fit(random.normal(size=(9, 40)), np.arange(9) % 3)
    estimator.coef_[1], estimator.coef_[2] = estimator.coef_[0, ::-1], 0
    rows = random.normal(size=(100, 40))
    rows += rows[:, ::-1]  # the first two sums then differ only by rounding
    model = served(estimator)
    assert model.predict(rows).predictions == [model.predict(row).predictions[0] for row in rows]


def test_sparse_coefficients(served):
    estimator = lm.SGDClassifier(penalty="l1", alpha=0.05, random_state=0).fit(ROWS, CODES).sparsify()
    assert_same_answers(served(estimator), estimator, QUERIES)


def test_a_target_given_as_one_column(served):
    estimator = lm.LinearRegression().fit(ROWS, AMOUNTS[:, None])
    assert served(estimator).predict(QUERIES).predictions == pytest.approx(estimator.predict(QUERIES)[:, 0])


def test_a_text_is_explained_by_its_words(served):
    random = np.random.default_rng(0)
    texts = [" ".join(f"w{n}" for n in random.integers(0, 20_000, 200)) for _ in range(40)]
    pipeline = make_pipeline(TfidfVectorizer(), lm.LogisticRegression()).fit(texts, np.arange(40) % 3)
    model = served(pipeline)
    assert_same_answers(model, pipeline, texts[:5])
    result = model.explain(texts[:1], top="all", include=["vectors", "attributions"])
    kernelglass.verify(result, model.card)
    own = result.explanations[0].sums[0]
    terms = pipeline[0].transform(texts[:1]).toarray()[0] * pipeline[1].coef_[own.label]
    expected = {word: term for word, term in zip(pipeline[0].get_feature_names_out(), terms, strict=True) if term}
    assert {each.word: each.value for each in own.contributions} == pytest.approx(expected)
    assert own.attributions.values == pytest.approx(expected)
    assert model._served.model.pipeline.values_each < len(terms) / 10
    assert model.card["example"]["text"]


@pytest.mark.parametrize(
    ("estimator", "targets", "cause"),
    [
        (lm.Ridge(), ROWS[:, :2], "more than one output"),
        (lm.MultiTaskLasso(), ROWS[:, :2], "more than one output"),
        (lm.RidgeClassifier(), (ROWS[:, :3] > 2).astype(int), "more than one label"),
    ],
)
def test_several_outputs_are_refused(served, estimator, targets, cause):
    with pytest.raises(UnsupportedModelError, match=f"{type(estimator).__name__}: {cause}"):
        served(estimator.fit(ROWS, targets))


@pytest.mark.parametrize(
    "damage",
    [
        {"coef_": np.full((3, 4), np.nan)},
        {"coef_": np.ones((2, 4))},
        {"coef_": np.ones((3, 5))},
        {"coef_": None},
        {"intercept_": np.ones(2)},
        {"intercept_": np.full(3, np.inf)},
    ],
)
def test_damaged_arrays_are_refused(served, damage):
    estimator = LinearSVC().fit(ROWS, CODES)
    vars(estimator).update(damage)
    with pytest.raises(ModelFileError, match=r"damaged|inconsistent"):
        served(estimator)


def test_a_prediction_that_overflows_is_refused(served):
    estimator = make_pipeline(StandardScaler(), lm.PoissonRegressor()).fit(ROWS, AMOUNTS)
    with pytest.raises(InvalidInputError, match="overflows"):
        served(estimator).predict([1e9, 1e9, 0, 0])
