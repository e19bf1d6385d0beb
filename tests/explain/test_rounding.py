"""Printed parts add up to the printed result."""

from decimal import Decimal

import numpy as np

from kernelglass.core.rounding import adding_up, percents, sum_decimals
from kernelglass.explain.wording import digits_apart, number


def test_parts_that_nearly_cancel_add_up_as_printed():
    random = np.random.default_rng(0)
    for _ in range(500):
        parts = random.normal(size=random.integers(1, 14)) * 10.0 ** random.integers(-8, 8)
        parts = np.append(parts, -parts.sum() * (1 + random.normal() * 10.0 ** -random.integers(0, 6))).tolist()
        decimals = sum_decimals(parts, total := sum(parts))
        *rows, result = (Decimal(text.replace(",", "")) for text in adding_up(parts, total, decimals))
        assert sum(rows) == result
        assert abs(float(result) / total - 1) < 0.006
        assert np.allclose(list(map(float, rows)), parts, rtol=0, atol=1.01 * 10.0**-decimals)


def test_worked_examples():
    assert percents([1 / 3] * 3) == ["33.4%", "33.3%", "33.3%"]
    assert adding_up([0.5, -0.5, -4.15e-91], -4.15e-91, 2) == ["+0.50", "-0.50", "0.00", "just below 0"]
    assert number(-4.15e-91) == "almost 0"
    targets = [1.5171, 1.5189]
    assert [number(each, digits_apart(targets)) for each in targets] == ["1.5171", "1.5189"]
