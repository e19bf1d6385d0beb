"""The rules that make a counterfactual one that a person can follow: directions, allowed categories and a margin."""

from collections.abc import Collection, Iterator, Mapping
from copy import deepcopy
from typing import Any, NamedTuple

import numpy as np

from kernelglass.core.arrays import Dense, Vector
from kernelglass.core.quoting import listed, quoted
from kernelglass.errors import InvalidInputError
from kernelglass.explain.counterfactual.dummies import Dummies, find_dummies
from kernelglass.explain.counterfactual.margin import is_in_probability
from kernelglass.explain.counterfactual.reading import place_among, position, refuse
from kernelglass.explain.options import CounterfactualOptions
from kernelglass.inputs.cells import plain
from kernelglass.model import Model
from kernelglass.model.averages import categories_to_name


class Menu(NamedTuple):
    """The categories that one feature, or one group of dummies, may change to."""

    columns: Vector
    codes: Vector  # for dummies, the place of the 1; one past the last stands for all zeros

    def has(self, rows: Dense) -> Vector:
        cells = rows[..., self.columns]
        if len(self.columns) == 1:
            return np.isin(cells[..., 0], self.codes)
        return np.isin(np.where((cells == 1).any(axis=-1), (cells == 1).argmax(axis=-1), len(self.columns)), self.codes)

    def cells(self, codes: Vector) -> Dense:
        return codes[:, None] if len(self.columns) == 1 else codes[:, None] == np.arange(len(self.columns))


class Recourse:
    """Starts without rules, but that a rare category is no choice for a caller who may see no rows.

    Whatever is added can only narrow them.
    """

    def __init__(self, model: Model, dummies: list[Dummies], hidden: Collection[str], shows_rows: bool = True) -> None:
        self._model, self._dummies, self._hidden = model, dummies, hidden
        self.up, self.down, self.pinned = np.zeros((3, len(model.features)), dtype=bool)
        self.missing_codes = np.array([feature.missing_code for feature in model.features], dtype=float)
        self._common = categories_to_name(model, shows_rows)
        self.menus = [Menu(np.array([column]), codes) for column, codes in self._common.items()]
        self.margin = 0.0

    def add(self, option: CounterfactualOptions) -> None:
        for name, way in option.directions.items():
            self._add_direction(name, way)
        for name, categories in option.allowed.items():
            self._add_allowed(name, categories)
        margin = option.margin
        if margin >= 1 and is_in_probability(self._model):
            refuse(f'"margin" is in probability for this model, so it must be below 1, not {quoted(margin)}.')
        self.margin = max(self.margin, margin)

    def add_settings(self, table: Mapping[str, Any]) -> None:
        """They serve all versions. Where a rule does not fit this one, what it is about stays as it is."""
        self.margin = max(self.margin, table.get("margin", 0))
        for key, add in ("directions", self._add_direction), ("allowed", self._add_known):
            for name, value in table.get(key, {}).items():
                try:
                    add(name, value)
                except InvalidInputError:
                    self.pinned |= [own == name or own.startswith(f"{name}_") for own in self._model.feature_names]

    def widened(self, pool: Dense) -> Dense:
        """The pool and a copy that takes the allowed categories in turn, since they may be rare in it."""
        if not (menus := [menu for menu in self.menus if menu.codes.size]):
            return pool
        copy, random = pool.copy(), np.random.RandomState(0)
        for menu in menus:
            copy[:, menu.columns] = menu.cells(random.choice(menu.codes, len(pool)))
        return np.concatenate([pool, copy])

    def _add_direction(self, name: Any, way: Any) -> None:
        at = position(self._model, name)
        if self._model.features[at].type != "number":
            refuse(f'{quoted(name)} is no number, so it takes no direction. For a category, use "allowed".')
        if not isinstance(way, str) or way not in ("up", "down"):
            refuse(f'the direction of {quoted(name)} must be "up" or "down", not {quoted(way)}.')
        (self.up if way == "up" else self.down)[at] = True

    def _add_allowed(self, name: Any, categories: Any) -> None:
        columns, known = self._categories_of(name)
        if not isinstance(categories, list | tuple | set):
            refuse(f"the allowed categories of {quoted(name)} must be a list, not {quoted(categories)}.")
        if name in self._hidden or (len(columns) == 1 and self._model.feature_names[columns[0]] in self._hidden):
            return  # it never changes, and a refusal would tell which categories there are
        if len(columns) == 1 and (codes := self._common.get(int(columns[0]))) is not None:
            known = [known[code] for code in codes.tolist()]
        for category in map(plain, categories):
            if place_among(known, category) is None:
                refuse(f"{quoted(category)} is no category of {quoted(name)}. The categories are {listed(known)}.")
        self._add_known(name, categories)

    def _add_known(self, name: Any, categories: Any) -> None:
        columns, known = self._categories_of(name)
        codes = {place_among(known, plain(category)) for category in categories} - {None}
        self.menus.append(Menu(columns, np.sort(np.fromiter(codes, dtype=int))))

    def _categories_of(self, name: Any) -> tuple[Vector, list[Any]]:
        """Dummies go by their prefix, and the category that `drop_first` left out by an empty name."""
        names, prefix = self._model.feature_names, f"{name}_"
        for columns, always_one in () if name in names else self._dummies:
            if all(names[at].startswith(prefix) for at in columns):
                return columns, [names[at].removeprefix(prefix) for at in columns] + ([] if always_one else [""])
        feature = self._model.features[at := position(self._model, name)]
        if feature.type != "category":
            refuse(f'{quoted(name)} has no categories to allow. For a number, use "directions".')
        return np.array([at]), list(feature.categories)


def single_rules(table: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    """The table of a model's settings, as options of one rule each: a category may be in one version only."""
    if "margin" in table:
        yield {"margin": table["margin"]}
    for name, way in table.get("directions", {}).items():
        yield {"directions": {name: way}}
    for name, categories in table.get("allowed", {}).items():
        for some in [[each] for each in categories] if categories and isinstance(categories, list) else [categories]:
            yield {"allowed": {name: some}}


def fault_of(rule: Mapping[str, Any], model: Model, hidden: Collection[str]) -> str | None:
    """Why the rule does not fit the model, if it does not."""
    names_a_group = not rule.get("allowed", {}).keys() <= set(model.feature_names)
    try:
        Recourse(model, find_dummies(model) if names_a_group else [], hidden).add(CounterfactualOptions(**rule))
    except InvalidInputError as refusal:
        return refusal.errors[0].message
    return None


def shown_rules(table: dict[str, Any], hidden: Collection[str]) -> dict[str, Any]:
    """For the card, which keeps a redacted feature's categories to itself."""
    shown = deepcopy(table)
    for name in shown.get("allowed", {}).keys() & set(hidden):
        del shown["allowed"][name]
    return shown
