"""What every kernel over strings, trees or graphs gives: reading a value, an index of examples, and a table of weights.

An *item* is a value that has been read. A kernel implements the `raw` methods, and normalising is done here.
"""

from collections.abc import Sequence
from dataclasses import fields
from typing import Any, ClassVar, Literal, NamedTuple, Self

import numpy as np

from kernelglass.core.arrays import Dense, Vector
from kernelglass.core.checkpoints import checked
from kernelglass.core.parts import require

PATTERNS_LISTED = 10
_SHARES_COST = 4  # one sum's shares, in passes through the table


class UnfitValueError(ValueError):
    """A value that a kernel cannot take. The message is a clause, such as "has 3 letters, but ...", with the place."""


class KernelOptionError(ValueError):
    """A kernel's name or option is wrong."""


class Shares(NamedTuple):
    parts: Vector  # one number for each letter or node
    patterns: list[tuple[str, float]]  # the weightiest first


class StructuredKernel:
    """A part whose fields are its options. They have no defaults of their own, so that all of them are stored."""

    name: ClassVar[str]
    type: ClassVar[Literal["string", "tree", "graph"]]
    defaults: ClassVar[dict[str, Any]] = {}  # of every option but `normalize`
    searched: ClassVar[dict[str, tuple[Any, ...]]] = {}  # the main option, with the values that a search tries
    normalize: bool

    def options(self) -> dict[str, Any]:
        """What `kernel_from` takes back."""
        values = {field.name: getattr(self, field.name) for field in fields(self)}  # type: ignore[arg-type]
        return {"name": self.name} | {option: value for option, value in values.items() if value is not None}

    def check_options(self) -> None:
        """Raise KernelOptionError if an option has the wrong type or is out of range."""

    def check(self) -> None:
        try:
            self.check_options()
        except KernelOptionError as error:
            require(False, str(error).rstrip("."))

    def fitted_to(self, items: Sequence[Any]) -> Self:
        """With what depends on the training data filled in. Call it before `index`, and read later values with it."""
        return self

    def read(self, value: Any) -> Any:
        """The item for a user's value, or UnfitValueError. All limits are checked here."""
        raise NotImplementedError

    def read_all(self, values: Sequence[Any]) -> list[Any]:
        """`read` for a batch, perhaps quicker. After UnfitValueError, `read` tells which values are at fault."""
        return [self.read(value) for value in checked(values)]

    def text(self, item: Any) -> str:
        """The form in which an example is stored. `read` takes it back."""
        raise NotImplementedError

    def shown(self, item: Any) -> Any:
        """The item's JSON value in replies."""
        return self.text(item)

    def work(self, item: Any) -> int:
        """About how many direct steps it takes to go through the item once."""
        raise NotImplementedError

    def index(self, examples: Sequence[Any]) -> "Index":
        raise NotImplementedError


class Index:
    """The examples, arranged to be compared with any item. A part for the compiled cache only."""

    kernel: StructuredKernel
    own: Vector  # each example's K(x, x) before normalising

    def raw_values(self, items: Sequence[Any]) -> tuple[Dense, Vector]:
        """A new matrix of K for each item and example, and each item's K(x, x), all before normalising."""
        raise NotImplementedError

    def raw_table(self, weights: Dense) -> "Table":
        """The table for weights that are already divided by the examples' norms."""
        raise NotImplementedError

    def work(self, item: Any) -> int:
        """About how many direct steps `values` takes for the item."""
        return self.kernel.work(item) + len(self.own)

    def values(self, items: Sequence[Any]) -> Dense:
        """K for each item and example."""
        return self._values_and_own(items)[0]

    def distances(self, items: Sequence[Any]) -> Dense:
        """sqrt(K(x, x) + K(z, z) - 2 K(x, z)) for each item and example."""
        values, own = self._values_and_own(items)
        both = 2.0 if self.kernel.normalize else own[:, None] + self.own
        return np.sqrt(np.maximum(both - 2 * values, 0.0))

    def table(self, weights: Dense) -> "Table":
        """`weights` has a row for each example, and a column for each sum."""
        weights = np.asarray(weights, dtype=np.float64)
        return self.raw_table(weights / np.sqrt(self.own)[:, None] if self.kernel.normalize else weights)

    def _values_and_own(self, items: Sequence[Any]) -> tuple[Dense, Vector]:
        values, own = self.raw_values(items)
        if self.kernel.normalize:
            for row, norm in zip(values, own, strict=True):
                # One root of the product gives exactly 1 for a copy of an example. Two roots cannot overflow.
                with np.errstate(over="ignore"):
                    product = norm * self.own
                safe = np.isfinite(product) & (product > np.finfo(np.float64).tiny)
                row /= np.sqrt(product) if safe.all() else np.sqrt(norm) * np.sqrt(self.own)
        return values, own


class Table:
    """Weighted sums of K over the examples. A part for the compiled cache only."""

    kernel: StructuredKernel

    def raw_sums(self, items: Sequence[Any]) -> tuple[Dense, Vector]:
        """Each item's sums, and its K(x, x), before normalising. The latter is used only with `normalize`."""
        raise NotImplementedError

    def raw_shares(self, item: Any, column: int, count: int) -> tuple[Shares, float]:
        """The shares with at most `count` patterns, and the item's K(x, x), before normalising."""
        raise NotImplementedError

    def work(self, item: Any) -> int:
        """About how many direct steps `sums` takes for the item."""
        return self.kernel.work(item)

    def shares_work(self, item: Any) -> int:
        """Likewise for `shares`."""
        return _SHARES_COST * self.work(item)

    def sums(self, items: Sequence[Any]) -> Dense:
        """`index.values(items) @ weights`"""
        sums, own = self.raw_sums(items)
        return sums / np.sqrt(own)[:, None] if self.kernel.normalize else sums

    def shares(self, item: Any, column: int, count: int = PATTERNS_LISTED) -> Shares:
        """What each letter or node adds to one of the item's sums, and the `count` weightiest patterns."""
        (parts, patterns), own = self.raw_shares(item, column, count)
        norm = float(np.sqrt(own)) if self.kernel.normalize else 1.0
        return Shares(parts / norm, [(pattern, float(value) / norm) for pattern, value in patterns])


def weightiest(values: Vector, count: int) -> Vector:
    """The positions of the `count` values that are farthest from 0, without zeros. Of equals, the first wins."""
    order = np.argsort(-np.abs(values), kind="stable")[:count]
    return order[values[order] != 0]


def check_whole(kernel: StructuredKernel, option: str, lowest: int, highest: int) -> None:
    value = getattr(kernel, option)
    if type(value) is not int or not lowest <= value <= highest:
        raise KernelOptionError(
            f"The option {option} of the kernel {kernel.name} must be a whole number from {lowest} to {highest:,}, "
            f"not {value!r}."
        )


def check_decay(kernel: StructuredKernel) -> None:
    value = kernel.decay  # type: ignore[attr-defined]
    if type(value) not in (int, float) or not 0 < value <= 1:
        raise KernelOptionError(
            f"The option decay of the kernel {kernel.name} must be a number above 0 and at most 1, not {value!r}."
        )
