"""Changing the case by form, map and counterfactual, and passing it on."""

import json
import subprocess

import pytest

from tests.page import zoo
from tests.page.steps import copied, expect, field, settle, settle_map, visit
from tests.servers import clean_environment

PIXEL_AT = """([x, y]) => {
  const canvas = document.querySelector("canvas");
  return [...canvas.getContext("2d").getImageData(x * canvas.width, y * canvas.height, 1, 1).data];
}"""


def test_errors_and_warnings_appear_at_the_field(page, refusals):
    refusals.add(422)
    visit(page, "penguins-knn")
    mass = field(page, "body_mass_g")
    notes = page.locator(f"#{mass.get_attribute('aria-describedby')}")
    mass.fill("1,234")
    expect(notes.locator(".error")).to_contain_text("1,234")
    expect(page.locator("#prediction, #why:visible")).to_have_count(0)
    with page.expect_request(lambda request: "attributions" in (request.post_data or "")) as sent:
        page.get_by_label("body_mass_g is missing").check()
    assert sent.value.post_data_json["instances"][0]["body_mass_g"] is None
    expect(notes.locator(".warning")).to_be_visible()
    expect(mass).to_have_attribute("aria-invalid", "false")


def test_applying_the_counterfactual_gives_its_answer(page):
    visit(page, "penguins-svm")
    expect(page.locator("#prediction")).to_have_text("Adelie")
    page.get_by_label("Answer to reach").select_option("to Gentoo")
    settle(page)
    page.get_by_role("button", name="Apply").click()
    expect(page.locator("#prediction")).to_have_text("Gentoo")


def test_the_maps_colour_is_the_answer_where_one_clicks(page):
    visit(page, "spirals")
    settle_map(page)
    expect(page.locator(".plot .boundary[d^=M]")).to_have_count(1)
    expect(page.locator(".plot .margin[d^=M]")).to_have_count(2)
    plot = page.locator(".plot")
    side, seen = plot.bounding_box()["width"], set()
    for x, y in [(0.3, 0.1), (0.7, 0.9), (0.62, 0.6), (0.38, 0.4)]:
        red, _, blue, _ = page.evaluate(PIXEL_AT, [x, y])
        plot.click(position={"x": x * side, "y": y * side})
        settle(page)
        seen.add(colour := "orange" if red > blue else "blue")
        assert page.inner_text("#prediction") == colour
    assert seen == {"blue", "orange"}


def test_the_keyboard_moves_the_case_along_numbers_and_categories(page):
    visit(page, "penguins-svm", across="island", up="bill_length_mm")
    settle_map(page)
    expect(page.locator(".ticks.across span")).to_have_text(["Biscoe", "Dream", "Torgersen"])
    length = float(field(page, "bill_length_mm").input_value())
    page.locator(".plot").focus()
    for key in ("ArrowLeft", "ArrowLeft", "ArrowLeft", "ArrowRight", "ArrowUp"):
        page.keyboard.press(key)
    settle(page)
    expect(field(page, "island")).to_have_value("Dream")
    assert float(field(page, "bill_length_mm").input_value()) > length
    expect(page.locator(".plot")).to_be_focused()


def test_the_map_is_blank_where_no_neighbour_is_within_the_radius(page, refusals):
    refusals.add(422)
    visit(page, "radius")
    settle_map(page)
    assert page.evaluate(PIXEL_AT, [0.05, 0.05]) == [255] * 4
    assert page.evaluate(PIXEL_AT, [0.6, 0.45]) != [255] * 4


def test_a_link_restores_the_view(page):
    visit(page, "penguins-svm")
    field(page, "bill_length_mm").fill("47.25")
    page.get_by_label("Up", exact=True).select_option("sex")
    settle(page)
    page.get_by_role("button", name="against").last.click()
    link = copied(page, "Copy link")
    before = page.inner_text("#why")
    page.goto("about:blank")
    page.goto(link)
    settle(page)
    assert page.inner_text("#why") == before
    expect(field(page, "bill_length_mm")).to_have_value("47.25")
    expect(page.get_by_label("Up", exact=True)).to_have_value("sex")


@pytest.mark.parametrize("values", ['{"x": 1', '{"z": 1}'])
def test_a_link_that_does_not_fit_says_so(page, values):
    page.goto(f"/#model=spirals&values={values}")
    expect(page.locator("#answer .warning")).to_contain_text("do not all fit")


def test_curl_sends_the_same_request_through_a_shell(page):
    with page.expect_request("**/explain") as sent:
        visit(page, "markup", {zoo.SIZE: 1, zoo.KIND: zoo.CATEGORIES[1], "__proto__": 1})
    show_arguments = "curl() { printf '%s\\n' \"$@\"; }\n"
    script = show_arguments + copied(page, "Copy as curl")
    printed = subprocess.run(["sh", "-c", script], env=clean_environment(), capture_output=True, text=True, check=True)
    url, *options, body = printed.stdout.splitlines()
    assert (url, options) == (sent.value.url, ["-H", "Content-Type: application/json", "--data-raw"])
    assert json.loads(body) == sent.value.post_data_json
    assert json.loads(body)["instances"][0][zoo.KIND] == zoo.CATEGORIES[1]
