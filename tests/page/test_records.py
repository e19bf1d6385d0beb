"""A reviewer's journeys through the records of a model whose versions come and go."""

import shutil

import joblib
import numpy as np
import pytest
from sklearn.svm import SVC

from tests.page.steps import copied, expect, field, settle, settle_map
from tests.servers import serving

AUDITOR, PARTNER = "auditor" * 5, "partner" * 5
MARKUP = "<img src=x onerror=alert(1)> & #1"
ROWS = np.random.default_rng(0).normal(size=(40, 2))


def save(models, version, labels):
    (models / "credit" / str(version)).mkdir(parents=True)
    estimator = SVC(kernel="linear").fit(ROWS, np.where(ROWS[:, 0] > 0, *labels))
    joblib.dump(estimator, models / "credit" / str(version) / "model.joblib")


@pytest.fixture
def lender(tmp_path, page, refusals):
    """Version 1 has made 30 records, and said "bad" wherever x0 is above 0. Three of four outcomes agree."""
    refusals.add(401)
    models = tmp_path / "models"
    save(models, 1, ["bad", "good"])
    (models / "credit.toml").write_text("record = true\n")
    (tmp_path / "keys").write_text(f"{AUDITOR} may=predict,explain,examples,records\n{PARTNER}\n")
    with serving(models, "--api-keys-file", str(tmp_path / "keys"), wait=False) as server:
        server.session.headers["Authorization"] = f"Bearer {AUDITOR}"
        server.wait_for(server.has_settled)
        instances = [[1.5, 0.25]] * 2 + [[-1.5, 0.25]] * 28
        server.post("/predict", {"instances": instances, "ids": [4711, MARKUP, *range(28)]}).raise_for_status()
        outcomes = [{"id": each, "outcome": "good"} for each in (4711, 0, 1, 2)]
        server.post("/models/credit/outcomes", {"outcomes": outcomes}).raise_for_status()
        yield server
        page.goto(server.url + "/ui/icon.svg")  # so that nothing calls the server once it has stopped


def enter(page, link, key=AUDITOR):
    page.goto(link)
    page.get_by_label("API key").fill(key)
    page.keyboard.press("Enter")


def find(page, own_id):
    page.get_by_label("Id", exact=True).fill(own_id)
    page.keyboard.press("Enter")
    expect(page.locator("#found tbody tr")).to_have_count(1)
    page.get_by_role("link", name=own_id).click()
    settle(page)


def test_a_record_is_found_explained_and_shared_and_a_what_if_is_not_the_record(page, lender):
    asked = []

    def proxy(route):
        asked.append(route.request.url)
        route.fulfill(response=route.fetch(url=route.request.url.replace("/behind/", "/", 1)))

    page.route("**/*", proxy)
    enter(page, lender.url + "/behind/")
    settle_map(page)
    page.get_by_role("button", name="Records").click()
    expect(page.locator("#timeline")).to_contain_text("30 answers in all")
    expect(page.locator("#timeline")).to_contain_text("Accuracy: 75% of the 4 records")
    page.get_by_role("button", name="Show older").click()
    expect(page.locator("#found tbody tr")).to_have_count(30)
    expect(page.get_by_role("link", name=MARKUP)).to_be_visible()

    find(page, "4711")
    expect(page.locator("#record")).to_contain_text("good not as answered")
    expect(page.locator("#today")).to_contain_text("is the same model")
    expect(page.locator("#answer")).to_contain_text("The recorded answer")
    expect(page.locator("#prediction")).to_have_text("bad")
    assert "values" not in copied(page, "Copy link")

    field(page, "x0").fill("-2")
    expect(page.locator("#prediction")).to_have_text("good")
    link = copied(page, "Copy link")
    assert not any(part in link.partition("#")[2] for part in ("values", "0.25", "1.5"))
    page.goto("about:blank")
    page.goto(link)
    expect(page.locator("#prediction")).to_have_text("good")
    expect(page.locator("#what-if")).to_contain_text("not the record. For the record, the answer was bad.")
    page.get_by_role("button", name="Back to the record").click()
    expect(page.locator("#prediction")).to_have_text("bad")
    expect(page.locator("#what-if")).to_be_hidden()
    settle_map(page)
    assert len(lender.get("/models/credit/records").json()["records"]) == 30
    assert all(url.startswith(f"{lender.url}/behind/") for url in asked)


def test_a_record_outlives_its_version_and_is_compared_with_todays(page, lender, tmp_path, refusals):
    save(tmp_path / "models", 2, ["good", "bad"])
    lender.wait_for(lambda: lender.get("/models/credit").json().get("version") == 2)
    shutil.rmtree(tmp_path / "models" / "credit" / "1")
    lender.wait_for(lambda: lender.get("/models/credit?version=1").status_code == 404)
    page.set_viewport_size({"width": 360, "height": 640})
    enter(page, lender.url + "/#model=credit&tab=records")
    find(page, MARKUP)
    expect(page.locator("#record h2")).to_contain_text(MARKUP)
    expect(page.locator("#prediction")).to_have_text("bad")
    expect(page.locator("#why")).to_be_visible()
    expect(field(page, "x0")).to_be_disabled()
    expect(page.locator("#today")).to_contain_text("version 2 gives good, which is a different answer")
    assert page.evaluate("document.documentElement.scrollWidth") == 360

    page.get_by_role("button", name="See why version 2 says so").click()
    expect(page.locator("#prediction")).to_have_text("good")
    expect(page.locator("#record")).to_be_hidden()
    expect(field(page, "x0")).to_have_value("1.5")
    page.go_back()
    expect(page.locator("#prediction")).to_have_text("bad")

    refusals.add(404)
    shutil.rmtree(tmp_path / "models" / "credit")
    lender.wait_for(lambda: lender.get("/models/credit").status_code == 404)
    page.get_by_role("button", name="Records").click()
    find(page, "4711")
    expect(page.locator("#prediction")).to_have_text("bad")
    expect(page.locator("#today")).to_contain_text("no longer on the server")


def test_a_key_without_the_right_is_told_so(page, lender, refusals):
    refusals.add(403)
    enter(page, lender.url + "/#model=credit&tab=records", PARTNER)
    expect(page.locator("#found")).to_contain_text("Your key may not read records")
    record = lender.get("/models/credit/records?id=4711").json()["records"][0]["record"]
    page.goto(f"{lender.url}/#model=credit&tab=records&record={record}")
    expect(page.locator("#status")).to_contain_text("Your key may not read records")
