"""What only a graph index has: links that must be sound, FAISS, and the mending of links in an edit."""

import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.neighbors import NearestNeighbors

import kernelglass
from kernelglass.core.parts import store
from kernelglass.errors import ModelFileError
from kernelglass.examples.edit import Addition, Edit
from kernelglass.examples.editing import edited
from kernelglass.formats.native import read_native, write_native
from kernelglass.numerics.graph_index import search
from kernelglass.numerics.search import choice
from kernelglass.publishing.versions import write_version

random = np.random.RandomState(0)
ROWS, QUERIES = np.split(random.normal(size=(2700, 8)) @ random.normal(size=(8, 40)), [2400])


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    options = {"data": ROWS, "ids": range(len(ROWS)), "metadata": {"group": np.arange(len(ROWS)) % 50}, "index": "hnsw"}
    return kernelglass.publish(NearestNeighbors().fit(ROWS), "graph", tmp_path_factory.mktemp("models"), **options).path


def knn_of(model):
    return model.members[0].estimator


def with_links(model, **changes):
    knn = knn_of(model)
    index = replace(knn.index, links=replace(knn.index.links, **changes))
    return replace(model, members=(replace(model.members[0], estimator=replace(knn, index=index)),))


def changed(array, place, value):
    array = array.copy()
    array[place] = value
    return array


