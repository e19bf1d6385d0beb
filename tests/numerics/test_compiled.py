"""The compiled loops against the NumPy code that defines them."""

import numpy as np
import pytest
from sklearn.kernel_ridge import KernelRidge
from sklearn.svm import SVC, SVR, OneClassSVM

from kernelglass.families.svm import model as machine
from kernelglass.numerics import acceleration, compiled
from kernelglass.numerics.kernels import Gaussian, Polynomial
from kernelglass.numerics.products import kernel_product
from tests.oracles import assert_same_answers, blobs


def test_the_exponential_is_right_to_the_last_digits():
    exponents = np.concatenate([-np.geomspace(1e-300, 707, 20_000), np.linspace(-40, 1, 20_001), [0.0]])
    np.testing.assert_allclose(compiled.exponential(exponents.copy()), np.exp(exponents), rtol=1e-15)
    np.testing.assert_array_equal(compiled.exponential(np.array([-750, -1e300, -np.inf, np.nan])), [0, 0, 0, np.nan])


def test_the_sigmoid_is_right_to_the_last_digits():
    sizes = np.concatenate([np.geomspace(1e-300, 1e300, 5_000), np.linspace(0, 25, 20_000), [np.inf, np.nan]])
    dots = np.concatenate([sizes, -sizes])
    expected = np.tanh(dots)
    compiled.sigmoid(dots, 1.0, 0.0)
    np.testing.assert_allclose(dots, expected, rtol=2e-15)


@pytest.mark.parametrize("degree", range(10))
def test_the_polynomial_of_any_degree(degree):
    dots = np.array([[-3.5, -1, 0, 0.25, 1e9]])
    found = kernel_product(Polynomial(0.5, 0.5, degree), dots).finish(dots.copy(), compiled)
    np.testing.assert_allclose(found, (0.5 * dots + 0.5) ** degree, rtol=1e-14)


@pytest.mark.parametrize("vectors", [1, 4, 7, 30])
@pytest.mark.parametrize("share_of_zeros", [0, 0.5, 1])
def test_weighted_sums_are_the_matrix_product(vectors, share_of_zeros):
    random = np.random.default_rng(vectors)
    kernel, sums = random.normal(size=(vectors, 19)), random.normal(size=(3, 19))
    coefficients = random.normal(size=(3, 40)) * (random.random((3, 40)) >= share_of_zeros)
    strip = coefficients[:, 5 : 5 + vectors]
    expected = sums + strip @ kernel
    compiled.add_weighted(kernel, strip, sums)
    np.testing.assert_allclose(sums, expected, rtol=0, atol=1e-13)


def test_gaussian_queries_keep_the_digits_of_a_timestamp_and_distrust_a_far_point():
    rows = np.random.default_rng(0).normal(size=(20, 11))
    rows[:, 0] += 1.7e9
    rows[-1, 1] = 1e6
    product, points = kernel_product(Gaussian(0.1), rows[:10]), np.asfortranarray(rows[10:])
    queries, error = product.prepare(points, compiled)
    expected_queries, expected_error = product.prepare(points)
    np.testing.assert_allclose(queries, expected_queries, rtol=1e-14)
    np.testing.assert_allclose(error, expected_error, rtol=1e-14)
    assert np.isinf(error).tolist() == [False] * 9 + [True]


@pytest.mark.parametrize("kernel", ["rbf", "poly", "sigmoid", "laplacian"])
def test_kernel_ridge_with_numba(load, monkeypatch, kernel):
    rows, labels, queries = blobs(3)
    estimator = KernelRidge(kernel=kernel, gamma=0.01).fit(rows, labels)
    monkeypatch.setattr(acceleration, "WORTH_COMPILING", 0)
    model = load(estimator)
    assert model._served.model.members[0].estimator._loops is compiled
    for batch in (queries, queries[:1]):
        np.testing.assert_allclose(model.predict(batch).predictions, estimator.predict(batch), rtol=0, atol=1e-10)


@pytest.mark.parametrize(
    ("estimator", "classes"),
    [
        (SVC(), 2),
        (SVC(), 7),
        (SVC(break_ties=True), 7),
        (SVR(), 3),
        (OneClassSVM(), 2),
        (SVC(kernel="poly", coef0=1), 4),
        (SVC(kernel="sigmoid"), 4),
    ],
)
def test_answers_with_and_without_numba(load, monkeypatch, estimator, classes):
    rows, labels, queries = blobs(classes)
    estimator.fit(rows, labels)
    monkeypatch.setattr(machine.acceleration, "WORTH_COMPILING", 0)
    for loops in (compiled, None):
        monkeypatch.setattr(acceleration, "loops", lambda loops=loops: loops)
        model = load(estimator)
        assert model._served.model.members[0].estimator._loops is loops
        for batch in (np.vstack([queries, rows]), queries, queries[:1], queries[1:3]):
            assert_same_answers(model, estimator, batch, tolerance=1e-12)
