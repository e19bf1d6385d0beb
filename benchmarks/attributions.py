"""Exact Shapley values against shap.KernelExplainer's estimates, with the same single baseline row."""

from collections.abc import Iterator
from itertools import cycle

import numpy as np
import shap
from sklearn.datasets import load_breast_cancer, load_digits
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import kernelglass
from benchmarks.figures import Row, lead
from benchmarks.timing import race

WORKLOADS = {"breast cancer": (load_breast_cancer, 100), "digits": (load_digits, 25)}
QUERIES = 20


def by_expansion(svm: SVC, x: np.ndarray, z: np.ndarray) -> np.ndarray:
    """[feature, vector] Shapley values of the kernel, without quadrature: sums over coalitions by their size."""
    a, b = (np.exp(-svm._gamma * (svm.support_vectors_.astype(np.longdouble) - point) ** 2).T for point in (x, z))
    count = len(x)
    weights = 1 / (count * np.cumprod([np.longdouble(1), *((count - k) / np.longdouble(k) for k in range(1, count))]))
    values = np.empty_like(a)
    for j in range(count):
        by_size = np.eye(count, 1, dtype=np.longdouble) * np.ones(a.shape[1])
        for other in np.delete(np.arange(count), j):
            by_size = by_size * b[other] + np.roll(by_size, 1, axis=0) * a[other]
        values[j] = (a[j] - b[j]) * (weights @ by_size)
    return values.astype(float)


def pair_of(svm: SVC, negative: int, positive: int) -> tuple[int, np.ndarray]:
    """Its column in a one-against-one decision_function, and the coefficients in favour of `positive`."""
    classes = np.repeat(svm.classes_, svm.n_support_)
    libsvm = svm._dual_coef_[positive - 1] * (classes == negative) + svm._dual_coef_[negative] * (classes == positive)
    return list(zip(*np.triu_indices(len(svm.classes_), 1), strict=True)).index((negative, positive)), -libsvm


def compare(name: str, rounds: int) -> Row:
    data, target = WORKLOADS[name]
    rows, labels = data(return_X_y=True)
    rows = StandardScaler().fit_transform(rows)
    queries, baseline = rows[:QUERIES], rows[QUERIES:].mean(axis=0, keepdims=True)
    svm = SVC(decision_function_shape="ovo").fit(rows[QUERIES:], labels[QUERIES:])
    model = kernelglass.load(svm)

    def ours(instances):
        return model.explain(instances, include=[], baseline=baseline, top=0, rivals=1).explanations

    # Both explain one decision: the tightest of the predicted class.
    cases = []
    for x in queries:
        decision = ours(x)[0].decisions[0]
        column, coefficients = pair_of(svm, decision.negative, decision.positive)

        def value(points, column=column):
            return (
                svm._decision_function(points) if len(svm.classes_) == 2 else -svm.decision_function(points)[:, column]
            )

        cases.append((shap.KernelExplainer(value, baseline), x))
        if len(cases) == 1:
            truth = by_expansion(svm, x, baseline[0]) @ coefficients
            np.testing.assert_allclose(list(decision.attributions.values.values()), truth, rtol=0, atol=1e-9)
            error = np.linalg.norm(cases[0][0].shap_values(x, l1_reg=0, silent=True) - truth) / np.linalg.norm(truth)
            assert error < 0.25, f"KernelExplainer is off by {error:.0%}, so it is estimating something else."

    their_cases = cycle(cases)

    def theirs():
        explainer, x = next(their_cases)
        explainer.shap_values(x, l1_reg=0, silent=True)

    # KernelExplainer takes a batch row by row, so it gets one row in each round.
    their_seconds, batch_seconds = race([theirs, lambda: ours(queries)], rounds)
    work = f"Exact attributions, SVC {name}, each of {QUERIES} rows"
    return lead(work, "shap's estimates", their_seconds, batch_seconds / QUERIES, target)


def run(quick: bool) -> Iterator[Row]:
    for name in WORKLOADS:
        yield compare(name, rounds=1 if quick else QUERIES)
