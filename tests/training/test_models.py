"""Each flag gives the model that scikit-learn gives by hand."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import load_diabetes
from sklearn.metrics import hinge_loss
from sklearn.metrics.pairwise import chi2_kernel, cosine_similarity, laplacian_kernel
from sklearn.model_selection import StratifiedKFold
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from sklearn.svm import SVC, SVR, OneClassSVM

from tests.oracles import assert_same_answers, blobs
from tests.sweeps import crossed

ROWS, LABELS, QUERIES = blobs(rows=60, width=3)
X = pd.DataFrame(ROWS, columns=list("abc"))
ASKED = pd.DataFrame(QUERIES - 1, columns=list("abc"))  # some lie below every training row
AMOUNTS = ROWS @ [3, -2, 1] + np.sin(5 * ROWS[:, 0])
KERNELS = {
    "linear": {"kernel": "linear"},
    "rbf --sigma 2": {"gamma": 1 / 8},
    "poly --gamma 0.5 --degree 2": {"kernel": "poly", "gamma": 0.5, "degree": 2, "coef0": 1},
    "sigmoid --gamma 0.1 --coef0 -0.5": {"kernel": "sigmoid", "gamma": 0.1, "coef0": -0.5},
    "laplacian --gamma 0.3": {"kernel": partial(laplacian_kernel, gamma=0.3)},
    "chi2 --gamma 0.7": {"kernel": partial(chi2_kernel, gamma=0.7)},
    "cosine": {"kernel": cosine_similarity},
}
TASKS = {
    "--C 2": (partial(SVC, C=2), LABELS),
    "--C 2 --epsilon 0.3": (partial(SVR, C=2, epsilon=0.3, tol=1e-3 * AMOUNTS.std()), AMOUNTS),
    "--task novelty --nu 0.2": (partial(OneClassSVM, nu=0.2), None),
}


@crossed(task=TASKS, kernel=KERNELS)
def test_every_kernel_in_every_task(train, kernel, task):
    kind, y = TASKS[task]
    centered = y is not None or kernel.startswith(("rbf", "laplacian"))
    scaler = MinMaxScaler(clip=True) if "chi2" in kernel else StandardScaler(with_mean=centered)
    expected = make_pipeline(scaler, kind(**KERNELS[kernel])).fit(X, y)
    model = train(X if y is None else X.assign(y=y), f"--kernel {kernel} {task}").model
    assert_same_answers(model, expected, ASKED, tolerance=5e-3)  # the solver stops within 1e-3


@pytest.mark.parametrize(
    ("flags", "estimator", "y"),
    [
        ("", SVC(), LABELS),
        ("--class-weight balanced", SVC(class_weight="balanced"), LABELS == 0),
        ("--class-weight true=9", SVC(class_weight={True: 9, False: 1}), LABELS == 0),
        ("--class-weight 2=0.1 --class-weight 0=4", SVC(class_weight={2: 0.1, 0: 4}), LABELS),
        (
            "--probabilities",
            CalibratedClassifierCV(SVC(gamma=1 / 3), cv=StratifiedKFold(shuffle=True, random_state=0), ensemble=False),
            LABELS,
        ),
        ("--kind knn", KNeighborsClassifier(), LABELS),
        ("--kind knn --k 7 --p 3 --weights distance", KNeighborsClassifier(7, p=3, weights="distance"), LABELS),
        ("--kind knn --p inf", KNeighborsRegressor(p=np.inf), AMOUNTS),
        ("--kind knn --p 0.5", KNeighborsRegressor(p=0.5), AMOUNTS),
    ],
)
@pytest.mark.filterwarnings("ignore:Mind that")
def test_options(train, flags, estimator, y):
    expected = make_pipeline(StandardScaler(), estimator).fit(X, y)
    assert_same_answers(train(X.assign(y=y), flags).model, expected, ASKED, tolerance=2e-3)


@pytest.mark.parametrize("names", [[1, 2, 3], ["1", "b", "c"]])
def test_calibration_keeps_each_weight_with_its_class(train, names):
    y, folds = np.array(names)[LABELS], StratifiedKFold(shuffle=True, random_state=0)
    expected = make_pipeline(StandardScaler(), CalibratedClassifierCV(SVC(gamma=1 / 3), cv=folds, ensemble=False))
    expected.fit(X, y, calibratedclassifiercv__sample_weight=np.where(LABELS == 0, 6.0, 1.0))
    model = train(X.assign(y=y), "--probabilities --class-weight 1=6").model
    assert_same_answers(model, expected, ASKED, tolerance=2e-3)


def test_the_worked_hard_margin(train):
    trained = train("a,b,y\n0,0,no\n-1,0,no\n2,2,yes\n3,4,yes\n", "--kernel linear --hard-margin --no-scale")
    assert trained.model.predict([3, 0]).scores == pytest.approx([0.5])
    # Both alphas are 0.25 and w is (0.5, 0.5), so the objective is 0.5 - 0.25.
    assert trained.report["margin"] == pytest.approx(
        {"support_vectors": 2, "on_margin": 2, "inside_margin": 0, "wrong_side": 0}
        | {"hinge_loss": 0, "dual_objective": 0.25}
    )
    assert "quality is unknown" in trained.output


def test_the_margin_report_sums_over_pairs_and_meets_the_primal(train):
    margin = train(X.assign(y=LABELS), "--kernel linear --C 2 --no-scale").report["margin"]
    loss, primal, at_bound = 0, 0, set()
    for left_out in range(3):
        rows = np.flatnonzero(np.not_equal(LABELS, left_out))
        svc = SVC(kernel="linear", C=2, tol=1e-8).fit(ROWS[rows], LABELS[rows])
        own = hinge_loss(LABELS[rows], svc.decision_function(ROWS[rows])) * len(rows)
        loss, primal = loss + own, primal + (svc.coef_**2).sum() / 2 + 2 * own
        at_bound |= set(rows[svc.support_[abs(svc.dual_coef_[0]) == 2]])
    assert (margin["hinge_loss"], margin["dual_objective"]) == pytest.approx((loss, primal), rel=2e-3)
    assert margin["inside_margin"] == len(at_bound)


def test_the_dual_objective_of_regression_and_novelty(train):
    svr = SVR(kernel="linear", C=2, epsilon=0.3, tol=1e-8).fit(ROWS, AMOUNTS)
    loss = np.maximum(abs(AMOUNTS - svr.predict(ROWS)) - 0.3, 0).sum()
    margin = train(X.assign(y=AMOUNTS), "--kernel linear --C 2 --epsilon 0.3 --no-scale").report["margin"]
    expected = (loss, (svr.coef_**2).sum() / 2 + 2 * loss)
    assert (margin["hinge_loss"], margin["dual_objective"]) == pytest.approx(expected, rel=1e-2)
    w = OneClassSVM(kernel="linear", nu=0.2).fit(ROWS).coef_
    margin = train(X, "--task novelty --nu 0.2 --kernel linear --no-scale").report["margin"]
    assert margin["dual_objective"] == pytest.approx(-(w**2).sum() / 2, rel=1e-4)


def test_the_default_regression_suits_any_unit(train):
    table, y = load_diabetes(return_X_y=True, as_frame=True)
    small, large = (train(table.assign(y=y * unit)).report["held_out"] for unit in (1e-6, 1e6))
    assert small["r2"] == pytest.approx(large["r2"], abs=1e-2)
    assert small["r2"] > 0.3 > 0 >= small["baseline"]["r2"]


def test_a_model_that_is_no_better_than_the_baseline_is_warned_of(train):
    table = pd.DataFrame({"a": np.arange(100) % 2, "y": ["common"] * 80 + ["rare"] * 20})
    assert "Warning: the model does no better than the baseline" in train(table, "--kind tree").output
    assert "no better" not in train(table.assign(a=np.arange(100) // 80), "--kind tree").output


def test_quality_is_measured_on_unseen_rows(train):
    """One neighbour is always right about its own rows, but these labels are noise."""
    random = np.random.default_rng(0)
    table = pd.DataFrame({"a": random.normal(size=500), "y": ["common"] * 300 + ["rare"] * 200})
    quality = train(table, "--kind knn --k 1").report["held_out"]
    (a, b), (c, d) = quality["confusion"]["counts"]
    assert (a + b, c + d) == (60, 40)
    assert quality["accuracy"] == pytest.approx((a + d) / 100)
    assert quality["balanced_accuracy"] == pytest.approx((a / 60 + d / 40) / 2)
    assert quality["accuracy"] < 0.7
    assert (quality["baseline"]["accuracy"], quality["baseline"]["balanced_accuracy"]) == (0.6, 0.5)
