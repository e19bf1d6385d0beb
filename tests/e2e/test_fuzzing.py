"""Requests made up from the OpenAPI document, against a real server: each reply must be one that it describes."""

import joblib
import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, seed, settings
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi import checks
from sklearn.svm import SVC

from tests.oracles import blobs
from tests.servers import serving

pytestmark = pytest.mark.full

# Left out are the checks that a valid body is taken and an invalid one refused: which instances are valid depends on
# the model, and the server forgives "5" for 5.
CHECKS = [
    not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_headers_conformance,
    checks.response_schema_conformance,
]
CASES = {"get": 4, "post": 15, "put": 4}
MANAGING = ("/versions", "/default", "/edits", "/erasures")  # A server without keys lets nobody manage.
TENSOR = {"name": "x", "shape": [1, 2], "datatype": "FP64", "data": [1, 2]}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fuzzed")
    joblib.dump(SVC().fit(*blobs(width=2, rows=30)[:2]), folder / "blobs.joblib")
    with serving(folder) as server:
        yield server


def aim_at_the_model(case):
    """A made-up name gets a 404 before anything else is looked at."""
    for name, value in (("name", "blobs"), ("version", "1")):
        if name in case.path_parameters:
            case.path_parameters[name] = value
    case.query = {}
    if isinstance(case.body, dict):
        case.body = {key: value for key, value in case.body.items() if key not in ("model", "version", "digest")}


def fuzz(server, operation, mode):
    statuses = set()

    @seed(0)
    @settings(
        max_examples=CASES[operation.method.lower()],
        database=None,
        deadline=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    @given(operation.as_strategy(generation_mode=mode))
    def send(case):
        statuses.add(case.call_and_validate(session=server.session, checks=CHECKS).status_code)
        aim_at_the_model(case)
        statuses.add(case.call_and_validate(session=server.session, checks=CHECKS).status_code)
        if isinstance(case.body, dict) and case.media_type == "application/json":
            # With rows that the model takes, the made-up options are reached too.
            rows = {"inputs": [TENSOR]} if operation.path.startswith("/v2") else {"instances": [[1, 2]]}
            if operation.path.endswith("/outcomes"):
                case.body = {"outcomes": []}
            else:
                case.body = rows if operation.path == "/invocations" else case.body | rows
            statuses.add(case.call_and_validate(session=server.session, checks=CHECKS).status_code)

    send()
    return statuses


@pytest.mark.parametrize("mode", [GenerationMode.POSITIVE, GenerationMode.NEGATIVE])
def test_every_reply_is_one_that_the_document_describes(server, mode, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # Hypothesis keeps files in the working folder.
    schema = schemathesis.openapi.from_dict(server.get("/openapi.json").json())
    schema.config.update(base_url=server.url)
    for operation in (found.ok() for found in schema.get_all_operations()):
        posts = operation.method.lower() == "post"
        if mode is GenerationMode.POSITIVE and operation.path.endswith(MANAGING):
            statuses = fuzz(server, operation, mode)
            assert 403 in statuses, operation.label
            assert min(statuses) >= 400, operation.label
        elif mode is GenerationMode.POSITIVE:
            assert 200 in fuzz(server, operation, mode) or not posts, f"{operation.label} was never answered"
        elif posts:
            assert fuzz(server, operation, mode) - {200}, f"{operation.label} refused nothing"
    assert "Traceback" not in server.log
