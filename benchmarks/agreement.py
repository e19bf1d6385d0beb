"""A time counts only if the answers are right. scikit-learn says what is right."""

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.neighbors import KNeighborsClassifier

from kernelglass.results import PredictResult

LEAST_PEER_AGREEMENT = 0.98


def check_ours(name: str, result: PredictResult, estimator: BaseEstimator, batch: np.ndarray) -> None:
    """`batch` may be only the first rows of what `result` answers."""
    if isinstance(estimator, KNeighborsClassifier):
        # Where the last place is tied, either neighbour is right.
        last, following = estimator.kneighbors(batch, estimator.n_neighbors + 1)[0].T[-2:]
        rows = np.flatnonzero(following - last > 1e-7)
        if not len(rows):
            raise SystemExit(f"{name}: every query has a tie, so nothing can be checked.")
        ours, theirs = result.probabilities, estimator.predict_proba(batch[rows])
        labels = estimator.classes_[theirs.argmax(axis=1)]
    else:
        rows = np.arange(len(batch))
        ours, theirs, labels = result.scores, estimator.decision_function(batch), estimator.predict(batch)
    np.testing.assert_array_equal(np.array(result.predictions)[rows], labels, err_msg=f"{name}: labels differ")
    np.testing.assert_allclose(np.array(ours)[rows], theirs, rtol=0, atol=1e-9, err_msg=f"{name}: values differ")


def check_peer(name: str, labels: np.ndarray, expected: np.ndarray) -> float:
    """The share of equal labels. A peer that rounds to float32, or fits for itself, may differ in a few."""
    share = float(np.mean(np.asarray(labels) == expected))
    if share < LEAST_PEER_AGREEMENT:
        raise SystemExit(f"{name} gives only {share:.1%} of scikit-learn's labels, so it is not doing the same work.")
    return share
