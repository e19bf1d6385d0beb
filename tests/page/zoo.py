"""A registry with a model of each kind that the page has to show."""

import shutil
import string
from pathlib import Path

import numpy as np
import pandas as pd
from interpret.glassbox import ExplainableBoostingClassifier
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.datasets import load_iris, make_blobs
from sklearn.decomposition import PCA
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import Matern, WhiteKernel
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.multiclass import OneVsRestClassifier
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor, NearestNeighbors, RadiusNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC, OneClassSVM
from sklearn.tree import DecisionTreeClassifier

import kernelglass
from kernelglass.families.smoother.train import KernelSmoother
from tests.oracles import QUICK_EBM

DEMOS = Path(__file__).parents[2] / "models"
SIZE, KIND = "<i>size</i>", '"><u>kind</u>'
LABELS = ["<img src=x onerror=alert(1)>", "<script>alert(2)</script>"]
CATEGORIES = ["<b>bold</b>", "it's $(echo x) `echo y` \\ é!"]
PURPOSES = ["repairs to the house", "retraining course", "refinancing a loan", "removal and relocation", "new car"]
TOPICS = {
    "grain": "maize wheat harvest tonnes farmers export crop barley",
    "other": "bank shares profit quarter merger rates dividend oil",
}


def loans(size=200):
    """Twenty mixed columns, and whether each loan was good."""
    random = np.random.default_rng(2)
    frame = pd.DataFrame(
        {
            "amount": random.integers(250, 18_425, size),
            "duration": random.integers(4, 73, size),
            "age": random.integers(19, 76, size),
            "instalments": random.integers(1, 5, size),
            "dependants": random.integers(1, 3, size),
            "income": random.uniform(900, 9000, size).round(2),
            "rate": random.uniform(0.01, 0.2, size).round(4),
            "purpose": random.choice(PURPOSES, size),
            **{f"balance_{month}": random.normal(2000, 1500, size).round() for month in range(1, 6)},
            **{
                name: random.choice(["none", "some", "much"], size)
                for name in ("savings", "property", "history", "guarantors", "housing", "job", "insurance")
            },
        }
    )
    risk = frame.amount / 9000 + frame.duration / 30 + frame.instalments / 2 - (frame.savings == "much")
    frame.loc[::17, "income"] = np.nan
    return frame, np.where(risk + random.normal(0, 0.4, size) > 3.4, "bad", "good")


def scorecard_loans():
    frame, outcomes = loans()
    return frame.drop(columns="income").assign(built=1900 + np.arange(len(frame)) % 110), outcomes


