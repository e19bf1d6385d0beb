"""Running out of memory is reported as that, and the model is not blamed."""

import joblib
import numpy as np
import pytest
from click.testing import CliRunner
from sklearn.neighbors import KNeighborsClassifier

import kernelglass
from kernelglass.cli import main
from kernelglass.errors import OutOfMemoryError
from kernelglass.formats.pickle.source import ByteReader
from kernelglass.registry.compiling.cache import Cache
from kernelglass.registry.compiling.child import outcome_of
from kernelglass.registry.identity import stamp_of

ROWS, LABELS = np.random.default_rng(0).normal(size=(40, 2)), np.arange(40) % 2
FITTED = KNeighborsClassifier().fit(ROWS, LABELS)


def ask_for_too_much(*_, **__):
    return np.empty(2**60, np.uint8)


def test_in_reading_a_file(monkeypatch, tmp_path):
    joblib.dump(FITTED, file := tmp_path / "m.joblib")
    monkeypatch.setattr(ByteReader, "read_block", ask_for_too_much)
    with pytest.raises(OutOfMemoryError, match="ran out of memory"):
        kernelglass.load(file)
    imported = CliRunner().invoke(main, ["import", str(file), "--name", "m", "--models", str(tmp_path / "models")])
    assert imported.exit_code == 1
    assert "ran out of memory" in imported.output
    compiled = outcome_of(file, stamp_of(file), Cache(tmp_path / "cache"), 1000)
    assert "Raise KERNELGLASS_COMPILE_MEMORY_BYTES" in compiled.error


def test_in_the_estimator_that_is_published(monkeypatch, tmp_path):
    monkeypatch.setattr(KNeighborsClassifier, "predict", ask_for_too_much)
    with pytest.raises(OutOfMemoryError, match="Give it more"):
        kernelglass.publish(FITTED, "m", tmp_path)


def test_in_training(monkeypatch, tmp_path):
    np.savetxt(file := tmp_path / "d.csv", np.c_[ROWS, LABELS], delimiter=",", header="a,b,y", comments="")
    monkeypatch.setattr(KNeighborsClassifier, "fit", ask_for_too_much)
    options = ["--target", "y", "--kind", "knn", "--name", "m", "--models", str(tmp_path / "models")]
    trained = CliRunner().invoke(main, ["train", str(file), *options])
    assert trained.exit_code == 1
    assert "ran out of memory" in trained.output
