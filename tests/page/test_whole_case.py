"""A case that comes whole: a pasted vector, a stored id, or a click on a result."""

import json
import sys

import numpy as np
import pytest
from sklearn.neighbors import NearestNeighbors

import kernelglass
from tests.page.steps import amounts, expect, settle
from tests.servers import serving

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


def test_a_search_goes_from_a_pasted_vector_to_its_results_and_back(page, refusals, tmp_path):
    rows = np.random.default_rng(0).normal(size=(30, 384))
    ids = [f"<s>{row}</s>&" for row in range(len(rows))]
    search = NearestNeighbors(n_neighbors=3, metric="cosine").fit(rows)
    for name in "open", "redacted":
        kernelglass.publish(search, name, tmp_path, data=rows, ids=ids)
    (tmp_path / "redacted.toml").write_text('redact = ["x3"]')
    distances, others = search.kneighbors()  # with each row left out of its own answer
    answer = page.locator("#prediction")
    refusals.add(422)
    with serving(tmp_path) as server:
        page.set_viewport_size({"width": 390, "height": 740})
        page.goto(f"{server.url}/#model=open")
        settle(page)
        expect(page.locator("#case :is(input, textarea):visible")).to_have_count(3)

        def paste(vector):
            page.get_by_label("A vector").fill(str(vector))
            page.get_by_role("button", name="Ask about this vector").click()

        paste(rows[7, 1:])
        expect(page.locator("#case")).to_contain_text("This has 383 numbers, but the model takes 384.")
        paste(rows[9] * 100)
        expect(answer).to_have_text(ids[9])
        expect(page.locator("#answer")).to_contain_text("values of this vector are far outside")
        assert len(page.locator("#answer").text_content()) < 600
        paste(rows[7] + 0.01)
        expect(answer).to_have_text(ids[7])

        page.locator("#found").get_by_role("button", name="More like this").first.click()
        expect(answer).to_have_text(ids[others[7, 0]])
        expect(page.locator("#novelty")).to_contain_text("one of the stored rows")
        page.get_by_label("Row to compare").select_option(index=2)
        assert sum(amounts(page, "#gaps")) == pytest.approx(distances[7, 2], abs=0.001)
        assert page.evaluate("document.documentElement.scrollWidth") == 390
        assert "values=" not in page.url
        page.reload()
        expect(answer).to_have_text(ids[others[7, 0]])
        page.go_back()
        expect(answer).to_have_text(ids[7])

        page.goto(f"{server.url}/#model=redacted")
        expect(page.locator("#why")).to_contain_text("Only their order is shown")
        for own, text in ("nobody", 'has the id "nobody"'), (ids[4], ids[others[4, 0]]):
            page.get_by_label("A stored row's id").fill(own)
            page.keyboard.press("Enter")
            expect(page.locator("#answer")).to_contain_text(text)
        expect(page.locator("#novelty")).to_contain_text("would give away")
        page.goto("/")  # or the page would miss this server
