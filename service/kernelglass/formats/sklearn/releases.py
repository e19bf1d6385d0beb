"""Gives the record of an older scikit-learn object today's names and attributes, so that readers know one shape.

Where a release also answers differently, the reader asks `Fitted.release`.
"""

import re
from typing import Any

import numpy as np

from kernelglass.errors import UnsupportedModelError
from kernelglass.formats.records import Record

_OLDEST = (0, 22)
_UNNAMED = (999, 0)
# Release 0.22 made these modules private. Before 0.18 a file names no release, and only they show its age.
_EARLY_CLASS = re.compile(
    r"sklearn\.(grid_search|(svm|neighbors|preprocessing|decomposition|linear_model|tree|ensemble)\.[a-z]\w*)\.[A-Z]\w*"
)
_MOVED = {"sklearn.preprocessing._data.PolynomialFeatures": "sklearn.preprocessing._polynomial.PolynomialFeatures"}

# By class, each attribute's name today and what it was called.
_SIGMOIDS = {"_probA": "probA_", "_probB": "probB_"}
_RENAMED = {
    "SVC": _SIGMOIDS,
    "NuSVC": _SIGMOIDS,
    "_CalibratedClassifier": {"estimator": "base_estimator", "calibrators": "calibrators_"},
    "IsotonicRegression": {"X_thresholds_": "_necessary_X_", "y_thresholds_": "_necessary_y_"},
    "PolynomialFeatures": {"_max_degree": "degree", "n_features_in_": "n_input_features_"},
    "ColumnTransformer": {"n_features_in_": "_n_features"},
}
# By class, the value that an attribute had in effect before it existed.
_IMPLIED: dict[str, dict[str, Any]] = {
    "OrdinalEncoder": {"handle_unknown": "error"},
    "PolynomialFeatures": {"_min_degree": 0},
}
# By class, attributes whose last axis has an entry for each input. They stand in for `n_features_in_`.
_ONE_FOR_EACH_INPUT = {
    **dict.fromkeys(("StandardScaler", "MinMaxScaler", "MaxAbsScaler", "RobustScaler"), ("scale_", "mean_", "center_")),
    **dict.fromkeys(("SelectKBest", "SelectPercentile", "GenericUnivariateSelect"), ("scores_",)),
    **dict.fromkeys(("SelectFpr", "SelectFdr", "SelectFwe"), ("scores_",)),
    **dict.fromkeys(("RFE", "RFECV"), ("support_",)),
    **dict.fromkeys(("PCA", "TruncatedSVD"), ("components_",)),
    **dict.fromkeys(("OneHotEncoder", "OrdinalEncoder"), ("categories_",)),
    "KBinsDiscretizer": ("n_bins_",),
    "KNNImputer": ("_fit_X",),
    "LinearDiscriminantAnalysis": ("means_",),
    "PowerTransformer": ("lambdas_",),
    "QuantileTransformer": ("quantiles_",),
    "SimpleImputer": ("statistics_",),
    "VarianceThreshold": ("variances_",),
}


def release_of(record: Record) -> tuple[int, int]:
    """Such as (1, 7). An object that names none counts as the newest."""
    version = record.state.get("_sklearn_version") if isinstance(record.state, dict) else None
    found = re.match(r"(\d{1,3})\.(\d{1,3})", version) if isinstance(version, str) else None
    return (int(found[1]), int(found[2])) if found else _UNNAMED


def bring_up_to_date(record: Record) -> None:
    """Changes the record in place, and only adds what it lacks, so a second call does nothing."""
    state = record.state
    if not record.name.startswith("sklearn.") or not isinstance(state, dict):
        return
    release, title = release_of(record), record.name.rpartition(".")[2]
    if release < _OLDEST or (release == _UNNAMED and _EARLY_CLASS.fullmatch(record.name)):
        saved_by = "a scikit-learn before 0.18" if release == _UNNAMED else "scikit-learn {}.{}".format(*release)
        raise UnsupportedModelError(
            f"the file was saved by {saved_by}, and only files from 0.22 on can be read. "
            "Fit the model again with a newer release."
        )
    record.name = _MOVED.get(record.name, record.name)
    renamed = {new: state[old] for new, old in _RENAMED.get(title, {}).items() if old in state}
    for name, value in (renamed | _IMPLIED.get(title, {})).items():
        state.setdefault(name, value)
    binarizer = state.get("_label_binarizer")
    if title.startswith("RidgeClassifier") and isinstance(binarizer, Record):
        # In many releases `classes_` is a property, which a file does not hold.
        state.setdefault("classes_", binarizer.state.get("classes_") if isinstance(binarizer.state, dict) else None)
    if release >= (1, 0):
        return
    if "n_features_in_" not in state:
        count = _input_count(title, state)
        if count is not None:
            state["n_features_in_"] = count
    if title == "ColumnTransformer" and "transformers_" in state and "_transformer_to_input_indices" not in state:
        _find_columns(state)
    if title == "Normalizer" and release < (0, 23) and state.get("norm") == "max":
        raise UnsupportedModelError(
            'Normalizer(norm="max") from scikit-learn 0.22 is not supported: it divides by the largest value, where '
            "later releases take the largest absolute value. Fit the model again with a newer release."
        )


def _input_count(title: str, state: dict[str, Any]) -> int | None:
    """How many columns it takes. None for a step that keeps no trace of that, and so gives as many as it takes."""
    names = _ONE_FOR_EACH_INPUT.get(title, ())
    if title == "SelectFromModel":
        inner = state.get("estimator_") or state.get("estimator")
        state = inner.state if isinstance(inner, Record) and isinstance(inner.state, dict) else {}
        names = ("coef_",)
        count = state.get("n_features_")
        if isinstance(count, int):
            return count
    for value in map(state.get, names):
        if isinstance(value, list):
            return len(value)
        if isinstance(value, np.ndarray) and value.ndim:
            return int(value.shape[-1])
    return None


def _find_columns(state: dict[str, Any]) -> None:
    """A ColumnTransformer kept each branch's columns as the user spelt them, and the frame's names privately."""
    given = state.get("_feature_names_in")
    names = given.tolist() if isinstance(given, np.ndarray) else []
    if names and all(isinstance(name, str) for name in names):
        state["feature_names_in_"] = given
    places = {name: place for place, name in enumerate(names)}
    state["_transformer_to_input_indices"] = {
        branch: _positions(chosen, places, range(state["n_features_in_"]))
        for branch, _, chosen in state["transformers_"]
    }


def _positions(chosen: Any, places: dict[Any, int], everything: range) -> Any:
    if isinstance(chosen, slice):
        if isinstance(chosen.start, str) or isinstance(chosen.stop, str):  # A slice of names includes its end.
            start = None if chosen.start is None else places[chosen.start]
            chosen = slice(start, None if chosen.stop is None else places[chosen.stop] + 1, chosen.step)
        return list(everything[chosen])
    if isinstance(chosen, Record):
        raise UnsupportedModelError(
            "a ColumnTransformer from before scikit-learn 1.0 has its columns in a form that is not supported. "
            "Give them as a list."
        )
    keys = [] if chosen is None else np.array(chosen, dtype=object).ravel().tolist()
    if keys and all(isinstance(key, bool) for key in keys):
        return [place for place, taken in enumerate(keys) if taken]
    return [places[key] if isinstance(key, str) else everything[key] for key in keys]
