"""From an instance towards training rows of another class, then back as far as the new label holds."""

import numpy as np

from kernelglass.core.arrays import Dense, Vector
from kernelglass.explain.counterfactual.judge import Judge
from kernelglass.explain.counterfactual.rules import Rules

_DONORS = 3
_GRID = 12
_NARROWINGS = 3


class Walk:
    """Deterministic. Every step keeps a row that the judge has accepted, so running out of budget loses nothing."""

    def __init__(self, judge: Judge, rules: Rules, original: Vector) -> None:
        self._judge, self._rules, self._original = judge, rules, original
        self._start = rules.allowed(original, original)  # the bounds may force some changes

    def best(self, pool: Dense) -> Vector | None:
        if self._ask(self._start[None])[0][0]:
            return self._start
        donors = self._donors(self._rules.mended(self._rules.allowed(pool, self._start), self._start))
        found = [self._draw_back(self._drop_needless(self._copy_from(donor))) for donor in donors]
        return min(found, key=self._size_of_change, default=None)

    def _ask(self, rows: Dense) -> tuple[Vector, Vector]:
        succeeds, progress = self._judge(rows)
        return succeeds & self._rules.possible(rows, self._original), progress

    def _size_of_change(self, row: Vector) -> tuple[int, float]:
        return len(self._differences(row, self._original)), self._rules.costs(row, self._original).sum()

    def _donors(self, pool: Dense) -> Dense:
        """The nearest rows that get a wanted class."""
        ordered = pool[np.argsort(self._rules.costs(pool, self._start).sum(axis=1), kind="stable")]
        ordered = ordered[: self._judge.rows_left // 2]
        donors, tried = ordered[:0], 0
        while len(donors) < _DONORS and tried < len(ordered):
            batch = ordered[tried : 2 * tried + 32]
            donors, tried = np.concatenate([donors, batch[self._ask(batch)[0]]]), tried + len(batch)
        return donors[:_DONORS]

    def _differences(self, row: Vector, other: Vector) -> Vector:
        """The features in which they differ, the largest difference first. One dummy stands for its whole group."""
        costs = np.zeros(len(row))
        np.maximum.at(costs, self._rules.units, self._rules.costs(row, other))
        return np.argsort(-costs, kind="stable")[: np.count_nonzero(costs)]

    def _with(self, row: Vector, features: Vector, source: Vector) -> Vector:
        return np.where(np.isin(self._rules.units, features), source, row)

    def _with_each(self, row: Vector, features: Vector, source: Vector) -> Dense:
        """For each feature a copy of the row, with that one from `source`."""
        return np.where(self._rules.units == features[:, None], source, row)

    def _copy_from(self, donor: Vector) -> Vector:
        """Copies the donor's most helpful features across until the label flips."""
        current, copied = self._start.copy(), 0
        while self._judge.rows_left > 4 * len(features := self._differences(donor, current)) > 0:
            trials = self._with_each(current, features, donor)
            succeeds, progress = self._ask(trials)
            if succeeds.any():
                return trials[np.flatnonzero(succeeds)[-1]]
            # Ever larger steps keep wide models within the budget.
            chosen = features[np.argsort(-progress, kind="stable")[: 1 + copied // 2]]
            current, copied = self._with(current, chosen, donor), copied + len(chosen)
        return self._shortest_run(self._start, self._differences(donor, self._start), donor)

    def _shortest_run(self, base: Vector, features: Vector, source: Vector) -> Vector:
        """`base` with as few of the first `features` taken from `source` as halving finds. With all it succeeds."""
        failing, working, best = 0, len(features), source
        while working - failing > 1:
            middle = (failing + working) // 2
            trial = self._with(base, features[:middle], source)
            if self._ask(trial[None])[0][0]:
                working, best = middle, trial
            else:
                failing = middle
        return best

    def _drop_needless(self, row: Vector) -> Vector:
        while len(features := self._differences(row, self._start)[: self._judge.rows_left]) > 1:
            trials = self._with_each(row, features, self._start)
            succeeds, progress = self._ask(trials)
            if not succeeds.any():
                break
            needless = features[np.argsort(np.where(succeeds, -progress, np.inf), kind="stable")[: succeeds.sum()]]
            # Each can go alone. Let as many go together as will.
            runs = np.where(np.logical_or.accumulate(self._rules.units == needless[:, None]), self._start, row)
            row = runs[np.flatnonzero(np.append(True, self._ask(runs[1:])[0]))[-1]]
        return row

    def _draw_back(self, row: Vector) -> Vector:
        """Moves each changed number as near to its first value as the new label allows."""
        rules, row = self._rules, row.copy()
        for feature in self._differences(row, self._start):
            failing, scale = self._start[feature], rules.scales[feature]
            for _ in range(_NARROWINGS if rules.numeric[feature] and not np.isnan(failing) else 0):
                grid = np.round(np.linspace(failing, row[feature], _GRID + 1)[1:-1] * scale) / scale + 0.0
                grid = grid[(grid - failing) * (row[feature] - grid) > 0]
                trials = np.tile(row, (len(grid), 1))
                trials[:, feature] = grid
                first = np.append(self._ask(trials)[0], True).argmax()
                row[feature] = np.append(grid, row[feature])[first]
                failing = grid[first - 1] if first else failing
        return row
