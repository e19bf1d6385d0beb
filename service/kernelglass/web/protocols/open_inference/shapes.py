"""The protocol's messages, described for the OpenAPI document."""

from dataclasses import dataclass
from typing import Any

from kernelglass.results import Label
from kernelglass.results.fields import about, optional

_SHAPE = "Rows, then columns."
_DATATYPE = "BOOL, UINT8 to UINT64, INT8 to INT64, FP16, BF16, FP32, FP64 or BYTES."


@dataclass(kw_only=True)
class TensorMetadata:
    """An input or an output."""

    name: str = about("Its name.")
    datatype: str = about(_DATATYPE)
    shape: list[int] = about(f"{_SHAPE} In a model's metadata, -1 stands for any number.")


@dataclass(kw_only=True)
class InputTensor(TensorMetadata):
    """All features as [rows, features] under any name, or one feature under its own name."""

    data: list[Any] | None = optional("Row-major, flat or nested. Left out for binary data.")
    parameters: dict[str, Any] | None = optional(
        "binary_data_size: its bytes after the JSON. content_type, such as base64."
    )


@dataclass(kw_only=True)
class OutputTensor(TensorMetadata):
    """One output, with a row for each instance."""

    data: list[Label] | None = optional("Row-major and flat. Left out for binary data.")
    parameters: dict[str, Any] | None = optional("binary_data_size: its bytes after the JSON.")


@dataclass(kw_only=True)
class WantedOutput:
    """An output to send."""

    name: str = about("predict, predict_proba, decision_function, neighbors, distances or explanation.")
    parameters: dict[str, Any] | None = optional("binary_data: whether to send it as binary data.")


@dataclass(kw_only=True)
class InferRequest:
    """With binary data, the header Inference-Header-Content-Length gives the length of this JSON."""

    inputs: list[InputTensor] = about("One matrix, or one tensor for each feature.")
    outputs: list[WantedOutput] | None = optional("Default: predict, or predict_fn in model-settings.json.")
    id: str | None = optional("Echoed in the reply.")
    parameters: dict[str, Any] | None = optional(
        "binary_data_output, content_type, digest, and the options of /explain."
    )


@dataclass(kw_only=True)
class InferReply:
    """With binary data, the header Inference-Header-Content-Length gives the length of this JSON."""

    model_name: str = about("The model that answered.")
    model_version: str = about("The version that answered.")
    id: str = about("The request's, or a new one.")
    parameters: dict[str, str] = about("digest; and as JSON text, classes, warnings and exact where there are any.")
    outputs: list[OutputTensor] = about("In the order asked for.")


@dataclass(kw_only=True)
class ModelMetadata:
    """What a model takes and gives."""

    name: str = about("Its name.")
    versions: list[str] = about("Those that are ready.")
    platform: str = about("kernelglass.")
    inputs: list[TensorMetadata] = about("One for each feature; for numbers without names, one matrix.")
    outputs: list[TensorMetadata] = about("Those that may be asked for.")


@dataclass(kw_only=True)
class ServerMetadata:
    """What this server is."""

    name: str = about("kernelglass.")
    version: str = about("The release of kernelglass.")
    extensions: list[str] = about("The protocol's extensions that it supports.")


@dataclass(kw_only=True)
class ServerState:
    """A passed health check."""

    live: bool = about("Always true.")
    ready: bool | None = optional("True, in the readiness check.")
