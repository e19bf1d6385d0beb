"""The benchmarks' page holds what was measured, and judges it rightly."""

import shutil

import pytest

from benchmarks import page
from benchmarks.figures import cost, lead, limit, recall


@pytest.fixture
def folder(tmp_path):
    shutil.copy(page.FOLDER / "README.md", tmp_path)
    (tmp_path / "figures.json").write_text("{}")
    (tmp_path / "profiles.toml").write_text('Slow = "It is all one product."\nQuick = "It is all overhead."')
    return tmp_path


def test_the_page_is_current():
    assert (page.FOLDER / "README.md").read_text() == page.text_of(), "Run: python -m benchmarks.page"


def test_each_section_has_its_module_and_its_method():
    for section in page.SECTIONS:
        assert (page.FOLDER / f"{section}.py").exists()
        assert f"\n| `{section}` | " in page.text_of()


def test_a_near_miss_never_shows_the_target():
    assert lead("", "", 2.999, 1, 3)[-3:] == ("2.99x", "at least 3x", False)
    assert cost("", "", 1, 3.001, 3)[-3:] == ("costs 3.01x", "at most 3x", False)
    assert recall("", 0.9499, 0.95)[-4:] == ("0.949", "", "at least 0.95", False)
    assert [lead("", "", 3, 1, 3).met, cost("", "", 1, 3, 3).met, limit("", 3, 3).met] == [True] * 3
    assert not limit("", 3.1, 3).met


def test_a_section_replaces_only_its_own_rows_and_misses_get_their_profiles(folder):
    page.record("knn", [lead("Slow", "FAISS", 2, 1, 3)], folder)
    page.record("svc", [lead("Dropped", "scikit-learn", 1, 1, 3)], folder)
    page.record("svc", [lead("Quick", "scikit-learn", 4, 0.5, 3)], folder)
    text = (folder / "README.md").read_text()
    assert (
        "| Quick | scikit-learn | 4.00 s | 500 ms | 8.00x | at least 3x | met |\n"
        "| Slow | FAISS | 2.00 s | 1.00 s | 2.00x | at least 3x | MISSED |\n"
    ) in text
    assert "| Slow | It is all one product. |" in text
    assert "Dropped" not in text
    assert "It is all overhead." not in text
    assert text.count("Measured on ") == 1
