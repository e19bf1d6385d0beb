"""Whose a term is. The terms of the same features make one contribution."""

from collections.abc import Collection

import numpy as np

from kernelglass.arrays import Matrix, Vector, is_sparse
from kernelglass.explain.examples import Entry
from kernelglass.families.additive.estimator import SumOfTerms
from kernelglass.model import MIXED, Member, Model


class Contributors:
    """A contributor is a number: a feature's position; after those, a column that stands alone, which is a word or
    a mix of features; and after those, a combination of several."""

    def __init__(self, model: Model, member: Member, estimator: SumOfTerms, hidden: Collection[str]) -> None:
        self._names, self._member, self._hidden = model.feature_names, member, hidden
        # A redacted text counts as one, since its words would show which of them the training texts had.
        self._by_word = np.array([f.type == "text" and f.name not in hidden for f in model.features] + [True])
        self._combinations: list[tuple[int, ...]] = []
        self._of_term: Vector | None = None
        if estimator.term_columns is not None:
            of_column = self._of_columns(np.arange(len(member.owners))).tolist()
            each = [tuple(sorted({of_column[column] for column in own})) for own in estimator.term_columns]
            self._combinations = list(dict.fromkeys(own for own in each if len(own) != 1))
            places = {own: len(self._names) + len(of_column) + at for at, own in enumerate(self._combinations)}
            self._of_term = np.array([places[own] if own in places else own[0] for own in each], dtype=np.intp)

    def _of_columns(self, columns: Vector) -> Vector:
        owners = self._member.owners[columns]
        return np.where(self._by_word[owners], len(self._names) + columns, owners)

    def totals(self, terms: Matrix) -> tuple[Vector, Vector]:
        """From one row of terms, the contributors and what each adds."""
        which, values = (terms.indices, terms.data) if is_sparse(terms) else (np.arange(terms.shape[1]), terms[0])
        each = self._of_columns(which) if self._of_term is None else self._of_term[which]
        if (each[1:] > each[:-1]).all():
            return each, values
        contributors, places = np.unique(each, return_inverse=True)
        return contributors, np.bincount(places, values)

    def describe(self, contributor: int) -> Entry:
        count, owners = len(self._names), self._member.owners
        if contributor < count:
            return {"features": [self._names[contributor]]}
        if (column := contributor - count) >= len(owners):
            parts = [self.describe(each) for each in self._combinations[column - len(owners)]]
            return {"features": list(dict.fromkeys(name for each in parts for name in each["features"]))}
        if owners[column] != MIXED:
            return {"features": [self._names[owners[column]]], "word": self._member.column_names[column]}
        # A mixed column's own name may hold a category.
        return {"features": [], "column": f"column {column}" if self._hidden else self._member.column_names[column]}
