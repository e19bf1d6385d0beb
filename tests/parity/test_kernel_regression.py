"""Kernel ridge and Gaussian processes against scikit-learn, and their Shapley values against all subsets."""

import csv
import io
from dataclasses import asdict

import joblib
import numpy as np
import pytest
from click.testing import CliRunner
from scipy import sparse
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.gaussian_process import GaussianProcessClassifier, GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, DotProduct, ExpSineSquared, Matern, RationalQuadratic, WhiteKernel
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics.pairwise import kernel_metrics
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import kernelglass
from kernelglass.errors import ModelFileError, UnsupportedModelError, VerificationError
from tests.frozen.surfaces import COMMAND_LINE
from tests.oracles import approximately, assert_same_answers, blobs, shapley_values, warning_rows

ROWS, CLASSES, FRESH = blobs(rows=40, width=3)
AMOUNTS = ROWS[:, 0] * ROWS[:, 1] + 10 * np.sin(ROWS[:, 2])
QUERIES = np.vstack([FRESH[:6], ROWS[:2], ROWS[2] + 1e-7, [40, 50, 60]])
pytestmark = pytest.mark.filterwarnings("ignore:Singular matrix")


def process(kernel, **options):
    return GaussianProcessRegressor(kernel, **{"alpha": 0.05, "optimizer": None, "normalize_y": True} | options)


ESTIMATORS = {
    **{name: KernelRidge(kernel=name, gamma=0.2 if name == "chi2" else None) for name in kernel_metrics()},
    **{f"degree-{d}": KernelRidge(kernel="poly", degree=d, gamma=0.03) for d in (0, 1, 2, 7)},
    "default": process(None, normalize_y=False),
    "tuned": process(1 * RBF([1, 1, 1], (0.1, 100)) + WhiteKernel(1, "fixed"), optimizer="fmin_l_bfgs_b"),
    **{f"matern-{nu}": process(3 * Matern([1, 2, 3], nu=nu)) for nu in (0.2, 0.5, 1.5, 2.5, 4, np.inf)},
    "rational": process(RationalQuadratic(2, 0.7) + 4),
    "dot": process(0.5 * DotProduct(2) + WhiteKernel()),
    "products": process((RBF(2) + WhiteKernel(0.3)) * (RBF([1, 4, 2]) + DotProduct()) * 2),
    "noise": process(WhiteKernel(), alpha=np.linspace(0.1, 1, len(ROWS))),
}


@pytest.fixture
def load(tmp_path):
    def saved(estimator):
        joblib.dump(estimator, tmp_path / "model.joblib")
        return kernelglass.load(tmp_path / "model.joblib")

    return saved


@pytest.mark.parametrize("name", ESTIMATORS)
def test_answers_deviations_and_shapley_values(name, load):
    estimator = ESTIMATORS[name].fit(ROWS, AMOUNTS)
    model = load(estimator)
    assert_same_answers(model, estimator, QUERIES)
    baseline = np.array([FRESH[9], [QUERIES[0, 0], 1, 2]])
    result = model.explain(QUERIES, include=["vectors", "std"], top=3, baseline=baseline)
    kernelglass.verify(result, model.card)
    found = result.explanations[0].decisions[0].attributions
    expected = np.mean([shapley_values(estimator.predict, QUERIES[0], row) for row in baseline], axis=0)
    assert found.exact
    assert list(found.values.values()) == approximately(expected.tolist())
    std = model.predict(QUERIES, include=["std"]).std
    if isinstance(estimator, KernelRidge):
        assert (std, model.card["std"]) == (None, False)
    else:
        expected = approximately(estimator.predict(QUERIES, return_std=True)[1].tolist())
        assert std == expected
        assert [each.std for each in result.explanations] == expected


@pytest.mark.parametrize("estimator", [ESTIMATORS["additive_chi2"], ESTIMATORS["products"]], ids=["sum", "coalitions"])
def test_the_columns_of_one_feature_play_together(estimator, load):
    rows = np.column_stack([CLASSES % 2, ROWS[:, 0]])
    steps = make_column_transformer((OneHotEncoder(), [0]), remainder="passthrough")
    pipeline = make_pipeline(steps, estimator).fit(rows, AMOUNTS)
    (explanation,) = load(pipeline).explain(rows[:1], baseline=rows[1:2]).explanations
    expected = shapley_values(pipeline.predict, rows[0], rows[1]).tolist()
    assert list(explanation.decisions[0].attributions.values.values()) == approximately(expected)


def test_novelty_needs_no_attached_rows(load):
    (explanation,) = load(KernelRidge().fit(ROWS, AMOUNTS)).explain(FRESH[:1], include=["novelty"]).explanations
    nearest = np.sort(np.linalg.norm(ROWS - FRESH[0], axis=1))[:5]
    assert explanation.novelty.distance == pytest.approx(nearest.mean())


def test_sparse_rows(load):
    rows = sparse.random_array((50, 400), density=0.05, rng=0, format="csr")
    for kernel in ("rbf", "linear", "poly"):
        estimator = KernelRidge(kernel=kernel).fit(rows[:40], AMOUNTS)
        assert_same_answers(load(estimator), estimator, rows[40:].toarray())


