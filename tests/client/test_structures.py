"""The kernels of `verify`, against worked examples and enumeration."""

from itertools import combinations, pairwise
from random import Random

import pytest

from kernelglass.client.structures import kernel_value, labels_of

DOG = "(S (NP (D the) (N dog)) (V runs))"


def path(labels):
    nodes = [{"id": f"n{at}", "label": label} for at, label in enumerate(labels)]
    return {"nodes": nodes, "edges": [{"source": a["id"], "target": b["id"]} for a, b in pairwise(nodes)]}


@pytest.mark.parametrize(
    ("kernel", "a", "b", "value", "parts"),
    [
        ({"name": "spectrum", "length": 2}, "GATTACA", "ATTAC", 4, 7),
        ({"name": "mismatch", "length": 3, "mismatches": 1, "alphabet": "ACGT"}, "ACGT", "ACT", 6, 4),
        ({"name": "subsequence", "length": 2, "decay": 0.5}, "cat", "cart", 0.1015625, 3),
        ({"name": "weighted_degree", "degree": 2}, "ACGT", "ACTT", 7 / 3, 4),
        ({"name": "subtree", "decay": 0.5}, DOG, DOG.replace("dog", "cat"), 1, 8),
        ({"name": "subset_tree", "decay": 0.5}, f"( {DOG})", DOG.replace("dog", "(cat)"), 3.0625, 8),
        ({"name": "weisfeiler_lehman", "rounds": 1}, path("CCO"), path("CCCO"), 10, 3),
        ({"name": "shortest_path"}, path("CCO"), path("CCCO"), 12, 3),
    ],
)
def test_worked_examples(kernel, a, b, value, parts):
    assert kernel_value(kernel | {"normalize": False}, a, b) == pytest.approx(value)
    assert kernel_value(kernel | {"normalize": True}, a, a) == pytest.approx(1)
    assert len(labels_of(a, is_tree="tree" in kernel["name"])) == parts


@pytest.mark.parametrize("length", [1, 2, 3, 4])
def test_subsequences_by_enumeration(length):
    random = Random(length)
    a, b = ("".join(random.choices("AB", k=size)) for size in (7, 8))
    expected = sum(
        0.7 ** (i[-1] - i[0] + j[-1] - j[0] + 2)
        for i in combinations(range(7), length)
        for j in combinations(range(8), length)
        if [a[at] for at in i] == [b[at] for at in j]
    )
    kernel = {"name": "subsequence", "length": length, "decay": 0.7, "normalize": False}
    assert kernel_value(kernel, a, b) == pytest.approx(expected)
