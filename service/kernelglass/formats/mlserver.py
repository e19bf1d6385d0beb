"""MLServer's `model-settings.json`: what its clients count on without saying so in a request."""

import json
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path, PurePosixPath
from typing import Any, TypeVar

from kernelglass.core.quoting import listed, quoted
from kernelglass.errors import ModelFileError, UnsupportedModelError
from kernelglass.formats import limits
from kernelglass.formats.file_names import is_version_folder, model_name
from kernelglass.formats.native import MANIFEST
from kernelglass.model import Model

T = TypeVar("T")

SETTINGS = "model-settings.json"
_MAX_BYTES = 2**22
_USUAL_FILES = ("model.joblib", "model.pickle", "model.pkl")
_RUNTIMES = (
    "mlserver_sklearn.SKLearnModel",
    "mlserver_sklearn.sklearn.SKLearnModel",
    "mlserver_mlflow.MLflowRuntime",
    "mlserver_mlflow.runtime.MLflowRuntime",
)
_JSON_NAMES: dict[type, str] = {str: "a string", dict: "an object", list: "a list"}


@dataclass(frozen=True)
class ClientDefaults:
    """Kept in a model's provenance, so that they outlive `kernelglass import`."""

    version: str = ""
    predict_fn: str = ""
    content_type: str = ""
    content_types: dict[str, str] = field(default_factory=dict)  # by the name of an input

    @classmethod
    def of(cls, model: Model) -> "ClientDefaults":
        return cls(**model.provenance.get("mlserver", {}))


def settings_files(path: Path) -> list[Path]:
    """The one that holds for a model file or a version's folder, if any. One in NAME/ holds for all its versions."""
    if not path.is_dir():
        beside = path.with_name(SETTINGS)
        return [beside] if beside.exists() and _may_describe(beside, path) else []
    folders = [path, path.parent] if is_version_folder(path) else [path]
    return [folder / SETTINGS for folder in folders if (folder / SETTINGS).exists()][:1]


def _may_describe(file: Path, model_file: Path) -> bool:
    try:
        named = _file_named(_uri(_read(file)), file.parent)
    except (ModelFileError, OSError):
        return True
    return model_file.name == named if named else model_file.name in _USUAL_FILES


def is_inherited(file: Path, path: Path) -> bool:
    """Whether settings in NAME/ were written for another version than the one at `path`."""
    return path.is_dir() and file.parent != path and path.name not in _uri(_read(file)).parts


def with_settings(model: Model, file: Path, path: Path, own_files: list[Path]) -> Model:
    """The model at `path` with the defaults in `file`. Refused if MLServer's answers would have another source."""
    settings = _read(file)
    runtime = _entry(settings, "implementation", str)
    if runtime and runtime not in _RUNTIMES:
        raise UnsupportedModelError(
            f"{SETTINGS} names the runtime {quoted(runtime)}, whose code may change the inputs or the answers and is "
            "not run here. Save its steps as one Pipeline, and set implementation to mlserver_sklearn.SKLearnModel."
        )
    defaults = _defaults(settings)
    _check_predict_fn(defaults.predict_fn, model)
    if is_inherited(file, path):
        defaults = replace(defaults, version="")
    elif path / MANIFEST not in own_files:  # what was published has its pieces settled
        _check_files(_file_named(_uri(settings), own_files[0].parent), own_files, model)
    stated = {key: value for key, value in asdict(defaults).items() if value}
    return replace(model, provenance=model.provenance | {"mlserver": stated})


def _defaults(settings: dict[str, Any]) -> ClientDefaults:
    parameters = _entry(settings, "parameters", dict)
    content_types = {}
    for tensor in _entry(settings, "inputs", list):
        if content_type := _entry(_entry(tensor, "parameters", dict), "content_type", str):
            content_types[_entry(tensor, "name", str)] = content_type
    for tensor in _entry(settings, "outputs", list):
        content_type = _entry(_entry(tensor, "parameters", dict), "content_type", str)
        if content_type not in ("", "np", "str"):
            raise UnsupportedModelError(
                f"{SETTINGS} gives an output the content_type {quoted(content_type)}, which is not supported. "
                "Remove it, and have the clients read plain values."
            )
    return ClientDefaults(
        version=_entry(parameters, "version", str),
        predict_fn=_entry(_entry(parameters, "extra", dict), "predict_fn", str),
        content_type=_entry(parameters, "content_type", str),
        content_types=content_types,
    )


def _check_predict_fn(name: str, model: Model) -> None:
    offered = {"predict": True, "predict_proba": model.traits.probabilities, "decision_function": model.traits.scores}
    if name and not offered.get(name):
        choices = listed(method for method in offered if offered[method])
        raise UnsupportedModelError(
            f"predict_fn in {SETTINGS} is {quoted(name)}. For this model, choose from {choices}."
        )


def _check_files(named: str | None, own_files: list[Path], model: Model) -> None:
    if named and named not in (file.name for file in own_files):
        raise ModelFileError(
            f"uri in {SETTINGS} names {quoted(named)}, but the model here is {quoted(own_files[0].name)}. "
            "Keep only the file that it names, or correct it."
        )
    pieces = [piece["name"] for piece in model.provenance.get("pieces", ())]
    if len(pieces) > 1:
        raise ModelFileError(
            f"MLServer reads one estimator, so its clients may already do the work of some of {listed(pieces)}. "
            f"If they do, keep only the estimator here. If they do not, remove {SETTINGS} or save one Pipeline."
        )


def _uri(settings: dict[str, Any]) -> PurePosixPath:
    return PurePosixPath(_entry(_entry(settings, "parameters", dict), "uri", str))


def _file_named(uri: PurePosixPath, folder: Path) -> str | None:
    """The file that `uri` names, or None for a folder. It is another machine's path, so only its last part counts."""
    return uri.name if model_name(uri.name) or (folder / uri.name).is_file() else None


def _entry(holder: Any, key: str, kind: type[T]) -> T:
    """An empty one if it is absent or null."""
    if not isinstance(holder, dict):
        raise ModelFileError(f'{SETTINGS} has {quoted(holder)} in place of an object with "{key}". Correct it.')
    value = holder.get(key)
    if value is not None and not isinstance(value, kind):
        raise ModelFileError(f'"{key}" in {SETTINGS} is {quoted(value)}. Make it {_JSON_NAMES[kind]}.')
    return kind() if value is None else value


def _read(file: Path) -> Any:
    if not file.is_file():
        raise ModelFileError(f"{SETTINGS} is not a regular file. Replace it or remove it.")
    if file.stat().st_size > _MAX_BYTES:
        raise limits.past_limit(f"bytes in {SETTINGS}", _MAX_BYTES)
    try:
        return json.loads(file.read_bytes())
    except (ValueError, RecursionError) as error:
        raise ModelFileError(f"{SETTINGS} is not valid JSON, or is cut short: {error}. Copy it again.") from None
