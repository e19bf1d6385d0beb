"""The one road from checked instances to answers. Predictions, explanations and counterfactuals all take it."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from kernelglass.core.arrays import BLOCK_VALUES, Matrix, Vector, blocks
from kernelglass.core.checkpoints import checked, checkpoint
from kernelglass.core.masks import any_true
from kernelglass.inputs.batch import Batch
from kernelglass.model.estimator import Outcome, Trace
from kernelglass.model.model import Model
from kernelglass.model.pipeline import OVERFLOW
from kernelglass.model.target import TargetTransform

_CLOSE = 1e-7  # a lead below this could be rounding
# By an outcome's flags. The flag "tied" is neither refused nor warned of; counterfactuals avoid such rows.
_REFUSALS = {"overflow": OVERFLOW, "alone": "no training row is within the model's radius, so it has no answer."}
_WARNINGS = {
    "no_neighbors": "No training row is within the model's radius, so the answer is its outlier label.",
    "imprecise": "The model's terms are huge and cancel, so rounding shows in the answer, here as in the library that "
    "fitted it. Scale the features, or fit it with a larger alpha or a WhiteKernel.",
}
_NO_WAY_BACK = "the model's result is beyond what its target's transform gives, so it cannot be taken back."
_NO_KNOWN_WORDS = "The model knows none of the words in this text, and answers as it would for an empty one."
_DISAGREES = "Another class is more probable than the prediction, which the decision values chose."


@dataclass(slots=True)
class Answer:
    """The whole model's outcome, with each member's points in its model space and its trace.

    If the target was transformed, all of it is in the transformed units.
    """

    outcome: Outcome
    spaces: list[Matrix]
    traces: list[Trace]  # may be empty unless the working was asked for


@np.errstate(all="ignore")
def evaluate(model: Model, batch: Batch, details: bool = True, with_std: bool = False, k: int | None = None) -> Outcome:
    """In bounded memory, for a batch of any size. Without `details`, scores and probabilities may be left out."""
    values_each = model.pipeline.values_each + (k or 0)
    if len(batch.values) > 1 and len(batch.values) * values_each > BLOCK_VALUES:
        outcomes = []
        for block in blocks(len(batch), values_each, BLOCK_VALUES):
            outcomes.append(evaluate(model, batch[block], details, with_std, k))
        return Outcome.joined(outcomes)
    answered = answer(model, batch, details, with_working=False, k=k)
    outcome = answered.outcome
    if with_std:
        outcome.std = deviations(model, batch, answered.spaces)
    if model.target is not None:
        outcome.answers = way_back(model.target, batch, outcome.answers)[-1]
    return outcome


def why_no_std(model: Model, hidden: Collection[str]) -> str | None:
    if not model.traits.std:
        return "std: only a Gaussian process has one."
    if hidden:
        return "std: it gives the distance to the nearest training rows, which have redacted values."
    return None if model.target is None else "std: a deviation cannot be taken back through the target's transform."


def deviations(model: Model, batch: Batch, spaces: list[Matrix]) -> Vector:
    """Each answer's standard deviation. Ask `why_no_std` first."""
    std = model.members[0].estimator.std(spaces[0])
    if not (finite := np.isfinite(std)).all():
        batch.refuse(None, ~finite, OVERFLOW)
    return std


def way_back(target: TargetTransform, batch: Batch, values: Vector) -> list[Vector]:
    """As `TargetTransform.way_back`, but rows that get no number are refused."""
    stages = target.way_back(values)
    if (lost := np.count_nonzero(~np.isfinite(stages), axis=0) > 0).any():
        batch.refuse(None, lost, _NO_WAY_BACK)
    return stages


def answer(model: Model, batch: Batch, details: bool = True, with_working: bool = True, k: int | None = None) -> Answer:
    """Rows without an answer are refused, and answers that may surprise get a warning in the batch's notes."""
    checkpoint()
    spaces = model.pipeline.points(batch)
    for vocabulary in model.vocabularies:
        batch.warn("no_known_words", vocabulary.feature, vocabulary.unread(batch), _NO_KNOWN_WORDS)
    if model.rule is not None or model.threshold is not None:
        outcome, traces = _together(model, spaces)
    elif k is not None:
        traces = [model.members[0].estimator.look_up(spaces[0], k)]
        outcome = traces[0].outcome
    elif with_working:
        traces = [model.members[0].estimator.trace(spaces[0], details)]
        outcome = traces[0].outcome
    else:
        outcome, traces = model.members[0].estimator.evaluate(spaces[0], details), []
    _review(outcome, batch)
    return Answer(outcome, spaces, traces)


def decide(model: Model, outcomes: list[Outcome]) -> Outcome:
    """From the members' outcomes to the model's: its rule, then its threshold."""
    outcome = outcomes[0] if model.rule is None else model.rule.combine(outcomes)
    return outcome if model.threshold is None else model.threshold.applied(outcome)


def _together(model: Model, spaces: list[Matrix]) -> tuple[Outcome, list[Trace]]:
    members = [(member.estimator, points) for member, points in zip(model.members, spaces, strict=True)]
    traces = [estimator.trace(points) for estimator, points in checked(members)]
    outcome = decide(model, [trace.outcome for trace in traces])
    second, best = np.sort(outcome.ranking())[:, -2:].T
    if (close := np.flatnonzero(best - second < _CLOSE)).size:
        traces = [estimator.settled(points, t, close) for (estimator, points), t in zip(members, traces, strict=True)]
        outcome = decide(model, [trace.outcome for trace in traces])
    for flag, rows in [each for trace in traces for each in trace.outcome.flags.items()]:
        outcome.flags[flag] = outcome.flags.get(flag, False) | rows
    return outcome, traces


def _review(outcome: Outcome, batch: Batch) -> None:
    for flag, rows in outcome.flags.items():
        if flag in _REFUSALS:
            batch.refuse(None, rows, _REFUSALS[flag])
        if flag in _WARNINGS:
            batch.warn(flag, None, rows, _WARNINGS[flag])
    # A threshold is meant to overrule the more probable class.
    if outcome.lead is not None or outcome.probabilities is None or outcome.scores is None:
        return
    if any_true(outcome.probabilities.argmax(axis=1) != outcome.answers):
        of_label = outcome.probabilities[np.arange(len(batch)), np.maximum(outcome.answers, 0)]  # an outlier is -1
        batch.warn("probability_disagrees", None, outcome.probabilities.max(axis=1) > of_label + 1e-9, _DISAGREES)
