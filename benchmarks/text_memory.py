"""The memory that a text model takes, against the size of its non-zeros and against scikit-learn.

Run it as `python -m benchmarks.text_memory`. Each figure is the peak of Python's and NumPy's allocations.
"""

import tempfile
import tracemalloc
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import joblib
import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MaxAbsScaler
from sklearn.svm import SVC

import kernelglass

DOCUMENTS, TERMS, WORDS_EACH, QUERIES = 20_000, 200_000, 40, 200
MB = 2**20


def corpus() -> tuple[list[str], np.ndarray]:
    """Made-up texts in which every term occurs, a few are common, and a few tell the class."""
    random = np.random.default_rng(0)
    labels = np.arange(DOCUMENTS) % 2
    rare = random.permutation(TERMS).reshape(DOCUMENTS, -1)
    common = random.zipf(1.3, (DOCUMENTS, WORDS_EACH - rare.shape[1] - 5)) % TERMS
    telling = random.integers(0, 5, (DOCUMENTS, 5)) + 1000 + 5 * labels[:, None]
    return [" ".join(f"w{term}" for term in row) for row in np.hstack([rare, common, telling]).tolist()], labels


def peak_of(work: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
    tracemalloc.start()
    result = work(*arguments)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return result, peak / MB


def main() -> None:
    texts, labels = corpus()
    steps = make_pipeline(TfidfVectorizer(), MaxAbsScaler())
    vectors = steps.fit_transform(texts)
    queries = [text[: len(text) * 3 // 4] + " " + texts[-1][-30:] for text in texts[:QUERIES]]
    print(f"{vectors.shape[0]:,} texts, {vectors.shape[1]:,} terms, {vectors.nnz:,} non-zeros")
    print(f"sparse {12 * vectors.nnz / MB:.0f} MB, dense {8 * DOCUMENTS * TERMS / MB:,.0f} MB")
    print(f"Peak MB, with {QUERIES} queries (and as a ratio to scikit-learn's)")
    # Stopping the SVM early leaves it thousands of support vectors, and saves minutes.
    warnings.simplefilter("ignore", ConvergenceWarning)
    for estimator in (SVC(max_iter=1500), KNeighborsClassifier(metric="cosine")):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "text.joblib"
            joblib.dump(make_pipeline(*steps, estimator.fit(vectors, labels)), path)
            peer, their_load = peak_of(joblib.load, path)
            expected, their_predict = peak_of(peer.predict, queries)
            model, load = peak_of(kernelglass.load, path)
            result, predict = peak_of(model.predict, queries)
            explain = peak_of(model.explain, queries)[1]
        if result.predictions != expected.tolist():
            raise SystemExit(f"{estimator}: the labels differ from scikit-learn's")
        examples = len(getattr(estimator, "support_", labels))
        print(
            f"{type(estimator).__name__}, {examples:,} examples: load {load:.0f} ({load / their_load:.1f}x), "
            f"predict {predict:.0f} ({predict / their_predict:.1f}x), explain {explain:.0f}"
        )


if __name__ == "__main__":
    main()
