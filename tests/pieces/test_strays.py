"""Preprocessing that lies with a model in another format or place is used, or fails the model by name."""

import gzip
import io
import json
import shlex

import numpy as np
import pandas as pd
import pytest
import yaml
from sklearn.datasets import load_iris, load_wine
from sklearn.decomposition import PCA
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import LabelEncoder, MinMaxScaler, StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

import kernelglass
from kernelglass.errors import ModelFileError
from kernelglass.service import inference
from tests.oracles import libsvm
from tests.pieces.ways import CODES, COLUMNS, FRAME, PRICE, WORDS, X, fit, pickled

SCALER, LOGISTIC, ANSWERS = fit(X, StandardScaler(), LogisticRegression())
MODEL, STEP = pickled(LOGISTIC), pickled(SCALER)
NUMBERS = {"mean": SCALER.mean_.tolist(), "scale": SCALER.scale_.tolist()}
TABLE = pd.DataFrame(NUMBERS)
WHOLE = pickled(make_pipeline(StandardScaler(), LogisticRegression()).fit(X, CODES))
RAW, RAW_ANSWERS = fit(X, KNeighborsClassifier())


def as_json(value):
    return json.dumps(value).encode()


def as_npz(**arrays):
    np.savez(stream := io.BytesIO(), **arrays)
    return stream.getvalue()


def names_of(files):
    return " ".join(files) if isinstance(files, dict) else ""


@pytest.fixture
def answers(models, new_registry):
    """Of the model "m", which must be the same in the server and in this process."""

    def ask(rows=X):
        served = new_registry().refresh().resolve("m")
        opened = kernelglass.load(models / "m" if (models / "m").exists() else models / "m.pkl")
        assert opened.card["digest"] == served.digest
        predictions = opened.predict(rows).predictions
        assert inference.predict(served, rows, None)["predictions"] == predictions
        return predictions

    return ask


@pytest.mark.parametrize(
    "files",
    [
        {"m/scaler.json": as_json(NUMBERS)},
        {"m/StandardScaler_params.json": as_json({"mean_": NUMBERS["mean"], "std": NUMBERS["scale"], "var_": [1]})},
        {"m/scaler.csv": TABLE.to_csv().encode()},
        {"m/scaler.csv": TABLE.to_csv(index=False, lineterminator="\r\n").encode("utf-8-sig")},
        {"m/preprocessing/scaler.pkl": STEP},
        {"m/preprocessing/a.joblib": STEP},
        {"m/artifacts/fitted/sc.sav": STEP},
        {"m/data/scaler.json": as_json(NUMBERS)},
        {"m/scaler.pkl": STEP, "m/scaler.yaml": yaml.dump(NUMBERS).encode()},
    ],
    ids=names_of,
)
def test_a_scaler_inside_the_folder_is_used(save, run, answers, files):
    save({"m/model.pkl": MODEL} | files)
    assert answers() == ANSWERS.tolist()
    assert "passed over" not in run("models").stderr
    assert run("import", "m", "--name", "copy").exit_code == 0
    assert kernelglass.load("models/copy").predict(X).predictions == ANSWERS.tolist()


def test_a_written_scaler_names_the_columns(save, answers):
    save({"m/model.pkl": MODEL, "m/scaler.csv": TABLE.set_axis(COLUMNS).to_csv().encode()})
    assert answers(FRAME[COLUMNS[::-1]]) == ANSWERS.tolist()


