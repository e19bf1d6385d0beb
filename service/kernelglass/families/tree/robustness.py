"""A tree's certified radius: the distance to the nearest leaf of another class."""

from heapq import heappop, heappush
from math import hypot, inf, isnan

from kernelglass.core.arrays import dense
from kernelglass.core.checkpoints import checkpoint
from kernelglass.explain.examples import Entry
from kernelglass.explain.request import Request
from kernelglass.explain.robustness import ALLOWANCE, certified
from kernelglass.families.tree.model import Tree
from kernelglass.families.tree.working import answers_at
from kernelglass.model import Model
from kernelglass.model.answering import Answer


def radii(request: Request, answer: Answer) -> list[Entry | None]:
    if request.hidden:
        request.unavailable("robustness: a tree's radius would show the thresholds of redacted features.")
        return [None] * len(request.batch)
    (tree,), points = request.model.estimators(Tree), answer.spaces[0]
    rows = ((dense(points[row : row + 1])[0].tolist(), own) for row, own in enumerate(answer.outcome.answers))
    return [certified(_distance(request.model, tree, *row) * (1 - ALLOWANCE), "l2", "nearest_leaf") for row in rows]


def _distance(model: Model, tree: Tree, point: list[float], answer: int) -> float:
    """Visits the nodes nearest first, each with how far the columns must move to get there. A gap stays a gap."""
    waiting: list[tuple[float, int, dict[int, float]]] = [(0.0, 0, {})]
    while waiting:
        checkpoint()
        distance, node, moves = heappop(waiting)
        while split := tree.split_at(node):
            column, left, right = split
            move = abs(point[column] - float(tree.cuts[node]))
            node, far = (left, right) if tree.goes_left(node, point[column]) else (right, left)
            if not isnan(move):
                further = moves | {column: max(move, moves.get(column, 0))}
                heappush(waiting, (hypot(*further.values()), far, further))
        if answers_at(model, tree, [node])[0] != answer:
            return distance
    return inf
