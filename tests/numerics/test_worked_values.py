"""Values that can be worked out on paper."""

import numpy as np
import pytest
from scipy.sparse import csr_array
from sklearn.metrics.pairwise import chi2_kernel
from sklearn.svm import SVC

from kernelglass.families.svm.model import Svm
from kernelglass.numerics.kernels import ChiSquared, Cosine, Gaussian, Linear, Polynomial


def test_hard_margin_ledger(load):
    model = load(SVC(kernel="linear", C=1e6).fit([[0, 0], [2, 2], [-1, 0], [3, 4]], ["no", "yes", "no", "yes"]))
    (explanation,) = model.explain([[3, 0]]).explanations
    (decision,) = explanation.decisions
    assert (explanation.prediction, explanation.votes, explanation.decided_by) == ("yes", [0, 1], "votes")
    assert (decision.value, decision.intercept, decision.geometric_margin) == pytest.approx((0.5, -1, 0.5**0.5))
    # The vector at the origin has a kernel value of 0, so it is no term.
    (term,) = decision.terms
    assert (term.training_row, term.alpha, term.y, term.kernel, term.term) == pytest.approx((1, 0.25, 1, 6, 1.5))
    assert (term.slack, term.features) == (pytest.approx(0), {"x0": 2, "x1": 2})
    assert model.card["w"] == pytest.approx([0.5, 0.5])
    assert model.card["margin_width"] == pytest.approx(2 * 2**0.5)
    assert explanation.summary == (
        'Predicted "yes", a close call against "no": its lead is 0.5, and 1 or more counts as clear. '
        "The training example that spoke most for it is row 1."
    )


def test_three_gaussian_landmarks():
    landmarks = np.array([[0.0, 0], [100, 0], [0, 100]])
    svm = Svm("novelty", Gaussian(1.0), landmarks, (3,), np.array([[1.0, 1, 0]]), np.array([-0.5]))
    assert svm.evaluate(landmarks).scores == pytest.approx([0.5, 0.5, -0.5])


@pytest.mark.parametrize(("task", "sizes", "answer"), [("classification", (1, 1), 1), ("novelty", (2,), -1)])
def test_a_value_of_exactly_zero(task, sizes, answer):
    svm = Svm(task, Linear(), np.array([[-1.0], [1.0]]), sizes, np.array([[-0.5, 0.5]]), np.zeros(1))
    assert svm.evaluate(np.zeros((1, 1))).answers.tolist() == [answer]


def test_the_square_kernel_is_a_dot_product_of_products():
    points = np.random.default_rng(0).normal(size=(6, 2))
    lifted = np.column_stack([points**2, np.sqrt(2) * points.prod(axis=1)])
    np.testing.assert_allclose(Polynomial(1.0, 0.0, 2).between(points, points), lifted @ lifted.T)


def test_the_square_kernel_separates_a_disc_from_its_ring(load):
    angles, radii = np.linspace(0, 20, 80), np.tile([0.5, 2.0], 40)
    points = radii[:, None] * np.column_stack([np.cos(angles), np.sin(angles)])
    model = load(SVC(kernel="poly", degree=2, gamma=1).fit(points, radii > 1))
    assert model.predict(points[:, ::-1]).predictions == (radii > 1).tolist()


@pytest.mark.parametrize("stored", [np.array, csr_array])
def test_zeros_in_cosine_and_chi2(stored):
    rows = np.array([[0.0, 0, 0], [3, 0, 4], [0, 0, 1]])
    np.testing.assert_allclose(Cosine().between(stored(rows), stored(rows)), [[0, 0, 0], [0, 1, 0.8], [0, 0.8, 1]])
    np.testing.assert_allclose(ChiSquared(0.5).between(stored(rows), stored(rows)), chi2_kernel(rows, gamma=0.5))
