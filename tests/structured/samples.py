"""A few seeded strings, trees and graphs of two or three classes."""

import json

import numpy as np


def _string(random, label):
    return "".join(random.choice([*"ACGT", "ACG"[label]], 12))


def _tree(random, label):
    subject, verb, thing = (
        random.choice(words) for words in (["dog", "cat"], ["sees", "eats"], ["fish", "mice", "us"])
    )
    phrase = [f"(V {verb})", f"(VP (V {verb}) (N {thing}))", f"(VP (V {verb}) (NP (D a) (N {thing})))"][label]
    return f"(S (NP (D {random.choice(['the', 'a', 'my'])}) (N {subject})) {phrase})"


def _graph(random, label):
    labels = random.choice(["C", "O", "NOS"[label]], random.integers(2, 7)).tolist()
    edges = [{"source": int(random.integers(node)), "target": node} for node in range(1, len(labels))]
    return {"nodes": [{"id": node, "label": each} for node, each in enumerate(labels)], "edges": edges}


def chain(labels):
    edges = [{"source": node - 1, "target": node} for node in range(1, len(labels))]
    return {"nodes": [{"id": node, "label": each} for node, each in enumerate(labels)], "edges": edges}


def as_text(value):
    return value if isinstance(value, str) else json.dumps(value, separators=(",", ":"))


def samples(kind, count, seed=0):
    """The values, and their classes."""
    random, make = np.random.default_rng(seed), {"string": _string, "tree": _tree, "graph": _graph}[kind]
    return [make(random, row % 3) for row in range(count)], np.array(["x", "y", "z"])[np.arange(count) % 3]
