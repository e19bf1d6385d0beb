import gzip
import hashlib
import io
import os
import pickle
import subprocess
import sys
import time
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from sklearn.calibration import CalibratedClassifierCV
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.multiclass import OneVsRestClassifier
from sklearn.neighbors import KNeighborsClassifier, RadiusNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC, SVR, OneClassSVM

from kernelglass.cli import main
from kernelglass.offline.scoring import in_order
from kernelglass.offline.scoring.scoring import free_names
from scripts.build_demos import fit_table
from tests.oracles import penguins
from tests.servers import PATIENCE_SECONDS

TABLE, SPECIES = penguins()
CLEAN = TABLE.assign(tag=[f"{row:04}" for row in range(len(TABLE))]).to_csv(index=False)
MODELS = {
    "svm": fit_table(SVC(), TABLE, SPECIES),
    "binary": fit_table(SVC(), TABLE, SPECIES == "Adelie"),
    "rest": fit_table(OneVsRestClassifier(SVC()), TABLE, SPECIES),
    "calibrated": fit_table(CalibratedClassifierCV(SVC(), cv=2), TABLE, SPECIES),
    "knn": fit_table(KNeighborsClassifier(weights="distance"), TABLE, SPECIES),
    "regression": fit_table(SVR(), TABLE, np.arange(344.0)),
    "novelty": fit_table(OneClassSVM(), TABLE, None),
    "text": make_pipeline(TfidfVectorizer(), SVC()).fit(["cheap pills", "lunch today"], ["=spam", "hám"]),
    "radius": RadiusNeighborsClassifier(1).fit(pd.DataFrame({"a": [0.0, 5.0], "b": [0.0, 5.0]}), ["low", "high"]),
}


