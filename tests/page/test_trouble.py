"""Models that do not serve, and replies that are refused or late."""

from tests.page.steps import copied, expect, field, refuse, settle, settle_map, visit

# Holds back the reply for x = 3 after it has arrived, where calling the request off no longer stops it.
HOLD_ONE_REPLY = """() => {
  const send = fetch;
  window.fetch = async (path, request) => {
    if (path !== "explain" || !request.body.includes('"x":3,')) return send(path, request);
    const reply = await (await send(path, request)).json();
    document.body.classList.add("holding");
    await new Promise((resolve) => (window.release = resolve));
    return { ok: true, json: async () => reply };
  };
}"""


def test_a_failed_model_shows_its_error(page, server):
    (broken,) = (model for model in server.get("/models").json()["models"] if model["name"] == "broken")
    page.goto("/")
    page.locator("#model-name").click()
    page.get_by_role("button", name="broken failed").click()
    expect(page.locator("#status")).to_contain_text(broken["versions"][0]["error"], ignore_case=True)
    expect(page.locator("#model")).to_be_hidden()


def test_a_loading_model_opens_once_ready(page):
    loading = {"name": "spirals", "default_version": 1, "versions": [{"version": 1, "state": "loading"}]}
    page.route("**/models", lambda route: route.fulfill(json={"models": [loading]}))
    page.goto("/")
    expect(page.locator("#status")).to_contain_text("spirals is loading")
    page.unroute("**/models")
    expect(page.locator("#prediction")).to_be_visible()


def test_another_version_is_asked_about_the_same_case(page):
    case = {"x0": 6, "x1": 3, "x2": 5, "x3": 2}
    visit(page, "versions", case)
    with page.expect_request(lambda request: "attributions" in (request.post_data or "")) as sent:
        page.get_by_label("Version").select_option(index=0)
    assert (sent.value.post_data_json["version"], sent.value.post_data_json["instances"]) == (1, [case])


def test_a_late_reply_does_not_replace_a_newer_one(page):
    visit(page, "spirals")
    page.evaluate(HOLD_ONE_REPLY)
    field(page, "x").fill("3")
    page.wait_for_selector("body.holding")
    field(page, "x").fill("-2")
    settle(page)
    newest = page.inner_text("#answer")
    page.evaluate("() => { release(); return new Promise((resolve) => setTimeout(resolve, 50)); }")
    assert page.inner_text("#answer") == newest


def test_too_much_work_falls_back_to_less(page, refusals):
    refusals.add(413)

    def limit(route):
        body = route.request.post_data_json
        if "counterfactual" in body.get("include", []) or len(body["instances"]) > 600:
            refuse(route, 413, "past the budget for work")
        else:
            route.continue_()

    page.route("**/explain", limit)
    page.route("**/predict", limit)
    visit(page, "spirals")
    settle_map(page)
    expect(page.locator("#counterfactual")).to_contain_text("more work than the server allows")
    expect(page.locator("#attributions .bar-row:not(.figure)")).to_have_count(2)


def test_a_key_is_asked_for_and_kept_out_of_what_is_shared(page, refusals):
    refusals.add(401)

    def guard(route):
        if route.request.resource_type == "fetch" and route.request.headers.get("authorization") != "Bearer sesame":
            refuse(route, 401, "send a key")
        else:
            route.continue_()

    page.route("**/*", guard)
    page.goto("/#model=secret")
    for key, message in (("wrong", "Ask whoever"), ("sesame", "not accepted")):
        expect(page.locator("#key")).to_contain_text(message)
        page.get_by_label("API key").fill(key)
        page.keyboard.press("Enter")
    settle(page)
    page.reload()
    settle(page)
    curl = copied(page, "Copy as curl")
    assert "Bearer $API_KEY" in curl
    assert "sesame" not in curl + copied(page, "Copy link") + page.url + page.evaluate("JSON.stringify(localStorage)")
