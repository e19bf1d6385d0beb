"""A key without the right `examples` sees no training row. Marked values are planted, and every reply is searched."""

import json
import re
from copy import deepcopy
from functools import cache
from itertools import permutations
from types import SimpleNamespace

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone, is_regressor
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC

import kernelglass
from kernelglass.errors import VerificationError
from kernelglass.explain.options import INCLUDES
from tests.contract.cases import BARE, CASES, QUERIES, TABLE
from tests.frozen.surfaces import http_client

pytestmark = pytest.mark.full

KEYS = {"staff": "predict,explain,examples", "partner": "predict,explain", "app": "predict"}
WRAPPED = ["svc-calibrated", "knn-one-vs-rest", "tree-calibrated", "logistic-binary", "knn-mean-transformed"]
# Every number ends in 77731, and every id, rare category, word and label of a node holds a marked word.
MARK = re.compile(r"\d\.\d\d7773[01]|zq|ZQ")
ROWS = TABLE.assign(**{name: TABLE[name].round(2) + np.sign(TABLE[name]) * 0.0077731 for name in "abc"})
ROWS.loc[::15, "colour"] = [f"zqrare{row}" for row in ROWS.index[::15]]
IDS = [f"zqid{row}" for row in ROWS.index]
KEPT = pd.DataFrame({"link": [f"https://example.com/zqkept{row}" for row in ROWS.index]})
INSTANCES = QUERIES[:3].round(1).to_dict("records")


def _graph(*labels):
    nodes = [{"id": at, "label": label} for at, label in enumerate(labels)]
    return {"nodes": nodes, "edges": [{"source": at, "target": at + 1} for at in range(len(labels) - 1)]}


STRUCTURES = {  # the kernel, a training row by its number, and an instance
    "strings": ("spectrum", lambda n: "ACG" * (1 + n % 2) + "TTA" * (n % 5) + "ZQZQ", "ACGACGTTA"),
    "trees": ("subset_tree", lambda n: f"(S (N {'ab'[n % 2]}) (V zq{n}))", "(S (N a) (V b))"),
    "graphs": ("weisfeiler_lehman", lambda n: _graph("C", "NO"[n % 2], "C", f"zq{n % 3}"), _graph("C", "N", "C")),
}
QUICK = [*BARE, "logistic+text", *(f"svc+{kind}" for kind in STRUCTURES)]
NAMES = [*QUICK, *WRAPPED, "svc+text", "knn+text", "tree+text", *(f"knn+{kind}" for kind in STRUCTURES)]
EXPLAINED = [name for name in NAMES if name != "search"]


def each_of(names):
    cases = [pytest.param(name, marks=() if name in QUICK else pytest.mark.full) for name in names]
    return pytest.mark.parametrize("name", cases)


def _publish_table(name, with_text, models):
    (estimator, targets), rows, instances = CASES[name], ROWS, INSTANCES
    steps = [(StandardScaler(), ["a", "b", "c"]), (OneHotEncoder(), ["colour"])]
    if is_regressor(estimator):
        targets = np.abs(targets).round(2) + 1.0077731
    if with_text:
        rows = ROWS.assign(note=[f"plain zqword{row % 7} zqown{row}" for row in ROWS.index])
        instances = [each | {"note": "plain words"} for each in INSTANCES]
        steps.append((CountVectorizer(), "note"))
    pipeline = make_pipeline(make_column_transformer(*steps), clone(estimator)).fit(rows, targets)
    kernelglass.publish(pipeline, "m", models, data=rows, targets=targets, ids=IDS, metadata=KEPT)
    if name in ("svc", "knn", "knn-mean", "process"):  # their files hold rows
        joblib.dump(pipeline, models / "file.joblib")
    return pipeline, instances


