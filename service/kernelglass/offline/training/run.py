"""The whole of training: check, search, test on held-out rows, and fit on all rows."""

import math
import warnings
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline

from kernelglass.errors import InvalidInputError
from kernelglass.formats.live import model_of
from kernelglass.model import Model
from kernelglass.offline.training.checks import check_data, fits_at_once
from kernelglass.offline.training.dataset import Dataset, Sample
from kernelglass.offline.training.fitting import answers_of, fit_estimator, fit_pipeline, solver_in, with_defaults
from kernelglass.offline.training.quality import asked, held_out_quality, hold_out, quality_of
from kernelglass.offline.training.recipe import Recipe
from kernelglass.offline.training.search import Mapper, Progress, on_threads, search
from kernelglass.offline.training.structured import Compared, compare, joined, kernel_of, rows_of, search_kernels
from kernelglass.offline.training.thresholds import Trial, check_threshold, choose_threshold, trial_of
from kernelglass.offline.training.trainers import trainer_of
from kernelglass.publishing import TrainingData

# Warnings of scikit-learn that we turn into errors of our own, or that need no action.
_EXPECTED_WARNINGS = (
    "Solver terminated early",
    "The least populated class",
    "Mind that for 0 < p < 1",
    "The number of unique",
)


def train_model(
    recipe: Recipe, dataset: Dataset, jobs: int, progress: Progress, elsewhere: Mapper | None = None
) -> tuple[Model, Pipeline | None]:
    """The model, with its report in `provenance["training"]`, and the pipeline that it was read from.

    A model of strings, trees or graphs has no pipeline: it is already checked, and holds its rows. A search runs
    its trials on `jobs` threads, or `elsewhere`.
    """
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
        account, mapper = None, elsewhere or on_threads(jobs)
        if recipe.structure:
            return _structured(recipe, dataset, learned, held, mapper, progress), None
        if recipe.search:
            recipe, account = search(recipe, learned, mapper, progress)
        fit = fit_pipeline(recipe, sample)
        report = _describe(fit.recipe, dataset) | {"search": account, "held_out": None}
        if recipe.has_threshold:
            report |= choose_threshold(recipe, learned, held, partial(_trial, recipe))
        elif len(held):
            report["held_out"] = held_out_quality(fit_pipeline(recipe, learned), learned, held)
        report |= trainer_of(recipe.kind).report(fit.solver, recipe, fit.points, sample.targets)
    model = model_of(fit.pipeline)
    features = tuple(replace(feature, unit=dataset.units.get(feature.name)) for feature in model.features)
    return replace(model, features=features, provenance=model.provenance | {"training": report}), fit.pipeline


def _trial(recipe: Recipe, learned: Sample, held: Sample) -> Trial:
    fit = fit_pipeline(recipe, learned)
    return trial_of(fit.pipeline, partial(asked, fit, held))


def _structured_trial(recipe: Recipe, compared: Compared, sample: Sample, learned: Sample, held: Sample) -> Trial:
    estimator, recipe, points = _structured_fit(recipe, compared, sample, learned, held)
    return trial_of(estimator, partial(answers_of, estimator, recipe, points))


def _structured_fit(
    recipe: Recipe, compared: Compared, sample: Sample, learned: Sample, held: Sample
) -> tuple[Any, Recipe, Any]:
    """An estimator of the learned rows, its recipe, and the held rows as it takes them."""
    rows = rows_of(learned, sample)
    points = compared.between(rows, rows)
    recipe = with_defaults(recipe, points, learned.targets)
    return fit_estimator(recipe, points, learned.targets), recipe, compared.between(rows_of(held, sample), rows)


def _structured(
    recipe: Recipe, dataset: Dataset, learned: Sample, held: Sample, mapper: Mapper, progress: Progress
) -> Model:
    sample, account, tested = dataset.sample, None, dict[str, Any](held_out=None)
    if recipe.search:
        recipe, compared, account = search_kernels(recipe, dataset, learned, mapper, progress)
    else:
        compared = compare(recipe, kernel_of(recipe), dataset, progress)
    if recipe.has_threshold:
        tested = choose_threshold(recipe, learned, held, partial(_structured_trial, recipe, compared, sample))
    elif len(held):
        estimator, trial, points = _structured_fit(recipe, compared, sample, learned, held)
        tested["held_out"] = quality_of(answers_of(estimator, trial, points), trial, learned, held)
    recipe = with_defaults(recipe, compared.matrix, sample.targets)
    estimator = fit_estimator(recipe, compared.matrix, sample.targets)
    report: dict[str, Any] = _describe(recipe, dataset) | {"search": account} | tested
    # An alphabet is made of training values.
    options = {name: value for name, value in compared.kernel.options().items() if name not in ("name", "alphabet")}
    report["parameters"] = {"kernel": recipe.kernel} | options | report["parameters"]
    report |= trainer_of(recipe.kind).report(solver_in(estimator, recipe), recipe, compared.matrix, sample.targets)
    model = joined(estimator, compared.kernel, dataset)
    return replace(model, provenance=model.provenance | {"training": report})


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


def training_data(dataset: Dataset) -> TrainingData:
    """Skipped rows keep their places, so that `training_row` counts the file's rows."""
    places = dataset.sample.frame.index.to_numpy()
    targets = None
    if dataset.target is not None:
        # No example is matched to a skipped row, so the target that stands in for it is never shown.
        targets = np.repeat(dataset.sample.targets[:1], len(dataset.file_rows))
        targets[places] = dataset.sample.targets
    return TrainingData(dataset.file_rows, dataset.ids, targets, fitted_rows=places)
