"""Rows that were fitted in float32 are stored so, once, and answer exactly as the same rows in float64 do."""

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from sklearn.base import clone
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor, NearestNeighbors, RadiusNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import kernelglass
from kernelglass.errors import InvalidInputError, UnsupportedModelError
from kernelglass.examples.edit import Addition, Edit
from kernelglass.examples.editing import edited
from kernelglass.formats.native import read_native
from kernelglass.numerics.distances import CosineDistance, Minkowski
from kernelglass.numerics.search import choice
from kernelglass.numerics.search.scan import Scan
from kernelglass.numerics.search.sketches import EuclideanForm, RowsInPlace
from kernelglass.publishing import live_check
from kernelglass.publishing.versions import write_version

RANDOM = np.random.default_rng(0)
ROWS, ASKED = RANDOM.normal(size=(80, 4)).astype(np.float32), RANDOM.normal(size=(2, 4))
LABELS, IDS = (ROWS[:, 0] > 0).astype(int), np.arange(80)
PARTS = ["features", "vectors", "attributions", "robustness", "novelty", "reasons"]


def matrices(folder):
    return [array.dtype for array in map(np.load, folder.glob("*.npy")) if array.ndim == 2]


@pytest.mark.parametrize(
    ("estimator", "attached"),
    [
        (KNeighborsClassifier(), True),
        (KNeighborsClassifier(metric="cosine", weights="distance"), False),
        pytest.param(KNeighborsClassifier(p=3), False, marks=pytest.mark.full),
        pytest.param(KNeighborsRegressor(p=1), True, marks=pytest.mark.full),
        pytest.param(RadiusNeighborsClassifier(3.0), True, marks=pytest.mark.full),
        pytest.param(NearestNeighbors(metric="cosine"), True, marks=pytest.mark.full),
    ],
)
def test_explanations_do_not_differ_by_a_bit(estimator, attached):
    def replies(rows):
        data = {"data": rows, "ids": IDS, "metadata": {"odd": IDS % 2}} if attached else {}
        model = kernelglass.load(clone(estimator).fit(rows, LABELS), **data)
        results = [model.explain(ASKED, include=[*PARTS, "counterfactual"])]
        if attached:
            results += [model.explain(ASKED, include=PARTS, where={"odd": 1}), model.explain(like=[3], include=PARTS)]
        return [result.to_dict()["explanations"] for result in results]

    assert replies(ROWS) == replies(ROWS.astype(np.float64))


@pytest.mark.parametrize("data", [ROWS, ROWS.astype(np.float64), ROWS.tolist(), pd.DataFrame(ROWS, index=IDS[::-1])])
def test_attached_rows_are_stored_once(data, tmp_path):
    published = kernelglass.publish(NearestNeighbors().fit(ROWS), "m", tmp_path, data)
    assert matrices(published.path) == [np.float32]


def test_rows_are_matched_in_another_order_and_behind_a_step():
    fitted = make_pipeline(StandardScaler(), KNeighborsClassifier(1)).fit(ROWS, LABELS)
    (entry,) = kernelglass.load(fitted, ROWS[::-1], ids=IDS[::-1]).explain(ROWS[7:8]).to_dict()["explanations"]
    assert (entry["neighbors"][0]["id"], entry["neighbors"][0]["training_row"]) == (7, 72)
    with pytest.raises(InvalidInputError, match="does not match"):
        kernelglass.load(KNeighborsClassifier().fit(ROWS, LABELS), ROWS, targets=1 - LABELS)


@pytest.mark.parametrize(("row", "kind"), [([0.1, 0.2, 0.3, 0.4], np.float64), ([0.5, 0.25, 3, 4], np.float32)])
def test_an_added_row_keeps_its_exact_value(row, kind, tmp_path):
    published = kernelglass.publish(NearestNeighbors().fit(ROWS), "m", tmp_path, ROWS, IDS)
    path = write_version(edited(read_native(published.path), Edit([Addition(99, row)], remove=[0])), "m", tmp_path).path
    result = kernelglass.load(path).explain([row, ROWS[5].tolist()], include=["features"]).to_dict()
    nearest = [entry["neighbors"][0] for entry in result["explanations"]]
    assert [(each["id"], each["distance"]) for each in nearest] == [(99, 0), (5, 0)]
    assert list(nearest[0]["features"].values()) == row
    assert matrices(path) == [kind]


@pytest.mark.parametrize("size", [1e-8, 1, 1e8])
@pytest.mark.parametrize(
    ("metric", "peer"),
    [
        (CosineDistance(), {"metric": "cosine"}),
        (Minkowski(2.0), {"metric": "euclidean"}),
        (Minkowski(3.0, np.arange(6.0)), {"metric": "minkowski", "p": 3, "w": np.arange(6.0)}),
    ],
)
def test_a_product_on_the_stored_rows_rules_out_no_neighbor(metric, peer, size):
    """The clusters are so tight that float32 cannot order their rows."""
    random = np.random.default_rng(1)
    centers = random.normal(size=(4, 6)) + 3
    rows, points = ((centers.repeat(n, axis=0) + 1e-4 * random.normal(size=(4 * n, 6))) * size for n in (100, 5))
    rows = rows.astype(np.float32)
    form = EuclideanForm.of(metric, rows)
    assert RowsInPlace.suits(form, rows)
    sketch = RowsInPlace.of(form, rows)
    found = Scan(metric, rows, sketch, (sketch,)).nearest(points, 5)
    np.testing.assert_allclose(found.distances, np.sort(cdist(points, rows.astype(float), **peer))[:, :5], rtol=1e-4)


@pytest.mark.parametrize("p", [2.5, 3, 30])
def test_a_high_power_is_bounded_by_the_euclidean_distance(p):
    rows, points = (np.random.default_rng(count).choice([-1.0, 0, 1], (count, 8)) for count in (600, 20))
    found = choice.choose_search(Minkowski(p), rows, 9).nearest(points, 9)
    np.testing.assert_allclose(found.distances, np.sort(cdist(points, rows, "minkowski", p=p))[:, :9])


def test_sketches_of_many_rows_are_small(monkeypatch):
    monkeypatch.setattr(choice, "_SMALL_BYTES", 0)
    rows = np.random.default_rng(0).normal(size=(1000, 64)).astype(np.float32)
    search = choice.choose_search(CosineDistance(), rows, 5)
    assert sum(each.rows.nbytes for each in (search.coarse, *search.finer) if each.rows is not rows) < rows.nbytes / 2


def test_the_check_of_many_rows_asks_in_float32_and_can_still_fail(monkeypatch):
    monkeypatch.setattr(live_check, "_MANY_VALUES", 0)
    kneighbors, kinds, shift = NearestNeighbors.kneighbors, [], 0

    def watched(self, points, k):
        kinds.append(np.asarray(points).dtype)
        return (kneighbors(self, points, k)[0] + shift,)

    monkeypatch.setattr(NearestNeighbors, "kneighbors", watched)
    for rows in ROWS, pd.DataFrame(ROWS, columns=list("abcd")):
        kernelglass.load(NearestNeighbors().fit(rows))
    assert kinds == [np.float32] * 2
    shift = 0.01
    with pytest.raises(UnsupportedModelError, match="does not answer as"):
        kernelglass.load(NearestNeighbors().fit(ROWS))


def test_checking_them_overflows_nothing(tmp_path):
    (member,) = read_native(kernelglass.publish(KNeighborsClassifier().fit(ROWS, LABELS), "m", tmp_path).path).members
    assert member.examples.dtype == np.float32
    with np.errstate(over="raise"):
        member.check()
