import json
import re
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

from kernelglass.cli import main
from kernelglass.offline.scoring import chunks
from scripts.build_demos import fit_table
from tests.oracles import blobs, penguins

TABLE, SPECIES = penguins()
DATA = TABLE.assign(tag=[f"{row:04}" for row in range(len(TABLE))])[4:34]
VALUES, LABELS, QUERIES = blobs(2, 60, 300)
MODELS = {
    "svm": fit_table(SVC(), TABLE, SPECIES),
    "wide": SVC().fit(VALUES, LABELS),
    "knn": KNeighborsClassifier(1).fit(pd.DataFrame({"a": [0.0, 7.25], "b": [0.0, 4.0]}), ["[red]x\x1b[2J", "y"]),
}
POINTS = pd.DataFrame({"a": [3.0], "b": [-4.0]})


@pytest.fixture(scope="module")
def registry(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    for name, estimator in MODELS.items():
        joblib.dump(estimator, folder / f"{name}.joblib")
    for name, settings in (("secret", "explain = false"), ("redacted", 'redact = ["a"]')):
        joblib.dump(MODELS["knn"], folder / f"{name}.joblib")
        (folder / f"{name}.toml").write_text(settings)
    return ["--models", str(folder), "--cache-dir", str(tmp_path_factory.mktemp("cache"))]


@pytest.fixture
def run(registry, tmp_path):
    def explain(name, data, *flags):
        data.to_csv(path := Path(tmp_path, "in.csv"), index=False)
        return CliRunner().invoke(main, ["explain", name, str(path), *registry, *flags], env={"COLUMNS": "80"})

    return explain


def records(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def test_json_has_a_line_for_each_row_with_its_own_warnings(run, monkeypatch):
    monkeypatch.setattr(chunks, "_MOST_ROWS", 4)
    found = records(run("svm", DATA, "--json", "--top", "1", "--rivals", "1", "--workers", "2"))
    assert [record["line"] for record in found] == list(range(2, 32))
    assert [record["prediction"] for record in found] == MODELS["svm"].predict(DATA).tolist()
    assert [any(w["code"] == "imputed" for w in record["warnings"]) for record in found] == DATA.sex.isna().tolist()
    assert {(len(record["decisions"]), len(record["decisions"][0]["terms"])) for record in found} == {(1, 2)}


def test_a_warning_never_quotes_another_rows_value(run):
    second = records(run("svm", DATA[:2].assign(island=["Atlantis", "Mu"]), "--json"))[1]
    assert second["warnings"][0]["code"] == "unknown_category"
    assert "Atlantis" not in json.dumps(second)


def test_the_printed_ledger_adds_up_and_fits_with_many_features(run):
    data = pd.DataFrame(QUERIES[:1]).add_prefix("x")
    text = run("wide", data).stdout
    ledger = text[text.index("  example ") : text.index("  features ")]
    *terms, value = (float(found[-1]) for line in ledger.splitlines() if (found := re.findall(r"[+-]\d\S+", line)))
    assert value == pytest.approx(MODELS["wide"].decision_function(QUERIES[:1])[0], abs=1e-4)
    assert np.sum(terms) == pytest.approx(value, abs=1e-3)
    assert max(map(len, text.splitlines())) <= 80
    assert "288 more features" in text
    assert re.search(r"features +x299\n", run("wide", data, "--show", "x299").stdout)


def test_the_neighbour_table_keeps_text_as_text(run):
    text = run("knn", POINTS).stdout
    assert "\x1b" not in text
    assert re.search(r"row 0 +\[red\]x\\x1b\[2J +5\.0000 +1\.0000", text)


@pytest.mark.parametrize(
    ("flags", "lines"),
    [
        (["--lines", "30-,2,4-5"], [2, 4, 5, 30, 31]),
        (["--where", "TAG=0005", "--where", "tag=0007"], [3, 5]),
        (["--where", "sex=male", "--lines", "2-4"], [3]),
    ],
)
def test_rows_can_be_chosen(run, flags, lines):
    assert [record["line"] for record in records(run("svm", DATA, "--json", *flags))] == lines


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--lines", "1"], "no row was found for --lines 1"),
        (["--lines", "5-2"], "--lines: expected"),
        (["--where", "tag"], "COLUMN=VALUE"),
        (["--where", "no=1"], 'no column "no"'),
        (["--top", "-1"], "--top: expected a whole number"),
        (["--include", "magic"], '--include: "magic" is unknown'),
        (["--show", "islnd"], 'Did you mean "island"?'),
    ],
)
def test_mistakes_are_named(run, flags, message):
    result = run("svm", DATA, *flags)
    assert (result.exit_code, result.stdout) == (1, "")
    assert message in result.stderr


def test_bad_rows_stop_it_or_are_marked(run):
    data = pd.DataFrame({"a": ["1", "ten", "7"], "b": [1, 2, 4]})
    assert 'line 3, column "a"' in run("knn", data).stderr
    _, bad, last = records(run("knn", data, "--json", "--keep-going"))
    assert (bad["line"], bad["errors"][0]["feature"], last["prediction"]) == (3, "a", "y")
    assert "Line 3: no answer" in run("knn", data, "--keep-going").stdout


@pytest.mark.parametrize("form", [[], ["--json"]])
def test_the_models_settings_hold(run, form):
    near = pd.DataFrame({"a": [7.0], "b": [5.0]})
    flags = ["--include", "features,vectors", "--keep-going", *form]
    assert "7.25" in run("knn", near, *flags).stdout
    redacted = run("redacted", near, *flags)
    assert (redacted.exit_code, "7.25" in redacted.output) == (0, False)
    refused = run("secret", near, *flags)
    assert (refused.exit_code, refused.stdout) == (1, "")
    assert "explanations are turned off" in refused.stderr


def test_the_four_questions(run, tmp_path):
    DATA[-1:].to_csv(baseline := tmp_path / "baseline.csv", index=False)
    flags = ["--include", "robustness,novelty", "--baseline", str(baseline), "--target", "Gentoo"]
    flags += ["--immutable", "sex", "--bounds", "body_mass_g=:5000"]
    (record,) = records(run("svm", DATA[:1], "--json", *flags))
    instance = record["counterfactual"]["instance"]
    assert MODELS["svm"].predict(pd.DataFrame([instance])).tolist() == ["Gentoo"]
    assert (instance["sex"], record["decisions"][0]["attributions"]["baseline"]["rows"]) == (DATA.sex.iloc[0], 1)
    text = run("svm", DATA[:1], *flags).stdout
    assert all(
        words in text for words in ("Shapley", "It is Gentoo with", "Robustness: no point", "Attach the training")
    )
