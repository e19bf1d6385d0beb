"""What every family must do, on every surface.

Each model is served from its pickle, and published with its rows. A structured kernel's can only be published.
The whole contract runs on each base estimator and on one case of each wrapper. Answers are checked in every wrapper.
"""

import csv
import io
import json
from dataclasses import asdict, fields, is_dataclass
from functools import cache, cached_property

import joblib
import numpy as np
import pytest
from click.testing import CliRunner

import kernelglass
from kernelglass.core.decoding import typed
from kernelglass.core.discovery import FAMILIES_FOLDER, family_module, kinds
from kernelglass.errors import InvalidInputError, VerificationError
from kernelglass.explain.options import INCLUDES, ExplainOptions
from kernelglass.results.replies import card_types
from kernelglass.service.budgets.costs import explanation_cost
from tests.contract.cases import BARE, CASES, NAMES, fit
from tests.frozen.surfaces import COMMAND_LINE, http_client
from tests.oracles import approximately, assert_same_predictions, predictions_of
from tests.structured.samples import as_text

DETAILS = {"scores": "decision_function", "probabilities": "predict_proba"}
ONE_OF_EACH_WRAPPER = ["svc-binary", "svc-calibrated", "knn-one-vs-rest", "ridge-transformed"]
WHOLE_CONTRACT = [name for name in NAMES if name in BARE or name in ONE_OF_EACH_WRAPPER or name not in CASES]