def test_several_pieces_in_subfolders_are_joined(save, answers):
    encoder, gaps = LabelEncoder().fit(WORDS), FRAME.mask(FRAME.quantile(0.9) < FRAME).to_numpy()
    imputer, scaler, svm, codes = fit(gaps, SimpleImputer(), MinMaxScaler(), SVC(), y=encoder.transform(WORDS))
    save({"m/2/model.pkl": pickled(svm), "m/2/encoders/target.pkl": pickled(encoder)})
    save({"m/2/prep/imputer.pkl": pickled(imputer), "m/2/prep/scaler.pkl": pickled(scaler)})
    assert answers(gaps) == encoder.inverse_transform(codes).tolist()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("scaler.json", as_json(NUMBERS | {"with_mean": False})),
        ("scaler.json", as_json({"min": NUMBERS["mean"], "scale": NUMBERS["scale"]})),
        ("scaler.json", as_json(NUMBERS | {"scale": [1, 1, 0, 1]})),
        ("scaler.json", as_json({"mean": [0, 0], "scale": [1, 1]})),
        ("scaler.json", as_json(NUMBERS)[:40]),
        ("scaler.csv", TABLE.T.to_csv().encode()),
        ("scaler.csv", TABLE.to_csv(sep=";", decimal=",").encode()),
        ("scaler.yaml", yaml.dump(NUMBERS).encode()),
        ("settings.yml", yaml.dump({"input": NUMBERS}).encode()),
        ("config.json", as_json({"features": COLUMNS, "scaler": NUMBERS})),
        ("stats.csv", TABLE.to_csv().encode()),
        ("model.json", as_json({"scaler": NUMBERS})),
        ("feature_means.txt", b"45.1\n52000.2\n0.6\n170.3\n"),
        ("params/norm_params.npz", as_npz(**NUMBERS)),
        ("preprocessing/scaler.pkl", pickled(NUMBERS)),
        ("preprocessing/scaler.pkl", STEP[:60]),
        ("train.range", b"x\n-1 1\n1 0 90\n"),
        ("scaler.toml", b"mean = [45.1, 52000.2]"),
        ("scaler.json.gz", gzip.compress(as_json(NUMBERS))),
        ("preprocessing.json", as_json({column: {"mean": 1.5, "std": 2.5} for column in COLUMNS})),
        ("pca.json", as_json({"components": np.eye(4).tolist()})),
        ("vocabulary.txt", b"red\ntall\nold\nwet\n"),
        ("label_encoder.json", as_json({"classes": ["a", "b", "c"]})),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_read_for_certain_fails_by_name(save, run, name, content):
    save({"m/model.pkl": MODEL, f"m/{name}": content})
    for done in run("models"), run("import", "m", "--name", "copy"):
        assert (done.exit_code, name in done.stderr) == (1, True)
    with pytest.raises(ModelFileError, match=name):
        kernelglass.load("models/m")


def advised(done):
    """The words of the command that a refusal ends with."""
    assert done.exit_code == 1
    (line,) = [line for line in done.stderr.splitlines() if "seems to hold this model's" in line]
    return shlex.split(line.rpartition("kernelglass ")[2].replace("NAME", "settled"))


@pytest.mark.parametrize(
    ("model", "step"),
    [
        ("m.pkl", "m_scaler.pkl"),
        ("m.pkl", "scaler_m.joblib"),
        ("m.pkl", "m.scaler.json"),
        ("m_model.sav", "m-sc.sav"),
        ("m.pkl", "scaler.pkl"),
        ("m.pkl", "diabetes_scaler.pkl"),
        ("m.pkl", "preprocessing/scaler.pkl"),
        ("m/model.pkl", "m_scaler.pkl"),
        ("m/1/model.pkl", "m/scaler.pkl"),
        ("m/2/model.pkl", "m/scaler.pkl"),
        ("m/2/model.pkl", "m/preprocessing/scaler.json"),
    ],
)
def test_a_scaler_outside_the_version_fails_it_with_a_command(save, run, new_registry, model, step):
    save({model: MODEL, step: as_json(NUMBERS) if step.endswith("json") else STEP})
    assert not new_registry().refresh().ready
    place = "models/" + model.removesuffix("/model.pkl")
    with pytest.raises(ModelFileError, match=step):
        kernelglass.load(place)
    assert run(*advised(run("import", place, "--name", "copy"))).exit_code == 0
    assert kernelglass.load("models/settled").predict(X).predictions == ANSWERS.tolist()


def test_the_command_in_the_registrys_refusal_runs_as_it_is(save, run):
    save({"m.pkl": MODEL, "m_scaler.pkl": STEP})
    assert run(*advised(run("models"))).exit_code == 0
    assert kernelglass.load("models/settled").predict(X).predictions == ANSWERS.tolist()


def test_pieces_beside_version_one_are_no_second_version_one(save, run):
    save({"m/1/model.pkl": MODEL, "m/scaler.pkl": STEP, "m/feature_names.pkl": pickled(COLUMNS)})
    listing = run("models")
    assert "same name and version" not in listing.stderr
    assert run(*advised(listing)).exit_code == 0
    assert kernelglass.load("models/settled").predict(X).predictions == ANSWERS.tolist()
    save({"m/1/model.pkl": WHOLE})
    assert kernelglass.load("models/m").predict(X).predictions == ANSWERS.tolist()
    assert "m/scaler.pkl was passed over: a piece is joined only inside" in run("models").stderr


def test_other_loose_pieces_fail_their_model(save, run):
    pca, svm, labels = fit(X, PCA(2), SVC())
    target = StandardScaler().fit(PRICE[:, None])
    ridge, scaled = fit(X, Ridge(), y=target.transform(PRICE[:, None]).ravel())
    save({"a.pkl": pickled(svm), "a_pca.pkl": pickled(pca), "b.pkl": pickled(ridge), "b_scaler_y.pkl": pickled(target)})
    save({"c.pkl": pickled(RAW), "c_label_encoder.pkl": pickled(encoder := LabelEncoder().fit(WORDS))})
    prices = pytest.approx(target.inverse_transform(scaled[:, None]).ravel())
    for name, expected in ("a", labels.tolist()), ("b", prices), ("c", encoder.classes_[RAW_ANSWERS].tolist()):
        assert run(*advised(run("import", f"{name}.pkl", "--name", "copy"))).exit_code == 0
        assert kernelglass.load("models/settled").predict(X).predictions == expected


