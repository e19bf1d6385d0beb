"""Pieces that are copied one at a time never answer as half a model."""

import shutil
from types import SimpleNamespace

import joblib
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from sklearn.datasets import load_wine
from sklearn.decomposition import PCA
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import LabelEncoder, MinMaxScaler, StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

import kernelglass
from kernelglass.cli import main
from kernelglass.errors import NotReadyError
from kernelglass.service import inference
from tests.registry.folders import put

ROWS, CODES = load_wine(return_X_y=True)
ROWS, CODES = ROWS[::3], CODES[::3]
NAMES = np.array(["barolo", "grignolino", "barbera"])


def pieces(scaler, targets=CODES):
    return {"model": LogisticRegression().fit(scaler.fit_transform(ROWS), targets), "scaler": scaler}


OLD, NEW = pieces(StandardScaler()), pieces(MinMaxScaler())
PIPELINE = make_pipeline(StandardScaler(), LogisticRegression(C=0.1)).fit(ROWS, CODES)


def save(folder, **things):
    folder.mkdir(parents=True, exist_ok=True)
    for name, thing in things.items():
        joblib.dump(thing, folder / f"{name}.pkl")


def answers_as(worker, model, scaler=None):
    found = inference.predict(worker.refresh().resolve("m"), ROWS.tolist(), None)["probabilities"]
    return np.allclose(found, model.predict_proba(scaler.transform(ROWS) if scaler else ROWS))


def default_of(worker):
    return worker.refresh().resolve("m").version


def waiting(worker):
    return " ".join(entry.get("waiting", "") for entry in worker.refresh().listing()[0]["versions"]).strip()


@pytest.fixture
def clock():
    return SimpleNamespace(now=0.0)


@pytest.fixture
def new_worker(new_registry, clock):
    def make():
        worker = new_registry(clock=lambda: clock.now)
        worker.refresh()
        return worker

    return make


def test_a_version_without_its_scaler_waits_everywhere(models, new_worker, new_registry, clock, caplog, tmp_path):
    save(models / "m/1", **OLD)
    worker = new_worker()
    save(models / "m/2", model=NEW["model"])
    save(models / "m/3", model=NEW["model"])
    for clock.now in 0, 1000:
        for each in worker, new_registry():
            assert answers_as(each, **OLD)
            assert waiting(each).count("no scaler, which version 1 has") == 2
    assert 'Version 2 of model "m" is waiting: it has no scaler' in caplog.text
    with pytest.warns(UserWarning, match="no scaler"):
        assert kernelglass.load(models / "m").predict(ROWS).version == 1
    listed = CliRunner().invoke(main, ["models", "--models", str(models), "--cache-dir", str(tmp_path / "cache")])
    assert "m, version 3 is waiting: it has no scaler" in listed.output
    assert listed.exit_code == 0

    save(models / "m/2", scaler=NEW["scaler"])
    assert answers_as(worker, **NEW)
    put(models / "m.toml", b"default_version = 3")
    assert default_of(worker) == kernelglass.load(models / "m").predict(ROWS).version == 3
    assert not waiting(worker)


def test_a_tree_of_raw_values_waits_for_no_scaler(models, new_registry):
    save(models / "m/1", **OLD)
    save(models / "m/2", model=DecisionTreeClassifier(random_state=0).fit(OLD["scaler"].transform(ROWS), CODES))
    assert default_of(new_registry()) == 1
    save(models / "m/3", model=DecisionTreeClassifier(random_state=0).fit(ROWS, CODES))
    assert default_of(new_registry()) == 3


