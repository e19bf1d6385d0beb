"""A whole registry that release 0.2.0 wrote opens with the same answers, reports and settings."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from sklearn.linear_model import LinearRegression

import kernelglass

FOLDER = Path(__file__).parents[1] / "data" / "release-0.2.0"
ANSWERS = json.loads((FOLDER / "answers.json").read_bytes())


@pytest.mark.parametrize("name", ANSWERS)
def test_a_model_opens_whole(name):
    then = ANSWERS[name]
    model = kernelglass.load(FOLDER / "registry" / name)
    assert {key: model.card[key] for key in then["card"]} == then["card"]
    result = model.predict(then["instances"])
    assert result.predictions == pytest.approx(then["predictions"], abs=1e-9)
    if then["probabilities"]:
        np.testing.assert_allclose(result.probabilities, then["probabilities"], rtol=0, atol=1e-9)
    explained = model.explain(then["instances"]).explanations
    assert [each.prediction for each in explained] == pytest.approx(then["predictions"], abs=1e-9)


def test_the_number_of_a_deleted_version_is_not_given_again(tmp_path):
    registry = shutil.copytree(FOLDER / "registry", tmp_path / "models")
    assert kernelglass.publish(LinearRegression().fit([[0], [1]], [0, 1]), "tuned", registry).version == 3
