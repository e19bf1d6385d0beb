"""Numba loops for kernels, sketches and trees. The NumPy code is the definition, and these are tested against it.

Each has one signature and is compiled on import, so no call ever waits for the compiler. Import it through
`acceleration`.
"""

from collections.abc import Callable
from math import factorial
from typing import Any

import numpy as np
from numba import float32, float64, int8, int64, njit, types, void

_ROW, _MATRIX, _EDGES = (
    types.Array(kind, ndim, "C", readonly=True) for kind, ndim in ((float64, 1), (float64, 2), (int64, 1))
)
_SERIES = tuple((1 / factorial(power), 1 / factorial(power - 1)) for power in range(12, 0, -2))
_LN2_HIGH, _LN2_LOW = 0.6931471803691238, 1.9082149292705877e-10  # the first times a small integer is exact
_ROUNDER = 1.5 * 2.0**52  # adding it leaves the nearest integer in the lowest bits
_FLAT = 20.0  # from here on tanh rounds to 1
_LOWEST = -708.0  # below this the result is no normal float, and is taken as 0


def compiled_now(signature: Any, *liberties: str) -> Callable[[Callable[..., Any]], Any]:
    options: dict[str, Any] = {"nogil": True, "error_model": "numpy", "fastmath": {"contract", *liberties}}

    def compile_now(function: Callable[..., Any]) -> Any:
        try:
            return njit(signature, cache=True, **options)(function)
        except Exception:  # there is nowhere to keep the machine code, or what was kept is damaged
            return njit(signature, **options)(function)

    return compile_now


@njit(inline="always")
def _reduced(x: float) -> tuple[float, float, float]:
    """2^n, r and s, where exp(x) = 2^n (1 + r s) and |r| <= ln(2)/2. Unlike the C library's exp, it vectorises."""
    shifted = x * 1.4426950408889634 + _ROUNDER
    n = shifted - _ROUNDER
    r = (x - n * _LN2_HIGH) - n * _LN2_LOW
    square, odd, even = r * r, _SERIES[0][0], _SERIES[0][1]
    for of_odd, of_even in _SERIES[1:]:  # two short chains, since each step waits for the one before
        odd, even = odd * square + of_odd, even * square + of_even
    return np.int64((np.float64(shifted).view(np.int64) + 1023) << 52).view(np.float64), r, odd * r + even


@compiled_now(void(float64[::1]))
def _exponentiate(values: np.ndarray) -> None:
    """In place, for values up to 709."""
    for i in range(len(values)):
        power, r, series = _reduced(values[i])
        values[i] = 0.0 if values[i] < _LOWEST else (series * r + 1) * power


@compiled_now(void(float64[::1], float64, float64))
def sigmoid(dots: np.ndarray, gamma: float, coef0: float) -> None:
    """`Sigmoid.of_dots` in place. It goes through exp(2x) - 1, which keeps its digits near 0."""
    for i in range(len(dots)):
        x = gamma * dots[i] + coef0
        power, r, series = _reduced(2 * (_FLAT if x > _FLAT else -_FLAT if x < -_FLAT else x))
        grown = power * (r * series) + (power - 1)
        dots[i] = grown / (grown + 2)


@compiled_now(void(float64[::1], float64, float64, int64))
def polynomial(dots: np.ndarray, gamma: float, coef0: float, degree: int) -> None:
    """`Polynomial.of_dots` in place, for degrees below 8."""
    for i in range(len(dots)):
        base = gamma * dots[i] + coef0
        square = base * base
        dots[i] = (base if degree & 1 else 1.0) * (square if degree & 2 else 1.0) * (square**2 if degree & 4 else 1.0)


@compiled_now(float64[:, ::1](_MATRIX, _MATRIX, float64))
def laplacian(points: np.ndarray, columns: np.ndarray, gamma: float) -> np.ndarray:
    """`Laplacian.between`, for vectors that are given column by column."""
    values, in_fours = np.zeros((len(points), columns.shape[1])), len(columns) // 4 * 4
    for row in range(len(points)):
        own = values[row]
        for first in range(0, in_fours, 4):  # so that each value is stored a quarter as often
            for i in range(len(own)):
                total = 0.0
                for j in range(4):
                    total += abs(columns[first + j, i] - points[row, first + j])
                own[i] -= gamma * total
        for j in range(in_fours, len(columns)):
            for i in range(len(own)):
                own[i] -= gamma * abs(columns[j, i] - points[row, j])
        _exponentiate(own)
    return values