def every_kind():
    frame = pd.DataFrame(ROWS[:, :3], columns=["a", "b", "c"])
    labels, imputer, scaler, pca = LabelEncoder().fit(NAMES), SimpleImputer().fit(ROWS), OLD["scaler"], PCA(4)
    projected = LogisticRegression().fit(pca.fit_transform(scaler.transform(ROWS)), CODES)
    targets = StandardScaler().fit(ROWS[:, 4:5])
    ridge = Ridge().fit(ROWS[:, :3], targets.transform(ROWS[:, 4:5]).ravel())
    colours = LabelEncoder().fit(["red", "white"])
    coloured = SVC().fit(frame.assign(colour=CODES % 2), CODES)
    return [
        (OLD | {"y_encoder": labels}, "y_encoder", "label encoder"),
        (OLD | {"imputer": imputer}, "imputer", "imputer"),
        ({"model": projected, "scaler": scaler, "pca": pca}, "scaler", "scaler"),
        ({"model": ridge, "y_scaler": targets}, "y_scaler", "target scaler"),
        ({"model": coloured, "colour_encoder": colours}, "colour_encoder", "encoder for a column"),
        ({"model": ridge, "columns": ["a", "b", "c"]}, "columns", "list of columns"),
        ({"model": OLD["model"], "steps": make_pipeline(imputer, scaler)}, "steps", "preprocessor"),
    ]


@pytest.mark.parametrize(("whole", "late", "kind"), every_kind())
def test_every_kind_of_piece_is_waited_for(models, new_registry, whole, late, kind):
    save(models / "m/1", **whole)
    save(models / "m/2", **{name: thing for name, thing in whole.items() if name != late})
    registry = new_registry()
    assert default_of(registry) == 1
    assert f"it has no {kind}," in waiting(registry)
    save(models / "m/2", **{late: whole[late]})
    assert default_of(registry) == 2


def test_a_libsvm_model_waits_for_its_range_file(models, new_registry):
    text = b"svm_type c_svc\nkernel_type rbf\ngamma 1\nnr_class 2\ntotal_sv 2\nrho 0\nlabel 1 0\nnr_sv 1 1\nSV\n"
    for version in "12":
        put(models / f"m/{version}/model.libsvm", text + b"1 1:1\n-1 1:-1\n")
    put(models / "m/1/model.range", b"x\n-1 1\n1 0 10\n")
    registry = new_registry()
    assert default_of(registry) == 1
    shutil.copy(models / "m/1/model.range", models / "m/2")
    assert default_of(registry) == 2
    put(models / "m/2/model.range", b"x\n-1 1\n1 0 20\n")
    assert "model.range changed and model.libsvm did not" in waiting(registry)


@pytest.mark.parametrize("whole", [NEW, {"model": PIPELINE}, {"model": NEW}, None])
def test_a_whole_version_does_not_wait(models, new_worker, whole):
    save(models / "m/1", **OLD)
    worker = new_worker()
    if whole is None:
        kernelglass.publish(SVC().fit(ROWS, CODES), "m", models)
    else:
        save(models / "m/2", **whole)
    assert default_of(worker) == kernelglass.load(models / "m").predict(ROWS).version == 2
    assert not waiting(worker)


@pytest.mark.parametrize(("first", "second"), [("model", "scaler"), ("scaler", "model")])
def test_the_last_whole_model_serves_until_every_piece_is_rewritten(models, new_worker, clock, first, second):
    save(models / "m", **OLD, scores={"accuracy": 0.9})
    worker = new_worker()
    save(models / "m", **{first: NEW[first]})
    for clock.now in 100, 159:
        assert answers_as(worker, **OLD)
        assert f"{first}.pkl changed and {second}.pkl did not" in waiting(worker)
    save(models / "m", **{second: NEW[second]})
    assert answers_as(worker, **NEW)
    assert not waiting(worker)


def test_one_changed_piece_serves_after_a_quiet_minute(models, new_worker, clock):
    save(models / "m", **OLD)
    worker = new_worker()
    for clock.now in 0, 50:
        save(models / "m", model=PIPELINE[-1])
        assert answers_as(worker, **OLD)
    clock.now = 109
    assert answers_as(worker, **OLD)
    clock.now = 110
    assert answers_as(worker, PIPELINE)


