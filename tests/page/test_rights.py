"""The page with a key that lacks some rights."""

import pytest

from tests.page.steps import expect, settle, settle_map
from tests.servers import serving

KEYS = {"app" * 12: "predict", "partner" * 6: "predict,explain"}


@pytest.mark.parametrize(
    ("key", "said"), [*zip(KEYS, ["may not ask for explanations", "may not see training examples"], strict=True)]
)
def test_the_page_answers_and_says_what_is_withheld(page, refusals, tmp_path, key, said):
    refusals.add(401)
    (tmp_path / "keys").write_text(f"{key} name=reader may={KEYS[key]}\n")
    environment = {"KERNELGLASS_API_KEYS": "sesame", "KERNELGLASS_API_KEYS_FILE": str(tmp_path / "keys")}
    with serving(None, "--demo", environment=environment) as server:
        page.goto(server.url + "/#model=penguins-knn")
        page.get_by_label("API key").fill(key)
        page.keyboard.press("Enter")
        (settle_map if "explain" in KEYS[key] else settle)(page)
        expect(page.locator("#answer")).to_contain_text(said)
        expect(page.locator("#examples")).to_be_empty()
        expect(page.locator("#card")).to_contain_text("Rights that your key lacks")
        page.goto(server.url + "/ui/icon.svg")  # so that nothing calls the server once it has stopped
