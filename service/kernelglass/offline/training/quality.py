"""How well a model does on rows that it has not seen, beside a model that ignores the features."""

from typing import Any

import numpy as np
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.metrics import accuracy_score, confusion_matrix, mean_absolute_error, r2_score, recall_score
from sklearn.model_selection import KFold, StratifiedKFold

from kernelglass.core.arrays import Vector
from kernelglass.offline.training.dataset import Sample
from kernelglass.offline.training.fitting import FOLDS
from kernelglass.offline.training.recipe import Recipe


def hold_out(recipe: Recipe, sample: Sample) -> tuple[Sample, Sample]:
    """The rows to learn from, and those to test on. Each class gives its share, but keeps two rows."""
    if recipe.task == "search":  # it has no right answers to be tested on
        return sample, sample.take(np.arange(0))
    by_class = recipe.task == "classification"
    groups = np.unique(sample.targets, return_inverse=True)[1] if by_class else np.zeros(len(sample), dtype=int)
    random, held = np.random.default_rng(recipe.seed), np.zeros(len(sample), dtype=bool)
    for group in range(groups.max() + 1):
        rows = random.permutation(np.flatnonzero(groups == group))
        held[rows[: min(int(np.ceil(round(recipe.holdout * len(rows), 6))), len(rows) - 2)]] = True
    if held.sum() < 2:
        held[:] = False
    return sample.take(np.flatnonzero(~held)), sample.take(np.flatnonzero(held))


def splits(recipe: Recipe, sample: Sample) -> list[tuple[Vector, Vector]]:
    """For each fold, the rows to fit on and those to test on."""
    kind, most = KFold, len(sample)
    if recipe.task == "classification":
        kind, most = StratifiedKFold, int(np.unique(sample.targets, return_counts=True)[1].max())
    return list(kind(min(FOLDS, most), shuffle=True, random_state=recipe.seed).split(sample.frame, sample.targets))


def quality_of(answers: Vector, recipe: Recipe, learned: Sample, held: Sample) -> dict[str, Any]:
    if recipe.task == "novelty":
        expected = {"rule": "the share that nu aims at", "inliers": 1 - (recipe.nu or 0)}
        return {"rows": len(held), "inliers": float(np.mean(answers == 1)), "baseline": expected}
    regression = recipe.task == "regression"
    measure, dummy = (_errors, DummyRegressor()) if regression else (_accuracies, DummyClassifier())
    guesses = dummy.fit(learned.frame, learned.targets).predict(held.frame)
    baseline = {"rule": "always the mean" if regression else "always the commonest class"}
    quality = {
        "rows": len(held),
        **measure(held.targets, answers),
        "baseline": baseline | measure(held.targets, guesses),
    }
    if not regression:
        classes = np.unique(learned.targets)
        counts = confusion_matrix(held.targets, answers, labels=classes)
        quality["confusion"] = {"classes": classes.tolist(), "counts": counts.tolist()}
    return quality


def _errors(truth: Vector, answers: Vector) -> dict[str, Any]:
    return {"r2": float(r2_score(truth, answers)), "mae": float(mean_absolute_error(truth, answers))}


def _accuracies(truth: Vector, answers: Vector) -> dict[str, Any]:
    balanced = recall_score(truth, answers, labels=np.unique(truth), average="macro")
    return {"accuracy": float(accuracy_score(truth, answers)), "balanced_accuracy": float(balanced)}
