"""The compiled loops against the NumPy code that defines them."""

import numpy as np
import pytest
from sklearn.svm import SVC, SVR, OneClassSVM

from kernelglass.families.svm import machine
from kernelglass.numerics import acceleration, compiled
from tests.oracles import assert_same_answers, blobs


def test_the_exponential_is_right_to_the_last_digits():
    exponents = np.concatenate([-np.geomspace(1e-300, 707, 20_000), np.linspace(-40, 1, 20_001), [0.0]])
    np.testing.assert_allclose(compiled.exponential(exponents.copy()), np.exp(exponents), rtol=1e-15)
    np.testing.assert_array_equal(compiled.exponential(np.array([-750, -1e300, -np.inf, np.nan])), [0, 0, 0, np.nan])


@pytest.mark.parametrize(
    ("estimator", "classes"), [(SVC(), 2), (SVC(), 7), (SVC(break_ties=True), 7), (SVR(), 3), (OneClassSVM(), 2)]
)
def test_answers_with_and_without_numba(load, monkeypatch, estimator, classes):
    rows, labels, queries = blobs(classes)
    estimator.fit(rows, labels)
    monkeypatch.setattr(machine.acceleration, "WORTH_COMPILING", 0)
    for loops in (compiled, None):
        monkeypatch.setattr(acceleration, "loops", lambda loops=loops: loops)
        model = load(estimator)
        assert model._served.model.members[0].estimator._loops is loops
        for batch in (queries, queries[:1], queries[1:3]):
            assert_same_answers(model, estimator, batch, tolerance=1e-12)
