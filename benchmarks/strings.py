"""SVMs over DNA against `strkernels` and scikit-learn's vectoriser, and each string kernel at ten times the input."""

import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import strkernels
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Normalizer
from sklearn.svm import SVC

import kernelglass
from benchmarks.memory import peak_of
from benchmarks.report import Target, block, conditions, duration, table, targets_table
from benchmarks.timing import on_batch, race
from benchmarks.workloads import splice_junctions

SPECTRUM = {"name": "spectrum", "length": 4}
WEIGHTED_DEGREE = {"name": "weighted_degree", "degree": 6}
SCALED = [SPECTRUM, {"name": "mismatch", "length": 5}, {"name": "subsequence", "length": 3}, WEIGHTED_DEGREE]


def served(kernel: dict[str, Any], strings: list[str], labels: np.ndarray, folder: str) -> tuple[SVC, Callable]:
    svc = SVC(kernel="precomputed").fit(kernelglass.gram(kernel, strings), labels)
    model = kernelglass.load(kernelglass.publish(svc, "dna", folder, data=strings, kernel=kernel).path)
    return svc, partial(model.predict, include=[])


def with_strkernels(svc: SVC, strings: list[str]) -> Callable:
    """It is asked for the support vectors only. All strings have one length, so one number normalises them."""
    kernel = strkernels.WeightedDegreeStringKernel(degree=WEIGHTED_DEGREE["degree"], normalizer=None)
    vectors = np.array(strings)[svc.support_]
    own = kernel(vectors[:1], vectors[:1])[0, 0]

    def predict(batch: list[str]) -> np.ndarray:
        values = np.zeros((len(batch), len(strings)))
        values[:, svc.support_] = kernel(np.array(batch), vectors) / own
        return svc.predict(values)

    return predict


def with_vectoriser(strings: list[str], labels: np.ndarray) -> Callable:
    """The same SVM as one matrix product, since a linear SVC's own `predict` goes through its support vectors."""
    lengths = (SPECTRUM["length"],) * 2
    words = make_pipeline(CountVectorizer(analyzer="char", ngram_range=lengths, lowercase=False), Normalizer())
    svc = SVC(kernel="linear").fit(words.fit_transform(strings).toarray(), labels)
    weights, (first, second) = svc.coef_.T, np.triu_indices(len(svc.classes_), 1)

    def predict(batch: list[str]) -> np.ndarray:
        winners = np.where(words.transform(batch) @ weights + svc.intercept_ > 0, first, second)
        return svc.classes_[np.eye(len(svc.classes_))[winners].sum(axis=1).argmax(axis=1)]

    return predict


def against_peers(folder: str, rounds: int) -> Iterator[Target]:
    (training, labels), (held_out, _) = splice_junctions()
    strings, batch = training.tolist(), held_out[:1000].tolist()
    svc, by_degree = served(WEIGHTED_DEGREE, strings, labels, folder)
    _, by_spectrum = served(SPECTRUM, strings, labels, folder)
    for name, ours, peer, theirs, goal in (
        ("Weighted degree 6", by_degree, "strkernels", with_strkernels(svc, strings), 100),
        ("Spectrum 4", by_spectrum, "scikit-learn", with_vectoriser(strings, labels), 10),
    ):
        np.testing.assert_array_equal(ours(batch).predictions, theirs(batch), err_msg=f"{name}: labels differ")
        seconds = race(on_batch({peer: theirs, "ours": ours}, batch), rounds)
        times = duration(seconds[peer]), duration(seconds["ours"])
        yield Target(f"{name}, 1,000 DNA strings", peer, *times, seconds[peer] / seconds["ours"], goal)


def at_ten_times(kernel: dict[str, Any], folder: str, rounds: int) -> list[str]:
    """A longer string is ten real ones, joined."""
    (training, labels), (held_out, _) = splice_junctions()
    short, batch = training[:200].tolist(), held_out[:1000].tolist()

    def joined(strings: list[str]) -> list[str]:
        return ["".join(strings[(at + step) % len(strings)] for step in range(10)) for at in range(len(strings))]

    _, for_short = served(kernel, short, labels[:200], folder)
    _, for_long = served(kernel, joined(short), labels[:200], folder)
    calls = {
        "base": partial(for_short, batch),
        "more": partial(for_short, batch * 10),
        "longer": partial(for_long, joined(batch)),
    }
    for call in calls.values():
        call()
    seconds = race(calls, rounds)
    cells = [f"{duration(seconds[name])}, {peak_of(call)[1]:.1f} MB" for name, call in calls.items()]
    return [" ".join(map(str, kernel.values())), *cells]


def run(quick: bool) -> str:
    with tempfile.TemporaryDirectory() as folder:
        targets = list(against_peers(folder, rounds=3 if quick else 21))
        scaled = [at_ten_times(kernel, folder, rounds=1 if quick else 5) for kernel in SCALED]
    headings = ["Kernel", "1,000 strings of 60 letters", "Ten times the strings", "Ten times the letters"]
    return block(targets_table(targets), table(headings, scaled), conditions("strkernels"))
