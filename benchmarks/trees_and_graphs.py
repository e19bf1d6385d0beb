"""SVMs over graphs against GraKeL, over trees against the plain recursion, and each kernel at ten times the input."""

import math
import random
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import grakel
import numpy as np
from sklearn.svm import SVC

import kernelglass
from benchmarks.memory import peak_of
from benchmarks.report import Target, block, conditions, duration, table, targets_table
from benchmarks.timing import race

WEISFEILER_LEHMAN = {"name": "weisfeiler_lehman", "rounds": 5}
SHORTEST_PATH = {"name": "shortest_path"}
SUBSET_TREE = {"name": "subset_tree", "decay": 0.4}
SUBTREE = {"name": "subtree", "decay": 0.4}
NODES = 20


def random_graph(rng: random.Random, size: int) -> dict[str, Any]:
    """Like a small molecule: mostly carbon, in branched chains with some rings."""
    labels = rng.choices(["C", "O", "N", "S", "Cl"], [70, 15, 10, 3, 2], k=size)
    edges = {(max(0, node - rng.choice([1, 1, 1, 2, 3])), node) for node in range(1, size)}
    edges |= {(node - 5, node) for node in range(5, size) if rng.random() < 0.15}
    nodes = [{"id": node, "label": label} for node, label in enumerate(labels)]
    return {"nodes": nodes, "edges": [{"source": a, "target": b} for a, b in sorted(edges)]}


def random_tree(rng: random.Random, size: int) -> str:
    """Like a parsed sentence: phrases above tagged words, a few of which are common."""
    if size < 5:
        return f"({rng.choice('NNVDAP')} w{int(rng.paretovariate(0.5)) % 2000})"
    left = rng.randint(2, size - 3)
    return f"({rng.choice(['NP', 'NP', 'VP', 'PP'])} {random_tree(rng, left)} {random_tree(rng, size - 1 - left)})"


