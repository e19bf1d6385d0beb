"""Pieces that can be read in several ways, the commands that settle them, and files that are passed over."""

import hashlib
import shlex

import numpy as np
import pandas as pd
import pytest
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import KNNImputer
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import (
    LabelEncoder,
    MinMaxScaler,
    Normalizer,
    PowerTransformer,
    QuantileTransformer,
    StandardScaler,
)
from sklearn.svm import SVC, SVR

import kernelglass
from kernelglass.errors import ModelFileError
from tests.pieces.ways import CODES, FRAME, MIXED, PRICE, X, dumped, fit, folder, pickled

SCALER, SVM, ANSWERS = fit(X, StandardScaler(), SVC())
RAW, RAW_ANSWERS = fit(X, KNeighborsClassifier())
NAMED = SVC().fit(FRAME, CODES)
MEANS = FRAME.mean().to_dict()


def follow_advice(run):
    """Runs the command that `kernelglass models` suggests."""
    listing = run("models")
    assert listing.exit_code == 1
    words = shlex.split(listing.stderr.rpartition("kernelglass ")[2].replace("NAME", "settled"))
    assert (done := run(*words)).exit_code == 0, done.output
    return kernelglass.load("models/settled")


def test_an_order_in_doubt_is_settled_by_the_command_in_the_refusal(save, run):
    pca, scaler, svm, answers = fit(X, PCA(), StandardScaler(), SVC())
    save(folder(model=svm, pca=pca, scaler=scaler))
    assert follow_advice(run).predict(X).predictions == answers.tolist()


def test_pick_takes_an_estimator_with_its_own_scaler(save, run):
    save({"m.pkl": pickled({"svm": (SVM, SCALER), "knn": (RAW, MinMaxScaler().fit(X))})})
    assert follow_advice(run).predict(X).predictions == ANSWERS.tolist()


def test_pick_is_advised_only_for_an_estimator_that_can_be_served(save, run):
    forest = RandomForestClassifier(2).fit(X, CODES)
    save({"m.pkl": pickled({"forest": forest, "knn": RAW})})
    assert follow_advice(run).predict(X).predictions == RAW_ANSWERS.tolist()
    save({"m.pkl": pickled({"forest": forest, "larger": RandomForestClassifier(3).fit(X, CODES)})})
    with pytest.raises(ModelFileError, match="None of them can be served") as refusal:
        kernelglass.load("models/m.pkl")
    assert "--pick" not in str(refusal.value)


@pytest.mark.parametrize("write", [dumped, pickled, lambda value: pickled(value, protocol=5)])
def test_columns_that_pandas_keeps_in_arrow_name_the_features(save, models, write):
    names = ["âge", "income", "比率", "height"]
    columns = pd.Index(["target", *names], dtype="string[pyarrow]")[1:]
    save({"m/model.pkl": pickled(RAW), "m/columns.pkl": write(columns)})
    rows = FRAME.set_axis(names, axis=1)[names[::-1]]
    assert kernelglass.load(models / "m").predict(rows).predictions == RAW_ANSWERS.tolist()


def test_an_encoder_that_may_be_a_columns_is_not_taken_for_the_classes(save, run):
    rows, encoder = np.column_stack([X, MIXED.sex == "m"]), LabelEncoder().fit(["no", "yes"])
    knn, codes = fit(rows, KNeighborsClassifier(), y=(CODES > 0).astype(int))
    save(folder(model=knn, label_encoder=encoder))
    assert follow_advice(run).predict(rows).predictions == encoder.inverse_transform(codes).tolist()


def test_a_scaler_of_one_column_may_be_the_targets(save, run):
    target = MinMaxScaler().fit(PRICE[:, None])
    svr, answers = fit(X, SVR(), y=target.transform(PRICE[:, None]).ravel())
    save({"m.pkl": pickled(svr, target)})
    expected = target.inverse_transform(answers[:, None]).ravel()
    assert follow_advice(run).predict(X).predictions == pytest.approx(expected, rel=1e-9)


