"""Weighted averages, long ids, and the parts of texts and structures can be read whole, also on a phone."""

import random
import re
from decimal import Decimal

import numpy as np
import pytest
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF

import kernelglass
from kernelglass.inputs.steps.curves import FUNCTIONS
from tests.page import zoo
from tests.page.steps import expect, field, settle, visit

MINUS = "\N{MINUS SIGN}"


def exact(text):
    return Decimal(text.replace(MINUS, "-").replace(",", ""))


def test_the_rows_of_an_average_and_of_a_ledger_add_up_to_the_answer_and_open(page):
    page.set_viewport_size({"width": 390, "height": 800})
    for model, case, size in ("smoother", {"x0": 6.1, "x1": 2.9}, 150), ("process", {"x0": 6.1, "x1": 2.9}, 151):
        visit(page, model, case)
        others = page.locator("#why .rest button")
        assert others.count()
        while True:
            *rows, total = map(exact, page.locator("#why .amount").all_text_contents())
            assert sum(rows) == total == pytest.approx(exact(page.inner_text("#prediction")), abs=Decimal("0.0006"))
            if not others.count():
                break
            others.first.click()
            settle(page)
        assert len(rows) == size
        assert page.evaluate("document.documentElement.scrollWidth") == 390


def test_shares_are_read_by_tap_key_and_button(page):
    page.set_viewport_size({"width": 390, "height": 800})
    reading = page.locator("#shares output")
    visit(page, "promoters", {"dna": "CCGCGGCCGGTATAAAAGCCGCGGCC"})
    ruled = page.locator("#shares [data-position]")
    assert [each.get_attribute("data-position") for each in ruled.all()] == ["1", "11", "21"]
    ruled.nth(1).dispatch_event("click")
    expect(reading).to_have_text(re.compile(r"Letter 11, “T”: \+[\d.]+, towards promoter"))
    page.locator("#shares .scroller").press("Home")
    shares = []
    for position in range(1, 27):
        name, share = re.match(r"(.*), .*: ([^,]*)", reading.inner_text()).groups()
        assert name == f"Letter {position}"
        shares.append(exact(share))
        page.keyboard.press("ArrowRight")
    assert 10 <= shares.index(max(shares)) < 18  # the planted box
    start, *_, result = map(exact, page.locator("#why .amount").all_text_contents())
    assert sum(shares) == pytest.approx(result - start, abs=Decimal("0.02"))

    visit(page, "sentences", {"parse": "(S (NP (D the) (N hippopotamuses)) (VP (V ran)))"})
    page.locator("#shares [data-part='4']").dispatch_event("click")
    page.locator("#shares").get_by_role("button", name="Next node").click()
    expect(reading).to_contain_text("Node 6, “hippopotamuses”")

    visit(page, "news")
    field(page, "text").fill("Maize rose")
    expect(page.locator(".prose")).to_have_text("Maize rose")
    page.locator(".prose mark").first.dispatch_event("click")
    expect(reading).to_have_text(re.compile(rf"“maize”: {MINUS}[\d.]+, towards grain"))
    expect(page.locator("#shares [title], #shares title")).to_have_count(0)


def test_long_ids_stay_apart(js):
    shorten = "(lists) => lists.map((names) => names.map((name) => shortNames(names).get(name) ?? name))"
    visits = [f"urn:clinic:cardiology:patient-{number}:first-admission" for number in ("00100", "00200")]
    assert js("display/whole.js", shorten, [[*visits, "Row 3"]]) == [["…00100…", "…00200…", "Row 3"]]
    draw = random.Random(0)
    pieces = ["a" * 15, "b" * 15, "/", "-", "7", "\N{EAR OF MAIZE}"]
    lists = [list({"".join(draw.choices(pieces, k=draw.randint(1, 7))) for _ in range(size)}) for size in range(1, 60)]
    for names, shown in zip(lists, js("display/whole.js", shorten, lists), strict=True):
        assert len(set(shown)) == len(names)


def test_patterns_are_put_in_words(js):
    cases = {
        "C": "Any C",
        "O()()": "O joined to nothing",
        "C(C, O, O)": "C joined to C, O and O",
        "O(C(C, O, O))": "O joined to C (and on to C and O)",
        "C(C(C, N), O(C))": "C joined to C (and on to N) and O (and no further)",
        "O(C(C(C, N), O(C)))": "O joined to C (and on to C (and on to N))",
        "C to O in 2 hops": "C to O in 2 hops",
        "C(C(C, …": "C(C(C, …",
    }
    say = "(patterns, labels) => patterns.map((pattern) => patternText(pattern, { labels }))"
    assert js("structures/graph.js", say, list(cases), ["C", "N", "O"]) == list(cases.values())
    assert js("structures/graph.js", say, ["a(b, c)"], ["a", "b, c"]) == ["a(b, c)"]
    tree = "(S (NP (D the) (N dog)) (V ran))"
    said = js("structures/tree.js", "(pattern, tree) => patternText(pattern, read(tree))", "(S (NP (D the) N) V)", tree)
    assert said == "S made of NP (made of D (made of “the”) + N) + V"


def test_every_step_back_has_words(js):
    names = [*FUNCTIONS, "identity", "rescale", "inverse_box_cox", "inverse_yeo_johnson", "quantile"]
    steps = [{"name": name, "scale": 2, "shift": -3, "exponent": 0.5} for name in names]
    texts = dict(zip(names, js("panels/step_back.js", "(steps) => steps.map(stepText)", steps), strict=True))
    assert all(texts.values())
    assert texts["rescale"] == "Multiply by 2 and subtract 3"


@pytest.mark.parametrize(("noise", "cancels"), [(1e-6, True), (10, False)])
def test_a_gaussian_process_says_why_its_pulls_cancel_only_when_they_do(js, tmp_path, noise, cancels):
    rows = np.linspace(0, 1, 12)[:, None]
    process = GaussianProcessRegressor(RBF(0.5), alpha=noise, optimizer=None).fit(rows, np.arange(12) % 2)
    assert (np.abs(process.alpha_).max() > 100) == cancels
    kernelglass.publish(process, "process", tmp_path)
    (explanation,) = kernelglass.load(tmp_path / "process").explain([[0.4]]).to_dict()["explanations"]
    show = "(decision) => working({ card: { task: 'regression' } }, decision)"
    panel = js("families/kernel_regression/view.js", show, explanation["decisions"][0])
    assert ("nearly cancel" in str(panel)) == cancels


def test_the_headline_puts_its_patterns_in_words(js):
    model = kernelglass.load(zoo.DEMOS / "sentences")
    result = model.explain(
        ["(S (NP (D the) (N dog)) (VP (V saw) (NP (D the) (N cat))))"], include=["features", "attributions", "reasons"]
    )
    (explanation,) = result.to_dict()["explanations"]
    assert 'the pattern "(' in explanation["summary"]
    card = {"features": [{"name": "parse", "type": "tree"}]}
    said = js("structures/index.js", "wordedSummary", card, explanation)
    assert 'the pattern "(' not in said
    assert " made of " in said
