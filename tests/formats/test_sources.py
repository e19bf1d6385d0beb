"""Which files of a folder decide, and MLflow's folders."""

import pickle

import numpy as np
import pandas as pd
import pytest
import skops.io
from sklearn.metrics.pairwise import chi2_kernel
from sklearn.svm import SVC

import kernelglass
from kernelglass.errors import ModelFileError
from kernelglass.formats import read_model
from kernelglass.formats.layout import deciding_files
from tests.oracles import assert_same_answers, blobs

ROWS, LABELS, QUERIES = blobs()
ESTIMATOR = SVC().fit(ROWS, LABELS)
MLMODEL = """\
artifact_path: model
flavors:
  python_function:
    env:
      conda: conda.yaml
      virtualenv: python_env.yaml
    loader_module: mlflow.sklearn
    model_path: model.pkl
    predict_fn: predict
  sklearn:
    code: null
    pickled_model: model.pkl
    serialization_format: cloudpickle
metadata:
  sklearn:
    pickled_model: other.pkl
signature:
  inputs: '[{"type": "tensor", "tensor-spec": {"dtype": "float64", "shape": [-1,
    5]}}]'
"""


def save_as_mlflow(folder, description=MLMODEL):
    (folder / "MLmodel").write_text(description)
    (folder / "python_env.yaml").write_text("python: 3.12.0\n")
    (folder / "input_example.pkl").write_bytes(pickle.dumps(QUERIES))
    if "model.skops" in description:
        skops.io.dump(ESTIMATOR, folder / "model.skops")
    else:
        (folder / "model.pkl").write_bytes(pickle.dumps(ESTIMATOR))


@pytest.mark.parametrize("name", ["model.pkl", "model.skops"])
def test_mlflow_folder(tmp_path, name):
    save_as_mlflow(tmp_path, MLMODEL.replace("model.pkl", name))
    assert [file.name for file in deciding_files(tmp_path)] == [name, "MLmodel"]
    assert_same_answers(kernelglass.load(tmp_path), ESTIMATOR, QUERIES)
    (tmp_path / name).unlink()
    with pytest.raises(ModelFileError, match=f"names {name}, which is not in the folder"):
        kernelglass.load(tmp_path)


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ("  sklearn:\n    code", "  xgboost:\n    code", '"xgboost" is not supported'),
        ("fn: predict", "fn: 'predict_proba'", '"predict_proba" is not supported'),
        ("pickled_model: model.pkl", "pickled_model: ../model.pkl", "pickled_model in MLmodel"),
        ("flavors:", "flav:", "lists no flavors"),
        ("flavors:", "flav", "not valid YAML"),
    ],
)
def test_mlflow_refusals(tmp_path, old, new, complaint):
    save_as_mlflow(tmp_path, MLMODEL.replace(old, new))
    with pytest.raises(ModelFileError, match=complaint):
        kernelglass.load(tmp_path)


def test_manifest_of_another_tool_is_passed_over(tmp_path):
    (tmp_path / "model.pkl").write_bytes(pickle.dumps(ESTIMATOR))
    (tmp_path / "manifest.json").write_text("{}")
    assert_same_answers(kernelglass.load(tmp_path), ESTIMATOR, QUERIES)
    with pytest.raises(ModelFileError, match="only with a LIBSVM"):
        read_model(tmp_path, tmp_path / "model.range")


def test_pickle_cut_short(tmp_path):
    (tmp_path / "model.pkl").write_bytes(pickle.dumps(ESTIMATOR)[:-9])
    with pytest.raises(ModelFileError, match="cut short"):
        read_model(tmp_path)


@pytest.mark.parametrize("whole", [[], ["c"], ["a", "b", "e"]])
def test_kernel_function_fitted_on_a_frame(load, whole):
    frame = pd.DataFrame(np.vstack([ROWS, QUERIES]), columns=list("abcde")).astype(dict.fromkeys(whole, int)).copy()
    estimator = SVC(kernel=lambda a, b: chi2_kernel(np.array(a), np.array(b))).fit(frame[: len(ROWS)], LABELS)
    expected = estimator.decision_function(frame[len(ROWS) :])
    estimator.kernel = chi2_kernel  # which cannot itself take the read-only arrays of some pandas releases
    np.testing.assert_allclose(load(estimator).predict(frame[len(ROWS) :]).scores, expected, atol=1e-9)