@pytest.mark.parametrize(
    ("name", "text", "advice"),
    [
        ("best_threshold.txt", "0.31\n", "--threshold"),
        ("metadata.json", '{"accuracy": 0.9, "threshold": 0.31}', "--threshold"),
        ("config.yaml", "drift:\n  threshold: 0.05\n", None),
        ("config.yaml", "drift:\n  threshold: 0.05\nmodel:\n  threshold: 0.3\n", "--threshold"),
        ("threshold.txt", "0.5\n", None),
        ("metadata.json", '{"threshold": 0.50, "variance_threshold": 0.01, "target_transform": "log"}', None),
        ("metrics.json", '{"f1": 0.8, "threshold": 0.31}', None),
    ],
)
def test_a_written_threshold_is_not_dropped(save, models, name, text, advice):
    binary, expected = fit(X, KNeighborsClassifier(), y=CODES > 0)
    save({"m/model.pkl": pickled(binary), f"m/{name}": text.encode()})
    if advice is None:
        assert kernelglass.load(models / "m").predict(X).predictions == expected.tolist()
    else:
        with pytest.raises(ModelFileError, match=f"{name}.*{advice}"):
            kernelglass.load(models / "m")


def test_a_written_transform_of_the_target_is_not_dropped(save, models):
    save({"m/model.pkl": pickled(Ridge().fit(X, np.log1p(PRICE))), "m/config.yaml": b"target_transform: log1p\n"})
    with pytest.raises(ModelFileError, match=r"config.yaml.*TransformedTargetRegressor"):
        kernelglass.load(models / "m")


@pytest.mark.parametrize("load", [load_iris, load_wine])
@pytest.mark.parametrize("scaler", [StandardScaler(), MinMaxScaler()], ids=str)
def test_a_trees_thresholds_tell_whether_a_scaler_is_its_own(save, models, load, scaler):
    rows, codes = load(return_X_y=True)
    raw = pickled(DecisionTreeClassifier(random_state=0).fit(rows, codes))
    scaled = pickled(DecisionTreeClassifier(random_state=0).fit(scaler.fit_transform(rows), codes))
    save({"raw.pkl": raw, "scaled.pkl": scaled, "a/model.pkl": raw, "b/model.pkl": scaled})
    save(dict.fromkeys(["scaler.pkl", "a/scaler.pkl", "b/scaler.pkl"], pickled(scaler)))
    for whole in "raw.pkl", "b":
        assert kernelglass.load(models / whole).predict(rows).predictions == codes.tolist()
    for doubtful in "scaled.pkl", "a":
        with pytest.raises(ModelFileError, match=r"scaler\.pkl"):
            kernelglass.load(models / doubtful)


def test_notes_scores_and_data_are_harmless(save, answers):
    rows, curve = FRAME.to_csv().encode(), as_json({"mean": [0.8, 0.9], "std": [0.1, 0.1]})
    files = dict.fromkeys(["train.csv", "X_scaled.csv", "pca.csv", "train_pca.csv", "preprocessed/train.csv"], rows)
    files |= dict.fromkeys(["cv_scores.json", "feature_importance.json", "scaler_comparison.json"], curve)
    files |= dict.fromkeys(["README.md", "scaler_notes.txt", "normalization.txt", "scaler.py"], b"It is not needed.")
    files |= dict.fromkeys(["old/scaler.pkl", "backup_2024/scaler.pkl", "rival/scaler.pkl", "scaler.pkl.bak"], STEP)
    files |= {"rival/svm.pkl": MODEL, "summary.csv": FRAME.describe().to_csv().encode(), "heart_scale": b"1 1:0.5\n"}
    files |= {"metrics.json": as_json({"mean": 0.9, "std": 0.1}), "mean_accuracy.txt": b"0.93", "pca_plot.png": b"PNG"}
    files |= {"learning_curve.json": curve, "shap.csv": b"feature,mean,std\nage,0.2,0.1\n", "cv_mean.txt": b"0.93"}
    files |= {"candidates.csv": b"model,mean,std\nsvm,0.9,0.1\n"}
    files |= {"config.json": as_json({"scaler": None, "min": [0, 0], "max": [9, 9]}), "features.json": as_json(COLUMNS)}
    save({"m/model.pkl": MODEL} | {f"m/{name}": content for name, content in files.items()})
    assert answers(SCALER.transform(X)) == ANSWERS.tolist()


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"m/model.pkl": WHOLE, "m/scaler.json": as_json(NUMBERS), "m/steps/scaler.pkl": STEP}, ANSWERS),
        ({"m.pkl": WHOLE, "m_scaler.pkl": STEP, "pca.pkl": pickled(PCA().fit(X))}, ANSWERS),
        ({"m.pkl": pickled(RAW), "scaler.pkl": STEP, "scaler.yaml": yaml.dump(NUMBERS).encode()}, RAW_ANSWERS),
        ({"m.pkl": MODEL, "scaler.pkl": pickled(StandardScaler().fit(X[:, :2]))}, LOGISTIC.predict(X)),
        ({"m.pkl": MODEL, "m2.pkl": MODEL, "m2_scaler.pkl": STEP, "m_pca.pkl": WHOLE}, LOGISTIC.predict(X)),
        ({"m/model.pkl": MODEL, "m/scaler.pkl": STEP, "m/2/model.pkl": WHOLE, "scaler.pkl": STEP}, ANSWERS),
    ],
    ids=names_of,
)
def test_a_step_that_the_model_has_or_cannot_have_used_is_harmless(save, answers, files, expected):
    save(files)
    assert answers() == expected.tolist()


