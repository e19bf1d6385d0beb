"""How many times as fast as scikit-learn do we predict a batch, on one thread, with the same answers?"""

import argparse

import joblib
import numpy as np
from sklearn.svm import SVC

import kernelglass
from benchmarks.timing import race
from benchmarks.workloads import SVC_WORKLOADS, Workload
from kernelglass.results import PredictResult

TARGET_RATIO = 5


def check_agreement(name: str, ours: PredictResult, estimator: SVC, batch: np.ndarray) -> None:
    np.testing.assert_array_equal(ours.predictions, estimator.predict(batch), err_msg=f"{name}: labels differ")
    np.testing.assert_allclose(
        ours.scores, estimator.decision_function(batch), rtol=0, atol=1e-9, err_msg=f"{name}: scores differ"
    )


def compare(workload: Workload, rounds: int) -> str:
    """One row of the table."""
    path, batch = workload.model_file(), workload.batch()
    estimator, model = joblib.load(path), kernelglass.load(path)
    check_agreement(workload.name, model.predict(batch), estimator, batch)
    # scikit-learn is asked for labels alone, although our call also returns scores.
    timings = race({"theirs": lambda: estimator.predict(batch), "ours": lambda: model.predict(batch)}, rounds)
    theirs, ours = timings["theirs"], timings["ours"]
    ratio = theirs.median / ours.median
    vectors, features = estimator.support_vectors_.shape
    return (
        f"| {workload.name} | {vectors:,} x {features} | {len(batch):,} "
        f"| {theirs.median * 1000:.1f} ms | {ours.median * 1000:.1f} ms "
        f"| {ratio:.1f} | {theirs.best / ours.best:.1f} | {'met' if ratio >= TARGET_RATIO else 'MISSED'} |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=9, help="timed calls of each contender (default: %(default)s)")
    rounds = parser.parse_args().rounds
    if rounds < 1:
        parser.error("--rounds must be at least 1")
    print(
        "| Workload | Support vectors | Batch | scikit-learn | kernelglass "
        f"| Ratio of medians | Ratio of bests | Target of {TARGET_RATIO} |"
    )
    print("|---" * 8 + "|")
    for workload in SVC_WORKLOADS:
        print(compare(workload, rounds), flush=True)


if __name__ == "__main__":
    main()
