"""pyGAM's generalised additive models. Their B-splines are multiplied out, once, into a polynomial for each piece."""

from itertools import groupby
from math import comb, factorial, prod
from typing import NamedTuple

import numpy as np

from kernelglass.families.additive.piecewise import PiecewiseTerms
from kernelglass.formats.sklearn.columns import Column, Tracer
from kernelglass.formats.sklearn.fitted import Fitted, shown
from kernelglass.formats.sklearn.steps.categorical import encoded_column
from kernelglass.formats.sklearn.steps.numeric import Mapped, sources_of
from kernelglass.formats.sklearn.steps.transformers import chained
from kernelglass.inputs.steps.compose import Branch, Branches, Chain
from kernelglass.inputs.steps.encoding import EncodedColumn, Recode
from kernelglass.inputs.steps.splines import Within
from kernelglass.inputs.steps.step import Step
from kernelglass.numerics.cuts import Cuts

CLASSIFIER = "pygam.pygam.LogisticGAM"
CLASSES = (False, True)  # what it predicts, having been fitted on 0 and 1
MODELS = [f"pygam.pygam.{name}GAM" for name in ("", "Linear", "Logistic", "Poisson", "Gamma", "InvGauss", "Expectile")]
_LINKS = {
    "pygam.links.IdentityLink": "identity",
    "pygam.links.LogitLink": "logistic",
    "pygam.links.LogLink": "log",
    "pygam.links.InverseLink": "inverse",
    "pygam.links.InvSquaredLink": "inverse_squared",
}
_INTERCEPT, _LINEAR, _SPLINE, _FACTOR, _TENSOR = (
    f"pygam.terms.{name}" for name in ("Intercept", "LinearTerm", "SplineTerm", "FactorTerm", "TensorTerm")
)
_PAST_THE_END = 1 + 1e-9  # pyGAM's way to count the last knot in
_HIGHEST_DEGREE = 10
_MOST_ENTRIES = 2**23


class Axis(NamedTuple):
    column: int
    pieces: np.ndarray  # [range, power, coefficient]: the polynomial of each of its functions in each range
    cuts: np.ndarray = np.zeros(0)
    shift: float = 0.0
    scale: float = 1.0
    period: float = 0.0


def _terms(owner: Fitted) -> list[Fitted]:
    return [owner.child(f"term {place}", term) for place, term in enumerate(owner["_terms"])]


def _model_terms(gam: Fitted) -> list[Fitted]:
    gam.floats("coef_", None)  # says so if it is not fitted
    return _terms(gam.child("terms", gam["terms"]))


def _marginals(term: Fitted) -> list[Fitted]:
    marginals = _terms(term) if term.class_name == _TENSOR else [term]
    for each in marginals:
        if each.class_name not in (_LINEAR, _SPLINE, _FACTOR):
            each.refuse(f"the term {shown(each.record)}", "Use s, l, f and te.")
    return marginals


def _straight(term: Fitted, attribute: str) -> Axis:
    return Axis(int(term.number(attribute)), np.array([[[0.0], [0.0]], [[0.0], [1.0]]]))


def _even_pieces(degree: int) -> np.ndarray:
    """[power, spline]: the B-splines that are not zero between two knots, if all knots lie 1 apart."""

    def entry(power: int, spline: int) -> float:
        steps = range(degree + 1 - spline)
        total = sum((-1) ** i * comb(degree + 1, i) * (degree - spline - i) ** (degree - power) for i in steps)
        return comb(degree, power) * total / factorial(degree)

    return np.array([[entry(power, spline) for spline in range(degree + 1)] for power in range(degree + 1)])


def _spline_axis(term: Fitted) -> Axis:
    count, degree = int(term.number("n_splines")), int(term.number("spline_order"))
    periodic = term.option("basis", ("ps", "cp")) == "cp"
    term.expect(0 <= degree < count, "n_splines")
    if degree > _HIGHEST_DEGREE or count**2 * (degree + 1) > _MOST_ENTRIES:
        term.refuse(f"{count:,} splines of order {degree}", "Use fewer, or a lower order.")
    spans, powers = count if periodic else count - degree, np.arange(degree + 1)
    within = _even_pieces(degree) * (float(spans) ** powers)[:, None]
    # The ranges are: missing, below the knots, each span, and above the knots.
    pieces, cuts = np.zeros((spans + 3, degree + 1, count)), np.linspace(0, 1, spans + 1)
    for span in range(spans):
        pieces[span + 2][:, (span + powers) % count] = within
    if degree:  # It goes straight on beyond the knots. Steps drop to 0 there.
        at_end = (1 / spans) ** powers
        pieces[1, :2] = pieces[2, :2]
        pieces[-1, :2] = np.stack([at_end, powers * at_end * spans]) @ pieces[-2]
    else:
        cuts[-1] = _PAST_THE_END
    if term.class_name == _FACTOR and term.option("coding", ("one-hot", "dummy"), "one-hot") == "dummy":
        pieces = pieces[:, :, 1:]
    low, high = _ends(term)
    return Axis(int(term.number("feature")), pieces, cuts, low, high - low or 1.0, _PAST_THE_END * periodic)


def _ends(term: Fitted) -> tuple[float, float]:
    knots = np.asarray(term["edge_knots_"], dtype=float)
    term.expect(knots.shape == (2,), "edge_knots_")
    return float(knots.min()), float(knots.max())


