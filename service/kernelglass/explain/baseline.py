"""Which rows attributions compare with: the request's, else the version's, else a sample of the model's."""

from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from kernelglass.core.arrays import Matrix, Vector, compact, dense
from kernelglass.errors import InvalidInputError
from kernelglass.explain.examples import Entry
from kernelglass.explain.players import word_columns
from kernelglass.explain.request import Request
from kernelglass.inputs.batch import Batch
from kernelglass.model import Model
from kernelglass.model.averages import averages
from kernelglass.model.reference import SAMPLE_ROWS

_MADE_UP_ROWS = 12
_CENTRED: WeakKeyDictionary[Model, bool] = WeakKeyDictionary()


class Baseline(NamedTuple):
    source: str
    points: Matrix  # in one member's model space
    mean_of: int = 0  # the rows behind a lone point that is their mean

    def entry(self, value: float) -> Entry:
        return {"source": self.source, "rows": self.mean_of or self.points.shape[0], "value": float(value)}


def average_row(model: Model) -> Batch | None:
    """One made-up row. Attributions against it follow from predictions, so they say nothing more of any real one."""
    if model.knows_no_rows or not model.input.has_columns:
        return None
    instance = [
        "" if feature.is_text else feature.decode(code)
        for feature, code in zip(model.features, averages(model)[0].tolist(), strict=True)
    ]
    try:
        row = model.read([instance])
        model.pipeline.points(row)
    except InvalidInputError:  # a step may refuse a made-up value, and then redaction's rules for baselines hold
        return None
    return row


def default_rows(model: Model, afforded: int | None = None) -> int:
    """The most rows when a request gives none. A costly model `afforded` fewer, but a publisher's own all count."""
    most = SAMPLE_ROWS if model.baseline is None else model.baseline.count
    if afforded is None or (model.baseline is not None and model.baseline.source == "stored"):
        return most
    return max(min(afforded, most), 1)


def baseline_of(request: Request, number: int, afforded: int | None = None, keeps_words: bool = False) -> Baseline:
    """For one member. It has no points if the model knows no rows. A default one has empty texts."""
    model = request.model
    if request.baseline is not None:
        return Baseline("average" if request.options.baseline is None else "request", request.baseline[number])
    rows = default_rows(model, afforded)
    if (stored := model.baseline) is not None:
        found = Baseline(stored.source, stored.points[number][:rows], stored.mean_of)
    else:
        is_training = model.training is not None or model.members[number].estimator.traits.examples == "all"
        found = Baseline("training" if is_training else "support_vectors", model.sample[number][:rows])
    if found.source == "stored" or keeps_words or not found.points.shape[0]:
        return found
    return _without_words(found, word_columns(model, model.members[number], request.hidden))


def _without_words(baseline: Baseline, is_word: Vector) -> Baseline:
    """Against other texts, a word that a long text uses little would count against its own topic."""
    if is_word.all():
        return Baseline("zero", np.zeros((1, len(is_word))))
    return baseline._replace(points=compact(baseline.points * ~is_word)) if is_word.any() else baseline


def made_up_points(model: Model, number: int) -> Matrix | None:
    """Where no row is known: each number at the centre that its scaler learned, the categories in turn, no words."""
    if any(feature.type == "number" and feature.center is None for feature in model.features):
        return None
    rows = [
        [
            "" if each.is_text else each.categories[at % len(each.categories)] if each.categories else each.center
            for each in model.features
        ]
        for at in range(_MADE_UP_ROWS)
    ]
    try:
        return model.pipeline.points(model.read(rows))[number]
    except InvalidInputError:  # a step may refuse a made-up value
        return None


def is_centred(model: Model) -> bool:
    """Whether zeros in model space stand for a typical value of each number, as they do behind a StandardScaler."""
    if model not in _CENTRED:
        numbers = [at for at, feature in enumerate(model.features) if feature.type == "number"]
        _CENTRED[model] = not numbers or all(_centres(model, each, numbers) for each in range(len(model.members)))
    return _CENTRED[model]


def _centres(model: Model, member: int, features: list[int]) -> bool:
    if (points := made_up_points(model, member)) is None:
        return False
    columns = np.isin(model.members[member].owners, features)
    return bool(np.allclose(dense(points[:1])[0, columns], 0, atol=1e-4))
