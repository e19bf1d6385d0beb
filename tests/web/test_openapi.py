import re
from pathlib import Path

import jsonschema
import pytest
from openapi_spec_validator import OpenAPIV31SpecValidator

from kernelglass.explain.options import INCLUDES

MANUAL = Path(__file__).parents[2] / "docs" / "api.md"


@pytest.fixture
def document(client):
    return client.get("/openapi.json").json


def check(document, path, method, reply):
    """Hold a reply to its schema, in which a field that is not described counts as a fault."""
    described = document["paths"][path][method]["responses"][str(reply.status_code)]["content"][reply.mimetype]
    shapes = document["components"]["schemas"]
    closed = shapes | {
        name: shape | {"additionalProperties": False} for name, shape in shapes.items() if "properties" in shape
    }
    jsonschema.validate(reply.json, described["schema"] | {"components": {"schemas": closed}})


def test_the_document_is_valid(document):
    OpenAPIV31SpecValidator(document).validate()


def test_every_route_is_in_the_document_and_the_manual(client, document):
    manual = MANUAL.read_text()
    for rule in client.application.url_map.iter_rules():
        path = re.sub(r"<(?:\w+:)?(\w+)>", r"{\1}", rule.rule)
        if rule.endpoint.startswith(("docs.", "page_files.")):
            assert path not in document["paths"]
            continue
        for method in rule.methods - {"HEAD", "OPTIONS"}:
            assert method.lower() in document["paths"].get(path, {})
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
    everything = {"include": list(INCLUDES), "top": "all"}
    for path, options in (("/predict", {}), ("/explain", {}), ("/explain", everything)):
        reply = client.post(path, json=body | options)
        assert reply.status_code == 200
        check(document, path, "post", reply)


def test_a_generator_finds_names_descriptions_and_the_key(document):
    operations = {
        (method, path): each
        for path, item in document["paths"].items()
        for method, each in item.items()
        if method != "parameters"
    }
    names = [operation["operationId"] for operation in operations.values()]
    assert len(set(names)) == len(names)
    assert {"predict", "explain", "list_models", "get_card"} <= set(names)
    for name, shape in document["components"]["schemas"].items():
        assert all(field.get("description") for field in shape.get("properties", {}).values()), name
    assert document["components"]["securitySchemes"]["bearer"]["scheme"] == "bearer"
    assert {"bearer": []} in operations["post", "/predict"]["security"]
    assert operations["get", "/health/live"]["security"] == []


@pytest.mark.parametrize("union", ["ExplainResult", "Card"])
def test_a_client_can_narrow_on_kind(document, union):
    shapes = document["components"]["schemas"]
    variants = shapes[union]["discriminator"]["mapping"]
    assert variants.keys() >= {"svm", "knn", "linear", "tree"}
    for kind, reference in variants.items():
        assert shapes[reference.rpartition("/")[2]]["properties"]["kind"]["enum"] == [kind]


def test_other_replies_match_the_document(client, document):
    for path in ("/", "/models", "/health/live", "/health/ready"):
        check(document, path, "get", client.get(path))
    check(document, "/predict", "post", client.post("/predict", json={"instances": [["many", 0]]}))
    for table in ("x0,x1\nmany,0\n", "1,0\nmany,0\n"):
        check(document, "/predict", "post", client.post("/predict", data=table, content_type="text/csv"))


def test_the_viewer_needs_only_this_server(client):
    page = client.get("/docs").text
    assert "//" not in page
    addresses = re.findall(r'(?:src=|href=|url: )"([^"]+)"', page)
    assert len(addresses) == 4
    for address in addresses:
        with client.get("/" + address) as reply:
            assert reply.status_code == 200
