"""Doubtful labels of hashed, text and structure models, against a vote over all distances."""

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import pairwise_distances
from sklearn.neighbors import KNeighborsClassifier, RadiusNeighborsClassifier
from sklearn.pipeline import make_pipeline

import kernelglass
from kernelglass.cli import main
from kernelglass.errors import InvalidInputError

WORDS = ["cat", "dog", "newt", "runs", "sits", "sings", "the", "a", "big", "old", "red", "here"]


def sentences(count):
    random = np.random.default_rng(0)
    found = dict.fromkeys(tuple(random.choice(WORDS, random.integers(3, 9)).tolist()) for _ in range(count))
    return list(found), random.choice(["x", "y", "z"], len(found))


def by_brute_force(distances, labels, k=None, radius=np.inf):
    """Each doubtful row's suggested class and its lead. Nearer rows weigh more, and of equal ones the first count."""
    classes, own = np.unique(labels, return_inverse=True)
    found = {}
    for row, far in enumerate(distances):
        near = np.argsort(far.round(9), kind="stable")
        near = near[(near != row) & (far[near] <= radius)][:k]
        weights = far[near] < 1e-7 if (far[near] < 1e-7).any() else 1 / far[near]
        votes = np.bincount(own[near], weights, len(classes)).round(9)
        if votes.any() and votes.argmax() != own[row]:
            found[row] = classes[votes.argmax()], pytest.approx((votes.max() - votes[own[row]]) / votes.sum(), abs=1e-6)
    assert len(found) > 5
    return found


def doubted(published):
    found = list(kernelglass.load(published.path).examples(doubtful=True))
    assert [each["doubt"] for each in found] == sorted((each["doubt"] for each in found), reverse=True)
    return {each["training_row"]: (each["suggested"], each["doubt"]) for each in found}


@pytest.mark.full
def test_an_index_misses_no_neighbour_of_a_label(tmp_path):
    random = np.random.default_rng(0)
    rows = random.normal(size=(120, 32))[random.integers(120, size=2400)] + 0.5 * random.normal(size=(2400, 32))
    labels = random.choice(["x", "y"], 2400, p=[0.7, 0.3])
    knn = KNeighborsClassifier(3, weights="distance").fit(rows, labels)
    published = kernelglass.publish(knn, "hashed", tmp_path, index="lsh", recall=0.8)
    assert doubted(published) == by_brute_force(pairwise_distances(rows), labels, k=3)


@pytest.mark.parametrize("reach", [{"k": 4}, {"radius": 0.41}], ids=["knn", "radius"])
def test_texts(tmp_path, reach):
    words, labels = sentences(50)
    texts = [" ".join(each) for each in words]
    vote = KNeighborsClassifier(reach["k"]) if "k" in reach else RadiusNeighborsClassifier(reach["radius"])
    pipeline = make_pipeline(TfidfVectorizer(), vote.set_params(metric="cosine", weights="distance"))
    published = kernelglass.publish(pipeline.fit(texts, labels), "texts", tmp_path, data=texts)
    distances = pairwise_distances(pipeline[0].transform(texts), metric="cosine")
    assert doubted(published) == by_brute_force(distances, labels, **reach)


def tree(words):
    return "(S " + " ".join(f"(W {word})" for word in words) + ")"


def graph(words):
    edges = [{"source": at, "target": at + 1} for at in range(len(words) - 1)]
    return {"nodes": [{"id": at, "label": word} for at, word in enumerate(words)], "edges": edges}


@pytest.mark.parametrize("by_radius", [False, True], ids=["knn", "radius"])
@pytest.mark.parametrize(
    ("kernel", "shape"),
    [({"name": "spectrum", "length": 3}, "".join), ("subset_tree", tree), ("weisfeiler_lehman", graph)],
    ids=["strings", "trees", "graphs"],
)
def test_structures(tmp_path, kernel, shape, by_radius):
    words, labels = sentences(30)
    items = list(map(shape, words))
    distances = np.sqrt(np.maximum(2 - 2 * kernelglass.gram(kernel, items), 0))
    reach = {"radius": float(np.quantile(distances, 0.2)) + 1e-6} if by_radius else {"k": 3}
    vote = RadiusNeighborsClassifier(reach["radius"]) if by_radius else KNeighborsClassifier(3)
    vote.set_params(metric="precomputed", weights="distance").fit(distances, labels)
    published = kernelglass.publish(vote, "shapes", tmp_path, items, kernel=kernel, targets=labels)
    assert doubted(published) == by_brute_force(distances, labels, **reach)


def test_a_smoother_has_no_classes_to_doubt(tmp_path):
    pd.DataFrame({"a": np.arange(30) / 7, "amount": np.sin(np.arange(30))}).to_csv(tmp_path / "rows.csv", index=False)
    flags = ["--target", "amount", "--name", "smooth", "--kind", "smoother", "--models", str(tmp_path / "models")]
    assert CliRunner().invoke(main, ["train", str(tmp_path / "rows.csv"), *flags]).exit_code == 0
    with pytest.raises(InvalidInputError, match="only an example with a class"):
        kernelglass.load(tmp_path / "models" / "smooth").examples(doubtful=True)
