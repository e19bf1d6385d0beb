"""Which terms of a sum to list."""

from typing import Any

import numpy as np

from kernelglass.core.arrays import Vector
from kernelglass.explain.options import at_most

_AROUND_ZERO = np.array([0, np.nextafter(0, 1)])


def split_by_size(terms: Vector, top: int | str) -> tuple[Vector, dict[str, Any]]:
    """The largest terms of each sign, by size, and the sums of the others. One sign alone would mislead."""
    order = terms.argsort()
    ascending = terms[order]
    zeros_start, zeros_stop = ascending.searchsorted(_AROUND_ZERO).tolist()
    rest_start, rest_stop = at_most(top, zeros_start), len(terms) - at_most(top, len(terms) - zeros_stop)
    rest = {
        "positive": _summed(ascending[zeros_stop:rest_stop]),
        "negative": _summed(ascending[rest_start:zeros_start]),
    }
    listed = np.concatenate([order[rest_stop:], order[:rest_start]])
    return listed[np.lexsort((listed, -np.abs(terms[listed])))], rest


def _summed(terms: Vector) -> dict[str, Any]:
    return {"count": len(terms), "sum": float(np.add.reduce(terms))}
