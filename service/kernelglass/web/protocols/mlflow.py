"""The protocol of MLflow's scoring server."""

from collections.abc import Collection
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any

from flask import Response

from kernelglass.core.quoting import listed, quoted
from kernelglass.core.settings import Settings
from kernelglass.errors import Fault, InvalidInputError
from kernelglass.model import Model
from kernelglass.results import Value
from kernelglass.results.fields import about, optional
from kernelglass.service.inference import Inference
from kernelglass.web.access import needs
from kernelglass.web.bodies import read_json
from kernelglass.web.health import require_ready
from kernelglass.web.problems import MlflowError
from kernelglass.web.protocols.columns import check_row_count, from_records, from_rows, from_tensors
from kernelglass.web.protocols.csv_bodies import is_csv, read_csv
from kernelglass.web.protocols.envelopes import PredictRequest, load_envelope, refusal
from kernelglass.web.protocols.exchange import Exchange
from kernelglass.web.protocols.kserve_v1 import Predictions
from kernelglass.web.routing import Blueprint

_LAYOUTS = ("dataframe_split", "dataframe_records", "instances", "inputs")
_MOST_PARAMS = 100  # looking for a misspelling is slow


@dataclass(kw_only=True)
class SplitFrame:
    """A data frame in pandas' split orientation."""

    data: list[list[Value]] = about("The rows.")
    columns: list[str | int] | None = optional("The columns' names. Default: the card's order.")
    index: list[Any] | None = optional("Not used.")


@dataclass(kw_only=True)
class Invocation:
    """Rows in exactly one of four layouts."""

    dataframe_split: SplitFrame | None = optional("Names and rows apart.")
    dataframe_records: list[dict[str, Value]] | None = optional("Objects by feature name.")
    instances: list[Any] | dict[str, Any] | None = optional("Rows, or an object of columns.")
    inputs: list[Any] | dict[str, Any] | None = optional("The same as instances.")
    params: dict[str, Any] | None = optional("Any of model, version, digest, include, k, where, ids and trial.")


def routes(inference: Inference, settings: Settings) -> Blueprint:
    blueprint = Blueprint("mlflow", "For clients of MLflow's scoring server.", error=MlflowError)
    predict_request = PredictRequest(exclude=["records"])

    @blueprint.get("/ping")
    @blueprint.get("/health", endpoint="mlflow_ping_at_health")
    @needs("no key")
    @blueprint.replies("text/plain", refusals=(503,))
    def mlflow_ping() -> Response:
        """Check that the server is ready, as MLflow does"""
        require_ready(inference)
        return Response("\n", mimetype="text/plain")

    @blueprint.post("/invocations")
    @needs("predict")
    @blueprint.takes(Invocation, example={"inputs": [[0.5, -0.25]], "params": {"model": "spirals"}}, also="text/csv")
    @blueprint.replies(Predictions, refusals=(400, 404, 409, 413, 415, 503))
    def mlflow_invoke() -> Response:
        """Predict, as MLflow does"""
        if is_csv():
            table = read_csv()
            exchange = Exchange(inference, settings, load_envelope(predict_request, {"instances": table}))
            return exchange.reply_plainly(exchange.on_csv(table, exchange.predict_labels, needs_header=True))
        body = read_json(takes_csv=True)
        layout = _layout(body)
        options = _options(body, predict_request.fields)
        exchange = Exchange(inference, settings, load_envelope(predict_request, options | {"instances": body[layout]}))
        model = exchange.served.model
        instances = _instances(layout, body[layout], model, exchange.most_rows(explaining=False))
        return exchange.reply_plainly(exchange.predict_labels(instances))

    return blueprint


def _layout(body: Any) -> str:
    found = [layout for layout in _LAYOUTS if body.get(layout) is not None] if isinstance(body, dict) else []
    if len(found) != 1:
        raise InvalidInputError(f"The body must be a JSON object with exactly one of {listed(_LAYOUTS)}.")
    return found[0]


def _options(body: dict[str, Any], known: Collection[str]) -> dict[str, Any]:
    """MLflow ignores a scikit-learn model's `params`. Ours are kept, and near misses too, so that they are refused."""
    params = body.get("params") or {}
    if not isinstance(params, dict):
        raise refusal("params", 'expected an object, as in {"model": "churn"}.')
    if len(params) > _MOST_PARAMS:
        raise refusal("params", f"there are {len(params):,}. Send at most {_MOST_PARAMS}.")
    if params.get("predict_method", "predict") != "predict":  # by MLflow's custom, for a wrapper's own code
        raise refusal(
            "predict_method", 'is not an option here. For probabilities, send {"include": ["probabilities"]}.'
        )
    if "where" in params and "where" in body:
        raise refusal("where", 'comes twice. Give it in "params" alone.')
    ours = {key: value for key, value in params.items() if get_close_matches(key[:100].lower(), known, cutoff=0.8)}
    return {key: body[key] for key in known if key in body} | ours


def _instances(layout: str, sent: Any, model: Model, most_rows: int) -> Any:
    if layout == "dataframe_records":
        return from_records(sent, model, most_rows)
    if layout != "dataframe_split":
        return from_tensors(sent, model, most_rows)
    if not isinstance(sent, dict) or not isinstance(rows := sent.get("data"), list):
        raise refusal(layout, 'expected {"columns": [names], "data": [rows]}.')
    for key in sent.keys() - {"columns", "data", "index"}:
        raise refusal(layout, f'{quoted(key)} is unknown. The keys are "columns", "data" and "index".')
    if (names := sent.get("columns")) is None:
        return rows
    if not isinstance(names, list) or not all(isinstance(name, str | int) for name in names):
        raise refusal("columns", "expected a list of names.")
    check_row_count(len(rows), most_rows)
    if len(names) == 1:
        rows = [row if isinstance(row, list) else [row] for row in rows]
    for position, row in enumerate(rows):
        if not isinstance(row, list) or len(row) != len(names):
            raise InvalidInputError([Fault(position, None, f"expected an array of {len(names)} values, one a column.")])
    return from_rows(list(map(str, names)), rows, model, is_frame=True)
