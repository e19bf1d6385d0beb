"""Which features moved an SVM's decisions, and by how much."""

import numpy as np

from kernelglass.arrays import DIRECT_COST, Dense, Matrix, Vector, dense, is_sparse, row_size
from kernelglass.errors import Fault, InvalidInputError
from kernelglass.explain.examples import Entry
from kernelglass.explain.players import Players
from kernelglass.explain.request import Request
from kernelglass.families.svm.machine import Svm
from kernelglass.model import Model
from kernelglass.model.pipeline import OVERFLOW
from kernelglass.model.reference import SAMPLE_ROWS
from kernelglass.numerics.shapley import afforded_nodes, method_name, shares, steps_each

_DEFAULT_STEPS = 10**8  # a costly model gets fewer baseline rows by default
_STEPS_FOR_A_PASS = 4 * 10**5  # what one instance and one baseline row cost, however small the model


def _steps_for_a_row(model: Model, number: int, at_worst: bool = False) -> int:
    svm = model.estimators(Svm)[number]
    count, width = svm.examples.shape
    playing = 2 * row_size(svm.examples) if is_sparse(svm.examples) else width
    players = len(model.features) if model.members[number].owners.min() >= 0 and width <= 4096 else width
    nodes = afforded_nodes(count, playing) if at_worst else None
    steps = max(count, 1) * max(steps_each(svm.kernel, playing, players, nodes), 1)
    return steps + at_worst * (_STEPS_FOR_A_PASS + 20 * width)


def _default_rows(model: Model, number: int) -> int:
    return int(np.clip(_DEFAULT_STEPS // _steps_for_a_row(model, number), 1, SAMPLE_ROWS))


def work(model: Model, baseline_rows: int | None) -> int:
    return DIRECT_COST * sum(
        _steps_for_a_row(model, number, at_worst=True) * (baseline_rows or _default_rows(model, number))
        for number in range(len(model.members))
    )


class Attributor:
    """For one SVM of the model."""

    def __init__(self, request: Request, number: int, svm: Svm) -> None:
        model = request.model
        self._svm, self._players = svm, Players(model, model.members[number], request.hidden)
        self._last_terms: tuple[list[int], Matrix, Dense] | None = None
        if request.baseline is not None:
            self._source, self._baseline = "request", request.baseline[number]
        else:
            self._source = "support_vectors" if model.training is None else "training"
            self._baseline = model.sample[number][: _default_rows(model, number)]
        if self._baseline.shape[0]:
            self._baseline_values = svm.values(self._baseline).mean(axis=0)
        else:
            self._baseline_values = svm.intercepts  # without support vectors f is constant
        self._baseline_is_finite = np.isfinite(self._baseline_values).all()

    def _terms_of(self, decisions: list[int]) -> tuple[Matrix, Dense]:
        """The vectors that take part in these decisions, and each decision's coefficients for them."""
        svm = self._svm
        coefficients = np.zeros((len(decisions), svm.examples.shape[0]))
        for coefficients_of, decision in zip(coefficients, decisions, strict=True):
            rivals, vectors = svm.terms_of(decision)
            coefficients_of[vectors] = svm.coefficients[rivals, vectors]
        used = np.flatnonzero(coefficients.any(axis=0))
        return svm.examples[used], coefficients[:, used]

    def of(self, point: Matrix, decisions: list[int]) -> list[Entry]:
        """All the decisions share one pass over their support vectors."""
        svm, players, rows = self._svm, self._players, self._baseline.shape[0]
        if self._last_terms is None or self._last_terms[0] != decisions:
            self._last_terms = decisions, *self._terms_of(decisions)
        _, vectors, coefficients = self._last_terms
        total, exact, x = np.zeros((len(decisions), players.count)), True, _row(point, 0)
        for row in range(rows):
            found = shares(svm.kernel, vectors, coefficients, x, _row(self._baseline, row), players.of_column)
            total[:, found.players] += found.values / rows
            exact &= found.exact
        if not np.isfinite(total).all() or not self._baseline_is_finite:
            raise InvalidInputError([Fault(None, "attributions", OVERFLOW)])
        playing = np.nonzero(total.any(axis=0))[0]
        return [
            {
                "method": method_name(svm.kernel, players.count),
                "exact": exact,
                "space": players.space,
                "baseline": {"source": self._source, "rows": rows, "value": float(self._baseline_values[decision])},
                "values": players.named(playing, values[playing]),
            }
            for decision, values in zip(decisions, total, strict=True)
        ]


def _row(matrix: Matrix, row: int) -> Vector:
    return dense(matrix[row : row + 1])[0]
