"""Names for the features, codes and classes of a model that knew only numbers."""

import json
import shlex

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from joblib import dump
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, PowerTransformer, StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

import kernelglass
from kernelglass.cli import main
from kernelglass.errors import InvalidInputError
from tests.sweeps import crossed

_RANDOM = np.random.default_rng(0)
X = np.column_stack([_RANDOM.normal(40, 9, 80).round(1), _RANDOM.integers(2, size=80), _RANDOM.choice([1, 2, 5], 80)])
Y = ((X[:, 1] == 1) ^ (X[:, 0] > 50)).astype(int)
FEATURES = ["age", "sex", "port"]
CODES = {"sex": {"male": 0, "female": 1}, "port": {"Cork": 5, "Dover": 1, "Brest": 2}}
CLASSES = {0: "stayed", 1: "left"}  # not in alphabetical order
MEANING = {"features": FEATURES, "codes": CODES, "class_names": CLASSES}
FLAGS = ["--features", "age,sex,port", "--codes", "sex=male:0,female:1", "--codes", "port=Cork:5,Dover:1,Brest:2"]
FLAGS += ["--class-names", "1=left,0=stayed"]
PORTS = {code: name for name, code in CODES["port"].items()}
ROWS = [{"age": age, "sex": ("male", "female")[int(sex)], "port": PORTS[port]} for age, sex, port in X.tolist()]
LABELS = [CLASSES[label] for label in Y.tolist()]
STEPS = {
    "bare": list,
    "scaled": lambda: [SimpleImputer(), StandardScaler()],
    "curved": lambda: [PowerTransformer()],
    "one-hot": lambda: [
        make_column_transformer((OneHotEncoder(handle_unknown="ignore"), [1, 2]), remainder=StandardScaler())
    ],
}


def _published(estimator, folder, **options):
    return kernelglass.load(kernelglass.publish(estimator, "m", folder, **options).path)


def _import(folder, file, *flags):
    return CliRunner().invoke(main, ["import", str(file), "--name", "m", "--models", str(folder / "models"), *flags])


@crossed(
    data=[{}, {"data": X, "targets": Y}, {"data": ROWS, "targets": LABELS}],
    steps=STEPS,
    kind=[SVC, KNeighborsClassifier, DecisionTreeClassifier, LogisticRegression],
)
def test_names_get_the_answers_of_their_codes(tmp_path, kind, steps, data):
    estimator = make_pipeline(*STEPS[steps](), kind()).fit(X, Y)
    model = _published(estimator, tmp_path, **MEANING, **data)
    reply = model.predict(ROWS)
    assert reply.predictions == [CLASSES[label] for label in estimator.predict(X)]
    assert model.card["classes"] == ["stayed", "left"]
    assert sorted(model.card["features"][2]["categories"]) == ["Brest", "Cork", "Dover"]
    if kind is LogisticRegression:
        assert np.allclose(reply.probabilities, estimator.predict_proba(X))
    told = repr(model.explain(ROWS[:2], include=["features", "attributions"], counterfactual={})) + repr(model.card)
    assert not any(name in told for name in ("x0", "x1", "x2"))
    with pytest.raises(InvalidInputError, match="female"):
        model.predict({"age": 30, "sex": 1, "port": "Cork"})


def test_a_regression_takes_codes_and_no_class_names(tmp_path):
    frame = pd.DataFrame(X, columns=FEATURES)
    estimator = KernelRidge(kernel="rbf").fit(frame, X[:, 0] + Y)
    model = _published(estimator, tmp_path, codes=CODES, data=frame, baseline=frame[:3])
    assert np.allclose(model.predict(ROWS).predictions, estimator.predict(frame))
    with pytest.raises(InvalidInputError, match="no classes to name"):
        _published(estimator, tmp_path, class_names=CLASSES)


@pytest.mark.parametrize("marker", [np.nan, -1])
def test_a_coded_column_may_have_gaps(tmp_path, marker):
    gappy = X.copy()
    gappy[::7, 1] = marker
    estimator = make_pipeline(SimpleImputer(missing_values=marker), LogisticRegression()).fit(gappy, Y)
    model = _published(estimator, tmp_path, **MEANING, data=gappy)
    assert np.allclose(model.predict(ROWS[0] | {"sex": None}).probabilities, estimator.predict_proba(gappy[:1]))


def test_a_path_and_a_counterfactual_speak_of_categories(tmp_path):
    model = _published(DecisionTreeClassifier().fit(X, X[:, 1].astype(int)), tmp_path, **MEANING)
    told = repr(model.explain({"age": 30, "sex": "male", "port": "Cork"}, counterfactual={}).to_dict())
    assert "['male']" in told
    assert "'female'" in told


@pytest.mark.parametrize("positive", ["stayed", "0"])
@pytest.mark.parametrize("in_names", [True, False])
def test_import_with_data_and_a_threshold(tmp_path, positive, in_names):
    estimator = make_pipeline(StandardScaler(), LogisticRegression()).fit(X, Y)
    dump(estimator, tmp_path / "m.pkl")
    table = pd.DataFrame(ROWS if in_names else X, columns=FEATURES).assign(y=LABELS if in_names else Y, note="a")
    table.to_csv(tmp_path / "d.csv", index=False)
    flags = ["--data", str(tmp_path / "d.csv"), "--target", "y", "--threshold", "0.8", "--positive", positive]
    result = _import(tmp_path, tmp_path / "m.pkl", *FLAGS, *flags)
    assert 'does not use them: "note".' in result.output
    expected = np.where(estimator.predict_proba(X)[:, 0] >= 0.8, "stayed", "left").tolist()
    assert kernelglass.load(tmp_path / "models/m").predict(ROWS).predictions == expected


