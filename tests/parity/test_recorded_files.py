"""Files written by several scikit-learn releases give the answers that those releases recorded."""

import json
from pathlib import Path

import numpy as np
import pytest

import kernelglass
from tests.oracles import approximately

DATA = Path(__file__).parents[1] / "data" / "sklearn"
FILES = [path for path in sorted(DATA.glob("[0-9]*/*")) if path.suffix != ".json"]


@pytest.mark.parametrize("path", FILES, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_file_gives_its_recorded_answers(path):
    recorded = json.loads(path.with_name(path.name.split(".")[0] + ".json").read_text())
    rows = recorded["rows"]
    instances = [dict(zip(recorded["columns"], row, strict=True)) for row in rows] if recorded["columns"] else rows
    model = kernelglass.load(path)
    result = model.predict(instances)
    explanations = model.explain(instances).explanations

    assert result.classes == recorded.get("classes")
    assert result.predictions == approximately(recorded["predict"])
    # Where distances tie, scikit-learn's choice of neighbour is arbitrary, and the probabilities follow it.
    untied = np.array([not (each.tie and each.tie.distance) for each in explanations])
    assert untied.any()
    assert [each.prediction for each in explanations] == approximately(result.predictions)
    for ours, key in ((result.scores, "decision_function"), (result.probabilities, "predict_proba")):
        assert (ours is not None) == (key in recorded)
        if ours is not None:
            np.testing.assert_allclose(np.array(ours)[untied], np.array(recorded[key])[untied], rtol=1e-9, atol=1e-9)
    if "std" in recorded:
        assert model.predict(instances, include=["std"]).std == approximately(recorded["std"])
    if "neighbor_distances" in recorded:
        distances = [[neighbor.distance for neighbor in each.neighbors] for each in explanations]
        np.testing.assert_allclose(distances, recorded["neighbor_distances"], atol=1e-6)
