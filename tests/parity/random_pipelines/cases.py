"""From a seed to a fitted pipeline, its training data, and rows to ask it."""

from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline, make_union

from tests.parity.random_pipelines import catalog, tables
from tests.parity.random_pipelines.tables import ROWS, pick


@dataclass
class Case:
    estimator: Any
    training: pd.DataFrame
    queries: pd.DataFrame
    named: bool

    def as_fitted(self, table):
        """A copy, since a step may overwrite it."""
        return table.copy() if self.named else table.to_numpy(copy=True)


def imputers(random, group):
    made = []
    for marker in group.markers:
        if not group.categorical:
            made.append(pick(random, *catalog.NUMBER_IMPUTERS)(random).set_params(missing_values=marker))
        elif random.random() < 0.7:  # or else an encoder takes a gap for a category
            marker = pick(random, None, np.nan, np.nan) if marker is None else marker
            made.append(SimpleImputer(missing_values=marker, strategy=pick(random, "most_frequent", "constant")))
    return made


def number_steps(random, most):
    def step():
        return pick(random, *catalog.NUMBER_STEPS)(random)

    def union():
        weights = pick(random, None, {"passthrough": 0.5})
        branches = random.permutation(np.array([step(), pick(random, step(), "passthrough")], dtype=object))
        return make_union(*branches).set_params(transformer_weights=weights)

    return [union() if random.random() < 0.15 else step() for _ in range(random.integers(most + 1))]


def steps_for(random, group):
    if group.categorical:
        return [*imputers(random, group), pick(random, *catalog.ENCODERS)(random)]
    before = number_steps(random, 1) if random.random() < 0.15 else []
    return [*before, *imputers(random, group), *number_steps(random, 2)]


def preprocessing(random):
    if random.random() < 0.35:
        group = tables.numbers(random, "n", least=2)
        return group.table, steps_for(random, group), random.random() < 0.5
    groups = [pick(random, tables.numbers, tables.categories)(random, stem) for stem in "abc"[: random.integers(1, 4)]]
    groups.append(tables.numbers(random, "n"))
    branches = [(make_pipeline(*steps_for(random, group) or ["passthrough"]), list(group.table)) for group in groups]
    columns = make_column_transformer(*branches, sparse_threshold=pick(random, 0, 0.3, 1))
    return pd.concat([group.table for group in groups], axis=1), [columns, *number_steps(random, 1)], True


def draw(random):
    table, steps, named = preprocessing(random)
    task, make = pick(random, *catalog.ESTIMATORS)
    wrappers = [wrap for own_task, wrap in catalog.WRAPPERS if own_task == task]
    place = pick(random, "nowhere", "nowhere", "nowhere", "inside", "outside") if wrappers else "nowhere"
    last = pick(random, *wrappers)(random, make(random)) if place == "inside" else make(random)
    estimator = make_pipeline(*steps, last)
    if place == "outside":
        estimator = pick(random, *wrappers)(random, estimator)
    return Case(estimator, table[:ROWS], table[ROWS:], named), tables.targets(random, task)


def fitted_case(seed):
    """Draws until scikit-learn can fit what was drawn."""
    for attempt in count():
        case, targets = draw(np.random.default_rng([seed, attempt]))
        try:
            case.estimator.fit(case.as_fitted(case.training), targets)
            case.estimator.predict(case.as_fitted(case.training[:2]))
        except (ValueError, TypeError, IndexError, AttributeError):
            continue
        return case
