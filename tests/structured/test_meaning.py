"""A string, tree or graph means what its sender meant, or is refused."""

import numpy as np
import pytest
from sklearn.svm import SVC

import kernelglass
from kernelglass.errors import InvalidInputError
from tests.structured.samples import chain, samples


def served(folder, kernel, rows, labels):
    """The model, and a function that gives scikit-learn's scores."""
    svm = SVC(kernel="precomputed", C=5).fit(kernelglass.gram(kernel, rows), labels)
    model = kernelglass.load(kernelglass.publish(svm, "m", folder, data=rows, kernel=kernel).path)
    return model, lambda values: svm.decision_function(kernelglass.gram(kernel, values, rows))


def warned(reply):
    return {each.code: each.rows for each in reply.warnings}


@pytest.fixture(scope="module")
def dna(tmp_path_factory):
    return served(tmp_path_factory.mktemp("dna"), "spectrum", *samples("string", 30))[0]


@pytest.mark.parametrize("case", [str.upper, str.lower])
@pytest.mark.parametrize("kernel", ["spectrum", "mismatch", "subsequence", "weighted_degree"])
def test_every_spelling_of_a_sequence_gets_its_answer(tmp_path, kernel, case):
    rows, labels = samples("string", 18)
    model, scores = served(tmp_path, kernel, list(map(case, rows)), labels)
    plain = case("GATTACAGGCTC")
    others = ["GATTacaggCTC", "GAT TAC\tAGG CTC\n", ">one gene\r\n;note\r\nGATTAC\r\naggctc\r\n", "GAUUACAGGCUC"]
    others += [
        "        1 gattacaggc\n       11 tc",
        "ORIGIN      \r\n        1 gattacaggc tc\r\n//\r\n",
        "ORIGIN 1 gattacaggc tc //",
        "ORIGIN 1 gattacaggc\n11 tc\n//",
        "LOCUS  X1  12 bp  DNA\nCOMMENT  See https://example.com/a\nORIGIN   5 bp upstream\n  1 gattacaggc tc\n//\n",
        "ID   X1; SV 1; 12 BP.\nSQ   Sequence 12 BP; 3 A;\n   gattacaggc   10\n   tc   12\n//",
        ">cut out\n  61 gattacaggc tc",
    ]
    spellings = [plain, plain.swapcase(), *others]
    reply = model.predict(spellings)
    assert np.array(reply.scores) == pytest.approx(scores([plain] * len(spellings)))
    assert warned(reply) == {"normalized": list(range(1, len(spellings)))}
    result = model.explain(spellings, include=["features", "attributions"])
    assert {each.structure for each in result.explanations} == {plain}
    kernelglass.verify(result, model.card)


def test_numbers_are_dropped_only_where_they_cannot_be_letters(tmp_path):
    def read(rows, string):
        model = served(tmp_path, "spectrum", rows, list("xy"))[0]
        return model.explain([string], include=["features"]).explanations[0].structure

    proteins = ["MKVLWEFPQRSHHAT", "TAHHSRQPFEWLVKM"]
    assert read(proteins, "ORIGIN\n  1 mkvlwefpqr shhat\n//") == "MKVLWEFPQRSHHAT"
    assert read(["originmusketeers", "musketeers"], "3 musketeers") == "3musketeers"
    assert read(["ORIGINAL", "REGIONAL"], "ORIGIN AL") == "ORIGINAL"
    assert read(["ACGT1", "1TGCA"], "1 ACGTACGTAC ACGT") == "1ACGTACGTACACGT"
    assert read(["ACGT ACGT", "TGCA TGCA"], "1 ACGTACGTAC ACGT") == "1 ACGTACGTAC ACGT"


def test_a_card_lists_the_known_labels_unless_they_are_redacted(tmp_path):
    model = served(tmp_path, "subset_tree", ["(S (N dog) (V runs))", "(S (N cat))"], list("xy"))[0]
    (feature,) = model.card["features"]
    assert (feature["labels"], feature["leaves"]) == (["N", "S", "V"], ["cat", "dog", "runs"])
    for settings in 'redact = "*"', "explain = false":
        (tmp_path / "m.toml").write_text(settings)
        assert not kernelglass.load(tmp_path / "m").card["features"][0].keys() & {"labels", "leaves"}


def test_case_and_spaces_count_where_the_training_strings_have_them(tmp_path):
    model, scores = served(tmp_path, "spectrum", ["Ab ab", "aB AB", "ab > Ab", "AB aB"], list("xyxy"))
    strings = ["ab ab", "AB AB", "> ab AB"]
    reply = model.predict(strings)
    assert (np.ravel(reply.scores), warned(reply)) == (pytest.approx(scores(strings)), {})