def test_a_scaler_that_arrives_later_is_noticed(save, new_registry):
    save({"m/model.pkl": MODEL})
    before = new_registry().refresh().resolve("m")
    save({"m/preprocessing/scaler.pkl": STEP})
    after = new_registry().refresh().resolve("m")
    assert after.digest != before.digest
    assert inference.predict(after, X, None)["predictions"] == ANSWERS.tolist()


@pytest.mark.parametrize(
    ("first", "then", "serves"),
    [
        ({"m.pkl": MODEL}, {"m_scaler.pkl": STEP}, False),
        ({"m/model.pkl": MODEL}, {"m/scaler.yaml": yaml.dump(NUMBERS).encode()}, False),
        ({"m.pkl": WHOLE}, {"m.pkl": MODEL, "m_scaler.pkl": STEP}, True),
        ({"m.pkl": MODEL}, {"scaler.pkl": STEP}, False),
        ({"m.pkl": MODEL}, {"diabetes_scaler.pkl": STEP}, True),
        ({"m.pkl": MODEL, "other.pkl": MODEL}, {"scaler.pkl": STEP}, True),
        ({"m.pkl": pickled(SVC().fit(SCALER.transform(X), CODES)), "other.pkl": MODEL}, {"scaler.pkl": STEP}, False),
    ],
    ids=names_of,
)
def test_a_copy_that_turns_out_to_be_half_a_model_stops_serving(save, new_registry, first, then, serves):
    save(first)
    registry = new_registry()
    assert registry.refresh().ready
    save(then)
    (version,) = next(each["versions"] for each in registry.refresh().listing() if each["name"] == "m")
    assert "scaler" in version["error"]
    assert version["state"] == ("ready" if serves else "failed")


@pytest.fixture
def scaled_libsvm(tmp_path):
    """A model file, its range file, and LIBSVM's answers."""
    svmutil, low, high = libsvm("svmutil"), X.min(axis=0), X.max(axis=0)
    rows = (2 * (X - low) / (high - low) - 1).tolist()
    model = svmutil.svm_train(CODES.tolist(), rows, "-q")
    svmutil.svm_save_model(str(tmp_path / "saved"), model)
    ranges = "x\n-1 1\n" + "".join(f"{at + 1} {low[at]} {high[at]}\n" for at in range(len(low)))
    return (tmp_path / "saved").read_bytes(), ranges.encode(), svmutil.svm_predict([], rows, model, "-q")[0]


@pytest.mark.full
@pytest.mark.parametrize("name", ["range1", "scaling_parameters.txt", "train.scale", "prep/train.range"])
def test_a_range_file_is_known_by_its_content(save, answers, scaled_libsvm, name):
    model, ranges, expected = scaled_libsvm
    save({"m/train.model": model, f"m/{name}": ranges, "m/test.scale": b"1 1:0.5\n"})
    assert answers() == expected


@pytest.mark.full
@pytest.mark.parametrize("name", ["range", "train.range", "m.scale.txt"])
def test_a_loose_range_file_under_another_name_fails_the_model(save, run, scaled_libsvm, name):
    model, ranges, expected = scaled_libsvm
    save({"m.model": model, name: ranges})
    assert run(*advised(run("models"))).exit_code == 0
    assert kernelglass.load("models/settled").predict(X).predictions == expected
