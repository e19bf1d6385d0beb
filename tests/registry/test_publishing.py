"""Publishing: the check against the live estimator, numbering, and real processes that race or are killed."""

import os
import shutil
import signal
import stat
import subprocess
import sys

import joblib
import numpy as np
import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.decomposition import PCA
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor, RadiusNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.svm import SVC, SVR, OneClassSVM

import kernelglass
from kernelglass.errors import SettingsError, UnsupportedModelError
from kernelglass.formats.native import read_native
from scripts.build_demos import fit_table
from tests.oracles import assert_same_answers, blobs, penguins

X, Y, QUERIES = blobs()
SVM = SVC().fit(X, Y)
PRELUDE = """
import os, signal, sys
from pathlib import Path
from kernelglass.formats import read_model
from kernelglass.publishing.versions import write_version
model, models = read_model(Path(sys.argv[1])), Path(sys.argv[2])
"""
RACE = """
print(flush=True)
input()
for _ in range(15):
    print(write_version(model, "m", models).version)
"""
# One process for each thing that publishing does to the file system, killed just before it.
KILL = """
def die_in_time(event, arguments):
    global left
    if event in ("open", "os.mkdir", "os.chmod", "os.rename") and (left := left - 1) < 0:
        os.kill(os.getpid(), signal.SIGKILL)

for steps in range(1000):
    if (child := os.fork()) == 0:
        left = steps
        sys.addaudithook(die_in_time)
        write_version(model, "m", models)
        os._exit(0)
    print(status := os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
    if status >= 0:
        break
"""


@pytest.fixture
def command(tmp_path):
    joblib.dump(SVM, tmp_path / "svm.joblib")
    return lambda script: [sys.executable, "-c", PRELUDE + script, tmp_path / "svm.joblib", tmp_path / "models"]


def whole_versions(folder):
    versions = sorted(int(path.name) for path in folder.iterdir() if not path.name.startswith("."))
    for version in versions:
        assert read_native(folder / str(version)).classes == (0, 1, 2)
    return versions


@pytest.mark.full
def test_racing_publishers_each_get_their_own_version(command, tmp_path):
    racers = [subprocess.Popen(command(RACE), stdin=subprocess.PIPE, stdout=subprocess.PIPE) for _ in range(3)]
    for racer in racers:
        racer.stdout.readline()
    for racer in racers:
        racer.stdin.write(b"\n")
        racer.stdin.flush()
    claimed = sorted(int(line) for racer in racers for line in racer.communicate(timeout=120)[0].split())
    assert claimed == whole_versions(tmp_path / "models" / "m") == list(range(1, 46))


@pytest.mark.full
def test_killed_at_any_step_it_leaves_whole_versions_only(command, tmp_path):
    *killed, last = map(int, subprocess.run(command(KILL), capture_output=True, check=True).stdout.split())
    assert (set(killed), last) == ({-signal.SIGKILL}, 0)
    folder = tmp_path / "models" / "m"
    versions, drafts = whole_versions(folder), list(folder.glob(".*"))
    assert len(drafts) > 20
    for draft in drafts[1:]:
        os.utime(draft, (0, 0))
    assert kernelglass.publish(SVM, "m", folder.parent).version == len(versions) + 1
    assert list(folder.glob(".*")) == drafts[:1]


@pytest.mark.parametrize(("file", "expected"), [("m.joblib", 2), ("m/model.joblib", 2), ("m/7/model.joblib", 8)])
def test_the_version_follows_whatever_is_there(tmp_path, file, expected):
    (tmp_path / file).parent.mkdir(parents=True, exist_ok=True)
    joblib.dump(KNeighborsClassifier().fit(X, Y), tmp_path / file)
    published = kernelglass.publish(SVM, "m", tmp_path)
    assert (published.name, published.version, published.path) == ("m", expected, tmp_path / "m" / str(expected))
    assert_same_answers(kernelglass.load(tmp_path / "m"), SVM, QUERIES)


