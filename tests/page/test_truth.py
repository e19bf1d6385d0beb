"""What is printed adds up, and a word that the text lacks is not shown as if it were there."""

from decimal import Decimal

import numpy as np

from tests.page.steps import expect, field, visit

ROUND = "(sums, shares) => [sums.map(([parts, total]) => addingUp(parts, total)), shares.map((each) => percents(each))]"


def exact(text):
    return Decimal(text.replace("\N{MINUS SIGN}", "-").replace(",", "").rstrip("%"))


def printed(page, panel):
    return list(map(exact, page.locator(f"{panel} .amount").all_text_contents()))


def test_printed_rows_add_up_to_the_printed_result(page):
    bird = {"island": "Dream", "bill_length_mm": 41.8, "bill_depth_mm": 17.5, "flipper_length_mm": 186}
    for model, values in [("penguins-svm", bird | {"body_mass_g": 3700, "sex": "female"}), ("credit", None)]:
        visit(page, model, values)
        for panel in ("#why", "#attributions"):
            *rows, result = printed(page, panel)
            assert sum(rows) == result != 0
    expect(page.locator("#why")).to_contain_text("Rows count from 0")
    visit(page, "diseases")
    assert sum(printed(page, "#answer")) == 100
    assert sum(printed(page, "#why")) == 200  # the votes, and the count


def test_rounded_parts_add_up_to_their_rounded_sum(js):
    random = np.random.default_rng(0)
    sums = []
    for _ in range(300):
        parts = random.normal(size=random.integers(1, 14)) * 10.0 ** random.integers(-8, 8)
        parts = np.append(parts, -parts.sum() * (1 + random.normal() * 10.0 ** -random.integers(0, 6)))
        sums.append([parts.tolist(), parts.sum()])
    edges = [[[0.5, -0.5, -4.15e-91], -4.15e-91], [[1.5183, 2e-4, 1e-4], 1.5186]]
    shares = [[1 / size] * size for size in range(1, 60)]
    (*found, tiny, narrow), percents = js("display/rounding.js", ROUND, sums + edges, shares)
    for (parts, total), own in zip(sums, found, strict=True):
        rows, result = list(map(exact, own["amounts"])), exact(own["result"])
        assert sum(rows) == result
        assert abs(float(result) / total - 1) < 0.006
        assert np.allclose(list(map(float, rows)), parts, rtol=0, atol=1.01 * 10.0 ** result.as_tuple().exponent)
    assert tiny == {"amounts": ["+0.500", "\N{MINUS SIGN}0.500", "0.000"], "result": "just below 0"}
    assert narrow["amounts"] == ["+1.51830", "+0.00020", "+0.00010"]
    assert {sum(map(exact, each)) for each in percents} == {100}


def test_words_are_shaded_in_the_text_and_absent_ones_set_apart(page):
    for model in ("news", "news-knn"):
        visit(page, model)
        story = "\N{EAR OF MAIZE} <b>BANK</b> shares wobbled, and Oil rose."
        field(page, "text").fill(story)
        expect(page.locator(".prose")).to_have_text(story)
        expect(page.locator(".prose mark")).to_have_text(["BANK", "shares", "and", "Oil", "rose"])
        present = page.locator("#attributions .bar-row:not(.absent, .figure) > :first-child").all_text_contents()
        assert sorted(present) == ["and", "bank", "oil", "rose", "shares"]
        if model == "news":  # its own baseline has other words
            expect(page.locator("#attributions .absent").first).to_contain_text("without")
    field(page, "text").fill("Guten Morgen")
    expect(page.locator("#answer")).to_contain_text("The model knows none of the words in this text")


def test_a_weighted_leaf_gives_its_true_counts(page):
    visit(page, "weighted-tree", {"x0": 6, "x1": 3, "x2": 5, "x3": 2})
    expect(page.locator("#why")).to_contain_text("The classes in this leaf, by weight")
    expect(page.locator("#why")).to_contain_text("This leaf holds false: 50 examples; true: 50 examples.")