def test_one_of_two_scalers_for_one_column_may_be_the_targets(save, run):
    target = StandardScaler().fit(PRICE[:, None])
    scaler, svr, answers = fit(X[:, :1], StandardScaler(), SVR(), y=target.transform(PRICE[:, None]).ravel())
    save({"m.pkl": pickled((svr, scaler, target))})
    expected = target.inverse_transform(answers[:, None]).ravel()
    assert follow_advice(run).predict(X[:, :1]).predictions == pytest.approx(expected, rel=1e-9)


def test_a_scaler_that_was_set_on_the_estimator_is_not_dropped(save, run):
    scaler, svm, answers = fit(X, StandardScaler(), SVC())
    svm.scaler = scaler
    save({"m.pkl": pickled(svm)})
    assert follow_advice(run).predict(X).predictions == answers.tolist()


@pytest.mark.parametrize(
    "notes",
    [
        {"cv": {"mean": 0.9, "std": 0.01, "mean_test_score": np.ones(4)}},
        {"options": {"C": 1.0, "gamma": 0.1, "tol": 0.001, "test_size": 0.2}},
        {"importances": MEANS, "loss": "log", "max_features": "sqrt"},
        ("test", 0.93, 0.91),
    ],
)
def test_scores_and_options_are_no_doubt(save, models, notes):
    save(folder(model=SVM, scaler=SCALER, about=notes))
    assert kernelglass.load(models / "m").predict(X).predictions == ANSWERS.tolist()


def test_a_low_number_without_a_name_may_be_a_threshold(save, models):
    knn, answers = fit(X, KNeighborsClassifier(), y=CODES > 0)
    save({"low.pkl": pickled((knn, 0.35)), "high.pkl": pickled((knn, 0.93))})
    assert kernelglass.load(models / "high.pkl").predict(X).predictions == answers.tolist()
    with pytest.raises(ModelFileError, match=r"--threshold 0\.35"):
        kernelglass.load(models / "low.pkl")


@pytest.mark.parametrize("seen", [60, len(X)])
def test_a_separate_imputer_may_not_have_seen_the_gaps_in_the_examples(save, models, seen):
    gaps = X.copy()
    gaps[-1, 0] = np.nan
    imputer = KNNImputer().fit(gaps[:seen])
    save(folder(model=KNeighborsClassifier(1).fit(imputer.transform(gaps), CODES), imputer=imputer))
    (example,) = kernelglass.load(models / "m").explain(gaps[-1:]).explanations[0].neighbors
    assert example.features == (None if seen == 60 else {"x0": None, "x1": X[-1, 1], "x2": X[-1, 2], "x3": X[-1, 3]})


