"""What is said of files that are sound but cannot be served. tests/parity/test_recorded_files.py has those that can."""

import pickle
from pathlib import Path

import joblib
import numpy as np
import pytest
from sklearn.svm import SVC

import kernelglass
from kernelglass.errors import ModelFileError, UnsupportedModelError
from kernelglass.formats.compression import open_decompressed

REFUSED = Path(__file__).parents[1] / "data" / "sklearn" / "refused"


def fitted():
    return SVC().fit([[0.0], [1.0]], [0, 1])


@pytest.mark.parametrize(
    ("name", "cause"),
    [("pipeline_0.20", "saved by scikit-learn 0.20, .* from 0.22 on"), ("normalizer_max_0.22", "largest absolute")],
)
def test_an_old_file_is_refused_for_its_release(name, cause):
    with pytest.raises(UnsupportedModelError, match=cause):
        kernelglass.load(REFUSED / f"{name}.joblib")


def test_a_file_that_names_no_release_is_dated_by_its_classes(tmp_path):
    data = pickle.dumps(fitted(), protocol=2).replace(b"svm._classes", b"svm.classes")
    (tmp_path / "model.pkl").write_bytes(data.replace(b"_sklearn_version", b"_another_setting"))
    with pytest.raises(UnsupportedModelError, match=r"before 0\.18"):
        kernelglass.load(tmp_path / "model.pkl")


def test_a_fitted_model_that_lacks_an_attribute_is_not_called_unfitted(tmp_path):
    model = fitted()
    del model._gamma
    joblib.dump(model, tmp_path / "model.joblib")
    with pytest.raises(ModelFileError, match=r"has no _gamma.* another saved it"):
        kernelglass.load(tmp_path / "model.joblib")


@pytest.mark.parametrize("most", [1, 2**62], ids=["zeros", "noise"])
def test_lz4_of_many_blocks_is_read_whole(tmp_path, most):
    values = np.random.default_rng(0).integers(most, size=300_000)
    joblib.dump(values, tmp_path / "packed", compress="lz4")
    with open_decompressed(tmp_path / "packed") as stream:
        assert values.tobytes() in stream.read()


def test_damaged_lz4_is_named(tmp_path):
    (tmp_path / "model.joblib").write_bytes(b"\x04\x22\x4d\x18" + b"\xff" * 40)
    with pytest.raises(ModelFileError, match="lz4 data is damaged"):
        kernelglass.load(tmp_path / "model.joblib")
