"""From an instance towards training rows of another class, then back as far as the new label holds."""

import numpy as np

from kernelglass.arrays import Dense, Vector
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
        if self._judge(self._start[None])[0][0]:
            return self._start
        donors = self._donors(self._rules.allowed(pool, self._start))
        found = [self._draw_back(self._drop_needless(self._copy_from(donor))) for donor in donors]
        costs = [self._rules.costs(row, self._original) for row in found]
        return (
            found[min(range(len(found)), key=lambda at: (np.count_nonzero(costs[at]), costs[at].sum()))]
            if found
            else None
        )

    def _donors(self, pool: Dense) -> Dense:
        """The nearest rows that get a wanted class."""
        ordered = pool[np.argsort(self._rules.costs(pool, self._start).sum(axis=1), kind="stable")]
        ordered = ordered[: self._judge.rows_left // 2]
        donors, tried = ordered[:0], 0
        while len(donors) < _DONORS and tried < len(ordered):
            batch = ordered[tried : 2 * tried + 32]
            donors, tried = np.concatenate([donors, batch[self._judge(batch)[0]]]), tried + len(batch)
        return donors[:_DONORS]

    def _differences(self, row: Vector, other: Vector) -> Vector:
        """The features in which they differ, the largest difference first."""
        costs = self._rules.costs(row, other)
        return np.argsort(-costs, kind="stable")[: np.count_nonzero(costs)]

    def _copy_from(self, donor: Vector) -> Vector:
        """Copies the donor's most helpful features across until the label flips."""
        current, copied = self._start.copy(), 0
        while self._judge.rows_left > 4 * len(features := self._differences(donor, current)) > 0:
            trials = _with_each(current, features, donor)
            succeeds, progress = self._judge(trials)
            if succeeds.any():
                return trials[np.flatnonzero(succeeds)[-1]]
            # Ever larger steps keep wide models within the budget.
            chosen = features[np.argsort(-progress, kind="stable")[: 1 + copied // 2]]
            current[chosen], copied = donor[chosen], copied + len(chosen)
        return self._shortest_run(self._start, self._differences(donor, self._start), donor)

    def _shortest_run(self, base: Vector, features: Vector, source: Vector) -> Vector:
        """`base` with as few of the first `features` taken from `source` as halving finds. With all it succeeds."""
        failing, working, best = 0, len(features), source
        while working - failing > 1:
            middle, trial = (failing + working) // 2, base.copy()
            trial[features[:middle]] = source[features[:middle]]
            if self._judge(trial[None])[0][0]:
                working, best = middle, trial
            else:
                failing = middle
        return best

    def _drop_needless(self, row: Vector) -> Vector:
        while len(features := self._differences(row, self._start)[: self._judge.rows_left]) > 1:
            trials = _with_each(row, features, self._start)
            succeeds, progress = self._judge(trials)
            if not succeeds.any():
                break
            needless = features[np.argsort(np.where(succeeds, -progress, np.inf), kind="stable")[: succeeds.sum()]]
            # Each can go alone. Let as many go together as will.
            runs = np.tile(row, (len(needless), 1))
            runs[:, needless] = np.where(np.tri(len(needless), dtype=bool), self._start[needless], row[needless])
            row = runs[np.flatnonzero(np.append(True, self._judge(runs[1:])[0]))[-1]]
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
                first = np.append(self._judge(trials)[0], True).argmax()
                row[feature] = np.append(grid, row[feature])[first]
                failing = grid[first - 1] if first else failing
        return row


def _with_each(row: Vector, features: Vector, source: Vector) -> Dense:
    """For each feature a copy of the row, with that one value from `source`."""
    trials = np.tile(row, (len(features), 1))
    trials[np.arange(len(features)), features] = source[features]
    return trials
