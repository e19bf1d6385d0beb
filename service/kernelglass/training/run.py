"""The whole of training: check, search, test on held-out rows, and fit on all rows."""

import math
import warnings
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline

from kernelglass.errors import InvalidInputError
from kernelglass.formats.live import model_of
from kernelglass.model import Model
from kernelglass.publishing import TrainingData
from kernelglass.training.checks import check_data, fits_at_once
from kernelglass.training.dataset import Dataset
from kernelglass.training.fitting import fit_pipeline
from kernelglass.training.kinds import trainer_of
from kernelglass.training.quality import held_out_quality, hold_out
from kernelglass.training.recipe import Recipe
from kernelglass.training.search import Mapper, Progress, on_threads, search

# Warnings of scikit-learn that we turn into errors of our own, or that need no action.
_EXPECTED_WARNINGS = (
    "Solver terminated early",
    "The least populated class",
    "Mind that for 0 < p < 1",
    "The number of unique",
)


def train_model(
    recipe: Recipe, dataset: Dataset, jobs: int, progress: Progress, elsewhere: Mapper | None = None
) -> tuple[Model, Pipeline]:
    """The model, with its report in `provenance["training"]`, and the pipeline that it was read from.

    A search runs its trials on `jobs` threads, or `elsewhere`.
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
    with warnings.catch_warnings():
        for start in _EXPECTED_WARNINGS:
            warnings.filterwarnings("ignore", start)
        account = None
        if recipe.search:
            recipe, account = search(recipe, learned, elsewhere or on_threads(jobs), progress)
        fit = fit_pipeline(recipe, sample)
        quality = held_out_quality(fit_pipeline(recipe, learned), learned, held) if len(held) else None
        report = _describe(fit.recipe, dataset) | {"search": account, "held_out": quality}
        report |= trainer_of(recipe.kind).report(fit.solver, recipe, fit.points, sample.targets)
    model = model_of(fit.pipeline)
    return replace(model, provenance=model.provenance | {"training": report}), fit.pipeline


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
        "scaled": not recipe.no_scale and recipe.kind != "gam",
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
