"""Features of 0 and 1 that together spell one category, as `pandas.get_dummies` makes them.

The model does not record them, so they are inferred from the features' names and from the rows that it knows.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from kernelglass.core.arrays import Dense, Vector
from kernelglass.model import Model

_SEPARATOR = re.compile(r"[\W_]")
_MOST_ROWS, _MOST_VALUES = 4096, 2**23
_TELLING_CLASHES = 5  # unrelated features that should meet this often hardly ever miss each other by chance


class Dummies(NamedTuple):
    columns: Vector
    always_one: bool  # False after `drop_first`, where a row of zeros is a category too

    def spell_one(self, rows: Dense) -> Vector:
        cells = rows[:, self.columns]
        ones = (cells == 1).sum(axis=1)
        return ((cells == 0) | (cells == 1)).all(axis=1) & (ones <= 1) & (ones >= self.always_one)


def find_dummies(model: Model) -> list[Dummies]:
    takes_bits = [f.type == "number" or f.categories == (0, 1) for f in model.features]
    columns = np.flatnonzero(model.profile.binary & takes_bits)
    if len(columns) < 2:
        return []
    known = _known_rows(model)[:, columns]
    ones = known[~np.isnan(known).all(axis=1)] == 1
    groups = list(_by_prefix([model.feature_names[column] for column in columns], ones))
    named = {place for group in groups for place in group}
    rest = [place for place in range(len(columns)) if place not in named]
    groups += [run for run in _exclusive_runs(rest, columns, ones) if _is_no_accident(ones[:, run])]
    return [Dummies(columns[group], bool(ones[:, group].any(axis=1).all())) for group in groups]


def _known_rows(model: Model) -> Dense:
    most, member = min(_MOST_ROWS, _MOST_VALUES // len(model.features) + 8), model.members[0]
    if model.training is not None:
        return model.training.values[:: len(model.training.values) // most + 1]
    count = member.examples.shape[0]
    return model.recover(member, np.arange(0, count, count // most + 1))[0]


def _by_prefix(names: list[str], ones: Dense) -> Iterator[list[int]]:
    """The shortest prefix whose features never meet in a row: `hair_` may hold `hair_color_` and `hair_type_`."""
    sharing: dict[str, list[int]] = {}
    for place, name in enumerate(names):
        for separator in _SEPARATOR.finditer(name):
            sharing.setdefault(name[: separator.end()], []).append(place)
    taken: set[int] = set()
    for prefix in sorted(sharing, key=len):
        group = sharing[prefix]
        if len(group) > 1 and taken.isdisjoint(group) and (ones[:, group].sum(axis=1) <= 1).all():
            taken.update(group)
            yield group


def _exclusive_runs(places: list[int], columns: Vector, ones: Dense) -> Iterator[list[int]]:
    """Neighbouring features that never meet in a row, for dummies without a prefix or without names."""
    run, covered = list[int](), np.zeros(len(ones), dtype=bool)
    for place in places:
        if run and (columns[place] != columns[run[-1]] + 1 or (covered & ones[:, place]).any()):
            yield run
            run, covered = [], np.zeros_like(covered)
        run.append(place)
        covered |= ones[:, place]
    yield run


def _is_no_accident(ones: Dense) -> bool:
    counts = ones.sum(axis=0)
    if np.count_nonzero(counts) < 2:
        return False
    expected_clashes = (counts.sum() ** 2 - (counts**2).sum()) / (2 * len(ones))
    return bool(counts.sum() == len(ones) or expected_clashes >= _TELLING_CLASHES)
