"""The protocol's messages, described for the OpenAPI document."""

from dataclasses import dataclass
from typing import Any

from kernelglass.results import Label
from kernelglass.results.fields import _about, _optional

_SHAPE = "Rows, then columns."
_DATATYPE = "BOOL, UINT8 to UINT64, INT8 to INT64, FP16, BF16, FP32, FP64 or BYTES."


@dataclass(kw_only=True)
class TensorMetadata:
    """An input or an output."""

    name: str = _about("Its name.")
    datatype: str = _about(_DATATYPE)
    shape: list[int] = _about(f"{_SHAPE} In a model's metadata, -1 stands for any number.")


@dataclass(kw_only=True)
class InputTensor(TensorMetadata):
    """All features as [rows, features] under any name, or one feature under its own name."""

    data: list[Any] | None = _optional("Row-major, flat or nested. Left out for binary data.")
    parameters: dict[str, Any] | None = _optional(
        "binary_data_size: its bytes after the JSON. content_type, such as base64."
    )


@dataclass(kw_only=True)
class OutputTensor(TensorMetadata):
    """One output, with a row for each instance."""

    data: list[Label] | None = _optional("Row-major and flat. Left out for binary data.")
    parameters: dict[str, Any] | None = _optional("binary_data_size: its bytes after the JSON.")


@dataclass(kw_only=True)
class WantedOutput:
    """An output to send."""

    name: str = _about("predict, predict_proba, decision_function, neighbors, distances or explanation.")
    parameters: dict[str, Any] | None = _optional("binary_data: whether to send it as binary data.")


@dataclass(kw_only=True)
class InferRequest:
    """With binary data, the header Inference-Header-Content-Length gives the length of this JSON."""

    inputs: list[InputTensor] = _about("One matrix, or one tensor for each feature.")
    outputs: list[WantedOutput] | None = _optional("Default: predict, or predict_fn in model-settings.json.")
    id: str | None = _optional("Echoed in the reply.")
    parameters: dict[str, Any] | None = _optional(
        "binary_data_output, content_type, digest, and the options of /explain."
    )


@dataclass(kw_only=True)
class InferReply:
    """With binary data, the header Inference-Header-Content-Length gives the length of this JSON."""

    model_name: str = _about("The model that answered.")
    model_version: str = _about("The version that answered.")
    id: str = _about("The request's, or a new one.")
    parameters: dict[str, str] = _about("digest; and as JSON text, classes, warnings and exact where there are any.")
    outputs: list[OutputTensor] = _about("In the order asked for.")


@dataclass(kw_only=True)
class ModelMetadata:
    """What a model takes and gives."""

    name: str = _about("Its name.")
    versions: list[str] = _about("Those that are ready.")
    platform: str = _about("kernelglass.")
    inputs: list[TensorMetadata] = _about("One for each feature; for numbers without names, one matrix.")
    outputs: list[TensorMetadata] = _about("Those that may be asked for.")


@dataclass(kw_only=True)
class ServerMetadata:
    """What this server is."""

    name: str = _about("kernelglass.")
    version: str = _about("The release of kernelglass.")
    extensions: list[str] = _about("The protocol's extensions that it supports.")


@dataclass(kw_only=True)
class ServerState:
    """A passed health check."""

    live: bool = _about("Always true.")
    ready: bool | None = _optional("True, in the readiness check.")
