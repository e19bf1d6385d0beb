"""The string kernels against enumeration of their occurrences, worked values and `strkernels`."""

import random
from collections import defaultdict
from itertools import combinations, product

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from kernelglass.core.parts.store import read_parts, write_parts
from kernelglass.errors import ModelFileError
from kernelglass.numerics.structured import kernel_from
from kernelglass.numerics.structured.kernel import KernelOptionError, UnfitValueError
from kernelglass.numerics.structured.strings import alignments, mismatch, spectrum, subsequence, weighted_degree, words
from tests.oracles import compiled_peer


def occurrences(options, text):
    """(feature, weight, positions, pattern) for each, straight from the definitions."""
    name, length = options["name"], options.get("length")
    if name == "weighted_degree":
        degree = options["degree"]
        for size in range(1, degree + 1):
            weight = (2 * (degree - size + 1) / (degree * (degree + 1))) ** 0.5
            for at in range(len(text) - size + 1):
                word = text[at : at + size]
                yield (at, word), weight, range(at, at + size), f"{word} at {at + 1}"
    elif name == "subsequence":
        for places in combinations(range(len(text)), length):
            word = "".join(text[at] for at in places)
            yield word, options["decay"] ** (places[-1] - places[0] + 1), places, word
    else:
        for at in range(len(text) - length + 1):
            window = text[at : at + length]
            for word in product(options["alphabet"], repeat=length) if name == "mismatch" else [window]:
                if sum(a != b for a, b in zip(word, window, strict=True)) <= options.get("mismatches", 0):
                    yield word, 1, range(at, at + length), window


def features(options, text):
    """The features, and the norm that they have been divided by."""
    found = defaultdict(float)
    for feature, weight, _, _ in occurrences(options, text):
        found[feature] += weight
    norm = sum(value**2 for value in found.values()) ** 0.5 if options["normalize"] else 1
    return {feature: value / norm for feature, value in found.items()}, norm


def strings(seed, letters, count, shortest, longest):
    rng = random.Random(seed)
    return ["".join(rng.choices(letters, k=rng.randint(shortest, longest))) for _ in range(count)]


CASES = [
    {"name": "spectrum", "length": 1},
    {"name": "spectrum", "length": 3},
    {"name": "mismatch", "length": 2, "mismatches": 0},
    {"name": "mismatch", "length": 3, "mismatches": 1},
    {"name": "mismatch", "length": 4, "mismatches": 2},
    {"name": "subsequence", "length": 1, "decay": 0.3},
    {"name": "subsequence", "length": 3, "decay": 0.7},
    {"name": "subsequence", "length": 4, "decay": 1},
    {"name": "weighted_degree", "degree": 1},
    {"name": "weighted_degree", "degree": 4},
    {"name": "weighted_degree", "degree": 12},
]
cases = pytest.mark.parametrize("options", CASES, ids=lambda options: "-".join(map(str, options.values())))


@pytest.fixture(params=["small", "large"])
def model_size(request, monkeypatch):
    """With "large", small data takes the paths of a model that is too large for a table or a block."""
    if request.param == "large":
        monkeypatch.setattr(words, "LARGEST_DIRECT", 0)
        monkeypatch.setattr(words, "LARGEST_KEY", 200)
        monkeypatch.setattr(spectrum, "LARGEST_KEY", 200)
        monkeypatch.setattr(mismatch, "_BLOCK_OCCURRENCES", 100)
        monkeypatch.setattr(subsequence, "MOST_PREFIXES", 0)
        monkeypatch.setattr(alignments, "BLOCK_VALUES", 200)
        monkeypatch.setattr(weighted_degree, "LARGEST_TABLE", 200)


@cases
@pytest.mark.parametrize(("letters", "normalize"), [("ACG", False), ("\0é😀", True), ("a", True)])
def test_values_sums_shares_and_patterns_are_those_of_enumeration(options, letters, normalize, model_size):
    shortest = 9 if options["name"] == "weighted_degree" else 4
    examples = strings(1, letters, 6, shortest, 9)
    items = [*strings(2, letters, 3, shortest, 9), f"x{letters[0] * 4}\U0010ffff{letters[-1]}xy", examples[0]]
    kernel = kernel_from(options | {"normalize": normalize}).fitted_to(examples)
    options, weights = kernel.options(), np.random.default_rng(0).normal(size=(len(examples), 2))
    theirs = [features(options, each)[0] for each in examples]
    mine = [features(options, each)[0] for each in items]
    expected = np.array([[sum(v * z.get(f, 0) for f, v in x.items()) for z in theirs] for x in mine])

    index = kernel.index(examples)
    table = index.table(weights)
    assert_allclose(index.values(kernel.read_all(items)), expected, rtol=1e-12)
    assert_allclose(table.sums(items), expected @ weights, rtol=1e-11, atol=1e-12)
    gaps = [[sum((x.get(f, 0) - z.get(f, 0)) ** 2 for f in x | z) for z in theirs] for x in mine]
    assert_allclose(index.distances(items) ** 2, gaps, atol=1e-9)
    for item in items[2:]:
        parts, patterns, norm = np.zeros(len(item)), defaultdict(float), features(options, item)[1]
        for feature, weight, places, pattern in occurrences(options, item):
            worth = weight / norm * sum(w * z.get(feature, 0) for w, z in zip(weights[:, 1], theirs, strict=True))
            parts[list(places)] += worth / len(places)
            patterns[pattern] += worth
        shares = table.shares(item, 1, count=4)
        assert_allclose(shares.parts, parts, rtol=1e-11, atol=1e-12)
        assert dict(shares.patterns) == pytest.approx({pattern: patterns[pattern] for pattern, _ in shares.patterns})
        largest = sorted((abs(value) for value in patterns.values() if value), reverse=True)[:4]
        assert [abs(value) for _, value in shares.patterns] == pytest.approx(largest)