@compiled_now(float32[::1](float32[:], types.Array(int8, 2, "C", readonly=True), int64, int64))
def byte_products(point: np.ndarray, columns: np.ndarray, start: int, stop: int) -> np.ndarray:
    """`point @ columns[:, start:stop]`, without the copy in float32 that NumPy makes."""
    products, in_eights = np.zeros(stop - start, dtype=np.float32), len(point) // 8 * 8
    factors, offset = point.copy(), np.uint64(start)
    for first in range(0, in_eights, 8):  # so that each product is stored an eighth as often
        for i in range(np.uint64(len(products))):
            total = products[i]
            for j in range(8):
                total += factors[first + j] * np.float32(columns[first + j, offset + i])
            products[i] = total
    for j in range(in_eights, len(point)):
        for i in range(np.uint64(len(products))):
            products[i] += factors[j] * np.float32(columns[j, offset + i])
    return products


def exponential(block: np.ndarray) -> np.ndarray:
    """Overwrites a contiguous block."""
    _exponentiate(block.ravel())
    return block


@compiled_now(float64[:, ::1](_MATRIX, _ROW), "reassoc")
def gaussian_queries(points: np.ndarray, center: np.ndarray) -> np.ndarray:
    """The left-hand side of a `GaussianProduct`, in one pass over the points."""
    width = len(center)
    queries = np.empty((len(points), width + 2))
    for row in range(len(points)):
        norm = 0.0
        for j in range(width):
            gap = points[row, j] - center[j]
            queries[row, j] = gap
            norm += gap * gap
        queries[row, width], queries[row, width + 1] = norm, 1.0
    return queries


@compiled_now(void(_MATRIX, types.Array(float64, 2, "A", readonly=True), float64[:, ::1]))
def add_weighted(kernel: np.ndarray, coefficients: np.ndarray, sums: np.ndarray) -> None:
    """`sums += coefficients @ kernel` without the coefficients of 0, which with many classes are most."""
    terms = np.empty(len(kernel), dtype=np.uint64)
    for rival in range(len(coefficients)):
        weights, own, count = coefficients[rival], sums[rival], 0
        for vector in range(len(kernel)):
            terms[count] = vector
            count += weights[vector] != 0
        in_fours = count // 4 * 4
        for first in range(0, in_fours, 4):  # so that each sum is stored a quarter as often
            a, b, c, d = terms[first], terms[first + 1], terms[first + 2], terms[first + 3]
            of_a, of_b, of_c, of_d = weights[a], weights[b], weights[c], weights[d]
            for i in range(len(own)):
                own[i] += of_a * kernel[a, i] + of_b * kernel[b, i] + of_c * kernel[c, i] + of_d * kernel[d, i]
        for a in terms[in_fours:count]:
            of_a = weights[a]
            for i in range(len(own)):
                own[i] += of_a * kernel[a, i]


@compiled_now(void(_ROW, _MATRIX, float64, float64[::1]), "reassoc")
def _exponents(point: np.ndarray, vectors: np.ndarray, gamma: float, result: np.ndarray) -> None:
    for i in range(len(vectors)):
        total = 0.0
        for j in range(len(point)):
            gap = vectors[i, j] - point[j]
            total += gap * gap
        result[i] = -gamma * total


@compiled_now(float64(_ROW, _ROW), "reassoc")
def _dot(a: np.ndarray, b: np.ndarray) -> float:
    total = 0.0
    for i in range(len(a)):
        total += a[i] * b[i]
    return total


