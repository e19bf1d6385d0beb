"""Saves small models with the release of a library that this Python has, and what that release answers.

pyGAM holds SciPy back, so the tests read these files and never import it. Its argument is a key of CASES.
"""

import json
import pickle
import sys
from importlib.metadata import version
from pathlib import Path

import numpy as np

random = np.random.RandomState(0)
ROWS = np.column_stack([random.uniform(1, 4, (80, 3)).round(2), random.choice(3, 80) + 1, random.choice([0, 1, 5], 80)])
AMOUNTS = 5 + np.sin(2 * ROWS[:, 0]) + ROWS[:, 1] * ROWS[:, 2] / 4 + ROWS[:, 3] / 2 + random.uniform(size=80)
HIGH = (AMOUNTS + random.normal(size=80) > 8).astype(int)
# Training rows, the ends of the knots, and values far beyond them.
QUERIES = np.vstack([ROWS[:5], ROWS.min(axis=0), ROWS.max(axis=0), ROWS[5:13]])
QUERIES[-8:, :3] = random.uniform(-1, 6, (8, 3)).round(2)
QUERIES[-4:, 4] = [1.5, 3.5, -0.5, 5.5]  # on the edges of the bins that pyGAM makes of the levels 0, 1 and 5


def pygam_cases():
    import pygam
    from pygam import f, l, s, te

    every_term = s(0, 6) + l(1) + s(2, 5, by=1) + f(3) + f(4, coding="dummy") + te(0, 1, n_splines=4)
    orders = s(0, 4, 0) + s(1, 4, 1) + s(2, 5, 2) + s(0, 7, 5) + s(1, 5, edge_knots=[2, 3])
    tensors = te(s(0, 4), f(3), by=2) + te(l(1), s(2, 4, 2, by=0)) + te(0, 1, 2, n_splines=2, spline_order=1)
    yield "every_term", pygam.LinearGAM(every_term), AMOUNTS
    yield "orders", pygam.LinearGAM(orders, fit_intercept=False), AMOUNTS
    yield "cyclic", pygam.ExpectileGAM(s(0, 5, basis="cp") + s(1, 3, 0, basis="cp"), expectile=0.7), AMOUNTS
    yield "tensors", pygam.GammaGAM(tensors), AMOUNTS
    yield "classes", pygam.LogisticGAM(s(0, 5) + te(1, 2, n_splines=4) + f(3)), HIGH
    yield "counts", pygam.PoissonGAM(s(0, 5) + l(1)), AMOUNTS.round()
    yield "shares", pygam.GAM(s(0, 5) + l(1), distribution="binomial", link="logit"), HIGH
    yield "inverse", pygam.GAM(s(0, 5) + l(1), distribution="gamma", link="inverse"), AMOUNTS
    yield "inverse_squared", pygam.GAM(l(0) + f(3), distribution="inv_gauss", link="inv_squared"), AMOUNTS


def interpret_cases():
    from interpret.glassbox import ExplainableBoostingClassifier, ExplainableBoostingRegressor

    types = ["continuous"] * 3 + ["nominal"] * 2
    small = {"feature_types": types, "max_bins": 8, "max_interaction_bins": 5, "outer_bags": 1, "max_rounds": 30}
    yield "amounts", ExplainableBoostingRegressor(objective="poisson_deviance", interactions=2, **small), AMOUNTS
    yield "two_classes", ExplainableBoostingClassifier(interactions=[(0, 3)], **small), HIGH
    yield "three_classes", ExplainableBoostingClassifier(interactions=0, **small), HIGH + (AMOUNTS > 9)


def spline_cases():
    from sklearn.linear_model import Ridge
    from sklearn.pipeline import make_pipeline, make_union
    from sklearn.preprocessing import SplineTransformer

    kinds = ("constant", "linear", "continue", "periodic")
    splines = [SplineTransformer(3, 2, extrapolation=kind, include_bias=kind != "linear") for kind in kinds]
    yield "splines", make_pipeline(make_union(*splines), Ridge()), AMOUNTS


CASES = {"pygam": pygam_cases, "interpret-core": interpret_cases, "scikit-learn": spline_cases}


def main(library):
    folder = Path(__file__).parent / f"{library}-{version(library)}"
    folder.mkdir(exist_ok=True)
    for name, model, targets in CASES[library]():
        model.fit(ROWS, targets)
        if library == "pygam":
            del model.statistics_["cov"]  # most of the file, and of no use to a prediction
        record = {"rows": QUERIES.tolist(), "predict": model.predict(QUERIES).tolist()}
        if hasattr(model, "predict_proba"):
            record["last_probability"] = model.predict_proba(QUERIES).reshape(len(QUERIES), -1)[:, -1].tolist()
        (folder / f"{name}.pkl").write_bytes(pickle.dumps(model, protocol=4))
        (folder / f"{name}.json").write_text(json.dumps(record) + "\n")


if __name__ == "__main__":
    main(sys.argv[1])