@pytest.mark.parametrize(
    ("options", "one", "other", "value", "shares"),
    [
        ({"name": "spectrum", "length": 2}, "GATTACA", "ATTAC", 4, [0, 0.5, 1, 1, 1, 0.5, 0]),
        ({"name": "mismatch", "length": 3, "alphabet": "ACGT"}, "ACGT", "ACT", 6, [4 / 3, 2, 2, 2 / 3]),
        ({"name": "subsequence", "length": 2}, "cat", "cart", 0.1015625, [9 / 256, 12 / 256, 5 / 256]),
        ({"name": "weighted_degree", "degree": 2}, "ACGT", "ACTT", 7 / 3, [5 / 6, 5 / 6, 0, 2 / 3]),
    ],
)
def test_worked_values(options, one, other, value, shares):
    index = kernel_from(options | {"normalize": False}).index([other])
    assert_allclose(index.values([one]), [[value]])
    assert_allclose(index.table(np.ones((1, 1))).shares(one, 0).parts, shares)


@cases
def test_the_matrix_is_symmetric_and_positive_semi_definite_and_keeps_ties(options, model_size):
    examples = strings(3, "ACGT", 15, 20 if options["name"] == "weighted_degree" else 4, 20)
    examples.append(examples[0])
    index = kernel_from(options).index(examples)
    matrix = index.values(examples)
    assert_allclose(matrix, matrix.T, rtol=1e-13)
    assert np.linalg.eigvalsh(matrix).min() > -1e-12
    assert_array_equal(matrix[:, 0], matrix[:, -1])
    assert_array_equal(index.distances(examples).diagonal(), 0)
    assert_array_equal(index.values(examples[5:6])[0], matrix[5])


@pytest.mark.parametrize("name", ["spectrum", "mismatch", "subsequence", "weighted_degree"])
def test_a_stored_table_gives_a_batch_of_many_blocks_the_sums_of_its_rows(name, tmp_path):
    examples, items = strings(4, "ACGT", 5, 30, 30), strings(5, "ACGT" * 20 + "N", 50, 30, 30)
    table = kernel_from(name).index(examples).table(np.arange(10.0).reshape(5, 2))
    stored = read_parts(write_parts(table, tmp_path, with_derived=True), tmp_path, mapped=True)
    assert_array_equal(stored.sums(items * 30), np.tile(np.vstack([table.sums([item]) for item in items]), (30, 1)))
    assert stored.sums([]).shape == (0, 2)


def test_long_words_of_a_large_alphabet_that_differ_in_one_letter_are_told_apart():
    word = "".join(map(chr, range(0x4E00, 0x4E00 + 100)))
    changed = [word[:at] + word[at - 1] + word[at + 1 :] for at in range(100)]
    index = kernel_from({"name": "spectrum", "length": 100}).index([word, *changed])
    assert_array_equal(index.values([word, *changed]), np.eye(101))


def test_mismatch_with_more_words_than_memory_could_list():
    """A window has 1 + 3k neighbours. One substitution away, 4 of them are shared, and two away, 2."""
    examples = ["ACGTA" * 6, "CCGTA" + "ACGTA" * 5, "CCGTC" + "ACGTA" * 5, "CCGAC" + "ACGTA" * 5]
    index = kernel_from({"name": "mismatch", "length": 30, "normalize": False}).index(examples)
    assert_array_equal(index.values(examples[:1]), [[91, 4, 2, 0]])
    assert_array_equal(index.table(np.eye(4)).sums(examples[:1]), [[91, 4, 2, 0]])


