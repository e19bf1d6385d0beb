"""Shapley values of an SVM's decisions, in closed form from its support vectors.

A player is a group of columns. An absent player takes its value from the baseline row z. Each method gives, for
each support vector s, every player's share of K(s, x) - K(s, z); a decision's values are those times alpha * y.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from math import factorial

import numpy as np

from kernelglass.core.arrays import Dense, Matrix, Vector, blocks, dense, is_sparse, with_entries
from kernelglass.core.checkpoints import checked
from kernelglass.numerics.kernels import Cosine, Kernel, Linear, Polynomial, ProductKernel, Sigmoid

MOST_ENUMERATED = 12  # players, for the kernels that have no closed form
_ALWAYS_AFFORDED_NODES = 64
_MOST_NODES = 512  # finding n nodes takes n^3 steps
_AFFORDED_STEPS = 2 * 10**8
_ELLIPSES = 2.0 ** np.arange(0.25, 8, 0.25)
_REACH = (_ELLIPSES + 1 / _ELLIPSES) / 2
_LOG_SLACK, _LOG_GAIN = np.log(32 / 15 / 1e-14 / (_ELLIPSES**2 - 1)), 2 * np.log(_ELLIPSES)


@dataclass(slots=True)
class Game:
    """The columns where x and z differ, sorted by player. No other can change a kernel value."""

    x: Vector
    z: Vector
    starts: Vector | None  # of each player's run of columns; None if each has one
    same: Matrix  # x, with zeros in the columns that differ

    def by_player(self, columns: np.ndarray) -> np.ndarray:
        """Adds up each player's columns, which run along the first axis."""
        return columns if self.starts is None else np.add.reduceat(columns, self.starts)


@dataclass(slots=True)
class Shares:
    players: Vector
    values: Dense  # [decision, player]
    exact: bool


def method_name(kernel: Kernel, player_count: int) -> str:
    unsolved = isinstance(kernel, Sigmoid | Cosine) and player_count > MOST_ENUMERATED
    return "integrated_gradients" if unsolved else "shapley"


