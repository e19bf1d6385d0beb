"""What a counterfactual must reach, and what it may change on the way."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any, NoReturn

import numpy as np

from kernelglass.arrays import Dense, Vector
from kernelglass.errors import Fault, InvalidInputError
from kernelglass.explain.counterfactual.dummies import Dummies, find_dummies
from kernelglass.features.aliases import aliases_of
from kernelglass.features.cells import loose, plain
from kernelglass.features.notes import listed, quoted
from kernelglass.model import Model

_KEYS = ("target", "immutable", "bounds")


def _refuse(message: str) -> NoReturn:
    raise InvalidInputError([Fault(None, "counterfactual", message)])


@dataclass(frozen=True)
class Rules:
    """The arrays have one entry for each feature."""

    target: int | None  # a class position; None takes any other class
    mutable: Vector
    numeric: Vector
    low: Vector
    high: Vector
    spans: Vector  # what counts as a full change of a number
    scales: Vector  # changed numbers are multiples of 1 / scale: 1 for whole numbers
    dummies: list[Dummies]
    units: Vector  # features with the same entry change together, as the dummies of one category do

    def allowed(self, rows: Dense, original: Vector) -> Dense:
        """The rows with everything pinned or clipped that the rules ask for."""
        return np.where(self.mutable, np.clip(np.where(np.isnan(rows), original, rows), self.low, self.high), original)

    def mended(self, rows: Dense, original: Vector) -> Dense:
        """The rows with the original's category wherever pinning or clipping has left two of them, or none."""
        rows = rows.copy()
        for group in self.dummies:
            rows[np.ix_(~group.spell_one(rows), group.columns)] = original[group.columns]
        return rows

    def possible(self, rows: Dense, original: Vector) -> Vector:
        """For each row, whether every group of dummies is unchanged or spells one category."""
        possible = np.ones(len(rows), dtype=bool)
        if self.dummies:
            changed = self.costs(rows, original) > 0
            for group in self.dummies:
                possible &= group.spell_one(rows) | ~changed[:, group.columns].any(axis=1)
        return possible

    def costs(self, rows: Dense, original: Vector) -> Dense:
        """For each cell, from 0 if it is unchanged up to about 1."""
        changed = (rows != original) & ~(np.isnan(rows) & np.isnan(original))
        gaps = np.where(self.numeric, np.abs(rows - original) / self.spans, 1)
        return np.where(changed, np.nan_to_num(gaps, nan=1), 0)


def read_rules(model: Model, option: Any, frozen: Collection[str]) -> Rules:
    """`frozen` are the features that the model's own settings keep from changing."""
    option = {} if option is None else option
    if not isinstance(option, Mapping):
        _refuse(f"expected an object with any of {listed(_KEYS)}, got {quoted(option)}.")
    for key in option.keys() - set(_KEYS):
        _refuse(f"{quoted(key)} is unknown. Choose from {listed(_KEYS)}.")
    immutable = option.get("immutable") or ()
    if not isinstance(immutable, list | tuple | set):
        _refuse(f'"immutable" must be a list of features, not {quoted(immutable)}.')
    mutable = np.array([f.type in ("number", "category") and f.name not in frozen for f in model.features])
    mutable[[_position(model, name) for name in immutable]] = False
    numeric, profile = np.array([f.type == "number" for f in model.features]), model.profile
    low, high = _bounds(model, option.get("bounds") or {})
    guesses = [4 * feature.spread if feature.spread else 1 for feature in model.features] if model.knows_no_rows else 1
    spans = np.where(profile.high > profile.low, profile.high - profile.low, guesses)
    scales = np.where(profile.whole, 1, 10.0 ** np.maximum(3 - np.round(np.log10(spans)), 0))
    dummies, units = find_dummies(model), np.arange(len(model.features))
    for columns, _ in dummies:
        units[columns] = columns[0]
        if (low[columns] >= 1).any():  # a bound that asks for one category rules out the others
            high[columns[low[columns] < 1]] = 0
    target = _target(model, plain(option.get("target")))
    return Rules(target, mutable, numeric, low, high, spans, scales, dummies, units)


def _position(model: Model, name: Any) -> int:
    if isinstance(name, str) and name not in model.feature_names and name in (aliases := aliases_of(model.features)):
        return aliases.index(name)
    if not isinstance(name, str) or name not in model.feature_names:
        _refuse(f"{quoted(name)} is no feature. The features are {listed(model.feature_names)}.")
    return model.feature_names.index(name)


def _target(model: Model, target: Any) -> int | None:
    if target is None or not model.classes:
        return None
    if isinstance(target, str | int | float):
        for spelling in (repr, loose):
            if len(fits := [at for at, label in enumerate(model.classes) if spelling(label) == spelling(target)]) == 1:
                return fits[0]
    _refuse(f"the target {quoted(target)} is no class. The classes are {listed(model.classes)}.")


def _bounds(model: Model, bounds: Any) -> tuple[Vector, Vector]:
    if not isinstance(bounds, Mapping):
        _refuse(f'"bounds" must be an object such as {{"age": [18, 65]}}, not {quoted(bounds)}.')
    low, high = np.full(len(model.features), -np.inf), np.full(len(model.features), np.inf)
    for name, ends in bounds.items():
        at = _position(model, name)
        if model.features[at].type != "number":
            _refuse(f"{quoted(name)} is no number, so it takes no bounds.")
        ends = [plain(end) for end in ends] if isinstance(ends, list | tuple) else []
        if len(ends) != 2 or not all(end is None or (type(end) in (int, float) and abs(end) < 1e150) for end in ends):
            _refuse(f"the bounds of {quoted(name)} must be [low, high], with null for an open end.")
        low[at], high[at] = (
            default if end is None else end for end, default in zip(ends, (-math.inf, math.inf), strict=True)
        )
        if model.profile.whole[at]:
            low[at], high[at] = np.ceil(low[at]), np.floor(high[at])
        if low[at] > high[at]:
            _refuse(f"the bounds of {quoted(name)} leave no value that it can take.")
    return low, high
