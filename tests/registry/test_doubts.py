"""When it is not sure what the settings mean to hide, no training value is shown, and predictions go on."""

import warnings

import joblib
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from sklearn.neighbors import KNeighborsClassifier

import kernelglass
from kernelglass.cli import main
from kernelglass.registry import open_path
from kernelglass.service import inference
from tests.registry.folders import put

ROWS = np.random.default_rng(0).uniform(1000, 2000, (20, 3)).round(3)
REDACT = b'redact = ["income"]\n'


def save(path, *columns):
    frame = pd.DataFrame(ROWS[:, : len(columns)], columns=columns)
    path.parent.mkdir(parents=True, exist_ok=True)
    joblib.dump(KNeighborsClassifier(3).fit(frame, ROWS[:, 0] > 1500), path)


def shown_by(served):
    """The columns of which an explanation gives a training value, and its warnings."""
    width = len(served.model.features)
    reply = inference.explain(served, [[1.0] * width], inference.ExplainOptions())
    assert reply["explanations"][0]["prediction"] is False
    shown = [column for column in range(width) if any(str(value) in str(reply) for value in ROWS[:, column])]
    return shown, " ".join(warning["message"] for warning in reply["warnings"])


@pytest.fixture
def check(models, new_registry):
    """The server and Python show the same columns and, if they show none, give this reason."""

    def both(shown, reason=None, path="credit"):
        snapshot = new_registry().refresh()
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            opened = open_path(models / path)
        (listed,) = (model for model in snapshot.listing() if model["name"] == "credit")
        for served in snapshot.resolve("credit"), opened:
            columns, said = shown_by(served)
            assert columns == shown
            assert reason is None or reason in said
        assert bool(caught) == bool(reason)
        assert reason is None or reason in " ".join(listed["versions"][-1]["warnings"])

    return both


@pytest.mark.parametrize(
    ("place", "content"),
    [
        ("credit.toml", b""),
        ("credit.toml", b"# Settings for\n"),
        ("Credit.toml", REDACT),
        ("Credit.toml", b""),
        ("credit.joblib.toml", REDACT),
        ("credit.toml.txt", REDACT),
        ("credit.toml.txt", REDACT.decode().encode("utf-16")),
        ("credit.toml.bak", REDACT),
        ("credit.tml", b'redcat = ["income"]'),
        ("credit.yaml", b"redact:\n- income"),
        ("credit (1).toml", REDACT),
        ("cerdit.toml", REDACT),
        ("settings.toml", REDACT),
        ("credit/credit.toml", REDACT),
        ("credit/1/settings.toml", REDACT),
        ("credit/conf/privacy.toml", REDACT),
    ],
)
def test_an_empty_misplaced_or_nearly_named_file_hides_everything(models, check, place, content):
    save(models / "credit/1/model.joblib", "age", "income")
    put(models / place, content)
    check([], place)
    check([], place, "credit/1/model.joblib")


@pytest.mark.parametrize(
    ("place", "content"),
    [
        ("credit/1/config.toml", b"learning_rate = 0.1"),
        ("credit/pyproject.toml", b"[tool.notes]\nredact = true"),
        ("credit/credit.toml", b'description = "Loans"'),
        ("credit.txt", b"Notes on how to explain the model."),
        ("credits.toml", REDACT),
        ("weather.toml", REDACT),
    ],
)
def test_other_files_hide_nothing(models, check, place, content):
    save(models / "credit/1/model.joblib", "age", "income")
    save(models / "credits.joblib", "age", "income")
    put(models / place, content)
    check([0, 1])


def test_a_stray_file_counts_only_if_it_hides_more_than_the_model_s_own(models, check):
    save(models / "credit/model.joblib", "age", "income")
    put(models / "credit.TOML", REDACT)
    put(models / "credit/credit.toml", REDACT)
    put(models / "credit.toml~", b'redact = "*"')
    check([0])
    put(models / "credit/credit.toml", b'redact = ["age"]')
    check([], "credit/credit.toml")


@pytest.mark.parametrize("place", ["Credit.toml", "credit/credit.toml"])
def test_a_file_that_is_opened_by_its_path_heeds_the_strays_of_its_folder(models, place):
    save(models / "credit/knn.joblib", "age", "income")
    put(models / place, b"explain = false")
    with pytest.warns(UserWarning, match="all training values are hidden"):
        settings = open_path(models / "credit/knn.joblib").settings
    assert (settings.explain, settings.redact) == (False, "*")


@pytest.mark.parametrize(
    ("columns", "redact", "shown"),
    [
        (("age", "salary"), b'["income"]', []),
        (("age", "salary", "ssn"), b'["income", "ssn"]', []),
        (("age", "salary"), b'["income", "salary"]', [0]),
        (("age",), b'["income"]', [0]),
        (("age", "income", "ssn"), b'["income", "ssn"]', [0]),
    ],
)
def test_a_feature_that_may_have_been_renamed_hides_everything(models, check, columns, redact, shown):
    save(models / "credit/1/model.joblib", "age", "income")
    save(models / "credit/2/model.joblib", *columns)
    put(models / "credit.toml", b"redact = " + redact)
    check(shown, None if shown else 'List "salary" too')


def test_a_name_that_no_version_has_hides_everything_on_the_command_line_too(models, check, tmp_path):
    save(models / "credit.joblib", "age", "incomes")
    put(models / "credit.toml", REDACT)
    check([], 'Did you mean "incomes"?', "credit.joblib")
    put(tmp_path / "rows.csv", b"age,incomes\n1,1\n")
    flags = ["--models", str(models), "--cache-dir", str(tmp_path / "cache")]
    for command in ["explain", "credit", str(tmp_path / "rows.csv")], ["models"]:
        output = CliRunner().invoke(main, [*command, *flags]).output
        assert "all training values are hidden" in " ".join(output.split())
        assert not any(str(int(value)) in output for value in ROWS[:, 1])


@pytest.mark.parametrize("content", [b"", b"redact = [", b'redcat = ["income"]', b'redact = ["incme"]'])
def test_a_first_settings_file_that_is_faulty_hides_everything_on_a_running_server(models, new_registry, content):
    save(models / "credit.joblib", "age", "income")
    registry = new_registry()
    assert shown_by(registry.refresh().resolve("credit"))[0] == [0, 1]
    put(models / "credit.toml", content)
    shown, said = shown_by(registry.refresh().resolve("credit"))
    assert not shown
    assert "credit.toml" in said


def test_publishing_warns_of_the_new_version_while_another_is_pinned(models):
    save(models / "credit/1/model.joblib", "age", "income")
    put(models / "credit.toml", REDACT + b"default_version = 1\n")
    renamed = KNeighborsClassifier(3).fit(pd.DataFrame(ROWS[:, :2], columns=["age", "pay"]), ROWS[:, 0] > 1500)
    with pytest.warns(UserWarning, match='names "income", which this version does not have'):
        kernelglass.publish(renamed, "credit", models)
