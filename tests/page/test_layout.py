"""Every view passes axe-core in both themes, fits a phone, and says where the reader is."""

import shutil

import pytest

from tests.page.steps import choose_model, expect, field, settle, settle_map, visit
from tests.page.zoo import DEMOS
from tests.servers import serving

pytestmark = pytest.mark.full
Axe = pytest.importorskip("axe_playwright_python.sync_playwright").Axe

KEY = "reviewer" * 5
PHONE, DESKTOP = {"width": 390, "height": 800}, {"width": 1300, "height": 800}


def faults(page):
    """Playwright hands axe-core to the page as a debugger would, so the security policy stays as it is."""
    found = []
    for theme, size in (("dark", DESKTOP), ("light", PHONE)):
        page.emulate_media(color_scheme=theme)
        page.set_viewport_size(size)
        for violation in Axe().run(page).response["violations"]:
            found += [(theme, violation["id"], node["html"]) for node in violation["nodes"]]
        if page.evaluate("document.documentElement.scrollWidth") > size["width"]:
            found.append((theme, "scrolls sideways"))
    return found


@pytest.mark.parametrize("model", ["penguins-tree", "scorecard", "small-molecules", "search"])
def test_a_case_is_accessible(page, model):
    visit(page, model)
    assert faults(page) == []


def test_the_other_views_are_accessible(tmp_path, page, refusals):
    refusals.add(401)
    models = tmp_path / "models"
    shutil.copytree(DEMOS / "penguins-knn", models / "penguins")
    (models / "penguins.toml").write_text("record = true\n")
    (tmp_path / "keys").write_text(f"{KEY} may=predict,explain,examples,records,manage\n")
    with serving(models, "--api-keys-file", str(tmp_path / "keys"), wait=False) as server:
        server.session.headers["Authorization"] = f"Bearer {KEY}"
        server.wait_for(server.has_settled)
        example = server.get("/models/penguins").json()["example"]
        server.post("/predict", {"instances": [example], "ids": ["first"]}).raise_for_status()
        server.wait_for(lambda: server.get("/models/penguins/records").json()["records"])

        page.goto(server.url + "/#model=puffins")
        page.get_by_label("API key").fill(KEY)
        assert faults(page) == []
        page.keyboard.press("Enter")
        expect(page.locator("#status")).to_contain_text("No such model")
        page.locator("#model-name").click()
        assert faults(page) == []
        page.get_by_role("button", name="penguins").click()
        page.get_by_role("button", name="Labels").click()
        expect(page.locator("#review table")).to_be_visible()
        assert faults(page) == []
        page.get_by_role("button", name="Records").click()
        expect(page.locator("#timeline")).to_be_visible()
        assert faults(page) == []
        page.get_by_role("link", name="first").click()
        field(page, "island").select_option("Dream")
        expect(page.locator("#what-if")).to_contain_text("The what-if gives")
        settle(page)
        assert faults(page) == []
        page.goto(server.url + "/ui/icon.svg")  # so that nothing calls the server once it has stopped


def test_the_place_stays_in_sight_and_a_notice_moves_nothing(page):
    page.set_viewport_size(PHONE)
    visit(page, "spirals")
    choose_model(page, "versions")
    settle_map(page)
    page.locator("#card").scroll_into_view_if_needed()
    for part, text in (("#model-name", "versions"), ("#version", "Version 2"), ("#tabs [aria-current]", "Try a case")):
        expect(page.locator(part)).to_contain_text(text)
        expect(page.locator(part)).to_be_in_viewport(ratio=1)

    page.evaluate("scrollTo(0, 0)")
    before = page.locator("#answer").bounding_box()["y"]
    page.get_by_label("Version").select_option(index=0)
    expect(page.locator("#news")).to_be_in_viewport(ratio=0.99)
    assert page.locator("#answer").bounding_box()["y"] == before
