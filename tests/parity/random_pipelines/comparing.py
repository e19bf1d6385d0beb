"""One random pipeline against scikit-learn: the answers, and the example values that explanations show as true."""

import warnings
from unittest.mock import patch

import joblib
import numpy as np
import pandas as pd
from sklearn.decomposition import PCA
from sklearn.impute import KNNImputer
from sklearn.preprocessing import QuantileTransformer

import kernelglass
from kernelglass.errors import InvalidInputError, UnsupportedModelError
from kernelglass.publishing.live_check import is_close_call
from tests.parity.random_pipelines.cases import fitted_case

# The refusals that docs/models.md announces. Any other is a difference.
REFUSALS = ("copy=False", "np.square overflowed", "sparse", "inside it")
METHODS = {"predictions": "predict", "scores": "decision_function", "probabilities": "predict_proba"}


def compare(seed, folder):
    """Says "same" or "refused", or raises."""
    with warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("ignore")
        case = fitted_case(seed)
        joblib.dump(case.estimator, folder / f"{seed}.joblib")
        try:
            model = kernelglass.load(folder / f"{seed}.joblib")
        except UnsupportedModelError as refusal:
            if any(reason in str(refusal) for reason in REFUSALS):
                return "refused"
            raise
        queries, expected = answered_by_sklearn(case)
        if len(queries):
            assert_same_answers(case, model, queries, expected)
            assert_true_examples(case, model, queries)
        return "same"


def instances(table):
    return table.astype(object).to_numpy().tolist()


def widened(table):
    """We compute in float64, as scikit-learn does when it is given that."""
    return table.astype({name: float for name in table if table[name].dtype in ("float32", "int16", "uint8")})


def answered_by_sklearn(case):
    def ask(table):
        methods = {field: getattr(case.estimator, name, None) for field, name in METHODS.items()}
        return {field: method(case.as_fitted(widened(table))) for field, method in methods.items() if method}

    def takes(table):
        try:
            answers = case.estimator.predict(case.as_fitted(widened(table)))
        except (ValueError, TypeError):
            return False
        return answers.dtype.kind != "f" or np.isfinite(answers).all()

    queries = case.queries
    if not takes(queries):
        queries = queries[:-2]  # those with unknown categories
    if not takes(queries):
        queries = queries[[takes(queries[row : row + 1]) for row in range(len(queries))]]
    return queries, ask(queries) if len(queries) else {}


def assert_same_answers(case, model, queries, expected):
    result, inner = model.predict(instances(queries)), model._served.model
    tolerance = 1e-4 if "float32" in repr(case.training.dtypes) + described(case) else 1e-6
    for field, theirs in expected.items():
        ours = np.array(getattr(result, field))
        if theirs.dtype.kind == "f":
            gaps = np.abs(ours - theirs).reshape(len(queries), -1).max(axis=1)
            differing = ~(gaps <= tolerance * max(1, np.abs(theirs).max()))
        else:
            differing = ours != theirs
        for row in np.flatnonzero(differing):
            asked = instances(queries)[row]
            excused = is_close_call(inner, inner.checker.read([asked]), tolerance) or is_noise(
                case, METHODS[field], widened(queries[row : row + 1]), theirs[row], tolerance
            )
            assert excused, f"{field} of {asked}: {ours[row]}, not {theirs[row]}"


def is_noise(case, method, query, answer, tolerance):
    """Whether scikit-learn's own answer hangs on the last digits, as when it whitens a component without variance."""
    shaken, random = pd.concat([query] * 20, ignore_index=True), np.random.default_rng(0)
    for name in shaken.columns[~shaken.columns.str.endswith("_kind")]:
        values = shaken[name].to_numpy(float)
        shaken[name] = np.where(values == 99, 99, values * (1 + 1e-14 * random.normal(size=20)))  # 99 marks a gap
    # Values that earlier steps made up, such as flags and fills, are shaken where their last digits can count.
    fitted_in = 2e-7 if "float32" in repr(case.training.dtypes) else 1e-14
    with shaking(PCA, 1e-15, random), shaking(QuantileTransformer, fitted_in, random), donating_markers():
        answers = getattr(case.estimator, method)(case.as_fitted(shaken))
    if answers.dtype.kind != "f":
        return (answers != answer).any()
    return np.abs(answers - answer).max() > tolerance * max(1, np.abs(answer).max()) / 10


def shaking(step, size, random):
    transform = step.transform

    def shaken(self, rows):
        is_floats = isinstance(rows, np.ndarray) and rows.dtype == float
        return transform(self, rows * (1 + size * random.normal(size=rows.shape)) if is_floats else rows)

    return patch.object(step, "transform", shaken)


def donating_markers():
    """A weighted mean of donors that all hold 99 may round beside it, and a later imputer then sees no gap."""
    transform = KNNImputer.transform

    def snapped(self, rows):
        filled = transform(self, rows)
        return np.where(np.abs(filled - 99) < 1e-12, 99, filled)

    return patch.object(KNNImputer, "transform", snapped)


def assert_true_examples(case, model, queries):
    try:
        explanations = model.explain(instances(queries)[:4], include=["features"]).explanations
    except InvalidInputError as error:
        raise AssertionError(f"it predicts, but does not explain: {error}") from None
    rows, types = instances(case.training), set(map(str, case.training.dtypes))
    # NumPy's curves turn uint8 and booleans into float16.
    halved = types & {"uint8", "bool"} and "FunctionTransformer" in described(case)
    tolerance = 0.05 if halved else 2e-3 if types - {"float64", "int64"} or "float32" in described(case) else 1e-6
    for explanation in explanations:
        terms = [term for decision in explanation.decisions or () for term in decision.terms]
        for example in [*terms, *(explanation.neighbors or ())]:
            shown = list((example.features or {}).values())
            candidates = rows if example.training_row is None else [rows[example.training_row]]
            true = any(all(map(fits, shown, row, [tolerance] * len(row))) for row in candidates)
            assert true, f"the example {shown} is not training row {example.training_row}: {candidates[0]}"


def fits(shown, true, tolerance):
    if shown is None or pd.isna(true):
        return shown is None
    return shown == true if isinstance(true, str) else abs(shown - true) <= tolerance * max(abs(true), 1)


def described(case):
    return " ".join(case.estimator.__repr__(N_CHAR_MAX=10**6).split())
