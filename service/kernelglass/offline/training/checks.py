"""What would make training fail, found before the long work starts."""

import os
from contextlib import suppress
from pathlib import Path

import numpy as np

from kernelglass.core.quoting import listed, quoted
from kernelglass.errors import InvalidInputError, TooLargeError
from kernelglass.families.svm.train import KERNEL_FUNCTIONS
from kernelglass.offline.training.dataset import Dataset, Sample
from kernelglass.offline.training.fitting import class_name
from kernelglass.offline.training.preprocessing import MOST_DENSE_TERMS, needs_dense
from kernelglass.offline.training.recipe import Recipe

_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")
_COPIES = 3  # of a matrix, while it is computed and handed to the solver


def check_data(recipe: Recipe, dataset: Dataset) -> None:
    sample = dataset.sample
    if len(sample) < 2:
        raise InvalidInputError("there is only one row to learn from. Add more.")
    if recipe.task == "classification":
        _check_classes(recipe, dataset)
    elif recipe.task == "regression" and np.ptp(sample.targets) == 0:
        raise InvalidInputError(f"the target {quoted(dataset.target)} never changes, so there is nothing to learn.")
    if recipe.k is not None and recipe.k > len(sample):
        raise InvalidInputError(f"--k {recipe.k} is above the number of rows, {len(sample):,}. Lower it.")
    for name, kind in sample.types.items():
        if sample.frame[name].isna().all():
            raise InvalidInputError(f"{quoted(name)} is empty in every row that has a target. Give --drop for it.")
        if recipe.kernel == "chi2" and recipe.no_scale and kind == "number" and (sample.frame[name] < 0).any():
            raise InvalidInputError(
                f"the chi2 kernel takes no negative value, and {quoted(name)} has one on "
                f"{dataset.lines_of(sample.frame[name].to_numpy() < 0)}. Leave --no-scale out."
            )


def _check_classes(recipe: Recipe, dataset: Dataset) -> None:
    classes, positions, counts = np.unique(dataset.sample.targets, return_inverse=True, return_counts=True)
    if len(classes) == 1:
        raise InvalidInputError(
            f"the target {quoted(dataset.target)} has only one class, {listed(classes.tolist())}. Add rows of "
            "another, or use --task novelty to learn what is normal for these."
        )
    if (alone := counts == 1).any():
        raise InvalidInputError(
            f"a class needs two rows or more, and there is only one of {listed(classes[alone].tolist())} "
            f"({dataset.lines_of(alone[positions])}). Correct the spelling, or add or remove rows. "
            "If the target is an amount, give --task regression."
        )
    names = list(map(class_name, classes.tolist()))
    if isinstance(recipe.class_weight, dict) and (unknown := [c for c in recipe.class_weight if c not in names]):
        raise InvalidInputError(f"--class-weight names {listed(unknown)}, but the classes are {listed(names)}.")


def fits_at_once(recipe: Recipe, sample: Sample) -> int:
    """How many fits the memory holds side by side. Not even one is an error."""
    rows, limit, needed = len(sample), memory_bytes(), 1
    if recipe.kernel in KERNEL_FUNCTIONS or recipe.structure:
        # A search over structures also keeps the best matrix so far, and the last.
        copies = _COPIES + 2 * bool(recipe.structure and recipe.search)
        needed += copies * 8 * rows**2
        if needed > limit:
            other = "" if recipe.structure else ", or --kernel rbf, which needs no such matrix"
            raise TooLargeError(
                f"The {recipe.kernel} kernel needs the whole kernel matrix in memory: about {needed / 2**30:,.1f} GiB "
                f"for {rows:,} rows, and there is {limit / 2**30:,.1f} GiB. Use at most "
                f"{int((limit / copies / 8) ** 0.5):,} rows{other}."
            )
    if needs_dense(recipe):
        widths = {"number": 1, "text": MOST_DENSE_TERMS}
        width = sum(widths.get(kind) or sample.frame[name].nunique() for name, kind in sample.types.items())
        needed += _COPIES * 8 * rows * width
        if needed > limit:
            raise TooLargeError(
                f"{rows:,} rows of up to {width:,} encoded columns need about {needed / 2**30:,.1f} GiB, and there is "
                f"{limit / 2**30:,.1f} GiB. Drop text or columns of many categories, or use another kernel or p."
            )
    return limit // needed


def memory_bytes() -> int:
    limits = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")]
    for path in _CONTAINER_LIMITS:
        with suppress(OSError, ValueError):
            limits.append(int(Path(path).read_text()))
    return min(limits)