class Case:
    """A fitted estimator in a models folder of its own, and the ways to ask it."""

    def __init__(self, name, folder):
        fitted = fit(name)
        self.name, self.folder, self.is_table = name, folder, name in CASES
        self.pipeline, self.estimator, self.options = fitted.pipeline, fitted.estimator, fitted.options
        self.queries, self.noise = fitted.queries, fitted.noise
        self.instances = self.queries.to_dict("records")
        self.cells = self.queries if self.is_table else self.queries.map(as_text)
        self.cells.to_csv(folder / "queries.csv", index=False)
        (folder / "models").mkdir()
        paths = joblib.dump(self.estimator, folder / "models" / f"{name}.joblib") if self.is_table else []
        paths.append(kernelglass.publish(self.estimator, name, folder / "models", **self.options).path)
        self.models = [kernelglass.load(path) for path in paths]

    @cached_property
    def http(self):
        return http_client(self.folder / "models", self.folder / "cache")

    def run(self, command, *flags):
        places = [self.folder / "queries.csv", "--models", self.folder / "models", "--cache-dir", self.folder / "cache"]
        words = [command, self.name, *map(str, places), *flags]
        result = CliRunner().invoke(COMMAND_LINE, words, catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.stdout


@pytest.fixture(scope="module")
def case_named(tmp_path_factory):
    return cache(lambda name: Case(name, tmp_path_factory.mktemp(name)))


@pytest.fixture(params=WHOLE_CONTRACT)
def case(request, case_named):
    return case_named(request.param)


in_every_wrapper = pytest.mark.parametrize("case", NAMES, indirect=True)


def test_every_family_has_a_case(case_named):
    assert {case_named(name).models[0].card["kind"] for name in BARE} == set(kinds())


@pytest.mark.parametrize("kind", kinds())
def test_a_family_has_all_its_modules(kind, case_named):
    http = case_named("svc").http
    assert (FAMILIES_FOLDER / kind / "__init__.py").read_text() == ""
    assert http.get(f"/ui/families/{kind}/view.js").mimetype == "text/javascript"
    assert http.get(f"/ui/families/{kind}/schema.py").status_code == 404
    assert [name for name in ("read", "explain", "schema", "verify") if not family_module(kind, name)] == []
    assert bool(family_module(kind, "flags")) == bool(family_module(kind, "train"))


@in_every_wrapper
def test_the_pickle_and_the_artifact_answer_as_the_estimator(case):
    for model in case.models:
        assert_same_predictions(model, case.pipeline, case.queries)


@in_every_wrapper
def test_predict_equals_explain_alone_and_in_a_batch(case):
    for model in case.models:
        batch = model.predict(case.instances)
        alone = [model.explain(instance).explanations[0] for instance in case.instances]
        for explanations in (alone, model.explain(case.instances).explanations):
            assert [each.prediction for each in explanations] == approximately(batch.predictions)
            assert all(each.summary.endswith(".") for each in explanations)
            expected = [approximately(row) for row in batch.probabilities or ()] or [None] * len(case.instances)
            assert [each.probabilities for each in explanations] == expected


def test_http_answers_as_python(case):
    for version, model in enumerate(case.models, 1):
        assert case.http.get(f"/models/{case.name}?version={version}").json == model.card
        body = {"model": case.name, "version": version, "instances": case.instances}
        predicted, explained = (case.http.post(route, json=body).json for route in ("/predict", "/explain"))
        assert predicted["predictions"] == approximately(predictions_of(case.pipeline, case.queries).tolist())
        assert model.predict(case.instances).to_dict() == predicted
        assert model.explain(case.instances).to_dict() == explained


def test_results_give_back_the_whole_reply_and_show_its_working(case):
    model, asked = case.models[-1], {"instances": case.instances[:1], "include": list(INCLUDES)}
    result = model.explain(**asked)
    assert result.to_dict() == case.http.post("/explain", json={"model": case.name, **asked}).json
    assert result.to_frame()["prediction"].tolist() == [result.explanations[0].prediction]
    assert all("<table>" in each._repr_html_() for each in (model.predict(case.queries), model.card))
    assert all("margin-left" in each._repr_html_() for each in (result, result.explanations[0])), "there is no chart"


def test_the_card_is_true(case):
    cards, rows = [model.card for model in case.models], case.options["data"]
    for model, card in zip(case.models, cards, strict=True):
        assert [feature["name"] for feature in card["features"]] == list(rows)
        assert card["counts"]["dimensions"] == (case.pipeline[0].transform(rows) if case.is_table else rows).shape[1]
        assert card["probabilities"] == hasattr(case.pipeline, "predict_proba")
        assert card.get("classes", []) == list(getattr(case.pipeline, "classes_", []))
        assert len(model.predict(card["example"]).predictions) == 1
        assert model._served.model.precision == np.finfo(np.float64).eps
    assert [card["counts"].get("attached_rows") for card in cards] == [None] * case.is_table + [len(rows)]


def test_v2_gives_what_its_metadata_promises(case):
    metadata = case.http.get(f"/v2/models/{case.name}").json
    offered = {output["name"] for output in metadata["outputs"]}
    expected = {m: getattr(case.pipeline, m)(case.queries) for m in DETAILS.values() if hasattr(case.pipeline, m)}
    expected["predict"] = predictions_of(case.pipeline, case.queries)
    if case.name == "search":
        points = case.pipeline[0].transform(case.queries)
        expected["distances"], expected["neighbors"] = case.pipeline[1].kneighbors(points)
    assert offered == {"explanation", *expected}
    inputs = [
        each | {"shape": [len(case.queries), 1], "data": case.cells[each["name"]].tolist()}
        for each in metadata["inputs"]
    ]
    body = {"inputs": inputs, "outputs": [{"name": output["name"]} for output in metadata["outputs"]]}
    reply = case.http.post(f"/v2/models/{case.name}/infer", json=body).json
    for promised, given in zip(metadata["outputs"], reply["outputs"], strict=True):
        width = case.pipeline[1].n_neighbors if promised["shape"][1] == -1 else promised["shape"][1]
        assert (given["datatype"], given["shape"]) == (promised["datatype"], [len(case.queries), width])
        if given["name"] != "explanation":
            assert given["data"] == approximately(expected[given["name"]].ravel().tolist())


def test_csv_headings_fit_the_cells(case):
    headings, *rows = csv.reader(io.StringIO(case.run("predict")))
    assert {len(row) for row in rows} == {len(headings)}
    for stem, method in (("score", "decision_function"), ("probability", "predict_proba")):
        cells = [float(cell) for row in rows for head, cell in zip(headings, row, strict=True) if head.startswith(stem)]
        expected = (
            getattr(case.pipeline, method)(case.queries).ravel().tolist() if hasattr(case.pipeline, method) else []
        )
        assert cells == approximately(expected)


def test_the_terminal_explains(case):
    flags = ["--lines", "2", "--include", ",".join(INCLUDES)]
    summary = json.loads(case.run("explain", *flags, "--json"))["summary"]
    assert "".join(summary.split()) in "".join(case.run("explain", *flags).split())
    assert "  ---" in case.run("explain", "--lines", "2"), "no table shows the working"


def holders(value, key):
    """The values of `key` anywhere in an explanation."""
    if isinstance(value, dict):
        return [value.get(key), *(found for inner in value.values() for found in holders(inner, key))]
    return [found for inner in value for found in holders(inner, key)] if isinstance(value, list) else []


def numbers_in(value):
    inner = list(value.values()) if isinstance(value, dict) else value
    return sum(map(numbers_in, inner)) if isinstance(inner, list) else 1


@pytest.mark.parametrize("name", INCLUDES)
def test_each_include_answers_or_says_unavailable(case, name):
    keys = {"vectors": "vector", "words": "texts"} | ({} if case.is_table else {"attributions": "patterns"})
    for version, model in enumerate(case.models, 1):
        body = {"model": case.name, "version": version, "instances": case.instances[:2], "include": [name]}
        reply = case.http.post("/explain", json=body).json
        reasons = [each for each in reply["warnings"] if each["code"] == "unavailable" and name in each["message"]]
        excused = {row for each in reasons for row in each["rows"]}
        budget = explanation_cost(model._served.model, ExplainOptions(include=[name]))[1]
        for row, explanation in enumerate(reply["explanations"]):
            answered = any(holders(explanation, keys.get(name, name)))
            shows_no_example = name == "features" and not any(row is not None for row in holders(explanation, "label"))
            assert answered or row in excused or shows_no_example
            # The budget for the instance's own structure and shares is added once it has been read.
            assert numbers_in(explanation) <= 2 * budget + 20 + (0 if case.is_table else 2 * len(str(body)))


def undeclared(value):
    """The names, at any depth, that a typed reply holds and its class does not declare."""
    if isinstance(value, list):
        return {name for each in value for name in undeclared(each)}
    if not is_dataclass(value):
        return set()
    own = {name: each for name, each in vars(value).items() if not name.startswith("_")}
    extra = own.keys() - {each.name for each in fields(value)}
    return {f"{type(value).__name__}.{name}" for name in extra} | undeclared(list(own.values()))


def test_the_schema_declares_every_field_of_the_reply_and_the_card(case):
    """The OpenAPI document is made from the same classes."""
    for model in case.models:
        assert undeclared(model.explain(case.instances[:2], include=INCLUDES)) == set()
        assert undeclared(typed(card_types()[model.card["kind"]], model.card)) == set()


@in_every_wrapper
def test_a_counterfactual_gets_its_label_from_the_estimator(case):
    explanations = case.models[-1].explain(case.instances[:3], include=["counterfactual"]).explanations
    assert all(each.counterfactual for each in explanations) == (case.is_table and hasattr(case.pipeline, "classes_"))
    for each in explanations:
        if each.counterfactual:
            (label,) = case.pipeline.predict(type(case.queries)([each.counterfactual.instance]))
            assert label == each.counterfactual.prediction != each.prediction


@in_every_wrapper
def test_verify_accepts_the_answer_and_no_other(case):
    for model in case.models:
        result = model.explain(
            case.instances, include=["vectors" if case.is_table else "features"], top="all", rivals="all"
        )
        kernelglass.verify(result, model.card)
        reply = asdict(result)
        first = reply["explanations"][0]
        others = [label for label in result.classes or (1, -1) if label != first["prediction"]]
        first["prediction"] = first["prediction"] + 1 if model.card["task"] == "regression" else others[0]
        with pytest.raises(VerificationError, match="row 0"):
            kernelglass.verify(reply, model.card)


def test_other_rows_are_not_taken_for_the_training_data(case, tmp_path):
    refusal = r"does not match the model|cannot be taken for the model's training|does not reproduce the fit"
    with pytest.raises(InvalidInputError, match=refusal):
        kernelglass.publish(case.estimator, "noise", tmp_path, **case.options | {"data": case.noise})
