"""A case that comes whole: a pasted vector, a stored id, or a click on a result."""

import json
import sys

import numpy as np
import pytest

READ = """(texts, features) => texts.map((text) => {
  try {
    return Object.fromEntries(readVector(text, features));
  } catch (error) {
    if (error instanceof UnreadableVector) return error.message;
    throw error;
  }
})"""


def numbered(size, stem="x"):
    return [{"name": f"{stem}{at}", "type": "number"} for at in range(size)]


@pytest.mark.parametrize("kind", [np.float32, np.float64, np.int64])
def test_a_vector_is_read_however_it_was_printed(js, kind):
    random = np.random.default_rng(0)
    vector = (random.normal(size=384) * 10.0 ** random.integers(-6, 4, 384)).astype(kind)
    words = list(map(str, vector))
    with np.printoptions(threshold=sys.maxsize, precision=17):
        texts = [str(vector), repr(vector), repr(vector[None]), str(vector[:, None]), repr(list(vector))]
    texts += [json.dumps(vector.tolist(), indent="\t"), json.dumps({"index": 0, "embedding": vector.tolist()})]
    texts += [repr(tuple(vector.tolist())), f"tensor([{', '.join(words)}], device='cuda:0')", f"{{{','.join(words)}}}"]
    texts += [between.join(words) + "\n" for between in (",", ", ", " ", "\t", "\r\n", ",\n", ";")]
    for text, read in zip(texts, js("form/vector.js", READ, texts, numbered(384)), strict=True):
        assert list(read) == [f"x{at}" for at in range(384)], (text[:40], read)
        assert np.array_equal(np.array(list(read.values()), kind), vector), text[:40]


def test_what_is_not_one_whole_vector_is_refused(js):
    cases = {
        str(np.arange(2000.0)): 'The "..." stands for numbers that were not printed',
        "[1, … 3]": "not printed",
        "1 2": "This has 2 numbers, but the model takes 3.",
        "1,2,3,4": "This has 4 numbers",
        "": "This has 0 numbers",
        "[1, 2, 3": "may be cut off",
        "[[1, 2, 3], [4, 5, 6]]": "holds 2 vectors",
        "1,,3": "Value 2 is empty",
        "1 two 3": 'Value 2, "two", is not a number',
        "1 2 inf": 'Value 3, "inf"',
        "1 2 1e999": "Value 3",
        "1,5 2": "This has 2 numbers",
        "1,500 2 3": 'Value 1, "1,500"',
    }
    for wanted, message in zip(cases.values(), js("form/vector.js", READ, list(cases), numbered(3)), strict=True):
        assert wanted in message


def test_decimal_commas_gaps_and_unused_features_keep_their_places(js):
    features = numbered(3)
    features[1]["type"] = "unused"
    read = js("form/vector.js", READ, ["0,5\t7\t\N{MINUS SIGN}1,25", "[nan 3.]"], features)
    assert read == [{"x0": 0.5, "x2": -1.25}, {"x0": None, "x2": 3}]


def test_only_many_numbers_without_names_of_their_own_are_a_vector(js):
    named = [{"name": letter, "type": "number"} for letter in "abcdefghijklmnopqrst"]
    mixed = [*numbered(384), {"name": "x384", "type": "category"}]
    cards = [{"features": each} for each in (numbered(384), numbered(20, "pixel_"), numbered(4), named, mixed)]
    assert js("form/vector.js", "(cards) => cards.map(isVector)", cards) == [True, True, False, False, False]
