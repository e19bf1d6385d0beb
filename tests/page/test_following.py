"""The page follows the server, and keeps the reader's place while it redraws."""

import shutil

import numpy as np
import pandas as pd
import pytest
from sklearn.neighbors import KNeighborsClassifier

import kernelglass
from tests.page.steps import expect, field, refuse, settle, settle_map, visit

NAMES = ["a-churn", "Churn", "churn", "churn-eu", "churned", "fraud", "my_churn_eu", "rechurn"]


@pytest.mark.full
@pytest.mark.parametrize(
    ("search", "names", "first"),
    [
        ("churn", NAMES, "churn"),
        ("Churn ", NAMES, "Churn"),
        ("CHURN", ["a-churn", "churn", "churn-eu"], "churn"),
        ("churn", ["a-churn", "a-churned", "churn-eu"], "churn-eu"),
        ("churn eu", ["a-churn-eu", "churn-eu", "churn-eu-2"], "churn-eu"),
        ("chu", ["a-churn", "churn"], "churn"),
        ("", NAMES, "a-churn"),
    ],
)
def test_the_best_match_is_first(js, search, names, first):
    found = js("models.js", "matching", [{"name": name} for name in names], search)
    assert found[0]["name"] == first


def test_the_keyboard_keeps_its_place_when_controls_are_redrawn(page):
    def press(control):
        control.focus()
        page.keyboard.press("Enter")

    visit(page, "logistic", {"x0": 6.1, "x1": 2.9, "x2": 4.8, "x3": 1.6})
    press(page.get_by_role("button", name="Rule out").first)
    expect(page.locator("#counterfactual")).to_contain_text("Your rules")
    expect(page.locator(":focus")).to_have_text("Rule out")
    press(page.get_by_role("button", name="Clear your rules"))
    expect(page.locator("#counterfactual")).to_be_focused()
    records = page.locator("#tabs").get_by_text("Records")
    press(records)
    expect(page.locator("#found")).to_contain_text("keeps no records")
    expect(records).to_be_focused()
    search = page.get_by_label("Id", exact=True)
    search.fill("4711")
    press(search)
    expect(page.locator("#found")).to_contain_text("4711")
    expect(search).to_be_focused()


def test_a_corrected_number_gives_the_map_its_axis_back(page):
    visit(page, "spirals", across="x")
    ticks = page.locator(".ticks.across span")
    usual = ticks.all_text_contents()
    field(page, "x").fill("-20")
    expect(ticks.first).to_have_text("\N{MINUS SIGN}20")
    field(page, "x").fill("1.5")
    expect(ticks).to_have_text(usual)
    settle_map(page)


@pytest.mark.full
def test_the_legend_has_classes_that_are_only_examples(js):
    legend = """() => {
      const axes = ["x", "y"].map((name) => axisFor({ name, type: "number", range: [0, 1] }, 0, []));
      const all = [{ place: 0, features: { x: 0, y: 1 } }, { place: 1, features: {} }];
      const view = { card: { task: "classification", classes: ["ash", "elm", "oak", "yew"] }, family: {} };
      const painted = { axes, grid: { cells: [{ label: "oak" }] }, numbers: new Map() };
      return legend(view, painted, { all, marker: (example) => example })[1];
    }"""
    assert js("map/axis.js map/overlay.js", legend) == ["ash", "oak"]


@pytest.mark.full
@pytest.mark.parametrize(
    ("opened", "default", "said", "offered"),
    [
        (1, 1, None, None),
        (2, 1, "Version 2 is not the default.", 1),
        (1, 2, "Version 1 is not the default.", 2),
        (3, 2, "has not been promoted", 2),
        (1, 4, "No default version is ready", None),
        (9, 1, "has been removed", 1),
        (9, 4, "has been removed", None),
    ],
)
def test_only_a_default_that_answers_is_offered(js, opened, default, said, offered):
    versions = [{"version": number, "state": "ready", "digest": "d", "staged": number == 3} for number in (1, 2, 3)]
    model = {"default_version": default, "versions": [*versions, {"version": 4, "state": "failed"}]}
    text = js("news.js", "news", {"name": "m", "version": opened, "digest": "d"}, model)
    if said is None:
        assert text is None
    else:
        assert said in text
        assert text.partition("Ask version ")[2] == str(offered or "")


