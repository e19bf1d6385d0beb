"""How the page and the API's viewer are served."""

import re

import pytest

from tests.page.steps import expect, settle_map

BROWSER = "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8"


@pytest.mark.parametrize("accept", [None, "*/*", "application/json", "text/html;q=0.5, */*", "nonsense"])
def test_programs_get_json_at_the_root(server, accept):
    reply = server.get("/", headers={"Accept": accept})
    assert reply.json()["status"] == "alive"
    assert "Accept" in reply.headers["Vary"].split(", ")


def test_browsers_get_the_page_under_a_strict_policy(server):
    reply = server.get("/", headers={"Accept": BROWSER})
    assert reply.headers["Content-Type"].startswith("text/html")
    assert "Accept" in reply.headers["Vary"].split(", ")
    policy = reply.headers["Content-Security-Policy"]
    assert set(re.findall(r"'(.*?)'", policy)) == {"none", "self", "script"}
    assert "default-src 'none'" in policy
    assert "require-trusted-types-for" in policy


@pytest.mark.parametrize(
    "file", ["absent.js", "index.html", "..%2F__init__.py", "..%2Fmodels", "map", "map/..%2Fmain.js"]
)
def test_only_the_pages_own_files_are_served(server, file):
    assert server.get(f"/ui/{file}").status_code == 404


@pytest.fixture
def asked(page):
    """The addresses that the page asks for, through a proxy that takes the prefix /behind off."""
    asked = []

    def proxy(route):
        asked.append(route.request.url)
        route.fulfill(response=route.fetch(url=route.request.url.replace("/behind/", "/", 1)))

    page.route("**/*", proxy)
    return asked


def test_the_page_works_behind_a_path_prefix(page, server, asked):
    page.goto("/behind/#model=spirals")
    settle_map(page)
    assert f"{server.url}/behind/explain" in asked
    assert all(url.startswith(f"{server.url}/behind/") for url in asked)


def test_the_api_viewer_sends_requests_behind_a_path_prefix(page, server, asked):
    page.goto("/behind/docs")
    page.click("#operations-native-list_models .opblock-summary-control")
    page.click("button.execute")
    expect(page.locator(".live-responses-table")).to_contain_text("spirals")
    assert f"{server.url}/behind/models" in asked
