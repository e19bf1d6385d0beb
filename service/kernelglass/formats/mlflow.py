"""Saved MLflow folders. `MLmodel` names the file that holds the estimator; nothing else in the folder is opened."""

import re
from pathlib import Path

from kernelglass.errors import ModelFileError, UnsupportedModelError
from kernelglass.features.notes import listed, quoted
from kernelglass.formats import limits

DESCRIPTION = "MLmodel"
_ESTIMATOR_FILES = ("model.pkl", "model.skops")
_MAX_BYTES = 2**24
_ENTRY = re.compile(r"( *)([\w.-]+):(?: +(.*))?")


def mlflow_files(folder: Path) -> list[Path]:
    return [*(folder / name for name in _ESTIMATOR_FILES if (folder / name).exists()), folder / DESCRIPTION]


def estimator_file(folder: Path) -> Path:
    flavors = _flavors(folder / DESCRIPTION)
    if not flavors:
        raise ModelFileError(f"{DESCRIPTION} lists no flavors: it is cut short or not MLflow's. Copy the folder again.")
    if "sklearn" not in flavors:
        raise UnsupportedModelError(
            f"an MLflow model with the flavors {listed(flavors)} is not supported. "
            "Save the estimator with mlflow.sklearn.save_model."
        )
    if (method := flavors.get("python_function", {}).get("predict_fn", "predict")) != "predict":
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


def _flavors(path: Path) -> dict[str, dict[str, str]]:
    """Each flavor's own settings. MLflow writes block-style YAML, in which the indentation gives the structure."""
    with path.open("rb") as file:
        content = file.read(_MAX_BYTES + 1)
    if len(content) > _MAX_BYTES:
        raise limits.past_limit(f"bytes in {DESCRIPTION}", _MAX_BYTES)
    flavors: dict[str, dict[str, str]] = {}
    parents: list[tuple[int, str]] = []
    for line in content.decode("utf-8-sig", errors="replace").split("\n"):
        if entry := _ENTRY.fullmatch(line.rstrip()):
            indent, value = len(entry[1]), (entry[3] or "").partition(" #")[0].strip().strip("'\"")
            while parents and parents[-1][0] >= indent:
                parents.pop()
            parents.append((indent, entry[2]))
            match parents:
                case [(0, "flavors"), (_, flavor)]:
                    if value not in ("", "{}") and not value.startswith("#"):
                        raise ModelFileError(f"{DESCRIPTION} is not laid out as MLflow writes it. Save it again.")
                    flavors[flavor] = {}
                case [(0, "flavors"), (_, flavor), (_, key)]:
                    flavors[flavor][key] = value
    return flavors
