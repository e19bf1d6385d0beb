"""The tree and graph kernels against listing every occurrence of every feature."""

import math
import random
import sys
from collections import Counter, defaultdict
from itertools import product

import numpy as np
import pytest

from kernelglass.core.parts.store import read_parts, write_parts
from kernelglass.numerics.structured import counting, kernel_from
from kernelglass.numerics.structured.kernel import UnfitValueError
from kernelglass.numerics.structured.trees import fragments
from tests.oracles import compiled_peer

DOG, CAT = "(S (NP (D the) (N dog)) (V runs))", "(S (NP (D the) (N cat)) (V runs))"


def graph(labels, edges):
    nodes = [{"id": node, "label": label} for node, label in enumerate(labels)]
    return {"nodes": nodes, "edges": [{"source": a, "target": b} for a, b in edges]}


def path(labels):
    return graph(labels, [(node, node + 1) for node in range(len(labels) - 1)])


def random_tree(rng, depth=3, first=0):
    """A node is its number in preorder, its label and its children. Also gives the next free number."""
    children, free = [], first + 1
    for _ in range(rng.choice([0, 1, 2, 2] if first else [1, 2, 3]) if depth else 0):
        child, free = random_tree(rng, depth - 1, free)
        children.append(child)
    return (first, rng.choice("AAB"), children), free


def written(node):
    return f"({node[1]} {' '.join(map(written, node[2]))})" if node[2] else node[1]


def rooted_fragments(node, may_stop):
    choices = [
        (rooted_fragments(child, may_stop) if child[2] else []) + ([(child[1], [])] if may_stop or not child[2] else [])
        for child in node[2]
    ]
    return [
        (f"({node[1]} {' '.join(text for text, _ in chosen)})", [node[0], *(n for _, held in chosen for n in held)])
        for chosen in product(*choices)
    ]


def tree_occurrences(options, node):
    """Each is a pattern, its weight and its nodes."""
    if node[2]:
        for text, held in rooted_fragments(node, options["name"] == "subset_tree"):
            yield text, options["decay"] ** (len(held) / 2), held
    for child in node[2]:
        yield from tree_occurrences(options, child)


def random_graph(rng, loops=True):
    size = rng.randint(2, 7)
    edges = [(0, 1), *((rng.randrange(size), rng.randrange(size)) for _ in range(rng.randint(0, size)))]
    return rng.choices(["1", "1", "11", "111"], k=size), [(a, b) for a, b in edges if loops or a != b]


def graph_occurrences(options, labels, edges):
    around = [{b for edge in edges for a, b in (edge, edge[::-1]) if a == node} for node in range(len(labels))]
    colours = labels
    for depth in range(options.get("rounds", -1) + 1):
        yield from ((colour, 1, [node]) for node, colour in enumerate(colours))
        colours = [
            f"{label}({', '.join(sorted(colours[n] for n in near))})" if near else label + "()" * (depth + 1)
            for label, near in zip(labels, around, strict=True)
        ]
    for start in range(len(labels)) if options["name"] == "shortest_path" else []:
        seen, rim, hops = {start}, {start}, 0
        while rim := set().union(*(around[node] for node in rim)) - seen:
            seen, hops = seen | rim, hops + 1
            yield from (((labels[start], labels[stop], hops), 1, [start, stop]) for stop in rim)


def pattern_of(feature):
    if isinstance(feature, str):
        return feature
    return f"{min(feature[:2])} to {max(feature[:2])} in {feature[2]} hop{'s' * (feature[2] > 1)}"


def sample(options, rng):
    """A value, its number of nodes and its occurrences."""
    if "tree" in options["name"]:
        root, size = random_tree(rng)
        return written(root), size, list(tree_occurrences(options, root))
    labels, edges = random_graph(rng)
    return graph(labels, edges), len(labels), list(graph_occurrences(options, labels, edges))


def features(occurrences, normalize):
    phi = Counter()
    for feature, weight, _ in occurrences:
        phi[feature] += weight
    norm = math.hypot(*phi.values()) if normalize else 1
    return Counter({feature: amount / norm for feature, amount in phi.items()}), norm


