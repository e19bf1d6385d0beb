"""Numba loops for one point of a hashed search. They change no answer."""

from typing import Any

import numpy as np
from numba import boolean, float32, float64, int8, int16, int64, types, uint64, void
from numba.extending import intrinsic

from kernelglass.numerics.compiled import compiled_now

_CODES, _CODE, _ROWS, _POINT, _FACTORS = (
    types.Array(kind, ndim, "C", readonly=True)
    for kind, ndim in ((uint64, 2), (uint64, 1), (float64, 2), (float64, 1), (int8, 2))
)
_SINGLE_ROWS = types.Array(float32, 2, "C", readonly=True)
_STRIP = 2048  # rows whose counts stay in the nearest cache
_ROUGHNESS = 1e-9  # far past a tie, and past the rounding of a sum over the widest row
_SHORTEST, _LONGEST = 1e-140, 1e140  # squared lengths whose products are normal floats


def _emit_bit_count(_context: Any, word: Any) -> Any:
    return int64(uint64), lambda _context, builder, _signature, arguments: builder.ctpop(arguments[0])


_bit_count: Any = intrinsic(_emit_bit_count)


@compiled_now(float64[::1](_FACTORS, _POINT), "reassoc")
def product(factors: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """Exact for whole numbers. It reads an eighth of the bytes that BLAS would."""
    result = np.empty(len(factors))
    for i in range(len(factors)):
        total = 0.0
        for j in range(len(levels)):
            total += factors[i, j] * levels[j]
        result[i] = total
    return result


@compiled_now(void(_CODES, _CODE, int64, int16[::1]))
def _count_differences(codes: np.ndarray, code: np.ndarray, start: int, strip: np.ndarray) -> None:
    strip[:] = 0
    for word in range(0, len(code) - 1, 2):
        first, second, own, next_own = codes[word, start:], codes[word + 1, start:], code[word], code[word + 1]
        for i in range(len(strip)):
            strip[i] += _bit_count(first[i] ^ own) + _bit_count(second[i] ^ next_own)
    if len(code) % 2:
        last, own = codes[-1, start:], code[-1]
        for i in range(len(strip)):
            strip[i] += _bit_count(last[i] ^ own)


@compiled_now(int64[::1](_CODES, _CODE, int64))
def most_alike(codes: np.ndarray, code: np.ndarray, count: int) -> np.ndarray:
    """The very same rows as `search.most_alike` gives."""
    total, limit, one = codes.shape[1], 64 * len(code) + 1, np.uint64(1)
    strip, tally = np.empty(_STRIP, np.int16), np.zeros(limit + 1, np.int64)
    seen, seen_bits = np.empty(total, np.int64), np.empty(total, np.int16)
    kept = below = 0  # `below` of the rows kept differ in fewer bits than `limit`
    for start in range(0, total, _STRIP):
        strip[total - start :] = limit
        _count_differences(codes, code, start, strip[: total - start])
        for first in range(0, _STRIP, 64):
            # Few rows pass, so 64 are tested at once, into a bit each.
            group, passing = strip[first : first + 64], np.uint64(0)
            for i in range(64):
                passing |= np.uint64(group[i] < limit) << np.uint64(i)
            while passing:
                i = _bit_count((passing - one) & ~passing)
                passing &= passing - one
                if group[i] < limit:
                    seen[kept], seen_bits[kept] = start + first + i, group[i]
                    tally[group[i]] += 1
                    kept, below = kept + 1, below + 1
                    while below >= count:
                        limit -= 1
                        below -= tally[limit]
    rows, found, spare = np.empty(count, np.int64), 0, count - below
    for i in range(kept):
        if seen_bits[i] < limit or (seen_bits[i] == limit and spare > 0):
            spare -= seen_bits[i] == limit
            rows[found] = seen[i]
            found += 1
    return rows


@compiled_now([float64[:, ::1](rows, int64[::1], _POINT, boolean) for rows in (_ROWS, _SINGLE_ROWS)], "reassoc")
def distance_bounds(examples: np.ndarray, rows: np.ndarray, point: np.ndarray, cosine: bool) -> np.ndarray:
    """A row of lower bounds and one of upper bounds, on the cosine or the squared Euclidean distances."""
    bounds, own, last = np.empty((2, len(rows))), 0.0, len(rows) - 1
    for j in range(len(point)):
        own += point[j] * point[j]
    for first in range(0, len(rows), 4):  # four rows are read side by side, so that none waits for memory alone
        places = first, min(first + 1, last), min(first + 2, last), min(first + 3, last)
        a, b = examples[rows[places[0]]], examples[rows[places[1]]]
        c, d = examples[rows[places[2]]], examples[rows[places[3]]]
        aa = bb = cc = dd = ap = bp = cp = dp = 0.0
        for j in range(len(point)):
            aj, bj, cj, dj = np.float64(a[j]), np.float64(b[j]), np.float64(c[j]), np.float64(d[j])
            aa, bb, cc, dd = aa + aj * aj, bb + bj * bj, cc + cj * cj, dd + dj * dj
            ap, bp, cp, dp = ap + aj * point[j], bp + bj * point[j], cp + cj * point[j], dp + dj * point[j]
        for i in range(4):
            square, dot = (aa, bb, cc, dd)[i], (ap, bp, cp, dp)[i]
            if not (_SHORTEST < square < _LONGEST and _SHORTEST < own < _LONGEST):
                rough, slack = 0.0, np.inf
            elif cosine:
                rough, slack = 1 - dot / np.sqrt(square * own), _ROUGHNESS
            else:
                rough, slack = square + own - 2 * dot, _ROUGHNESS * (square + own)
            bounds[0, places[i]], bounds[1, places[i]] = rough - slack, rough + slack
    return bounds
