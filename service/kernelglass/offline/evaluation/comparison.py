"""Which rows another model answers differently."""

import math
from collections import Counter
from typing import Any, NamedTuple

from kernelglass.model import Model
from kernelglass.offline.evaluation import Report
from kernelglass.offline.scoring.chunks import Answers
from kernelglass.tables.labels import ClassFinder, classes_of

_FIRST_LINES = 20
_MOST_MOVES = 50


class Change(NamedTuple):
    line: int
    before: Any
    now: Any


class _Changes:
    """Tells whether two answers differ. A search's are compared as text, since an id may be 1 or "1"."""

    def differ(self, before: Any, now: Any) -> bool:
        return str(before) != str(now)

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
        self._compared = 0
        self._lines: list[int] = []
        self.changed = Counter[int]()  # by group

    def add(self, ours: Answers, other: Answers, groups: dict[int, int]) -> list[Change]:
        """`groups` has each line's."""
        changes = []
        theirs = dict(zip(other.lines, other.reply.get("predictions", ()), strict=True))
        for line, now in zip(ours.lines, ours.reply.get("predictions", ()), strict=True):
            if line in theirs:
                self._compared += 1
                if self._changes.differ(theirs[line], now):
                    self.changed[groups[line]] += 1
                    self._lines += [line] * (len(self._lines) < _FIRST_LINES)
                    changes.append(Change(line, theirs[line], now))
        return changes

    def report(self) -> Report:
        found: Report = {"compared": self._compared, "changed": self.changed.total(), "first_lines": self._lines}
        return found | self._changes.report(self._compared)
