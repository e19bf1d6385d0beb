"""Strings, trees and graphs are edited as scikit-learn refits them, and erased with their patterns."""

import numpy as np
import pytest
from sklearn.neighbors import KNeighborsRegressor

import kernelglass
from kernelglass.core.settings import Settings
from kernelglass.registry import Registry
from kernelglass.service.inference import Inference
from kernelglass.web.app import build_app

pytestmark = pytest.mark.full


def tree(words):
    return f"(S (NP (D {words[0]}) (N {words[1]})) (V {words[2]}))"


def graph(words):
    nodes = [{"id": at, "label": word} for at, word in enumerate(words)]
    return {"nodes": nodes, "edges": [{"source": 0, "target": 1}, {"source": 1, "target": 2}]}


SENTENCES = ["the dog runs", "a dog sits", "the zyxwvutsky runs", "a cat runs", "the cat sits", "a bird sings"]
ADDED, ASKED = "the newt sits", ["a newt sits", "the dog sings", "the zyxwvutsky runs"]


@pytest.mark.parametrize(
    ("kernel", "shape"),
    [
        ({"name": "spectrum", "length": 3}, "".join),
        ("subset_tree", tree),
        ("weisfeiler_lehman", graph),
        ("shortest_path", graph),
    ],
)
def test_an_edit_and_an_erasure(tmp_path, kernel, shape):
    rows = [shape(each.split()) for each in [*SENTENCES, ADDED, *ASKED]]
    distances = np.sqrt(np.maximum(2 - 2 * kernelglass.gram(kernel, rows), 0))
    amounts = np.arange(7.0) ** 2

    def fitted(kept):
        knn = KNeighborsRegressor(len(kept) - 1, metric="precomputed", weights="distance")
        return knn.fit(distances[np.ix_(kept, kept)], amounts[kept])

    first = list(range(6))
    (tmp_path / "keys").write_text("boss may=explain,examples,manage\n")
    settings = Settings(models=tmp_path / "models", cache_dir=tmp_path / "cache", api_keys_file=tmp_path / "keys")
    ids = [f"r{row}" for row in first]
    kernelglass.publish(fitted(first), "m", settings.models, rows[:6], ids=ids, kernel=kernel, targets=amounts[:6])
    http = build_app(Inference(Registry(settings).refresh(), settings), settings).test_client()
    http.environ_base["HTTP_AUTHORIZATION"] = "Bearer boss"

    def holders():
        return [path for path in tmp_path.rglob("*") if path.is_file() and b"zyxwvutsky" in path.read_bytes()]

    edit = http.post("/models/m/edits", json={"add": [{"id": "r6", "instance": rows[6], "label": 36}]})
    assert edit.status_code == 201, edit.json
    assert holders()
    erasure = http.post("/models/m/erasures", json={"ids": ["r2"], "confirm": True})
    assert erasure.json.get("deleted_versions") == [1, 2], erasure.json
    assert holders() == []
    reply = http.post("/explain", json={"model": "m", "instances": rows[7:]}).json
    assert "explanations" in reply, reply
    expected, _ = fitted([0, 1, 3, 4, 5, 6]).kneighbors(distances[7:, [0, 1, 3, 4, 5, 6]])
    found = [[each["distance"] for each in explanation["neighbors"]] for explanation in reply["explanations"]]
    np.testing.assert_allclose(found, expected, atol=1e-6)
