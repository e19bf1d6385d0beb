"""From a data file to a served model, by the commands that a user types."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import kernelglass
from kernelglass.cli import main
from scripts.build_demos import two_spirals
from tests.frozen.surfaces import http_client
from tests.oracles import penguins
from tests.servers import clean_environment


def train(folder, table, *flags):
    table.to_csv(folder / "data.csv", index=False)
    command = [
        "train",
        str(folder / "data.csv"),
        "--target",
        "label",
        "--name",
        "m",
        "--models",
        str(folder / "models"),
    ]
    result = CliRunner().invoke(main, [*command, *flags])
    assert result.exit_code == 0, result.output
    return kernelglass.load(folder / "models" / "m")


def held_out_accuracy(model):
    return model.card["provenance"]["training"]["held_out"]["accuracy"]


def test_a_messy_penguins_file_is_explained_over_http_by_id(tmp_path):
    features, species = penguins()
    birds = features.assign(Species=species, **{"Ring no": [f"{7 * row:05}" for row in range(len(features))]})
    lines = birds.to_csv(sep=";", decimal=",", na_rep="N/A").splitlines()
    lines = ["Pingüinos de Palmer", "", *(f"{line};;" for line in lines[:99]), ";;;", *(f"{x};;" for x in lines[99:])]
    (tmp_path / "birds.csv").write_bytes("\r\n".join(lines).encode("cp1252"))
    for kind in ("svm", "knn"):
        flags = ["--target", "species", "--id-column", "ring_no", "--name", kind, "--kind", kind]
        result = CliRunner().invoke(main, ["train", str(tmp_path / "birds.csv"), *flags, "--models", tmp_path / "m"])
        assert result.exit_code == 0, result.output
    records = features.astype(object).where(features.notna(), None).to_dict("records")
    http = http_client(tmp_path / "m", tmp_path / "cache")
    card = http.get("/models/svm").json
    svm, knn = (
        http.post("/explain", json={"model": kind, "instances": [records[200]]}).json["explanations"][0]
        for kind in ("svm", "knn")
    )
    assert card["provenance"]["training"]["held_out"]["accuracy"] > 0.95
    assert svm["prediction"] == knn["prediction"] == species[200]
    assert knn["neighbors"][0]["id"] == "01400"
    assert len(svm["decisions"][0]["terms"]) == 10
    for example in svm["decisions"][0]["terms"] + knn["neighbors"]:
        row = example["training_row"]
        assert (example["id"], example["label"]) == (birds["Ring no"][row], species[row])
        assert example["features"] == records[row]


@pytest.mark.parametrize("seed", ["0", pytest.param("1", marks=pytest.mark.full)])
def test_the_spirals_need_a_curved_kernel(tmp_path, seed):
    points, arms = two_spirals()
    table = points.assign(label=arms)
    assert held_out_accuracy(train(tmp_path, table, "--kernel", "rbf", "--search", "--seed", seed)) >= 0.98
    assert held_out_accuracy(train(tmp_path, table, "--kernel", "linear", "--search", "--seed", seed)) < 0.7


def test_a_polynomial_of_degree_two_separates_the_disc_from_the_ring(tmp_path):
    random = np.random.default_rng(0)
    radii, angles = random.random(600) + np.tile([0, 1.5], 300), random.uniform(0, 2 * np.pi, 600)
    points = pd.DataFrame({"a": radii * np.cos(angles), "b": radii * np.sin(angles)})
    labels = ["disc", "ring"] * 300
    flags = ["--kernel", "poly", "--degree", "2", "--coef0", "0", "--hard-margin"]
    model = train(tmp_path, points.assign(label=labels)[:300], *flags)
    assert held_out_accuracy(model) == 1
    assert model.predict(points).predictions == labels


@pytest.mark.full
def test_the_same_seed_gives_the_same_digest_in_another_process(tmp_path):
    features, species = penguins()
    notes = [f"seen on day {row % 9} near rock{row}" for row in range(len(features))]
    table, flags = features.assign(label=species, note=notes)[::4], ["--search", "--C", "3", "--probabilities"]
    first = train(tmp_path, table, *flags, "--jobs", "1").card["digest"]
    command = [sys.executable, "-m", "kernelglass", "train", "data.csv", "--target", "label", "--name", "m", *flags]
    done = subprocess.run([*command, "--jobs", "2"], cwd=tmp_path, env=clean_environment(), capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"It will serve as the default version.\n")
    assert kernelglass.load(tmp_path / "models/m/2").card["digest"] == first
    assert train(tmp_path, table, *flags, "--seed", "1").card["digest"] != first
