"""Follows the user's features through the steps, to learn what each is and what the model can take for it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from kernelglass.core.quoting import quoted
from kernelglass.errors import ModelFileError, UnsupportedModelError
from kernelglass.formats.records import Name, Record
from kernelglass.formats.sklearn.fitted import Fitted, shown
from kernelglass.formats.sklearn.steps.sparsity import Sparsity
from kernelglass.inputs.schema import NONE, Feature, is_plain
from kernelglass.model import MIXED

UNREACHABLE = 1e300  # the code of a category that no instance can have
_MOST_WORK = 50_000_000


@dataclass(frozen=True, slots=True)
class Column:
    name: str
    owner: int  # the feature that it comes from, or MIXED
    raw: bool = False  # it still holds the feature's own value
    may_miss: bool = False  # its feature's being missing shows here as NaN


@dataclass
class Use:
    """What the steps do with one feature."""

    as_number: bool = False
    as_text: bool = False
    encoded: bool = False
    flagged: bool = False  # its being missing is a column of its own
    shared: bool = False  # several branches read it
    nullable: bool = True
    imputed: bool = False
    marker: Any = None  # of the first imputer that reads it
    keeps_none: bool = False  # the steps treat None otherwise than NaN
    takes_unseen: bool = True
    categories: dict[Any, int] = field(default_factory=dict)
    center: float | None = None
    spread: float | None = None

    @property
    def type(self) -> str:
        if self.as_text:
            return "text"
        if self.encoded and not self.as_number:
            return "category"
        return "number" if self.as_number or self.flagged else "unused"


def is_missing(value: Any) -> bool:
    """NaN or pandas' NA. Python's None is a category of its own to scikit-learn."""
    if isinstance(value, Name | Record):
        return value.name.startswith("pandas.") and value.name.endswith((".NA", ".NAType"))
    return isinstance(value, float) and math.isnan(value)


class Tracer:
    def __init__(self, names: Sequence[str]) -> None:
        self.names = names
        self.uses = [Use() for _ in names]
        self.frozen = False  # the step at hand was fitted on other rows than the estimator
        self.sparsity = Sparsity()
        self.has_splines = False
        self.precomputed: list[Fitted] | None = None  # collects the estimators, if they must take a precomputed matrix
        self._settled = False
        self._work = 0

    def count_work(self, columns: int) -> None:
        """A small file can refer to one step over and over."""
        self._work += columns + 100
        if self._work > _MOST_WORK:
            raise ModelFileError("the model has far more steps and columns than any real one.")

    def inputs(self) -> list[Column]:
        return [Column(name, j, raw=True, may_miss=True) for j, name in enumerate(self.names)]

    def use(self, column: Column) -> Use:
        """A column that is no longer its feature's own value says nothing about the feature."""
        return self.uses[column.owner] if column.raw else Use(as_number=True)

    def as_numbers(self, columns: list[Column]) -> list[Column]:
        """The columns after a step that does arithmetic on each, and lets NaN through."""
        for column in columns:
            if column.raw:
                self.uses[column.owner].as_number = True
        return [replace(column, raw=False) if column.raw else column for column in columns]

    def as_complete_numbers(self, columns: list[Column]) -> list[Column]:
        """The columns after a step that cannot take NaN."""
        for column in columns:
            if column.may_miss:
                self.uses[column.owner].nullable = False
        return [replace(column, may_miss=False) if column.may_miss else column for column in self.as_numbers(columns)]

    def mixed(self, columns: list[Column], names: Sequence[str]) -> list[Column]:
        """The columns after a step whose every output depends on every input."""
        owners = {column.owner for column in self.as_complete_numbers(columns)}
        owner = owners.pop() if len(owners) == 1 else MIXED
        if owner != MIXED and self.uses[owner].as_text and list(names) != [column.name for column in columns]:
            owner = MIXED  # a text's own columns are its terms, and these are not
        return [Column(name, owner) for name in names]

    def note_statistics(self, columns: list[Column], centers: np.ndarray, spreads: np.ndarray | None = None) -> None:
        for j, column in enumerate(columns):
            if not column.raw:
                continue
            use = self.use(column)
            if use.center is None and np.isfinite(centers[j]):
                use.center = float(centers[j])
                use.spread = float(spreads[j]) if spreads is not None and np.isfinite(spreads[j]) else None

    def add_category(self, step: Fitted, column: Column, value: Any) -> None:
        if value is not None and not is_missing(value):
            if not is_plain(value):
                step.refuse(f"a category that is {shown(value)}", "Use strings, numbers or booleans.")
            categories = self.use(column).categories
            categories.setdefault(value, len(categories))

    def code(self, column: Column, value: Any) -> float | None:
        """The float that stands for `value` in this column; None if no instance can have it."""
        use = self.use(column)
        if is_missing(value):
            return math.nan
        if not self._settled:
            return 0.0
        if use.type == "category":
            if value is None and use.keeps_none:
                return NONE
            return use.categories.get(value) if is_plain(value) else None
        return float(value) if isinstance(value, int | float) else None

    def settle(self) -> tuple[Feature, ...]:
        self._settled = True
        return tuple(self._feature(column) for column in self.inputs())

    def _feature(self, column: Column) -> Feature:
        use = self.use(column)
        if use.type == "unused":
            return Feature(column.name, "unused", nullable=True)
        if use.as_text and (use.as_number or use.encoded or use.flagged or use.marker is not None):
            raise UnsupportedModelError(
                f"the column {quoted(column.name)} is read both as text and as a category or a number, which is not "
                "supported. Give each use its own copy of the column."
            )
        coded = use.type == "category"
        return Feature(
            name=column.name,
            type=use.type,
            nullable=use.nullable,
            imputed=use.imputed,
            missing_code=None if use.marker is None or use.shared else self.code(column, use.marker),
            categories=tuple(use.categories) if coded else (),
            takes_unseen=coded and use.takes_unseen,
            center=use.center,
            spread=use.spread,
            keeps_none=coded and use.keeps_none,
        )
