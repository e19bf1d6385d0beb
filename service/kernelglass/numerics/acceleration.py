"""The compiled loops, if the extra `fast` is installed. Numba takes time and memory, so only large models ask."""

from functools import cache
from types import ModuleType


@cache
def loops() -> ModuleType | None:
    try:
        from kernelglass.numerics import compiled
    except ImportError:
        return None
    return compiled
