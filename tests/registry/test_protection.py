"""What a model hides stays hidden through stalled copies, renamed features and replaced workers."""

import io
import logging
import shutil
from dataclasses import replace
from types import SimpleNamespace

import joblib
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from sklearn.neighbors import KNeighborsClassifier

import kernelglass
from kernelglass.cli import main
from kernelglass.registry import ModelSettings, open_path
from kernelglass.registry.feature_names import fitted_to
from kernelglass.registry.outline import Outline
from kernelglass.service import inference
from tests.registry.folders import put

STRICT = b'explain = false\nredact = ["x0", "x1"]'
ROWS = np.random.default_rng(0).uniform(1000, 2000, (20, 2)).round(3)


@pytest.fixture
def clock():
    return SimpleNamespace(now=0.0)


@pytest.fixture
def new_worker(models, new_registry, clock):
    put(models / "a.joblib")
    put(models / "a.toml", STRICT)
    return lambda: new_registry(clock=lambda: clock.now)


def hiding(worker):
    settings = worker.refresh().resolve("a").settings
    return settings.explain, set(settings.redact)


def warnings_of(worker, version=1):
    return " ".join(worker.snapshot.listing()[0]["versions"][version - 1].get("warnings", ()))


def fitted(*columns):
    return KNeighborsClassifier(3).fit(pd.DataFrame(ROWS, columns=columns), ROWS[:, 0] > 1500)


def saved(*columns):
    joblib.dump(fitted(*columns), file := io.BytesIO())
    return file.getvalue()


@pytest.mark.parametrize(
    ("content", "after"),
    [
        (None, (True, set())),
        (b"explain = false\n", (False, set())),
        (b'redact = ["x1"]', (True, {"x1"})),
        (b'description = "half written"', (True, set())),
    ],
)
def test_loosening_waits_ten_seconds(models, new_worker, clock, caplog, tmp_path, content, after):
    first = new_worker()
    hiding(first)
    (models / "a.toml").unlink() if content is None else put(models / "a.toml", content)
    clock.now = 100
    assert hiding(first) == (False, {"x0", "x1"})
    assert "stays hidden" in warnings_of(first)
    clock.now = 109.9
    shutil.rmtree(tmp_path / "cache")
    assert hiding(first) == (False, {"x0", "x1"})
    assert "now hides less" not in caplog.text
    clock.now = 110
    assert hiding(first) == after
    assert caplog.text.count("now hides less") == 1
    assert not warnings_of(first)


@pytest.mark.parametrize("content", [b"", b"# A comment\n", b"redact = [", b'redact = ["x11"]'])
def test_an_empty_or_refused_file_never_loosens(models, new_worker, clock, caplog, content):
    worker = new_worker()
    hiding(worker)
    put(models / "a.toml", content)
    for clock.now in 1, 1000, 2000:
        explain, redact = hiding(worker)
        assert not explain
        assert redact == {"*"} or redact >= {"x0", "x1"}
    assert "a.toml" in caplog.text


def test_a_file_of_no_bytes_keeps_every_setting_and_one_of_comments_does_not(models, new_worker, caplog):
    put(models / "a/2/model.joblib")
    put(models / "a.toml", b'default_version = 1\nimmutable = ["x0"]\n[counterfactual]\nmargin = 0.1')
    worker = new_worker()
    worker.refresh()
    put(models / "a.toml", b"")
    served = worker.refresh().resolve("a")
    assert served.version == 1
    assert (served.settings.immutable, served.settings.counterfactual) == (("x0",), {"margin": 0.1})
    assert "last settings stay in force" in warnings_of(worker)
    assert "last settings stay in force" in caplog.text
    put(models / "a.toml", b"# default_version = 1\n")
    assert worker.refresh().resolve("a").version == 2


def test_each_write_starts_the_wait_again_and_tightening_does_not_wait(models, new_worker, clock):
    put(models / "a.toml", b'redact = ["x0"]')
    worker = new_worker()
    assert hiding(worker) == (True, {"x0"})
    for clock.now in 1, 9, 17:
        put(models / "a.toml", b'explain = false\nredact = ["x1"]' + b"\n" * clock.now)
        assert hiding(worker) == (False, {"x0", "x1"})
    clock.now = 27
    assert hiding(worker) == (False, {"x1"})


