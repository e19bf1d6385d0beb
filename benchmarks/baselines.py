"""How often a version's default baseline gives the leading features that all training rows give."""

import tempfile

import numpy as np
from sklearn.datasets import load_breast_cancer, load_diabetes
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

import kernelglass
from benchmarks.report import block, conditions, table, verdict
from benchmarks.timing import race

LEADING, GOAL, MOST_TIME = 4, 0.85, 2
ESTIMATORS = {
    "SVC": SVC(),
    "logistic": LogisticRegression(),
    "tree": DecisionTreeClassifier(max_depth=5, random_state=0),
}


def data_sets():
    rows, progress = load_diabetes(return_X_y=True)
    yield "diabetes", rows, progress > np.median(progress)
    yield "breast cancer", *load_breast_cancer(return_X_y=True)


def leading(model, queries, baseline=None) -> list[set[str]]:
    found = []
    for query in queries:  # one by one, since all training rows are much work
        (explanation,) = model.explain([query], include=["attributions"], baseline=baseline, top=0).explanations
        values = (explanation.decisions or explanation.sums or [explanation])[0].attributions.values
        found.append(set(sorted(values, key=lambda name: -abs(values[name]))[:LEADING]))
    return found


def compare(estimator, rows, labels, queries, rounds: int) -> list[str]:
    pipeline = make_pipeline(StandardScaler(), estimator).fit(rows, labels)
    samples = [np.random.default_rng(seed).permutation(rows)[:16] for seed in range(3)]
    with tempfile.TemporaryDirectory() as models:
        ours, peer = (
            kernelglass.load(kernelglass.publish(pipeline, "m", models, rows, baseline=baseline).path)
            for baseline in (None, samples[0])
        )
        truth = leading(ours, queries, rows)
        herded, *random = (np.mean(np.equal(leading(ours, queries, each), truth)) for each in (None, *samples))
        calls = {"ours": lambda: leading(ours, queries[:10]), "peer": lambda: leading(peer, queries[:10])}
        seconds = race(calls, rounds)
    ratio = seconds["ours"] / seconds["peer"]
    return [f"{np.mean(random):.0%}", f"{herded:.0%}", f"{ratio:.2f}x", verdict(herded >= GOAL and ratio <= MOST_TIME)]


def run(quick: bool) -> str:
    count, lines = 40 if quick else 100, []
    for name, rows, labels in data_sets():
        order = np.random.default_rng(0).permutation(len(rows))
        queries, fitted = rows[order[:count]], order[100:]
        for kind, estimator in ESTIMATORS.items():
            lines.append([name, kind, *compare(estimator, rows[fitted], labels[fitted], queries, 3 if quick else 15)])
    return block(table(["Data", "Model", "16 random rows", "Ours", "Our time", "Target"], lines), conditions())
