"""The map keeps answers apart, holds still, and recovers."""

import numpy as np
import pandas as pd

from tests.page import zoo
from tests.page.steps import expect, field, refuse, settle, settle_map, visit

# Classes 0 and 8 share a colour. Gives the darkest red within two pixels of the middle, and the red beside it.
PAINT_TWO_BANDS = """async () => {
  const { paintRegions } = await import("/ui/map/regions.js");
  const [canvas, card] = [document.createElement("canvas"), { classes: [...Array(19).keys()] }];
  const grid = { columns: 2, rows: 1, cells: [{ label: 0 }, { label: 8 }] };
  paintRegions(canvas, card, [{ smooth: false }, { smooth: false }], grid);
  const red = (x) => canvas.getContext("2d").getImageData(canvas.width / 2 + x, 9, 1, 1).data[0];
  return [Math.min(...[-2, -1, 0, 1].map(red)), red(-9), red(9)];
}"""
NAMES = (
    """(names) => names.map((name) => [name.textContent, name.getAttribute("x") / 500, name.getAttribute("y") / 500])"""
)
CUT_SHORT = """(ticks) => ticks.filter((tick) =>
  tick.scrollWidth > tick.clientWidth + 2 || tick.scrollHeight > tick.clientHeight + 2).length"""


def click(page, x, y):
    side = page.locator(".plot").bounding_box()["width"]
    page.locator(".plot").click(position={"x": x * side, "y": y * side})
    settle(page)


def test_19_classes_are_named_and_kept_apart(page, fitted):
    visit(page, "diseases")
    settle_map(page)
    line, left, right = page.evaluate(PAINT_TWO_BANDS)
    assert line < left - 60
    assert left == right
    names = page.locator(".region").evaluate_all(NAMES)
    classes = fitted["diseases"].classes_.tolist()
    meant = [classes[int(text[1:]) - 1] if text.startswith("#") else text for text, _, _ in names]
    assert set(meant) == set(classes)
    for (text, x, y), label in list(zip(names, meant, strict=True))[::8]:
        click(page, x, y)
        assert page.inner_text("#prediction") == label
        expect(page.locator("#map .legend")).to_contain_text(f"{label} ({text})" if text != label else label)


def test_whole_numbers_are_bands_and_categories_can_be_read(page, fitted):
    page.set_viewport_size({"width": 360, "height": 740})
    with page.expect_request("**/predict") as sent:
        visit(page, "credit", across="purpose", up="instalments")
    settle_map(page)
    grid = pd.DataFrame(sent.value.post_data_json["instances"], columns=fitted["credit"].feature_names_in_)
    assert np.array_equal(grid.instalments, np.repeat([1, 2, 3, 4], len(zoo.PURPOSES)))
    for height, value in ((0.74, "2"), (0.76, "1")):
        click(page, 0.5, height)
        expect(field(page, "instalments")).to_have_value(value)
    expect(page.locator(".ticks.across span")).to_have_text(sorted(zoo.PURPOSES))
    assert page.locator(".ticks span").evaluate_all(CUT_SHORT) == 0
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_a_failed_map_can_be_tried_again_and_then_holds_still(page, refusals):
    refusals.add(503)
    page.set_viewport_size({"width": 1300, "height": 1000})
    page.route("**/predict", lambda route: refuse(route, 503, "busy"))
    visit(page, "spirals")
    expect(page.locator("#map")).to_contain_text("could not be drawn")
    page.unroute("**/predict")
    page.locator("#map").get_by_role("button", name="Try again").click()
    expect(page.locator(".plot .boundary[d^=M]")).to_have_count(1)
    summaries = iter(["Short.", "Long. " * 200, "Short."])

    def reword(route):
        reply = route.fetch().json()
        reply["explanations"][0]["summary"] = next(summaries)
        route.fulfill(json=reply)

    page.route("**/explain", reword)
    top = page.locator(".plot").bounding_box()["y"]
    for x in (0.3, 0.5, 0.7):
        click(page, x, 0.2)
        page.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")
        assert abs(page.locator(".plot").bounding_box()["y"] - top) <= 1
