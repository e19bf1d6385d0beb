"""A scaler that was written out as JSON or CSV: a mean and a deviation for each column, and nothing else."""

import csv
import json
from pathlib import Path
from typing import Any

import numpy as np

from kernelglass.errors import UnsupportedModelError
from kernelglass.formats.records import Record

WRITTEN_ENDINGS = (".json", ".csv")
_MAX_BYTES = 2**26
_FIELDS = {
    **dict.fromkeys(("mean", "means"), "mean"),
    **dict.fromkeys(("scale", "scales", "std", "stds"), "scale"),
    **dict.fromkeys(("", "feature", "features", "feature_names", "feature_names_in", "column", "columns"), "names"),
}
_UNUSED_FIELDS = ("var", "n_features_in", "n_samples_seen")


def read_written_scaler(path: Path) -> Record:
    """As the StandardScaler that has these numbers. Any other field could change their meaning, and is refused."""
    with path.open("rb") as file:
        content = file.read(_MAX_BYTES)
    try:
        text = content.decode("utf-8-sig")
        return _scaler(json.loads(text) if path.suffix.lower() == ".json" else _columns(text))
    except (ValueError, TypeError, KeyError, OverflowError, RecursionError, csv.Error):
        raise UnsupportedModelError(
            'JSON or CSV is read only as a scaler with a "mean" and a "scale" or "std" above 0 for each column, and '
            "perhaps the columns' names. Save any other fitted step with joblib.dump."
        ) from None


def _columns(text: str) -> dict[str, list[str]]:
    rows = filter(None, csv.reader(text.splitlines()))
    columns = list(zip(*rows, strict=True))
    if len({column[0] for column in columns}) < len(columns):
        raise ValueError
    return {column[0]: list(column[1:]) for column in columns}


def _scaler(written: Any) -> Record:
    named = [(str(key).lower().strip("_ "), value) for key, value in dict(written).items()]
    used = [(_FIELDS[key], value) for key, value in named if key not in _UNUSED_FIELDS]
    fields = dict(used)
    mean, scale = np.array(fields["mean"], dtype=float), np.array(fields["scale"], dtype=float)
    fits = len(fields) == len(used) and mean.ndim == 1 and mean.size > 0 and mean.shape == scale.shape
    if not (fits and np.isfinite([mean, scale]).all() and (scale > 0).all()):
        raise ValueError
    state = {"mean_": mean, "scale_": scale, "var_": scale**2, "with_mean": True, "with_std": True}
    state["n_features_in_"] = len(mean)
    numbered = [str(place) for place in range(len(mean))]
    names = list(map(str, fields.get("names", numbered)))
    if names != numbered:
        if not len(set(names)) == len(names) == len(mean) or all(map(str.isdigit, names)):
            raise ValueError
        state["feature_names_in_"] = np.array(names, dtype=object)
    return Record("sklearn.preprocessing._data.StandardScaler", state=state)
