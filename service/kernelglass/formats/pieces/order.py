"""The one order in which separate transformers can stand before an estimator."""

from dataclasses import dataclass
from itertools import pairwise, permutations

import numpy as np

from kernelglass.core.quoting import listed
from kernelglass.formats.pieces.choices import DoubtError, named
from kernelglass.formats.pieces.piece import Piece
from kernelglass.formats.pieces.suspects import cannot_have_made, sample_of_examples, splits_without
from kernelglass.formats.sklearn.columns import Tracer
from kernelglass.formats.sklearn.fitted import Fitted
from kernelglass.formats.sklearn.steps.transformers import input_readers, map_transformer
from kernelglass.model import Model

_MOST_STEPS = 6  # every order is tried
_MOST_COLUMNS = 2**22
_COLUMN_BY_COLUMN = ("Scaler", "Imputer", "PowerTransformer", "QuantileTransformer", "OrdinalEncoder", "Binarizer")


@dataclass(frozen=True)
class Link:
    """A transformer, with what it takes and gives. None is for what it does not record."""

    piece: Piece
    names: list[str] | None
    takes: int | None
    gives: int | None
    reads_text: bool
    keeps_columns: bool  # each column comes out in its place

    @classmethod
    def of(cls, piece: Piece) -> "Link":
        readers = input_readers(piece.fitted)
        first = next(iter(readers), piece.fitted)
        reads_text = first.title.endswith("Vectorizer")
        takes = 1 if reads_text else first.get("n_features_in_") or _width_of_old(first)
        if takes is None:
            return cls(piece, None, None, None, False, False)
        first.expect(isinstance(takes, int) and 0 < takes <= _MOST_COLUMNS, "n_features_in_")
        names = first.get("feature_names_in_")
        tracer = Tracer([f"x{j}" for j in range(takes)])
        gives = len(map_transformer(piece.fitted, tracer.inputs(), tracer)[1])
        keeps = takes == gives and all(step.title.endswith(_COLUMN_BY_COLUMN) for step in readers)
        return cls(piece, None if names is None else list(names), takes, gives, reads_text, keeps)

    @property
    def imputes(self) -> bool:
        return self.piece.fitted.title.endswith("Imputer")

    @property
    def scales(self) -> bool:
        return self.piece.fitted.title.endswith(("Scaler", "PowerTransformer", "QuantileTransformer"))


def _width_of_old(step: Fitted) -> int | None:
    """Before 0.23, only a step's arrays tell how many columns it takes."""
    arrays = (step.get(name) for name in ("scale_", "mean_", "center_", "statistics_", "components_", "scores_"))
    return next((array.shape[-1] for array in arrays if isinstance(array, np.ndarray) and array.ndim), None)


def spans(links: list[Link], names: list[str] | None) -> list[list[str] | None]:
    """For each link that works on some columns of a wider table, that table's names. `names` are the estimator's."""
    tables: list[list[str] | None] = []
    for link in reversed(links):
        within = link.keeps_columns and link.names and names and link.names != names and set(link.names) <= set(names)
        tables.append(names if within else None)
        if not within:
            names = link.names or (names if link.keeps_columns else None)
    return tables[::-1]


def input_of(links: list[Link], bare: Model, names: list[str] | None) -> tuple[int, list[str] | None] | None:
    """The width and the names of what goes into the first link. None if the links do not fit in this order."""
    width, is_text = len(bare.features), bare.takes_text and not bare.named
    for link, table in zip(reversed(links), reversed(spans(links, names)), strict=True):
        if is_text:
            return None
        if table is None and link.takes is not None:
            if link.gives != width or (link.keeps_columns and link.names and names and link.names != names):
                return None
            width, is_text = link.takes, link.reads_text
            names = link.names or (names if link.keeps_columns else None)
    return width, names


