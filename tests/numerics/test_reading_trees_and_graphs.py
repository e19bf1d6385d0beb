"""Brackets, node-link JSON and SMILES: what they mean, and how a bad one is refused."""

import json
import random
import re
import sys

import numpy as np
import pytest

from kernelglass.numerics.structured import kernel_from
from kernelglass.numerics.structured.kernel import UnfitValueError

TREES, GRAPHS, PATHS = map(kernel_from, ["subset_tree", "weisfeiler_lehman", "shortest_path"])
C, N = {"id": 0, "label": "C"}, {"id": 1, "label": "N"}
BOND = {"source": 0, "target": 1}


def complaint(kernel, value):
    with pytest.raises(UnfitValueError) as caught:
        kernel.read(value)
    return str(caught.value)


@pytest.mark.parametrize("text", ["(S (N dog) é)", "( (S (N (dog)) (é)) )", "\n(S(N\tdog)é) "])
def test_ways_to_write_one_tree(text):
    assert TREES.text(TREES.read(text)) == "(S (N dog) é)"


def test_the_deepest_tree_needs_no_recursion():
    text = "(A " * 999 + "b" + ")" * 999
    assert TREES.text(TREES.read(text)) == text


BAD_TREES = [
    (["S"], "must be a tree in brackets"),
    (" ", "is empty"),
    (" dog", 'must begin with "(", at character 2'),
    ("(dog)", "single node"),
    ("(S (N dog)", "never closed, at character 1"),
    ("(S (N dog", "never closed, at character 4"),
    ("(S (", "never closed, at character 4"),
    ("((S a)", "never closed, at character 1"),
    ("(S a))", "matches none, at character 6"),
    ("(S a) (S b)", "after the end of the tree, at character 7"),
    ("((S a) (S b))", "after the end of the tree, at character 8"),
    ("(S () a)", "no label, at character 4"),
    ("(S \ud800)", "surrogate pair, at character 4"),
    (f"(S {'a' * 201})", "201 characters (the limit is 200), at character 4"),
    ("(S" + " a" * 1000 + ")", "limit of 1,000 nodes, at character 2002"),
    ("(" * 250_001, "250,001 characters"),
]


@pytest.mark.parametrize(("value", "message"), BAD_TREES, ids=[message for _, message in BAD_TREES])
def test_a_bad_tree_is_refused_with_the_place(value, message):
    assert message in complaint(TREES, value)


def by_rewriting(text):
    """A second parser: it folds innermost brackets until one tree is left. None if that cannot be done."""
    text = " ".join(text.replace("(", " ( ").replace(")", " ) ").split())
    if not text.startswith("("):
        return None
    innermost = re.compile(r"\( ([^\s()<]+)((?: [^\s()]+)*) \)")
    while innermost.search(text):
        text = innermost.sub(
            lambda found: f"<{found[1]}{found[2].replace(' ', '_')}>" if found[2] else f"~{found[1]}", text
        )
        if re.search(r"\( ~", text):
            return None
    whole = re.fullmatch(r"(<\S+)|\( (<\S+) \)", text)
    return whole and (whole[1] or whole[2]).translate(str.maketrans("<>_", "() ", "~"))


def test_fuzzed_brackets_are_read_as_a_second_parser_reads_them():
    rng, accepted = random.Random(0), 0
    for _ in range(4_000):
        letters = list(rng.choice(["(S (NP (D the) (N dog)) (V runs))", "( (A (b) c))", "(A b)"]))
        for _ in range(rng.randint(1, 4)):
            at = rng.randrange(len(letters) + 1)
            letters[at : at + rng.randint(0, 2)] = rng.choices("(()) \n\x1c\xa0\0aé", k=rng.randint(0, 2))
        text = "".join(letters)
        if expected := by_rewriting(text):
            assert TREES.text(TREES.read(text)) == expected
            accepted += 1
        elif place := re.search(r"at character (\d+)$", complaint(TREES, text)):
            assert not text[int(place[1]) - 1].isspace()
    assert 400 < accepted < 3_600


