"""Each kind of model and reply is shown, with scikit-learn's numbers."""

import pandas as pd
import pytest

from tests.page import zoo
from tests.page.steps import amounts, expect, field, settle, settle_map, visit

FLOWER = [6.1, 2.9, 4.8, 1.6]


def named(row):
    return {f"x{at}": value for at, value in enumerate(row)}


def test_the_waterfall_adds_up_to_the_decision_value(page, fitted):
    visit(page, "one-vs-rest", named(FLOWER))
    *steps, result = amounts(page, "#why")
    assert result == pytest.approx(fitted["one-vs-rest"].decision_function([FLOWER]).max(), rel=0.005)
    assert sum(steps) == pytest.approx(result, abs=0.005 * sum(map(abs, steps)))
    expect(page.locator("#why .rest")).to_have_count(2)
    expect(page.locator("#why .sides")).to_contain_text("the rest")


def test_a_linear_model_without_rows_has_its_waterfall_sliders_and_map(page, fitted):
    visit(page, "logistic", named(FLOWER))
    *steps, result = amounts(page, "#why")
    assert result == pytest.approx(fitted["logistic"].decision_function([FLOWER]).max(), rel=0.005)
    assert sum(steps) == pytest.approx(result, abs=0.005 * sum(map(abs, steps)))
    expect(page.locator("#why")).to_contain_text("x2 = 4.8")
    expect(page.get_by_label("Slide x2")).to_be_visible()
    expect(page.locator("#counterfactual")).to_contain_text("the answer becomes")
    settle_map(page)


def test_a_threshold_is_shown_with_its_rule(page, fitted):
    flower = [6.1, 2.9, 5.1, 1.8]
    assert fitted["threshold"].decision_function([flower]) > 0
    visit(page, "threshold", named(flower))
    expect(page.locator("#prediction")).to_have_text(str(fitted["threshold"].predict([flower])[0]).lower())
    expect(page.locator(".gist")).to_contain_text("reaches the threshold of 10%")
    expect(page.locator("#why")).to_contain_text("false if its probability is at least 10%")
    settle_map(page)
    expect(page.locator(".plot .boundary")).to_have_count(0)  # the line of score 0


def test_a_calibrated_model_shows_probabilities_and_members(page, fitted):
    visit(page, "calibrated", named(FLOWER))
    expected = sorted(100 * fitted["calibrated"].predict_proba([FLOWER])[0], reverse=True)
    assert amounts(page, "#answer") == pytest.approx(expected, abs=1)
    expect(page.get_by_label("Rival", exact=True)).to_contain_text("SVM 2")
    expect(page.locator("#robustness")).to_contain_text("No guarantee can be given for this model")


def test_each_member_of_a_knn_ensemble_has_its_vote(page, fitted):
    visit(page, "ballots", named(FLOWER))
    (label,) = fitted["ballots"].predict([FLOWER])
    expect(page.locator("#why h3").first).to_have_text(f"Vote {label + 1}: {label} against the rest")
    assert sum(amounts(page, "#why")) == 100 * page.locator("#why h3").count()


def test_a_search_lists_as_many_rows_as_are_chosen(page, fitted):
    row = [0.1, 0.2, 0.3, 0.4]
    (distances,), (rows,) = fitted["search"].kneighbors([row], 10)
    visit(page, "search", named(row))
    expect(page.locator("#prediction")).to_have_text(f"<s>{rows[0]}</s>")
    assert sum(amounts(page, "#gaps")) == pytest.approx(distances[0] ** 2, rel=0.005)
    page.get_by_label("How many").select_option(label="10")
    expect(page.locator("#found .amount")).to_have_count(10)
    assert amounts(page, "#found") == pytest.approx(distances, rel=0.005)


