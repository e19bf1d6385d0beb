"""Signs that a piece was used although its name does not say so, or was not used although it fits."""

from collections import defaultdict

import numpy as np

from kernelglass.core.arrays import Dense, dense, widened
from kernelglass.formats.pieces.piece import Piece, Role
from kernelglass.formats.records import Record
from kernelglass.formats.sklearn.fitted import Fitted
from kernelglass.formats.sklearn.wrappers import layers
from kernelglass.model import Model
from kernelglass.model.scaling_check import splits_raw_values

_FEWEST_ROWS = 8


def attached_to(estimator: Piece) -> list[Piece]:
    """The transformers that were set on a bare estimator, as by `model.scaler = scaler`. It does not run them."""
    state = estimator.value.state
    if not isinstance(state, dict) or len(layers(estimator.fitted)) > 1:
        return []
    own = [(name, value) for name, value in state.items() if isinstance(value, Record) and "estimator" not in name]
    pieces = [Piece(estimator.file, (*estimator.keys, name), value) for name, value in own]
    return [piece for piece in pieces if piece.role is Role.TRANSFORMER]


def grouped_numbers(notes: list[Piece], estimator: Piece, bare: Model) -> list[Piece]:
    """Numbers that are harmless one by one: one for each column, or several without names that are no shares."""
    groups: dict[tuple[str, ...], list[Piece]] = defaultdict(list)
    for piece in notes:
        if isinstance(piece.value, float) and piece.keys and not piece.is_report:
            groups[piece.file, *piece.keys[:-1]].append(piece)
    found = []
    for place, group in groups.items():
        keys = {piece.keys[-1] for piece in group}
        if all(key.isdigit() for key in keys):
            suspect = any(not 0 <= piece.value <= 1 for piece in group)
        elif bare.named:
            suspect = keys <= set(bare.feature_names)
        else:
            apart = place != (estimator.file, *estimator.keys[:-1])
            are_options = any(estimator.fitted.get(key) is not None for key in keys)
            suspect = apart and len(keys) == len(bare.features) and not are_options
        found += group if suspect and len(group) > 1 else []
    return found


def sample_of_examples(bare: Model) -> Dense:
    examples = bare.members[0].examples
    return widened(dense(examples[:: max(examples.shape[0] * examples.shape[1] // 10**6, 1)]))


def splits_without(step: Fitted, bare: Model) -> bool:
    """Whether a tree splits at values that the step, if it is a scaler, would not have given it."""
    estimator = bare.members[0].estimator
    _, thresholds = estimator.split_points()
    thresholds = thresholds[np.isfinite(thresholds)]
    if step.title in ("MinMaxScaler", "MaxAbsScaler"):
        low, high = step.get("feature_range", (-1, 1))
        return bool((np.abs(thresholds - (low + high) / 2) > 2 * (high - low)).any())
    if step.title == "StandardScaler" and step.get("with_mean") and step.get("with_std"):
        # None of n values lies more than the root of n deviations from their mean.
        count = step.get("n_samples_seen_")
        if count is not None and (np.abs(thresholds) > np.sqrt(np.max(count))).any():
            return True
    return step.title in ("StandardScaler", "RobustScaler", "PowerTransformer") and splits_raw_values(estimator)


def cannot_have_made(step: Fitted, rows: Dense) -> bool:
    """Whether `rows` are unlike anything that the step gives for its own training data."""
    if len(rows) < _FEWEST_ROWS:
        return False
    if step.title == "Normalizer":
        return bool((np.abs(rows) > 1.001).any())
    if step.title == "QuantileTransformer":
        low, high = (-5.3, 5.3) if step.get("output_distribution") == "normal" else (0, 1)
        return bool(((rows < low) | (rows > high)).any())
    if step.title == "MinMaxScaler":
        low, high = step["feature_range"]
        return bool((np.abs(rows - (low + high) / 2) > 0.75 * (high - low)).mean() > 0.2)
    is_standard = step.title == "StandardScaler" and step.get("with_mean") and step.get("with_std")
    if is_standard:
        step.floats("scale_", None)  # says so if it is not fitted
    if is_standard or (step.title == "PowerTransformer" and step.get("standardize")):
        # Centred columns have values below 0, and most of them are small.
        return bool((rows.shape[1] > 1 and rows.min() >= 0) or np.median(np.abs(rows)) > 10)
    return False
