import re
from pathlib import Path

import jsonschema
import pytest
from openapi_spec_validator import OpenAPIV31SpecValidator

MANUAL = Path(__file__).parents[2] / "docs" / "api.md"


@pytest.fixture
def document(client):
    return client.get("/openapi.json").json


def check(document, path, method, reply):
    """Hold a reply to its schema, in which a field that is not described counts as a fault."""
    described = document["paths"][path][method]["responses"][str(reply.status_code)]["content"][reply.mimetype]
    closed = {
        name: shape | {"additionalProperties": False} for name, shape in document["components"]["schemas"].items()
    }
    jsonschema.validate(reply.json, described["schema"] | {"components": {"schemas": closed}})


def test_the_document_is_valid(document):
    OpenAPIV31SpecValidator(document).validate()


def test_every_route_is_in_the_document_and_the_manual(client, document):
    manual = MANUAL.read_text()
    for rule in client.application.url_map.iter_rules():
        path = re.sub(r"<(?:\w+:)?(\w+)>", r"{\1}", rule.rule)
        for method in rule.methods - {"HEAD", "OPTIONS"}:
            assert method.lower() in document["paths"].get(path, {}), f"{method} {path} needs @documented"
            assert f"`{method} {path}`" in manual


def test_every_option_is_in_the_manual(document):
    for request in ("PredictRequest", "ExplainRequest"):
        for option in document["components"]["schemas"][request]["properties"]:
            assert f"| `{option}` |" in MANUAL.read_text()


@pytest.mark.parametrize("model", ["tiny", "iris-svm", "iris-knn", "iris-svr", "iris-novelty"])
def test_a_models_replies_match_the_document(client, document, model):
    card = client.get(f"/models/{model}")
    check(document, "/models/{name}", "get", card)
    body = {"model": model, "instances": [card.json["example"] | {"stray": 1}]}
    for path, options in (("/predict", {}), ("/explain", {}), ("/explain", {"include": ["vectors"], "top": "all"})):
        reply = client.post(path, json=body | options)
        assert reply.status_code == 200
        check(document, path, "post", reply)


def test_other_replies_match_the_document(client, document):
    for path in ("/", "/models", "/health/live", "/health/ready"):
        check(document, path, "get", client.get(path))
    check(document, "/predict", "post", client.post("/predict", json={"instances": [["many", 0]]}))


def test_the_viewer_needs_only_this_server(client):
    page = client.get("/docs").text
    assert "//" not in page
    addresses = re.findall(r'(?:src=|href=|url: )"([^"]+)"', page)
    assert len(addresses) == 4
    for address in addresses:
        with client.get("/" + address) as reply:
            assert reply.status_code == 200
