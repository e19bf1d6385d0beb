import numpy as np
import pytest

from kernelglass.core.masks import all_true, any_true, is_shorter_than, largest_magnitude


@pytest.mark.parametrize("seed", range(20))
def test_quick_looks_agree_with_numpy_in_every_layout(seed):
    random = np.random.default_rng(seed)
    values = random.normal(size=random.integers(0, 6, size=2))
    values[random.random(values.shape) < 0.03] = random.choice([np.nan, -np.inf])
    mask = values > random.choice([-9, 0, 9])
    for laid_out in (np.asarray, np.transpose, lambda array: array[::-1, ::2]):
        assert any_true(laid_out(mask)) == laid_out(mask).any()
        assert all_true(laid_out(mask)) == laid_out(mask).all()
        np.testing.assert_equal(largest_magnitude(laid_out(values)), np.abs(laid_out(values)).max(initial=0))


def test_a_vector_is_shorter_only_if_each_of_its_values_is():
    assert is_shorter_than(np.array([[3.0], [-4.0]]), 5.1)
    assert not is_shorter_than(np.array([[3.0], [-4.0]]), 5.0)
    for odd in np.nan, -np.inf, 1e300, np.nextafter(1e150, np.inf):
        assert not is_shorter_than(np.array([[0.0, odd]]), 1e150)
