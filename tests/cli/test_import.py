import shutil
import subprocess
from pathlib import Path

import joblib
import pandas as pd
import pytest
from click.testing import CliRunner
from sklearn.datasets import dump_svmlight_file
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC, SVR

import kernelglass
from kernelglass.cli import main
from scripts.build_demos import fit_table
from tests.oracles import assert_same_answers, blobs, penguins

TABLE, SPECIES = penguins()
PIPELINE = fit_table(SVC(), TABLE, SPECIES)
DATA = TABLE.assign(tag=[f"{row:04}" for row in range(len(TABLE))], species=SPECIES)


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run_import(estimator, data, *flags):
        joblib.dump(estimator, "fit.joblib")
        data.to_csv("train.csv", index=False)
        return CliRunner().invoke(main, ["import", "fit.joblib", "--name", "m", "--data", "train.csv", *flags])

    return run_import


@pytest.mark.parametrize(
    ("settings", "said", "default"),
    [
        ("description = 'Birds'", "It will serve as the default version.", 2),
        ("default_version = 1", "only requests that ask for version 2, because m.toml sets default_version = 1", 1),
        ("immutable = ['wingspan']", 'It will not serve from a new server. m.toml: "immutable" names', None),
        ("explain = ", "It will not serve from a new server until m.toml is corrected.", None),
    ],
)
def test_it_says_whether_the_new_version_will_serve(run, tmp_path, settings, said, default):
    run(PIPELINE, DATA)
    (tmp_path / "models/m.toml").write_text(settings)
    assert said in run(PIPELINE, DATA).stderr
    if default is None:
        with pytest.raises(kernelglass.errors.SettingsError):
            kernelglass.load("models/m")
    else:
        assert kernelglass.load("models/m").card["version"] == default


def test_explanations_carry_the_users_ids_and_values(run):
    result = run(PIPELINE, DATA[::-1], "--id-column", "tag", "--target", "species")
    assert result.stdout == "Published m, version 1, with 344 training rows: models/m/1\n"
    model = kernelglass.load("models/m")
    assert_same_answers(model, PIPELINE, TABLE[:20])
    for term in model.explain(TABLE[:1], top="all").explanations[0].decisions[0].terms:
        row = DATA.iloc[343 - term.training_row]
        assert (term.id, term.label) == (row["tag"], row["species"])
        assert term.features == {name: None if pd.isna(row[name]) else row[name] for name in TABLE}


def test_a_folder_can_be_imported_and_keeps_its_data(run):
    run(PIPELINE, DATA)
    result = CliRunner().invoke(main, ["import", "models/m/1", "--name", "m"])
    assert "version 2, with 344 training rows" in result.output


@pytest.mark.parametrize("kind", [KNeighborsClassifier, SVR])
def test_without_feature_names_the_id_and_target_do_not_count_as_columns(run, kind):
    rows, labels, _ = blobs()
    data = pd.DataFrame(rows, columns=list("abcde")).assign(y=labels)
    data.insert(0, "number", range(1000, 1150))
    assert run(kind().fit(rows, labels), data, "--id-column", "number", "--target", "y").exit_code == 0
    (explanation,) = kernelglass.load("models/m").explain(rows[:1]).explanations
    example = (explanation.neighbors or explanation.decisions[0].terms)[0]
    assert example.id == 1000 + example.training_row


@pytest.mark.parametrize(
    ("data", "complaint"),
    [
        (DATA[:100], "vectors found no row"),
        (DATA[:0], "no rows"),
        (DATA.replace({"body_mass_g": {3800: "heavy"}}), 'train.csv: line 3, column "body_mass_g"'),
        (DATA.replace({"tag": {"0002": ""}}), 'line 4, column "tag": the value is missing'),
        (DATA.replace({"species": {"Adelie": "Emperor"}}), 'line 2, column "species": "Emperor" is no class'),
        (DATA.drop(columns="tag"), 'no column "tag"'),
    ],
)
def test_mistakes_name_their_place_and_publish_nothing(run, tmp_path, data, complaint):
    result = run(PIPELINE, data, "--id-column", "tag", "--target", "species")
    assert result.exit_code == 1
    assert complaint in result.stderr
    assert not (tmp_path / "models").exists()


@pytest.mark.full
@pytest.mark.skipif(not shutil.which("svm-train"), reason="needs libsvm-tools")
@pytest.mark.parametrize("scaled", [False, True])
def test_a_libsvm_models_rounded_vectors_find_their_rows(tmp_path, monkeypatch, scaled):
    monkeypatch.chdir(tmp_path)
    rows, labels, _ = blobs()
    dump_svmlight_file(rows + 100, labels, "raw", zero_based=False)
    Path("scaled").write_bytes(subprocess.check_output(["svm-scale", "-s", "ranges", "raw"]))
    subprocess.run(["svm-train", "-q", "scaled" if scaled else "raw", "fit.model"], check=True)
    pd.DataFrame(rows + 100, columns=list("abcde")).assign(y=labels).to_csv("train.csv", index=False)
    flags = ["--name", "m", "--data", "train.csv", "--target", "y", *(["--scale", "ranges"] if scaled else [])]
    assert CliRunner().invoke(main, ["import", "fit.model", *flags]).exit_code == 0
    for term in kernelglass.load("models/m").explain(rows[:1] + 100).explanations[0].decisions[0].terms:
        assert list(term.features.values()) == (rows + 100)[term.training_row].tolist()
        assert term.label == labels[term.training_row]