@pytest.mark.parametrize(
    ("files", "words"),
    [
        (folder(model=RAW, scaler=SCALER), "look unscaled"),
        (folder(model=RAW, scaler=MinMaxScaler().fit(X)), "look unscaled"),
        (folder(model=make_pipeline(MinMaxScaler(), SVC()).fit(X, CODES), scaler=SCALER), "steps of its own"),
        (folder(model=SVM, a=SCALER, b=MinMaxScaler().fit(FRAME)), "in which order"),
        (folder(model=SVM, scaler=StandardScaler().fit(X[:, :3])), "do not fit together"),
        (folder(model=NAMED, scaler=StandardScaler().fit(FRAME.assign(price=PRICE))), 'has "price", which the est'),
        (folder(model=NAMED, scaler=StandardScaler().fit(FRAME.rename(columns={"age": "Age"}))), '"Age".*has "age"'),
        (folder(model=SVM, scaler=StandardScaler().fit(FRAME.assign(price=PRICE))), 'no names.*"height", "price"'),
        (folder(model=RAW, scaler=PowerTransformer().fit(X)), "look unscaled"),
        (folder(model=RAW, scaler=QuantileTransformer(n_quantiles=9).fit(X)), "look unscaled"),
        (folder(model=RAW, scaler=Normalizer().fit(X)), "look unscaled"),
        (folder(model=SVM, scaler=MinMaxScaler().fit(X)), "in another way"),
        (folder(model=fit(X, MinMaxScaler(), SVC())[1], scaler=SCALER), "in another way"),
        (folder(model=SVM, mean=SCALER.mean_), "loose numbers"),
        (folder(model=SVM, results={"mean": SCALER.mean_}), "results.pkl:mean"),
        (folder(model=SVM, model_params={"y_mean": 3.5}), "y_mean"),
        (folder(model=SVM, z_score=(SCALER.mean_, SCALER.scale_)), "z_score"),
        (folder(model=SVM, centers=MEANS), "centers.pkl:age"),
        (folder(model=SVC().fit(FRAME, CODES), centers=MEANS), "centers.pkl:age"),
        (folder(model=(SVM, SCALER, 3000.5, 400.5)), '"2" .float., "3"'),
        (folder(model=SVM, about={"target_transform": "log1p"}), "target_transform"),
        (folder(model=SVM) | {"m/std.npy": b"\x93NUMPY"}, "loose numbers"),
        (folder(model=SVM) | {"m/scaler.pkl": pickled(SCALER)[:90]}, "scaler.pkl: the file is cut short"),
        (folder(model=RandomForestClassifier(2).fit(X, CODES), scaler=SCALER), "RandomForestClassifier"),
        (folder(model=RAW, labels={0: "a", 1: "b"}), "fits neither"),
        ({"m/model.pkl": pickled({"model": RAW, "prepare": np.log})}, "no supported step"),
        ({"m/model.pkl": pickled({0: "a", 1: "b"})}, "the keys 0, 1"),
        ({"m/model.pkl": pickled({0: SVM, 1: RAW})}, "--pick 0"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_doubt_is_a_refusal(save, models, files, words):
    save(files)
    with pytest.raises(ModelFileError, match=words):
        kernelglass.load(models / "m")


@pytest.mark.parametrize("drop_first", [False, True])
def test_dummies_take_the_raw_columns(save, run, drop_first):
    raw = MIXED.assign(city_size=X[:, 2], deck=CODES[::-1] + 1)
    table = pd.get_dummies(raw, columns=["city", "deck"], drop_first=drop_first).drop(columns="sex")
    scaler, svm, answers = fit(table.iloc[:, ::-1], StandardScaler(), SVC())
    save({"../svm.pkl": dumped(svm), "../scaler.pkl": dumped(scaler)})
    done = run("import", "svm.pkl", "--name", "m", "--before", "scaler.pkl", "--dummies", "city", "--dummies", "deck")
    assert done.exit_code == 0, done.output
    assert kernelglass.load("models/m").predict(raw).predictions == answers.tolist()


def test_the_card_lists_the_pieces_and_the_digest_covers_them(save, models):
    save(files := folder(model=SVM, scaler=SCALER, score=0.9))
    sums = "".join(f"{hashlib.sha256(content).hexdigest()}  {name[2:]}\n" for name, content in files.items())
    for path in "m", "m/model.pkl":
        card = kernelglass.load(models / path).card
        assert card["digest"] == "sha256:" + hashlib.sha256(sums.encode()).hexdigest()
        assert card["provenance"]["passed_over"] == ["score.pkl"]
        assert card["provenance"]["pieces"] == [
            {"name": "scaler.pkl", "role": "transformer", "class": "StandardScaler"},
            {"name": "model.pkl", "role": "estimator", "class": "SVC"},
        ]


@pytest.mark.parametrize("first", ["m.pkl", "m/model.pkl", "m/1/model.pkl"])
@pytest.mark.parametrize("second", ["m/old/model.pkl", "m/model.onnx"])
def test_a_second_estimator_never_displaces_the_first(save, new_registry, run, caplog, first, second):
    save({first: pickled(RAW), second: pickled(SVM)[second.endswith("onnx") :], "LICENSE": b"Permission is"})
    served = new_registry().refresh().resolve(None)
    assert (served.name, served.digest) == ("m", "sha256:" + hashlib.sha256(pickled(RAW)).hexdigest())
    assert "was passed over" in caplog.text
    listing = run("models")
    assert (listing.exit_code, "was passed over" in listing.stderr) == (0, True)


@pytest.mark.parametrize("first", ["m.pkl", "m/model.pkl", "m/1/model.pkl"])
@pytest.mark.parametrize("second", ["m.sav", "m/old.p", "m/backup"])
def test_two_estimators_for_one_version_are_an_error(save, run, first, second):
    save({first: pickled(RAW), second: pickled(SVM)})
    listing = run("models")
    assert (listing.exit_code, "failed" in listing.stdout) == (1, True)
