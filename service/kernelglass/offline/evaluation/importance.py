"""Which features matter overall: how far the model's output moves when one is shuffled among the file's rows."""

import numpy as np

from kernelglass.core.arrays import Dense, Vector
from kernelglass.core.progress import progress
from kernelglass.inputs.batch import Batch
from kernelglass.inputs.refusals import without_refused
from kernelglass.model import Model
from kernelglass.model.answering import evaluate
from kernelglass.model.estimator import Outcome
from kernelglass.model.lookup import chosen_k
from kernelglass.offline.evaluation import Report, UnavailableError

_FEWEST_ROWS, _MOST_ROWS = 30, 2000
_WORK = 5 * 10**10  # multiply-adds: some seconds
_WORK_A_VALUE = 200  # of copying and preprocessing


def importance_of(model: Model, batch: Batch) -> Report:
    columns = [j for j, feature in enumerate(model.features) if feature.type != "unused"]
    if len(columns) == 1:
        raise UnavailableError("the model has a single feature. Explain a row to see which parts of it matter.")
    if len(batch) < 2:
        raise UnavailableError("it takes two rows or more to shuffle a feature.")
    affordable = _WORK // (len(columns) * (model.work(False) + _WORK_A_VALUE * model.pipeline.values_each))
    if affordable * 10 < _FEWEST_ROWS:
        raise UnavailableError(f"shuffling each of this model's {len(columns):,} features would take too long.")
    count = int(np.clip(affordable, _FEWEST_ROWS, _MOST_ROWS))
    # A short file's rows each meet several others, which steadies the result.
    rows = np.arange(min(count, 20 * len(batch))) % len(batch)
    donors = np.random.default_rng(0).integers(len(batch), size=len(rows))
    values = batch.values[rows]
    usual = _outcome(model, batch, values)
    measure = _measure_for(model, usual)
    found = {}
    for done, column in enumerate(columns):
        progress("Importance", done, len(columns))
        shuffled = values.copy()
        shuffled[:, column] = batch.values[donors, column]
        found[model.feature_names[column]] = _mean_move(model, batch, shuffled, usual, measure)
    ordered = dict(sorted(found.items(), key=lambda item: -item[1]))
    return {"importance": ordered, "importance_details": {"of": measure, "rows": min(len(rows), len(batch))}}


def _outcome(model: Model, batch: Batch, values: Dense) -> Outcome:
    return evaluate(model, Batch(values, batch.texts), k=chosen_k(model, None))


def _measure_for(model: Model, outcome: Outcome) -> str:
    if outcome.neighbors is not None:
        return "neighbors"
    if model.task == "classification" and outcome.probabilities is not None:
        return "probabilities"
    return "answers" if outcome.scores is None else "scores"


def _mean_move(model: Model, batch: Batch, shuffled: Dense, usual: Outcome, measure: str) -> float:
    """A mixed row that the model refuses, such as one with no neighbour in its radius, is left out."""
    outcome, kept, _ = without_refused(lambda rows: _outcome(model, batch, shuffled[rows]), len(shuffled))
    if outcome is None:
        return 0.0
    return float(_moves(getattr(usual, measure)[kept], getattr(outcome, measure), measure).mean())


def _moves(before: Dense, after: Dense, measure: str) -> Vector:
    if measure == "neighbors":
        return np.array([np.isin(old, new, invert=True).mean() for old, new in zip(before, after, strict=True)])
    moves = np.abs(after - before)
    return moves if moves.ndim == 1 else moves.max(axis=1)