def _axes(term: Fitted) -> list[Axis]:
    """A term is the product of its marginals, and of the columns named as `by`."""
    marginals = _marginals(term)
    axes = [_straight(each, "feature") if each.class_name == _LINEAR else _spline_axis(each) for each in marginals]
    owners = [*marginals, term] if term.class_name == _TENSOR else marginals
    return axes + [_straight(each, "by") for each in owners if each.get("by") is not None]


def _multiplied_out(coefficients: np.ndarray, axes: list[Axis]) -> np.ndarray:
    table = coefficients.reshape([axis.pieces.shape[2] for axis in axes])
    for axis in axes:
        table = np.tensordot(table, axis.pieces, (0, 2))
    return table.transpose([*range(0, table.ndim, 2), *range(1, table.ndim, 2)]).ravel()


def _link(gam: Fitted) -> str:
    link = gam.child("link", gam["link"])
    if link.class_name not in _LINKS or (gam.class_name == CLASSIFIER and _LINKS[link.class_name] != "logistic"):
        gam.refuse(f"the link {shown(link.record)}", "Use one of pyGAM's own.")
    if _LINKS[link.class_name] == "logistic" and gam.child("distribution", gam["distribution"]).number("levels") != 1:
        gam.refuse("a binomial distribution of several trials", "Fit it on shares, with levels=1.")
    return _LINKS[link.class_name]


def map_gam(gam: Fitted) -> tuple[PiecewiseTerms, None]:
    coefficients, intercept, start, size = gam.floats("coef_", None), 0.0, 0, 0
    axes: list[Axis] = []
    term_axes, tables = [], []
    for term in _model_terms(gam):
        own = [] if term.class_name == _INTERCEPT else _axes(term)
        stop = start + prod(axis.pieces.shape[2] for axis in own)
        gam.expect(stop <= len(coefficients), "coef_")
        if (size := size + prod(len(axis.pieces) * axis.pieces.shape[1] for axis in own)) > _MOST_ENTRIES:
            term.refuse("a term of so many pieces", "Give it fewer features or fewer splines.")
        if own:
            term_axes.append(tuple(range(len(axes), len(axes) + len(own))))
            tables.append(_multiplied_out(coefficients[start:stop], own))
            axes += own
        else:
            intercept += coefficients[start]
        start = stop
    gam.expect(start == len(coefficients), "coef_")
    if not axes:
        gam.refuse("a model without terms", "It gives one answer for all instances.")
    return PiecewiseTerms(
        task="classification" if gam.class_name == CLASSIFIER else "regression",
        link=_link(gam),
        intercepts=np.array([intercept]),
        column_count=int(gam["statistics_"]["m_features"]),
        axis_columns=np.array([axis.column for axis in axes], dtype=np.int64),
        cuts=Cuts.of([axis.cuts for axis in axes]),
        term_axes=tuple(term_axes),
        entries=np.concatenate(tables),
        degrees=tuple(axis.pieces.shape[1] - 1 for axis in axes),
        shifts=np.array([axis.shift for axis in axes]),
        scales=np.array([axis.scale for axis in axes]),
        periods=np.array([axis.period for axis in axes]),
    ), None


def _levels(readers: list[Fitted]) -> list[int] | None:
    """pyGAM keeps only the ends and the count of a factor's levels. Those tell them all if they run like 0, 1, 2."""
    if {each.class_name for each in readers} != {_FACTOR}:
        return None
    (low, high), count = _ends(readers[0]), int(readers[0].number("n_splines"))
    return list(range(int(low + 0.5), int(high + 0.5))) if (low + 0.5).is_integer() and high - low == count else None


def entry_step(gam: Fitted, columns: list[Column], tracer: Tracer) -> Mapped:
    """Factors become categories where their levels are known. Otherwise their limits are kept, as pyGAM does."""
    gam.expect(len(columns) == gam["statistics_"]["m_features"], "the number of its inputs")
    terms = [term for term in _model_terms(gam) if term.class_name != _INTERCEPT]
    marginals = [each for term in terms for each in _marginals(term)]
    multipliers = {each.get("by") for each in terms + marginals}
    low, high, outputs = np.full(len(columns), -np.inf), np.full(len(columns), np.inf), list(columns)
    encoded = {}
    for j, column in enumerate(columns):
        readers = [each for each in marginals if each["feature"] == j]
        if column.raw and j not in multipliers and (levels := _levels(readers)):
            encoded[j] = encoded_column(gam, column, tracer, levels, np.array(levels), None)
            outputs[j] = Column(column.name, column.owner)
            continue
        for each in readers:
            start, end = _ends(each)
            tracer.note_statistics([column], np.array([(start + end) / 2]), np.array([(end - start) / 4]))
            if each["dtype"] == "categorical":
                low[j], high[j] = max(low[j], start), min(high[j], end)
    limited = np.isfinite(low).any()
    return chained(
        _recoding(encoded, len(columns)), Within(low, high, sources_of(columns, tracer)) if limited else Chain()
    ), outputs


def _recoding(encoded: dict[int, EncodedColumn], width: int) -> Step:
    """The columns keep their order."""
    if not encoded:
        return Chain()
    branches = []
    for coded, run in groupby(range(width), encoded.__contains__):
        own = list(run)
        branches.append(Branch(np.array(own), Recode(tuple(encoded[j] for j in own)) if coded else Chain(), len(own)))
    return Branches(width, tuple(branches))
