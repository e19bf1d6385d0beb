"""Forty ways in which public projects save a model, rebuilt on made-up data.

Each gives the files, raw rows, and what the project's own code would answer for them. A way that cannot be served as
it is also has the words that its refusal must hold.
"""

import gzip
import io
import pickle
from dataclasses import dataclass
from datetime import datetime
from types import SimpleNamespace

import joblib
import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer, TfidfVectorizer
from sklearn.feature_selection import SelectKBest
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import LabelEncoder, MinMaxScaler, OneHotEncoder, StandardScaler
from sklearn.svm import SVC, SVR

_random = np.random.default_rng(0)
_z = _random.normal(size=(90, 4))
FRAME = pd.DataFrame(_z * [12, 9000, 0.2, 30] + [45, 52000, 0.6, 170], columns=["age", "income", "ratio", "height"])
X, COLUMNS = FRAME.to_numpy(), list(FRAME)
CODES = np.digitize(_z[:, 0] + _z[:, 2], [-0.6, 0.6])
NAMES = ["low", "medium", "high"]
WORDS = np.array(NAMES)[CODES]
PRICE = 3000 + 400 * _z[:, 0] - 250 * _z[:, 3]
MIXED = FRAME.assign(city=_random.choice(["Oslo", "Lima", "Pune"], 90), sex=_random.choice(["f", "m"], 90))
GAPS = FRAME.mask(_random.random(X.shape) < 0.1)
TEXTS = [" ".join([word, *_random.choice(["red", "tall", "old", "wet", "far"], 4)]) for word in WORDS]


@dataclass
class Way:
    files: dict  # by path within the registry; the model is called "m"
    rows: object
    answers: object
    refusal: str | None = None


def pickled(*values, protocol=4):
    return b"".join(pickle.dumps(value, protocol) for value in values)


def dumped(value, compress=0):
    joblib.dump(value, stream := io.BytesIO(), compress=compress)
    return stream.getvalue()


def fit(rows, *steps, y=CODES):
    """Fits each step on what the one before gives, as a notebook does. Returns them and the last one's answers."""
    for step in steps[:-1]:
        rows = step.fit_transform(rows, y)
    return *steps, steps[-1].fit(rows, y).predict(rows)


def folder(**files):
    return {f"m/{name}.pkl": dumped(value) for name, value in files.items()}


