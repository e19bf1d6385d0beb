"""All of a sum and of a tree's path can be read, also on a phone."""

import operator
import random
import re
import string

import numpy as np
import pytest

from tests.page import zoo
from tests.page.steps import amounts, expect, field, settle, visit

PHONE = {"width": 390, "height": 800}
CONDITIONS = "families/tree/conditions.js"
IS_WHOLE = "(all) => all.every((each) => each.scrollWidth <= each.clientWidth + 1)"
DOT_IS_ON_A_LINE = """(figure) => {
  const { cx, cy } = figure.querySelector(".pin");
  const dot = new DOMPoint(cx.baseVal.value, cy.baseVal.value);
  const points = [...figure.querySelectorAll("polyline")].flatMap((line) => [...line.points]);
  return points.some(({ x, y }) => Math.hypot(x - dot.x, y - dot.y) < 0.01);
}"""


def last_number(text):
    return float(text.rstrip(".").split()[-1].replace("\N{MINUS SIGN}", "-"))


def fits_the_screen(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_a_model_with_pairs_shows_every_term_and_every_shape(page, fitted):
    model, frame = fitted["scorecard"], zoo.scorecard_loans()[0]
    case = frame.iloc[[1]].assign(amount=90_000)
    terms = dict(zip(model.term_names_, model.eval_terms(case)[0], strict=True))
    page.set_viewport_size(PHONE)
    visit(page, "scorecard", case.to_dict("records")[0])

    page.locator("#why > .bars .rest button").first.click()
    expect(page.locator("#why > .bars .rest")).to_have_count(0)
    _, *steps, result = amounts(page, "#why > .bars")
    assert sorted(steps) == pytest.approx(sorted(filter(None, terms.values())), abs=0.011)
    assert result == pytest.approx(model.decision_function(case)[0], abs=0.011)

    page.get_by_role("button", name=f"{len(terms) - 6} other charts").click()
    figures = page.locator("#why figure")
    expect(figures).to_have_count(len(terms))
    assert fits_the_screen(page)

    def figure(caption):
        return figures.filter(has=page.locator("figcaption", has_text=re.compile(f"^{caption} adds")))

    beyond = figure("amount = 90000")
    assert last_number(beyond.locator("figcaption").inner_text()) == pytest.approx(terms["amount"], rel=0.005)
    assert beyond.evaluate(DOT_IS_ON_A_LINE)
    expect(beyond.locator(".sides")).to_have_text(["↑ good", "↓ bad"])
    years = figure(r"built = \d{4}")
    assert years.evaluate(DOT_IS_ON_A_LINE)
    assert years.locator("text").all_text_contents()[-2:] == [str(frame.built.min()), str(frame.built.max())]
    purpose = case.purpose.item()
    names = figure(f"purpose = {purpose}").locator(".bar-row > :first-child").all_text_contents()
    assert set(names) == {*zoo.PURPOSES, f"{purpose} (this case)"} - {purpose}

    pair = figure(f"amount = 90000 with purpose = {purpose}")
    expect(pair.locator("tr:has(.own) th")).to_have_text(purpose)
    expect(pair.locator("td:last-child.own")).to_have_count(1)
    pair.get_by_role("row", name="retraining course").locator("td").first.click()
    other = case.assign(amount=frame.amount.min(), purpose="retraining course")
    added = model.eval_terms(other)[0, model.term_names_.index("amount & purpose")]
    assert last_number(pair.get_by_role("status").inner_text()) == pytest.approx(added, rel=0.005)

    field(page, "amount").fill("300")
    expect(figure("amount = 300")).to_be_visible()
    expect(figures).to_have_count(len(terms))
    page.locator(".shapes").get_by_role("button", name="Show fewer").click()
    expect(figures).to_have_count(6)


def test_every_class_has_a_sum_whose_rows_all_open(page, fitted):
    model, row = fitted["many-sums"], np.linspace(1, 3, 30).round(2)
    scores = model.decision_function([row])[0]
    visit(page, "many-sums", {f"x{at}": value for at, value in enumerate(row.tolist())})
    page.get_by_role("button", name="List all 12 classes").click()
    page.get_by_label("Sum", exact=True).select_option(label=f"The sum for {string.ascii_uppercase[scores.argmin()]}")
    page.locator("#why .rest button").first.click()
    expect(page.locator("#why .rest")).to_have_count(0)
    settle(page)
    _, *steps, result = amounts(page, "#why")
    assert sorted(steps) == pytest.approx(sorted(model.coef_[scores.argmin()] * row), abs=0.011)
    assert result == pytest.approx(scores.min(), abs=0.011)

    page.locator("#answer .rest button").click()
    expect(page.locator("#answer .bar-row")).to_have_count(12)
    page.locator("#attributions .rest button").click()
    expect(page.locator("#attributions .bar-row:not(.figure)")).to_have_count(30)
    assert "softmax" not in page.inner_text("body")


def test_no_test_of_a_path_is_cut_off_on_a_phone(page, fitted):
    row = [0.1, 0.2, 0.3, 0.4]
    page.set_viewport_size(PHONE)
    visit(page, "big-tree", {f"x{at}": value for at, value in enumerate(row)})
    words = page.locator("#why .tree li strong")
    expect(words).to_have_count(fitted["big-tree"].decision_path([row]).nnz)
    assert words.evaluate_all(IS_WHOLE)
    assert fits_the_screen(page)


@pytest.mark.parametrize(
    ("test", "categories", "words"),
    [
        ("in", ["a or b"], "is “a or b”"),
        ("in", ["a", "b"], "is either “a” or “b”"),
        ("in", [1950, 1960, 1970], "is one of 1950, 1960 or 1970"),
        ("not in", [True], "is not true"),
        ("not in", ["retraining", "used car"], "is neither “retraining” nor “used car”"),
        ("not in", ["a", "b, c", "d"], "is none of “a”, “b, c” and “d”"),
        ("not in", None, "is not (hidden)"),
    ],
)
def test_a_condition_on_categories_has_one_reading(js, test, categories, words):
    step = {"feature": "purpose", "test": test, "categories": categories}
    assert js(CONDITIONS, "conditionText", step) == f"purpose {words}"
    missing = step | {"test": "missing", "like": test}
    assert js(CONDITIONS, "conditionText", missing) == f"purpose is missing, so goes as if it {words}"


@pytest.mark.parametrize(
    ("value", "threshold", "words"),
    [
        (10206, 10205.99998, "is at least 10206"),
        (10205, 10205.99998, "is below 10206"),
        (10205.99999, 10205.99998, "is above 10205.99998"),
        (10206, 10206, "is at most 10206"),
        (0, -0.00001, "is above -0.00001"),
        (5, 4000000.5, "is at most 4000000.5"),
    ],
)
def test_a_threshold_just_under_a_whole_number_is_told_by_that_number(js, value, threshold, words):
    step = {"feature": "x", "test": "<=" if value <= threshold else ">", "threshold": threshold, "value": value}
    assert js(CONDITIONS, "conditionText", step) == f"x {words}"


def test_a_printed_value_passes_its_printed_test(js):
    draw, steps = random.Random(0), []
    for _ in range(300):
        threshold = round(draw.uniform(-1, 1) * 10 ** draw.randint(0, 7), draw.randint(1, 9))
        value = threshold * (1 + draw.choice([-1, 0, 1]) * 10 ** -draw.uniform(1, 15))
        test = "<=" if value <= threshold else ">"
        steps.append({"feature": "x", "test": test, "threshold": threshold, "value": value})
    for condition, value in js(
        CONDITIONS, "(all) => all.map((step) => [conditionText(step), testedText(step)])", steps
    ):
        holds = operator.le if "at most" in condition else operator.gt
        assert holds(float(value), last_number(condition))
