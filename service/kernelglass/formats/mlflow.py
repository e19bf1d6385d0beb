"""Saved MLflow folders. `MLmodel` names the file that holds the estimator; nothing else in the folder is opened."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

import yaml

from kernelglass.core.quoting import listed, quoted
from kernelglass.errors import ModelFileError, UnsupportedModelError
from kernelglass.formats import limits
from kernelglass.model import Model

DESCRIPTION = "MLmodel"
_ESTIMATOR_FILES = ("model.pkl", "model.skops")
_MAX_BYTES = 2**24


def mlflow_files(folder: Path) -> list[Path]:
    return [*(folder / name for name in _ESTIMATOR_FILES if (folder / name).exists()), folder / DESCRIPTION]


def estimator_file(folder: Path) -> Path:
    flavors = _description(folder).get("flavors")
    if not flavors or not isinstance(flavors, dict):
        raise ModelFileError(f"{DESCRIPTION} lists no flavors: it is cut short or not MLflow's. Copy the folder again.")
    if "sklearn" not in flavors:
        raise UnsupportedModelError(
            f"an MLflow model with the flavors {listed(flavors)} is not supported. "
            "Save the estimator with mlflow.sklearn.save_model."
        )
    method = flavors.get("python_function", {}).get("predict_fn", "predict")
    if method != "predict":
        raise UnsupportedModelError(
            f"an MLflow model whose predict_fn is {quoted(method)} is not supported. "
            'Save it with pyfunc_predict_fn="predict": replies carry the scores and probabilities too.'
        )
    name = flavors["sklearn"].get("pickled_model")
    if name not in _ESTIMATOR_FILES:
        raise ModelFileError(
            f"pickled_model in {DESCRIPTION} is {quoted(name)}, not one of {listed(_ESTIMATOR_FILES)}. "
            "Copy the folder again as MLflow saved it."
        )
    if not (folder / name).is_file():
        raise ModelFileError(f"{DESCRIPTION} names {name}, which is not in the folder. Copy the whole folder.")
    return folder / name


def with_signature(model: Model, folder: Path) -> Model:
    """MLflow puts a request's columns in the signature's order, so for a model fitted on an array it names them."""
    columns = _input_columns(folder)
    if any(column["type"] == "binary" for column in columns):
        raise UnsupportedModelError(
            "a signature with a binary column is not supported, because MLflow's clients send those in base64. "
            "Save the model with a signature of strings."
        )
    names = [] if model.named else [str(column["name"]) for column in columns if column.get("name") is not None]
    numbered = [str(place) for place in range(len(names))]
    if len(set(names)) != len(model.features) or names in (numbered, list(model.feature_names)):
        return model
    if set(names) == set(model.feature_names):
        raise UnsupportedModelError(
            f"the signature calls the columns {listed(names)}, and by position they are {listed(model.feature_names)}, "
            "so a request could mean either. Fit the model on a data frame, or rename the signature's columns."
        )
    features = (replace(feature, alias=name) for feature, name in zip(model.features, names, strict=True))
    return replace(model, features=tuple(features))


def _input_columns(folder: Path) -> list[dict[str, Any]]:
    signature = _description(folder).get("signature")
    inputs = signature.get("inputs") if isinstance(signature, dict) else None
    if inputs in (None, "", "null"):
        return []
    try:
        columns = json.loads(inputs)
    except ValueError:
        raise ModelFileError(f"the signature in {DESCRIPTION} is damaged. Copy the folder again.") from None
    return [column for column in columns if column["type"] != "tensor"]


def _description(folder: Path) -> dict[str, Any]:
    with (folder / DESCRIPTION).open("rb") as file:
        content = file.read(_MAX_BYTES + 1)
    if len(content) > _MAX_BYTES:
        raise limits.past_limit(f"bytes in {DESCRIPTION}", _MAX_BYTES)
    try:
        # This loader makes only texts, lists and dicts, whatever tags the file has.
        description = yaml.load(content.decode("utf-8-sig", errors="replace"), yaml.BaseLoader)
    except yaml.YAMLError:
        raise ModelFileError(f"{DESCRIPTION} is not valid YAML, or is cut short. Copy the folder again.") from None
    return description if isinstance(description, dict) else {}
