"""Numbers as people type them, and messages in a reviewer's words."""

import random

from tests.page import zoo
from tests.page.steps import expect, field, settle, visit

READ_ENDS = """(ranges) => {
  return ranges.map((range) => {
    const typed = printedRange({ range }).map((end) => readNumber(String(end)));
    const step = (range[1] - range[0]) / 100;
    const values = [...typed, ...range, range[0] - step, range[1] + step];
    return values.map((value) => sideOfRange({ range }, value));
  });
}"""


def test_a_typed_number_is_read_only_where_it_has_one_meaning(js):
    cases = {
        "41,8": 41.8,
        "0,125": 0.125,
        "1 250": 1250,
        "18.424": 18.424,
        "1e3": 1000,
        "\N{MINUS SIGN}2": -2,
        "": None,
    }
    cases |= {text: text for text in ("3,950", "-12,000", "1,23,4", "1.2.3", "12 34", "1e999", "0x10", "5 kg")}
    draw = random.Random(0)
    for _ in range(100):
        value = round(draw.choice([-1, 1]) * 10 ** draw.uniform(3, 9), 2)
        for between, sign in (",.", ".,", " ,", "'."):
            cases[f"{value:,.2f}".translate(str.maketrans(",.", between + sign))] = value
    assert js("form/numbers.js", "(texts) => texts.map(readNumber)", list(cases)) == list(cases.values())
    lows = [draw.uniform(-1, 1) * 10 ** draw.uniform(-6, 9) for _ in range(200)]
    ranges = [[low, low + abs(low) * 10 ** draw.uniform(-6, 3)] for low in lows]
    assert js("form/numbers.js", READ_ENDS, ranges) == [[0, 0, 0, 0, -1, 1]] * len(ranges)


def test_doubtful_values_are_queried_in_plain_words(page, refusals):
    refusals.add(422)
    visit(page, "credit")
    amount = page.locator(".field", has=page.get_by_label("amount", exact=True))
    amounts = zoo.loans()[0].amount
    expect(amount).to_contain_text(f"Known from {amounts.min()} to {amounts.max()}")
    expect(page.locator("#case .warning")).to_have_count(0)
    field(page, "amount").fill("12.424")
    field(page, "duration").fill("-15")
    expect(page.locator("#answer")).to_contain_text("duration: -15 is below the values that the model knows")
    expect(amount.locator(".warning")).to_contain_text("12.424 is below")
    amount.get_by_role("button", name="12424").click()
    expect(amount.locator(".warning")).to_have_count(0)
    for typed, message in (("3,950", "could mean 3950 or 3.95"), ("lots", "not a number")):
        field(page, "amount").fill(typed)
        expect(amount.locator(".error")).to_contain_text(message)
        assert "null" not in page.inner_text("main")
    field(page, "amount").fill("3.950,00")
    settle(page)
    expect(amount).to_contain_text("Read as 3950.")
    visit(page, "secret")
    expect(page.locator("#model-name")).to_contain_text("secret")
    field(page, "x0").fill("")
    expect(page.locator("#case .error")).to_have_text("The model cannot answer without this value.")


def test_a_text_model_says_what_it_lacks_without_advice_for_programmers(page):
    visit(page, "text")
    expect(page.locator("#case")).to_contain_text("a few words that it knows")
    expect(page.locator("#counterfactual")).to_contain_text("Edit it yourself")
    expect(page.locator("#novelty")).to_contain_text("cannot be judged")
    assert "attach" not in page.inner_text("#questions").lower()
