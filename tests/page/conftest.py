"""Headless Chromium on a real server. Any script error or breach of the security policy fails the test."""

import os
import shutil

import pytest

from tests.page import node, zoo
from tests.servers import serving

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


def program(*names):
    for name in names:
        if path := shutil.which(name):
            return path
    (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"The page's tests need {names[0]} on PATH.")


@pytest.fixture(scope="package")
def js(tmp_path_factory):
    with node.running(program("node", "nodejs"), tmp_path_factory.mktemp("ui")) as call:
        yield call


@pytest.fixture(scope="package")
def browser():
    chromium = program("chromium", "chromium-browser")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=20_000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=QUIET)
        yield browser
        browser.close()


@pytest.fixture(scope="package")
def registry(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    return folder, zoo.build(folder)


@pytest.fixture(scope="package")
def fitted(registry):
    return registry[1]


@pytest.fixture(scope="package")
def server(registry):
    with serving(registry[0]) as server:
        yield server


@pytest.fixture
def refusals():
    """The HTTP statuses that a test provokes. Chromium logs each refused request as an error."""
    return set()


@pytest.fixture(scope="package")
def tab(browser, server):
    """One tab for all tests: starting a new one takes longer than most of them."""
    return browser.new_page(base_url=server.url, permissions=["clipboard-read", "clipboard-write"])


@pytest.fixture
def page(tab, refusals):
    errors = []
    listeners = {
        "console": lambda message: errors.append(message.text) if message.type == "error" else None,
        "pageerror": lambda error: errors.append(error.stack),
        "dialog": lambda dialog: (errors.append(f"dialog: {dialog.message}"), dialog.dismiss()),
    }
    for event, listener in listeners.items():
        tab.on(event, listener)
    tab.set_viewport_size({"width": 900, "height": 640})
    yield tab
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    tab.unroute_all(behavior="ignoreErrors")
    tab.evaluate("sessionStorage.clear()")
    tab.goto("about:blank")
    assert [text for text in errors if not any(f"status of {status}" in text for status in refusals)] == []