@pytest.mark.parametrize(
    ("string", "words"),
    [
        (">a\nACGT\n>b\nACGT", "holds 2 FASTA records"),
        ("ACGT\n>b\nACGT", "holds 2 FASTA records"),
        ("ORIGIN\n 1 acgt\n//\nORIGIN\n 1 acgt\n//", "holds 2 GenBank records"),
        ("1 acgt\n//\n1 acgt", "holds 2 GenBank records"),
        ("1 acgtacgtac\n1 acgtacgtac", "the number 1 where its letters have reached 11"),
        ("1 acgtacgtac\n21 acgtacgtac", "the number 21 where its letters have reached 11"),
        ("LOCUS  X1  900 bp  DNA\nCONTIG join(A1.1:1..900)\n//", "record with no sequence"),
        ("ORIGIN\n//", "empty|letters"),
        (">a ACGTACGT", "header with no sequence"),
        ("MKVLWEFPQRSHHAT", 'does not know 13 of its 15 letters, such as "M"'),
        ("NNNNNN", "mostly foreign"),
        ("AC-GT-AC-GT", "mostly foreign"),
    ],
)
def test_a_string_that_is_not_one_sequence_is_refused(dna, string, words):
    with pytest.raises(InvalidInputError, match=words):
        dna.predict([string])


def test_a_stray_letter_or_a_masked_run_is_answered(dna):
    assert warned(dna.predict(["ACNGT", "ACGT", "ACGTACGTACGTNNNNN"])) == {"unknown_letter": [0, 2]}


@pytest.mark.parametrize(
    ("kernel", "kind", "stray", "foreign"),
    [
        ("subset_tree", "tree", "(S (NP (Det the) (N dog)) (V sees))", "(s (np (d the) (n dog)) (v sees))"),
        ("subtree", "tree", "(S (NP (D the) (N yak)) (V sees))", "(S (N a b c d e))"),
        ("weisfeiler_lehman", "graph", chain(["C", "O", "Br"]), chain([6, 6, 8])),
    ],
)
def test_an_unknown_label_is_warned_of_and_many_are_refused(tmp_path, kernel, kind, stray, foreign):
    rows, labels = samples(kind, 30)
    model, scores = served(tmp_path, kernel, rows, labels)
    reply = model.predict([rows[0], stray])
    assert np.array(reply.scores) == pytest.approx(scores([rows[0], stray]))
    assert warned(reply) == {"unknown_label": [1]}
    with pytest.raises(InvalidInputError, match="mostly foreign"):
        model.predict([foreign])


def test_new_words_are_ordinary_where_every_training_tree_has_its_own(tmp_path):
    rows = [f"(S (N the n{row} m{row}) ({'VW'[row % 2]} v{row}))" for row in range(8)]
    model, _ = served(tmp_path, "subset_tree", rows, list("xy" * 4))
    assert warned(model.predict(["(S (N the a b c d) (V e))", "(S (N a) (V b))"])) == {"unknown_label": [1]}


METHANOL = ["CO", "[H]OC", "[H]C([H])([H])O[H]", "[CH3][OH]", "[2H]OC"]


def saturated(atoms):
    """A chain of these atoms, with a node for each hydrogen."""
    graph = chain(atoms)
    for at, atom in enumerate(atoms):
        for _ in range({"C": 4, "N": 3, "O": 2}[atom] - (at > 0) - (at < len(atoms) - 1)):
            graph["edges"].append({"source": at, "target": len(graph["nodes"])})
            graph["nodes"].append({"id": len(graph["nodes"]), "label": "H"})
    return graph


@pytest.mark.parametrize("drawn", [chain, saturated])
@pytest.mark.parametrize("kernel", ["weisfeiler_lehman", "shortest_path"])
def test_one_molecule_gets_one_answer(tmp_path, kernel, drawn):
    pytest.importorskip("rdkit")
    model, scores = served(tmp_path, kernel, list(map(drawn, ["CCO", "CCN", "OCCO", "NCC"])), list("xyxy"))
    result = model.explain([*METHANOL, saturated("CO")], include=["features", "attributions"])
    values = [each.decisions[0].value for each in result.explanations]
    assert values == pytest.approx(scores([drawn("CO")] * 6))
    kernelglass.verify(result, model.card)


def test_a_graph_that_lacks_the_hydrogens_of_the_training_molecules_is_refused(tmp_path):
    model, _ = served(tmp_path, "weisfeiler_lehman", list(map(saturated, ["CCO", "CCN", "OCCO", "NCC"])), list("xyxy"))
    assert len(model.predict([chain("OCO")]).predictions) == 1
    with pytest.raises(InvalidInputError, match="has no hydrogens"):
        model.predict([chain("CCO")])


def test_written_hydrogens_do_not_change_training():
    pytest.importorskip("rdkit")
    assert kernelglass.gram("weisfeiler_lehman", [*METHANOL, chain("CO")]) == pytest.approx(np.ones((6, 6)))


def test_an_h_is_kept_in_a_graph_that_is_no_molecule(tmp_path):
    model, scores = served(tmp_path, "weisfeiler_lehman", list(map(chain, ["AC", "CE", "ACA", "ECE"])), list("xyxy"))
    assert np.ravel(model.predict([chain("ACH")]).scores) == pytest.approx(scores([chain("ACH")]))