def _publish_structures(name, kind, models):
    kernel, row_of, instance = STRUCTURES[kind]
    rows, labels = pd.DataFrame({"value": [row_of(n) for n in range(12)]}), np.arange(12) % 2
    matrix = kernelglass.gram(kernel, rows, rows)
    if name == "svc":
        estimator = SVC(kernel="precomputed").fit(matrix, labels)
    else:
        estimator = KNeighborsClassifier(3, metric="precomputed").fit(np.sqrt(np.maximum(2 - 2 * matrix, 0)), labels)
    kernelglass.publish(
        estimator, "m", models, data=rows, targets=labels, ids=IDS[:12], kernel=kernel, metadata=KEPT[:12]
    )
    return None, [{"value": instance}]


def _serve(name, folder):
    base, _, extra = name.partition("+")
    (models := folder / "models").mkdir()
    if extra in STRUCTURES:
        pipeline, instances = _publish_structures(base, extra, models)
    else:
        pipeline, instances = _publish_table(base, bool(extra), models)
    (folder / "keys").write_text("".join(f"{key * 12} name={key} may={rights}\n" for key, rights in KEYS.items()))
    http = http_client(models, folder / "cache", api_keys_file=folder / "keys")

    def ask(key, path, body=None, **sent):
        headers = {"Authorization": f"Bearer {key * 12}"}
        return http.open(path, method="POST" if body or sent else "GET", headers=headers, **(sent or {"json": body}))

    def explain(key, **options):
        return ask(key, "/explain", {"model": "m", "instances": instances, **options})

    names = sorted(path.stem for path in models.iterdir() if not path.name.startswith("."))
    return SimpleNamespace(ask=ask, explain=explain, pipeline=pipeline, instances=instances, models=names)


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    return cache(lambda name: _serve(name, tmp_path_factory.mktemp("marked")))


def _replies(server, key, model):
    """In every protocol, to good instances and to those that provoke warnings and errors."""
    yield from (server.ask(key, path) for path in ("/models", f"/models/{model}", f"/v2/models/{model}"))
    first = server.instances[0]
    odd = [{"colour": "mauve"}, {"a": 1e6}, {"a": None}] if "a" in first else [{"value": "(X (Y y))"}]
    for instances in (server.instances, *([first | each] for each in odd)):
        body = {"model": model, "instances": instances}
        yield server.ask(key, "/predict", body | {"include": ["scores", "probabilities", "std"]})
        yield server.ask(key, "/explain", body | {"include": INCLUDES, "top": "all", "rivals": "all"})
    yield server.ask(key, "/explain", body | {"instances": [first], "baseline": [first | odd[0]]})
    yield server.ask(key, "/explain", body | {"instances": [first], "counterfactual": {"allowed": {"colour": ["x"]}}})
    for verb in ("predict", "explain"):
        yield server.ask(key, f"/v1/models/{model}:{verb}", {"instances": [first]})
        table = pd.DataFrame([first | odd[0]]).to_csv(index=False)
        yield server.ask(key, f"/{verb}?model={model}", data=table, content_type="text/csv")
    inputs = [
        {"name": name, "shape": [1, 1], "datatype": "FP64", "data": [value]}
        if isinstance(value, float)
        else {
            "name": name,
            "shape": [1, 1],
            "datatype": "BYTES",
            "data": [value if isinstance(value, str) else json.dumps(value)],
        }
        for name, value in first.items()
    ]
    for outputs in ([], [{"name": "explanation"}]):
        yield server.ask(key, f"/v2/models/{model}/infer", {"inputs": inputs, "outputs": outputs})


def _text(reply):
    """Less the answers themselves, which may be a lone row's target or, in a search, its id."""
    content = deepcopy(reply.json)
    answers = content.pop("predictions", [])
    answers += [each for row in content.pop("neighbors", []) for each in row]
    answers += [each["prediction"] for each in content.get("explanations", ())]
    for output in content.get("outputs", ()):
        if output["name"] in ("predict", "neighbors"):
            output.pop("data", None)
    text = json.dumps(content)
    for answer in answers:
        text = text.replace(json.dumps(answer), "") if isinstance(answer, float) else text
    return text