@compiled_now(float64[:, ::1](_MATRIX, _MATRIX, float64, _MATRIX, _EDGES, _ROW))
def gaussian_values(
    points: np.ndarray,
    vectors: np.ndarray,
    gamma: float,
    coefficients: np.ndarray,
    edges: np.ndarray,
    intercepts: np.ndarray,
) -> np.ndarray:
    """The decision values by direct subtraction, row by row. `edges` bound the classes' runs of vectors."""
    values, kernel = np.empty((len(points), len(intercepts))), np.empty(len(vectors))
    for row in range(len(points)):
        _exponents(points[row], vectors, gamma, kernel)
        _exponentiate(kernel)
        if len(intercepts) == 1:
            values[row, 0] = _dot(kernel, coefficients[0]) + intercepts[0]
            continue
        pair = 0
        for earlier in range(len(edges) - 1):
            for later in range(earlier + 1, len(edges) - 1):
                first, second = slice(edges[earlier], edges[earlier + 1]), slice(edges[later], edges[later + 1])
                both = _dot(kernel[first], coefficients[later - 1][first]) + _dot(
                    kernel[second], coefficients[earlier][second]
                )
                values[row, pair] = both + intercepts[pair]
                pair += 1
    return values


@compiled_now(void(_MATRIX, float64[:, ::1], float64[:, ::1]))
def tally(values: np.ndarray, votes: np.ndarray, scores: np.ndarray) -> None:
    """Adds up `ClassPairs.votes` and `ClassPairs.scores` in arrays of zeros, for values none of which is 0."""
    count = votes.shape[1]
    for row in range(len(values)):
        own_votes, confidence, start = votes[row], scores[row], 0
        for earlier in range(count - 1):
            lost, against = 0.0, 0.0
            for later in range(earlier + 1, count):
                value = values[row, start + later - earlier - 1]
                won = 1.0 if value > 0 else 0.0
                own_votes[later] += won
                confidence[later] += value
                lost += won
                against += value
            own_votes[earlier] += count - 1 - earlier - lost
            confidence[earlier] -= against
            start += count - 1 - earlier
        for own in range(count):
            confidence[own] = own_votes[own] + confidence[own] / (3 * (abs(confidence[own]) + 1))


@compiled_now(int64[::1](_MATRIX, _EDGES, _EDGES, _ROW))
def leaves(points: np.ndarray, onward: np.ndarray, columns: np.ndarray, cuts: np.ndarray) -> np.ndarray:
    """Of a tree, for points without gaps. Eight rows go down side by side, so that none waits for its memory."""
    nodes = np.zeros(len(points), dtype=np.int64)
    for start in range(0, len(points), 8):
        moving = True
        while moving:
            moving = False
            for row in range(np.uint64(start), np.uint64(min(start + 8, len(points)))):
                node = np.uint64(nodes[row])  # an unsigned index is not checked for counting from the end
                right = points[row, np.uint64(columns[node])] > cuts[node]
                nodes[row] = onward[node + node + np.uint64(right)]
                moving |= np.uint64(nodes[row]) != node
    return nodes


@compiled_now(float64[:, ::1](_MATRIX, _ROW, *[_EDGES] * 7, _MATRIX))
def binned_totals(
    points: np.ndarray,
    floors: np.ndarray,
    firsts: np.ndarray,
    coarser: np.ndarray,
    slot_columns: np.ndarray,
    slot_shifts: np.ndarray,
    slot_strides: np.ndarray,
    slot_edges: np.ndarray,
    offsets: np.ndarray,
    scores: np.ndarray,
) -> np.ndarray:
    """For each point, the total of each term's row of `scores`. A slot is one axis of one term."""
    totals, ranges = np.zeros((len(points), scores.shape[1])), np.empty(points.shape[::-1], dtype=np.int64)
    for column in range(len(ranges)):
        places, left = ranges[column], firsts[column + 1] - firsts[column]
        places[:] = firsts[column]
        while left > 1:  # all points are bisected in step, so that none waits for memory alone
            half = left // 2
            for row in range(len(points)):
                places[row] += half * (floors[np.uint64(places[row] + half)] <= points[row, column])
            left -= half
    cells = np.empty(len(points), dtype=np.int64)
    for term in range(len(offsets)):
        cells[:] = offsets[term]
        for slot in range(slot_edges[term], slot_edges[term + 1]):
            column, shift, stride = slot_columns[slot], slot_shifts[slot], slot_strides[slot]
            for row in range(len(points)):
                cells[row] += stride * coarser[np.uint64(ranges[column, row] + shift)]
        for which in range(scores.shape[1]):
            for row in range(len(points)):
                totals[row, which] += scores[np.uint64(cells[row]), which]
    return totals
