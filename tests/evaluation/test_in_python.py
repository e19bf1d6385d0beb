"""`kernelglass.evaluate`, against the command and scikit-learn."""

import html
import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy import sparse
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_curve
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

import kernelglass
from kernelglass.cli import main
from kernelglass.errors import InvalidInputError

RANDOM = np.random.default_rng(0)
NUMBERS = pd.DataFrame(RANDOM.normal(size=(60, 2)), columns=["a", "b"], index=RANDOM.permutation(60) + 100)
X = NUMBERS.assign(housing=RANDOM.choice(["own", "rent", "NA"], 60))
Y = pd.Series(np.where(X.a + RANDOM.normal(size=60) > 0, "bad", "good"), X.index, name="risk")
ENCODED = make_column_transformer((OneHotEncoder(), ["housing"]), remainder="passthrough")
PIPELINE = make_pipeline(ENCODED, LogisticRegression()).fit(X, Y)
TREE = DecisionTreeClassifier(max_depth=2, random_state=0).fit(NUMBERS, Y)
UNNAMED = LogisticRegression().fit(NUMBERS.to_numpy(), Y)


@pytest.fixture(scope="module")
def paths(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    estimators = {"pipeline": PIPELINE, "tree": TREE, "unnamed": UNNAMED}
    return {name: kernelglass.publish(each, name, folder).path for name, each in estimators.items()}


def accuracy(*arguments, **options):
    return kernelglass.evaluate(*arguments, **options).to_dict()["accuracy"]


@pytest.mark.parametrize("by", ["housing", "region"])
def test_the_report_is_that_of_the_command(paths, tmp_path, by):
    table = X.assign(risk=Y.mask(X.b > 1.5), a=X.a.mask(X.b < -1.5))
    table[by] = table.get(by, np.arange(60) % 3)
    table.to_parquet(tmp_path / "rows.parquet", index=False)
    table[:30].to_parquet(tmp_path / "before.parquet", index=False)
    arguments = ["evaluate", "pipeline", tmp_path / "rows.parquet", "--target", "risk", "--by", by, "--json"]
    arguments += ["--against", paths["tree"], "--reference", tmp_path / "before.parquet"]
    arguments += ["--models", paths["tree"].parents[1], "--cache-dir", tmp_path / "cache"]
    expected = json.loads(CliRunner().invoke(main, list(map(str, arguments))).stdout) | {"data": "X"}
    options = {"against": paths["tree"], "reference": table[:30]}
    model = kernelglass.load(paths["pipeline"])
    assert expected["bad_rows"]
    assert expected["label_faults"]["missing"]
    assert kernelglass.evaluate(model, table, "risk", by=by, **options).to_dict() == expected
    apart = kernelglass.evaluate(model, table[X.columns], table.risk, by=table[by], **options)
    assert apart.to_dict() == expected


@pytest.mark.parametrize("name", ["tree", "unnamed"])
def test_every_shape_of_rows_and_labels(paths, name):
    expected = TREE.score(NUMBERS, Y) if name == "tree" else UNNAMED.score(NUMBERS.to_numpy(), Y)
    array = NUMBERS.to_numpy()
    rows = [NUMBERS, array, array.tolist(), pd.DataFrame(array), sparse.csr_array(array), NUMBERS.to_dict("records")]
    labels = [Y.astype("category"), Y.to_numpy()[:, None], Y.tolist(), Y, Y.to_frame(), Y.astype("string")]
    for given in zip(rows, labels, strict=True):
        assert accuracy(paths[name], *given, by=np.arange(60) % 2) == pytest.approx(expected)


def test_texts_and_structures(tmp_path):
    texts, labels = ["good day", "null", 'a "bad" day', "Total", "so good", "bad"], [1, 1, 0, 0, 1, 1]
    estimator = make_pipeline(CountVectorizer(), LogisticRegression(C=9)).fit(texts, labels)
    path, frame = kernelglass.publish(estimator, "texts", tmp_path).path, pd.DataFrame({"note": texts, "y": labels})
    for given in [(texts, labels), (frame.note, frame.y), (frame, "y")]:
        assert accuracy(path, *given) == pytest.approx(estimator.score(texts, labels))
    atoms = ("CC", "CO", "NN", "NO", "CN", "OO")
    bond = {"source": 0, "target": 1}
    graphs = [{"nodes": [{"label": atom} for atom in pair], "edges": [bond]} for pair in atoms]
    for kernel, items in [("spectrum", texts), ("weisfeiler_lehman", graphs)]:
        matrix = kernelglass.gram(kernel, items)
        svm = SVC(kernel="precomputed").fit(matrix, labels)
        path = kernelglass.publish(svm, kernel, tmp_path, data=items, kernel=kernel).path
        assert accuracy(path, items, labels) == pytest.approx(svm.score(matrix, labels))


def test_a_series_is_paired_by_its_index_or_by_position_where_only_one_can_be_meant(paths):
    reset_rows, reset_labels = NUMBERS.reset_index(drop=True), Y.reset_index(drop=True)
    for given in [(NUMBERS, Y.sort_index()), (NUMBERS, reset_labels), (reset_rows, Y)]:
        assert accuracy(paths["tree"], *given) == pytest.approx(TREE.score(NUMBERS, Y))
    for given in [(reset_rows, reset_labels[::-1]), (reset_rows[::-1], reset_labels), (NUMBERS[1:], Y[:-1])]:
        with pytest.raises(InvalidInputError, match=r"y\.loc\[X\.index\]"):
            kernelglass.evaluate(paths["tree"], *given)


@pytest.mark.parametrize(
    ("rows", "labels", "by", "message"),
    [
        (NUMBERS, Y[:5], None, "5 values, and X has 60 rows"),
        (NUMBERS, NUMBERS, None, "one value for each row"),
        (NUMBERS, "risk", None, 'no column "risk"'),
        (NUMBERS, X.housing, None, '^y "housing" has no label that fits'),
        (NUMBERS[["a"]], Y, X.b, "there are 1 for 2 features"),
        (np.ones((60, 3)), Y, None, "got 3 values"),
    ],
)
def test_refusals(paths, rows, labels, by, message):
    with pytest.raises(InvalidInputError, match=message):
        kernelglass.evaluate(paths["unnamed"], rows, labels, by=by)


def test_the_report_shows_itself(paths):
    report = kernelglass.evaluate(paths["tree"], NUMBERS, Y, by=["<b>x</b>"] * 60)
    assert f"accuracy={round(TREE.score(NUMBERS, Y), 4)}" in repr(report)
    assert len(repr(report)) < 160
    assert "&lt;b&gt;x" in report._repr_html_()
    assert "<b>x" not in report._repr_html_()


def test_estimators_are_compared_by_cost():
    report = kernelglass.evaluate(PIPELINE, X, Y, against=TREE, cost={"bad": 5})
    stakes, found = np.where(Y == "bad", 5, 1), report.to_dict()
    assert found["cost"] == stakes[PIPELINE.predict(X) != Y].sum()
    assert found["against"]["cost"] == stakes[TREE.predict(NUMBERS) != Y].sum()
    assert found["against"]["verdict"] in repr(report)


def test_ties_and_the_positive_class_are_put_in_words():
    tree = DecisionTreeClassifier().fit([[0], [0], [1]], ["bad", "good", "good"])
    rows, labels = [[0], [0], [1]], ["bad", "good", "good"]
    assert "had to break a tie for 2 rows" in kernelglass.evaluate(tree, rows, labels)._repr_html_()
    shown = kernelglass.evaluate(kernelglass.load(tree, threshold=0.5, positive="bad"), rows, labels)._repr_html_()
    assert "break a tie" not in shown
    assert "others taken for bad" in shown
    assert 'the probability of "bad"' in html.unescape(shown)


def test_the_costlier_class_is_the_positive_one():
    report = kernelglass.evaluate(PIPELINE, X, Y, against=TREE, cost={"bad": 5}).to_dict()
    assert report["positive"] == report["against"]["positive"] == "bad"
    expected = np.column_stack(roc_curve(Y == "bad", -PIPELINE.decision_function(X))[:2])
    assert np.array(report["roc_curve"]) == pytest.approx(expected)


def test_a_notebooks_report_names_no_flags_and_no_examples_that_the_model_lacks():
    page = kernelglass.evaluate(PIPELINE, X)._repr_html_()
    assert "the true answers with y=" in page
    assert "with reference=, or attach them to the model with data=" in page
    assert "Examples that" not in page
    assert "Examples that weigh most" in kernelglass.evaluate(SVC().fit(NUMBERS, Y), NUMBERS)._repr_html_()


def test_an_unnamed_estimator_is_the_other_model(paths):
    page = kernelglass.evaluate(paths["tree"], X, Y, against=PIPELINE)._repr_html_()
    assert "the other model" in page
    assert "model model" not in page
