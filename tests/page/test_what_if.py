"""The real case is never lost, and never mistaken for a what-if."""

import json
import random

from tests.page.steps import choose_model, copied, expect, field, settle, settle_map, visit

MODULES = "case.js link.js"
# Gives the real case and the changes after each step. "reload" keeps the history's entry, and "share" only the link.
PLAY = """(example, steps) => {
  globalThis.location = new URL("http://localhost/");
  const start = new Map(Object.entries(example));
  const linked = (state) => readLink(linkTo({ model: "m", ...savedCase(state) }));
  const moves = {
    type: withTyped, leave: fieldLeft, done: entered, undo: undone, back: allUndone, keep: madeReal,
    refuse: withRefused, correct: withCorrected,
    try: (state, values) => withChanges(state, Object.entries(values)),
    reload: (state) => openCase(start, { ...linked(state), blank: savedCase(state).blank }),
    share: (state) => openCase(start, linked(state)),
    version: (state, other) => openCase(new Map(Object.entries(other)), linked(state)),
  };
  let state = openCase(start, {});
  return steps.map(([move, ...given]) => {
    state = moves[move](state, ...given);
    return [state.real, state.changes].map((values) => Object.fromEntries(values));
  });
}"""
EXAMPLE = {"age": 30, "debt": 5}


def test_typing_enters_each_value_once_and_is_a_what_if_from_then_on(js):
    def after(*steps):
        return js(MODULES, PLAY, EXAMPLE, steps)[-1]

    age, own = [("type", "age", 4), ("type", "age", 41)], {"age": 41, "debt": 5}
    assert after(*age) == [own, {}]
    assert after(*age, ("reload",), ("type", "debt", 9)) == [{"age": 41, "debt": 9}, {}]
    assert after(*age, ("leave",), ("type", "age", 50)) == [own, {"age": 50}]
    assert after(*age, ("leave",), ("correct", "age", 14)) == [{"age": 14, "debt": 5}, {}]
    assert after(*age, ("leave",), ("type", "age", 50), ("correct", "age", 5)) == [own, {"age": 5}]
    assert after(*age, ("leave",), ("type", "age", 50), ("keep",)) == [{"age": 50, "debt": 5}, {}]
    for end in [("done",)], [("share",)], [("try", {"age": 60}), ("undo", "age")]:
        assert after(*age, *end, ("type", "debt", 9)) == [own, {"debt": 9}]
    assert after(("try", {"debt": 1}), ("back",), *age) == [own, {}]
    assert after(("type", "age", "4l"), ("leave",), ("refuse", ["age"]), *age) == [own, {}]
    other_version = ("version", {"debt": 0})
    assert after(*age, ("try", {"age": 60}), other_version, ("version", EXAMPLE)) == [own, {"age": 60}]


def test_no_change_touches_the_real_case(js):
    chance = random.Random(0)
    values = [5, 30, 0.1 + 0.2, None, "", "a&b=#%", True, {"nodes": [{"id": 0}]}]
    real = {"age": 30, "__proto__": 5, "a b": None}
    shown, steps, expected = dict(real), [("done",)], [[real, {}]]
    for _ in range(500):
        name, value = chance.choice(list(real)), chance.choice(values)
        edits = [(("type", name, value), {name: value}), (("try", {name: value}), {name: value})]
        ways_back = [(("undo", name), {name: real[name]}), (("back",), real)]
        step, effect = chance.choice(edits * 3 + ways_back + [((move,), {}) for move in ("reload", "share", "leave")])
        shown |= effect
        steps.append(step)
        expected.append([real, {name: value for name, value in shown.items() if value != real[name]}])
    assert js(MODULES, PLAY, real, steps) == expected


def test_a_link_is_read_whole_or_called_damaged(js):
    read = "(links) => links.map(readLink).map(({ values, changes, damaged }) => [[...values], [...changes], damaged])"
    of_the_last_release = "model=m&version=1&digest=d&across=age&values=%7B%22age%22%3A41%7D"
    fragments = [of_the_last_release, 'values={"age":41}&changes={"age":5', 'changes={"age":[1]}', "values=[1]"]
    assert js(MODULES, read, [f"http://localhost/#{each}" for each in fragments]) == [
        [[["age", 41]], [], False],
        [[["age", 41]], [], True],
        [[], [], True],
        [[], [], True],
    ]


def test_a_reviewer_enters_a_case_tries_changes_and_always_finds_the_way_back(page):
    banner, changes = page.locator("#what-if"), page.locator("#what-if li")

    def shown():
        settle(page)
        return page.locator("#case .entry > :first-child").evaluate_all("(all) => all.map(({ value }) => value)")

    page.set_viewport_size({"width": 390, "height": 700})
    visit(page, "credit")
    with page.expect_response("**/explain") as reply:
        field(page, "age").fill("41")
    settle_map(page)
    expect(banner).to_be_hidden()
    first = reply.value.json()["explanations"][0]
    real, suggested = shown(), first["counterfactual"]

    page.locator("#apply").scroll_into_view_if_needed()
    top = page.locator("#questions").bounding_box()["y"]
    page.locator("#apply").dblclick(delay=150)
    expect(banner).to_contain_text(f"The what-if gives {suggested['prediction']}.")
    expect(changes).to_have_count(len(suggested["changes"]))
    page.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")
    assert abs(page.locator("#questions").bounding_box()["y"] - top) <= 1
    field(page, "age").fill("52")
    tried, link = shown(), copied(page, "Copy link")
    assert json.loads(copied(page, "Copy as curl").split("'")[-2])["instances"] == [suggested["instance"] | {"age": 52}]

    for trip in (
        [page.reload],
        [
            lambda: choose_model(page, "spirals"),
            page.go_back,
            page.go_forward,
            page.reload,
            lambda: choose_model(page, "credit"),
        ],
        [page.get_by_role("button", name="Labels").click, page.get_by_role("button", name="Try a case").click],
        [lambda: page.goto("about:blank"), lambda: page.goto(link)],
    ):
        for move in trip:
            move()
        expect(banner).to_contain_text(f"For the real case, the answer is {first['prediction']}.")
        expect(page.locator("#answer")).to_contain_text("A what-if, not the real case")
        assert shown() == tried

    page.get_by_label("Undo the change of age").dblclick()
    expect(field(page, "age")).to_have_value("41")
    page.locator(".plot").click(position={"x": 9, "y": 9})
    moved = shown()
    banner.get_by_role("button", name="Make this the real case").click()
    expect(banner).to_be_hidden()
    assert shown() == moved != tried
    page.go_back()
    banner.get_by_role("button", name="Back to the real case").click()
    expect(banner).to_be_hidden()
    assert shown() == real


def test_the_notice_does_not_cover_the_box_that_is_typed_in(page):
    page.set_viewport_size({"width": 390, "height": 500})
    visit(page, "credit")
    page.get_by_role("button", name="Done").click()
    box = field(page, "duration")
    box.focus()
    box.evaluate("(box) => scrollBy(0, box.getBoundingClientRect().bottom - innerHeight + 20)")
    page.keyboard.type("1")
    expect(page.locator("#what-if")).to_be_visible()
    settle(page)
    own = box.bounding_box()
    assert own["y"] + own["height"] <= page.locator("#notices").bounding_box()["y"]
