"""A graph that has been read, and its node-link JSON."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np

from kernelglass.core.arrays import Vector

LONGEST_ID = 100


@dataclass(frozen=True, slots=True)
class Graph:
    """Nodes are numbered in the order sent. An edge that is listed twice, in either direction, is one edge."""

    labels: list[str]
    sources: list[int]
    targets: list[int]
    ids: Sequence[Any]
    smiles: str | None = None  # only to be shown: the nodes and edges decide, so an example needs no RDKit

    def node_link(self) -> dict[str, Any]:
        ids = self.ids if all(map(_is_plain, self.ids)) else range(len(self.labels))
        edges = dict.fromkeys(
            zip(map(min, self.sources, self.targets), map(max, self.sources, self.targets), strict=True)
        )
        return {
            **({"graph": {"smiles": self.smiles}} if self.smiles else {}),
            "nodes": [{"id": name, "label": label} for name, label in zip(ids, self.labels, strict=True)],
            "edges": [{"source": ids[source], "target": ids[target]} for source, target in edges],
        }


def _is_plain(name: Any) -> bool:
    """Whether an id comes through any reader of JSON as it is."""
    if type(name) is str:
        return len(name) <= LONGEST_ID and name.isprintable()
    return type(name) is int and abs(name) < 2**53


def all_labels(graphs: Sequence[Graph]) -> list[str]:
    return list(chain.from_iterable(graph.labels for graph in graphs))


def all_edges(graphs: Sequence[Graph]) -> tuple[Vector, Vector, Vector]:
    """Each listed edge's graph, and its two ends there."""
    owners = np.arange(len(graphs)).repeat([len(graph.sources) for graph in graphs])
    sources = np.fromiter(chain.from_iterable(graph.sources for graph in graphs), np.int64, len(owners))
    targets = np.fromiter(chain.from_iterable(graph.targets for graph in graphs), np.int64, len(owners))
    return owners, sources, targets


def repeats(keys: Vector) -> tuple[Vector, Vector]:
    """Where each run of equal keys starts, and its length."""
    changes = np.ones(len(keys) + 1, bool)
    np.not_equal(keys[1:], keys[:-1], out=changes[1:-1])
    edges = changes.nonzero()[0]
    return edges[:-1], edges[1:] - edges[:-1]
