"""The peak of Python's and NumPy's allocations during one call."""

import tracemalloc
from collections.abc import Callable
from typing import Any

import numpy as np

from benchmarks.report import table, verdict
from kernelglass import LoadedModel

_BATCH_ROWS, _MOST_MEGABYTES = 100_000, 256


def peak_of(work: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
    """The result, and the peak in megabytes."""
    tracemalloc.start()
    try:
        return work(*arguments), tracemalloc.get_traced_memory()[1] / 1e6
    finally:
        tracemalloc.stop()


def batch_peak(model: LoadedModel, rows: np.ndarray) -> float:
    """Of predicting these rows, repeated to a large batch. The reply counts, and the batch does not."""
    return peak_of(model.predict, rows[np.arange(_BATCH_ROWS) % len(rows)])[1]


def peaks_table(peaks: dict[str, float]) -> str:
    return table(
        ["Model", f"Peak memory for {_BATCH_ROWS:,} rows", "Target", "Result"],
        ([name, f"{mb:.0f} MB", f"{_MOST_MEGABYTES} MB", verdict(mb < _MOST_MEGABYTES)] for name, mb in peaks.items()),
    )
