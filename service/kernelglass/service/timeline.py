"""A model's answers over time, counted in buckets of a width that suits a chart."""

from datetime import timedelta
from itertools import groupby
from typing import TYPE_CHECKING, Any

from kernelglass.core.times import written_time
from kernelglass.model import Model
from kernelglass.records import Bucket, Query

if TYPE_CHECKING:
    from kernelglass.records.store import Store

_DAY = 86_400
_WIDTHS = (60, 300, 900, 3600, 6 * 3600, _DAY, 7 * _DAY, 30 * _DAY, 365 * _DAY)
_MOST_BUCKETS = 100


def timeline_of(store: "Store", query: Query, model: Model) -> dict[str, Any]:
    """Oldest first, without the empty buckets."""
    span = store.span(query)
    seconds = (span[1] - span[0]).total_seconds() if span else 0
    width = next((width for width in _WIDTHS if seconds < width * _MOST_BUCKETS), _WIDTHS[-1])
    has_classes, has_amounts = model.task_type.has_boundary, model.task == "regression"
    found = store.buckets(query, timedelta(seconds=width), by_prediction=has_classes, with_means=has_amounts)
    buckets = []
    for start, group in groupby(found, key=lambda bucket: bucket.start):
        parts = list(group)
        bucket = {
            "start": written_time(start),
            "records": sum(part.answers for part in parts),
            "outcomes": sum(part.outcomes for part in parts),
        }
        if has_classes:
            bucket |= _by_class(parts)
        elif has_amounts:
            bucket |= {"mean": parts[0].mean, "mean_error": parts[0].mean_error}
        buckets.append(bucket)
    return {"bucket_seconds": width, "buckets": buckets}


def _by_class(parts: list[Bucket]) -> dict[str, Any]:
    predictions = [{"prediction": part.prediction, "records": part.answers} for part in parts]
    return {"predictions": predictions, "right": sum(part.right for part in parts)}
