"""The page keeps the reader's case, and never lets another model answer in place of the one that it names."""

import json
import shutil
from urllib.parse import parse_qs, urlsplit

import joblib
import numpy as np
from sklearn.svm import SVC

from tests.page.steps import choose_model, copied, expect, field, settle, settle_map, visit

CASE = {"x0": 6.25, "x1": 3, "x2": 5, "x3": 2}


def fields_of(link):
    return {name: texts[0] for name, texts in parse_qs(urlsplit(link).fragment).items()}


def case_of(page):
    return json.loads(fields_of(copied(page, "Copy link"))["values"])


def reopen(page, link):
    page.goto("about:blank")
    page.goto(link)


def test_a_replaced_or_removed_model_is_announced_and_never_answers_unasked(page, server, registry, refusals):
    refusals.update({404, 409})
    folder = registry[0] / "churn"
    rows = np.random.default_rng(0).normal(size=(30, 2))

    def digests():
        listed = {model["name"]: model["versions"] for model in server.get("/models").json()["models"]}
        return {entry["version"]: entry.get("digest") for entry in listed.get("churn", ())}

    def save(version, labels):
        before = digests().get(version)
        (folder / str(version)).mkdir(parents=True, exist_ok=True)
        joblib.dump(SVC().fit(rows, np.where(rows[:, 0] > 0, *labels)), folder / str(version) / "model.joblib")
        server.wait_for(lambda: digests().get(version) not in (None, before))

    save(1, ["stays", "leaves"])
    with page.expect_request("**/predict") as of_the_map:
        visit(page, "churn", {"x0": 1, "x1": 0})
    settle_map(page)
    expect(page.locator("#prediction")).to_have_text("stays")
    link, digest = copied(page, "Copy link"), server.get("/models/churn").json()["digest"]
    assert fields_of(link)["digest"] == of_the_map.value.post_data_json["digest"] == digest
    assert digest in copied(page, "Copy as curl")

    save(1, ["leaves", "stays"])
    field(page, "x0").fill("1.25")
    expect(page.locator("#answer")).to_contain_text("has been replaced")
    page.locator("#news").get_by_role("button", name="Ask the new model").click()
    expect(page.locator("#prediction")).to_have_text("leaves")
    expect(field(page, "x0")).to_have_value("1.25")
    expect(page.locator("#news")).to_be_hidden()

    reopen(page, link)
    expect(page.locator("#status")).to_contain_text("churn has changed")
    assert (page.url, page.locator("#prediction").count()) == (link, 0)
    page.get_by_role("button", name="Ask the new model").click()
    expect(page.locator("#prediction")).to_have_text("leaves")

    shutil.rmtree(folder)
    expect(page.locator("#news")).to_contain_text("has been removed")
    assert case_of(page) == {"x0": 1, "x1": 0}


def test_the_case_outlives_a_missing_version_and_the_list_of_models(page, refusals):
    refusals.add(404)
    page.goto(f"/#model=versions&version=7&values={json.dumps(CASE)}")
    page.locator("#status").get_by_label("Version").select_option(index=1)
    settle(page)
    assert case_of(page) == CASE
    expect(page.locator("#news")).to_contain_text("Version 1 is not the default")
    page.locator("#news").get_by_role("button", name="Ask version 2").click()
    expect(page.locator("#news")).to_be_hidden()
    for name in ("versions", "secret", "versions"):
        choose_model(page, name)
    assert case_of(page) == CASE


def test_models_are_sorted_and_found_without_regard_to_case(page):
    names = ["apple", "Banana-2", "banana-10", "Cherry", *(f"more-{letter}" for letter in "abcdefghijk")]
    loading = {"default_version": 1, "versions": [{"version": 1, "state": "loading"}]}
    listed = [{"name": name, **loading} for name in sorted(names)]
    page.route("**/models", lambda route: route.fulfill(json={"models": listed}))
    page.goto("/")
    buttons = page.locator("#models button")
    expect(buttons).to_have_text([f"{name} loading" for name in names])
    page.locator("#model-name").click()
    page.get_by_label("Find a model").fill("bANA")
    expect(buttons).to_have_text(["Banana-2 loading", "banana-10 loading"])
    page.keyboard.press("Enter")
    expect(page.locator("#status")).to_contain_text("Banana-2 is loading")


def test_the_rival_stays_by_name_when_it_is_no_longer_close(page, fitted):
    svm = fitted["letters"]
    here, *others = svm.support_vectors_
    far = max(others, key=lambda point: np.linalg.norm(point - here))
    visit(page, "letters", {f"x{at}": value for at, value in enumerate(here)}, version=1)
    rivals = page.get_by_label("Rival", exact=True)
    chosen = rivals.locator("option").nth(2).text_content()
    rivals.select_option(chosen)
    link = copied(page, "Copy link")
    assert json.loads(fields_of(link)["rival"]) == chosen.removeprefix("against ")
    for at, value in enumerate(far):
        field(page, f"x{at}").fill(str(value))
    settle(page)
    expect(page.locator("#prediction")).to_have_text(svm.predict([far])[0])
    expect(rivals).to_have_value(chosen)


def test_a_link_carries_k_and_the_rules(page):
    visit(page, "search")
    page.get_by_label("How many").select_option("10")
    reopen(page, copied(page, "Copy link"))
    expect(page.locator("#found .bar")).to_have_count(10)

    rules = {"immutable": ["x1"], "directions": {"x0": "up"}, "margin": 0.1}
    with page.expect_request("**/explain") as sent:
        visit(page, "logistic", CASE, rules=json.dumps(rules | {"allowed": {"gone": []}}))
    assert sent.value.post_data_json["counterfactual"] == rules
    expect(page.locator("#answer")).to_contain_text("rules for suggestions do not all fit")
    assert json.loads(fields_of(copied(page, "Copy link"))["rules"]) == rules
