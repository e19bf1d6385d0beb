"""Reading the node-link JSON that networkx writes."""

import reprlib
from collections.abc import Hashable, Mapping, Sequence
from numbers import Integral, Real
from typing import Any

from kernelglass.numerics.structured.graphs.graph import Graph
from kernelglass.numerics.structured.graphs.smiles import LONGEST_SMILES
from kernelglass.numerics.structured.kernel import UnfitValueError
from kernelglass.numerics.structured.labels import LONGEST_LABEL, label_complaint

MOST_EDGES = 100_000


def read_node_link(value: Mapping[str, Any], most_nodes: int) -> Graph:
    if value.get("directed"):
        raise UnfitValueError('is directed, but the kernels take undirected graphs; set "directed" to false')
    if "edges" in value and "links" in value:
        raise UnfitValueError('has both "edges" and "links"; keep one')
    edges_key = "links" if "links" in value else "edges"
    nodes, edges = _listed(value, "nodes", most_nodes), _listed(value, edges_key, MOST_EDGES)
    if not nodes:
        raise UnfitValueError("has no nodes")
    about = value.get("graph")
    smiles = about.get("smiles") if isinstance(about, dict) else None
    if not (isinstance(smiles, str) and len(smiles) <= LONGEST_SMILES and smiles.isascii()):
        smiles = None
    return _usual_graph(nodes, edges, smiles) or _any_graph(nodes, edges, edges_key, smiles)


def _listed(value: Mapping[str, Any], key: str, limit: int) -> Sequence[Any]:
    listed = value.get(key)
    if not isinstance(listed, list | tuple):
        raise UnfitValueError(f'must have a list of "{key}"')
    if len(listed) > limit:
        raise UnfitValueError(f"has {len(listed):,} {key}, but the kernel takes at most {limit:,}")
    return listed


def _usual_graph(nodes: Sequence[Any], edges: Sequence[Any], smiles: str | None) -> Graph | None:
    """A quick way for sound graphs with plain ids and short labels. The rest is left to `_any_graph`."""
    try:
        places = {node["id"]: place for place, node in enumerate(nodes)}
        labels = [node["label"] for node in nodes]
        sources, targets = [places[edge["source"]] for edge in edges], [places[edge["target"]] for edge in edges]
        if set(map(type, labels)) == {int} and max(map(abs, labels)) < 2**63:
            labels = list(map(str, labels))
        "".join(labels).encode()
    except (LookupError, TypeError, UnicodeEncodeError):
        return None
    if (
        len(places) < len(nodes)
        or not {int, str}.issuperset(map(type, places))
        or max(map(len, labels)) > LONGEST_LABEL
    ):
        return None
    return Graph(labels, sources, targets, list(places), smiles)


def _any_graph(nodes: Sequence[Any], edges: Sequence[Any], edges_key: str, smiles: str | None) -> Graph:
    places: dict[Hashable, int] = {}
    labels = []
    for place, node in enumerate(nodes):
        where = f"nodes[{place}]"
        labels.append(_label(_field(node, "label", where), where))
        name = _id(node.get("id", place), where)
        if places.setdefault(name, place) != place:
            raise UnfitValueError(f"has the id {reprlib.repr(name)} at both nodes[{places[name]}] and {where}")
    ends: dict[str, list[int]] = {"source": [], "target": []}
    for place, edge in enumerate(edges):
        where = f"{edges_key}[{place}]"
        for end, found in ends.items():
            name = _id(_field(edge, end, where), where)
            if name not in places:
                raise UnfitValueError(
                    f"has an edge to no node at {where}: its {end} {reprlib.repr(name)} is no node's id"
                )
            found.append(places[name])
    return Graph(labels, ends["source"], ends["target"], list(places), smiles)


def _field(holder: Any, key: str, where: str) -> Any:
    if not isinstance(holder, Mapping) or key not in holder:
        raise UnfitValueError(f'must have an object with a "{key}" at {where}')
    return holder[key]


def _label(label: Any, where: str) -> str:
    """The number 6 and the text "6" are one label. So is 6.0, which JavaScript cannot tell from 6."""
    if isinstance(label, Real) and not isinstance(label, bool):
        number: Any = label
        if abs(number) < (2**63 if isinstance(label, Integral) else 2**53) and number == int(number):
            return str(int(number))
    if not isinstance(label, str):
        raise UnfitValueError(f"has a label that is neither text nor a whole number of 64 bits at {where}")
    if complaint := label_complaint(label):
        raise UnfitValueError(f"has {complaint} at {where}")
    return str(label)


def _id(name: Any, where: str) -> Hashable:
    """networkx writes a tuple, such as a place on a grid, as a list."""
    pieces = name if isinstance(name, list | tuple) else [name]
    if not all(isinstance(piece, str | Real) for piece in pieces):
        raise UnfitValueError(f"has an id that is not text, a number or a list of those at {where}")
    return tuple(name) if pieces is name else name
