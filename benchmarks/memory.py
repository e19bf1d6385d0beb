"""The peak of Python's and NumPy's allocations during one call."""

import tracemalloc
from collections.abc import Callable
from typing import Any


def peak_of(work: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
    """The result, and the peak in megabytes."""
    tracemalloc.start()
    try:
        return work(*arguments), tracemalloc.get_traced_memory()[1] / 1e6
    finally:
        tracemalloc.stop()
