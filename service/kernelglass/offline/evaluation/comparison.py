"""Which rows another model answers differently."""

import math
from collections import Counter
from typing import Any

from kernelglass.model import Model
from kernelglass.offline.evaluation import Report
from kernelglass.offline.evaluation.labels import ClassFinder, classes_of
from kernelglass.offline.scoring.chunks import Answers

_FIRST_LINES = 20
_MOST_MOVES = 50


class Comparison:
    """Changes run from the other model's answer to ours."""

    def __init__(self, ours: Model, other: Model) -> None:
        self._task = ours.task
        # One version may have been fitted on 1 and another on "1".
        classes, finder = classes_of(ours), ClassFinder(classes_of(ours), ours.class_codes)
        found = {label: finder.find(label) for label in classes_of(other)}
        for label, code in zip(other.classes, other.class_codes, strict=False):
            if not ours.class_codes and str(label) not in map(str, classes):  # ours may know only the codes
                found[label] = finder.find(code) if code in classes else found[label]
        self._as_ours = {label: classes[position] for label, position in found.items() if position is not None}
        self._compared = 0
        self._lines: list[int] = []
        self._moves = Counter[tuple[Any, Any]]()
        self._total_change = self._largest_change = 0.0
        self.changed = Counter[int]()  # by group

    def add(self, ours: Answers, other: Answers, groups: dict[int, int]) -> None:
        """`groups` has each line's."""
        theirs = dict(zip(other.lines, other.reply.get("predictions", ()), strict=True))
        for line, now in zip(ours.lines, ours.reply.get("predictions", ()), strict=True):
            if line in theirs:
                self._compared += 1
                if self._differs(theirs[line], now):
                    self.changed[groups[line]] += 1
                    self._lines += [line] * (len(self._lines) < _FIRST_LINES)

    def _differs(self, before: Any, now: Any) -> bool:
        if self._task == "search":
            return str(before) != str(now)
        if self._task == "regression":
            self._total_change += abs(now - before)
            self._largest_change = max(self._largest_change, abs(now - before))
            return not math.isclose(before, now, rel_tol=1e-9)
        if differs := self._as_ours.get(before, before) != now:
            self._moves[before, now] += 1
        return differs

    def report(self) -> Report:
        found: Report = {"compared": self._compared, "changed": self.changed.total(), "first_lines": self._lines}
        if self._task == "regression":
            found["mean_change"] = self._total_change / max(self._compared, 1)
            found["largest_change"] = self._largest_change
        elif self._task != "search":
            moves = self._moves.most_common(_MOST_MOVES)
            found["moves"] = [{"from": before, "to": now, "rows": rows} for (before, now), rows in moves]
        return found
