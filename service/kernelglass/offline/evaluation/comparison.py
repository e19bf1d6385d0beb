"""Which rows two models both answer, and which of those they answer differently."""

import math
from collections import Counter
from typing import Any, NamedTuple

import numpy as np

from kernelglass.core.arrays import Vector
from kernelglass.model import Model
from kernelglass.offline.evaluation import Report
from kernelglass.offline.scoring.chunks import Answers
from kernelglass.tables.labels import ClassFinder, classes_of

_FIRST_LINES = 20
_MOST_MOVES = 50
_NOT_BY_ROW = ("classes", "warnings")  # the other lists of a reply have an entry for each row


class Change(NamedTuple):
    line: int
    before: Any
    now: Any


class _Changes:
    """Tells whether two answers differ. A search's are compared as text, since an id may be 1 or "1"."""

    def differ(self, before: Any, now: Any) -> bool:
        return str(before) != str(now)

    def align(self, ours: Vector, theirs: Vector) -> None:
        """Makes the two models' readings of the same labels agree."""

    def report(self, compared: int) -> Report:
        return {}


class _AmountChanges(_Changes):
    def __init__(self) -> None:
        self._total = self._largest = 0.0

    def differ(self, before: Any, now: Any) -> bool:
        self._total += abs(now - before)
        self._largest = max(self._largest, abs(now - before))
        return not math.isclose(before, now, rel_tol=1e-9)

    def report(self, compared: int) -> Report:
        return {"mean_change": self._total / max(compared, 1), "largest_change": self._largest}


class _LabelChanges(_Changes):
    def __init__(self, ours: Model, other: Model) -> None:
        # One version may have been fitted on 1 and another on "1".
        classes, finder = classes_of(ours), ClassFinder(classes_of(ours), ours.class_codes)
        found = {label: finder.find(label) for label in classes_of(other)}
        for label, code in zip(other.classes, other.class_codes, strict=False):
            if not ours.class_codes and str(label) not in map(str, classes):  # ours may know only the codes
                found[label] = finder.find(code) if code in classes else found[label]
        self._as_ours = {label: classes[position] for label, position in found.items() if position is not None}
        self._moves = Counter[tuple[Any, Any]]()
        self._their_count = len(found)
        self._their_positions = {position: theirs for theirs, position in enumerate(found.values())}

    def align(self, ours: Vector, theirs: Vector) -> None:
        # The labels may be our names for classes that the other knows only by their codes.
        for row in np.flatnonzero(theirs >= self._their_count):
            theirs[row] = self._their_positions.get(ours[row], theirs[row])
        # A label such as "None" may be a class of one model, and a gap to the other.
        gaps = np.isnan(ours) | np.isnan(theirs)
        ours[gaps] = theirs[gaps] = np.nan

    def differ(self, before: Any, now: Any) -> bool:
        if self._as_ours.get(before, before) == now:
            return False
        self._moves[before, now] += 1
        return True

    def report(self, compared: int) -> Report:
        moves = self._moves.most_common(_MOST_MOVES)
        return {"moves": [{"from": before, "to": now, "rows": rows} for (before, now), rows in moves]}


def _changes_between(ours: Model, other: Model) -> _Changes:
    if ours.task_type.has_boundary:
        return _LabelChanges(ours, other)
    return _AmountChanges() if ours.task_type.has_target else _Changes()


class Comparison:
    """Changes run from the other model's answer to ours."""

    def __init__(self, ours: Model, other: Model) -> None:
        self._changes = _changes_between(ours, other)
        self.align = self._changes.align
        self.compared = 0
        self._lines: list[int] = []
        self.changed = Counter[int]()  # by group

    def add(self, ours: Answers, other: Answers, groups: Vector) -> list[Change]:
        """All three are for the same rows."""
        pairs = map(Change, ours.lines, other.reply["predictions"], ours.reply["predictions"])
        changes = []
        for pair, group in zip(pairs, groups.tolist(), strict=True):
            if self._changes.differ(pair.before, pair.now):
                self.changed[group] += 1
                changes.append(pair)
        self.compared += len(ours.lines)
        self._lines += [change.line for change in changes[: _FIRST_LINES - len(self._lines)]]
        return changes

    def report(self) -> Report:
        found: Report = {"rows": self.compared, "compared": self.compared}
        found |= {"changed": self.changed.total(), "first_lines": self._lines}
        return found | self._changes.report(self.compared)


def on_same_rows(ours: Answers, other: Answers) -> tuple[Answers, Answers]:
    """A model that refuses the hard rows must not be scored on an easier file."""
    shared = set(ours.lines) & set(other.lines)
    return _only(ours, shared), _only(other, shared)


def _only(answers: Answers, lines: set[int]) -> Answers:
    kept = [row for row, line in enumerate(answers.lines) if line in lines]
    if len(kept) == len(answers.lines):
        return answers
    reply = dict(answers.reply)
    for name, values in answers.reply.items():
        if isinstance(values, list) and name not in _NOT_BY_ROW:
            reply[name] = [values[row] for row in kept]
    return answers._replace(reply=reply, lines=[answers.lines[row] for row in kept])
