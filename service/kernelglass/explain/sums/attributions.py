"""Exact Shapley values of a sum. A term of one player is all its own, and a term of several is a small game."""

import numpy as np

from kernelglass.core.arrays import DIRECT_COST, Matrix, Vector, blocks, dense
from kernelglass.core.checkpoints import checked
from kernelglass.errors import Fault, InvalidInputError
from kernelglass.explain.baseline import Baseline, baseline_of, default_rows
from kernelglass.explain.examples import Entry
from kernelglass.explain.players import Players
from kernelglass.explain.request import Request
from kernelglass.model import MIXED, Model
from kernelglass.model.pipeline import OVERFLOW
from kernelglass.model.sums import SumOfTerms
from kernelglass.numerics.shapley import MOST_ENUMERATED, coalitions


def work(model: Model, baseline_rows: int | None) -> int:
    total = 0
    for estimator in model.estimators(SumOfTerms):
        games = sum(2 ** min(len(own), MOST_ENUMERATED) for own in estimator.term_columns or () if len(own) > 1)
        total += estimator.work(explaining=True) + games * estimator.width * len(estimator.intercepts)
    return DIRECT_COST * total * (baseline_rows or default_rows(model))


def attributor(request: Request, number: int) -> "Attributor | None":
    model = request.model
    estimator = model.estimators(SumOfTerms)[number]
    if any(len(own) > MOST_ENUMERATED for own in estimator.term_columns or ()):
        request.unavailable(f"attributions: a term of this model depends on more than {MOST_ENUMERATED} columns.")
        return None
    if (baseline := baseline_of(request, number)).points.shape[0]:
        if shows_redacted(request, number, baseline):
            request.unavailable('attributions: they would show the baseline\'s redacted values. Give "baseline".')
            return None
        return Attributor(request, number, baseline)
    if estimator.zero_is_baseline:
        return Attributor(request, number, Baseline("zero", np.zeros((1, estimator.width))))
    request.unavailable("attributions: there is nothing to compare with. Send a baseline, or attach the training data.")
    return None


def shows_redacted(request: Request, number: int, baseline: Baseline) -> bool:
    """One feature's mean over all rows is no row's value. Its mean product with a rare category can be."""
    if not request.hidden or request.baseline is not None:
        return False
    return not baseline.mean_of or MIXED in request.model.members[number].owners


class Attributor:
    """For one estimator of the model."""

    def __init__(self, request: Request, number: int, baseline: Baseline) -> None:
        model = request.model
        self._estimator = estimator = model.estimators(SumOfTerms)[number]
        self._players = players = Players(model, model.members[number], request.hidden)
        self._baseline = baseline
        self._baseline_values = estimator.values(baseline.points).mean(axis=0)
        self._mean_terms: dict[int, Vector] = {}
        self._of_term = players.of_column
        self._shared: dict[int, Vector] = {}  # the players of each term that has several
        if estimator.term_columns is not None:
            each = [np.unique(players.of_column[list(own)]) for own in estimator.term_columns]
            self._of_term = np.array([own[0] for own in each], dtype=np.intp)
            self._shared = {term: own for term, own in enumerate(each) if len(own) > 1}

    def of(self, point: Matrix, which: int) -> Entry:
        estimator, players, rows = self._estimator, self._players, self._baseline.points.shape[0]
        if which not in self._mean_terms:
            self._mean_terms[which] = estimator.varying_terms(self._baseline.points, which).sum(axis=0) / rows
        changes = dense(estimator.varying_terms(point, which))[0] - self._mean_terms[which]
        changes[list(self._shared)] = 0
        values = np.bincount(self._of_term, changes, players.count)
        for term, own in checked(self._shared.items()):
            values[own] += self._shares(dense(point)[0], which, term, own)
        if not np.isfinite(values).all() or not np.isfinite(self._baseline_values[which]):
            raise InvalidInputError([Fault(None, "attributions", OVERFLOW)])
        playing = np.flatnonzero(values)
        return {
            "method": "shapley",
            "exact": True,
            "space": players.space,
            "baseline": self._baseline.entry(self._baseline_values[which]),
            "values": players.named(playing, values[playing]),
        }

    def _shares(self, x: Vector, which: int, term: int, own: Vector) -> Vector:
        members, weights = coalitions(len(own))
        present = members @ (own[:, None] == self._players.of_column) > 0  # [coalition, column]
        worths, rows = np.zeros(len(members)), self._baseline.points.shape[0]
        for block in blocks(rows, present.size):
            mixed = np.where(present, x, dense(self._baseline.points[block])[:, None]).reshape(-1, len(x))
            worths += self._estimator.term(mixed, which, term).reshape(-1, len(members)).sum(axis=0)
        return weights @ worths / rows