@pytest.mark.parametrize("deleted", ["m/2", "m"])
def test_a_deleted_versions_number_is_not_given_again(tmp_path, deleted):
    for _ in range(2):
        kernelglass.publish(SVM, "m", tmp_path)
    shutil.rmtree(tmp_path / deleted)
    assert [kernelglass.publish(SVM, name, tmp_path).version for name in ("m", "other")] == [3, 1]


def test_a_number_that_cannot_be_noted_is_still_published(tmp_path):
    (tmp_path / ".versions").touch()
    with pytest.warns(UserWarning, match="may be given again"):
        assert kernelglass.publish(SVM, "m", tmp_path).path.is_dir()


@pytest.mark.parametrize("umask", [0o077, 0o027, 0o022, 0o002], ids=oct)
def test_all_that_is_written_follows_the_umask(tmp_path, umask):
    before = os.umask(umask)
    try:
        kernelglass.publish(SVM, "m", tmp_path / "models")
    finally:
        os.umask(before)
    modes = {(path.is_dir(), stat.S_IMODE(path.stat().st_mode) & 0o777) for path in tmp_path.rglob("*")}
    assert modes == {(True, 0o777 & ~umask), (False, 0o666 & ~umask)}


@pytest.mark.parametrize("name", ["", ".m", "../m", "a/b", "a b", "m\n", "m.joblib", "m.toml", "m" * 61, None])
def test_bad_names_are_refused(tmp_path, name):
    with pytest.raises(SettingsError, match="cannot name a model"):
        kernelglass.publish(SVM, name, tmp_path / "models")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("with_data", [False, True])
@pytest.mark.parametrize(
    ("estimator", "rows"),
    [
        (SVC(decision_function_shape="ovo"), X),
        (SVC(kernel="poly"), X),
        (OneClassSVM(), X),
        (SVR(epsilon=50), X),
        (CalibratedClassifierCV(make_pipeline(StandardScaler(), SVC())), X),
        (make_pipeline(StandardScaler(), PCA(2), SVR()), X.astype(np.float32)),
        (KNeighborsClassifier(4, algorithm="kd_tree"), X.round()),
        (KNeighborsRegressor(weights="distance", algorithm="brute"), X + np.array([1.7e9, 0, 0, 0, 0])),
        (RadiusNeighborsClassifier(2), X.round()),
    ],
)
def test_ties_and_rounding_are_no_mismatch(tmp_path, estimator, rows, with_data):
    assert kernelglass.publish(estimator.fit(rows, Y), "m", tmp_path, rows if with_data else None).version == 1


def test_a_table_pipeline_is_checked_without_data(tmp_path):
    table, species = penguins()
    pipeline = fit_table(SVC(), table, species)
    assert_same_answers(kernelglass.load(kernelglass.publish(pipeline, "m", tmp_path).path), pipeline, table[:40])


@pytest.mark.parametrize("data", [None, X])
@pytest.mark.parametrize(
    ("kind", "method"), [(SVC, "decision_function"), (SVR, "predict"), (KNeighborsClassifier, "predict")]
)
def test_an_estimator_that_answers_otherwise_is_not_published(tmp_path, monkeypatch, kind, method, data):
    estimator, original = kind().fit(X, Y), getattr(kind, method)
    monkeypatch.setattr(kind, method, lambda self, rows: original(self, rows * 1.2))
    with pytest.raises(UnsupportedModelError, match=f"does not answer as this estimator.*{method} gives"):
        kernelglass.publish(estimator, "m", tmp_path, data)
    assert not list(tmp_path.iterdir())


def test_a_lambda_gets_advice(tmp_path):
    with pytest.raises(UnsupportedModelError, match="code of your own"):
        kernelglass.publish(make_pipeline(FunctionTransformer(lambda rows: rows), SVC()).fit(X, Y), "m", tmp_path)
