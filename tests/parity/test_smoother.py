"""The smoother against statsmodels' KernelReg."""

from dataclasses import asdict

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy import sparse
from statsmodels.nonparametric.kernel_regression import KernelReg

import kernelglass
from kernelglass.errors import InvalidInputError, VerificationError
from kernelglass.families.smoother.train import KernelSmoother
from tests.frozen.surfaces import COMMAND_LINE
from tests.oracles import approximately, blobs, shapley_values

ROWS, CLASSES, QUERIES = blobs(rows=60, width=2)
AMOUNTS = np.sin(2 * ROWS[:, 0]) + ROWS[:, 1] ** 2 / 4 + np.random.default_rng(0).normal(0, 0.3, len(ROWS))
both = pytest.mark.parametrize("local_linear", [False, True])
pytestmark = pytest.mark.filterwarnings("ignore::FutureWarning")


def oracle(rows, bandwidth, local_linear):
    width = rows.shape[1]
    return KernelReg(AMOUNTS, rows, "c" * width, "ll" if local_linear else "lc", [bandwidth] * width)


def served(folder, rows, targets, *options):
    return kernelglass.load(kernelglass.publish(KernelSmoother(*options).fit(rows, targets), "smooth", folder).path)


@both
@pytest.mark.parametrize("bandwidth", [0.6, 50])
def test_answers_and_their_weights(tmp_path, bandwidth, local_linear):
    model = served(tmp_path, ROWS, AMOUNTS, bandwidth, local_linear)
    expected = approximately(oracle(ROWS, bandwidth, local_linear).fit(QUERIES)[0].tolist())
    assert model.predict(QUERIES).predictions == expected
    for top in (0, 4, "all"):
        result = model.explain(QUERIES, include=["vectors"], top=top)
        kernelglass.verify(result, model.card)
        sums = [
            each.others.sum + sum(row.weight * AMOUNTS[row.training_row] for row in each.neighbors)
            for each in result.explanations
        ]
        assert sums == expected
    reply = asdict(result)
    reply["explanations"][0]["neighbors"][1]["weight"] *= 0.999
    with pytest.raises(VerificationError, match="weights add up" if local_linear else "the bandwidth give"):
        kernelglass.verify(reply, model.card)


@both
def test_shapley_values(tmp_path, local_linear):
    model, reference = served(tmp_path, ROWS, AMOUNTS, 0.7, local_linear), oracle(ROWS, 0.7, local_linear)
    result = model.explain(QUERIES[:1], include=["vectors"], baseline=QUERIES[:3])
    kernelglass.verify(result, model.card)
    each = [shapley_values(lambda rows: reference.fit(rows)[0], QUERIES[0], row) for row in QUERIES[:3]]
    assert list(result.explanations[0].attributions.values.values()) == approximately(np.mean(each, axis=0).tolist())


def test_a_plane_through_columns_that_depend_on_each_other(tmp_path):
    rows = np.column_stack([ROWS, np.eye(3)[CLASSES], np.ones(len(ROWS))])
    queries = rows[:9] + np.array([0.1, 0.2, 0, 0, 0, 0])
    answers = served(tmp_path, rows, AMOUNTS, 1.0, True).predict(queries).predictions
    for query, answer in zip(queries, answers, strict=True):
        roots = np.exp(-((rows - query) ** 2).sum(axis=1) / 4)
        assert answer == pytest.approx(query @ np.linalg.lstsq(rows * roots[:, None], AMOUNTS * roots)[0], rel=1e-9)


@both
@pytest.mark.parametrize("far", [1e4, 1e9, 1e30])
def test_a_far_case_gets_the_nearest_row(tmp_path, far, local_linear):
    model = served(tmp_path, ROWS, AMOUNTS, 0.5, local_linear)
    result = model.explain([[far, 0], [0, -far]], include=["vectors"])
    nearest = AMOUNTS[[ROWS[:, 0].argmax(), ROWS[:, 1].argmin()]]
    assert [each.prediction for each in result.explanations] == approximately(nearest.tolist())
    kernelglass.verify(result, model.card)


def test_sparse_rows(tmp_path):
    rows = sparse.random_array((len(ROWS), 300), density=0.05, rng=0, format="csr")
    queries = rows[:3].toarray() / 2
    expected = oracle(rows.toarray(), 0.8, False).fit(queries)[0].tolist()
    assert served(tmp_path, rows, AMOUNTS, 0.8).predict(queries).predictions == approximately(expected)
    with pytest.raises(InvalidInputError, match="at most 100 columns"):
        KernelSmoother(1.0, local_linear=True).fit(rows, AMOUNTS)


def train(folder, *flags):
    pd.DataFrame({"a": ROWS[:, 0], "b": ROWS[:, 1], "y": AMOUNTS}).to_csv(folder / "rows.csv", index=False)
    places = [str(folder / "rows.csv"), "--models", str(folder), "--name", "smooth", "--target", "y"]
    result = CliRunner().invoke(COMMAND_LINE, ["train", *places, "--kind", "smoother", *flags])
    assert result.exit_code == 0, result.output
    return kernelglass.load(folder / "smooth")


@both
def test_training_finds_the_least_error_when_one_row_is_left_out(tmp_path, local_linear):
    model = train(tmp_path, *["--local-linear"] * local_linear)
    chosen, mean, spread = model.card["bandwidth"], ROWS.mean(axis=0), ROWS.std(axis=0)
    reference = oracle((ROWS - mean) / spread, chosen, local_linear)
    errors = [
        reference.cv_loo(np.full(2, chosen * factor), reference.est[reference.reg_type])
        for factor in (1, 0.95, 1.05, 3)
    ]
    assert np.argmin(errors) == 0
    assert model.predict(ROWS).predictions == approximately(reference.fit()[0].tolist())


def test_a_bandwidth_is_given_or_searched(tmp_path):
    assert train(tmp_path, "--bandwidth", "0.7").card["bandwidth"] == 0.7
    assert train(tmp_path, "--search", "--jobs", "1").card["provenance"]["training"]["search"]["chose"] == ["bandwidth"]
