"""Kept columns on the page."""

from tests.page.steps import copied, expect, field, settle_map, visit


def test_only_a_web_address_becomes_a_link(page):
    visit(page, "kept-columns")
    row = page.locator("#examples tbody tr").nth(1)
    expect(row.locator("a")).to_have_count(1)
    expect(row.locator("a")).to_have_attribute("href", "https://example.com/a?b=1")
    for text in "javascript:void(0)", "<b>bold</b>":
        expect(row).to_contain_text(text)


def test_the_labels_tab_links_the_same_values(page):
    visit(page, "kept-columns")
    page.get_by_role("link", name="Review these labels").click()
    row = page.locator("#review tbody tr").first
    expect(row.locator("a")).to_have_attribute("href", "https://example.com/a?b=1")
    expect(row).to_contain_text("javascript:void(0)")


def test_a_filter_goes_with_every_question_and_stays_in_the_link(page, refusals):
    refusals.add(422)
    visit(page, "tenants", {"x": 0.4, "y": 0})
    settle_map(page)
    expect(page.locator("#prediction")).to_have_text("low")
    page.get_by_text("Filter the examples").click()
    field(page, "tenant").fill("nobody")
    expect(page.locator("#answer")).to_contain_text("No training row matches the filter")

    with page.expect_request("**/predict") as map_request:
        field(page, "tenant").fill("small")
    assert map_request.value.post_data_json["where"] == {"tenant": "small"}
    settle_map(page)
    page.reload()
    expect(field(page, "tenant")).to_have_value("small")
    expect(page.locator("#prediction")).to_have_text("high")
    expect(page.locator("#answer")).to_contain_text("Fewer examples match the filter")
    assert '"where":{"tenant":"small"}' in copied(page, "Copy as curl")

    page.get_by_role("link", name="Review these labels").click()
    expect(page.locator("#review-answer")).to_have_text("Version 1 answers high.")
    page.get_by_role("link", name="Back to the case").click()
    field(page, "tenant").fill("")
    expect(page.locator("#prediction")).to_have_text("low")
    assert "where" not in page.url


def test_only_the_columns_that_the_card_offers_can_be_filtered_by(page):
    page.route("**/models/tenants*", lambda route: route.fulfill(json=route.fetch().json() | {"filterable": []}))
    visit(page, "tenants", where='{"tenant": "small"}')
    expect(page.locator("#filter")).to_have_count(0)
    expect(page.locator("#answer")).to_contain_text("The link's filter does not all fit")


def test_a_what_if_on_a_record_keeps_its_filter(page, server, registry):
    (registry[0] / "tenants.toml").write_text("record = true\n")
    server.wait_for(lambda: server.get("/models/tenants").json().get("record"))
    asked = {"model": "tenants", "instances": [[0.4, 0]], "where": {"tenant": "small"}}
    visit(page, "tenants", tab="records", record=server.post("/predict", asked).json()["records"][0])
    expect(page.locator("#record")).to_contain_text("tenant: small")
    field(page, "x").fill("0.5")
    expect(page.locator("#what-if")).to_contain_text("the answer was high. The what-if gives high.")
    assert "small" not in page.url
