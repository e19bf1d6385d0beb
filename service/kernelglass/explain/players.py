"""Whom an attribution goes to: the user's own features, or model space's columns where those are mixed."""

import re
from collections.abc import Collection

import numpy as np

from kernelglass.core.arrays import Vector
from kernelglass.inputs.wider import SURPLUS_COLUMN
from kernelglass.model import MIXED, Member, Model

_NUMBERED = re.compile(r" \(column \d+\)\Z")


def word_columns(model: Model, member: Member, hidden: Collection[str] = ()) -> Vector:
    """Whether each column of model space is one word of a text that may be shown."""
    return np.array([f.type == "text" and f.name not in hidden for f in model.features] + [False])[member.owners]


class Players:
    """Features come first, in order; then the columns that play alone, which are words and mixed columns."""

    def __init__(self, model: Model, member: Member, hidden: Collection[str]) -> None:
        self._model, self._member, self._hidden = model, member, hidden
        # The words of a redacted text would show those of the baseline, so such a text plays as one.
        alone = word_columns(model, member, hidden) | (member.owners == MIXED)
        self._lone_columns = np.flatnonzero(alone)
        self.of_column: Vector = np.where(alone, len(model.features) + np.cumsum(alone) - 1, member.owners)
        self.count = int(self.of_column.max()) + 1
        # The column for values past a LIBSVM model's last feature mixes none of the others, and is usually 0.
        usual = slice(-1 if alone[-1] and member.column_names[len(alone) - 1] == SURPLUS_COLUMN else None)
        self.space = "model" if alone[usual].any() else "input"
        whole = np.unique(self.of_column[~alone]) if self.space == "model" else np.arange(len(model.features))
        mixed = self.of_column[usual][member.owners[usual] == MIXED]
        self._always_listed = [*whole.tolist(), *(mixed.tolist() if len(mixed) <= 4096 else ())]
        self._names: dict[int, str] = {}
        self._taken = set(model.feature_names if self.space == "input" else (model.feature_names[j] for j in whole))

    def named(self, players: Vector, values: Vector) -> dict[str, float]:
        """Words are listed only where they count."""
        found = dict.fromkeys(self._always_listed, 0.0)
        found.update((player, value) for player, value in zip(players.tolist(), values.tolist(), strict=True) if value)
        names = self._model.feature_names
        return {names[player] if player < len(names) else self._name(player): value for player, value in found.items()}

    def _name(self, player: int) -> str:
        if player not in self._names:
            features = self._model.feature_names
            column = int(self._lone_columns[player - len(features)])
            owner, name = self._member.owners[column], self._member.column_names[column]
            if owner != MIXED and len(features) > 1:
                name = f"{features[owner]}: {name}"
            if owner == MIXED and self._hidden:
                name = f"column {column}"  # its own name may hold a category
            self._names[player] = f"{name} (column {column})" if name in self._taken else name
            self._taken.add(self._names[player])
        return self._names[player]


def word_of(key: str, model: Model, texts: Collection[str]) -> tuple[str, str] | None:
    """The text feature and the column's name that `Players` made a key from, if it is of one of these features."""
    name = _NUMBERED.sub("", key) if key.endswith(")") else key
    for feature in texts:
        if len(model.features) == 1:
            return feature, name
        if name.startswith(f"{feature}: "):
            return feature, name.removeprefix(f"{feature}: ")
    return None
