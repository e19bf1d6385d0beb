"""Whose a term is. The terms of the same features make one contribution."""

from collections.abc import Collection
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np

from kernelglass.core.arrays import Matrix, Vector, is_sparse
from kernelglass.explain.examples import Entry
from kernelglass.model import MIXED, Member, Model
from kernelglass.model.sums import SumOfTerms


class Contributors:
    """A contributor is a number: a feature's position; after those, a column that stands alone, which is a word or
    a mix of features; and after those, a combination of several."""

    def __init__(self, model: Model, member: Member, estimator: SumOfTerms, hidden: Collection[str]) -> None:
        self._names, self._hidden = model.feature_names, hidden
        self._owners, self._column_names = member.owners, member.column_names
        # A redacted text counts as one, since its words would show which of them the training texts had.
        self._by_word = np.array([f.type == "text" and f.name not in hidden for f in model.features] + [True])
        # The features of each contributor that is no column of its own.
        self._plain: dict[int, tuple[str, ...]] = dict(enumerate(zip(self._names)))
        self._of_term: Vector | None = None
        if estimator.term_columns is not None:
            of_column = self._of_columns(np.arange(len(member.owners))).tolist()
            each = [tuple(sorted({of_column[column] for column in own})) for own in estimator.term_columns]
            several = list(dict.fromkeys(own for own in each if len(own) != 1))
            places = {own: len(self._names) + len(of_column) + at for at, own in enumerate(several)}
            self._plain |= {place: self._features_of(own) for own, place in places.items()}
            self._of_term = np.array([places[own] if own in places else own[0] for own in each], dtype=np.intp)

    def _features_of(self, contributors: tuple[int, ...]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for each in contributors for name in self.describe(each)["features"]))

    def _of_columns(self, columns: Vector) -> Vector:
        owners = self._owners[columns]
        return np.where(self._by_word[owners], len(self._names) + columns, owners)

    def totals(self, terms: Matrix) -> tuple[Vector, Vector]:
        """From one row of terms, the contributors and what each adds."""
        if is_sparse(terms):
            (contributors, places), values = self._grouped(terms.indices), terms.data
        else:
            (contributors, places), values = self._all_grouped, terms[0]
        return contributors, values if places is None else np.bincount(places, values)

    @cached_property
    def _all_grouped(self) -> tuple[Vector, Vector | None]:
        return self._grouped(np.arange(len(self._owners if self._of_term is None else self._of_term)))

    def _grouped(self, terms: Vector) -> tuple[Vector, Vector | None]:
        """The contributors of these terms, and each term's place among them, unless each term is one."""
        each = self._of_columns(terms) if self._of_term is None else self._of_term[terms]
        return (each, None) if (each[1:] > each[:-1]).all() else np.unique(each, return_inverse=True)

    def entries(self, contributors: Vector, amounts: Vector) -> list[Entry]:
        """As a reply lists them."""
        plain = self._plain
        return [
            {"features": [*plain[each]], "value": amount} if each in plain else {**self.describe(each), "value": amount}
            for each, amount in zip(contributors.tolist(), amounts.tolist(), strict=True)
        ]

    def describe(self, contributor: int) -> Entry:
        if contributor in self._plain:
            return {"features": [*self._plain[contributor]]}
        column, owners = contributor - len(self._names), self._owners
        if owners[column] != MIXED:
            return {"features": [self._names[owners[column]]], "word": self._column_names[column]}
        # A mixed column's own name may hold a category.
        return {"features": [], "column": f"column {column}" if self._hidden else self._column_names[column]}


_KEPT: WeakKeyDictionary[Model, dict[tuple[int, frozenset[str]], Contributors]] = WeakKeyDictionary()


def contributors_of(model: Model, number: int, hidden: Collection[str]) -> Contributors:
    """Kept as long as the model is, since with many terms they take longer to set up than a row takes to explain."""
    kept, key = _KEPT.setdefault(model, {}), (number, frozenset(hidden))
    if key not in kept:
        kept[key] = Contributors(model, model.members[number], model.estimators(SumOfTerms)[number], hidden)
    return kept[key]
