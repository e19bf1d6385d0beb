"""interpret's explainable boosting machines."""

import math
from typing import Any

import numpy as np

from kernelglass.families.additive.binned import BinnedTerms
from kernelglass.formats.sklearn.columns import Column, Tracer
from kernelglass.formats.sklearn.fitted import Fitted
from kernelglass.formats.sklearn.steps.categorical import encoded_column
from kernelglass.formats.sklearn.steps.numeric import Mapped
from kernelglass.inputs.steps.compose import Branch, Branches, Chain
from kernelglass.inputs.steps.encoding import Recode
from kernelglass.numerics.cuts import Cuts

TASKS = {
    f"interpret.glassbox._ebm._ebm.{private}ExplainableBoosting{name}": task
    for private in ("", "DP")
    for name, task in (("Classifier", "classification"), ("Regressor", "regression"))
}


def made_up(names: Any) -> bool:
    """A machine that was fitted on an array numbers its features, from 0 or in early releases from 1."""
    return isinstance(names, list) and any(
        names == [f"feature_{j + at:04}" for j in range(len(names))] for at in (0, 1)
    )


def _read_features(ebm: Fitted) -> tuple[list[int], list[int]]:
    """The numbers and the categories that some term reads. Model space has them in this order."""
    types, bins = ebm["feature_types_in_"], ebm["bins_"]
    used = sorted({int(feature) for features in ebm["term_features_"] for feature in features})
    if not used:
        ebm.refuse("a model without terms", "It gives one answer for all instances.")
    ebm.expect(len(types) == len(bins) == ebm["n_features_in_"] and 0 <= used[0] <= used[-1] < len(bins), "bins_")
    for j in used:
        kind = {"continuous": np.ndarray, "nominal": dict, "ordinal": dict}.get(types[j])
        ebm.expect(kind and bins[j] and all(isinstance(level, kind) for level in bins[j]), "bins_")
    return [j for j in used if types[j] == "continuous"], [j for j in used if types[j] != "continuous"]


def _spellings(ebm: Fitted, feature: int) -> list[str]:
    """It knows each category by its text."""
    known = list(dict.fromkeys(key for level in ebm["bins_"][feature] for key in level))
    ebm.expect(all(isinstance(key, str) for key in known), "bins_")
    return known


def _number(spelling: str) -> Any:
    """The number that is written just so, or else the text."""
    try:
        number = float(spelling)
    except ValueError:
        return spelling
    if abs(number) <= 2**53 and str(int(number)) == spelling:
        return int(number)
    return number if math.isfinite(number) and str(number) == spelling else spelling


def _categories(ebm: Fitted, feature: int, of_numbers: bool) -> list[Any]:
    spellings = _spellings(ebm, feature)
    values = list(map(_number, spellings))
    distinct = len(set(values)) == len(values)
    if of_numbers and not distinct:
        ebm.refuse("a category that is spelt both as a whole number and with a point")
    return values if of_numbers or (distinct and not any(isinstance(each, str) for each in values)) else spellings


def entry_step(ebm: Fitted, columns: list[Column], tracer: Tracer) -> Mapped:
    """A category becomes its position, and an unseen one the position after the last."""
    numbers, categories = _read_features(ebm)
    ebm.expect(len(columns) == ebm["n_features_in_"], "the number of its inputs")
    outputs = [columns[j] for j in numbers]
    if isinstance(ebm.get("feature_bounds_"), np.ndarray):
        low, high = ebm.floats("feature_bounds_", len(columns), 2)[numbers].T
        tracer.note_statistics(outputs, (low + high) / 2, (high - low) / 4)
    if len(numbers) == len(columns):
        return Chain(), outputs
    branches, encoded = [Branch(np.array(numbers), Chain(), len(numbers))] if numbers else [], []
    for j in categories:
        values = _categories(ebm, j, of_numbers=tracer.use(columns[j]).as_number)
        places = np.append(np.arange(len(values)), math.nan)
        encoded.append(encoded_column(ebm, columns[j], tracer, [*values, math.nan], places, len(values)))
        outputs.append(Column(columns[j].name, columns[j].owner, may_miss=columns[j].may_miss))
    if encoded:
        branches.append(Branch(np.array(categories), Recode(tuple(encoded)), len(encoded)))
    return Branches(len(columns), tuple(branches)), outputs


def _link(ebm: Fitted, sums: int) -> str:
    if TASKS[ebm.class_name] == "regression":
        return str(ebm.option("link_", ("identity", "log"), "identity"))
    if len(ebm.classes()) < 2:
        ebm.refuse("a single class", "Fit it on at least two.")
    ebm.option("link_", ("logit", "mlogit"), "logit")
    return "logistic" if sums == 1 else "softmax"


def _axis(ebm: Fitted, feature: int, level: int) -> tuple[np.ndarray, np.ndarray, int]:
    """The cuts, the bin of each range, and the count of bins. Bin 0 is for missing values, and the last for unseen."""
    bins = ebm["bins_"][feature][level]
    if isinstance(bins, np.ndarray):
        ebm.expect(bins.ndim == 1 and bins.dtype.kind == "f", "bins_")
        return bins.astype(float), np.arange(len(bins) + 2), len(bins) + 3
    ebm.expect(all(isinstance(each, int) and each > 0 for each in bins.values()), "bins_")
    places = [0, *(bins.get(key, -1) for key in _spellings(ebm, feature)), -1]
    return np.arange(len(places) - 2) + 0.5, np.array(places), max(bins.values(), default=0) + 2


def map_ebm(ebm: Fitted) -> tuple[BinnedTerms, None]:
    numbers, categories = _read_features(ebm)
    column_of = {feature: column for column, feature in enumerate(numbers + categories)}
    intercepts = np.atleast_1d(np.asarray(ebm["intercept_"], dtype=float))
    link, last = _link(ebm, len(intercepts)), (len(intercepts),) if len(intercepts) > 1 else ()
    # A term of n features takes each one's nth way of binning, or else its last.
    keys = [[(int(j), min(len(own), len(ebm["bins_"][j])) - 1) for j in own] for own in ebm["term_features_"]]
    places = {key: place for place, key in enumerate(dict.fromkeys(key for own in keys for key in own))}
    axes = {key: _axis(ebm, *key) for key in places}
    ebm.expect(len(ebm["term_scores_"]) == len(keys), "term_scores_")
    tables = []
    for own, scores in zip(keys, ebm["term_scores_"], strict=True):
        shape = (*(axes[key][2] for key in own), *last)
        ebm.expect(isinstance(scores, np.ndarray) and scores.shape == shape, "term_scores_")
        tables.append(scores[np.ix_(*(axes[key][1] for key in own))].astype(float).ravel())
    return BinnedTerms(
        task=TASKS[ebm.class_name],
        link=link,
        intercepts=intercepts,
        column_count=len(column_of),
        axis_columns=np.array([column_of[feature] for feature, _ in places], dtype=np.int64),
        cuts=Cuts.of([cuts for cuts, _, _ in axes.values()]),
        term_axes=tuple(tuple(places[key] for key in own) for own in keys),
        entries=np.concatenate(tables),
    ), None