DAMAGE = {
    "past the rows": lambda links: {"slots": changed(links.slots, 7, len(ROWS))},
    "before the rows": lambda links: {"slots": changed(links.slots, 7, -2)},
    "out of its layer": lambda links: {
        "slots": changed(links.slots, links.starts()[links.entry + 1] - 1, links.levels.argmin())
    },
    "a link short": lambda links: {"slots": links.slots[1:]},
    "wide numbers": lambda links: {"slots": links.slots.astype(np.int64)},
    "another degree": lambda links: {"degree": links.degree + 1},
    "too many layers": lambda links: {
        "levels": np.full(len(ROWS), 12, np.uint8),
        "slots": np.zeros(len(ROWS) * 13 * links.degree, np.int32),
    },
    "level 0": lambda links: {"levels": changed(links.levels, links.levels.argmin(), 0)},
    "a raised row": lambda links: {"levels": changed(links.levels, links.levels.argmin(), 2)},
    "a low entry": lambda links: {"entry": int(links.levels.argmin())},
    "entry before the rows": lambda links: {"entry": links.entry - len(ROWS)},
    "entry past the rows": lambda links: {"entry": len(ROWS)},
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_unsound_links_are_refused(path, damage, tmp_path):
    model = read_native(path)
    write_native(with_links(model, **DAMAGE[damage](knn_of(model).index.links)), tmp_path)
    with pytest.raises(ModelFileError, match="the model is inconsistent"):
        read_native(tmp_path)


@pytest.mark.full
def test_mutated_links_are_refused_or_give_true_distances(path, tmp_path):
    model, random, refused = read_native(path), np.random.RandomState(1), 0
    links, truth = knn_of(model).index.links, cdist(QUERIES[:8], ROWS)
    for trial in range(60):
        name = random.choice(["slots", "slots", "levels"])
        array = getattr(links, name)
        places = random.randint(len(array), size=random.choice([1, 2, 50]))
        odd = random.choice([-2, -1, 0, 255, len(ROWS) - 1, len(ROWS), 2**31 - 1], len(places)).astype(array.dtype)
        values = odd if trial % 2 else np.roll(array[places], 1)
        write_native(with_links(model, **{name: changed(array, places, values)}), tmp_path / str(trial))
        try:
            mutant = read_native(tmp_path / str(trial))
        except ModelFileError:
            refused += 1
            continue
        found = knn_of(mutant).answering_search.nearest(QUERIES[:8], 5)
        np.testing.assert_allclose(found.distances, np.take_along_axis(truth, found.rows, 1), rtol=1e-12)
        assert all(len(set(rows)) == 5 for rows in found.rows.tolist())
        knn_of(edited(mutant, Edit([Addition(5000, QUERIES[0].tolist())], remove=[trial]))).index.links.check()
    assert 10 < refused < 50


def test_a_cache_holds_the_links_once_and_gives_them_back(path, tmp_path, monkeypatch):
    monkeypatch.setattr(store, "SMALLEST_MAPPED_BYTES", 2**10)
    model = read_native(path)
    tree = store.write_parts(model, tmp_path / "cache", with_derived=True)
    kept = b"".join(file.read_bytes() for file in (tmp_path / "cache").iterdir())
    assert kept.count(knn_of(model).index.links.slots.tobytes()) == 1
    write_native(store.read_parts(tree, tmp_path / "cache", mapped=True), tmp_path / "again")
    assert (tmp_path / "again/manifest.json").read_bytes() == (path / "manifest.json").read_bytes()


def test_loading_and_asking_make_no_exact_search(path, monkeypatch):
    monkeypatch.setattr(choice, "choose_scan", lambda *_: pytest.fail("The exact search was made."))
    assert kernelglass.load(path).predict(ROWS[:1]).predictions == [0]


def test_a_walk_that_is_shut_in_gives_way_to_the_exact_search(path):
    model = read_native(path)
    knn = knn_of(with_links(model, slots=np.full_like(knn_of(model).index.links.slots, -1)))
    found = knn.answering_search.nearest(QUERIES[:3], 5)
    np.testing.assert_array_equal(found.rows, cdist(QUERIES[:3], ROWS).argsort()[:, :5])


@pytest.mark.full
def test_the_answer_is_the_same_alone_in_a_batch_and_with_numba(path, monkeypatch):
    plain = knn_of(read_native(path)).answering_search.nearest(QUERIES, 5)
    np.testing.assert_allclose(plain.distances, np.take_along_axis(cdist(QUERIES, ROWS), plain.rows, 1), rtol=1e-12)
    monkeypatch.setattr(search, "_WORTH_COMPILING", 0)
    fast = knn_of(read_native(path)).answering_search
    assert fast._compiled is not None
    for other in fast.nearest(QUERIES, 5), plain.joined([fast.nearest(point[None], 5) for point in QUERIES]):
        np.testing.assert_array_equal(other.rows, plain.rows)
        np.testing.assert_array_equal(other.distances, plain.distances)


def test_a_filter_is_searched_exactly(path):
    found = kernelglass.load(path).predict(QUERIES[:20], where={"group": 3})
    assert found.neighbors == (cdist(QUERIES[:20], ROWS[3::50]).argsort()[:, :5] * 50 + 3).tolist()


@pytest.mark.parametrize("removed", [1, 1200, len(ROWS)])
def test_an_edit_keeps_the_recall_and_no_byte_of_a_removed_row(path, removed, tmp_path):
    model = read_native(path)
    gone = np.roll(np.arange(len(ROWS)), -knn_of(model).index.links.entry)[:removed]
    new = ROWS[: max(removed // 2, 50)] * -1
    edit = Edit([Addition(5000 + at, row) for at, row in enumerate(new.tolist())], remove=gone.tolist())
    after = write_version(edited(model, edit), "graph", tmp_path).path
    loaded, rows = kernelglass.load(after), np.vstack([np.delete(ROWS, gone, axis=0), new])
    assert loaded.predict(new[:50]).predictions == list(range(5000, 5050))
    reached = (loaded.predict(QUERIES).distances <= np.sort(cdist(QUERIES, rows))[:, 4:5] + 1e-9).mean()
    assert max(0.93, reached - 0.05) < loaded.card["index"]["recall"] < reached + 0.02  # the card errs low

    code = knn_of(model).index.coding.codes(ROWS[gone[:1]]).astype(np.uint8).tobytes()
    assert code in knn_of(model).index_image.tobytes()
    kept = b"".join(file.read_bytes() for file in after.iterdir()) + knn_of(read_native(after)).index_image.tobytes()
    assert not any(trace in kept for trace in (code, *(value.tobytes() for value in ROWS[gone[0]])))


@pytest.mark.full
def test_without_faiss_the_version_says_what_to_install_and_others_serve(path, tmp_path):
    (tmp_path / "faiss.py").write_text("raise ImportError")
    models = path.parents[1]
    kernelglass.publish(NearestNeighbors().fit(ROWS[:9]), "plain", models)
    program = f"""
from pathlib import Path
from tests.frozen.surfaces import http_client
http = http_client(Path({str(models)!r}), Path({str(tmp_path / "cache")!r}))
for name in "plain", "graph":
    print(http.post("/predict", json={{"model": name, "instances": [[0] * 40]}}).status_code, end=" ")
print(http.get("/models").text)
"""
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(tmp_path), *sys.path])}
    said = subprocess.run([sys.executable, "-c", program], env=environment, capture_output=True, text=True).stdout
    assert said.startswith("200 503")
    assert "pip install 'kernelglass[search]'" in said
