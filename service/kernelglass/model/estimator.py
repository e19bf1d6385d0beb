"""What the estimator of every family offers to a model."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar, Generic, Literal, NamedTuple, TypeVar

import numpy as np

from kernelglass.core.arrays import BLOCK_VALUES, Dense, Matrix, Vector, blocks
from kernelglass.core.masks import all_true
from kernelglass.model.structures import Structures
from kernelglass.numerics.distances import EUCLIDEAN, Metric
from kernelglass.numerics.search.nearest import TIE, Search

W = TypeVar("W")


@dataclass(frozen=True, kw_only=True)
class Traits:
    """What an estimator takes and gives. Shared code goes by these, and never by an estimator's class."""

    width: int  # of its model space
    class_count: int = 0  # 0 unless it classifies
    scores: bool = False
    probabilities: bool = False
    std: bool = False  # it can say how uncertain a regression's answer is
    examples: Literal["none", "some", "all"] = "none"  # how many of its training rows it keeps
    metric: Metric = EUCLIDEAN  # what "near" means in its model space
    exact: bool = True  # False if an index finds its neighbours, and may miss some
    refuses_negatives: str | None = None  # what in it takes no negative value, in words
    takes_missing: bool = False  # NaN may reach it, and it has its own rule for that
    structures: Structures | None = None  # its kernel and examples, if it takes strings, trees or graphs


@dataclass(slots=True)
class Outcome:
    """What an estimator or an ensemble decides for some points, before it is put in the user's terms."""

    answers: Vector  # positions in the classes, regression values, 1 and -1 for novelty, or the nearest example
    scores: Vector | Dense | None = None
    probabilities: Dense | None = None
    std: Vector | None = None  # only if it was asked for
    neighbors: Dense | None = None  # in a search: the positions of the examples found, nearest first
    distances: Dense | None = None
    lead: Vector | None = None  # under a threshold: how far past it the later class is, in the threshold's measure
    # Masks of the rows where something unusual happened, by the names in `answering`.
    flags: dict[str, Vector] = field(default_factory=dict)

    @staticmethod
    def joined(pieces: list["Outcome"]) -> "Outcome":
        if len(pieces) == 1:
            return pieces[0]
        whole = Outcome(np.concatenate([piece.answers for piece in pieces]))
        for name in ("scores", "probabilities", "std", "neighbors", "distances", "lead"):
            if getattr(pieces[0], name) is not None:
                setattr(whole, name, np.concatenate([getattr(piece, name) for piece in pieces]))
        for flag in {flag for piece in pieces for flag in piece.flags}:
            whole.flags[flag] = np.concatenate([p.flags.get(flag, np.zeros(len(p.answers), bool)) for p in pieces])
        return whole

    def ranking(self) -> Dense:
        """A classifier's lead, or else its scores, or else its probabilities, with a column for each class."""
        numbers = next(each for each in (self.lead, self.scores, self.probabilities) if each is not None)
        return numbers if numbers.ndim == 2 else np.stack([np.zeros_like(numbers), numbers], axis=1)

    def past_boundary(self) -> Vector:
        """How far each answer is past its strongest rival: from the probability where they meet, or in score."""
        numbers = self.ranking() if self.probabilities is None else self.probabilities / 2
        is_answer = np.arange(numbers.shape[1]) == self.answers[:, None]
        return np.where(is_answer, numbers, 0).sum(axis=1) - np.where(is_answer, -np.inf, numbers).max(axis=1)

    def noting_overflow(self, numbers: Dense) -> "Outcome":
        """`numbers` are what the answers were made from, one row for each."""
        finite = np.isfinite(numbers)
        if not all_true(finite):
            self.flags["overflow"] = ~finite.all(axis=1)
        return self


def level_at_the_top(ranking: Dense) -> Vector:
    """A mask of the rows in which two or more classes lead."""
    second, best = np.sort(ranking)[:, -2:].T
    return np.asarray(best - second <= TIE * np.abs(best))


class Trace(NamedTuple, Generic[W]):
    outcome: Outcome
    working: W  # what the answers were made from, such as decision values or neighbours; only its family reads it


