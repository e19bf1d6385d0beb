"""The memory that a text model takes, against the size of its non-zeros and against scikit-learn."""

import tempfile
import warnings
from pathlib import Path

import joblib
import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MaxAbsScaler
from sklearn.svm import SVC

import kernelglass
from benchmarks.memory import peak_of
from benchmarks.report import block, conditions, table

DOCUMENTS, TERMS, WORDS_EACH, QUERIES = 20_000, 200_000, 40, 200


def corpus() -> tuple[list[str], np.ndarray]:
    """Made-up texts in which every term occurs, a few are common, and a few tell the class."""
    random = np.random.default_rng(0)
    labels = np.arange(DOCUMENTS) % 2
    rare = random.permutation(TERMS).reshape(DOCUMENTS, -1)
    common = random.zipf(1.3, (DOCUMENTS, WORDS_EACH - rare.shape[1] - 5)) % TERMS
    telling = random.integers(0, 5, (DOCUMENTS, 5)) + 1000 + 5 * labels[:, None]
    return [" ".join(f"w{term}" for term in row) for row in np.hstack([rare, common, telling]).tolist()], labels


def run(quick: bool) -> str:
    texts, labels = corpus()
    steps = make_pipeline(TfidfVectorizer(), MaxAbsScaler())
    vectors = steps.fit_transform(texts)
    queries = [text[: len(text) * 3 // 4] + " " + texts[-1][-30:] for text in texts[:QUERIES]]
    rows = []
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
        peaks = f"{load:.0f} MB ({their_load:.0f})", f"{predict:.0f} MB ({their_predict:.0f})", f"{explain:.0f} MB"
        rows.append([type(estimator).__name__, f"{examples:,}", *peaks])
    return block(
        table(["Model", "Stored texts", "Load", f"Predict {QUERIES}", f"Explain {QUERIES}"], rows),
        f"The {DOCUMENTS:,} texts have {vectors.shape[1]:,} terms. They take {12 * vectors.nnz / 1e6:.0f} MB as a "
        f"sparse matrix, and would take {8 * DOCUMENTS * TERMS / 1e9:.0f} GB as a dense one.",
        conditions(),
    )
