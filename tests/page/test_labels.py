"""A reviewer corrects labels, and sees the answer change."""

import pandas as pd
from sklearn.neighbors import KNeighborsClassifier

import kernelglass
from tests.page.steps import expect, field, settle, visit
from tests.servers import serving

KEY = "reviewer" * 5
MARKUP = "<img src=x onerror=alert(1)>"


def test_a_reviewer_corrects_doubtful_labels_and_then_a_neighbour(tmp_path, page, refusals):
    refusals.add(401)
    rows = pd.DataFrame({"hours": [0, 1, 2, 3, 4.5, 20, 21, 22, 23, 24.5]})
    labels = ["quick"] * 4 + ["slow"] * 5 + ["quick"]
    ids = [f"t{row}" for row in range(9)] + [MARKUP]
    estimator = KNeighborsClassifier(3, weights="distance").fit(rows, labels)
    kernelglass.publish(estimator, "tickets", tmp_path / "models", data=rows, ids=ids)
    (tmp_path / "keys").write_text(f"{KEY} may=predict,explain,examples,manage\n")
    with serving(tmp_path / "models", "--api-keys-file", str(tmp_path / "keys"), wait=False) as server:
        server.session.headers["Authorization"] = f"Bearer {KEY}"
        server.wait_for(server.has_settled)
        page.goto(server.url + "/#model=tickets&tab=labels")
        page.get_by_label("API key").fill(KEY)
        page.keyboard.press("Enter")
        review, answer = page.locator("#review"), page.locator("#review-answer")
        expect(review).to_contain_text("Doubtful label 1 of 2")
        expect(answer).to_have_text("Version 1 answers slow.")
        page.get_by_role("button", name="Change to quick").click()
        expect(answer).to_have_text("Version 2 answers quick. Before the correction it answered slow.")
        page.get_by_role("button", name="Next").click()
        expect(review).to_contain_text(f"{MARKUP} is labelled quick. The suggestion is slow.")

        page.get_by_role("button", name="Try a case").click()
        field(page, "hours").fill("24.4")
        settle(page)
        page.get_by_role("link", name="Review these labels").click()
        expect(answer).to_have_text("Version 2 answers quick.")
        page.get_by_label(f"Label of {MARKUP}").select_option("slow")
        expect(answer).to_have_text("Version 3 answers slow. Before the correction it answered quick.")
        assert server.get("/models/tickets/examples?doubtful=true").json()["examples"] == []
        page.goto(server.url + "/ui/icon.svg")  # so that nothing calls the server once it has stopped


def test_a_regression_has_no_labels_tab(page):
    visit(page, "logged", tab="labels")
    expect(page.locator("#tabs button")).to_have_text(["Try a case", "Records"])
    assert "tab=" not in page.url