@pytest.mark.parametrize(
    "value",
    [
        {"nodes": [{"id": 0, "label": "6"}, {"id": 1, "label": "7"}], "links": [BOND, {"source": 1, "target": 0}]},
        {"nodes": [{"label": 6.0}, {"label": np.int64(7)}], "edges": [BOND | {"label": "double"}]},
        {"nodes": [{"id": [0, 0], "label": 6}, {"id": "b", "label": 7}], "edges": [{"source": [0, 0], "target": "b"}]},
        json.dumps({"directed": False, "nodes": [{"id": 0, "label": 6}, {"id": 1, "label": 7}], "edges": [BOND]}),
    ],
)
def test_ways_to_write_one_graph(value):
    nodes = [{"id": 0, "label": "6"}, {"id": 1, "label": "7"}]
    assert GRAPHS.shown(GRAPHS.read(value)) == {"nodes": nodes, "edges": [BOND]}


BAD_GRAPHS = [
    (3, "must be a node-link graph"),
    ('{"nodes": ]', "not valid JSON, at character 11"),
    ({"nodes": [C, N], "bonds": [BOND]}, 'list of "edges"'),
    ({"nodes": [], "edges": []}, "has no nodes"),
    ({"nodes": [C, N], "edges": [], "links": [BOND]}, "has both"),
    ({"nodes": [C, N], "edges": [BOND], "directed": True}, "is directed"),
    ({"nodes": [C], "links": [BOND]}, "edge to no node at links[0]: its target 1"),
    ({"nodes": [C, N], "edges": [BOND, [0, 1]]}, '"source" at edges[1]'),
    ({"nodes": [C, N, C], "edges": []}, "id 0 at both nodes[0] and nodes[2]"),
    ({"nodes": [C, {"id": 1}], "edges": []}, '"label" at nodes[1]'),
    ({"nodes": [C | {"id": None}], "edges": []}, "an id that is not text"),
    *(({"nodes": [C | {"label": bad}], "edges": []}, "neither text") for bad in [None, True, 0.5, np.nan, 10**5000]),
    ({"nodes": [C | {"label": "x" * 201}], "edges": []}, "(the limit is 200) at nodes[0]"),
    ({"nodes": [C | {"label": "\ud800"}], "edges": []}, "surrogate pair at nodes[0]"),
    ({"nodes": [C] * 10_001, "edges": []}, "10,001 nodes"),
    ({"nodes": [C, N], "edges": [BOND] * 100_001}, "100,001 edges"),
    ("", "is empty"),
    ("CC O", "' ' at character 3"),
    ("CCé", "at character 3"),
    (" CXC", "syntax error, near character 3"),
    ("C1CC", "unclosed ring"),
    ("C(C)(C)(C)(C)C", "valence"),
    ("c1cccc1", "kekulize"),
    ("C" * 5_001, "5,001 characters"),
    ("C1CC1" * 201, "more than 200 rings"),
]


@pytest.mark.parametrize(("value", "message"), BAD_GRAPHS, ids=[message for _, message in BAD_GRAPHS])
def test_a_bad_graph_is_refused_with_the_place_and_nothing_is_logged(value, message, capfd):
    assert message in complaint(GRAPHS, value)
    assert capfd.readouterr() == ("", "")


def test_shortest_path_needs_a_path_and_takes_fewer_nodes():
    assert "no edge between two nodes" in complaint(PATHS, {"nodes": [C, N], "edges": [{"source": 1, "target": 1}]})
    assert "501 atoms" in complaint(PATHS, "C" * 501)


@pytest.mark.parametrize(
    ("smiles", "labels", "edges"),
    [
        ("[H]OC.[Na+]\n", "O C Na", {(0, 1)}),
        ("[H+].[H][H]", "H H", set()),
        ("c1ccoc1", "C C C O C", {(0, 1), (1, 2), (2, 3), (3, 4), (0, 4)}),
        ("CN(=O)=O", "C N O O", {(0, 1), (1, 2), (1, 3)}),
    ],
)
def test_a_smiles_has_a_node_for_each_atom_but_bound_hydrogens(smiles, labels, edges):
    shown = GRAPHS.shown(GRAPHS.read(smiles))
    assert [node["label"] for node in shown["nodes"]] == labels.split()
    assert {(edge["source"], edge["target"]) for edge in shown["edges"]} == edges


def test_without_rdkit_a_smiles_says_what_to_install_and_stored_molecules_still_open(monkeypatch):
    stored = GRAPHS.text(GRAPHS.read("CN"))
    monkeypatch.setitem(sys.modules, "rdkit", None)
    assert "kernelglass[chem]" in complaint(GRAPHS, "CN")
    assert GRAPHS.shown(GRAPHS.read(stored)) == {"graph": {"smiles": "CN"}, "nodes": [C, N], "edges": [BOND]}
