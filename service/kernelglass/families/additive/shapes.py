"""Each term's shape on the model card: what it adds, at some values of its features in the user's own units."""

from collections.abc import Collection
from math import prod
from typing import Any, NamedTuple

import numpy as np

from kernelglass.core.arrays import Dense, Matrix, Vector, dense
from kernelglass.explain.examples import Entry
from kernelglass.explain.sums.working import labels_of
from kernelglass.families.linear import card
from kernelglass.families.linear.model import LinearModel
from kernelglass.inputs.batch import Batch
from kernelglass.inputs.refusals import without_refused
from kernelglass.model import MIXED, Model
from kernelglass.model.sums import SumOfTerms

_PLACES = 64  # of a number, on its own curve
_PLACES_IN_PAIR = 12
_MOST_CATEGORIES = 200
_MOST_VALUES = 2**16  # on one card
_WIDEST = 2**14  # model space


class Scale(NamedTuple):
    """The values of one feature that shapes are given at."""

    shown: list[Any]
    rows: Vector  # the probe of each
    in_pair: Vector  # which of them a pair's shape has


def describe(model: Model, hidden: Collection[str], shows_rows: bool) -> dict[str, Any]:
    estimator = model.estimators(SumOfTerms)[0]
    own = card.describe(model, hidden, shows_rows) if isinstance(estimator, LinearModel) else {"link": estimator.link}
    return own | {"terms": _describe_terms(model, hidden)} if shows_rows else own  # they would explain every answer


def _describe_terms(model: Model, hidden: Collection[str]) -> list[Entry]:
    entries: list[Entry] = []
    room = _MOST_VALUES
    for number, (member, estimator) in enumerate(zip(model.members, model.estimators(SumOfTerms), strict=True)):
        groups = _terms_by_features(model, number)
        scales, probes = _probe(model, number, hidden)
        for features, terms in groups.items():
            own = [scales[j] for j in features if j in scales]
            size = prod(len(each.in_pair if len(own) > 1 else each.rows) for each in own) * len(estimator.intercepts)
            drawn = len(own) == len(features) <= 2 and size <= room
            room -= size * drawn
            at, points = _mesh(own, probes, member.owners == features[-1]) if drawn else ([], probes)
            for which, label in enumerate(labels_of(model, member)):
                entry: Entry = {"member": number} if len(model.members) > 1 else {}
                entry |= {"label": label, "features": [model.feature_names[j] for j in features], "shape": None}
                if drawn and np.isfinite(values := estimator.total_of(points, which, terms)).all():
                    entry["shape"] = {"at": at, "values": values.tolist()}
                entries.append(entry)
    return entries


def _terms_by_features(model: Model, number: int) -> dict[tuple[int, ...], list[int]]:
    """Terms of a column that mixes features belong to none."""
    owners, estimator = model.members[number].owners.tolist(), model.estimators(SumOfTerms)[number]
    groups: dict[tuple[int, ...], list[int]] = {}
    for term, columns in enumerate(estimator.term_columns or zip(range(len(owners)))):
        if MIXED not in (features := {owners[column] for column in columns}):
            groups.setdefault(tuple(sorted(features)), []).append(term)
    return dict(sorted(groups.items(), key=lambda group: (len(group[0]), group[0])))


def _mesh(scales: list[Scale], probes: Matrix, of_last: Vector) -> tuple[list[list[Any]], Dense]:
    """The values of each feature, and the points of all their combinations. The last feature changes fastest."""
    if len(scales) == 1:
        return [scales[0].shown], probes[scales[0].rows]
    first, last = (probes[each.rows[each.in_pair]] for each in scales)
    points = np.where(of_last, last, first[:, None]).reshape(-1, len(of_last))
    return [[each.shown[place] for place in each.in_pair] for each in scales], points


def _numbers(model: Model, column: int, landmarks: Vector) -> Vector:
    feature, profile = model.features[column], model.profile
    low, high = profile.low[column], profile.high[column]
    if not low <= high and feature.center is not None and feature.spread:
        low, high = feature.center - 2 * feature.spread, feature.center + 2 * feature.spread
    if not low <= high:
        return np.zeros(0)
    landmarks = landmarks[(low < landmarks) & (landmarks < high)]
    places = np.append(np.linspace(low, high, _PLACES - len(landmarks)), landmarks)
    # Short numbers read better, and the shape is worked out at just those.
    digits = 0 if profile.whole[column] else int(np.clip(4 - np.log10(high - low or 1), 0, 15))
    return np.unique(np.clip(places.round(digits), low, high))


@np.errstate(all="ignore")
def _probe(model: Model, number: int, hidden: Collection[str]) -> tuple[dict[int, Scale], Dense]:
    """A column of model space that has an owner depends on no other feature, so one probe can vary them all."""
    member, estimator = model.members[number], model.estimators(SumOfTerms)[number]
    if estimator.width > _WIDEST:
        return {}, np.zeros((0, estimator.width))
    landmarks = model.pipeline.undo(member, estimator.landmarks(_PLACES // 2))[0]
    codes = {}
    for j, feature in enumerate(model.features):
        own = np.arange(len(feature.categories)) if feature.type != "number" else _numbers(model, j, landmarks[:, j])
        if feature.name not in hidden and 0 < len(own) <= _MOST_CATEGORIES:
            codes[j] = np.append(own, [np.nan] * feature.nullable)
    values = np.tile(model.profile.typical, (max(map(len, codes.values()), default=1), 1))
    for j, own in codes.items():
        values[: len(own), j] = own

    def points(rows: list[int]) -> Dense:
        return dense(model.pipeline.points(Batch(values[rows], [""]))[number])

    probes, taken, _ = without_refused(points, len(values))
    scales = {}
    for j, own in codes.items():
        if len(own := own[[row for row in taken if row < len(own)]]):
            shown = [model.features[j].decode(code) for code in own.tolist()]
            scales[j] = Scale(shown, np.arange(len(own)), _thinned(own, model.features[j].type == "number"))
    return scales, np.zeros((0, estimator.width)) if probes is None else probes


def _thinned(codes: Vector, is_number: bool) -> Vector:
    present = np.count_nonzero(~np.isnan(codes))
    if not is_number or present <= _PLACES_IN_PAIR:
        return np.arange(len(codes))
    return np.append(np.linspace(0, present - 1, _PLACES_IN_PAIR).round(), range(present, len(codes))).astype(np.intp)