def look_again(page):
    """As when the reader comes back to the browser's tab, which spares the wait for the next look."""
    page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")


@pytest.fixture
def settings_file(server, registry):
    """Of a model whose version 1 calls the old "senior", and whose version 2 calls them "retired"."""
    folder = registry[0]
    rows = pd.DataFrame({"age": np.arange(20.0, 80), "income": np.arange(60) / 100 + 7})
    kept = {"street": ["Elm Row"] * 60}
    for label in ("senior", "retired"):
        model = KNeighborsClassifier(3).fit(rows, np.where(rows.age > 60, label, "working"))
        kernelglass.publish(model, name="rolled", models=folder, data=rows, metadata=kept)
    server.wait_for(lambda: server.get("/models/rolled").json().get("version") == 2 and server.has_settled())
    yield folder / "rolled.toml"
    shutil.rmtree(folder / "rolled")
    (folder / "rolled.toml").unlink()
    server.wait_for(lambda: not server.get("/models/rolled").ok)


@pytest.mark.full
def test_a_rollback_and_new_settings_reach_an_open_page(settings_file, page, server):
    def change(text, name, value):
        settings_file.write_text(f"default_version = 1\n{text}")
        server.wait_for(lambda: server.get("/models/rolled").json()[name] == value)
        look_again(page)

    visit(page, "rolled", {"age": 70, "income": 7})
    expect(page.locator("#prediction")).to_have_text("retired")
    field(page, "age").fill("75")
    change("", "version", 1)
    expect(page.locator("#prediction")).to_have_text("senior")
    expect(page.locator("#change")).to_contain_text("from version 2 to version 1")
    expect(page.locator("#news")).to_be_hidden()

    for hidden, value in (("street", "Elm Row"), ("income", "7.55")):
        expect(page.locator("#examples")).to_contain_text(value)
        change(f'redact = ["{hidden}"]\ndescription = "No {hidden}"', "redact", [hidden])
        expect(page.locator("#title")).to_contain_text(f"No {hidden}")
        settle(page)
        assert value not in page.content()
    expect(field(page, "age")).to_have_value("75")
    expect(field(page, "age")).to_be_focused()

    page.get_by_label("Version").select_option(index=1)
    expect(page.locator("#news")).to_contain_text("Version 2 is not the default")
    with page.expect_response("**/models/rolled?version=2"):
        look_again(page)
    expect(page.locator("#prediction")).to_have_text("retired")
    page.get_by_role("button", name="Ask version 1").click()
    expect(page.locator("#prediction")).to_have_text("senior")


@pytest.mark.full
def test_a_hanging_or_failing_server_is_announced_and_the_page_recovers(page, refusals):
    refusals.add(502)
    mark = "getComputedStyle(document.getElementById('answer'), '::before').content"
    visit(page, "logistic")
    settle_map(page)
    page.route("**/models", lambda route: None)
    look_again(page)
    expect(page.locator("#silence")).to_contain_text("not answering")
    assert "old" in page.evaluate(mark)

    page.route("**/*", lambda route: refuse(route, 502, "bad gateway"))
    field(page, "x0").fill("6")
    expect(page.locator("#answer")).to_contain_text("no answer just now")
    look_again(page)
    expect(page.locator("#silence")).to_contain_text("Bad gateway")
    page.unroute_all()
    expect(page.locator("#prediction")).to_be_visible()
    expect(page.locator("#silence")).to_be_hidden()
    assert page.evaluate(mark) == "none"
