"""Steps that people apply by hand to some of a table's columns, as scikit-learn would have saved them."""

import math
import re
from typing import Any

import numpy as np

from kernelglass.core.quoting import listed, quoted
from kernelglass.formats.pieces.choices import DoubtError
from kernelglass.formats.records import Record
from kernelglass.model import Model

_ENCODERS = "sklearn.preprocessing._encoders."


def _column_transformer(names: list[str], branches: list[tuple[Any, list[int]]]) -> Record:
    state = {
        "transformers_": [(str(at), step, columns) for at, (step, columns) in enumerate(branches)],
        "_transformer_to_input_indices": {str(at): columns for at, (_, columns) in enumerate(branches)},
        "n_features_in_": len(names),
        "feature_names_in_": np.array(names, dtype=object),
    }
    return Record("sklearn.compose._column_transformer.ColumnTransformer", state=state)


def _replacing(inputs: list[str], outputs: list[str], steps: list[tuple[Record, list[str], list[str]]]) -> list[Record]:
    """Each of `steps` reads some of `inputs` and makes some of `outputs`. The other columns pass through."""
    position = {name: at for at, name in enumerate(inputs)}
    read = {name for _, names, _ in steps for name in names}
    rest = [name for name in inputs if name not in read]
    branches = [(step, [position[name] for name in names]) for step, names, _ in [*steps, ("passthrough", rest, rest)]]
    made = [name for _, _, names in steps for name in names] + rest
    place = {name: at for at, name in enumerate(made)}
    in_order = _column_transformer(made, [("passthrough", [place[name] for name in outputs])])
    return [_column_transformer(inputs, branches), in_order]


def in_place(step: Record, own: list[str], names: list[str]) -> list[Record]:
    """`table[own] = step.transform(table[own])`."""
    return _replacing(names, names, [(step, own, own)])


def coding(codes: dict[str, list[Any]], names: list[str]) -> list[Record]:
    """In each column of `codes`, a value becomes its position in that column's list."""
    state = {"categories_": [np.array(each, dtype=object) for each in codes.values()], "handle_unknown": "error"}
    return in_place(Record(_ENCODERS + "OrdinalEncoder", state=state), list(codes), names)


def dummies(raw: tuple[str, ...], model: Model) -> list[Record]:
    """`pandas.get_dummies` on the `raw` columns, then `reindex` to the columns of `model`."""
    if not model.named:
        raise DoubtError("--dummies needs the names of the model's columns. Save their list beside it, in one folder.")
    names, profile = list(model.feature_names), model.profile
    groups: dict[str, list[str]] = {column: [] for column in raw}
    inputs = []
    for at, name in enumerate(names):
        # "color_depth" may be a measurement, and "color_of_roof_red" belongs to the longer name.
        could_be = profile.binary[at] or np.isnan(profile.low[at])
        owner = max((column for column in raw if could_be and name.startswith(column + "_")), key=len, default=None)
        inputs.append(owner or name)
        if owner:
            groups[owner].append(name)
    steps = []
    for column, made in groups.items():
        if not made or column in names:
            raise DoubtError(f"--dummies {quoted(column)} does not fit the model's columns: {listed(names)}.")
        # With drop_first, one category has no column and so no name. It is all zeros, as any unknown one is.
        categories = np.array(_categories([name[len(column) + 1 :] for name in made]), dtype=object)
        state = {"categories_": [categories], "handle_unknown": "ignore", "drop_idx_": None}
        steps.append((Record(_ENCODERS + "OneHotEncoder", state=state), [column], made))
    return _replacing(list(dict.fromkeys(inputs)), names, steps)


def _categories(endings: list[str]) -> list[Any]:
    """The values that pandas spelled so."""
    spelled = [ending for ending in endings if ending != "nan"]
    values: list[Any] = spelled
    if all(re.fullmatch(r"0|-?[1-9]\d{0,14}", ending) for ending in spelled):
        values = list(map(int, spelled))
    elif all(re.fullmatch(r"-?\d+\.\d+", ending) and str(float(ending)) == ending for ending in spelled):
        values = list(map(float, spelled))
    elif set(spelled) <= {"True", "False"}:
        values = [ending == "True" for ending in spelled]
    value_of = dict(zip(spelled, values, strict=True))
    return [value_of.get(ending, math.nan) for ending in endings]
