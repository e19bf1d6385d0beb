"""LIBSVM text models give what LIBSVM gives when it reads the same saved file."""

import gzip
import itertools

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy import sparse
from sklearn.datasets import load_digits, load_wine

import kernelglass
from kernelglass.cli import main
from kernelglass.errors import InvalidInputError, ModelFileError
from kernelglass.formats import read_model
from kernelglass.model.answering import evaluate
from tests.oracles import blobs, ledger_sum, warning_rows

pytestmark = pytest.mark.full

# `make test` collects this file without LIBSVM. In CI, other files fail if it is missing.
svm, svmutil = pytest.importorskip("libsvm.svm"), pytest.importorskip("libsvm.svmutil")

KERNELS = ["-t 0", "-t 1 -d 2 -r 1", "-t 2", "-t 3 -g 0.02"]


@pytest.fixture
def train(tmp_path):
    def train_and_save(rows, targets, options):
        path = tmp_path / "trained.libsvm"
        rows = rows.tolist() if isinstance(rows, np.ndarray) else rows
        svmutil.svm_save_model(str(path), svmutil.svm_train(np.asarray(targets).tolist(), rows, f"-q {options}"))
        return path

    return train_and_save


def theirs(path, queries, probabilities=False):
    """Labels, and decision values or probabilities. `svm_predict` overruns its own buffer for a multi-class nu-SVC."""
    model = svmutil.svm_load_model(str(path))
    count = model.get_nr_class()
    buffer = (svm.c_double * (count if probabilities else count * (count - 1) // 2))()
    predict = svm.libsvm.svm_predict_probability if probabilities else svm.libsvm.svm_predict_values
    rows = queries.tolist() if isinstance(queries, np.ndarray) else queries
    answers = [(predict(model, svm.gen_svm_nodearray(row)[0], buffer), list(buffer)) for row in rows]
    return [label for label, _ in answers], np.array([values for _, values in answers])


def assert_adds_up(model, queries, values):
    for explanation, value in zip(model.explain(queries).explanations, values, strict=True):
        (decision,) = explanation.decisions
        assert (decision.value, ledger_sum(decision)) == pytest.approx((value, value), rel=1e-9, abs=1e-9)


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("kind", ["-s 0", "-s 1 -n 0.8"])
@pytest.mark.parametrize("labels", [[1, -1], [0, 7], [7, 0], [3, -2, 9, 1], [2, 3, 1]], ids=str)
def test_classifier_in_any_order_of_labels(train, labels, kind, kernel):
    rows, positions, queries = blobs(len(labels))
    path = train(rows, np.array(labels)[positions], f"{kind} {kernel} -b 1")
    model, (expected, values) = kernelglass.load(path), theirs(path, queries)
    result = model.predict(queries)
    assert (result.classes, result.predictions) == (sorted(labels), expected)
    in_file = svmutil.svm_load_model(str(path)).get_labels()
    probabilities = theirs(path, queries, probabilities=True)[1][:, np.argsort(in_file)]
    np.testing.assert_allclose(result.probabilities, probabilities, atol=1e-9)
    pairs = list(itertools.combinations(in_file, 2))
    for explanation, row in zip(model.explain(queries[:8]).explanations, values, strict=False):
        favouring = {(b, a): value for (a, b), value in zip(pairs, row, strict=True)}
        favouring |= {(b, a): -value for (a, b), value in favouring.items()}
        for decision in explanation.decisions:
            value = favouring[decision.negative, decision.positive]
            assert (decision.value, ledger_sum(decision)) == pytest.approx((value, value), abs=1e-9)
            assert all((term.label == decision.positive) == (term.y == 1) for term in decision.terms)
            assert all(term.training_row is None for term in decision.terms)


@pytest.mark.parametrize("labels", [*itertools.permutations([1, 2]), *itertools.permutations([1, 2, 3])], ids=str)
def test_tied_votes_and_values_of_zero(tmp_path, labels):
    """Without vectors, each value is -rho: every mix of wins, losses and exact zeros."""
    count, path = len(labels), tmp_path / "ties.model"
    for rho in itertools.product(["-1", "0", "1"], repeat=count * (count - 1) // 2):
        vectors = f"{'0 ' * (count - 1)}1:1\n" * count
        path.write_text(
            f"svm_type c_svc\nkernel_type linear\nnr_class {count}\ntotal_sv {count}\nrho {' '.join(rho)}\n"
            f"label {' '.join(map(str, labels))}\nnr_sv{' 1' * count}\nSV\n{vectors}"
        )
        model, expected = kernelglass.load(path), theirs(path, [[1.0]])[0]
        (explanation,) = model.explain([[1.0]]).explanations
        assert model.predict([[1.0]]).predictions == [explanation.prediction] == expected
        won = [decision.winner == explanation.prediction for decision in explanation.decisions]
        assert sum(won) == max(explanation.votes)


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("kind", ["-s 3", "-s 4", "-s 3 -p 1000"])
def test_regression(train, kind, kernel):
    rows, _, queries = blobs()
    path = train(rows, np.sin(rows[:, 0]) + rows[:, 1], f"{kind} {kernel} -b 1")
    model, expected = kernelglass.load(path), theirs(path, queries)[0]
    result = model.predict(queries)
    assert result.predictions == pytest.approx(expected, abs=1e-9)
    assert result.probabilities is None
    assert model.card["provenance"]["laplace_scale"] == svmutil.svm_load_model(str(path)).get_svr_probability()
    assert_adds_up(model, queries, expected)


@pytest.mark.parametrize("kernel", KERNELS)
def test_one_class_with_density_marks(train, kernel):
    rows, labels, queries = blobs()
    path = train(rows, np.ones(len(labels)), f"-s 2 {kernel} -b 1")
    model, (expected, values) = kernelglass.load(path), theirs(path, queries)
    result = model.predict(queries)
    assert result.predictions == expected
    np.testing.assert_allclose(result.probabilities, theirs(path, queries, probabilities=True)[1][:, ::-1], atol=1e-9)
    contrary = [row for row, label in enumerate(expected) if label * (result.probabilities[row][1] - 0.5) < 0]
    assert warning_rows(result).get(("probability_disagrees", None), []) == contrary
    assert_adds_up(model, queries, values[:, 0])


@pytest.mark.parametrize("kernel", KERNELS)
def test_rows_wider_than_the_vectors(train, kernel):
    rows, _, queries = blobs()
    path = train(rows[:, :3], rows[:, 0], f"-s 3 {kernel}")
    model, expected = kernelglass.load(path), theirs(path, queries)[0]
    assert [feature["name"] for feature in model.card["features"]] == ["x0", "x1", "x2"]
    by_name = [{f"x{column}": value for column, value in enumerate(row)} for row in queries.tolist()]
    for instances in (queries, queries.tolist(), by_name, pd.DataFrame(by_name), pd.DataFrame(queries)):
        result = model.predict(instances)
        assert result.predictions == pytest.approx(expected, abs=1e-9)
        assert warning_rows(result)["unknown_feature", None] == list(range(len(queries)))
    assert_adds_up(model, queries, expected)
    for row in ([1, 2], [1, 2, 3, None], [1, 2, 3, "tall"], [1, 2, 3, np.inf]):
        with pytest.raises(InvalidInputError, match="row 1"):
            model.predict([[1, 2, 3], row])


@pytest.mark.parametrize("first_index", [0, 1])
def test_wide_model_stays_sparse(train, first_index):
    matrix = sparse.random_array((70, 5000), density=0.004, rng=0).toarray()
    matrix[:, 0] = np.linspace(1, 2, 70)
    rows = [{int(at) + first_index: row[at] for at in np.flatnonzero(row)} for row in matrix]
    path = train(rows[:60], np.arange(60) % 2, "-g 0.1")
    assert sparse.issparse(read_model(path).members[0].estimator.examples)
    result, (expected, values) = kernelglass.load(path).predict(sparse.csr_array(matrix[60:])), theirs(path, rows[60:])
    assert result.predictions == expected
    assert result.scores == pytest.approx(-values[:, 0], abs=1e-9)


@pytest.mark.parametrize("lower", [-1, 0])
@pytest.mark.parametrize("layout", ["beside", "folder", "given"])
def test_range_file_scales_features_and_target(train, tmp_path, layout, lower):
    rows, _, queries = blobs()
    targets, low, high = 100 + 20 * rows[:, 0], rows.min(axis=0), rows.max(axis=0)
    kept = np.array([1, 1, 0, 1, 0])  # svm-scale leaves out what was constant in training, and later drops it

    def scaled(values):
        return (lower + (1 - lower) * (values - low) / (high - low)) * kept

    path = train(scaled(rows), (targets - 100) / 50 - 1, "-s 3")
    expected = (np.array(theirs(path, scaled(queries))[0]) + 1) * 50 + 100
    ranges = "".join(f"{at + 1} {low[at]:.17g} {high[at]:.17g}\n" for at in np.flatnonzero(kept))
    range_file = tmp_path / {"beside": "trained.range", "folder": "model.range", "given": "other.txt"}[layout]
    range_file.write_text(f"y\n-1 1\n100 200\nx\n{lower} 1\n{ranges}")
    if layout == "given":
        model = read_model(path, range_file)
        assert evaluate(model, model.checker.read(queries)).answers == pytest.approx(expected, rel=1e-9)
        return
    place = tmp_path if layout == "folder" else path
    model = kernelglass.load(place)
    assert_adds_up(model, queries, expected)
    shown = model.explain(queries[0]).explanations[0].decisions[0].terms[0].features
    assert np.abs(rows[:, :2] - [shown["x0"], shown["x1"]]).max(axis=1).min() < 1e-4
    range_file.write_text(f"x\n{lower} 1\n{ranges}")
    assert kernelglass.load(place).card["digest"] != model.card["digest"]
    range_file.write_text(f"x\n{lower} 1\n{ranges.splitlines()[0]}\n")
    with pytest.raises(ModelFileError, match="index 2, which the range file leaves out"):
        kernelglass.load(place)


def test_compressed_file_with_windows_line_ends(train, tmp_path):
    rows, labels, queries = blobs()
    path, packed = train(rows, labels, ""), tmp_path / "packed.model.gz"
    packed.write_bytes(gzip.compress(path.read_bytes().replace(b"\n", b"\r\n")))
    assert kernelglass.load(packed).predict(queries).predictions == theirs(path, queries)[0]


def test_file_cut_anywhere_is_refused(train):
    rows, labels, _ = blobs(rows=6, width=2)
    path = train(rows, labels, "")
    content = path.read_bytes()
    for length in range(len("svm_type"), len(content)):
        path.write_bytes(content[:length])
        with pytest.raises(ModelFileError, match="cut short"):
            read_model(path)


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ("kernel_type rbf", "kernel_type precomputed", '"precomputed" is not supported'),
        ("svm_type c_svc", "solver_type L2R_LR", "LIBLINEAR"),
        ("nr_class 3", "nr_class 2000000000", "should have had rho"),
        ("label 0 1 2", "label 0 1 1", "label is repeated"),
        (" 2:", " 2000000000:", "limit of 2,000,000 features"),
        (" 2:", " 1:", "line 10: feature indices"),
    ],
)
def test_refusals_name_the_cause(train, old, new, complaint):
    rows, labels, _ = blobs(width=2)
    path = train(rows, labels, "")
    path.write_text(path.read_text().replace(old, new, 1))
    with pytest.raises(ModelFileError, match=complaint):
        read_model(path)


@pytest.mark.parametrize("kernel", ["-t 0", "-g 0.001"])
@pytest.mark.parametrize("first_index", [0, 1])
def test_first_column_that_is_always_zero(train, tmp_path, first_index, kernel):
    pixels, digits = load_digits(return_X_y=True)
    rows = [{int(at) + first_index: row[at] for at in np.flatnonzero(row)} for row in pixels[:340]]
    path, queries = train(rows[:300], digits[:300], kernel), pixels[300:340]
    expected, frame = theirs(path, rows[300:])[0], pd.DataFrame(queries).add_prefix("x")
    for instances in queries, queries.tolist(), frame, frame.to_dict("records"):
        if first_index:
            assert kernelglass.load(path).predict(instances).predictions == expected
        else:
            with pytest.raises(InvalidInputError, match="--first-index 0") as refusal:
                kernelglass.load(path).predict(instances)
            assert len(refusal.value.errors) >= 36
    frame.to_csv(tmp_path / "rows.csv", index=False)
    scored = CliRunner().invoke(main, ["predict", "trained", str(tmp_path / "rows.csv"), "--models", str(tmp_path)])
    assert (scored.exit_code, "--first-index" in scored.output) == (1 - first_index, first_index == 0)
    flags = ["--name", "digits", "--models", str(tmp_path / "models"), "--first-index", str(first_index)]
    assert CliRunner().invoke(main, ["import", str(path), *flags]).exit_code == 0
    result = kernelglass.load(tmp_path / "models/digits/1").predict(np.pad(queries, [(0, 0), (0, 1)]))
    assert result.predictions == expected


def test_wider_rows_are_refused_only_if_they_are_one_place_off(train):
    wines, kinds = load_wine(return_X_y=True)
    path, queries = train(wines[::2], kinds[::2], "-g 0.0001"), wines[1::2]
    sound = np.pad(queries, [(0, 0), (0, 1)])
    sound[::2, 0] = 0
    assert kernelglass.load(path).predict(sound).predictions == theirs(path, sound)[0]
    for first in 0, 1234:
        with pytest.raises(InvalidInputError, match="without its first value") as refusal:
            kernelglass.load(path).predict(np.vstack([np.insert(queries, 0, first, axis=1), sound]))
        assert [fault.row for fault in refusal.value.errors] == list(range(len(queries)))
