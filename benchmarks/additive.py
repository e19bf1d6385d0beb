"""Additive models against the libraries that fitted them: interpret, pyGAM and scikit-learn."""

from functools import partial

import joblib
import numpy as np
from interpret.glassbox import ExplainableBoostingClassifier
from pygam import LinearGAM, f, l, s, te
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import SplineTransformer

import kernelglass
from benchmarks.agreement import check_ours
from benchmarks.memory import batch_peak, peaks_table
from benchmarks.report import Target, block, conditions, duration, targets_table
from benchmarks.timing import on_batch, race, race_row_by_row
from benchmarks.workloads import kept


def generated(count: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Twenty features, of which the last is a factor, and a noisy sum of curves and one interaction."""
    random = np.random.default_rng(seed)
    rows = np.column_stack([random.normal(size=(count, 19)), random.integers(4, size=count)])
    return rows, np.sin(2 * rows).sum(axis=1) + rows[:, 0] * rows[:, 1] + random.normal(size=count)


def fit_ebm() -> ExplainableBoostingClassifier:
    """More rounds and bags would change its scores, but not the work of a prediction."""
    rows, amounts = generated(5000, 0)
    return ExplainableBoostingClassifier(outer_bags=1, max_rounds=30, n_jobs=1).fit(rows, amounts > 0)


def fit_gam() -> LinearGAM:
    rows, amounts = generated(5000, 0)
    return LinearGAM(s(0) + s(1) + l(2) + f(4) + te(2, 3)).fit(rows[:, -5:], amounts)


def fit_splines() -> object:
    rows, amounts = generated(5000, 0)
    return make_pipeline(SplineTransformer(), LogisticRegression()).fit(rows, amounts > 0)


def _target(work: str, peer: str, seconds: dict[str, float], goal: float) -> Target:
    return Target(work, peer, duration(seconds[peer]), duration(seconds["Ours"]), seconds[peer] / seconds["Ours"], goal)


def _explanations(
    ebm: ExplainableBoostingClassifier, model: kernelglass.LoadedModel, rows: np.ndarray, rounds: int
) -> Target:
    (explanation,) = model.explain(rows[:1], top="all").explanations
    theirs = [score for score in ebm.explain_local(rows[:1]).data(0)["scores"] if score]
    np.testing.assert_array_equal(sorted(each.value for each in explanation.sums[0].contributions), sorted(theirs))
    explainers = {"interpret": ebm.explain_local, "Ours": lambda row: model.explain(row, top="all")}
    return _target("EBM, one explanation with every term", "interpret", race_row_by_row(explainers, rows, rounds), 10)


def run(quick: bool) -> str:
    targets, rounds, rows = [], 1 if quick else 15, generated(1000, 1)[0]
    peaks = {}
    for name, peer, fit, batch, goals in (
        ("EBM of 20 features and 60 pairs", "interpret", fit_ebm, rows, (15, 3)),
        ("GAM of five terms", "pyGAM", fit_gam, np.ascontiguousarray(rows[:, -5:]), (15, 3)),
        ("Splines of 20 features", "scikit-learn", fit_splines, rows, (3, 1)),
    ):
        path = kept(f"additive-{peer}", fit)
        estimator, model = joblib.load(path), kernelglass.load(path)
        if peer == "pyGAM":
            np.testing.assert_allclose(model.predict(batch).predictions, estimator.predict(batch), rtol=0, atol=1e-9)
        else:
            check_ours(name, model.predict(batch), estimator, batch)
        predictors = {peer: estimator.predict, "Ours": partial(model.predict, include=())}
        targets.append(_target(f"{name}, one row", peer, race_row_by_row(predictors, batch[:30], rounds), goals[0]))
        targets.append(_target(f"{name}, 1,000 rows", peer, race(on_batch(predictors, batch), rounds), goals[1]))
        peaks[name] = batch_peak(model, batch)
        if peer == "interpret":
            targets.append(_explanations(estimator, model, batch[:10], rounds))
    return block(targets_table(targets), peaks_table(peaks), conditions("interpret-core", "pygam"))
