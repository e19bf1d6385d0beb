"""Which outputs a request wants, and answers as those tensors."""

import json
from collections.abc import Collection
from itertools import chain
from typing import Any

from flask import Response

from kernelglass.core.context import CONTEXT
from kernelglass.core.quoting import listed, quoted
from kernelglass.formats.mlserver import ClientDefaults
from kernelglass.inputs.notes import Notes
from kernelglass.inputs.strings import Strings
from kernelglass.model import Model
from kernelglass.registry import Served
from kernelglass.service.inference import Reply, gives_distances
from kernelglass.web.bodies import json_bytes, json_reply
from kernelglass.web.protocols.envelopes import refusal
from kernelglass.web.protocols.exchange import Exchange
from kernelglass.web.protocols.open_inference.tensors import JSON_LENGTH, is_named_list, packed, parameters_of

# An output's name, and its key in our own replies.
_KEYS = {
    "predict": "predictions",
    "predict_proba": "probabilities",
    "decision_function": "scores",
    "neighbors": "neighbors",
    "distances": "distances",
    "explanation": "explanations",
}
_OF_SEARCH = ("neighbors", "distances")


def wants_explanation(body: dict[str, Any]) -> bool:
    outputs = body.get("outputs") or []
    return is_named_list(outputs) and any(output["name"] == "explanation" for output in outputs)


def wanted_outputs(body: dict[str, Any], served: Served) -> dict[str, bool]:
    """Whether each is to be sent as binary data."""
    usual = [ClientDefaults.of(served.model).predict_fn or "predict"]
    usual += ["neighbors"] * served.model.task_type.answers_with_rows + ["distances"] * gives_distances(
        served, CONTEXT.get().caller
    )
    outputs = body.get("outputs") or [{"name": name} for name in usual]
    if not is_named_list(outputs):
        raise refusal("outputs", 'expected a list such as [{"name": "predict"}].')
    wanted, by_default = {}, parameters_of(body).get("binary_data_output")
    for output in outputs:
        name, parameters = output["name"], parameters_of(output)
        if name not in _KEYS:
            raise refusal("outputs", f"{quoted(name)} is unknown. Choose from {listed(_KEYS)}.")
        if name in _OF_SEARCH and name not in usual:
            raise _lacking(name)
        for unsupported in ("classification", "shared_memory_region"):
            if parameters.get(unsupported):
                raise refusal(name, f"the parameter {unsupported} is not supported. Leave it out.")
        if (content_type := parameters.get("content_type") or "np") not in ("np", "str"):
            raise refusal(name, f"an output cannot have the content_type {quoted(content_type)}. Leave it out.")
        wanted[name] = parameters.get("binary_data", by_default) is True
    return wanted


def _lacking(name: str) -> Exception:
    return refusal("outputs", f"this model has no {quoted(name)}. Its metadata lists what it has.")


def answer(exchange: Exchange, instances: Any, wanted: Collection[str]) -> Reply:
    explained = exchange.explain(instances) if "explanation" in wanted else {}
    if explained and len(wanted) == 1:
        return explained
    details = [name for name in wanted if name in ("predict_proba", "decision_function")]
    predicted = exchange.predict_with(instances, [_KEYS[name] for name in details])
    for name in details:
        if predicted[_KEYS[name]] is None:
            raise _lacking(name)
    if not explained:
        return predicted
    notes = Notes()
    for warning in explained["warnings"] + predicted["warnings"]:
        notes.add_reason(warning["code"], warning.get("feature"), warning["rows"], warning["message"])
    return explained | predicted | {"warnings": notes.as_reply()}


def tensor_reply(answered: Reply, wanted: dict[str, bool], model: Model, version: str, request_id: str) -> Response:
    outputs, blocks = [], []
    for name, as_binary in wanted.items():
        rows = answered[_KEYS[name]]
        labels = label_datatype(model)
        datatype = {"predict": labels, "neighbors": labels, "explanation": "BYTES"}.get(name, "FP64")
        values = list(chain.from_iterable(rows)) if isinstance(rows[0], list) else rows
        if datatype == "BYTES":
            values = [value if isinstance(value, str) else json_bytes(value).decode() for value in values]
        output = {"name": name, "datatype": datatype, "shape": [len(rows), len(values) // len(rows)]}
        if as_binary:
            blocks.append(packed(datatype, values))
        outputs.append(
            output | ({"parameters": {"binary_data_size": len(blocks[-1])}} if as_binary else {"data": values})
        )
    # A parameter's value can only be a string, a number or a boolean.
    parameters = {
        key: json.dumps(answered[key]) for key in ("classes", "warnings", "ids", "records") if answered.get(key)
    }
    if "exact" in answered:
        parameters["exact"] = json.dumps(answered["exact"])
    content = {
        "model_name": answered["model"],
        "model_version": version,
        "id": request_id,
        "parameters": {"digest": answered["digest"], **parameters},
        "outputs": outputs,
    }
    if not blocks:
        return json_reply(content)
    head = json_bytes(content)
    return Response(
        b"".join([head, *blocks]), headers={JSON_LENGTH: str(len(head))}, content_type="application/octet-stream"
    )


def label_datatype(model: Model) -> str:
    if model.task_type.answers_with_rows and model.training is not None and isinstance(model.training.ids, Strings):
        return "BYTES"
    if not model.classes:
        return "FP64" if model.task == "regression" else "INT64"
    return datatype_of([*model.classes, *([] if model.outlier_label is None else [model.outlier_label])])


def datatype_of(values: Collection[Any]) -> str:
    """The one that holds all these labels or categories."""
    types = set(map(type, values))
    if types == {bool}:
        return "BOOL"
    if types == {int}:
        return "INT64" if max(values) < 2**63 else "UINT64" if min(values) >= 0 else "BYTES"
    return "FP64" if types <= {int, float} else "BYTES"
