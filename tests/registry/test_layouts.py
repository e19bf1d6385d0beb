"""What a folder means, to the service and to `open_path`."""

import pytest

from kernelglass.errors import (
    InvalidInputError,
    ModelFailedError,
    ModelFileError,
    ModelNotFoundError,
    NotReadyError,
    SettingsError,
    VersionNotFoundError,
)
from kernelglass.registry import ModelSettings, open_path
from kernelglass.registry.model_settings import read_settings
from tests.registry.folders import errors, model_bytes, put


def test_every_layout_gets_the_same_identity_served_or_opened(models, new_registry):
    expected = {
        "churn.joblib": ("churn", 1),
        "v1.2.pkl": ("v1.2", 1),
        "plain/model.joblib": ("plain", 1),
        "credit/2/model.joblib": ("credit", 2),
        "credit/10/fitted.joblib": ("credit", 10),
    }
    digests = {path: put(models / path, model_bytes(seed)) for seed, path in enumerate(expected)}
    for passed_over in ".hidden.joblib", "notes.txt", "credit/.11/model.joblib", "data/train.csv":
        put(models / passed_over)
    put(models / "credit/12/model.joblib", model_bytes()[:200])
    put(models / "credit.toml", b'description = "Loans"\nredact = ["x1"]')
    before = sorted(models.rglob("*"))

    registry = new_registry().refresh()

    assert registry.ready
    assert registry.snapshot.names == ["churn", "credit", "plain", "v1.2"]
    for path, (name, version) in expected.items():
        settings = ModelSettings(description="Loans", redact=("x1",)) if name == "credit" else ModelSettings()
        for found in registry.resolve(name, version), open_path(models / path):
            assert (found.name, found.version, found.digest, found.settings) == (name, version, digests[path], settings)
    assert registry.resolve("credit", None).version == open_path(models / "credit").version == 10
    assert open_path(models / "credit/2").digest == digests["credit/2/model.joblib"]
    assert [entry["state"] for entry in registry.listing()[1]["versions"]] == ["ready", "ready", "failed"]
    assert sorted(models.rglob("*")) == before

    with pytest.raises(ModelFailedError, match="credit/12") as failure:
        registry.resolve("credit", 12)
    assert str(models.parent) not in str(failure.value)
    with pytest.raises(ModelFileError):
        open_path(models / "credit/12")
    with pytest.raises(VersionNotFoundError, match="2, 10, 12"):
        registry.resolve("credit", 3)
    with pytest.raises(ModelNotFoundError, match='"churn", "credit"'):
        registry.resolve("chrun", None)
    with pytest.raises(InvalidInputError, match='"churn", "credit"'):
        registry.resolve(None, None)


@pytest.mark.parametrize(
    "paths",
    [
        ("a.joblib", "a.pkl"),
        ("a.joblib", "a.sav"),
        ("a.p", "a/1/model.pkl"),
        ("a.joblib", "a/1/model.joblib"),
        ("a/01/model.joblib", "a/1/model.joblib"),
    ],
)
def test_two_claims_to_one_version_are_reported(models, new_registry, paths):
    for path in paths:
        put(models / path)
    registry = new_registry().refresh()
    assert not registry.ready
    with pytest.raises(ModelFailedError, match="claim the same name and version"):
        registry.resolve(None, None)


def test_before_the_first_look_and_without_a_folder(models, new_registry):
    registry = new_registry(models=models / "absent")
    with pytest.raises(NotReadyError):
        registry.resolve("a", None)
    with pytest.raises(ModelNotFoundError, match="folder cannot be read"):
        registry.refresh().resolve("a", None)
    with pytest.raises(ModelNotFoundError, match="does not exist"):
        open_path(models / "absent")


def test_a_pin_is_never_answered_by_another_version(models, new_registry):
    put(models / "a/1/model.joblib")
    put(models / "a/2/model.joblib", model_bytes(width=3))
    put(models / "a/3/model.joblib", b"junk")
    registry = new_registry()
    put(models / "a.toml", b'default_version = 1\nimmutable = ["x2"]')
    assert registry.refresh().resolve("a", None).version == open_path(models / "a").version == 1
    for pin in 3, 4:
        put(models / "a.toml", b"default_version = %d" % pin)
        with pytest.raises(ModelFailedError, match=f"Version {pin}"):
            registry.refresh().resolve("a", None)


@pytest.mark.parametrize("broken", [b"redact = [", b'immutable = ["x11"]'])
def test_broken_settings_leave_the_last_good_ones_or_nothing_served(models, new_registry, broken):
    put(models / "a.joblib")
    put(models / "a.toml", b"explain = false")
    registry = new_registry()
    registry.refresh()
    put(models / "a.toml", broken)
    assert not registry.refresh().resolve("a", None).settings.explain
    assert "a.toml" in errors(registry)
    with pytest.raises(ModelFailedError, match=r"a\.toml"):
        new_registry().refresh().resolve("a", 1)
    with pytest.raises(SettingsError, match=r"a\.toml"):
        open_path(models / "a.joblib")


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (b"explian = false", 'Did you mean "explain"'),
        (b'explain = "false"', "true or false"),
        (b"default_version = true", "version number"),
        (b'redact = "age"', "list of feature names"),
        (b"immutable = [1]", "list of feature names"),
        (b"\n= 3", "line 2"),
        ("explain = true".encode("utf-16"), "UTF-8"),
    ],
)
def test_settings_that_make_no_sense_say_why(models, content, complaint):
    put(models / "a.toml", content)
    with pytest.raises(SettingsError, match=complaint):
        read_settings(models / "a.toml")


def test_settings_saved_by_notepad_are_read(models):
    put(models / "a.toml", '\ufeffredact = ["*"]\r\ndescription = "Größe"\r\n'.encode())
    assert read_settings(models / "a.toml") == ModelSettings(redact="*", description="Größe")
