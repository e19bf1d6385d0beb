"""Which features moved a ledger's value, and by how much."""

from typing import Any, Protocol, cast

import numpy as np

from kernelglass.core.arrays import DIRECT_COST, Dense, Matrix, Vector, dense, is_sparse, row_size
from kernelglass.core.checkpoints import checked
from kernelglass.errors import Fault, InvalidInputError
from kernelglass.explain.baseline import baseline_of, default_rows
from kernelglass.explain.examples import Entry
from kernelglass.explain.players import Players
from kernelglass.explain.request import Request
from kernelglass.model import Model
from kernelglass.model.pipeline import OVERFLOW
from kernelglass.numerics.shapley import Shares, afforded_nodes

_DEFAULT_STEPS = 10**8  # a costly model gets fewer baseline rows by default
_STEPS_FOR_A_PASS = 4 * 10**5  # what one instance and one baseline row cost, however small the model


class KernelMachine(Protocol):
    """An estimator whose decisions are each sum alpha y K(s, x) + b."""

    kernel: Any
    examples: Matrix
    coefficients: Dense
    intercepts: Vector

    def values(self, points: Matrix) -> Dense:
        """A column for each decision."""

    def terms_of(self, decision: int) -> tuple[Vector, Vector]:
        """Where this decision's non-zero coefficients stand: their rows, and their examples."""


class Solver(Protocol):
    """What splits its kernel's values among players. `numerics.shapley` is one, and describes these functions."""

    def method_name(self, kernel: Any, player_count: int) -> str: ...

    def steps_each(self, kernel: Any, playing: int, player_count: int, nodes: int | None = None) -> int: ...

    def shares(
        self, kernel: Any, vectors: Matrix, coefficients: Dense, x: Vector, z: Vector, players: Vector
    ) -> Shares: ...


def _machine(model: Model, number: int) -> KernelMachine:
    return cast(KernelMachine, model.members[number].estimator)


def _steps_for_a_row(solver: Solver, model: Model, number: int, at_worst: bool = False) -> int:
    machine = _machine(model, number)
    count, width = machine.examples.shape
    playing = 2 * row_size(machine.examples) if is_sparse(machine.examples) else width
    players = len(model.features) if model.members[number].owners.min() >= 0 and width <= 4096 else width
    nodes = afforded_nodes(count, playing) if at_worst else None
    steps = max(count, 1) * max(solver.steps_each(machine.kernel, playing, players, nodes), 1)
    return steps + at_worst * (_STEPS_FOR_A_PASS + 20 * width)


def _afforded_rows(solver: Solver, model: Model, number: int) -> int:
    return _DEFAULT_STEPS // _steps_for_a_row(solver, model, number)


def work(solver: Solver, model: Model, baseline_rows: int | None) -> int:
    return DIRECT_COST * sum(
        _steps_for_a_row(solver, model, number, at_worst=True)
        * (baseline_rows or default_rows(model, _afforded_rows(solver, model, number)))
        for number in range(len(model.members))
    )


class Attributor:
    """For one member of the model."""

    def __init__(self, request: Request, number: int, solver: Solver) -> None:
        model, machine, self._solver = request.model, _machine(request.model, number), solver
        self._machine, self._players = machine, Players(model, model.members[number], request.hidden)
        self._last_terms: tuple[list[int], Matrix, Dense] | None = None
        self._baseline = baseline_of(request, number, _afforded_rows(solver, model, number))
        if self._baseline.points.shape[0]:
            self._baseline_values = machine.values(self._baseline.points).mean(axis=0)
        else:
            self._baseline_values = machine.intercepts  # without support vectors f is constant
        self._baseline_is_finite = np.isfinite(self._baseline_values).all()

    def _terms_of(self, decisions: list[int]) -> tuple[Matrix, Dense]:
        """The vectors that take part in these decisions, and each decision's coefficients for them."""
        machine = self._machine
        coefficients = np.zeros((len(decisions), machine.examples.shape[0]))
        for coefficients_of, decision in zip(coefficients, decisions, strict=True):
            rivals, vectors = machine.terms_of(decision)
            coefficients_of[vectors] = machine.coefficients[rivals, vectors]
        used = np.flatnonzero(coefficients.any(axis=0))
        return machine.examples[used], coefficients[:, used]

    def of(self, point: Matrix, decisions: list[int]) -> list[Entry]:
        """All the decisions share one pass over their support vectors."""
        machine, players, rows = self._machine, self._players, self._baseline.points.shape[0]
        if self._last_terms is None or self._last_terms[0] != decisions:
            self._last_terms = decisions, *self._terms_of(decisions)
        _, vectors, coefficients = self._last_terms
        total, exact, x = np.zeros((len(decisions), players.count)), True, _row(point, 0)
        for row in checked(range(rows)):
            found = self._solver.shares(
                machine.kernel, vectors, coefficients, x, _row(self._baseline.points, row), players.of_column
            )
            total[:, found.players] += found.values / rows
            exact &= found.exact
        if not np.isfinite(total).all() or not self._baseline_is_finite:
            raise InvalidInputError([Fault(None, "attributions", OVERFLOW)])
        playing = np.nonzero(total.any(axis=0))[0]
        return [
            {
                "method": self._solver.method_name(machine.kernel, players.count),
                "exact": exact,
                "space": players.space,
                "baseline": self._baseline.entry(self._baseline_values[decision]),
                "values": players.named(playing, values[playing]),
            }
            for decision, values in zip(decisions, total, strict=True)
        ]


def _row(matrix: Matrix, row: int) -> Vector:
    return dense(matrix[row : row + 1])[0]