def indexed(options, values):
    kernel = kernel_from(options)
    items = kernel.read_all(values)
    return kernel.index(items), items


KERNELS = [
    {"name": "subset_tree", "decay": 0.4},
    {"name": "subset_tree", "decay": 1},
    {"name": "subtree", "decay": 0.7},
    {"name": "weisfeiler_lehman", "rounds": 0},
    {"name": "weisfeiler_lehman", "rounds": 2},
    {"name": "shortest_path"},
]
each_kernel = pytest.mark.parametrize("options", KERNELS, ids=lambda options: "-".join(map(str, options.values())))


@pytest.mark.parametrize(
    ("options", "first", "second", "value", "shares"),
    [
        ({"name": "subtree", "decay": 0.5}, DOG, CAT, 1, [0, 0, 0.5, 0, 0, 0, 0.5, 0]),
        ({"name": "subset_tree", "decay": 0.5}, DOG, CAT, 3.0625, [0.849, 0.849, 0.682, 0, 0, 0, 0.682, 0]),
        ({"name": "weisfeiler_lehman", "rounds": 1}, path("CCO"), path("CCCO"), 10, [4, 4, 2]),
        ({"name": "shortest_path"}, path("CCO"), path("CCCO"), 12, [5, 5, 2]),
    ],
)
def test_worked_values(options, first, second, value, shares):
    index, _ = indexed(options | {"normalize": False}, [second])
    item = index.kernel.read(first)
    assert index.values([item])[0, 0] == value
    assert index.table([[1]]).shares(item, 0).parts == pytest.approx(shares, abs=5e-4)


@each_kernel
@pytest.mark.parametrize("normalize", [True, False])
def test_values_sums_shares_and_patterns_match_enumeration(options, normalize, tmp_path, monkeypatch):
    monkeypatch.setattr(counting, "BLOCK_WORK", 4_000)
    rng = random.Random(normalize)
    examples, queries = ([sample(options, rng) for _ in range(12)] for _ in range(2))
    weights = np.random.default_rng(0).normal(size=(12, 2))
    index, _ = indexed(options | {"normalize": normalize}, [value for value, _, _ in examples])
    stored = write_parts((index, index.table(weights)), tmp_path, with_derived=True)
    index, table = read_parts(stored, tmp_path, mapped=True)
    items = index.kernel.read_all([value for value, _, _ in queries])
    theirs = [features(found, normalize)[0] for _, _, found in examples]
    for item, (_, size, found), values, sums in zip(
        items, queries, index.values(items), table.sums(items), strict=True
    ):
        phi, norm = features(found, normalize)
        expected = np.array([sum(phi[feature] * other[feature] for feature in phi) for other in theirs])
        assert values == pytest.approx(expected, rel=1e-12)
        assert sums == pytest.approx(expected @ weights, rel=1e-10)
        assert table.sums([item])[0].tolist() == sums.tolist()
        shares, patterns = np.zeros(size), defaultdict(float)
        for feature, weight, held in found:
            worth = weight / norm * (weights[:, 1] @ [other[feature] for other in theirs])
            shares[held] += worth / len(held)
            patterns[pattern_of(feature)] += worth
        ours = table.shares(item, 1, 5)
        assert ours.parts == pytest.approx(shares, rel=1e-10)
        assert dict(ours.patterns) == pytest.approx({text: patterns[text] for text, _ in ours.patterns})
        largest = sorted((abs(value) for value in patterns.values() if value), reverse=True)[:5]
        assert [abs(value) for _, value in ours.patterns] == pytest.approx(largest)


@each_kernel
def test_the_matrix_is_symmetric_and_semi_definite_and_stored_examples_are_copies(options):
    rng = random.Random(2)
    index, items = indexed(options, [sample(options, rng)[0] for _ in range(40)])
    matrix = index.values(items)
    np.testing.assert_allclose(matrix, matrix.T, rtol=1e-13)
    assert np.linalg.eigvalsh(matrix).min() > -1e-12
    for form in index.kernel.text, index.kernel.shown:
        assert not index.distances([index.kernel.read(form(item)) for item in items]).diagonal().any()


