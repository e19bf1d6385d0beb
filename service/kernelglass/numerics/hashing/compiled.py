"""Numba loops for a hashed search. They change no answer."""

from typing import Any

import numpy as np
from numba import boolean, float64, int64, types, uint64
from numba.extending import intrinsic

from kernelglass.numerics.compiled import compiled_now

_CODES, _CODE = (types.Array(uint64, ndim, "C", readonly=True) for ndim in (2, 1))
_ROWS, _POINT = (types.Array(float64, ndim, "C", readonly=True) for ndim in (2, 1))
_STRIP = 1024  # rows whose counts stay in the nearest cache


@intrinsic
def _bit_count(_context: Any, word: Any) -> Any:
    return int64(uint64), lambda _context, builder, _signature, arguments: builder.ctpop(arguments[0])


@compiled_now(int64[::1](_CODES, _CODE, int64))
def most_alike(codes: np.ndarray, code: np.ndarray, count: int) -> np.ndarray:
    """The very same rows as `index.most_alike` gives."""
    total, limit = codes.shape[1], 64 * len(code) + 1
    strip, tally = np.empty(_STRIP, np.int64), np.zeros(limit + 1, np.int64)
    seen, seen_bits = np.empty(total, np.int64), np.empty(total, np.int16)
    kept = below = 0  # `below` of the rows kept differ in fewer bits than `limit`
    for start in range(0, total, _STRIP):
        size = min(_STRIP, total - start)
        strip[:] = 0
        for word in range(len(code)):
            words, own = codes[word, start : start + size], code[word]
            for i in range(size):
                strip[i] += _bit_count(words[i] ^ own)  # type: ignore[call-arg]  # Numba gives the context
        for i in range(size):
            if strip[i] < limit:
                seen[kept], seen_bits[kept] = start + i, strip[i]
                tally[strip[i]] += 1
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


@compiled_now(float64[::1](_ROWS, int64[::1], _POINT, boolean), "reassoc")
def rough_distances(examples: np.ndarray, rows: np.ndarray, point: np.ndarray, cosine: bool) -> np.ndarray:
    """Squared if Euclidean, in one pass over each row. NaN where a length is too extreme to divide by."""
    result, own = np.empty(len(rows)), 0.0
    for j in range(len(point)):
        own += point[j] * point[j]
    for i in range(len(rows)):
        row, total, product = examples[rows[i]], 0.0, 0.0
        if cosine:
            for j in range(len(point)):
                total += row[j] * row[j]
                product += row[j] * point[j]
            usable = 1e-140 < total < 1e140 and 1e-140 < own < 1e140
            result[i] = 1 - product / np.sqrt(total * own) if usable else np.nan
        else:
            for j in range(len(point)):
                total += (row[j] - point[j]) * (row[j] - point[j])
            result[i] = total
    return result
