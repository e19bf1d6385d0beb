"""The user's own features.

Inside, an instance is a row of floats whatever its features are: a number is itself, a category is its position
in `categories`, and a text, string, tree or graph is its position in the batch's texts. NaN is missing.
"""

from itertools import chain
from typing import Any

import numpy as np

from kernelglass.core.parts import later, part, require

Category = str | int | float | bool
UNSEEN = -1.0  # the code of a category that the model does not know
NONE = -2.0  # the code of Python's None, in a feature that tells it from NaN
STRUCTURES = ("string", "tree", "graph")
TYPES = ("number", "category", "text", "unused", *STRUCTURES)


@part("feature")
class Feature:
    name: str
    type: str = "number"
    nullable: bool = False
    imputed: bool = False  # a missing value is filled in
    missing_code: float | None = None  # a value such as -1 that the imputer takes as missing too
    categories: tuple[Category, ...] = ()
    takes_unseen: bool = False
    center: float | None = None  # a typical value and a typical deviation, where a step recorded them
    spread: float | None = None
    open_ended: bool = False  # it is the last that the file knows of, and an instance may go on past it
    index_in_doubt: bool = later(False)  # it is the first that the file knows of, and the data may have had one before
    alias: str | None = later(None)  # another name by which a request may give it
    keeps_none: bool = later(False)  # None is a category of its own, and only NaN is missing
    codes: tuple[Category, ...] = later(())  # what stood for each category in the fit, if it was coded by hand
    unit: str | None = later(None)  # the currency or percent sign that its numbers had in the training file

    def check(self) -> None:
        require(self.type in TYPES, f"feature {self.name!r} has an unknown type")
        require(all(map(is_plain, self.categories)), f"feature {self.name!r} has a category that JSON cannot hold")
        require(self.alias is None or is_plain(self.alias), f"the alias of {self.name!r} cannot be put in JSON")
        fits = len(self.codes) in (0, len(self.categories)) and all(map(is_plain, self.codes))
        require(fits, f"the codes of feature {self.name!r} do not fit its categories")
        hints = [hint for hint in (self.center, self.spread) if hint is not None]
        require(np.isfinite(hints).all(), f"the statistics of feature {self.name!r} are not finite")

    @property
    def is_text(self) -> bool:
        """Whether its values are kept among the texts."""
        return self.type == "text" or self.type in STRUCTURES

    def decode(self, code: float) -> Any:
        if self.type == "number":
            return None if code != code else code
        return self.categories[int(code)] if 0 <= code < len(self.categories) else None


def is_plain(value: Any) -> bool:
    """Whether a label or a category can stand in strict JSON."""
    if isinstance(value, str):
        return value.isascii() or not any("\ud800" <= letter <= "\udfff" for letter in value)
    if isinstance(value, int):
        return -(2**63) <= value < 2**64
    return isinstance(value, float) and bool(np.isfinite(value))


class Decoder:
    """`Feature.decode` for whole rows at once. Texts keep their positions."""

    def __init__(self, features: tuple[Feature, ...]) -> None:
        self._columns = np.flatnonzero([feature.type in ("category", "unused") for feature in features])
        coded = [features[column].categories for column in self._columns]
        self._counts = np.array([len(categories) for categories in coded], dtype=np.intp)
        self._starts = np.cumsum(self._counts) - self._counts
        self._categories = np.array([*chain.from_iterable(coded), None], dtype=object)

    def rows(self, values: np.ndarray) -> list[list[Any]]:
        cells = values.astype(object)
        cells[np.isnan(values)] = None
        if self._columns.size:
            codes = values.take(self._columns, axis=1)
            known = (codes >= 0) & (codes < self._counts)
            cells[:, self._columns] = self._categories[np.where(known, codes + self._starts, -1).astype(np.intp)]
        return cells.tolist()
