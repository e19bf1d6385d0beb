"""What a counterfactual must reach, and what it may change on the way."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from kernelglass.core.arrays import Dense, Vector
from kernelglass.explain.counterfactual.dummies import Dummies, find_dummies
from kernelglass.explain.counterfactual.reading import position, read_bounds, read_target
from kernelglass.explain.counterfactual.recourse import Recourse
from kernelglass.explain.options import CounterfactualOptions
from kernelglass.inputs.cells import plain
from kernelglass.model import Model
from kernelglass.model.averages import averages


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
    recourse: Recourse
    typical: Vector  # what a missing value may start from
    copies_rows: bool  # whether values may be taken from training rows

    def starting_at(self, original: Vector) -> "Rules":
        """For one instance, with the directions as bounds. A direction wins over a bound that it cannot meet."""
        up, down = self.recourse.up, self.recourse.down
        low = np.where(up, np.fmax(self.low, original), self.low)
        high = np.where(down, np.fmin(self.high, original), self.high)
        missing = np.isnan(original) | (original == self.recourse.missing_codes)  # it has no up or down
        stuck = (up | down) & (missing | (low > high))
        return replace(self, low=low, high=high, mutable=self.mutable & ~stuck)

    def allowed(self, rows: Dense, original: Vector) -> Dense:
        """The rows with everything pinned or clipped that the rules ask for."""
        rows = np.where(self.mutable, np.clip(np.where(np.isnan(rows), original, rows), self.low, self.high), original)
        for menu in self.recourse.menus:
            rows[..., menu.columns] = np.where(
                menu.has(rows)[..., None], rows[..., menu.columns], original[menu.columns]
            )
        return rows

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


def read_rules(
    model: Model,
    option: CounterfactualOptions | None,
    settings: Mapping[str, Any],
    hidden: Collection[str],
    shows_rows: bool = True,
) -> Rules:
    """`settings` are the model's own rules, which the request's `option` can only narrow."""
    # A changed value would come from a training row, so a redacted feature stays as it is.
    frozen = {*settings["immutable"], *hidden}
    option = option or CounterfactualOptions()
    mutable = np.array([f.type in ("number", "category") and f.name not in frozen for f in model.features])
    mutable[[position(model, name) for name in option.immutable]] = False
    numeric, profile = np.array([f.type == "number" for f in model.features]), model.profile
    low, high = read_bounds(model, option.bounds)
    guesses = [4 * feature.spread if feature.spread else 1 for feature in model.features] if model.knows_no_rows else 1
    spans = np.where(profile.high > profile.low, profile.high - profile.low, guesses)
    scales = np.where(profile.whole, 1, 10.0 ** np.maximum(3 - np.round(np.log10(spans)), 0))
    dummies, units = find_dummies(model), np.arange(len(model.features))
    for columns, _ in dummies:
        units[columns] = columns[0]
        if (low[columns] >= 1).any():  # a bound that asks for one category rules out the others
            high[columns[low[columns] < 1]] = 0
    target = read_target(model, plain(option.target))
    recourse = Recourse(model, dummies, hidden, shows_rows)
    recourse.add_settings(settings)
    recourse.add(option)
    mutable &= ~recourse.pinned
    typical = profile.typical if shows_rows else averages(model)[0]
    copies_rows = shows_rows and not model.knows_no_rows
    return Rules(target, mutable, numeric, low, high, spans, scales, dummies, units, recourse, typical, copies_rows)
