"""Numba loops for one graph's sums. The NumPy code is the definition, and these are tested against it.

A key is a run of 32-bit words, as in the lexicon. A hash only says where to start looking: keys are compared whole.
"""

import numpy as np
from numba import float64, int64, njit, types, uint32

from kernelglass.numerics.compiled import compiled_now

_WORDS, _NUMBERS, _WORTH = (
    types.Array(kind, ndim, "C", readonly=True) for kind, ndim in ((uint32, 1), (int64, 1), (float64, 2))
)


@njit
def _empty_slots(keys: int) -> np.ndarray:
    size = 2
    while size < 2 * keys:
        size *= 2
    return np.full(size, -1, np.int64)


@njit(inline="always")
def _slot(slots: np.ndarray, words: np.ndarray, edges: np.ndarray, key: np.ndarray, start: int, stop: int) -> int:
    """The slot that holds the number of `key[start:stop]`, or else the empty one where it would go."""
    mixed = np.uint64(0)
    for at in range(start, stop):
        mixed = (mixed + np.uint64(key[at]) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
        mixed ^= mixed >> np.uint64(32)
    slot = int(np.int64(mixed)) & (len(slots) - 1)
    while slots[slot] >= 0:
        first, at = edges[slots[slot]], start
        if edges[slots[slot] + 1] - first == stop - start:
            while at < stop and words[first + at - start] == key[at]:
                at += 1
            if at == stop:
                break
        slot = (slot + 1) & (len(slots) - 1)
    return slot


@compiled_now(int64[::1](_WORDS, _NUMBERS))
def slots_for(words: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """A hash table of distinct keys. Empty ones are left out."""
    slots = _empty_slots(len(edges))
    for number in range(len(edges) - 1):
        if edges[number] < edges[number + 1]:
            slots[_slot(slots, words, edges, words, edges[number], edges[number + 1])] = number
    return slots


@compiled_now(types.UniTuple(int64[::1], 2)(_WORDS, _NUMBERS, _NUMBERS, _WORDS, _NUMBERS, int64))
def _numbered(
    keys: np.ndarray, ends: np.ndarray, slots: np.ndarray, words: np.ndarray, edges: np.ndarray, unseen: int
) -> tuple[np.ndarray, np.ndarray]:
    """Each key's number, from `unseen` up if it is not known. The first of equal keys also gets their count."""
    count = len(ends) - 1
    met, numbers, repeats = _empty_slots(count), np.empty(count, np.int64), np.full(count, 0, np.int64)
    for key in range(count):
        slot = _slot(met, keys, ends, keys, ends[key], ends[key + 1])
        if met[slot] < 0:
            met[slot] = key
            known = slots[_slot(slots, words, edges, keys, ends[key], ends[key + 1])]
            numbers[key] = known if known >= 0 else unseen + key
        numbers[key] = numbers[met[slot]]
        repeats[met[slot]] += 1
    return numbers, repeats


@compiled_now(types.UniTuple(int64[::1], 2)(_NUMBERS, int64))
def _neighbours(graph: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    """Where each node's run of neighbours starts, and the runs. `graph` is the labels, the sources and the targets."""
    ends = graph[size:]
    latest, earlier = np.full(size, -1, np.int64), np.empty(len(ends), np.int64)
    for end in range(len(ends)):
        earlier[end], latest[ends[end]] = latest[ends[end]], end
    starts, around = np.full(size + 1, 0, np.int64), np.empty(len(ends), np.int64)
    listed_for, count, half = np.full(size, -1, np.int64), 0, len(ends) // 2
    for node in range(size):
        end = latest[node]
        while end >= 0:
            other = ends[end + half if end < half else end - half]
            if listed_for[other] != node:
                listed_for[other], around[count] = node, other
                count += 1
            end = earlier[end]
        starts[node + 1] = count
    return starts, around


@njit
def _add(worth: np.ndarray, feature: int, count: int, sums: np.ndarray) -> None:
    if feature < worth.shape[1] - 1:
        for column in range(len(sums)):
            sums[column] += count * worth[column, feature]


@njit
def _sort(words: np.ndarray, start: int, stop: int) -> None:
    """Shell's method, which costs next to nothing for the usual two or three."""
    gap = stop - start
    while gap > 1:
        gap = max(1, gap * 5 // 11)
        for unsorted in range(start + gap, stop):
            word, at = words[unsorted], unsorted
            while at - gap >= start and words[at - gap] > word:
                words[at] = words[at - gap]
                at -= gap
            words[at] = word


@compiled_now(float64(_NUMBERS, int64, _NUMBERS, _WORDS, _NUMBERS, _WORTH, float64[::1], int64))
def weisfeiler_lehman(
    graph: np.ndarray,
    size: int,
    slots: np.ndarray,
    words: np.ndarray,
    edges: np.ndarray,
    worth: np.ndarray,
    sums: np.ndarray,
    rounds: int,
) -> float:
    """Adds to `sums`, and returns K(x, x)."""
    starts, around = _neighbours(graph, size)
    colours, own = graph[:size].copy(), 0.0
    keys, ends = np.empty(size + len(around), np.uint32), np.empty(size + 1, np.int64)
    for depth in range(rounds + 1):
        ends[0] = 0
        for node in range(size):
            keys[ends[node]] = colours[node]
            ends[node + 1] = node + 1 + (starts[node + 1] if depth else 0)
            if depth:
                for arc in range(starts[node], starts[node + 1]):
                    keys[node + 1 + arc] = colours[around[arc]]
                _sort(keys, ends[node] + 1, ends[node + 1])
        numbers, repeats = _numbered(keys, ends, slots, words, edges, len(edges))
        if depth:  # the labels came numbered, and were only counted
            colours = numbers
        for node in range(size):
            own += repeats[node] * repeats[node]
            _add(worth, colours[node], repeats[node], sums)
    return own


@compiled_now(float64(_NUMBERS, int64, _NUMBERS, _WORDS, _NUMBERS, _WORTH, float64[::1]))
def shortest_path(
    graph: np.ndarray,
    size: int,
    slots: np.ndarray,
    words: np.ndarray,
    edges: np.ndarray,
    worth: np.ndarray,
    sums: np.ndarray,
) -> float:
    """Adds to `sums`, and returns K(x, x). It searches breadth first from each node."""
    starts, around = _neighbours(graph, size)
    keys, ends = np.empty(3 * size * size // 2, np.uint32), np.empty(size * size // 2 + 1, np.int64)
    queue, hops, reached_from = np.empty(size, np.int64), np.empty(size, np.int64), np.full(size, -1, np.int64)
    ends[0] = count = 0
    for start in range(size):
        queue[0] = reached_from[start] = start
        hops[start] = head = 0
        tail = 1
        while head < tail:
            node = queue[head]
            head += 1
            if node > start:
                keys[3 * count] = min(graph[start], graph[node])
                keys[3 * count + 1] = max(graph[start], graph[node])
                keys[3 * count + 2] = hops[node]
                count += 1
                ends[count] = 3 * count
            for arc in range(starts[node], starts[node + 1]):
                other = around[arc]
                if reached_from[other] != start:
                    queue[tail] = other
                    hops[other] = hops[node] + 1
                    reached_from[other] = start
                    tail += 1
    numbers, repeats = _numbered(keys, ends[: count + 1], slots, words, edges, len(edges))
    own = 0.0
    for path in range(count):
        if repeats[path]:
            own += repeats[path] * repeats[path] * (4 if keys[3 * path] == keys[3 * path + 1] else 2)
            _add(worth, numbers[path], repeats[path], sums)
    return own