def generated(kernel: dict[str, Any], count: int, size: int, seed: int) -> list[Any]:
    rng, make = random.Random(seed), random_tree if "decay" in kernel else random_graph
    return [make(rng, rng.randint(size // 2, size * 3 // 2)) for _ in range(count)]


def served(kernel: dict[str, Any], examples: list[Any], folder: str) -> tuple[SVC, Callable]:
    """The class is whether an example has more than its share of N, which is nitrogen or a noun."""
    shares = np.array([str(example).count("N") / len(str(example)) for example in examples])
    svc = SVC(kernel="precomputed", C=10).fit(kernelglass.gram(kernel, examples), shares > np.median(shares))
    model = kernelglass.load(kernelglass.publish(svc, "shapes", folder, data=examples, kernel=kernel).path)
    return svc, partial(model.predict, include=[])


def for_grakel(graph: dict[str, Any]) -> list[Any]:
    adjacency = np.zeros((len(graph["nodes"]),) * 2)
    for edge in graph["edges"]:
        adjacency[edge["source"], edge["target"]] = adjacency[edge["target"], edge["source"]] = 1
    return [adjacency, {node["id"]: node["label"] for node in graph["nodes"]}]


def raced(work: str, peer: str, theirs: Callable, ours: Callable, goal: int, rounds: int, calls: int = 1) -> Target:
    seconds = race({peer: theirs, "ours": ours}, rounds)
    times = duration(seconds[peer] / calls), duration(seconds["ours"] / calls)
    return Target(work, peer, *times, seconds[peer] / seconds["ours"], goal)


def against_grakel(name: str, kernel: dict[str, Any], peer: Any, folder: str, rounds: int) -> Iterator[Target]:
    """GraKeL is asked for the support vectors only, and its graphs are converted beforehand."""
    examples, batch = generated(kernel, 500, NODES, seed=0), generated(kernel, 500, NODES, seed=1)
    svc, ours = served(kernel, examples, folder)
    peer.fit([for_grakel(examples[row]) for row in svc.support_])
    converted = list(map(for_grakel, batch))

    def theirs(graphs: list[Any]) -> np.ndarray:
        return peer.transform(graphs) @ svc.dual_coef_[0] + svc.intercept_[0] > 0

    def one_by_one(predict: Callable, graphs: list[Any]) -> Callable:
        return lambda: [predict([graph]) for graph in graphs[:20]]

    np.testing.assert_array_equal(ours(batch).predictions, theirs(converted), err_msg=f"{name}: labels differ")
    yield raced(f"{name}, 500 graphs", "GraKeL", partial(theirs, converted), partial(ours, batch), 3, rounds)
    yield raced(f"{name}, one graph", "GraKeL", one_by_one(theirs, converted), one_by_one(ours, batch), 20, rounds, 20)


def by_production(text: str) -> dict[tuple[str, ...], list[Any]]:
    """A node is its production and its children."""
    nodes: dict[tuple[str, ...], list[Any]] = {}
    unclosed: list[tuple[str, list[Any]]] = [("", [])]
    for token in text.replace(")", " )").split():
        if token[0] == "(":
            unclosed.append((token[1:], []))
            continue
        label, children = unclosed.pop() if token == ")" else (token, [])
        node = (label, *(child[0][0] for child in children)), children
        unclosed[-1][1].append(node)
        if children:
            nodes.setdefault(node[0], []).append(node)
    return nodes


def shared_fragments(a: Any, b: Any) -> float:
    if a[0] != b[0] or not a[1]:
        return 0.0
    weight = SUBSET_TREE["decay"]
    for pair in zip(a[1], b[1], strict=True):
        weight *= 1 + shared_fragments(*pair)
    return weight


def plain_kernel(x: dict[Any, list[Any]], z: dict[Any, list[Any]]) -> float:
    """Collins and Duffy's recursion, from only the pairs of nodes with equal productions."""
    return sum(
        shared_fragments(a, b) for production in x.keys() & z.keys() for a in x[production] for b in z[production]
    )


def against_the_recursion(folder: str, rounds: int) -> Target:
    examples, batch = generated(SUBSET_TREE, 2_000, 2 * NODES, seed=0), generated(SUBSET_TREE, 200, 2 * NODES, seed=1)
    svc, ours = served(SUBSET_TREE, examples, folder)
    vectors = [by_production(examples[row]) for row in svc.support_]
    weights = svc.dual_coef_[0] / np.sqrt([plain_kernel(vector, vector) for vector in vectors])

    def theirs(texts: list[str]) -> np.ndarray:
        sums = [
            weights @ [plain_kernel(tree, vector) for vector in vectors] / math.sqrt(plain_kernel(tree, tree))
            for tree in map(by_production, texts)
        ]
        return np.array(sums) + svc.intercept_[0] > 0

    np.testing.assert_array_equal(ours(batch).predictions, theirs(batch), err_msg="subset tree: labels differ")
    work = f"Subset tree, 200 trees, {len(vectors):,} support vectors"
    return raced(work, "plain recursion", partial(theirs, batch), partial(ours, batch), 30, rounds)


def at_ten_times(kernel: dict[str, Any], folder: str, rounds: int) -> list[str]:
    _, ours = served(kernel, generated(kernel, 200, NODES, seed=0), folder)
    sizes = {"base": (100, NODES), "more": (1_000, NODES), "larger": (100, 10 * NODES)}
    calls = {name: partial(ours, generated(kernel, *size, seed=1)) for name, size in sizes.items()}
    calls["base"]()
    seconds = race(calls, rounds)
    cells = [f"{duration(seconds[name])}, {peak_of(call)[1]:.1f} MB" for name, call in calls.items()]
    return [" ".join(map(str, kernel.values())), *cells]


def run(quick: bool) -> str:
    rounds = 3 if quick else 9
    by_colours, by_paths = grakel.WeisfeilerLehman(n_iter=5, normalize=True), grakel.ShortestPath(normalize=True)
    with tempfile.TemporaryDirectory() as folder:
        targets = [
            *against_grakel("Weisfeiler-Lehman 5", WEISFEILER_LEHMAN, by_colours, folder, rounds),
            *against_grakel("Shortest path", SHORTEST_PATH, by_paths, folder, rounds),
            against_the_recursion(folder, rounds),
        ]
        scaled = [
            at_ten_times(each, folder, rounds) for each in (SUBSET_TREE, SUBTREE, WEISFEILER_LEHMAN, SHORTEST_PATH)
        ]
    headings = ["Kernel", f"100 inputs of about {NODES} nodes", "Ten times the inputs", "Ten times the nodes"]
    return block(targets_table(targets), table(headings, scaled), conditions("grakel"))
