"""The compiled loops, if the extra `fast` is installed. Numba takes time and memory, so only large models ask."""

from collections.abc import Callable
from functools import cache
from types import ModuleType

import numpy as np

from kernelglass.core.arrays import Dense, Matrix, is_sparse

WORTH_COMPILING = 2**14  # stored values

Exponential = Callable[[Dense], Dense]  # it may overwrite its argument


@cache
def loops() -> ModuleType | None:
    try:
        from kernelglass.numerics import compiled
    except ImportError:
        return None
    return compiled


def loops_for(examples: Matrix) -> ModuleType | None:
    """None unless a model of these examples is worth them."""
    return loops() if not is_sparse(examples) and examples.size >= WORTH_COMPILING else None


def exponential_for(examples: Matrix) -> Exponential:
    """The quickest that a model of these examples is worth. Unless they are sparse, it takes contiguous blocks."""
    compiled = loops_for(examples)
    return compiled.exponential if compiled else lambda block: np.exp(block, out=block)