def only_order(links: list[Link], bare: Model, names: list[str] | None) -> list[Link]:
    orders = [list(order) for order in permutations(links)] if len(links) <= _MOST_STEPS else []
    orders = [order for order in orders if input_of(order, bare, names)]
    if not orders:
        raise misfit(links, bare, names)
    orders = [o for o in orders if not any(a.scales and b.imputes for a, b in pairwise(o))] or orders
    # A step gives a plain array, so one that was fitted on named columns did not follow one that was not.
    by_names = [o for o in orders if not any(b.names and not a.names for a, b in pairwise(o))] or orders
    rivals = any(a.scales and b.scales and not _apart(a, b) for a, b in pairwise(by_names[0]))
    commute = all(_apart(a, b) for a, b in permutations(links, 2))
    if rivals or (len(by_names) > 1 and not commute):
        raise DoubtError(
            f"nothing says in which order {named(link.piece for link in links)} were applied, or whether all were. "
            "Name those that were, in their order, as in:",
            before=tuple(link.piece.label for link in by_names[0]),
        )
    return by_names[0]


def _apart(one: Link, other: Link) -> bool:
    both_keep = one.keeps_columns and other.keeps_columns
    return bool(both_keep and one.names and other.names and set(one.names).isdisjoint(other.names))


def misfit(links: list[Link], bare: Model, names: list[str] | None) -> DoubtError:
    widths = "; ".join(f"{link.piece} takes {link.takes} and gives {link.gives}" for link in links[:_MOST_STEPS])
    differences = "".join(_difference(link, names) for link in links[:_MOST_STEPS] if link.keeps_columns)
    return DoubtError(
        f"the pieces do not fit together by the number and the names of their columns: {widths}; the estimator takes "
        f"{len(bare.features)}.{differences} Remove what belongs to another model. If a step was applied to some "
        "columns only, save one Pipeline with a ColumnTransformer. Or name the steps in their order:",
        before=("STEP",),
    )


def _difference(link: Link, names: list[str] | None) -> str:
    """Sentences on how a step's columns differ from the estimator's `names`, as far as the two recorded them."""
    if link.names is None:
        return f" {link.piece} has no names for its columns, and the estimator's are {listed(names)}." if names else ""
    if names is None:
        return f" The estimator has no names for its columns, and those of {link.piece} are {listed(link.names)}."
    own, wanted = set(link.names), set(names)
    if own <= wanted:
        return ""  # It changes those columns in their places.
    text = f" {link.piece} has {listed(name for name in link.names if name not in wanted)}, which the estimator lacks."
    if lacking := [name for name in names if name not in own]:
        text += f" The estimator has {listed(lacking)}, which {link.piece} lacks."
    return text


def was_skipped(scaler: Fitted, bare: Model) -> bool:
    """Whether the estimator's examples or thresholds look unlike the scaler's output, or more like its input."""
    rows = sample_of_examples(bare)
    if cannot_have_made(scaler, rows) or splits_without(scaler, bare):
        return True
    scale = scaler.get("scale_")
    if not isinstance(scale, np.ndarray) or scale.shape != rows.shape[1:] or not len(rows):
        return False
    if scaler.title in ("MinMaxScaler", "MaxAbsScaler"):
        low, high = scaler.get("feature_range", (-1, 1))
        again = rows * scale + scaler["min_"] if scaler.title == "MinMaxScaler" else rows / scale
        beyond = [(np.abs(each - (low + high) / 2) > high - low).mean() for each in (rows, again)]
        return bool(beyond[0] > 0.05 and beyond[1] < beyond[0] / 10)
    center = scaler.get("mean_", scaler.get("center_"))
    if center is None or scaler.get("with_mean") is False:
        return False
    # Scaled columns have a root mean square near 1.
    sizes = np.sqrt([np.mean(each**2, axis=0) for each in (rows, (rows - center) / scale)])
    misfits = np.abs(np.log(sizes[:, (sizes > 0).all(axis=0)])).mean(axis=1)
    return bool(misfits[0] > 0.5 and misfits[1] < misfits[0] / 2)