def afforded_nodes(vectors: int, playing: int) -> int:
    return max(_ALWAYS_AFFORDED_NODES, min(_AFFORDED_STEPS // max(vectors * playing, 1), _MOST_NODES))


def steps_each(kernel: Kernel, playing: int, player_count: int, nodes: int | None = None) -> int:
    """About the most array operations for one support vector and one baseline row. Few need more `nodes`."""
    if isinstance(kernel, ProductKernel):
        return playing * (8 + 2 * min(playing // 2 + 1, nodes or _ALWAYS_AFFORDED_NODES))
    if isinstance(kernel, Polynomial):
        return 4 * playing * kernel.degree + kernel.degree**3
    enumerated = isinstance(kernel, Sigmoid | Cosine) and player_count <= MOST_ENUMERATED
    return 8 * 2**player_count if enumerated else 4 * playing


def shares(kernel: Kernel, vectors: Matrix, coefficients: Dense, x: Vector, z: Vector, players: Vector) -> Shares:
    """`coefficients` has a row for each decision, and `players` gives each column's player, counted from 0."""
    same = x == z
    (columns,), starts = (~same).nonzero(), None
    playing = players[columns]
    if not (playing[1:] > playing[:-1]).all():
        columns = columns[np.argsort(playing, kind="stable")]
        playing, starts = np.unique(players[columns], return_index=True)
    game = Game(x[columns], z[columns], starts, x * same)
    by_gradients = method_name(kernel, int(players.max()) + 1) != "shapley"
    result = Shares(playing, np.zeros((len(coefficients), len(playing))), not by_gradients)
    if not columns.size:
        return result
    vectors = kernel.operand(vectors) if isinstance(kernel, Cosine) else vectors
    enumerated = isinstance(kernel, Sigmoid | Cosine) and not by_gradients
    most_nodes = afforded_nodes(vectors.shape[0], len(playing))
    for block in blocks(vectors.shape[0], 2 ** len(playing) if enumerated else len(columns), 2**15):
        own = _columns(vectors[block], columns)  # [column, vector]
        if isinstance(kernel, ProductKernel):
            constant = _constant_exponent(kernel, vectors[block], game, same)
            each, exact = _product_shares(kernel, own, constant, game, most_nodes)
            result.exact &= exact
        else:
            method = _BY_GRADIENTS[type(kernel)] if by_gradients else _DOT_METHODS[type(kernel)]
            each = method(kernel, own, vectors[block] @ game.same, game)
        result.values += coefficients[:, block] @ each.T
    return result


def _columns(vectors: Matrix, columns: Vector) -> Dense:
    return np.ascontiguousarray(dense(vectors[:, columns]).T) if is_sparse(vectors) else vectors.T[columns]


@cache
def _quadrature(count: int) -> tuple[Vector, Vector]:
    """Gauss-Legendre on [0, 1]: exact for polynomials up to degree 2 count - 1."""
    nodes, weights = np.polynomial.legendre.leggauss(count)
    return (nodes + 1) / 2, weights / 2


def _constant_exponent(kernel: ProductKernel, vectors: Matrix, game: Game, same: Vector) -> Vector | float:
    if not is_sparse(vectors):
        return kernel.exponents(game.same[same, None], vectors[:, same].T).sum(axis=0) if same.any() else 0.0
    shared = np.flatnonzero(game.same)
    where_both_are_zero = with_entries(vectors, kernel.exponents(np.zeros(1), vectors.data)) @ (same & (game.same == 0))
    return where_both_are_zero + kernel.exponents(game.same[shared, None], dense(vectors[:, shared]).T).sum(axis=0)


def _product_shares(
    kernel: ProductKernel, own: Dense, constant: Vector | float, game: Game, most_nodes: int
) -> tuple[Dense, bool]:
    """With a and b a player's factor of K at x and at z, its share is

        (a_j - b_j) * integral from 0 to 1 of prod over the others of (t a + (1 - t) b) dt.

    The integrand is a polynomial, so quadrature is exact. QuadraSHAP published this use of it.
    """
    at_x, at_z = (game.by_player(kernel.exponents(point[:, None], own)) for point in (game.x, game.z))
    # Each pair is divided by its larger member, in logs, or a large gamma turns both into 0.
    larger = np.maximum(at_x, at_z)
    a, b = np.exp(at_x - larger), np.exp(at_z - larger)
    gaps, needed = a - b, (len(a) + 1) // 2
    if needed > 6:
        needed = min(needed, _nodes_for_full_precision(gaps / (a + b)))
    nodes, weights = _quadrature(min(needed, most_nodes))
    integral, line = np.zeros(a.size), np.stack([gaps.ravel(), b.ravel()])
    for some in blocks(len(nodes), a.size, 2**16):
        factors = (np.vander(nodes[some], 2) @ line).reshape(-1, *a.shape)
        without_each = np.divide(factors.prod(axis=1, keepdims=True), factors, out=factors)
        integral += weights[some] @ without_each.reshape(len(factors), -1)
    return gaps * integral.reshape(a.shape) * np.exp(larger.sum(axis=0) + constant), needed <= most_nodes


def _nodes_for_full_precision(tilts: Dense) -> int:
    """So many nodes that the quadrature's error is provably below 1e-14 of the integrand's middle value.

    Relative to that value the integrand is prod (1 + u tilt), for u from -1 to 1. On the Bernstein ellipse rho, of
    half-width R, this is at most M = exp(R |sum tilt| + R^2 sum tilt^2 / 2), and n nodes err by at most
    (32/15) M rho^(2 - 2n) / (rho^2 - 1). Leaving one player out adds at most 1 to the sum.
    """
    drift, spread = np.abs(tilts.sum(axis=0)).max() + 1, np.einsum("pv,pv->v", tilts, tilts).max()
    needed = ((_REACH * (drift + _REACH * (spread / 2)) + _LOG_SLACK) / _LOG_GAIN).min()
    return int(needed) + 2 if needed < len(tilts) else len(tilts)


def _linear_shares(kernel: Linear, own: Dense, constant: Vector, game: Game) -> Dense:
    return game.by_player(own * (game.x - game.z)[:, None])


@cache
def _cumulants(degree: int) -> tuple[Dense, Dense]:
    """At each node t, the coefficients of v^1 .. v^degree in log(1 + t (exp(v) - 1)), and their t-derivatives.

    They come from dividing series. As polynomials in t they would cancel badly at a high degree.
    """
    t = _quadrature(degree // 2 + 1)[0]
    growth = np.cumprod(1 / np.arange(1.0, degree + 1))  # of exp(v) - 1
    slopes = np.zeros((len(t), degree))  # of (exp(v) - 1) / (1 + t (exp(v) - 1))
    for k in range(degree):
        slopes[:, k] = growth[k] - t * (slopes[:, :k] @ growth[:k][::-1])
    # The logarithm's v-derivative is t + t (1 - t) times its t-derivative.
    return np.column_stack([t, (t * (1 - t))[:, None] * slopes[:, :-1]]) / np.arange(1, degree + 1), slopes


def _polynomial_shares(kernel: Polynomial, own: Dense, constant: Vector, game: Game) -> Dense:
    """With e a player's change of gamma s.x, and u the base at z, its share is p! times the coefficient of v^p in

        integral from 0 to 1 of exp(u v) (exp(e_j v) - 1) prod over the others of (1 + t (exp(e v) - 1)) dt.

    The product over all players is the exponential of a series in the power sums of e, so no player costs more
    than its own powers. Dividing one out leaves the t-derivative of its own series.
    """
    degree = kernel.degree
    if degree == 0:
        return game.by_player(np.zeros_like(own))
    changes = kernel.gamma * game.by_player(own * (game.x - game.z)[:, None])
    base = kernel.gamma * (constant + game.z @ own) + kernel.coef0
    powers = np.cumprod(np.broadcast_to(changes, (degree, *changes.shape)), axis=0)
    sums, weights_of_powers = powers.sum(axis=1), np.zeros((degree, own.shape[1]))
    orders, series = np.arange(1, degree + 1)[:, None], np.ones_like(sums)
    for weight, cumulants, slopes in checked(zip(_quadrature(degree // 2 + 1)[1], *_cumulants(degree), strict=True)):
        derivative = orders * cumulants[:, None] * sums  # of the product's logarithm
        derivative[0] += base
        for n in range(1, degree):
            series[n] = np.einsum("kv,kv->v", derivative[:n], series[n - 1 :: -1]) / n
        weights_of_powers += weight * slopes[:, None] * series[::-1]
    return float(factorial(degree)) * np.einsum("kpv,kv->pv", powers, weights_of_powers)


@cache
def coalitions(count: int) -> tuple[Dense, Dense]:
    """Who is in each coalition, and the weight of its worth in each player's Shapley value."""
    members = (np.arange(2**count)[:, None] >> np.arange(count)) & 1
    joining = np.array(
        [factorial(size) * factorial(count - size - 1) / factorial(count) for size in range(count)] + [0]
    )
    sizes = members.sum(axis=1, keepdims=True)
    return members.astype(float), np.where(members, joining[sizes - 1], -joining[sizes]).T


def over_coalitions(function: Callable[[Dense], Vector], x: Vector, z: Vector, players: Vector) -> Shares:
    """The Shapley values of any function of points, from its value for every coalition of a few players."""
    playing = np.unique(players[x != z])
    if not playing.size:
        return Shares(playing, np.zeros((1, 0)), exact=True)
    members, weights = coalitions(len(playing))
    places = np.minimum(playing.searchsorted(players), len(playing) - 1)  # any will do for a column where x is z
    worths = [function(np.where(members[block][:, places], x, z)) for block in blocks(len(members), len(x))]
    return Shares(playing, (weights @ np.concatenate(worths))[None], exact=True)


def _enumerated_shares(kernel: Sigmoid | Cosine, own: Dense, constant: Vector, game: Game) -> Dense:
    at_x, at_z = (game.by_player(own * point[:, None]) for point in (game.x, game.z))
    members, weights = coalitions(len(at_x))
    dots = constant + members @ at_x + (1 - members) @ at_z
    if isinstance(kernel, Sigmoid):
        return weights @ kernel.of_dots(dots)
    squares = game.same @ game.same + members @ game.by_player(game.x**2) + (1 - members) @ game.by_player(game.z**2)
    return weights @ (dots / np.sqrt(np.where(squares > 0, squares, 1))[:, None])


def _sigmoid_gradients(kernel: Sigmoid, own: Dense, constant: Vector, game: Game) -> Dense:
    """Along the straight path every player gets the same mean slope."""
    changes = game.by_player(own * (game.x - game.z)[:, None])
    start, total = constant + game.z @ own, changes.sum(axis=0)
    flat = np.abs(kernel.gamma * total) < 1e-5
    secant = (kernel.of_dots(start + total) - kernel.of_dots(start)) / np.where(flat, 1, total)
    return changes * np.where(flat, kernel.gamma * (1 - kernel.of_dots(start + total / 2) ** 2), secant)


def _cosine_gradients(kernel: Cosine, own: Dense, constant: Vector, game: Game) -> Dense:
    """The path is foot + tau * direction, with the foot nearest the origin. That integrates in closed form."""
    step, fixed = game.x - game.z, game.same @ game.same
    direction = step / np.linalg.norm(step)
    taus = np.array([game.z @ direction, game.x @ direction])
    nearer = np.abs(taus).argmin()  # going from a far end would lose the foot to rounding
    foot = (game.z, game.x)[nearer] - taus[nearer] * direction
    height = np.sqrt(foot @ foot + fixed)
    lengths = np.hypot(taus, height)
    if height <= 1e-7 * lengths.min():
        # On a line through the origin the cosine only jumps. Share the jump by the unit vectors' change.
        before, after = (point / (np.linalg.norm(point) or 1) for point in (game.z, game.x))
        return game.by_player(own * (after - before)[:, None])
    rise, sine, drop = (np.diff(ends)[0] for ends in (np.arcsinh(taus / height), taus / lengths, -1 / lengths))
    at_foot, along = constant + foot @ own, direction @ own
    pull = np.outer(foot, at_foot * sine / height**2 + along * drop)
    pull += np.outer(direction, at_foot * drop + along * (rise - sine))
    return game.by_player(direction[:, None] * (own * rise - pull))


_DOT_METHODS: dict[type, Callable[..., Dense]] = {
    Linear: _linear_shares,
    Polynomial: _polynomial_shares,
    Sigmoid: _enumerated_shares,
    Cosine: _enumerated_shares,
}
_BY_GRADIENTS: dict[type, Callable[..., Dense]] = {Sigmoid: _sigmoid_gradients, Cosine: _cosine_gradients}
