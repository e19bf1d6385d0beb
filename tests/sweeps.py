"""Combinations of parameters, where trying them all is too slow for `make test`."""

from itertools import product

import pytest


def crossed(**choices):
    """Parametrizes a test by every combination. Each choice occurs in a quick one, and the rest are marked `full`."""
    sizes = [len(values) for values in choices.values()]
    quick = {tuple(turn % size for size in sizes) for turn in range(max(sizes))}
    cases = [
        pytest.param(*values, marks=() if places in quick else pytest.mark.full)
        for places, values in zip(product(*map(range, sizes)), product(*choices.values()), strict=True)
    ]
    return pytest.mark.parametrize(list(choices), cases)