def test_a_path_is_drawn_in_a_bounded_part_of_its_tree(page, fitted):
    tree, row = fitted["big-tree"], [0.1, 0.2, 0.3, 0.4]
    visit(page, "big-tree", named(row))
    passed = tree.decision_path([row]).nnz
    expect(page.locator("#why .node.taken")).to_have_count(passed)
    expect(page.locator("#why .tree li").last).to_contain_text(f"Leaf: {tree.predict([row])[0]}")
    assert page.locator("#why .node").count() <= 63 + 2 * passed < tree.tree_.node_count


def test_each_tree_of_an_ensemble_has_its_path(page):
    visit(page, "trees", named(FLOWER))
    page.get_by_label("Tree", exact=True).select_option(index=1)
    expect(page.locator("#why .tree li").last).to_contain_text("Leaf: the rest")
    expect(page.locator("#attributions .sides")).to_contain_text("the rest")


def test_a_transformed_target_shows_the_step_back(page, fitted):
    visit(page, "logged", {"x0": 7.9})
    expect(page.locator("#step-back li")).to_contain_text(
        [f"this power. That gives {fitted['logged'].predict([[7.9]])[0]:.4g}"]
    )


def test_a_gaussian_process_shows_its_ledger_and_deviation(page, fitted):
    visit(page, "process", named(FLOWER[:2]))
    (mean,), (std,) = fitted["process"].predict([FLOWER[:2]], return_std=True)
    *steps, result = amounts(page, "#why")
    assert result == pytest.approx(mean, rel=1e-3)
    assert sum(steps) == pytest.approx(result, abs=0.005 * sum(map(abs, steps)))
    expect(page.locator("#answer .gist")).to_contain_text(f"give or take {std:.3g}")


def test_regression_by_neighbours_of_one_feature(page, fitted):
    visit(page, "one-feature", {"x0": 7.65})
    settle_map(page)
    assert float(page.inner_text("#prediction")) == pytest.approx(fitted["one-feature"].predict([[7.65]])[0], abs=1e-3)
    *rows, total = amounts(page, "#why")
    assert sum(rows) == pytest.approx(total) == float(page.inner_text("#prediction"))
    expect(page.locator("#counterfactual")).to_have_count(0)


def test_novelty_is_put_in_words(page, fitted):
    assert fitted["novelty"].predict([[4.5, 1.4], [1.0, 2.5]]).tolist() == [1, -1]
    visit(page, "novelty", named([4.5, 1.4]))
    expect(page.locator("#prediction")).to_have_text("Typical")
    field(page, "x0").fill("1")
    field(page, "x1").fill("2.5")
    expect(page.locator("#prediction")).to_have_text("Outlier")


@pytest.mark.parametrize(
    ("model", "values", "panel", "text"),
    [
        ("penguins-mass", None, "#why", "Prediction"),
        ("radius-outlier", named([1, 2.5]), "#why", "No training example is near enough"),
        ("text", None, "#examples", "Main words: "),
        ("redacted", None, "#examples", "hidden by the model's owner"),
        ("redacted", None, "#why", "own pull is not shown"),
        ("redacted-vote", None, "#why", "Only their order is shown"),
        ("redacted-search", None, "#why", "Only their order is shown"),
        ("redacted-smoother", None, "#why", "Only their order is shown"),
        ("no-ranges", None, "#examples", "not known"),
    ],
)
def test_other_kinds_of_reply(page, model, values, panel, text):
    visit(page, model, values)
    (settle if model in ("text", "redacted-search") else settle_map)(page)
    expect(page.locator(panel)).to_contain_text(text)
    for slip in ("undefined", "NaN", "null", "[object"):
        assert slip not in page.inner_text("main")


def test_without_explanations_the_prediction_stands_alone(page, fitted):
    visit(page, "secret", named(FLOWER))
    expect(page.locator("#prediction")).to_have_text(str(fitted["secret"].predict([FLOWER])[0]))
    expect(page.locator("#answer")).to_contain_text("Explanations are turned off")
    expect(page.locator("#reasons .panel:visible")).to_have_count(1)


