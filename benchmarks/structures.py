"""An SVM over DNA beside `strkernels`, and one over graphs beside GraKeL. Both peers get only the support vectors."""

import random
from collections.abc import Callable, Iterator
from functools import partial

import grakel
import numpy as np
import strkernels
from sklearn.svm import SVC

import kernelglass
from benchmarks.figures import Row, lead
from benchmarks.timing import race, race_on_batch
from benchmarks.workloads import splice_junctions


def served(kernel: dict, examples: list, labels: np.ndarray) -> tuple[SVC, Callable]:
    svc = SVC(kernel="precomputed").fit(kernelglass.gram(kernel, examples), labels)
    return svc, partial(kernelglass.load(svc, examples, kernel=kernel).predict, include=[])


def over_strings(count: int, rounds: int) -> Row:
    (training, labels), (held_out, _) = splice_junctions()
    strings, batch = training[: 2 * count], held_out[:count].tolist()
    svc, ours = served({"name": "weighted_degree", "degree": 6}, strings.tolist(), labels[: 2 * count])
    kernel, vectors = strkernels.WeightedDegreeStringKernel(degree=6, normalizer=None), strings[svc.support_]
    own = kernel(vectors[:1], vectors[:1])[0, 0]  # All strings have one length, so one number normalises them.

    def theirs(batch: list[str]) -> np.ndarray:
        values = np.zeros((len(batch), len(strings)))
        values[:, svc.support_] = kernel(np.array(batch), vectors) / own
        return svc.predict(values)

    np.testing.assert_array_equal(ours(batch).predictions, theirs(batch), err_msg="The strings' labels differ")
    seconds = race_on_batch([theirs, ours], batch, rounds)
    return lead(f"Weighted degree kernel, {count:,} DNA strings", "strkernels", *seconds, 100)


def random_graph(chance: random.Random) -> dict:
    """Like a small molecule: mostly carbon, in branched chains with some rings."""
    size = chance.randint(10, 30)
    labels = chance.choices(["C", "O", "N", "S", "Cl"], [70, 15, 10, 3, 2], k=size)
    edges = {(max(0, node - chance.choice([1, 1, 1, 2, 3])), node) for node in range(1, size)}
    edges |= {(node - 5, node) for node in range(5, size) if chance.random() < 0.15}
    nodes = [{"id": node, "label": label} for node, label in enumerate(labels)]
    return {"nodes": nodes, "edges": [{"source": a, "target": b} for a, b in sorted(edges)]}


def for_grakel(graph: dict) -> list:
    adjacency = np.zeros((len(graph["nodes"]),) * 2)
    for edge in graph["edges"]:
        adjacency[edge["source"], edge["target"]] = adjacency[edge["target"], edge["source"]] = 1
    return [adjacency, {node["id"]: node["label"] for node in graph["nodes"]}]


def over_graphs(count: int, rounds: int) -> Row:
    chance = random.Random(0)
    examples, batch = ([random_graph(chance) for _ in range(count)] for _ in range(2))
    nitrogen = np.array([np.mean([node["label"] == "N" for node in graph["nodes"]]) for graph in examples])
    svc, ours = served({"name": "weisfeiler_lehman", "rounds": 5}, examples, nitrogen > np.median(nitrogen))
    kernel = grakel.WeisfeilerLehman(n_iter=5, normalize=True).fit([for_grakel(examples[row]) for row in svc.support_])
    converted = list(map(for_grakel, batch))

    def theirs() -> np.ndarray:
        return kernel.transform(converted) @ svc.dual_coef_[0] + svc.intercept_[0] > 0

    np.testing.assert_array_equal(ours(batch).predictions, theirs(), err_msg="The graphs' labels differ")
    return lead(f"Weisfeiler-Lehman kernel, {count} graphs", "GraKeL", *race([theirs, partial(ours, batch)], rounds), 3)


def run(quick: bool) -> Iterator[Row]:
    yield over_strings(50, 1) if quick else over_strings(1_000, 5)
    yield over_graphs(50, 1) if quick else over_graphs(500, 5)