class Estimator(Generic[W]):
    """A family writes `traits`, `trace` and `work`, and the members about examples if it keeps any."""

    kind: ClassVar[str]  # the name of its family's folder
    task: str
    examples: Matrix  # in model space; absent if its traits say "none"

    @property
    def traits(self) -> Traits:
        raise NotImplementedError

    def trace(self, points: Matrix, details: bool = True) -> Trace[W]:
        """Every answer is computed here. Without `details`, scores and probabilities may be left out."""
        raise NotImplementedError

    def work(self, explaining: bool) -> int:
        """The most multiply-adds that a point should take."""
        raise NotImplementedError

    def work_on(self, item: Any, explaining: bool, shared_decisions: int = 0) -> int:
        """`work` for one string, tree or graph, if its traits have `structures`, with shares for so many decisions."""
        raise NotImplementedError

    @cached_property
    def block_rows(self) -> int:
        """How many points to trace at a time when the working is not kept."""
        return max(BLOCK_VALUES // max(self.traits.class_count, 1), 1)

    def evaluate(self, points: Matrix, details: bool = True) -> Outcome:
        if points.shape[0] <= self.block_rows:
            return self.trace(points, details).outcome
        pieces = blocks(points.shape[0], 1, self.block_rows)
        return Outcome.joined([self.trace(points[block], details).outcome for block in pieces])

    def outcome_at(self, values: Vector) -> Outcome:
        """What it decides for these scores, if it has scores and two classes."""
        raise NotImplementedError

    def past_boundary(self, points: Matrix) -> Vector | None:
        """In place of `Outcome.past_boundary`, if its label does not turn where scores or probabilities meet."""
        return None

    def look_up(self, points: Matrix, k: int) -> Trace[W]:
        """`trace` with the caller's own k, if its task is search."""
        raise NotImplementedError

    def rows_measured(self, k: int) -> int:
        """How many examples `look_up` is sure to measure directly."""
        return k

    @property
    def usual_count(self) -> int:
        """How many neighbours a point can be expected to have at most."""
        return 0

    def std(self, points: Matrix) -> Vector:
        """The standard deviation of each answer, if its traits have `std`."""
        raise NotImplementedError

    @property
    def std_work(self) -> int:
        """The most multiply-adds that `std` should take for a point."""
        return 0

    def settled(self, points: Matrix, trace: Trace[W], rows: Vector) -> Trace[W]:
        """The trace with `rows` computed again the slow, exact way. Needed only if a fast way rounds differently."""
        return trace

    def close_calls(self, points: Matrix, tolerance: float) -> Vector:
        """A mask of the points where another correct implementation may differ by more than `tolerance`."""
        outcome = self.evaluate(points)
        if not self.traits.class_count:
            return np.zeros(len(outcome.answers), dtype=bool)
        second, best = np.sort(outcome.ranking())[:, -2:].T
        return best - second <= tolerance

    def tied_classes(self, outcome: Outcome) -> Vector:
        """A mask of the answers that the order of the classes settled. `outcome` has its details."""
        return level_at_the_top(outcome.ranking())

    def warm_up(self, point: Matrix) -> None:
        self.evaluate(point)

    def example_answers(self, positions: Vector) -> Vector | None:
        """The class positions or targets of these examples, where the estimator keeps them."""
        return None

    def judge_examples(self, positions: Vector) -> Outcome:
        """The class that it would give each of these examples, which is left out if it would vote for itself."""
        outcome = self.evaluate(self.examples[positions])
        outcome.answers = outcome.ranking().argmax(axis=1)
        return outcome

    def split_points(self) -> tuple[Vector, Vector]:
        """The column and the threshold of each split, if it splits rows as a tree does."""
        return np.zeros(0, dtype=np.intp), np.zeros(0)

    def search_of_all_rows(self) -> Search | None:
        """Its own search of all its training rows, if it has one. The novelty scale then needs no second."""
        return None

    def doubt_about(self, points: Matrix, answers: Vector | None) -> str | None:
        """Why these may not be its training rows. Asked only if it keeps no examples that could be looked up."""
        return "it keeps nothing that they could be checked against"
