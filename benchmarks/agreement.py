"""A time counts only if the answers are right. scikit-learn says what is right."""

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.neighbors import KNeighborsClassifier

from kernelglass.results import PredictResult

LEAST_PEER_AGREEMENT = 0.98


def check_ours(name: str, result: PredictResult, estimator: BaseEstimator, batch: np.ndarray) -> None:
    if isinstance(estimator, KNeighborsClassifier):
        # Where the last place is tied, either neighbour is right.
        last, following = estimator.kneighbors(batch, estimator.n_neighbors + 1)[0].T[-2:]
        rows = np.flatnonzero(following - last > 1e-7)
        if not len(rows):
            raise RuntimeError(f"{name}: every query has a tie, so nothing can be checked.")
        ours, theirs = result.probabilities, estimator.predict_proba(batch[rows])
        labels = estimator.classes_[theirs.argmax(axis=1)]
    else:
        rows = np.arange(len(batch))
        ours, theirs, labels = result.scores, estimator.decision_function(batch), estimator.predict(batch)
    np.testing.assert_array_equal(np.array(result.predictions)[rows], labels, err_msg=f"{name}: labels differ")
    np.testing.assert_allclose(np.array(ours)[rows], theirs, rtol=0, atol=1e-9, err_msg=f"{name}: values differ")


def check_peer(name: str, labels: np.ndarray, expected: np.ndarray) -> None:
    """A peer that rounds to float32 may differ in a few labels."""
    share = np.mean(np.asarray(labels) == expected)
    assert share >= LEAST_PEER_AGREEMENT, f"{name} gives only {share:.1%} of scikit-learn's labels."


def recall_of(found: np.ndarray | list[list[int]], truth: np.ndarray) -> float:
    """The share of the true neighbours that were found."""
    return float((np.asarray(found)[:, :, None] == truth[:, None, :]).any(axis=1).mean())
