"""Training on strings, trees or graphs. The solvers see only a kernel matrix, which is computed once and sliced."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from kernelglass.core.arrays import Dense, Vector
from kernelglass.core.progress import progress
from kernelglass.errors import Fault, InvalidInputError, SettingsError
from kernelglass.inputs.batch import MOST_FAULTS
from kernelglass.model import Model
from kernelglass.numerics.structured import kernel_from
from kernelglass.numerics.structured.kernel import KernelOptionError, StructuredKernel, UnfitValueError
from kernelglass.offline.training.dataset import Dataset, Sample
from kernelglass.offline.training.fitting import with_defaults
from kernelglass.offline.training.quality import splits
from kernelglass.offline.training.recipe import Recipe
from kernelglass.offline.training.search import Mapper, best_on
from kernelglass.publishing import renumbered
from kernelglass.publishing.attach_columns import read_ids, with_metadata
from kernelglass.publishing.structured import structured_model
from kernelglass.tables import FileFault

_STEPS = 50  # of the progress bar


@dataclass(frozen=True)
class Compared:
    """All rows of a sample with each other: kernel values for an SVM, and distances for kNN."""

    kernel: StructuredKernel
    matrix: Dense

    def between(self, rows: Vector, columns: Vector) -> Dense:
        return self.matrix[np.ix_(rows, columns)]


@dataclass(frozen=True)
class SlicedFold:
    """A fold of a search that holds no copy of the matrix."""

    compared: Compared
    rows: Vector
    test_rows: Vector
    targets: Vector
    test_targets: Vector

    @property
    def points(self) -> Dense:
        return self.compared.between(self.rows, self.rows)

    @property
    def test_points(self) -> Dense:
        return self.compared.between(self.test_rows, self.rows)


def kernel_of(recipe: Recipe, **chosen: Any) -> StructuredKernel:
    try:
        return kernel_from({**(recipe.kernel_options or {}), **chosen, "name": recipe.kernel})
    except KernelOptionError as error:
        raise SettingsError(str(error)) from None


def compare(recipe: Recipe, kernel: StructuredKernel, dataset: Dataset) -> Compared:
    try:
        kernel = kernel.fitted_to(_items(kernel, dataset))
    except (KernelOptionError, UnfitValueError) as error:
        raise InvalidInputError(str(error)) from None
    items = _items(kernel, dataset)  # again, now that the kernel knows such things as the strings' length
    index, matrix = kernel.index(items), np.empty((len(items), len(items)))
    step = len(items) // _STEPS + 1
    for start in range(0, len(items), step):
        progress("Computing the kernel matrix", start, len(items))
        some = items[start : start + step]
        matrix[start : start + step] = index.distances(some) if recipe.kind == "knn" else index.values(some)
    if recipe.kind == "svm" and (largest := matrix.max()) > np.finfo(np.float32).max:  # as LIBSVM holds them
        raise InvalidInputError(
            f"the kernel's values reach {largest:.3g}, which is too large for the solver. Leave normalize on."
        )
    progress("Fitting")
    return Compared(kernel, matrix)


def _items(kernel: StructuredKernel, dataset: Dataset) -> Sequence[Any]:
    ((name, values),) = dataset.sample.frame.items()
    items, faults = [], list[Fault]()
    for row, value in values.items():
        try:
            items.append(kernel.read(value))
        except UnfitValueError as error:
            faults.append(FileFault(None, name, f"the {kernel.type} {str(error).rstrip('.')}.", dataset.lines[row]))
    if faults:
        raise InvalidInputError(faults[:MOST_FAULTS])
    return items


def joined(estimator: Any, kernel: StructuredKernel, dataset: Dataset) -> Model:
    """With its examples. Skipped rows keep their places, empty, so that `training_row` counts the file's rows."""
    sample, count = dataset.sample, len(dataset.file_rows)
    model = structured_model(
        estimator, kernel.options(), sample.frame, None, sample.targets if dataset.target else None
    )
    assert model.training is not None
    places = sample.frame.index.to_numpy()
    values, targets = np.full((count, 1), np.nan), model.training.targets
    values[places] = model.training.values
    if targets is not None:
        targets = np.repeat(targets[:1], count)
        targets[places] = model.training.targets
    ids = None if dataset.ids is None else read_ids(dataset.ids, count)
    training = replace(model.training, values=values, ids=ids, targets=targets)
    return with_metadata(replace(renumbered(model, places), training=training), dataset.metadata)


def rows_of(part: Sample, whole: Sample) -> Vector:
    return whole.frame.index.get_indexer(part.frame.index)


def search_kernels(
    recipe: Recipe, dataset: Dataset, learned: Sample, mapper: Mapper
) -> tuple[Recipe, Compared, dict[str, Any]]:
    """The best recipe, its matrix, and an account of the search."""
    ((option, values),) = kernel_of(recipe).searched.items() or [(None, ())]
    is_open = option is not None and option not in (recipe.kernel_options or {})
    if not is_open and not recipe.open_parameters:
        raise SettingsError("--search has nothing to choose, since the other flags fix every parameter.")
    choices = [{str(option): value} for value in values] if is_open else [{}]
    rows, targets = rows_of(learned, dataset.sample), learned.targets
    sign = -1 if recipe.task == "regression" or recipe.cost else 1
    best, accounts, failures = None, [], []
    for choice in choices:
        stage = "Searching" + "".join(f", {name} {value}" for name, value in choice.items())
        try:
            compared = compare(recipe, kernel_of(recipe, **choice), dataset)
            folds = [SlicedFold(compared, rows[a], rows[b], targets[a], targets[b]) for a, b in splits(recipe, learned)]
            found, account = best_on(folds, recipe, with_defaults(recipe, compared.matrix, targets), mapper, stage)
        except (InvalidInputError, SettingsError) as error:
            failures.append(error)  # such as a window longer than the shortest string
            continue
        accounts.append(account)
        if best is None or sign * (account["score"] - best[2]["score"]) > 1e-12 * account["score"]:
            best = found, compared, account
    if best is None:
        raise failures[0]
    lost = len(failures) * best[2]["candidates"]
    totals = {key: lost + sum(account[key] for account in accounts) for key in ("candidates", "unsolved")}
    return best[0], best[1], best[2] | totals | {"chose": [*recipe.open_parameters, *choices[0]]}