def all_ways():
    ways = {}
    knn, plain = fit(X, KNeighborsClassifier())
    ways["joblib"] = Way({"m.joblib": dumped(knn)}, X, plain)
    ways["pickle"] = Way({"m.pkl": pickled(knn)}, X, plain)
    ways[".sav"] = Way({"m.sav": pickled(knn, protocol=3)}, X, plain)
    ways[".p, protocol 0"] = Way({"m.p": pickled(knn, protocol=0)}, X, plain)
    ways["no ending"] = Way({"m": dumped(knn, compress=3)}, X, plain)
    ways["gzip"] = Way({"m.pkl.gz": gzip.compress(pickled(knn))}, X, plain)
    ways["another ending"] = Way({"m.bin": pickled(knn)}, X, plain, "rename it to end in .pkl")
    ways["a list of columns"] = Way(folder(model=knn, model_columns=COLUMNS), FRAME[COLUMNS[::-1]], plain)
    ways["a map of codes"] = Way(
        {"m.pkl": pickled({"model": knn, "label_map": dict(enumerate(NAMES))})}, X, np.array(NAMES)[plain]
    )
    ways["class names"] = Way(
        {"m.pkl": dumped({"clf": knn, "target_names": np.array(NAMES), "feature_names": COLUMNS})},
        FRAME,
        np.array(NAMES)[plain],
    )

    pipeline, answers = fit(FRAME, make_pipeline(StandardScaler(), SVC()))
    ways["a pipeline"] = Way({"m.joblib": dumped(pipeline)}, FRAME, answers)
    ways["a pipeline and its own scaler again"] = Way(folder(model=pipeline, scaler=pipeline[0]), FRAME, answers)
    scaler, search, answers = fit(FRAME, StandardScaler(), GridSearchCV(SVC(), {"C": [1, 9]}, cv=2))
    ways["a search and a scaler"] = Way(folder(grid=search, scaler=scaler), FRAME, answers)

    scaler, svm, answers = fit(FRAME, StandardScaler(), SVC())
    *_, logistic, labels = fit(FRAME, StandardScaler(), LogisticRegression())
    ways["a scaler beside a logistic regression"] = Way(folder(model=logistic, scaler=scaler), FRAME, labels)
    ways["two .sav files"] = Way({"m/svm.sav": pickled(svm), "m/sc.sav": pickled(scaler)}, FRAME, answers)
    ways["scaler.bin"] = Way({"m/svm.joblib": dumped(svm), "m/std_scaler.bin": dumped(scaler, True)}, FRAME, answers)
    ways["both loose in the registry"] = Way(
        {"m.pkl": pickled(svm), "scaler.pkl": pickled(scaler)}, FRAME, answers, "a folder of their own"
    )
    ways["a dict"] = Way({"m.pkl": dumped({"model": svm, "scaler": scaler, "columns": COLUMNS})}, FRAME, answers)
    notes = {
        "metrics": {"accuracy": 0.9, "confusion": np.eye(3)},
        "saved": datetime(2024, 1, 2),
        "best_params": {"C": 1},
    }
    ways["a dict with notes"] = Way({"m.p": pickled({"svc": svm, "X_scaler": scaler, **notes})}, FRAME, answers)
    ways["a tuple"] = Way({"m.pkl": pickled((svm, scaler))}, FRAME, answers)
    ways["a list with a score"] = Way({"m.pkl": dumped([scaler, svm, 0.93])}, FRAME, answers)
    ways["two dumps"] = Way({"m.pkl": pickled(svm, scaler)}, FRAME, answers)
    ways["a mean and a deviation"] = Way(
        {"m.pkl": pickled({"model": svm, "mean": scaler.mean_, "std": scaler.scale_})},
        FRAME,
        answers,
        "--before SCALER",
    )
    ways["several estimators"] = Way(
        {"m.pkl": pickled({"svm": svm, "knn": knn, "scaler": scaler})}, FRAME, answers, "--pick svm"
    )
    ways["an object around them"] = Way(
        {"m.pkl": pickled(SimpleNamespace(model=svm, scaler=scaler))}, FRAME, answers, "or a dict"
    )

    encoder = LabelEncoder().fit(WORDS)
    scaler, knn, codes = fit(X, MinMaxScaler(), KNeighborsClassifier(), y=encoder.transform(WORDS))
    answers = encoder.inverse_transform(codes)
    ways["a label encoder"] = Way(folder(knn=knn, scaler=scaler, label_encoder=encoder), X, answers)
    ways["a tuple of four"] = Way({"m.pkl": dumped((knn, scaler, encoder, COLUMNS))}, FRAME, answers)

    scaler, pca, svm, answers = fit(X, StandardScaler(), PCA(2), SVC())
    ways["a scaler and a PCA"] = Way(folder(model=svm, pca=pca, scaler=scaler), X, answers)
    imputer, scaler, knn, answers = fit(GAPS.to_numpy(), SimpleImputer(), StandardScaler(), KNeighborsClassifier())
    ways["an imputer and a scaler"] = Way(folder(model=knn, a_scaler=scaler, imputer=imputer), GAPS.to_numpy(), answers)
    selector, scaler, svm, answers = fit(FRAME, SelectKBest(k=2), StandardScaler(), SVC())
    ways["a selector and a scaler"] = Way(folder(model=svm, scaler=scaler, selector=selector), FRAME, answers)

    tfidf, svm, answers = fit(TEXTS, TfidfVectorizer(), SVC(kernel="linear"), y=WORDS)
    ways["a vectorizer"] = Way(folder(model=svm, tfidf=tfidf), TEXTS, answers)
    ways["a vocabulary alone"] = Way(folder(model=svm, vocabulary=tfidf.vocabulary_), TEXTS, answers, "vocabulary.pkl")
    counts, weights, svm, answers = fit(TEXTS, CountVectorizer(), TfidfTransformer(), SVC())
    ways["counts and weights"] = Way(folder(svm=svm, count_vect=counts, a_tfidf=weights), TEXTS, answers)

    columns = make_column_transformer((StandardScaler(), COLUMNS), (OneHotEncoder(), ["city", "sex"]))
    columns, svm, answers = fit(MIXED, columns, SVC())
    ways["a preprocessor"] = Way(folder(model=svm, preprocessor=columns), MIXED, answers)
    encoders = {column: LabelEncoder().fit(MIXED[column]) for column in ("sex", "city")}
    coded = MIXED.assign(**{column: each.transform(MIXED[column]) for column, each in encoders.items()})
    scaler, svm, answers = fit(coded, StandardScaler(), SVC())
    ways["an encoder for each column"] = Way(folder(model=svm, scaler=scaler, encoders=encoders), MIXED, answers)
    table, some = pd.get_dummies(MIXED, dtype=float), ["income", "age", "height"]
    scaler, scaled = StandardScaler().fit(table[some]), table.copy()
    scaled[some] = scaler.transform(table[some])
    knn, answers = fit(scaled, KNeighborsClassifier())
    ways["dummies, and some columns scaled"] = Way(
        folder(knn=knn, scaler=scaler, columns=table.columns), table, answers
    )
    scaler = StandardScaler().fit(X)
    encoder = OneHotEncoder(sparse_output=False).fit(MIXED[["city"]])
    svm, answers = fit(np.hstack([scaler.transform(X), encoder.transform(MIXED[["city"]])]), SVC())
    ways["columns stacked by hand"] = Way(
        folder(model=svm, scaler=scaler, ohe=encoder), MIXED, answers, "ColumnTransformer"
    )

    target = StandardScaler().fit(PRICE[:, None])
    y = target.transform(PRICE[:, None]).ravel()
    scaler, svr, answers = fit(X, StandardScaler(), SVR(), y=y)
    answers = target.inverse_transform(answers[:, None]).ravel()
    ways["a scaler for the target"] = Way(folder(svr=svr, scaler_X=scaler, scaler_y=target), X, answers)
    scaler, knn, answers = fit(X, MinMaxScaler(), KNeighborsRegressor(), y=PRICE)
    ways["a numbered version"] = Way({"m/3/knn.pickle": pickled(knn), "m/3/mms.pickle": pickled(scaler)}, X, answers)
    scaler, svm, answers = fit(X, StandardScaler(), SVC(), y=CODES > 0)
    ways["a threshold"] = Way(
        {"m.pkl": dumped({"model": svm, "scaler": scaler, "threshold": 0.3})}, X, answers, "threshold"
    )
    return ways