def test_a_piece_that_is_rewritten_as_it_was_counts_as_written(models, new_worker):
    save(models / "m", **OLD)
    worker = new_worker()
    save(models / "m", scaler=OLD["scaler"])
    assert not waiting(worker)
    save(models / "m", model=PIPELINE[-1])
    assert answers_as(worker, PIPELINE)


def test_a_pipeline_does_not_wait_for_a_file_that_it_does_not_use(models, new_worker):
    save(models / "m", model=make_pipeline(NEW["scaler"], NEW["model"]))
    joblib.dump(OLD["model"], models / "m/earlier.bin")
    worker = new_worker()
    save(models / "m", model=PIPELINE)
    assert answers_as(worker, PIPELINE)


def test_a_removed_piece_is_waited_for_unless_a_pipeline_takes_its_place(models, new_worker):
    save(models / "m", **OLD)
    worker = new_worker()
    (models / "m/scaler.pkl").unlink()
    save(models / "m", model=NEW["model"])
    assert answers_as(worker, **OLD)
    assert "no longer has its scaler" in waiting(worker)
    save(models / "m", model=PIPELINE)
    assert answers_as(worker, PIPELINE)


@pytest.mark.parametrize("scaler_comes", [True, False])
def test_a_new_name_with_a_bare_estimator_waits_ten_quiet_seconds(models, new_worker, clock, scaler_comes):
    worker = new_worker()
    save(models / "m", model=OLD["model"])
    for clock.now in 0, 9.9:
        with pytest.raises(NotReadyError, match="quiet for 10 seconds"):
            default_of(worker)
        assert "a scaler or another piece" in waiting(worker)
    if scaler_comes:
        save(models / "m", scaler=OLD["scaler"])
        assert answers_as(worker, **OLD)
    else:
        clock.now = 10
        assert default_of(worker) == 1


def test_a_single_file_a_pipeline_and_a_bare_successor_serve_at_once(models, new_worker):
    save(models / "m/1", model=OLD["model"])
    worker = new_worker()
    save(models, single=OLD["model"])
    save(models / "chained", model=PIPELINE)
    save(models / "m/2", model=NEW["model"])
    assert default_of(worker) == 2
    assert [model.default.state for model in worker.snapshot.models.values()] == ["ready"] * 3


@pytest.mark.parametrize(("before", "is_removed"), [({"model": PIPELINE}, False), (OLD, True)])
def test_a_bare_estimator_does_not_follow_a_scaled_model_at_once(models, new_worker, before, is_removed):
    save(models / "m/1", **before)
    worker = new_worker()
    if is_removed:
        shutil.rmtree(models / "m/1")
    save(models / "m/2", model=NEW["model"])
    assert default_of(worker) == default_of(worker) == 1
    save(models / "m/2", scaler=NEW["scaler"])
    assert answers_as(worker, **NEW)
    assert (1 in worker.snapshot.models["m"].versions) != is_removed


def test_a_starting_server_never_answers_with_the_half_version(models, new_watcher):
    save(models / "m/1", **OLD)
    save(models / "m/2", model=NEW["model"])
    watcher = new_watcher()
    assert watcher.until(lambda: watcher.snapshot.choose("m")).version == 1


def test_a_wait_ends_although_the_folder_is_at_rest(models, new_watcher):
    watcher = new_watcher()
    watcher.run(1)
    save(models / "m", model=OLD["model"])
    watcher.run(9)
    assert watcher.snapshot.models["m"].default.waiting
    watcher.run(3)
    assert watcher.snapshot.ready


def test_the_command_says_what_a_running_server_waits_for(models, new_registry, tmp_path):
    save(models / "m", **OLD)
    server = new_registry(start=True)
    server.refresh()
    save(models / "m", model=NEW["model"])
    command = ["models", "--models", str(models), "--cache-dir", str(tmp_path / "cache")]
    assert answers_as(server, **OLD)
    assert "running server: model.pkl changed" in CliRunner().invoke(main, command).output
