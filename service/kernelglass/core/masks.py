"""Quick looks at arrays. NumPy's reductions take microseconds to set up, which is most of what one row costs."""

import numpy as np


def any_true(mask: np.ndarray) -> bool:
    """`mask.any()`, for what a comparison gave."""
    return 1 in mask.tobytes()


def all_true(mask: np.ndarray) -> bool:
    return 0 not in mask.tobytes()


def is_shorter_than(values: np.ndarray, length: float) -> bool:
    """As one vector, so that each value is smaller too. False if there is a NaN."""
    return float(np.vdot(values, values)) < length * length


def largest_magnitude(values: np.ndarray) -> float:
    """NaN if there is one among the values, and 0 if there are none."""
    if not values.size:
        return 0.0
    magnitudes = np.abs(values)
    return magnitudes.item(magnitudes.argmax())