def test_the_search_for_subsequences_of_a_large_alphabet_finds_a_planted_word_with_its_exact_value():
    letters = "abcdefghijklmnopqrstuvwxyz"
    *examples, item = (f"{each[:6]}WORD{each[6:]}" for each in strings(7, letters, 9, 12, 12))
    kernel = kernel_from({"name": "subsequence", "length": 4})
    patterns = kernel.index(examples).table(np.ones((8, 1))).shares(item, 0).patterns
    mine, *theirs = (features(kernel.options(), each)[0] for each in (item, *examples))
    assert patterns[0][0] == "WORD"
    assert dict(patterns) == pytest.approx({w: mine[w] * sum(z.get(w, 0) for z in theirs) for w, _ in patterns})


def test_mismatch_refuses_examples_that_count_for_too_many_words(monkeypatch):
    monkeypatch.setattr(mismatch, "LARGEST_INDEX", 20)
    with pytest.raises(KernelOptionError, match="over 20 words"):
        kernel_from("mismatch").index(["ACGT", "GGTA"])


@pytest.mark.full
def test_strkernels_agrees():
    """It adds up the lengths 1 to k, and does not divide the weighted degree's weights by their sum."""
    strkernels, dna = compiled_peer("strkernels"), strings(6, "ACGT", 8, 25, 25)

    def ours(name, **options):
        return kernel_from({"name": name, "normalize": False, **options}).index(dna).values(dna)

    def theirs(kernel, **options):
        return kernel(normalizer=None, **options)(np.array(dna), np.array(dna))

    assert_allclose(ours("weighted_degree", degree=6) * 21, theirs(strkernels.WeightedDegreeStringKernel, degree=6))
    assert_allclose(
        sum(ours("spectrum", length=k) for k in (1, 2, 3)), theirs(strkernels.SpectrumStringKernel, order=3)
    )
    assert_allclose(
        sum(ours("subsequence", length=k, decay=0.6) for k in (1, 2, 3)),
        theirs(strkernels.SubsequenceStringKernel, maxlen=3, ssk_lambda=0.6),
    )


@pytest.mark.parametrize(
    ("options", "value", "complaint"),
    [
        ("spectrum", 7, "must be a string"),
        ("spectrum", "AC", "has 2 letters, but the kernel needs at least 3"),
        ("spectrum", "AC\ud83dT", "half of a surrogate pair, not a letter, at 3"),
        ("spectrum", "A" * 100_001, "at most 100,000"),
        ("subsequence", "A" * 1_001, "at most 1,000"),
        ("weighted_degree", "ACGTA", "length of 5, but the kernel weighted_degree needs exactly 4"),
        ("mismatch", "ANNT", "matches no word, because each window has too many letters outside"),
        ({"name": "mismatch", "mismatches": 3}, "A" * 30_000, "at most 23,967"),
    ],
    ids=lambda value: str(value)[:12].encode("ascii", "replace").decode(),
)
def test_a_value_that_does_not_fit_is_refused(options, value, complaint):
    kernel = kernel_from(options).fitted_to(["ACGT"])
    with pytest.raises(UnfitValueError, match=complaint):
        kernel.read_all(["ACGT", value])


def test_strings_whose_lengths_only_add_up_are_not_compared_by_position():
    table = kernel_from("weighted_degree").index(["ACGT"]).table(np.ones((1, 1)))
    with pytest.raises(UnfitValueError, match="length of 3"):
        table.sums(["ACG", "TACGT"])


@pytest.mark.parametrize("name", ["mismatch", "weighted_degree"])
def test_a_stored_kernel_must_hold_what_it_took_from_its_examples(name):
    kernel_from(name).fitted_to(["ACGT"]).check()
    with pytest.raises(ModelFileError, match="its kernel has no"):
        kernel_from(name).check()


def test_the_alphabet_is_that_of_the_examples():
    kernel = kernel_from("mismatch").fitted_to(["GATTACA"])
    assert kernel.options()["alphabet"] == "ACGT"


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"length": 3}, "a dict with a name"),
        ("spectra", "no kernel 'spectra'. Choose one of spectrum"),
        ({"name": "spectrum", "k": 3}, "no option 'k'. It has length, normalize"),
        ({"name": "spectrum", "length": True}, "whole number from 1 to 100"),
        ({"name": "spectrum", "normalize": "no"}, "true or false"),
        ({"name": "subsequence", "decay": float("nan")}, "above 0 and at most 1"),
        ({"name": "subsequence", "decay": 1e-60}, "every kernel would be 0"),
        ({"name": "mismatch", "length": 3, "mismatches": 3}, "from 0 to 2"),
        ({"name": "mismatch", "alphabet": ["A"]}, "must be letters"),
        ({"name": "mismatch", "length": 12, "mismatches": 4, "alphabet": "ACGT"}, "counts for 46,666 words"),
        ({"name": "mismatch", "length": 30, "alphabet": "ACGTN"}, "too many words"),
    ],
)
def test_a_wrong_option_is_refused(options, complaint):
    with pytest.raises(KernelOptionError, match=complaint):
        kernel_from(options)