@pytest.fixture(scope="module")
def registry(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    for name, estimator in MODELS.items():
        joblib.dump(estimator, folder / f"{name}.joblib")
    for version, name in enumerate(("binary", "svm"), 1):
        (folder / "two" / str(version)).mkdir(parents=True)
        joblib.dump(MODELS[name], folder / "two" / str(version) / "model.joblib")
    return ["--models", str(folder), "--cache-dir", str(tmp_path_factory.mktemp("cache"))]


@pytest.fixture
def run(registry, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def predict(name, text, *flags):
        Path("in.csv").write_text(text, encoding="utf-8")
        return CliRunner().invoke(main, ["predict", name, "in.csv", *registry, *flags], catch_exceptions=False)

    return predict


def frame(text, **options):
    return pd.read_csv(io.StringIO(text), **options)


@pytest.mark.parametrize("name", ["svm", "binary", "rest", "calibrated", "knn", "regression", "novelty"])
def test_the_input_is_kept_and_the_answers_are_scikit_learns(run, name):
    output, estimator = run(name, CLEAN).stdout, MODELS[name]
    assert all(new.startswith(old + ",") for old, new in zip(CLEAN.splitlines(), output.splitlines(), strict=True))
    expected = pd.DataFrame({"prediction": estimator.predict(TABLE)})
    for method, heading in (("decision_function", "score"), ("predict_proba", "probability")):
        if hasattr(estimator, method):
            values = getattr(estimator, method)(TABLE)
            expected[heading if values.ndim == 1 else [f"{heading}_{c}" for c in estimator.classes_]] = values
    pd.testing.assert_frame_equal(
        frame(output).loc[:, "prediction":].drop(columns="warnings"), expected, rtol=0, atol=1e-6
    )


def test_a_version_can_be_chosen(run):
    assert set(frame(run("two", CLEAN).stdout).prediction) == set(SPECIES)
    assert set(frame(run("two", CLEAN, "--version", "1").stdout).prediction) == {True, False}
    assert "Its versions: 1, 2" in run("two", CLEAN, "--version", "3").stderr


def test_semicolons_and_decimal_commas_are_kept(run):
    output = run("svm", TABLE.to_csv(sep=";", decimal=",")).stdout
    assert output.startswith(";island;")
    assert "." not in output
    scores = frame(output, sep=";", decimal=",").filter(like="score")
    assert scores.to_numpy() == pytest.approx(MODELS["svm"].decision_function(TABLE))


def test_a_file_can_be_scored_in_place_twice(run):
    run("svm", CLEAN, "-o", "in.csv")
    Path("in.csv").chmod(0o600)
    result = run("svm", Path("in.csv").read_text(), "-o", "in.csv")
    assert 'the new one is "prediction_2"' in result.stderr
    table = pd.read_csv("in.csv")
    assert table.prediction.tolist() == table.prediction_2.tolist() == MODELS["svm"].predict(TABLE).tolist()
    assert (os.listdir(), Path("in.csv").stat().st_mode & 0o777) == (["in.csv"], 0o600)


def test_each_row_is_marked_with_its_warnings(run):
    rows = TABLE.dropna().head(4).reset_index(drop=True).astype({"island": object, "sex": object})
    rows.loc[[1, 3], "sex"] = None
    rows.loc[[2, 3], "island"] = "Atlantis"
    scored = frame(run("svm", rows.to_csv(index=False) + "ragged\n", "--keep-going").stdout, keep_default_na=False)
    assert list(scored)[-2:] == ["error", "warnings"]
    assert scored.warnings.tolist() == ["", "imputed", "unknown_category", "imputed unknown_category", ""]


def test_a_name_that_ends_in_gz_is_compressed(run):
    text = CLEAN.replace(",0250\n", ",é\n")
    assert run("svm", text, "-o", "out.csv.gz").exit_code == 0
    assert gzip.decompress(Path("out.csv.gz").read_bytes()).decode() == run("svm", text).stdout


def test_a_total_is_named_and_not_lost_by_scoring_in_place(run):
    text = "tag,a,b\n" + "x,5,5\ny,0.5,0\n" * 3 + "Total,16.5,15\n"
    assert "Line 8 sums up other rows" in run("radius", text, "-o", "out.csv").stderr
    assert "would lose that" in run("radius", text, "-o", "in.csv").stderr
    assert Path("in.csv").read_text() == text
    assert run("radius", text, "-o", "in.csv", "--force").exit_code == 0


def test_new_names_avoid_the_input_and_each_other():
    assert free_names(["score_a", "score_a_2"], ["Score A"]) == ["score_a_3", "score_a_2"]


def test_formulas_stay_text_and_accents_get_a_mark(run):
    run("text", "text,@note\ncheap pills,-1.5\nlunch today,=A1\n", "-o", "out.csv")
    lines = [line.rsplit(",", 2)[0] for line in Path("out.csv").read_text(encoding="utf-8").splitlines()]
    assert lines == ["\ufefftext,'@note,prediction", "cheap pills,-1.5,'=spam", "lunch today,'=A1,hám"]


def test_a_late_accent_gets_its_mark_too(run):
    """Megabytes have been written by then, and must all move."""
    text = "a,b,note\n" + "".join(f"0,0,{row:0>1000}\n" for row in range(3000)) + "5,5,é\n"
    run("radius", text, "-o", "out.csv", "--workers", "1")
    assert Path("out.csv").read_text(encoding="utf-8") == "\ufeff" + run("radius", text, "--workers", "1").stdout


BAD = "a,b\n0,0\nten,0\n\n5,5,extra\n2.5,2.5\n,0\n5,5\n"


def test_bad_rows_are_named_and_nothing_is_written(run):
    Path("out.csv").write_text("earlier")
    result = run("radius", BAD, "-o", "out.csv", "--force")
    assert result.exit_code == 1
    for place in ('line 3, column "a": expected a number', "line 5: expected 2", "line 6: no training", "line 7, col"):
        assert place in result.stderr
    assert (Path("out.csv").read_text(), sorted(os.listdir())) == ("earlier", ["in.csv", "out.csv"])


def test_keep_going_marks_bad_rows(run):
    result = run("radius", BAD, "--keep-going")
    table = frame(result.stdout, keep_default_na=False)
    assert (result.exit_code, table.prediction.tolist()) == (0, ["low", "", "", "", "", "high"])
    assert [error[:6] for error in table.error] == ["", "line 3", "line 5", "line 6", "line 7", ""]
    assert table.error[2].endswith("Further cells: extra")
    assert "no answer for 4 of 6 rows" in result.stderr
    assert run("radius", "a,b\nx,y\n", "--keep-going").stdout.splitlines()[1].startswith("x,y,,,,")


def test_a_header_alone_gives_a_header(run):
    assert run("radius", "a,b\n").stdout == "a,b,prediction,probability_high,probability_low,warnings\n"


@pytest.mark.parametrize(
    ("output", "message"),
    [("no/out.csv", "Cannot write no/out.csv"), ("o.xlsx", "is CSV"), ("o.json.gz", "is CSV"), ("o.csv.xz", "not .xz")],
)
def test_an_impossible_output_is_refused(run, output, message):
    assert message in run("svm", CLEAN, "-o", output).stderr


def test_workers_keep_the_order_and_the_warnings_add_up(run):
    many = pd.concat([TABLE] * 30)
    result = run("svm", many.to_csv(index=False) + "ragged\n", "--workers", "2", "--keep-going")
    assert frame(result.stdout).prediction[:-1].tolist() == MODELS["svm"].predict(many).tolist()
    assert 'imputed in "sex", 330 rows, first on line 5' in result.stderr
    assert f"First: line {len(many) + 2}" in result.stderr


@pytest.mark.parametrize("name", ["svm", "calibrated", "knn", "text"])
def test_the_scorer_survives_pickling_after_use(run, monkeypatch, name):
    def by_copies(function, chunks, workers):
        for chunk in chunks:
            function(chunk)
            yield pickle.loads(pickle.dumps(function))(chunk)

    monkeypatch.setattr(in_order, "map_on_cores", by_copies)
    instances = ["cheap lunch today", "cheap pills"] if name == "text" else TABLE
    output = run(name, "text\ncheap lunch today\ncheap pills\n" if name == "text" else CLEAN).stdout
    assert frame(output).prediction.str.lstrip("'").tolist() == MODELS[name].predict(instances).tolist()


def start(registry, *arguments):
    command = [sys.executable, "-m", "kernelglass", "predict", "svm", *arguments, *registry, "--workers", "2"]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE)


def test_a_closed_pipe_is_quiet(registry, tmp_path):
    pd.concat([TABLE] * 80).to_csv(tmp_path / "long.csv", index=False)
    with start(registry, str(tmp_path / "long.csv")) as process:
        for _ in range(9000):
            process.stdout.readline()
        process.stdout.close()
        assert process.stderr.read() == b""


def test_a_stopped_run_leaves_nothing(registry, tmp_path):
    with start(registry, "-", "-o", str(tmp_path / "out.csv")) as process:
        process.stdin.write(pd.concat([TABLE] * 40).to_csv(index=False).encode())
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not os.listdir(tmp_path):
            assert time.monotonic() < deadline
            time.sleep(0.02)
        process.terminate()
        assert process.wait(PATIENCE_SECONDS) != 0
    assert os.listdir(tmp_path) == []


def test_the_version_and_digest_are_reported_and_can_be_columns(run, registry):
    digest = "sha256:" + hashlib.sha256(Path(registry[1], "two/2/model.joblib").read_bytes()).hexdigest()
    result = run("two", CLEAN + "Dream,x\n", "--with-version", "--keep-going")
    assert f"version 2 of two. Its digest is {digest}." in result.stderr
    scored = pd.read_csv(io.StringIO(result.stdout), dtype=str, keep_default_na=False)
    assert scored[["model_version", "model_digest"]].to_numpy().tolist() == [["2", digest]] * 344 + [["", ""]]
