"""What a reader does on the page, and reads off it."""

import json
from urllib.parse import quote, urlencode

import pytest

expect = pytest.importorskip("playwright.sync_api").expect


def settle(page):
    """Wait for the answer."""
    page.wait_for_selector("#model:not([inert]) #workspace[aria-busy=false]")


def settle_map(page):
    settle(page)
    page.wait_for_selector(".plot[aria-busy=false]")


def visit(page, model, values=None, **fields):
    if values is not None:
        fields["values"] = json.dumps(values)
    page.goto(f"/#{urlencode({'model': model, **fields}, quote_via=quote)}")
    settle(page)


def field(page, name):
    return page.locator("#case").get_by_label(name, exact=True)


def amounts(page, panel):
    texts = page.locator(f"{panel} .amount").all_text_contents()
    return [float(text.replace("\N{MINUS SIGN}", "-").replace(",", "").rstrip("%")) for text in texts]


def choose_model(page, name):
    page.locator("#model-name").click()
    page.locator("#models").get_by_role("button", name=name, exact=True).click()
    expect(page.locator("#model-name")).to_have_text(name)
    settle(page)


def copied(page, button):
    page.get_by_role("button", name="Share", exact=True).click()
    page.get_by_role("button", name=button).click()
    expect(page.locator("#copied")).to_have_text("Copied")
    page.keyboard.press("Escape")
    return page.evaluate("navigator.clipboard.readText()")


def refuse(route, status, detail):
    route.fulfill(status=status, content_type="application/problem+json", body=json.dumps({"detail": detail}))
