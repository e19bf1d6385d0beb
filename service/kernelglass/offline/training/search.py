"""Choosing parameters by cross-validation.

The trials share nothing but the folds, and each says which it is, so they may run anywhere and in any order.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from typing import Any

import numpy as np
from joblib import Parallel, delayed
from sklearn.metrics import accuracy_score, mean_squared_error, recall_score

from kernelglass.core.arrays import Matrix, Vector
from kernelglass.core.progress import progress
from kernelglass.errors import InvalidInputError
from kernelglass.offline.training.dataset import Sample
from kernelglass.offline.training.fitting import NoSolutionError, answers_of, with_defaults
from kernelglass.offline.training.preprocessing import fit_preprocessing
from kernelglass.offline.training.quality import splits
from kernelglass.offline.training.recipe import Recipe
from kernelglass.offline.training.thresholds import Trial, least_cost, trial_of
from kernelglass.offline.training.trainers import trainer_of

Mapper = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]  # like `map`, in any order


@dataclass(frozen=True)
class SearchFold:
    """In the model space that its training rows alone have defined."""

    points: Matrix
    targets: Vector
    test_points: Matrix
    test_targets: Vector


def on_threads(jobs: int) -> Mapper:
    """The solvers release the interpreter's lock, so threads do, and they share the data."""
    parallel = Parallel(jobs, prefer="threads", return_as="generator_unordered")
    return lambda function, items: parallel(map(delayed(function), items))


def search(recipe: Recipe, sample: Sample, mapper: Mapper) -> tuple[Recipe, dict[str, Any]]:
    """The best recipe, and an account of the search."""
    center = with_defaults(recipe, fit_preprocessing(recipe, sample)[1], sample.targets)
    return best_on(_folds(recipe, sample), recipe, center, mapper)


def best_on(
    folds: Sequence[Any], recipe: Recipe, center: Recipe, mapper: Mapper, stage: str = "Searching"
) -> tuple[Recipe, dict[str, Any]]:
    """The folds have the attributes of a `SearchFold`, and `center` is the recipe with its defaults."""
    candidates = _candidates(recipe, center, min(len(fold.targets) for fold in folds))
    results: list[list[Any]] = [[None] * len(folds) for _ in candidates]
    trials = ((place, candidates[place[0]]) for place in np.ndindex(len(candidates), len(folds)))
    total = len(candidates) * len(folds)
    progress(stage, 0, total)
    for done, ((candidate, fold), result) in enumerate(mapper(partial(_trial, folds), trials), 1):
        results[candidate][fold] = result
        progress(stage, done, total)
    means = np.array([_score(recipe, folds, each) for each in results])
    if not np.isfinite(means).any():
        cause = "the classes are not separable" if recipe.hard_margin else "the solver found no solution"
        advice = "Leave --hard-margin out" if recipe.hard_margin else "Scale the columns"
        raise NoSolutionError(f"{cause} with any parameters that the search tried. {advice}, or try another kernel.")
    best = int(np.flatnonzero(np.isclose(means, means.max(), rtol=1e-12, atol=0))[0])
    account = {
        "chose": recipe.open_parameters,
        "candidates": len(candidates),
        "unsolved": int(np.isinf(means).sum()),
        "folds": len(folds),
        "measure": _measure(recipe),
        "score": abs(float(means[best])),
    }
    return candidates[best], account


def _folds(recipe: Recipe, sample: Sample) -> list[SearchFold]:
    folds = []
    for training_rows, test_rows in splits(recipe, sample):
        training, test = sample.take(training_rows), sample.take(test_rows)
        steps, points = fit_preprocessing(recipe, training)
        folds.append(SearchFold(points, training.targets, steps.transform(test.frame), test.targets))
    return folds


def _candidates(recipe: Recipe, center: Recipe, fold_rows: int) -> list[Recipe]:
    if recipe.k is not None and recipe.k > fold_rows:
        raise InvalidInputError(f"--k {recipe.k} is above the {fold_rows:,} rows of a fold of the search. Lower it.")
    axes: dict[str, Any] = trainer_of(recipe.kind).grid(center, fold_rows)
    names = recipe.open_parameters
    return [replace(center, **dict(zip(names, values, strict=True))) for values in product(*(axes[n] for n in names))]


def _measure(recipe: Recipe) -> str:
    if recipe.task == "regression":
        return "mean squared error"
    if recipe.cost:
        return "cost a row"
    return "balanced accuracy" if recipe.class_weight == "balanced" else "accuracy"


def _score(recipe: Recipe, folds: Sequence[SearchFold], results: list[Any]) -> float:
    """Of one candidate, from its result on each fold. Higher is better."""
    if any(result is None for result in results):
        return -np.inf
    if recipe.cost:  # One threshold must serve all the folds, as it must serve new rows.
        return -least_cost(recipe, results, np.concatenate([fold.test_targets for fold in folds]))
    return float(np.mean(results))


def _trial(
    folds: Sequence[SearchFold], trial: tuple[tuple[int, int], Recipe]
) -> tuple[tuple[int, int], float | Trial | None]:
    """Its place, and a candidate's result on one fold: its score, what it gave if there are costs, or no solution."""
    place, recipe = trial
    fold = folds[place[1]]
    try:
        estimator = trainer_of(recipe.kind).fit(recipe, fold.points, fold.targets, trial=True)
    except NoSolutionError:
        return place, None
    if recipe.cost:
        return place, trial_of(estimator, partial(answers_of, estimator, recipe, fold.test_points))
    truth, answers = fold.test_targets, answers_of(estimator, recipe, fold.test_points)
    if recipe.task == "regression":
        return place, -mean_squared_error(truth, answers)
    if recipe.class_weight == "balanced":
        return place, recall_score(truth, answers, labels=np.unique(truth), average="macro")
    return place, accuracy_score(truth, answers)
