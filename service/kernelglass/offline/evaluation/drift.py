"""How far each feature's values lie from those that the model was fitted on, from 0 (alike) to 1 (no overlap)."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
from scipy import stats

from kernelglass.core.arrays import Dense, Vector, complete_rows, widened
from kernelglass.inputs.batch import Batch
from kernelglass.model import Model
from kernelglass.offline.evaluation import Report, UnavailableError

_MOST_ROWS = 10_000
_MOST_CELLS = 2**22
_CHANCE = 0.01  # of marking any feature where none has moved
_ROUNDING = 1e-6  # of a value that went through float32
_NEGLIGIBLE = 1e-3  # of a feature's range, which may be small beside its values, as with times
_NOVELTY_ROWS = 500
_NOVELTY_WORK = 2 * 10**9
_NO_ROWS = "Give the training rows with --reference, or attach them to the model with --data."


class Reference(NamedTuple):
    source: str  # "file", "training" or "examples"
    values: Dense  # codes, but a text is its length
    bad_rows: int = 0  # of a file

    @property
    def knows_gaps(self) -> bool:
        """In a model's examples, NaN means only that a value could not be worked out."""
        return self.source in ("file", "training")


def comparable(model: Model, batch: Batch) -> Dense:
    return _with_lengths(model, batch.values, model.input.texts(batch))


def _with_lengths(model: Model, values: Dense, texts: Sequence[str]) -> Dense:
    values = np.array(values)
    for column in np.flatnonzero([feature.is_text for feature in model.features]):
        present = ~np.isnan(values[:, column])
        values[present, column] = [len(texts[position]) for position in values[present, column].astype(int).tolist()]
    return values


def own_reference(model: Model) -> Reference:
    """The best that the model itself knows of its training rows."""
    random, member = np.random.default_rng(0), model.members[0]
    if model.training is not None:
        rows = random.permutation(model.training.fitted_rows)[: min(_MOST_ROWS, _MOST_CELLS // len(model.features))]
        return Reference("training", _with_lengths(model, widened(model.training.values[rows]), model.training.texts))  # type: ignore[arg-type]
    if not (count := member.examples.shape[0]):
        raise UnavailableError(f"the model keeps no training rows to compare with. {_NO_ROWS}")
    # Against these, the training rows themselves would seem to have drifted.
    if model.traits.examples != "all":
        raise UnavailableError(f"the model's support vectors are no fair sample of its training rows. {_NO_ROWS}")
    if model.resampled:
        raise UnavailableError(f"a sampler changed the rows that the model keeps. {_NO_ROWS}")
    positions = random.permutation(count)[: min(_MOST_ROWS, _MOST_CELLS // model.pipeline.values_each + 1)]
    values, doubtful = model.recover(member, positions)
    values = np.where(doubtful | [feature.is_text for feature in model.features], np.nan, values)
    if np.isnan(values).all():
        raise UnavailableError(f"the model's preprocessing cannot be undone to see its examples. {_NO_ROWS}")
    return Reference("examples", values)


def drift_of(model: Model, reference: Reference, values: Dense, hidden: Collection[str]) -> Report:
    drift, details, lost = {}, {}, []
    for column, feature in enumerate(model.features):
        if feature.type == "unused":
            continue
        before, now = reference.values[:, column], values[:, column]
        if not reference.knows_gaps:
            before, now = before[~np.isnan(before)], now[~np.isnan(now)]
        if not len(before) or not len(now):
            lost.append(feature.name)
            continue
        is_category = feature.type == "category"
        drift[feature.name], p_value = _categories(before, now) if is_category else _numbers(before, now)
        details[feature.name] = {
            "of": "categories" if is_category else "lengths" if feature.is_text else "values",
            "beyond_chance": bool(p_value < _CHANCE / len(model.features)),
            "median": None if is_category else _median(now),
            "reference_median": None if is_category or feature.name in hidden else _median(before),
        }
    about = {"source": reference.source, "reference_rows": len(reference.values), "rows": len(values)}
    ordered = dict(sorted(drift.items(), key=lambda item: -item[1]))
    return {
        "drift": ordered,
        "drift_details": about | {"bad_rows": reference.bad_rows, "features": details, "not_compared": lost},
    }


def _median(values: Vector) -> float | None:
    present = values[~np.isnan(values)]
    return float(np.median(present)) if len(present) else None


def _categories(before: Vector, now: Vector) -> tuple[float, float]:
    """The total variation distance, and the chance of so large a difference. A gap counts as a category."""
    kinds, codes = np.unique(np.concatenate([before, now]), return_inverse=True)
    counts = np.array([np.bincount(part, minlength=len(kinds)) for part in np.split(codes, [len(before)])])
    distance = np.abs(counts[0] / len(before) - counts[1] / len(now)).sum() / 2
    # The test needs a few rows to be expected in each category, so rare ones are pooled.
    rare = counts.sum(axis=0) * min(len(before), len(now)) < 5 * len(codes)
    pooled = np.column_stack([counts[:, ~rare], counts[:, rare].sum(axis=1)]) if rare.any() else counts
    return float(distance), float(stats.chi2_contingency(pooled).pvalue)


def _numbers(before: Vector, now: Vector) -> tuple[float, float]:
    """The Kolmogorov-Smirnov distance, or the change in the share of gaps if that is larger."""
    distance, p_value = _categories(np.isnan(before), np.isnan(now))
    before, now = before[~np.isnan(before)], now[~np.isnan(now)]
    if min(len(before), len(now)) == 0:
        return distance, p_value
    with np.errstate(all="ignore"):  # a single row on each side has no p-value
        test = stats.ks_2samp(_snapped(before, now), now, method="asymp")
    return max(distance, float(test.statistic)), float(np.fmin(p_value, test.pvalue))


def _snapped(before: Vector, now: Vector) -> Vector:
    """Without this, rounding in a value that many rows share would count as a move in all of them."""
    levels = np.unique(now)
    nearest = levels[np.searchsorted(levels[:-1] / 2 + levels[1:] / 2, before)]
    tolerance = np.minimum(_ROUNDING * np.abs(before), _NEGLIGIBLE * np.ptp(before) or np.inf)
    return np.where(np.abs(nearest - before) <= tolerance, nearest, before)


def unfamiliar_share(model: Model, batch: Batch) -> float:
    """The share of rows that lie farther from the training rows than 95% of those do from each other."""
    if (scale := model.novelty_scale) is None:
        raise UnavailableError("the model does not keep enough of its training rows. Attach them with --data.")
    rows = int(np.clip(_NOVELTY_WORK // max(scale.search.work, 1), 50, _NOVELTY_ROWS))
    some = batch[0:rows]
    points, unread = model.pipeline.points(some)[0], model.unread_rows(some)
    if model.traits.takes_missing:
        complete = complete_rows(points)
        points, unread = points[complete], unread[complete]
    if not points.shape[0]:
        raise UnavailableError("the rows have missing values, and so no distances.")
    return float(np.mean(unread | (scale.measure(points)[0] <= 0.05)))
