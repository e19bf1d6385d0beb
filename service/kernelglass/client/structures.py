"""Kernels over strings, trees and graphs from their definitions. They share no code with the engine, on purpose."""

import math
import re
from collections import Counter
from collections.abc import Callable, Hashable, Mapping
from typing import Any

from kernelglass.results import Example

Options = Mapping[str, Any]
Counts = Counter[Hashable]
Node = tuple[str, list[int]]  # its label, and its children's or neighbours' places

NO_VALUES = 'it has no strings, trees or graphs to recompute from. Ask for include=["features"].'


def kernel_value(kernel: Options, a: Any, b: Any) -> float:
    product = _PRODUCTS[kernel["name"]]
    value = product(kernel, a, b)
    if kernel["normalize"]:
        return value / math.sqrt(product(kernel, a, a)) / math.sqrt(product(kernel, b, b))
    return value


def squared_distance(kernel: Options, a: Any, b: Any) -> tuple[float, float]:
    """The square, and the scale of its rounding."""
    own = 2.0 if kernel["normalize"] else kernel_value(kernel, a, a) + kernel_value(kernel, b, b)
    return max(own - 2 * kernel_value(kernel, a, b), 0), own


def is_structured(card: Mapping[str, Any]) -> bool:
    return (card.get("kernel") or {}).get("name") in _PRODUCTS


def value_of(example: Example) -> Any:
    (value,) = (example.features or {}).values()
    return value


def labels_of(value: Any, is_tree: bool) -> list[str]:
    """Its letters, or its nodes' labels, in the order of the shares."""
    if isinstance(value, str) and not is_tree:
        return list(value)
    return [label for label, _ in (_tree if is_tree else _graph)(value)]


def _dot(first: Counts, second: Counts) -> float:
    return sum(count * second[feature] for feature, count in first.items())


def _windows(text: str, length: int) -> Counter[Any]:
    return Counter(text[at : at + length] for at in range(len(text) - length + 1))


def _spectrum(kernel: Options, a: str, b: str) -> float:
    return _dot(_windows(a, kernel["length"]), _windows(b, kernel["length"]))


def _mismatch(kernel: Options, a: str, b: str) -> float:
    return _dot(_nearby_words(kernel, a), _nearby_words(kernel, b))


def _nearby_words(kernel: Options, text: str) -> Counts:
    counts: Counts = Counter()
    for window, count in _windows(text, kernel["length"]).items():
        words = [("", kernel["mismatches"])]  # each with the substitutions that it has left
        for own in window:
            words = [
                (word + letter, left - (letter != own))
                for word, left in words
                for letter in kernel["alphabet"]
                if left or letter == own
            ]
        counts.update({word: count for word, _ in words})
    return counts


def _subsequence(kernel: Options, a: str, b: str) -> float:
    decay = kernel["decay"]
    # ends[i][j] weighs the common subsequences of the length so far that end with a[i] and b[j].
    ends = [[decay**2 * (x == y) for y in b] for x in a]
    for _ in range(kernel["length"] - 1):
        above = [0.0] * (len(b) + 1)  # the weight of those that end before i and j, decayed up to there
        for i, x in enumerate(a):
            shorter, along = ends[i], 0.0
            ends[i] = [decay**2 * above[j] if x == y else 0.0 for j, y in enumerate(b)]
            for j, weight in enumerate(shorter, 1):
                along = decay * along + weight
                above[j] = decay * above[j] + along
    return math.fsum(map(math.fsum, ends))


def _weighted_degree(kernel: Options, a: str, b: str) -> float:
    degree, run, total = kernel["degree"], 0, 0
    for x, y in zip(a, b, strict=True):
        run = run + 1 if x == y else 0
        total += sum(degree - length + 1 for length in range(1, min(run, degree) + 1))
    return 2 * total / (degree * (degree + 1))


def _tree(text: str) -> list[Node]:
    """In preorder."""
    nodes: list[Node] = []
    opened: list[int] = []
    for bracket, label, closing in re.findall(r"(\(?)\s*([^\s()]+)|(\))", text):
        if closing:
            del opened[-1:]  # A treebank's outer bracket has no label, and was never opened.
            continue
        if opened:
            nodes[opened[-1]][1].append(len(nodes))
        if bracket:
            opened.append(len(nodes))
        nodes.append((label, []))
    return nodes


def _productions(nodes: list[Node]) -> dict[int, Hashable]:
    """By place, children before their parents."""
    places = (at for at in reversed(range(len(nodes))) if nodes[at][1])
    return {at: (nodes[at][0], *(nodes[child][0] for child in nodes[at][1])) for at in places}


def _fragments(kernel: Options, a: str, b: str) -> float:
    first, second = _tree(a), _tree(b)
    others = _productions(second)
    shared: dict[tuple[int, int], float] = {}  # the weight of the common fragments that start at two nodes
    for i, production in _productions(first).items():
        for j in (j for j, other in others.items() if other == production):
            pairs = zip(first[i][1], second[j][1], strict=True)
            # A subset tree may stop at any child, and a subtree only at a leaf.
            shared[i, j] = kernel["decay"] * math.prod(
                (kernel["name"] == "subset_tree" or not (first[x][1] or second[y][1])) + shared.get((x, y), 0)
                for x, y in pairs
            )
    return math.fsum(shared.values())


def _graph(value: Mapping[str, Any]) -> list[Node]:
    places = {repr(node["id"]): at for at, node in enumerate(value["nodes"])}
    neighbors: list[set[int]] = [set() for _ in places]
    for edge in value.get("edges", value.get("links", ())):
        source, target = places[repr(edge["source"])], places[repr(edge["target"])]
        neighbors[source].add(target)
        neighbors[target].add(source)
    return [(str(node["label"]), list(around)) for node, around in zip(value["nodes"], neighbors, strict=True)]


def _weisfeiler_lehman(kernel: Options, a: Any, b: Any) -> float:
    palette: dict[Hashable, int] = {}

    def colours(nodes: list[Node]) -> Counts:
        now = [palette.setdefault(label, len(palette)) for label, _ in nodes]
        counts: Counts = Counter(now)
        for _ in range(kernel["rounds"]):
            views = [(now[at], *sorted(now[other] for other in around)) for at, (_, around) in enumerate(nodes)]
            now = [palette.setdefault(view, len(palette)) for view in views]
            counts.update(now)
        return counts

    return _dot(colours(_graph(a)), colours(_graph(b)))


def _shortest_path(kernel: Options, a: Any, b: Any) -> float:
    return _dot(_paths(_graph(a)), _paths(_graph(b)))


def _paths(nodes: list[Node]) -> Counts:
    counts: Counts = Counter()
    for start, (label, _) in enumerate(nodes):
        seen, rim, hops = {start}, {start}, 0
        while rim := {other for at in rim for other in nodes[at][1]} - seen:
            seen |= rim
            hops += 1
            counts.update((label, nodes[at][0], hops) for at in rim)
    return counts


_PRODUCTS: dict[str, Callable[[Options, Any, Any], float]] = {
    "spectrum": _spectrum,
    "mismatch": _mismatch,
    "subsequence": _subsequence,
    "weighted_degree": _weighted_degree,
    "subset_tree": _fragments,
    "subtree": _fragments,
    "weisfeiler_lehman": _weisfeiler_lehman,
    "shortest_path": _shortest_path,
}
