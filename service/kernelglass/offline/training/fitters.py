"""Fitting to a dataset: a table through its preprocessing, and strings, trees or graphs through a kernel's matrix."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from sklearn.pipeline import Pipeline

from kernelglass.formats.live import model_of
from kernelglass.model import Model
from kernelglass.offline.training.dataset import Dataset, Sample
from kernelglass.offline.training.fitting import Fit, answers_of, fit_estimator, fit_pipeline, with_defaults
from kernelglass.offline.training.recipe import Recipe
from kernelglass.offline.training.search import Mapper, search
from kernelglass.offline.training.structured import Compared, compare, joined, kernel_of, rows_of, search_kernels
from kernelglass.publishing import TrainingData


class Trained(NamedTuple):
    """A model, and what publishing has still to check it against and attach to it."""

    model: Model
    pipeline: Pipeline | None = None
    data: TrainingData | None = None


class TableFitter:
    def __init__(self, dataset: Dataset) -> None:
        self._dataset = dataset

    def search(self, recipe: Recipe, learned: Sample, mapper: Mapper) -> tuple[Recipe, dict[str, Any]]:
        """The best recipe, and an account of the search."""
        return search(recipe, learned, mapper)

    def fit(self, recipe: Recipe, rows: Sample) -> Fit:
        return fit_pipeline(recipe, rows)

    def parameters(self, recipe: Recipe) -> dict[str, Any]:
        """Those that the recipe does not hold."""
        return {}

    def trained(self, fit: Fit) -> Trained:
        model, units = model_of(fit.pipeline), self._dataset.units
        features = tuple(replace(feature, unit=units.get(feature.name)) for feature in model.features)
        return Trained(replace(model, features=features), fit.pipeline, _training_data(self._dataset))


class KernelFitter:
    """All its fits share one matrix."""

    def __init__(self, dataset: Dataset) -> None:
        self._dataset = dataset
        self._compared: Compared | None = None

    def search(self, recipe: Recipe, learned: Sample, mapper: Mapper) -> tuple[Recipe, dict[str, Any]]:
        recipe, self._compared, account = search_kernels(recipe, self._dataset, learned, mapper)
        return recipe, account

    def fit(self, recipe: Recipe, rows: Sample) -> Fit:
        compared, whole = self._compared_by(recipe), self._dataset.sample
        own = rows_of(rows, whole)
        points = compared.matrix if rows is whole else compared.between(own, own)
        recipe = with_defaults(recipe, points, rows.targets)
        estimator = fit_estimator(recipe, points, rows.targets)

        def ask(others: Sample, method: str) -> Any:
            return answers_of(estimator, recipe, compared.between(rows_of(others, whole), own), method)

        return Fit(estimator, recipe, points, ask)

    def parameters(self, recipe: Recipe) -> dict[str, Any]:
        options = self._compared_by(recipe).kernel.options()
        # An alphabet is made of training values.
        shown = {name: value for name, value in options.items() if name not in ("name", "alphabet")}
        return {"kernel": recipe.kernel} | shown

    def trained(self, fit: Fit) -> Trained:
        """The model is checked as it is joined with its rows."""
        return Trained(joined(fit.estimator, self._compared_by(fit.recipe).kernel, self._dataset))

    def _compared_by(self, recipe: Recipe) -> Compared:
        if self._compared is None:
            self._compared = compare(recipe, kernel_of(recipe), self._dataset)
        return self._compared


Fitter = TableFitter | KernelFitter


def fitter_for(recipe: Recipe, dataset: Dataset) -> Fitter:
    return KernelFitter(dataset) if recipe.structure else TableFitter(dataset)


def _training_data(dataset: Dataset) -> TrainingData:
    """Skipped rows keep their places, so that `training_row` counts the file's rows."""
    places = dataset.sample.frame.index.to_numpy()
    targets = None
    if dataset.target is not None:
        # No example is matched to a skipped row, so the target that stands in for it is never shown.
        targets = np.repeat(dataset.sample.targets[:1], len(dataset.file_rows))
        targets[places] = dataset.sample.targets
    return TrainingData(dataset.file_rows, dataset.ids, targets, fitted_rows=places, metadata=dataset.metadata)