@pytest.mark.parametrize("has_module", [False, True])
def test_another_kind_of_model_without_examples(page, fitted, has_module):
    def disguise_card(route):
        card = route.fetch().json()
        del card["kernel"]
        route.fulfill(json=card | {"kind": "oracle", "counts": {"features": 4}})

    def disguise_reply(route):
        reply = route.fetch().json()
        reply["explanations"] = [{"prediction": reply["explanations"][0]["prediction"], "summary": "It is so."}]
        route.fulfill(json=reply | {"kind": "oracle"})

    def add_module(route):
        view = 'export const name = "An oracle", working = (view) => view.answer.explanation.summary;'
        route.fulfill(content_type="text/javascript", body=view if has_module else "")

    page.route("**/models/versions*", disguise_card)
    page.route("**/explain", disguise_reply)
    page.route("**/families/oracle/view.js", add_module)
    visit(page, "versions", named(FLOWER))
    settle_map(page)
    expect(page.locator("#prediction")).to_have_text(str(fitted["versions"].predict([FLOWER])[0]))
    expect(page.locator("#answer .summary")).to_have_text("It is so.")
    expect(page.locator("#card dd").first).to_have_text("An oracle" if has_module else "oracle")
    assert page.locator("#why:visible").all_inner_texts() == ["It is so."] * has_module
    expect(page.locator("#examples:visible, #map .example, #map .margin")).to_have_count(0)


def test_markup_stays_text(page, fitted, refusals):
    refusals.add(422)
    case = {zoo.SIZE: 1.5, zoo.KIND: zoo.CATEGORIES[0], "__proto__": 1}
    visit(page, "markup", case)
    settle_map(page)
    expect(page.locator("#prediction")).to_have_text(fitted["markup"].predict(pd.DataFrame([case | {"note": 0}]))[0])
    expect(field(page, zoo.KIND).locator("option")).to_have_text(zoo.CATEGORIES)
    expect(page.locator("#examples thead")).to_contain_text(zoo.SIZE)
    expect(page.locator("#title")).to_contain_text("<em>hi</em>")
    expect(page.locator("#case")).to_contain_text("ignores 1 feature: note")
    field(page, zoo.SIZE).fill("<b>1</b>")
    expect(page.locator("#case .error")).to_contain_text("<b>1</b>")
    expect(page.locator("main :is(img, script, b, i, u, s, em)")).to_have_count(0)


def test_26_classes_have_every_rival_and_distinct_marks(page):
    visit(page, "letters")
    page.get_by_role("button", name="List all rivals").click()
    rivals = page.get_by_label("Rival", exact=True)
    expect(rivals.locator("option")).to_have_count(25)
    rivals.select_option(index=24)
    expect(page.locator("#why .sides")).to_contain_text(rivals.input_value().removeprefix("against "))
    assert len(set(page.locator("#card .mark").evaluate_all("marks => marks.map(mark => mark.outerHTML)"))) == 26


def test_784_features_fit_a_phone_and_can_be_searched(page):
    page.set_viewport_size({"width": 360, "height": 740})
    visit(page, "wide")
    settle_map(page)
    assert page.locator(".field:visible").count() < 12
    page.get_by_label("Find a feature").fill("x783")
    expect(page.locator("fieldset .field:visible .name")).to_have_text(["x783"])
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_a_suggested_change_can_be_ruled_out(page):
    visit(page, "logistic", named(FLOWER))
    first = page.locator("#counterfactual .change").first.inner_text()
    page.get_by_role("button", name="Rule out").first.click()
    expect(page.locator("#counterfactual")).to_contain_text(f"Your rules: {first.split(':')[0]} only")
    expect(page.locator("#counterfactual")).not_to_contain_text(first)
    page.get_by_role("button", name="Clear your rules").click()
    expect(page.locator("#counterfactual")).to_contain_text(first)
