import pytest

from tests.parity.random_pipelines.comparing import compare


@pytest.mark.parametrize("first", [0, *(pytest.param(first, marks=pytest.mark.full) for first in (10, 20, 30))])
def test_random_pipelines_answer_as_scikit_learn_and_show_true_examples(first, tmp_path):
    outcomes = [compare(seed, tmp_path) for seed in range(first, first + 10)]
    assert outcomes.count("same") >= 7
