"""A model's inputs and outputs in the protocol's terms."""

from typing import Any

from kernelglass.core.context import CONTEXT
from kernelglass.inputs.schema import Feature
from kernelglass.model import Model
from kernelglass.registry import Served
from kernelglass.service.inference import gives_distances, gives_explanations
from kernelglass.web.protocols.open_inference.outputs import datatype_of, label_datatype


def describe(served: Served, versions: list[str]) -> dict[str, Any]:
    model, caller = served.model, CONTEXT.get().caller
    inputs = [_tensor(feature.name, _feature_datatype(feature), 1) for feature in model.features]
    if not model.named and all(tensor["datatype"] == "FP64" for tensor in inputs):
        inputs = [_tensor("input-0", "FP64", len(inputs))]
    outputs = [_tensor("predict", label_datatype(model), 1)]
    if model.traits.probabilities:
        outputs.append(_tensor("predict_proba", "FP64", len(model.classes)))
    if scores := _scores_a_row(model):
        outputs.append(_tensor("decision_function", "FP64", scores))
    if model.task_type.answers_with_rows:  # as wide as the request's k
        outputs.append(_tensor("neighbors", label_datatype(model), -1))
    if gives_distances(served, caller):
        outputs.append(_tensor("distances", "FP64", -1))
    if gives_explanations(served, caller):
        outputs.append(_tensor("explanation", "BYTES", 1))
    return {
        "name": served.name,
        "versions": versions,
        "platform": "kernelglass",
        "inputs": inputs,
        "outputs": outputs,
    }


def _scores_a_row(model: Model) -> int:
    return model.traits.scores * (len(model.classes) if len(model.classes) > 2 else 1)


def _feature_datatype(feature: Feature) -> str:
    if feature.type == "category":
        return datatype_of(feature.categories)
    return "BYTES" if feature.is_text else "FP64"


def _tensor(name: str, datatype: str, width: int) -> dict[str, Any]:
    return {"name": name, "datatype": datatype, "shape": [-1, width]}