def stories(size=60):
    random = np.random.default_rng(3)
    topics = list(TOPICS) * (size // 2)
    form = "The report said that {} and {} rose, while {} fell after the {} news."
    return [form.format(*random.choice(TOPICS[topic].split(), 4, replace=False)) for topic in topics], topics


def build(folder: Path) -> dict:
    """Returns the fitted estimators by name."""
    fitted = {}

    def publish(name, estimator, rows, targets=None, settings=None, **attached):
        fitted[name] = estimator.fit(rows, targets)
        kernelglass.publish(estimator, name, folder, **attached)
        if settings:
            (folder / f"{name}.toml").write_text(settings)

    for demo in (
        "promoters",
        "sentences",
        "small-molecules",
        "spirals",
        "penguins-svm",
        "penguins-knn",
        "penguins-mass",
        "penguins-tree",
    ):
        shutil.copytree(DEMOS / demo, folder / demo)
        shutil.copy(DEMOS / f"{demo}.toml", folder)
    random = np.random.default_rng(0)
    iris, species = load_iris(return_X_y=True)
    publish("calibrated", CalibratedClassifierCV(SVC(), cv=2), iris, species)
    kept = {"link": "https://example.com/a?b=1", "script": "javascript:void(0)", "note": "<b>bold</b>"}
    metadata = {name: [value] * len(iris) for name, value in kept.items()}
    publish("kept-columns", KNeighborsClassifier(3), iris, species, data=iris, metadata=metadata)
    line = pd.DataFrame({"x": range(6), "y": [0, 1] * 3})
    tenants = pd.DataFrame({"tenant": ["large"] * 4 + ["small"] * 2})
    publish("tenants", KNeighborsClassifier(3), line, ["low"] * 3 + ["high"] * 3, data=line, metadata=tenants)
    cut = FixedThresholdClassifier(LogisticRegression(), threshold=0.1, pos_label=False)
    publish("threshold", cut, iris, species == 2, data=iris)
    publish("one-vs-rest", OneVsRestClassifier(SVC()), iris, species)
    publish("ballots", OneVsRestClassifier(KNeighborsClassifier()), iris, species)
    logged = TransformedTargetRegressor(KNeighborsRegressor(), func=np.log, inverse_func=np.exp)
    publish("logged", logged, iris[:, :1], iris[:, 2])
    process = GaussianProcessRegressor(2 * Matern() + WhiteKernel(0.1), optimizer=None, normalize_y=True)
    publish("process", process, iris[:, :2], iris[:, 2])
    publish("smoother", KernelSmoother(0.2, local_linear=True), iris[:, :2], iris[:, 2])
    noise = np.random.default_rng(1).normal(size=(2000, 4))
    publish("big-tree", DecisionTreeClassifier(random_state=0), noise, np.arange(len(noise)) % 3)
    publish("trees", OneVsRestClassifier(DecisionTreeClassifier(random_state=0)), iris, species, data=iris)
    publish("weighted-tree", DecisionTreeClassifier(max_depth=1, class_weight={False: 1, True: 4}), iris, species == 1)
    publish("search", NearestNeighbors(), noise[:50], data=noise[:50], ids=[f"<s>{row}</s>" for row in range(50)])
    publish("novelty", OneClassSVM(nu=0.1, gamma=1), iris[:, 2:])
    publish("radius", RadiusNeighborsClassifier(radius=0.8), iris[:, 2:], species)
    publish("radius-outlier", RadiusNeighborsClassifier(radius=0.5, outlier_label=-1), iris[:, 2:], species)
    publish("one-feature", KNeighborsRegressor(weights="distance"), iris[:, :1], iris[:, 2])
    publish("no-ranges", make_pipeline(PCA(2), SVC()), iris, species)
    pairs = [("amount", "purpose"), ("amount", "built"), ("purpose", "savings")]
    frame, outcomes = scorecard_loans()
    pairs = [tuple(map(frame.columns.get_loc, pair)) for pair in pairs]
    publish("scorecard", ExplainableBoostingClassifier(interactions=pairs, **QUICK_EBM), frame, outcomes)
    points, blob = make_blobs(120, n_features=30, centers=12, random_state=0)
    publish("many-sums", LogisticRegression(), points, np.array(list(string.ascii_uppercase))[blob])
    publish("logistic", make_pipeline(StandardScaler(), LogisticRegression()), iris, species)
    publish("redacted", SVC(), iris, species, 'redact = "*"')
    publish("redacted-vote", KNeighborsClassifier(weights="distance"), iris, species, 'redact = ["x3"]')
    publish("redacted-search", NearestNeighbors(), iris, None, 'redact = ["x3"]')
    publish("redacted-smoother", KernelSmoother(0.2, local_linear=False), iris[:, :3], iris[:, 3], 'redact = ["x2"]')
    publish("secret", SVC(), iris, species, "explain = false")
    for _ in range(2):
        publish("versions", SVC(), iris, species)
    texts = ["cheap pills now", "win cheap money", "meeting at noon", "notes from the meeting"]
    publish("text", make_pipeline(TfidfVectorizer(), SVC(kernel="linear")), texts, ["spam", "spam", "ham", "ham"])
    points, blob = make_blobs(260, n_features=3, centers=26, random_state=0)
    publish("letters", SVC(gamma=0.05), points, np.array(list(string.ascii_uppercase))[blob])
    points, blob = make_blobs(40, n_features=784, centers=2, cluster_std=20, random_state=0)
    publish("wide", SVC(), points.round(), blob)
    frame = pd.DataFrame({SIZE: random.normal(size=60).round(2), KIND: CATEGORIES * 30, "__proto__": 1.0, "note": 0})
    steps = make_column_transformer((StandardScaler(), [SIZE, "__proto__"]), (OneHotEncoder(), [KIND]))
    labels = np.where(frame[SIZE] + (frame[KIND] == CATEGORIES[0]) > 0.5, *LABELS)
    ids = [f"<s>{row}</s>" for row in range(len(frame))]
    publish("markup", make_pipeline(steps, SVC()), frame, labels, 'description = "<em>hi</em>"', data=frame, ids=ids)
    frame, outcomes = loans()
    numbers = make_pipeline(SimpleImputer(), StandardScaler())
    steps = make_column_transformer((numbers, list(frame.select_dtypes("number"))), remainder=OneHotEncoder())
    publish("credit", make_pipeline(steps, SVC(kernel="linear")), frame, outcomes, data=frame)
    texts, topics = stories()
    publish("news", make_pipeline(TfidfVectorizer(), SVC(kernel="linear")), texts, topics, data=texts, baseline=texts)
    publish("news-knn", make_pipeline(TfidfVectorizer(), KNeighborsClassifier(15)), texts, topics)
    points, blob = make_blobs(190, centers=19, cluster_std=0.5, random_state=0)
    diseases = np.array([f"leaf-spot-{letter}" for letter in string.ascii_lowercase])[blob]
    publish("diseases", KNeighborsClassifier(15), pd.DataFrame(points, columns=["warmth", "damp"]), diseases)
    (folder / "broken" / "1").mkdir(parents=True)
    (folder / "broken" / "1" / "manifest.json").write_text("{")
    return fitted
