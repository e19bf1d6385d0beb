"""scikit-learn's imputer and encoders: the steps that take categories and missing values."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from kernelglass.formats.records import Record
from kernelglass.formats.sklearn.columns import UNREACHABLE, Column, Tracer, is_missing
from kernelglass.formats.sklearn.fitted import Fitted
from kernelglass.formats.sklearn.steps.intervals import interval_as_text
from kernelglass.formats.sklearn.steps.numeric import Mapped
from kernelglass.inputs.schema import UNSEEN
from kernelglass.inputs.steps.encoding import CrossFittedTargetMeans, EncodedColumn, OneHot, Recode, TargetMeans
from kernelglass.inputs.steps.imputing import Impute


def simple_imputer(imputer: Fitted, columns: list[Column], tracer: Tracer) -> Mapped:
    statistics, marker = imputer["statistics_"], imputer["missing_values"]
    imputer.expect(isinstance(statistics, np.ndarray) and statistics.shape == (len(columns),), "statistics_")
    fill_type = imputer.get("_fill_dtype")
    if isinstance(fill_type, np.dtype) and fill_type.kind == "f":
        statistics = statistics.astype(fill_type)
    values = list(map(interval_as_text, statistics.tolist()))
    # A column that was empty in training has nothing to be filled with, and is dropped.
    kept = [j for j, value in enumerate(values) if not is_missing(value)]
    flagged = np.zeros(0, dtype=np.int64)
    if imputer["add_indicator"]:
        flagged = imputer.child("indicator", imputer["indicator_"]).integers("features_")
    marked = marker is not None and not is_missing(marker)
    for j, column in enumerate(columns):
        if column.may_miss and j in kept:
            tracer.uses[column.owner].imputed = True
        if j in flagged:
            tracer.use(column).flagged = True
            tracer.use(column).encoded |= isinstance(values[j], str)
        if marked:
            tracer.add_category(imputer, column, marker)
            if column.may_miss:  # or else an earlier imputer would take the marker for a gap of its own
                tracer.use(column).marker = marker
        elif marker is None and not column.may_miss:
            tracer.use(column).keeps_none = True
    fills = [_fill(tracer, column, value) for column, value in zip(columns, values, strict=True)]
    # Only an imputer of NaN leaves None alone: pandas' NA stands for both.
    markers = [
        None if isinstance(marker, float) and not marked else tracer.code(column, marker if marked else None)
        for column in columns
    ]
    step = Impute(
        np.array(fills, dtype=float),
        np.array(markers, dtype=float),
        np.array(kept, dtype=np.int64),
        flagged,
        tracer.frozen,
        _precision(imputer.get("_fit_dtype", statistics.dtype)),
    )
    flags = [Column(f"{columns[j].name} is missing", columns[j].owner) for j in flagged]
    return step, [replace(columns[j], may_miss=False) for j in kept] + flags


def _precision(dtype: Any) -> float:
    """The precision of the floats that later steps may make of this type, as float16 of uint8; 0 for float64."""
    if not isinstance(dtype, np.dtype) or dtype.kind not in "fiu":
        return 0.0
    floats = np.result_type(dtype, np.float16)
    return float(np.finfo(floats).eps) if floats.itemsize < 8 else 0.0


def _fill(tracer: Tracer, column: Column, value: Any) -> float:
    """A fill value such as "missing" is an unseen category if nothing was missing in training."""
    code = tracer.code(column, value)
    if code is None and not tracer.use(column).takes_unseen:
        tracer.uses[column.owner].nullable = False
    return code if code is not None else UNSEEN if value is not None and tracer.use(column).encoded else UNREACHABLE


def categories_of(encoder: Fitted, columns: list[Column]) -> list[list[Any]]:
    lists = encoder["categories_"]
    if any(isinstance(each, Record) for each in lists):  # an array of a type that is not read
        encoder.refuse("a category that is a date, a duration or the like", "Use strings, numbers or booleans.")
    encoder.expect(len(lists) == len(columns) and all(isinstance(each, np.ndarray) for each in lists), "categories_")
    return [list(map(interval_as_text, each.tolist())) for each in lists]


def encoded_column(
    encoder: Fitted, column: Column, tracer: Tracer, categories: list[Any], outputs: np.ndarray, other: float | None
) -> EncodedColumn:
    """`other` is the output for an unknown value; None if the encoder raises an error for one."""
    use = tracer.use(column)
    use.encoded = True
    use.takes_unseen &= other is not None
    for category in categories:
        tracer.add_category(encoder, column, category)
    knows_missing = any(map(is_missing, categories))
    use.keeps_none |= None in categories and (knows_missing or not column.may_miss)
    # Where the training data marked gaps with None alone, that is what null means.
    null_is_none = column.may_miss and not use.keeps_none and None in categories
    if column.may_miss and not (knows_missing or null_is_none) and other is None:
        tracer.uses[column.owner].nullable = False
    codes = [
        math.nan if category is None and null_is_none else tracer.code(column, category) for category in categories
    ]
    return EncodedColumn(
        codes=np.array([UNREACHABLE if code is None else code for code in codes], dtype=float),
        outputs=outputs.astype(float),
        other=-1.0 if other is None else float(other),
        takes_other=other is not None,
        closed=other is None or (isinstance(encoder.get("categories"), str) and not tracer.frozen),
        feature=tracer.names[column.owner] if column.owner >= 0 else None,
        coded=use.type == "category",
    )


def _groups(encoder: Fitted, j: int, count: int) -> tuple[np.ndarray, int | None]:
    """Each category's place once the infrequent ones are merged, and the place that they share."""
    mapping = encoder["_default_to_infrequent_mappings"][j] if encoder.get("_infrequent_enabled") else None
    if mapping is None:
        return np.arange(count), None
    return np.array(mapping, dtype=np.int64), int(mapping[encoder["_infrequent_indices"][j][0]])


