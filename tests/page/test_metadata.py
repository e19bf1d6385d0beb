"""Kept columns on the page."""

from tests.page.steps import expect, visit


def test_only_a_web_address_becomes_a_link(page):
    visit(page, "kept-columns")
    row = page.locator("#examples tbody tr").nth(1)
    expect(row.locator("a")).to_have_count(1)
    expect(row.locator("a")).to_have_attribute("href", "https://example.com/a?b=1")
    for text in "javascript:void(0)", "<b>bold</b>":
        expect(row).to_contain_text(text)
