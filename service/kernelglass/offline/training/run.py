"""The whole of training: check, search, test on held-out rows, and fit on all rows."""

import math
import warnings
from dataclasses import replace
from functools import partial
from typing import Any

from kernelglass.core.progress import progress
from kernelglass.errors import InvalidInputError
from kernelglass.offline.training.checks import check_data, fits_at_once
from kernelglass.offline.training.dataset import Dataset, Sample
from kernelglass.offline.training.fitters import Fitter, Trained, fitter_for
from kernelglass.offline.training.quality import hold_out, quality_of
from kernelglass.offline.training.recipe import Recipe
from kernelglass.offline.training.search import Mapper, on_threads
from kernelglass.offline.training.thresholds import Trial, check_threshold, choose_threshold, trial_of
from kernelglass.offline.training.trainers import trainer_of

# Warnings of scikit-learn that we turn into errors of our own, or that need no action.
_EXPECTED_WARNINGS = (
    "Solver terminated early",
    "The least populated class",
    "Mind that for 0 < p < 1",
    "The number of unique",
)


def train_model(recipe: Recipe, dataset: Dataset, jobs: int, elsewhere: Mapper | None = None) -> Trained:
    """The model has its report in `provenance["training"]`. A search runs on `jobs` threads, or `elsewhere`."""
    recipe, sample = replace(recipe, task=dataset.task), dataset.sample
    recipe.check()
    check_data(recipe, dataset)
    jobs = min(jobs, fits_at_once(recipe, sample))
    learned, held = hold_out(recipe, sample)
    if recipe.k is not None and recipe.k > len(learned):
        raise InvalidInputError(
            f"--k {recipe.k} is above the {len(learned):,} rows left once some are held out. Lower it or --holdout."
        )
    if recipe.has_threshold:
        check_threshold(recipe, learned)
    with warnings.catch_warnings():
        for start in _EXPECTED_WARNINGS:
            warnings.filterwarnings("ignore", start)
        fitter, account = fitter_for(recipe, dataset), None
        if recipe.search:
            recipe, account = fitter.search(recipe, learned, elsewhere or on_threads(jobs))
        progress("Fitting")
        fit = fitter.fit(recipe, sample)
        report = _describe(fit.recipe, dataset)
        progress("Testing")
        report |= {"search": account} | _tested(fitter, recipe, learned, held)
        report["parameters"] = fitter.parameters(recipe) | report["parameters"]
        report |= trainer_of(recipe.kind).report(fit.solver, fit.recipe, fit.points, sample.targets)
        trained = fitter.trained(fit)
    provenance = trained.model.provenance | {"training": report}
    return trained._replace(model=replace(trained.model, provenance=provenance))


def _tested(fitter: Fitter, recipe: Recipe, learned: Sample, held: Sample) -> dict[str, Any]:
    """The report's `held_out`, and its `threshold` if there is one."""
    if recipe.has_threshold:
        return choose_threshold(recipe, learned, held, partial(_trial, fitter, recipe))
    if not len(held):
        return {"held_out": None}
    fit = fitter.fit(recipe, learned)
    return {"held_out": quality_of(fit.ask(held, "predict"), fit.recipe, learned, held)}


def _trial(fitter: Fitter, recipe: Recipe, learned: Sample, held: Sample) -> Trial:
    fit = fitter.fit(recipe, learned)
    return trial_of(fit.estimator, partial(fit.ask, held))


def _describe(recipe: Recipe, dataset: Dataset) -> dict[str, Any]:
    """Anyone who may use the model sees this, so it holds no value of a training row."""
    # The report has sigma as gamma, and the card itself says whether there are probabilities.
    parameters = {name: value for name, value in recipe.parameters.items() if name not in ("sigma", "probabilities")}
    if recipe.p == math.inf:
        parameters["p"] = "inf"  # JSON has no such number
    return {
        "target": dataset.target,
        "rows": len(dataset.sample),
        "skipped_rows": len(dataset.file_rows) - len(dataset.sample),
        "seed": recipe.seed,
        "scaled": recipe.scales,
        "parameters": parameters,
    }