def one_hot_encoder(encoder: Fitted, columns: list[Column], tracer: Tracer) -> Mapped:
    unknown = encoder.option("handle_unknown", ("error", "ignore", "infrequent_if_exist", "warn"))
    if unknown == "warn" and encoder.release < (1, 8):
        unknown = "ignore"  # what those releases do, though their manual promises the infrequent column
    drops = encoder.get("_drop_idx_after_grouping", encoder["drop_idx_"])
    encoded, widths, outputs = [], [], []
    for j, (column, categories) in enumerate(zip(columns, categories_of(encoder, columns), strict=True)):
        groups, infrequent = _groups(encoder, j, len(categories))
        encoder.expect(groups.shape == (len(categories),) and groups.max() < len(categories), "a category's group")
        names = {int(group): f"{column.name}={category}" for group, category in zip(groups, categories, strict=True)}
        if infrequent is not None:
            names[infrequent] = f"{column.name}=(infrequent)"
        dropped = None if drops is None else drops[j]
        shown_groups = [group for group in sorted(names) if group != dropped]
        places = np.full(len(names), -1)
        places[shown_groups] = np.arange(len(shown_groups))
        other = None if unknown == "error" else -1 if unknown == "ignore" or infrequent is None else places[infrequent]
        encoded.append(encoded_column(encoder, column, tracer, categories, places[groups], other))
        widths.append(len(shown_groups))
        outputs += [Column(names[group], column.owner) for group in shown_groups]
    return OneHot(tuple(encoded), tuple(widths)), outputs


def ordinal_encoder(encoder: Fitted, columns: list[Column], tracer: Tracer) -> Mapped:
    lenient = encoder.option("handle_unknown", ("error", "use_encoded_value")) == "use_encoded_value"
    other = float(encoder["unknown_value"]) if lenient else None
    encoded, outputs = [], []
    for j, (column, categories) in enumerate(zip(columns, categories_of(encoder, columns), strict=True)):
        missing_at = encoder.get("_missing_indices", {}).get(j)
        places = _groups(encoder, j, len(categories))[0].astype(float)
        missing_output = other
        if missing_at is not None:
            missing_output = float(encoder.get("encoded_missing_value", math.nan))
            places = np.append(places[:missing_at], missing_output)
        encoded.append(encoded_column(encoder, column, tracer, categories, places, other))
        stays_missing = (
            column.may_miss and is_missing(missing_output) and (missing_at is not None or None not in categories)
        )
        outputs.append(Column(column.name, column.owner, may_miss=stays_missing))
    return Recode(tuple(encoded)), outputs


def target_encoder(encoder: Fitted, columns: list[Column], tracer: Tracer) -> Mapped:
    multiclass = encoder["target_type_"] == "multiclass"
    suffixes = [f" ({label})" for label in encoder["classes_"].tolist()] if multiclass else [""]
    count, encodings = len(suffixes), encoder["encodings_"]
    encoder.expect(len(encodings) == count * len(columns), "encodings_")
    # The first row, the mean over all training rows, is what an unknown category gets.
    means, encoded, start = [np.reshape(encoder["target_mean_"], (1, count))], [], 1
    for j, (column, categories) in enumerate(zip(columns, categories_of(encoder, columns), strict=True)):
        means.append(np.column_stack(encodings[j * count : (j + 1) * count]))
        encoder.expect(means[-1].shape == (len(categories), count), "encodings_")
        encoded.append(encoded_column(encoder, column, tracer, categories, start + np.arange(len(categories)), 0))
        start += len(categories)
    kind = TargetMeans if tracer.frozen else CrossFittedTargetMeans
    outputs = [Column(column.name + suffix, column.owner) for column in columns for suffix in suffixes]
    return kind(tuple(encoded), np.concatenate(means).astype(np.float64)), outputs
