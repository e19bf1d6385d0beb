"""scikit-learn's steps that place a number among the training values: by its rank, its bin or a threshold."""

import numpy as np

from kernelglass.formats.records import Name
from kernelglass.formats.sklearn.columns import Column, Tracer
from kernelglass.formats.sklearn.fitted import Fitted
from kernelglass.formats.sklearn.steps.numeric import Mapped
from kernelglass.inputs.steps.binning import Bin, Binarize
from kernelglass.inputs.steps.compose import Chain
from kernelglass.inputs.steps.encoding import EncodedColumn, OneHot
from kernelglass.inputs.steps.quantiles import Quantiles, ends_stand_apart


def quantile_transformer(step: Fitted, columns: list[Column], tracer: Tracer) -> Mapped:
    ranks = step.floats("references_", None)
    step.expect(ranks.size, "references_")
    quantiles = np.ascontiguousarray(step.floats("quantiles_", len(ranks), len(columns)).T)
    tracer.count_work(quantiles.size // 100)
    normal = step.option("output_distribution", ("uniform", "normal")) == "normal"
    # It takes fewer quantiles than were asked for only if it has fewer rows, and then each row gives one.
    every_row = len(ranks) < step.number("n_quantiles")
    exact = every_row and ends_stand_apart(quantiles) if normal else every_row or step["subsample"] is None
    mapped = Quantiles(quantiles, ranks, normal, exact and len(ranks) > 1 and not tracer.frozen)
    if mapped.moves_zero:
        tracer.sparsity.needs_dense(step)
    low, middle, high = (quantiles[:, len(ranks) * quarter // 4] for quarter in (1, 2, 3))
    tracer.note_statistics(columns, middle, np.maximum(high - low, (quantiles[:, -1] - quantiles[:, 0]) / 4))
    return mapped, tracer.as_numbers(columns)


def k_bins_discretizer(step: Fitted, columns: list[Column], tracer: Tracer) -> Mapped:
    edges = step["bin_edges_"]
    step.expect(isinstance(edges, np.ndarray) and edges.shape[:1] == (len(columns),), "bin_edges_")
    step.expect(
        all(isinstance(e, np.ndarray) and e.ndim == 1 and e.size and e.dtype.kind in "fiu" for e in edges), "bin_edges_"
    )
    counts = np.array([max(len(each) - 2, 0) for each in edges], dtype=np.int64)
    tracer.count_work(int(counts.sum()))
    low, high = np.array([(each[0], each[-1]) for each in edges], dtype=float).T
    with np.errstate(invalid="ignore"):  # a constant column has one bin, without ends
        tracer.note_statistics(columns, (low + high) / 2, (high - low) / 4)
    dtype = step.get("dtype")
    single = dtype == (np.float32 if isinstance(dtype, np.dtype) else Name("numpy.float32"))
    inner = np.concatenate([each[1:-1] for each in edges]).astype(float)
    if step.release < (1, 1):  # It added 1e-8 + 1e-5 |x| to each value, which is the same as lowering the edges.
        inner = (inner - 1e-8) / (1 + 1e-5 * np.sign(inner - 1e-8))
    bins = Bin(inner, counts, bool(single))
    columns = tracer.as_complete_numbers(columns)
    if step.option("encode", ("onehot", "onehot-dense", "ordinal")) == "ordinal":
        return bins, columns
    widths = tuple((counts + 1).tolist())
    encoded, outputs = [], []
    for column, width in zip(columns, widths, strict=True):
        places, feature = np.arange(width, dtype=float), tracer.names[column.owner] if column.owner >= 0 else None
        encoded.append(EncodedColumn(places, places, other=-1.0, takes_other=False, feature=feature))
        outputs += [Column(f"{column.name}=bin {place}", column.owner) for place in range(width)]
    return Chain((bins, OneHot(tuple(encoded), widths))), outputs


def binarizer(step: Fitted, columns: list[Column], tracer: Tracer) -> Mapped:
    return Binarize(step.number("threshold")), tracer.as_complete_numbers(columns)
