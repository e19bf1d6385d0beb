"""What a path may be, and which files `-o` may replace."""

import os
from pathlib import Path

import click
import pandas as pd
import pytest
from click.testing import CliRunner
from sklearn.linear_model import LinearRegression, LogisticRegression

import kernelglass
from kernelglass.cli import main
from kernelglass.cli.flags import PathParamType
from kernelglass.errors import SettingsError

TABLE = pd.DataFrame({"a": [0.0, 1, 2, 3]})
CLASSIFIER = LogisticRegression().fit(TABLE, ["u", "u", "v", "v"])
ROWS = "a,note\n1,x\n2,y\n"


@pytest.fixture(scope="module")
def places(tmp_path_factory):
    models = tmp_path_factory.mktemp("models")
    kernelglass.publish(CLASSIFIER, "labels", models)
    kernelglass.publish(LinearRegression().fit(TABLE, TABLE.a), "amounts", models)
    return {"KERNELGLASS_MODELS": str(models), "KERNELGLASS_CACHE_DIR": str(tmp_path_factory.mktemp("cache"))}


@pytest.fixture
def run(places, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("q.csv").write_text(ROWS)
    return lambda line, **variables: CliRunner().invoke(main, line.split(), env=places | variables)


@pytest.mark.parametrize(
    ("line", "held"),
    [
        ("explain labels q.csv -o q.csv", ROWS),
        ("explain labels q.csv --json -o q.csv", "a,prediction,score\n1,u,0.5\n"),
        ("explain labels q.csv -o notes.txt", "Line 2: ask Ann\nLine 3: ask Bo\n"),
        ("predict labels q.csv -o d.csv", "a,y\n1,u\n"),
        ("predict labels q.csv -o d.csv", "a,note\n7,other rows\n"),
        ("predict labels q.csv -o d.csv", "a,note,prediction,score,checked\n1,x,u,0.5,yes\n"),
        ("predict amounts q.csv -o d.csv", "city,prediction\nOslo,4\n"),
        ("predict labels q.csv -o d.csv", "\0\1\2"),
        ("predict labels q.csv -o q.csv", "Lengths in mm\n\n" + ROWS),
        ("predict labels q.csv -o q.csv", '{"a": 1}\n'),
        ("evaluate labels q.csv -o index.html", "<!doctype html>\n<title>Mine</title>\n"),
    ],
)
def test_a_file_of_the_users_own_is_replaced_only_by_force(run, line, held):
    output = Path(line.split()[-1])
    output.write_text(held)
    refusal = run(line)
    assert (refusal.exit_code, output.read_text()) == (1, held)
    assert "--force" in refusal.stderr
    assert run(line + " --force").exit_code == 0
    assert output.read_text() != held


@pytest.mark.parametrize(
    "lines",
    [
        ["predict labels other.csv --with-version --keep-going", "predict amounts q.csv", "predict labels q.csv"],
        ["predict labels bare.csv", "predict amounts bare.csv", "predict amounts bare.csv"],
        ["explain labels q.csv", "explain labels q.csv --json", "explain amounts q.csv"],
        [
            "explain labels other.csv --keep-going",
            "explain labels other.csv --keep-going --json",
            "explain labels q.csv",
        ],
        ["evaluate labels q.csv", "evaluate amounts q.csv"],
    ],
)
def test_a_command_replaces_an_empty_file_and_its_own_output(run, lines):
    Path("other.csv").write_text("größe;prediction;a\nx;y;bad\nz;w;1,5\n")
    Path("bare.csv").write_text("1.5\n2.5\n")
    Path("out.html").touch()
    for line in lines:
        earlier = Path("out.html").stat().st_ino
        assert run(f"{line} -o out.html").exit_code == 0, line
        assert Path("out.html").stat().st_ino != earlier


@pytest.mark.parametrize(
    "line",
    [
        "train q.csv --name m --target note --models URL",
        "train URL --name m",
        "import URL --name m",
        "import q.csv --name m --before URL",
        "import q.csv --name m --labels URL",
        "import q.csv --name m --target-scaler URL",
        "serve --api-keys-file URL",
        "models --cache-dir URL",
        "predict labels URL",
        "predict labels q.csv -o URL",
        "evaluate labels q.csv --against URL",
    ],
)
def test_a_url_is_no_path(run, line):
    result = run(line.replace("URL", "s3://me:sesame@bucket/x"))
    assert result.exit_code != 0
    assert "is a URL (s3://...)" in result.stderr
    assert "sesame" not in result.stderr
    assert os.listdir() == ["q.csv"]


def test_nor_is_it_in_a_variable(run):
    assert "KERNELGLASS_MODELS is a URL" in run("predict labels q.csv", KERNELGLASS_MODELS="gs://bucket").stderr


def test_every_path_of_every_command_is_checked():
    types = [parameter.type for command in main.commands.values() for parameter in command.params]
    assert {type(each) for each in types if isinstance(each, click.Path | click.File)} == {PathParamType}


@pytest.mark.parametrize("url", ["s3://bucket/m", Path("s3://bucket/m"), "dbfs:/m", "models:/m/1", "FILE:///m"])
def test_nor_is_it_in_python(url, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(SettingsError, match="models is a URL"):
        kernelglass.publish(CLASSIFIER, "m", url)
    with pytest.raises(SettingsError, match="path is a URL"):
        kernelglass.load(url)
    assert os.listdir() == []


@pytest.mark.parametrize("folder", ["run-12:30/models", "./odd:/models"])
def test_a_colon_alone_makes_no_url(folder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    kernelglass.publish(CLASSIFIER, "m", folder)
    assert kernelglass.load(f"{folder}/m").predict([[3]]).predictions == ["v"]
