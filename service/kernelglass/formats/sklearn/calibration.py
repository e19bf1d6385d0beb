"""The fitted pieces of a CalibratedClassifierCV."""

import numpy as np

from kernelglass.formats.sklearn.fitted import Fitted
from kernelglass.formats.sklearn.wrappers import FROZEN
from kernelglass.model.deciding.calibration import (
    Calibrator,
    IsotonicCalibrator,
    SigmoidCalibrator,
    TemperatureCalibrator,
)

CALIBRATED = "sklearn.calibration.CalibratedClassifierCV"


def folds_of(calibrated: Fitted) -> list[tuple[Fitted, Fitted]]:
    """Each fold, and its classifier."""
    folds = [calibrated.child(f"fold {i}", each) for i, each in enumerate(calibrated["calibrated_classifiers_"])]
    calibrated.expect(folds, "calibrated_classifiers_")
    # It was called base_estimator before release 1.2.
    return [(fold, fold.child("estimator", fold.get("estimator") or fold["base_estimator"])) for fold in folds]


def saw_all_rows(calibrated: Fitted, classifier: Fitted) -> bool:
    """If not, the classifier's row numbers count within a fold that the file does not keep."""
    cv = calibrated.get("cv")
    prefit = isinstance(cv, str) and cv == "prefit"
    return prefit or calibrated.get("ensemble") is False or classifier.class_name == FROZEN


def map_calibrator(fold: Fitted, columns: int) -> Calibrator:
    method = fold.option("method", ("sigmoid", "isotonic", "temperature"))
    pieces = [fold.child("calibrator", piece) for piece in fold["calibrators"]]
    if method == "temperature":
        return TemperatureCalibrator(pieces[0].number("beta_"))
    fold.expect(len(pieces) == columns, "the number of calibrators")
    if method == "sigmoid":
        return SigmoidCalibrator(*(-np.array([piece.number(name) for piece in pieces]) for name in ("a_", "b_")))
    for piece in pieces:
        piece.option("out_of_bounds", ("clip",))
    knots = tuple(piece.floats("X_thresholds_", None) for piece in pieces)
    return IsotonicCalibrator(knots, tuple(piece.floats("y_thresholds_", None) for piece in pieces))
