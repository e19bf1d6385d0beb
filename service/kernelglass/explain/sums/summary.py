"""What spoke most for a sum's answer: its contributions, less those of the average case.

From zero, an unscaled feature's contribution would be the largest in every case.
"""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from kernelglass.core.arrays import Matrix, Vector, is_sparse
from kernelglass.explain.baseline import average_row, baseline_of, made_up_points
from kernelglass.explain.examples import Entry
from kernelglass.explain.reasons import value_of
from kernelglass.explain.request import Request
from kernelglass.explain.summary import MOST_REASONS, of_reasons
from kernelglass.explain.sums.attributions import shows_redacted
from kernelglass.explain.sums.contributions import Contributors, contributors_of
from kernelglass.explain.sums.working import labels_of
from kernelglass.model import Model
from kernelglass.model.answering import Answer
from kernelglass.model.averages import FEWEST_ROWS
from kernelglass.model.links import FALLING
from kernelglass.model.sums import SumOfTerms

_MOST_TRIED = 50  # in a dense point, absent words may come first


class _Average(NamedTuple):
    """Of one sum."""

    estimator: SumOfTerms
    which: int
    contributors: Contributors
    means: Vector  # for each contributor

    def moves(self, point: Matrix, features: int) -> Vector:
        """For each contributor. In a sparse point, words that the text lacks get 0."""
        present, amounts = self.contributors.totals(self.estimator.varying_terms(point, self.which))
        moves = np.zeros(len(self.means))
        moves[:features] = -self.means[:features]
        moves[present] = amounts - self.means[present]
        return moves


_KEPT: WeakKeyDictionary[Model, dict[tuple[object, ...], _Average | None]] = WeakKeyDictionary()


def support(request: Request, answer: Answer, row: int, explanation: Entry, zero_is_neutral: bool) -> str:
    model, (own, *others) = request.model, explanation["sums"]
    if request.options.needs_attributions:  # they have had their say
        return ""
    if (average := _average(request, own, zero_is_neutral)) is None:
        return ""
    number, features = own.get("member", 0), len(model.features)
    points = answer.spaces[number]
    point = points if points.shape[0] == 1 else points[row : row + 1]  # a sparse slice is slow
    effects = average.moves(point, features)
    # A member with a model space of its own numbers its columns differently.
    alike = (each for each in others if each.get("member", 0) == number or not model.members[number].has_own_space)
    rivals = [each for each in alike if each["label"] != own["label"]]
    if rivals and model.calibration is not None:  # it may rank them otherwise than their sums do
        rivals.sort(key=lambda each: -explanation["probabilities"][model.classes.index(each["label"])])
    if rivals and (of_rival := _average(request, rivals[0], zero_is_neutral)):
        effects -= of_rival.moves(point, features)
    if model.task == "regression":
        stepped_down = model.target is not None and model.target.falls_at(answer.outcome.answers[row])
        turned = (own["link"] in FALLING) != stepped_down
    else:
        turned = (own["label"] != explanation["prediction"]) != own.get("reversed", False)
    if turned:
        effects *= -1
    reasons = _reasons(request, row, average.contributors, point, effects)
    text = of_reasons(model.task, list(islice(reasons, MOST_REASONS)))
    in_folds = "member" in own and model.calibration is not None and model.calibration["folds"] > 1
    return f"In the first of its folds, w{text[1:]}" if text and in_folds else text


def _reasons(request: Request, row: int, contributors: Contributors, point: Matrix, effects: Vector) -> Iterator[Entry]:
    """The leading ones first. Words that the text lacks are left out."""
    names, sizes = request.model.feature_names, np.abs(effects) if request.model.task == "regression" else effects
    for _ in range(_MOST_TRIED):
        each = int(sizes.argmax())
        if not sizes.item(each) > 0:
            return
        effect, sizes[each] = effects.item(each), 0
        if each < len(names):
            yield {"feature": names[each], **value_of(request, row, each), "effect": effect}
            continue
        named = contributors.describe(each)
        if "word" not in named or is_sparse(point) or point[0, each - len(names)] > 0:
            yield {**named, "effect": effect}


def _average(request: Request, own: Entry, zero_is_neutral: bool) -> _Average | None:
    """None if there is nothing fair to compare with."""
    model, number = request.model, own.get("member", 0)
    kept, key = _KEPT.setdefault(model, {}), (number, own["label"], frozenset(request.redacted), request.shows_rows)
    if key not in kept:
        which, average = labels_of(model, model.members[number]).index(own["label"]), None
        if (terms := _usual_terms(request, number, which, zero_is_neutral)) is not None:
            contributors = contributors_of(model, number, request.hidden)
            means = np.bincount(*contributors.totals(terms[None]), len(model.features))
            average = _Average(model.estimators(SumOfTerms)[number], which, contributors, means)
        kept[key] = average
    return kept[key]


def _usual_terms(request: Request, number: int, which: int, zero_is_neutral: bool) -> Vector | None:
    """Under redaction, only of such rows as the attributions may compare with."""
    model, baseline = request.model, baseline_of(request, number)
    estimator = model.estimators(SumOfTerms)[number]
    points: Matrix | None = baseline.points
    if not request.shows_rows and not request.redacted:
        average = average_row(model)
        points = None if average is None else model.pipeline.points(average)[number]
    elif request.hidden and (shows_redacted(request, number, baseline) or baseline.mean_of < FEWEST_ROWS):
        return None
    elif not baseline.points.shape[0]:
        if zero_is_neutral:
            return np.zeros(estimator.width)
        points = made_up_points(model, number)
    return None if points is None else estimator.varying_terms(points, which).sum(axis=0) / points.shape[0]
