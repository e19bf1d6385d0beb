"""Training on strings, trees and graphs. The expected matrices come from the plain kernels of `verify`."""

import json
from pathlib import Path
from random import Random

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from rdkit import Chem
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.svm import SVC, SVR, OneClassSVM

import kernelglass
from kernelglass.cli import main
from kernelglass.client.structures import kernel_value
from kernelglass.errors import VerificationError
from kernelglass.numerics.structured import KERNELS
from kernelglass.offline.training import checks, structured
from kernelglass.offline.training.recipe import STRUCTURED_KERNELS
from scripts.demo_structures import molecule, promoter, sentence


def node_link(random, label):
    drawn = Chem.MolFromSmiles(molecule(random, label))
    return {
        "nodes": [{"id": atom.GetIdx(), "label": atom.GetSymbol()} for atom in drawn.GetAtoms()],
        "edges": [{"source": bond.GetBeginAtomIdx(), "target": bond.GetEndAtomIdx()} for bond in drawn.GetBonds()],
    }


MAKERS = {"string": (promoter, "promoter"), "tree": (sentence, "passive"), "graph": (node_link, "acid")}


def examples(structure, count=14, seed=0):
    (make, label), random = MAKERS[structure], Random(seed)
    labels = [label, "other"] * (count // 2)
    values = [make(random, label) for label in labels]
    return [value[15:35] if structure == "string" else value for value in values], labels


def frame(structure, count=14):
    values, labels = examples(structure, count)
    return pd.DataFrame({"x": [json.dumps(v) if structure == "graph" else v for v in values], "y": labels})


def matrix(kernel, rows, columns):
    return np.array([[kernel_value(kernel, a, b) for b in columns] for a in rows])


def test_the_flags_know_every_kernel():
    assert {name: kind for kind, names in STRUCTURED_KERNELS.items() for name in names} == {
        name: kernel.type for name, kernel in KERNELS.items()
    }


@pytest.mark.parametrize("name", KERNELS)
def test_an_svm_is_scikit_learns_and_verifies(train, name):
    (values, labels), (new, _) = examples(KERNELS[name].type), examples(KERNELS[name].type, 2, seed=1)
    model = train(frame(KERNELS[name].type), f"--kernel {name} --C 3").model
    kernel = model.card["kernel"]
    svc = SVC(C=3, kernel="precomputed").fit(matrix(kernel, values, values), labels)
    assert model.predict(new).scores == pytest.approx(svc.decision_function(matrix(kernel, new, values)), abs=3e-3)
    result = model.explain(new, include=["features", "attributions"])
    kernelglass.verify(result, model.card)
    result.explanations[0].decisions[0].shares[0] += 0.01
    with pytest.raises(VerificationError, match="shares"):
        kernelglass.verify(result, model.card)


def test_a_masked_or_spaced_training_sequence_does_not_make_case_count(train):
    values, labels = examples("string")
    written = [values[0].lower(), f"{values[1][:10]} {values[1][10:]}", *values[2:]]
    model = train(pd.DataFrame({"x": written, "y": labels}), "--kernel spectrum --C 3").model
    gram = matrix(model.card["kernel"], values, values)
    expected = SVC(C=3, kernel="precomputed").fit(gram, labels).decision_function(gram)
    assert model.predict([value.lower() for value in values]).scores == pytest.approx(expected, abs=3e-3)


@pytest.mark.parametrize(
    ("flags", "estimator"),
    [
        ("--C 2 --epsilon 0.1", SVR(C=2, kernel="precomputed")),
        ("--task novelty --nu 0.5", OneClassSVM(kernel="precomputed")),
    ],
)
def test_regression_and_novelty(train, flags, estimator):
    data = frame("string").assign(y=np.linspace(0, 1, 14))
    model = train(data, f"--kernel spectrum --kernel-option length=2 {flags}").model
    gram = matrix({"name": "spectrum", "length": 2, "normalize": True}, data.x, data.x)
    estimator.fit(gram, data.y)
    expected = getattr(estimator, "decision_function", estimator.predict)(gram)
    result = model.predict(list(data.x))
    assert (result.scores or result.predictions) == pytest.approx(expected, abs=3e-3)


@pytest.mark.parametrize("normalize", ["true", "false"])
def test_knn_from_json_lines_verifies(train, normalize):
    values, labels = examples("graph")
    lines = [json.dumps({"n": f"m{at}", "g": g, "c": c}) for at, (g, c) in enumerate(zip(values, labels, strict=True))]
    flags = f"--target c --id-column n --type g=graph --kind knn --k 3 --kernel-option normalize={normalize}"
    model = train("\n".join(lines), flags).model
    result = model.explain(values[4:5])
    nearest, second, _ = result.explanations[0].neighbors
    assert (nearest.id, nearest.distance) == ("m4", 0)
    kernelglass.verify(result, model.card)
    shown = CliRunner().invoke(main, ["explain", "m", "data.csv", "--lines", "5", "--workers", "1"]).stdout
    assert f"{len(values[4]['nodes'])} nodes, {len(values[4]['edges'])} edges" in shown
    second.distance *= 0.999
    with pytest.raises(VerificationError, match=r"neighbors\[1\].distance"):
        kernelglass.verify(result, model.card)


def test_a_search_finds_scikit_learns_best_with_one_matrix_for_each_option(train, monkeypatch):
    kernels, compare = [], structured.compare
    monkeypatch.setattr(structured, "compare", lambda *given: kernels.append(given[1]) or compare(*given))
    data = frame("string", 20)
    report = train(data, "--kernel spectrum --search --holdout 0").report
    lengths = KERNELS["spectrum"].searched["length"]
    assert [kernel.length for kernel in kernels] == list(lengths)
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    grid = GridSearchCV(SVC(kernel="precomputed"), {"C": [0.01, 0.1, 1, 10, 100, 1000]}, cv=folds)
    chosen = matrix({"name": "spectrum", "length": report["parameters"]["length"], "normalize": True}, data.x, data.x)
    grid.fit(chosen, data.y)
    assert (report["parameters"]["C"], report["search"]["score"]) == pytest.approx(
        (grid.best_params_["C"], grid.best_score_)
    )


def test_skipped_rows_keep_their_places_with_probabilities(train):
    data = frame("tree")
    data.loc[0, ["x", "y"]] = None
    data["note"] = "unused"
    model = train(data, "--type x=tree --skip-missing-target --probabilities").model
    terms = model.explain([data.x[1]]).explanations[0].decisions[0].terms
    assert [term.features["x"] for term in terms] == [data.x[term.training_row] for term in terms]


@pytest.mark.parametrize(
    ("data", "flags", "message"),
    [
        ("x,y\n(A b),p\n(A b,p\n(A c),q\n(A c),q", "--kernel subtree", 'line 3, column "x"'),
        ("x,y\nACGT,p\nACGT,p\nACG,q\nACGT,q", "--kernel weighted_degree", 'line 4, column "x"'),
        pytest.param(
            "x,y\n" + "".join(f"(S{' (A b)' * 200}),{label}\n" for label in "ppqq"),
            "--kernel subset_tree --kernel-option decay=1 --kernel-option normalize=false",
            "reach 1.61e+60, which is too large",  # 2 to the power of 200
            id="overflow",
        ),
        ("x,z,y\nA,B,p", "--kernel spectrum", "--type COL=string"),
        ("x,y\nA,p", "--kernel spectrum --kernel-option size=2", "no option 'size'"),
        ("x,y\nA,p", "--kernel weighted_degree --degree 2", "--kernel-option"),
        ("x,y\nA,p", "--kernel spectrum --type x=tree", "needs --kernel subset_tree or subtree"),
        ("x,y\nA,p", "--kernel spectrum --kind tree", "needs --kind svm or --kind knn"),
        ("x,y\nA,p", "--kernel-option length=2", "Add its --kernel"),
    ],
)
def test_refusals(refusal, data, flags, message):
    assert message in refusal(data, flags)


def test_spaces_at_the_ends_of_a_string_are_letters_as_in_predict(train):
    model = train("x,y\n ab,p\n ac,p\nab ,q\nac ,q\n", "--kernel weighted_degree --kernel-option degree=1").model
    assert model.predict([" ab", "ab "]).predictions == ["p", "q"]


def test_a_matrix_that_will_not_fit_is_refused(refusal, monkeypatch):
    monkeypatch.setattr(checks, "memory_bytes", lambda: 3 * 8 * 10**2)
    assert "Use at most 10 rows." in refusal(frame("string"), "--kernel spectrum")


def test_fasta_is_trained_on_scored_and_explained(train):
    model = train(
        ">a p\nAAAA\nAC\n>b p\nCAAA\n>c q\nGGGG\n>d q\nTGGG\n",
        "--target description --kernel spectrum --kernel-option length=2",
    ).model
    assert {term.id for term in model.explain(["AAG"]).explanations[0].decisions[0].terms} <= set("abcd")
    Path("new.fa").write_text(">one note\nAAA\nTCGG\n")

    def run(*words):
        return CliRunner().invoke(main, [words[0], "m", "new.fa", "--workers", "1", *words[1:]]).stdout

    assert run("predict").splitlines()[1].startswith("one,note,AAATCGG,p,")
    assert json.loads(run("explain", "--json"))["id"] == "one"
    lines = run("explain", "--include", "attributions").splitlines()
    above, _, below = lines[(at := lines.index("  1 AAATCGG")) - 1 : at + 2]
    assert lines[0] == "Line 1 (one): p"
    assert (below[4:7], above[4:7]) == ("▒█▒", "   ")  # The middle A is in both windows AA, which favour p.
    assert above[-1] != " "
