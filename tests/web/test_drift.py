"""The counts of answers, and the histogram of the numbers behind them."""

import joblib
import numpy as np
import pytest
from prometheus_client.parser import text_string_to_metric_families
from sklearn.compose import TransformedTargetRegressor
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier, NearestNeighbors
from sklearn.svm import SVC, SVR, OneClassSVM
from sklearn.tree import DecisionTreeClassifier

from kernelglass.core.settings import Settings
from kernelglass.registry import Registry
from kernelglass.service.inference import Inference
from kernelglass.web.app import build_app
from tests.scraping import total
from tests.sweeps import crossed

ROWS = np.random.default_rng(0).uniform(-1, 1, (120, 2))
ODD = 'bad"} 1\n# TYPE x\\'
LABELS = np.where(ROWS.sum(axis=1) > 0, "good", ODD)
USUAL = ROWS[:40] / 2
SHIFTED = USUAL - 0.4
AMOUNTS = TransformedTargetRegressor(SVR(), func=np.log, inverse_func=np.exp).fit(ROWS, 4000 + 500 * ROWS[:, 0])
MODELS = {
    "svm": SVC().fit(ROWS, LABELS),
    "tree": DecisionTreeClassifier(max_depth=2).fit(ROWS, LABELS),
    "three": LogisticRegression().fit(ROWS, np.digitize(ROWS[:, 0], [-0.3, 0.3])),
    "many": KNeighborsClassifier(1).fit(np.vstack([ROWS, ROWS + 5]), np.arange(240) % 110),
    "novelty": OneClassSVM().fit(ROWS),
    "search": NearestNeighbors().fit(ROWS),
    "amounts": AMOUNTS,
    "secret": AMOUNTS,
}
NUMBERS = {
    "svm": MODELS["svm"].decision_function,
    "tree": lambda rows: MODELS["tree"].predict_proba(rows)[:, 1],
    "three": lambda rows: np.diff(np.sort(MODELS["three"].decision_function(rows)))[:, -1],
    "novelty": MODELS["novelty"].decision_function,
    "search": lambda rows: MODELS["search"].kneighbors(rows)[0][:, 0],
    "amounts": AMOUNTS.predict,
}


@pytest.fixture(scope="module")
def inference(tmp_path_factory):
    models = tmp_path_factory.mktemp("models")
    for name, estimator in MODELS.items():
        joblib.dump(estimator, models / f"{name}.joblib")
    (models / "secret.toml").write_text('redact = "*"')
    settings = Settings(models=models, cache_dir=models / ".cache", workers=1)
    (registry := Registry(settings)).refresh()
    return Inference(registry, settings), settings


@pytest.fixture
def scrape(inference):
    def after(name, rows, route="/predict?model={}"):
        client, tensor = build_app(*inference).test_client(), {"name": "x", "datatype": "FP64", "shape": rows.shape}
        body = {"instances": rows.tolist()}
        if "v2" in route:
            outputs = [{"name": "explanation"}, {"name": "predict"}]
            body = {"inputs": [tensor | {"data": rows.tolist()}], "outputs": outputs}
        assert client.post(route.format(name), json=body).status_code == 200
        return client.get("/metrics").text

    return after


def buckets(text):
    (family,) = (each for each in text_string_to_metric_families(text) if each.name == "kernelglass_answer_value")
    return {float(sample.labels["le"]): sample.value for sample in family.samples if "le" in sample.labels}


@crossed(
    name=NUMBERS,
    route=[
        "/predict?model={}",
        "/explain?model={}",
        "/invocations?model={}",
        "/v1/models/{}:predict",
        "/v2/models/{}/infer",
    ],
)
def test_every_protocol_counts_what_scikit_learn_answers(scrape, name, route):
    text, numbers = scrape(name, USUAL, route), NUMBERS[name](USUAL)
    assert buckets(text) == {bound: (numbers <= bound).sum() for bound in [*buckets(text), np.inf]}
    assert total(text, "answer_value_sum") == pytest.approx(numbers.sum())
    labels = [] if name in ("search", "amounts") else MODELS[name].predict(USUAL).tolist()
    assert total(text, "answers_total") == len(labels)
    for label in set(labels):
        assert total(text, "answers_total", **{"class": str(label)}) == labels.count(label)


@pytest.mark.parametrize("name", ["svm", "amounts"])
def test_a_shift_within_the_ranges_shows_without_a_warning(scrape, name):
    before, after = scrape(name, USUAL), scrape(name, SHIFTED)
    assert total(after, "warnings_total") == 0
    assert max(abs(count - buckets(before)[bound]) for bound, count in buckets(after).items()) > 0.3 * len(USUAL)
    declines = [total(text, "answers_total", **{"class": ODD}) for text in (before, after)]
    assert name == "amounts" or declines[1] > declines[0] + 10


def test_the_series_are_bounded_and_show_no_redacted_range(scrape):
    text = scrape("many", ROWS)
    assert (text.count("\nkernelglass_answers_total"), total(text, "answers_total", **{"class": ""})) == (101, 10)
    secret = buckets(scrape("secret", USUAL))
    assert (len(secret), [bound for bound in secret if 1000 < bound < 10_000]) == (56, [2000, 5000])
