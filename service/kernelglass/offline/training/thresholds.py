"""A threshold that is given, or chosen from what each kind of mistake costs."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from kernelglass.core.arrays import Dense, Vector
from kernelglass.errors import InvalidInputError
from kernelglass.offline.training.dataset import Sample
from kernelglass.offline.training.fitting import FOLDS
from kernelglass.offline.training.quality import quality_of, splits
from kernelglass.offline.training.recipe import Recipe
from kernelglass.publishing.thresholds import check_probability, class_position


class Trial(NamedTuple):
    """What an estimator gave for rows that it had not seen."""

    answers: Vector
    measures: Dense  # [row, class]: what a threshold would be compared with


Tester = Callable[[Sample, Sample], Trial]  # fits on the first rows, and asks about the second


def trial_of(estimator: Any, ask: Callable[[str], Any]) -> Trial:
    """`ask` calls one of the estimator's methods on the rows."""
    if hasattr(estimator, "predict_proba"):
        return Trial(ask("predict"), ask("predict_proba"))
    return Trial(ask("predict"), np.outer(ask("decision_function"), [-1, 1]))


def check_threshold(recipe: Recipe, learned: Sample) -> None:
    """Before any fit, which may take long."""
    classes, counts = np.unique(learned.targets, return_counts=True)
    if len(classes) != 2:
        raise InvalidInputError(
            f"a threshold chooses between two classes, and the target has {len(classes)}. Try --class-weight."
        )
    _positive(recipe, classes)
    if recipe.threshold is not None and _on(recipe) == "probability":
        check_probability(recipe.threshold)
    if recipe.cost and (counts.min() < FOLDS or (recipe.k or FOLDS) > len(learned) * (FOLDS - 1) // FOLDS):
        raise InvalidInputError(
            f"there are too few rows to choose a threshold in {FOLDS} folds. Give --threshold instead of --cost."
        )


def choose_threshold(recipe: Recipe, learned: Sample, held: Sample, test: Tester) -> dict[str, Any]:
    """The report's `threshold`, and its `held_out` under that threshold. The held-out rows have no say in it."""
    classes = np.unique(learned.targets)
    positive, value, tried = _positive(recipe, classes), recipe.threshold, {}
    if value is None:
        folds = [(test(learned.take(fit), learned.take(rows)), rows) for fit, rows in splits(recipe, learned)]
        trials, rows = zip(*folds, strict=True)
        trial, truth = Trial(*map(np.concatenate, zip(*trials, strict=True))), learned.targets[np.concatenate(rows)]
        value = cheapest_cut(trial.measures[:, positive], _gains(recipe, classes, truth), _on(recipe) == "probability")
        tried["out_of_fold"] = trial, truth
    if len(held):
        tried["held_out"] = test(learned, held), held.targets
    account = {"value": value, "positive": classes.tolist()[positive], "on": _on(recipe)}
    quality = None
    for name, (trial, truth) in tried.items():
        answers = classes[np.where(trial.measures[:, positive] >= value, positive, 1 - positive)]
        if name == "held_out":
            quality = quality_of(answers, recipe, learned, held)
        if recipe.cost:
            stakes = _stakes(recipe, classes, truth)
            before, after = (float(stakes[each != truth].sum()) for each in (trial.answers, answers))
            account |= {"costs": recipe.cost, name: {"rows": len(truth), "before": before, "after": after}}
    return {"threshold": account, "held_out": quality}


def least_cost(recipe: Recipe, trials: Sequence[Trial], truth: Vector) -> float:
    """The mean cost of a row at the cheapest threshold. A search fits no calibration, which would keep the order."""
    classes = np.unique(truth)
    measures = np.concatenate([trial.measures[:, _positive(recipe, classes)] for trial in trials])
    gains = _gains(recipe, classes, truth)
    cut = cheapest_cut(measures, gains, recipe.kind != "svm")
    return float(np.abs(gains)[(measures >= cut) != (gains > 0)].sum() / len(truth))


def cheapest_cut(measures: Vector, gains: Vector, are_probabilities: bool) -> float:
    """`gains` are what is saved by giving each row the positive class. Of equal cuts, it is the middle one."""
    levels, places = np.unique(measures, return_inverse=True)
    low, high = (0, 1) if are_probabilities else (levels[0] - 1, levels[-1] + 1)
    edges = np.concatenate([[low], levels, [high]])
    cuts = (edges[:-1] + edges[1:]) / 2
    saved = np.append(np.cumsum(np.bincount(places, gains)[::-1])[::-1], 0)
    saved[cuts <= edges[:-1]] = -np.inf  # no room there, as above a probability of 1
    best = np.flatnonzero(np.isclose(saved, saved.max(), rtol=1e-12, atol=0))
    at = best[len(best) // 2]
    roundings = (float(f"{cuts[at]:.{digits}g}") for digits in range(3, 18))
    return next(cut for cut in roundings if edges[at] < cut <= edges[at + 1])


def _on(recipe: Recipe) -> str:
    return "score" if recipe.kind == "svm" and not recipe.probabilities else "probability"


def _prices(recipe: Recipe, classes: Vector) -> Vector:
    prices = np.ones(2)
    for name, cost in (recipe.cost or {}).items():
        prices[class_position(tuple(classes.tolist()), name)] = cost
    return prices


def _stakes(recipe: Recipe, classes: Vector, truth: Vector) -> Vector:
    """What a wrong answer would cost for each row."""
    return _prices(recipe, classes)[np.searchsorted(classes, truth)]


def _gains(recipe: Recipe, classes: Vector, truth: Vector) -> Vector:
    return np.where(truth == classes[_positive(recipe, classes)], 1, -1) * _stakes(recipe, classes, truth)


def _positive(recipe: Recipe, classes: Vector) -> int:
    """With costs it is the costlier class, unless the user names one."""
    earlier, later = _prices(recipe, classes)
    if recipe.cost and recipe.positive is None:
        return int(later >= earlier)
    return class_position(tuple(classes.tolist()), recipe.positive)