def test_rows_far_apart_keep_their_digits(load):
    rows = ROWS + 1e6 * CLASSES[:, None]
    estimator = process(Matern(2) + RBF(1)).fit(rows, AMOUNTS)
    assert_same_answers(load(estimator), estimator, rows + 0.25)


def test_many_rows_in_strips_and_blocks(load):
    rows, _, _ = blobs(rows=1300, width=26)
    estimator = process(RBF(5) + Matern(4)).fit(rows[:700], rows[:700, :1] ** 2)
    model = load(estimator)
    assert model.predict(rows[700:]).predictions == approximately(estimator.predict(rows[700:]).tolist())
    result = model.explain(rows[:1], include=["attributions"])
    assert result.explanations[0].decisions[0].attributions is None
    assert "at most 12 features, and the model has 26" in result.warnings[-1].message


def test_a_transformed_target_has_no_deviation(load):
    estimator = TransformedTargetRegressor(process(RBF()), func=np.log, inverse_func=np.exp).fit(ROWS, ROWS[:, 0])
    result = load(estimator).predict(ROWS[:1], include=["std"])
    assert result.std is None
    assert "target's transform" in result.warnings[0].message


def test_verify_recomputes_a_composite_kernel(load):
    model = load(ESTIMATORS["products"].fit(ROWS, AMOUNTS))
    reply = asdict(model.explain(QUERIES[:1], include=["vectors"]))
    reply["explanations"][0]["vector"][1] += 1e-4
    with pytest.raises(VerificationError, match="the vectors give"):
        kernelglass.verify(reply, model.card)


def test_the_command_line_adds_the_deviation(tmp_path):
    estimator = process(RBF()).fit(ROWS, AMOUNTS)
    kernelglass.publish(estimator, "process", tmp_path / "models")
    np.savetxt(tmp_path / "rows.csv", QUERIES, delimiter=",", header="x0,x1,x2", comments="")
    flags = ["--models", str(tmp_path / "models"), "--cache-dir", str(tmp_path / "cache"), "--include", "std"]
    result = CliRunner().invoke(COMMAND_LINE, ["predict", "process", str(tmp_path / "rows.csv"), *flags])
    cells = [float(row["std"]) for row in csv.DictReader(io.StringIO(result.stdout))]
    assert cells == approximately(estimator.predict(QUERIES, return_std=True)[1].tolist())


@pytest.mark.parametrize(
    ("estimator", "targets", "cause"),
    [
        (GaussianProcessClassifier(optimizer=None), CLASSES, "a Gaussian process classifier is not supported"),
        (process(RBF() + 0.001 * ExpSineSquared()), AMOUNTS, "ExpSineSquared.* Use sums and products"),
        (process(RBF()), ROWS, "more than one output"),
        (KernelRidge(), ROWS, "more than one output"),
        (KernelRidge(kernel=np.dot), AMOUNTS, "kernel=.*dot"),
        (KernelRidge(kernel="poly", degree=1.5), AMOUNTS, "whole number"),
    ],
)
def test_what_cannot_be_served_is_named(estimator, targets, cause, load):
    with pytest.raises(UnsupportedModelError, match=cause):
        load(estimator.fit(ROWS, targets))


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda gp: setattr(gp.kernel_, "k1", gp.kernel_), "more than 64 parts|itself|nest"),
        (lambda gp: setattr(gp.kernel_.k1, "length_scale", [1, 2]), "length scales do not fit"),
        (lambda gp: setattr(gp.kernel_.k1, "length_scale", 0), "length scale is unusable"),
        (lambda gp: setattr(gp, "L_", gp.L_[1:, 1:]), "L does not fit"),
        (lambda gp: setattr(gp, "L_", 0 * gp.L_), "no Cholesky factor"),
        (lambda gp: setattr(gp, "alpha_", gp.alpha_[1:]), "coefficients do not fit"),
    ],
)
def test_a_damaged_process_is_refused(damage, cause, load):
    estimator = process(RBF() + WhiteKernel()).fit(ROWS, AMOUNTS)
    damage(estimator)
    with pytest.raises((ModelFileError, UnsupportedModelError), match=cause):
        load(estimator)


@pytest.mark.parametrize(
    ("estimator", "shift"),
    [
        (process(DotProduct(), alpha=1e-10), 0),
        (process(RBF(300), alpha=1e-10), 0),
        (KernelRidge(kernel="poly", degree=2, alpha=1e-9), 0),
        (KernelRidge(), 1e5),
    ],
)
def test_terms_that_cancel_get_a_warning(load, estimator, shift):
    model, queries = load(estimator.fit(ROWS + shift, AMOUNTS)), FRESH[:6] + shift
    result = model.predict(queries)
    assert result.predictions == pytest.approx(estimator.predict(queries), abs=0.1)
    for reply in (result, model.explain(queries)):
        assert warning_rows(reply)["imprecise", None] == list(range(6))


def test_only_rows_near_the_terms_that_cancel_get_the_warning(load):
    rows = np.array([[0], [1e-5], [50], [60]])
    estimator = process(RBF(1), alpha=1e-12).fit(rows, [0, 1, 2, 3])
    assert warning_rows(load(estimator).predict([[0], [50.5]]))["imprecise", None] == [0]
    assert not load(estimator.set_params(alpha=1e-3).fit(rows, [0, 1, 2, 3])).predict([[0], [50.5]]).warnings