@pytest.mark.parametrize("name", ["weisfeiler_lehman", "shortest_path"])
def test_renumbering_nodes_changes_nothing_but_the_order_of_the_shares(name):
    rng = random.Random(3)
    values = [graph(*random_graph(rng)) for _ in range(20)]
    index, items = indexed(name, values)
    table = index.table(np.random.default_rng(0).normal(size=(20, 1)))
    for value, item in zip(values, items, strict=True):
        order = rng.sample(range(len(value["nodes"])), len(value["nodes"]))
        links = [{"source": edge["target"], "target": edge["source"]} for edge in reversed(value["edges"])]
        moved = index.kernel.read({"nodes": [value["nodes"][node] for node in order], "links": links})
        assert index.values([moved]).tolist() == index.values([item]).tolist()
        assert table.shares(moved, 0).parts == pytest.approx(table.shares(item, 0).parts[order])


@pytest.mark.parametrize("normalize", [True, False])
@pytest.mark.full
@pytest.mark.skipif(sys.version_info >= (3, 13), reason="GraKeL has no wheel for this Python")
def test_graph_kernels_match_grakel(normalize):
    grakel = compiled_peer("grakel")
    rng = random.Random(4)
    graphs, theirs = [random_graph(rng, loops=False) for _ in range(20)], []
    for labels, edges in graphs:
        adjacency = np.zeros((len(labels), len(labels)))
        for a, b in edges:
            adjacency[a, b] = adjacency[b, a] = 1
        theirs.append([adjacency, dict(enumerate(labels))])
    for options, peer in [
        ({"name": "weisfeiler_lehman", "rounds": 3}, grakel.WeisfeilerLehman(n_iter=3, normalize=normalize)),
        ({"name": "shortest_path"}, grakel.ShortestPath(normalize=normalize)),
    ]:
        index, _ = indexed(options | {"normalize": normalize}, [graph(*each) for each in graphs[:12]])
        ours = index.values([index.kernel.read(graph(*each)) for each in graphs[12:]])
        np.testing.assert_allclose(ours, peer.fit(theirs[:12]).transform(theirs[12:]), rtol=1e-12)


@pytest.mark.parametrize("name", ["weisfeiler_lehman", "shortest_path"])
def test_a_table_gives_the_sums_of_the_kernel_values(name, tmp_path):
    rng = random.Random(5)
    star = graph(rng.choices(["1", "11", "111"], k=60), [(0, node) for node in range(1, 60)])
    index, items = indexed(name, [star, *(graph(*random_graph(rng)) for _ in range(60))])
    unseen = [graph(["x", "y", *labels[2:]], edges) for labels, edges in (random_graph(rng) for _ in range(20))]
    items += index.kernel.read_all([*unseen, *(graph(*random_graph(rng)) for _ in range(100))])
    weights = np.random.default_rng(0).normal(size=(61, 3))
    table = read_parts(write_parts(index.table(weights), tmp_path, with_derived=True), tmp_path, mapped=True)
    np.testing.assert_allclose(table.sums(items), index.values(items) @ weights, rtol=1e-10, atol=1e-13)


def test_the_trees_with_most_fragments_do_not_overflow():
    bushy = "(S" + " (A (B c))" * 333 + ")"
    index, items = indexed({"name": "subset_tree", "decay": 1}, [bushy, bushy.replace("c", "d", 1)])
    assert index.own[0] == pytest.approx(3.0**333 + 3 * 333**2)
    assert index.values(items)[0] == pytest.approx([1, math.sqrt(4 / 9)])
    assert index.table([[1], [0]]).shares(items[0], 0, 0).parts.sum() == pytest.approx(1, rel=1e-10)


def test_a_tree_with_nothing_in_common_has_no_shares_or_patterns():
    index, _ = indexed("subset_tree", [DOG])
    parts, patterns = index.table([[1]]).shares(index.kernel.read("(X y)"), 0)
    assert (parts.tolist(), patterns) == ([0, 0], [])


def test_shares_that_would_take_too_long_are_refused(monkeypatch):
    monkeypatch.setattr(fragments, "MOST_STEPS", 10)
    index, items = indexed("subset_tree", [DOG])
    with pytest.raises(UnfitValueError, match="too much in common"):
        index.table([[1]]).shares(items[0], 0)
