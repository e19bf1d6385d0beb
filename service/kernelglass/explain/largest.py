"""Which terms of a sum to list."""

from typing import Any

import numpy as np

from kernelglass.arrays import Vector
from kernelglass.explain.options import at_most


def split_by_size(terms: Vector, top: int | str) -> tuple[Vector, dict[str, Any]]:
    """The largest terms of each sign, by size, and the sums of the others. One sign alone would mislead."""
    order = terms.argsort()
    ascending = terms[order]
    zeros_start, zeros_stop = int(ascending.searchsorted(0, "left")), int(ascending.searchsorted(0, "right"))
    rest_start, rest_stop = at_most(top, zeros_start), len(terms) - at_most(top, len(terms) - zeros_stop)
    sides = {"positive": ascending[zeros_stop:rest_stop], "negative": ascending[rest_start:zeros_start]}
    listed = np.concatenate([order[rest_stop:], order[:rest_start]])
    rest = {name: {"count": len(side), "sum": float(side.sum())} for name, side in sides.items()}
    return listed[np.lexsort((listed, -np.abs(terms[listed])))], rest
