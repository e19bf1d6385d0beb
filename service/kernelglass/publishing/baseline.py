"""Giving a new version the baseline of its attributions: the publisher's rows, or some that stand for the data."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from kernelglass.core.arrays import DIRECT_COST, Dense, Matrix, Vector, blocks, compact, dense, is_sparse, row_size
from kernelglass.core.settings import Settings
from kernelglass.errors import Fault, InvalidInputError
from kernelglass.explain.families import FAMILIES
from kernelglass.explain.players import Players
from kernelglass.families.linear.model import LinearModel
from kernelglass.inputs.rows import as_list
from kernelglass.inputs.training import Training
from kernelglass.model import Member, Model
from kernelglass.model.baseline import StoredBaseline
from kernelglass.model.reference import SAMPLE_ROWS
from kernelglass.numerics.herding import gaussian_gram, herd
from kernelglass.publishing.attach import read_rows
from kernelglass.publishing.coded_data import rows_in_names

_HERDED_ROWS = 32
_MOST_CANDIDATES = 2048
_MOST_TRIALS = 256
_WORK_FOR_TRIALS = 2 * 10**9  # a second or two


def _takes_baseline(model: Model) -> bool:
    return FAMILIES[model.kind].takes_baseline(model) and model.input.has_columns


def with_own_baseline(model: Model, instances: Any, locate: Callable[[list[Fault]], list[Fault]] = list) -> Model:
    """`instances` are as in a request. `locate` gives faults their lines and columns, if a file has the rows."""
    if not _takes_baseline(model):
        raise InvalidInputError(
            "nearest neighbours that classify or search, and models of strings, trees or graphs, compare with no "
            "baseline. Leave it out."
        )
    try:
        batch = read_rows(model, as_list(rows_in_names(model, instances), model.features))
        model.refuse_misread_rows(batch)
        with np.errstate(all="ignore"):
            spaces = model.pipeline.points(batch)
    except InvalidInputError as error:
        raise InvalidInputError([Fault(None, "baseline", str(fault)) for fault in locate(error.errors)]) from None
    most = Settings.max_work // max(FAMILIES[model.kind].attribution_work(model, 1), 1)
    if len(batch) > max(most, 1):
        raise InvalidInputError(
            f"the baseline has {len(batch):,} rows, and a server's budget for work covers {max(most, 1):,} for one "
            "explanation of this model. Give fewer."
        )
    return replace(model, baseline=StoredBaseline("stored", tuple(map(compact, spaces))))


@np.errstate(all="ignore")
def with_default_baseline(model: Model) -> Model:
    """It stays as it is if it has the publisher's own, or knows too few training rows to choose from."""
    if not _takes_baseline(model) or (model.baseline is not None and model.baseline.source == "stored"):
        return model
    if model.kind == "knn":  # Its rows are edited often, and choosing among them would take seconds each time.
        return model
    training, first = model.training, model.members[0]
    if training is not None:
        rows = training.fitted_rows
    else:
        has_all = model.traits.examples == "all" and len(model.members) == 1
        rows = np.arange(first.examples.shape[0] if has_all else 0)
    if len(rows) <= SAMPLE_ROWS:
        return replace(model, baseline=None)
    # The mean of texts has every word, and each reply would list them all.
    if training is not None and isinstance(first.estimator, LinearModel) and not model.takes_text:
        return replace(model, baseline=StoredBaseline("training", _means(model, training, rows), len(rows)))
    rows = np.sort(np.random.RandomState(0).permutation(rows)[:_MOST_CANDIDATES])
    spaces = [first.examples[rows]] if training is None else _points(model, training, rows)
    chosen = herd(_likeness(model, spaces), min(len(rows), _HERDED_ROWS))
    return replace(model, baseline=StoredBaseline("training", tuple(compact(points[chosen]) for points in spaces)))


def _points(model: Model, training: Training, rows: Vector) -> list[Matrix]:
    return [compact(points) for points in model.pipeline.points(training.batch(rows, model.features))]


def _means(model: Model, training: Training, rows: Vector) -> tuple[Dense, ...]:
    totals = [np.zeros((1, member.estimator.traits.width)) for member in model.members]
    for block in blocks(len(rows), model.pipeline.values_each):
        for total, points in zip(totals, _points(model, training, rows[block]), strict=True):
            total += points.sum(axis=0)
    return tuple(total / len(rows) for total in totals)


def _likeness(model: Model, spaces: list[Matrix]) -> Dense:
    """Rows are alike if they lie close together, and if the model answers alike when they stand in for features."""
    count = spaces[0].shape[0]
    numbers = len(model.classes) if len(model.classes) > 2 else 1  # in an answer, unless a member has its own classes
    work = sum(
        member.estimator.work(explaining=False)
        + DIRECT_COST * row_size(points)
        + count * (len(member.classes) if member.classes else numbers)
        for member, points in zip(model.members, spaces, strict=True)
    )
    trials = min(_WORK_FOR_TRIALS // (count * work), _MOST_TRIALS, count)
    gram = np.nan_to_num(gaussian_gram(spaces[0]))
    if trials:
        each = zip(model.members, spaces, strict=True)
        answers = np.hstack([found for member, points in each for found in _tried(model, member, points, trials)])
        answers -= answers.mean(axis=0)
        if 0 < (variance := answers.var(axis=0).sum()) < np.inf:
            gram += answers @ answers.T / variance
    return gram


def _tried(model: Model, member: Member, points: Matrix, trials: int) -> Iterator[Dense]:
    """The answers for all points, with some features taken from one of them. Shapley values are sums of such."""
    random, players, count = np.random.RandomState(0), Players(model, member, ()), points.shape[0]
    for _ in range(trials):
        taken = (random.random_sample(players.count) < random.random_sample())[players.of_column]
        row = random.randint(count)
        giver = dense(points[row : row + 1])
        if is_sparse(points):
            mixed = csr_array(points.multiply(~taken)) + csr_array(np.ones((count, 1))) @ csr_array(giver * taken)
        else:
            mixed = np.where(taken, giver, points)
        outcome = member.estimator.evaluate(mixed)
        numbers = next(each for each in (outcome.scores, outcome.probabilities, outcome.answers) if each is not None)
        yield numbers.reshape(count, -1).astype(np.float64)
