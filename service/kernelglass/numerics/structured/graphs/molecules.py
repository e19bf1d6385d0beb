"""Graphs whose labels are elements, and their hydrogens, which a molecule has whether they are written or not."""

from collections.abc import Set

from kernelglass.numerics.structured.graphs.graph import Graph

_ELEMENTS = (
    "* H He Li Be B C N O F Ne Na Mg Al Si P S Cl Ar K Ca Sc Ti V Cr Mn Fe Co Ni Cu Zn Ga Ge As Se Br Kr Rb Sr Y Zr Nb "
    "Mo Tc Ru Rh Pd Ag Cd In Sn Sb Te I Xe Cs Ba La Ce Pr Nd Pm Sm Eu Gd Tb Dy Ho Er Tm Yb Lu Hf Ta W Re Os Ir Pt Au "
    "Hg Tl Pb Bi Po At Rn Fr Ra Ac Th Pa U Np Pu Am Cm Bk Cf Es Fm Md No Lr"
)


def are_elements(labels: Set[str]) -> bool:
    return "C" in labels and labels <= set(_ELEMENTS.split())


def _neighbours(graph: Graph) -> list[set[int]]:
    around: list[set[int]] = [set() for _ in graph.labels]
    for source, target in zip(graph.sources, graph.targets, strict=True):
        around[source].add(target)
        around[target].add(source)
    return around


def is_skeleton(graph: Graph) -> bool:
    """Whether its hydrogens were evidently left out, unlike those of CCl4 or CO2, which have none."""
    if "H" in graph.labels:
        return False
    degrees = [len(around) for label, around in zip(graph.labels, _neighbours(graph), strict=True) if label == "C"]
    return min(degrees, default=4) < 2 or degrees.count(2) > 2


def bound_hydrogens(graph: Graph) -> set[int]:
    """Those that hang on one other atom. An ion or a bridge is not among them, and nor is the first atom of H2."""
    if "H" not in graph.labels:
        return set()
    around = _neighbours(graph)
    hanging = {at: min(around[at]) for at, label in enumerate(graph.labels) if label == "H" and len(around[at]) == 1}
    return {at for at, holder in hanging.items() if holder not in hanging or holder < at}


def without_hydrogens(graph: Graph) -> Graph:
    """The graph itself if it has none. The other nodes keep their order and their ids."""
    if not (dropped := bound_hydrogens(graph)):
        return graph
    kept = [at for at in range(len(graph.labels)) if at not in dropped]
    place = {at: new for new, at in enumerate(kept)}
    edges = [ends for ends in zip(graph.sources, graph.targets, strict=True) if dropped.isdisjoint(ends)]
    sources, targets = [place[source] for source, _ in edges], [place[target] for _, target in edges]
    return Graph([graph.labels[at] for at in kept], sources, targets, [graph.ids[at] for at in kept], graph.smiles)