def test_a_version_with_rows_can_be_given_names_later(tmp_path):
    estimator = KNeighborsClassifier(1).fit(X, Y)
    assert _import(tmp_path, kernelglass.publish(estimator, "old", tmp_path, data=X).path, *FLAGS).exit_code == 0
    model = kernelglass.load(tmp_path / "models/m")
    assert model.predict(ROWS).predictions == LABELS
    assert model.card["example"] in ROWS


@pytest.mark.parametrize("extra", [0, 1])
def test_a_libsvm_model_may_have_more_features_than_its_file_shows(tmp_path, extra):
    header = "svm_type c_svc\nkernel_type rbf\ngamma 0.5\nnr_class 2\ntotal_sv 2\nrho 0\nlabel 1 0\nnr_sv 1 1\nSV\n"
    (tmp_path / "m.model").write_text(header + "1 1:1 2:1\n-1 1:3\n")
    flags = ["--features", "age,sex" + ",more" * extra, "--codes", "sex=female:1,male:0", "--first-index", "1"]
    assert _import(tmp_path, tmp_path / "m.model", *flags, "--class-names", "0=no,1=yes").exit_code == 0
    reply = kernelglass.load(tmp_path / "models/m").predict([[1, "female", 1][: 2 + extra]])
    assert reply.predictions == ["yes"]
    assert np.allclose(reply.scores, np.exp(-0.5 * extra) - np.exp(-0.5 * (5 + extra)))


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--features a,b", "takes 3 features, and 2 are named"),
        ("--features a,b,a", 'two features are called "a"'),
        ("--features a,,c", "name of feature 2"),
        ("--codes sex=male:0,female:1", "--features"),
        ("--codes x1=0:male", "value first"),
        ("--codes x1", "column with its codes"),
        ("--codes x1=a:0,a:1", "two codes"),
        ("--codes x0=male:0,female:1", "fitted on values from"),
        ("--class-names died,lived", "class with its name"),
        ("--class-names 0=died", "leave out 1"),
        ("--class-names 1=died,2=lived", "no class of the model"),
        ("--class-names 0=a,1=a", "two classes"),
    ],
)
def test_bad_values_publish_nothing(tmp_path, flags, message):
    dump(SVC().fit(X, Y), tmp_path / "m.pkl")
    result = _import(tmp_path, tmp_path / "m.pkl", *flags.split())
    assert result.exit_code != 0
    assert message in result.output
    assert not (tmp_path / "models").exists()


def test_errors_point_to_the_flags(tmp_path):
    model = _published(SVC().fit(X, Y), tmp_path)
    with pytest.raises(InvalidInputError, match="--features"):
        model.predict(ROWS[0])
    with pytest.raises(InvalidInputError, match="--codes x1=male:CODE"):
        model.predict([30, "male", 1])
    (tmp_path / "d.csv").write_text("x0,x1,x2\n30,male,1\n")
    result = CliRunner().invoke(main, ["predict", "m", str(tmp_path / "d.csv"), "--models", str(tmp_path)])
    assert "--codes x1=male:CODE" in result.output


def test_publish_names_the_columns_that_it_does_not_store(tmp_path, caplog):
    frame = pd.DataFrame(X, columns=FEATURES)
    estimator = make_pipeline(make_column_transformer((StandardScaler(), ["age", "sex"])), SVC()).fit(frame, Y)
    data = frame.assign(name="Ann", number=range(len(X)))
    kernelglass.publish(estimator, "m", tmp_path, data=data, ids=data["number"])
    assert 'does not use them: "name", "port".' in caplog.text


@pytest.mark.parametrize("names", [CLASSES, {0: "yes", 1: "no"}])
def test_evaluate_reads_a_class_by_its_code_or_its_name(tmp_path, names):
    estimator = SVC(kernel="linear").fit(X, Y)
    kernelglass.publish(estimator, "m", tmp_path, features=FEATURES, class_names=names)
    kernelglass.publish(estimator, "bare", tmp_path, features=FEATURES)
    for model, other, labels in ("m", "bare", Y), ("m", "bare", [names[y].upper() for y in Y]), ("bare", "m", Y):
        pd.DataFrame(X, columns=FEATURES).assign(y=labels).to_csv(tmp_path / "d.csv", index=False)
        words = [
            "evaluate",
            model,
            str(tmp_path / "d.csv"),
            "--target",
            "y",
            "--against",
            str(tmp_path / other),
            "--json",
        ]
        report = json.loads(CliRunner().invoke(main, [*words, "--models", str(tmp_path)]).stdout)
        assert report["accuracy"] == pytest.approx(estimator.score(X, Y))
        assert report["against"]["changed"] == 0


def test_a_suggested_command_keeps_the_names_and_the_data(tmp_path):
    dump({"a": SVC().fit(X, Y), "b": SVC(C=9).fit(X, Y)}, tmp_path / "m.pkl")
    rows = pd.DataFrame(X, columns=FEATURES).assign(id=[f"r{n}" for n in range(len(X))])
    rows.loc[len(X)] = [*X.sum(axis=0), "Total"]
    rows.to_csv(tmp_path / "d.csv", index=False)
    flags = [*FLAGS[:-1], '"1=left, for good",0=stayed', "--data", str(tmp_path / "d.csv")]
    refusal = _import(tmp_path, tmp_path / "m.pkl", *flags).output
    suggested = shlex.split(refusal.partition("--name NAME")[2])
    result = _import(tmp_path, tmp_path / "m.pkl", *suggested)
    assert "with 80 training rows" in result.output
    assert "Line 82 sums up other rows" in result.output
    model = kernelglass.load(tmp_path / "models" / "m")
    assert set(model.predict(ROWS).predictions) <= {"stayed", "left, for good"}