@each_of(NAMES)
def test_no_reply_holds_a_marked_value(served, name):
    server = served(name)
    assert MARK.search(_text(server.ask("staff", "/models/m")) + _text(server.explain("staff")))
    for model in server.models:
        for key in ("partner", "app"):
            for reply in _replies(server, key, model):
                assert reply.status_code in (200, 403, 422), reply.text
                text = _text(reply)
                assert not (found := MARK.search(text)), (reply.request.path, text[max(found.start() - 200, 0) :][:300])
                assert not re.search(r'training_row\\?": ?\d|training row \d|"distances?\\?": ?[\[\d]', text)


@each_of(EXPLAINED)
def test_the_answer_is_the_same_and_its_totals_are_verified(served, name):
    server = served(name)
    card, reply = server.ask("partner", "/models/m").json, server.explain("partner", include=INCLUDES).json
    whole = server.explain("staff").json
    assert [each["prediction"] for each in reply["explanations"]] == [e["prediction"] for e in whole["explanations"]]
    kernelglass.verify(reply, card)
    with pytest.raises(VerificationError, match="same key"):
        kernelglass.verify(reply, server.ask("staff", "/models/m").json)
    first = reply["explanations"][0]
    others = [label for label in card.get("classes", (1, -1)) if label != first["prediction"]]
    first["prediction"] = first["prediction"] + 1 if card["task"] == "regression" else others[0]
    with pytest.raises(VerificationError, match="row 0"):
        kernelglass.verify(reply, card)


@each_of([name for name in EXPLAINED if name.split("+")[-1] not in STRUCTURES])
def test_attributions_and_counterfactuals_are_still_given(served, name):
    server = served(name)
    for each in server.explain("partner", include=["attributions", "counterfactual"]).json["explanations"]:
        assert '"source": "average"' in json.dumps(each)
        if hasattr(server.pipeline, "classes_"):
            (label,) = server.pipeline.predict(pd.DataFrame([each["counterfactual"]["instance"]]))
            assert label == each["counterfactual"]["prediction"] != each["prediction"]


def test_a_knn_models_attributions_are_shapley_values_of_its_probability(served):
    server = served("knn")
    instance, (found, *_) = (
        server.instances[0],
        server.explain("partner", include=["attributions"]).json["explanations"],
    )
    average = {"a": round(ROWS.a.mean(), 1), "b": round(ROWS.b.mean()), "c": round(ROWS.c.mean(), -1)}
    average["colour"] = ROWS.colour.mode()[0]
    column, expected = list(server.pipeline.classes_).index(found["prediction"]), dict.fromkeys(instance, 0.0)
    for order in permutations(instance):
        mixtures = [average | {name: instance[name] for name in order[:count]} for count in range(5)]
        for name, gain in zip(
            order, np.diff(server.pipeline.predict_proba(pd.DataFrame(mixtures))[:, column]), strict=True
        ):
            expected[name] += gain / 24
    assert found["attributions"]["values"] == pytest.approx(expected)


def test_a_search_gives_its_ids_and_nothing_else(served):
    server = served("search")
    reply = server.ask("partner", "/predict", {"model": "m", "instances": server.instances}).json
    assert reply["distances"] is None
    assert set(reply["neighbors"][0]) <= set(IDS)
    assert server.explain("partner").status_code == 403


@pytest.mark.parametrize("name", ["svc", "logistic", "tree", "ebm", "gaussian-bayes"])
def test_a_card_says_what_is_withheld_and_its_example_is_answered(served, name):
    server = served(name)
    card = server.ask("app", "/models/m").json
    assert (card["explain"], card["withheld"]) == (False, ["explain", "examples"])
    assert not card.keys() & {"w", "coefficients", "outline", "terms", "distributions"}
    assert sorted(card["features"][3]["categories"]) == ["blue", "green", "red"]
    for feature in card["features"][:3]:
        assert feature["range"][0] < ROWS[feature["name"]].min() < ROWS[feature["name"]].max() < feature["range"][1]
    assert server.ask("app", "/predict", {"model": "m", "instances": [card["example"]]}).status_code == 200
