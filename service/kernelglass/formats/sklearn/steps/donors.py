"""scikit-learn's KNNImputer."""

import math
from dataclasses import replace

import numpy as np

from kernelglass.formats.sklearn.columns import Column, Tracer, is_missing
from kernelglass.formats.sklearn.fitted import Fitted
from kernelglass.formats.sklearn.steps.numeric import Mapped
from kernelglass.inputs.steps.donors import ImputeFromDonors


def knn_imputer(imputer: Fitted, columns: list[Column], tracer: Tracer) -> Mapped:
    imputer.option("metric", ("nan_euclidean",))
    by_distance = imputer.option("weights", ("uniform", "distance", None)) == "distance"
    rows = imputer.floats("_fit_X", None, len(columns))
    tracer.count_work(rows.size // 100)
    gaps = imputer["_mask_fit_X"]
    imputer.expect(isinstance(gaps, np.ndarray) and gaps.shape == rows.shape and gaps.dtype == bool, "_mask_fit_X")
    if not imputer.get("copy", True) and gaps.any():
        imputer.refuse("copy=False, with which it overwrites its own training rows,", "Fit it with copy=True.")
    marker = imputer["missing_values"]
    marker = math.nan if marker is None or is_missing(marker) else imputer.number("missing_values")
    empty = gaps.all(axis=0)
    kept = np.flatnonzero(~empty | bool(imputer.get("keep_empty_features")))
    flagged = np.zeros(0, dtype=np.int64)
    if imputer["add_indicator"]:
        flagged = imputer.child("indicator", imputer["indicator_"]).integers("features_")
        imputer.expect(((flagged >= 0) & (flagged < len(columns))).all(), "features_")
    stored = np.ascontiguousarray(np.where(gaps, np.nan, rows).T)
    known = np.ma.masked_invalid(stored)
    tracer.note_statistics(columns, known.mean(axis=1).filled(np.nan), known.std(axis=1).filled(np.nan))
    for column, unread in zip(columns, empty, strict=True):
        if column.may_miss and not unread:
            tracer.uses[column.owner].imputed = True
        if column.may_miss and not math.isnan(marker):
            tracer.use(column).marker = marker
    count = int(imputer.number("n_neighbors"))
    step = ImputeFromDonors(stored, count, by_distance, marker, kept, flagged, tracer.frozen)
    columns = tracer.as_numbers(columns)
    flags = [Column(f"{columns[j].name} is missing", columns[j].owner) for j in flagged]
    return step, [replace(columns[j], may_miss=False) for j in kept] + flags