def test_a_model_that_is_copied_back_before_its_settings_is_still_hidden(models, new_worker):
    worker = new_worker()
    hiding(worker)
    for path in list(models.iterdir()):
        path.unlink()
    assert not worker.refresh().snapshot.names
    put(models / "a.joblib")
    assert hiding(worker) == (False, {"x0", "x1"})


def test_a_new_watcher_goes_on_with_the_wait_of_a_dead_one(models, new_watcher):
    put(models / "a.joblib")
    put(models / "a.toml", STRICT)
    first = new_watcher()
    first.until(lambda: first.snapshot.ready)
    (models / "a.toml").unlink()
    first.run(5)
    second = new_watcher(after=first)
    second.run(5)
    assert not second.snapshot.choose("a").settings.explain
    second.run(1)
    assert second.snapshot.choose("a").settings.explain


def test_a_new_watcher_serves_without_the_folder(models, new_watcher, tmp_path):
    digest = put(models / "a.joblib")
    put(models / "a.toml", STRICT)
    first = new_watcher()
    first.until(lambda: first.snapshot.ready)
    models.rename(tmp_path / "away")
    second = new_watcher(after=first)
    second.run(60)
    choice = second.snapshot.choose("a")
    assert (choice.digest, choice.settings.explain) == (digest, False)


@pytest.mark.parametrize("spelling", ["Net_Income", " net_income ", "NET INCOME"])
def test_settings_follow_a_feature_into_another_spelling(models, new_registry, spelling):
    put(models / "a/1/model.joblib", saved("net_income", "age"))
    put(models / "a/2/model.joblib", saved(spelling, "Age"))
    put(models / "a.toml", b'redact = ["net_income"]\nimmutable = ["age"]\n[counterfactual]\ndirections = {age = "up"}')
    registry = new_registry()
    for served in registry.refresh().resolve("a"), open_path(models / "a"):
        reply = str(inference.explain(served, [[1.0, 1.0]], inference.ExplainOptions()))
        assert any(str(age) in reply for age in ROWS[:, 1])
        assert not any(str(income) in reply for income in ROWS[:, 0])
        card = inference.card(served)
        assert (card["redact"], card["immutable"]) == ([spelling], ["Age"])
        assert card["counterfactual"] == {"directions": {"Age": "up"}}
    assert not warnings_of(registry, 2)


def test_an_alias_names_its_feature_and_a_name_that_may_mean_two_hides_both(models):
    put(models / "a.joblib")
    model = open_path(models / "a.joblib").model
    aliased = replace(Outline.of(model, "any"), aliases=("x1", "pay"))
    assert fitted_to(aliased, ModelSettings(redact=("Pay",))).redact == ("x1",)
    assert set(fitted_to(aliased, ModelSettings(redact=("x1",))).redact) == {"x0", "x1"}


def test_a_name_that_a_version_lacks_and_a_misplaced_file_are_said_everywhere(models, new_registry, tmp_path, caplog):
    put(models / "a/1/model.joblib", saved("income", "age"))
    put(models / "a.toml", b'redact = ["income"]')
    put(models / "a/a.toml", b'description = "Pay"')
    pd.DataFrame(ROWS, columns=["salary", "age"]).assign(y=ROWS[:, 0] > 1500).to_csv(tmp_path / "d.csv", index=False)
    command = ["train", str(tmp_path / "d.csv"), "--name", "a", "--target", "y", "--models", str(models)]
    trained = CliRunner().invoke(main, command)
    with pytest.warns(UserWarning, match=r"a\.toml") as caught:
        kernelglass.publish(fitted("salary", "age"), "a", models)
    registry = new_registry()
    with caplog.at_level(logging.WARNING):
        assert inference.card(registry.refresh().resolve("a", 2))["redact"] == "*"
    for said in trained.output, str([each.message for each in caught]), warnings_of(registry, 2), caplog.text:
        assert '"redact" names "income", which this version does not have' in said
        assert "a/a.toml has no effect" in said
    assert "income" not in warnings_of(registry, 1)
