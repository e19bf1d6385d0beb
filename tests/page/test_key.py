"""The page on a server that really has a key."""

from tests.page.steps import expect, settle
from tests.servers import serving


def test_the_page_loads_without_a_key_and_works_with_one(page, refusals):
    refusals.add(401)
    with serving(None, "--demo", environment={"KERNELGLASS_API_KEYS": "sesame"}) as server:
        page.goto(server.url + "/#model=penguins-knn")
        for key, message in (("barley", "Ask whoever"), ("sesame", "not accepted")):
            expect(page.locator("#key")).to_contain_text(message)
            page.get_by_label("API key").fill(key)
            page.keyboard.press("Enter")
        settle(page)
        expect(page.locator("#key")).to_be_hidden()
        expect(page.locator("body")).to_contain_text("Biscoe")
        page.goto(server.url + "/ui/icon.svg")  # so that nothing calls the server once it has stopped
