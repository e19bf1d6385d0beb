"""The manual's examples run, the replies that it shows are real, and its links lead somewhere."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tests.oracles import penguins
from tests.servers import clean_environment, serving

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
DEMOS = ("penguins-knn", "penguins-mass", "penguins-svm", "spirals")


def blocks(page, language):
    found = re.findall(r"^```(\w*)\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)
    return [code for named, code in found if named == language]


def curls(page):
    return [code for code in blocks(page, "sh") if re.match(r"(printf .*)?curl .*localhost:8000", code)]


def rounded(value, digits):
    return json.loads(json.dumps(value), parse_float=lambda text: round(float(text), digits))


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """Runs a block in a folder like a fresh clone's, beside a server of the demos, and returns what it printed."""
    folder = tmp_path_factory.mktemp("clone")
    for name in DEMOS:
        shutil.copytree(ROOT / "models" / name, folder / "models" / name)
    table, species = penguins()
    table.to_csv(folder / "birds.csv", index=False)
    table.assign(species=species).to_csv(folder / "penguins.csv", index=False)
    environment = clean_environment(KERNELGLASS_CACHE_DIR=str(folder / "cache"), no_proxy="127.0.0.1")
    preamble = 'curl() { command curl -sS --fail-with-body "$@"; }\n'
    preamble += f'kernelglass() {{ "{sys.executable}" -m kernelglass "$@"; }}\n'
    with serving(None, "--demo") as server:

        def run_block(code, language="sh"):
            code = code.replace("localhost:8000", f"127.0.0.1:{server.port}")
            command = ["bash", "-ec", preamble + code] if language == "sh" else [sys.executable, "-c", code]
            done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, timeout=300)
            assert done.returncode == 0, f"{code}\n{done.stdout}\n{done.stderr}"
            return done.stdout

        yield run_block


def test_the_readme_shows_the_real_reply(run):
    (command,), (shown,) = curls(PAGES[0]), blocks(PAGES[0], "json")
    assert rounded(json.loads(run(command)), 4) == json.loads(shown)


def test_the_worked_example_of_the_four_questions(run):
    page = ROOT / "docs" / "questions.md"
    (explanation,) = json.loads(run(*curls(page)))["explanations"]
    real = [
        explanation["decisions"][0]["attributions"],
        *map(explanation.get, ("counterfactual", "robustness", "novelty")),
    ]
    assert rounded(real, 3) == [json.loads(shown) for shown in blocks(page, "json")]


@pytest.mark.parametrize("page", [page for page in PAGES if curls(page)], ids=lambda page: page.name)
def test_curl_examples(run, page):
    assert all(run(code) for code in curls(page))


@pytest.mark.parametrize("name", ["python.md", "client.md", "structured.md"])
def test_python_examples(run, name):
    assert run("\n".join(blocks(ROOT / "docs" / name, "python")), "python")


def test_the_guide_to_lending(run, tmp_path):
    random = np.random.default_rng(0)
    ranges = {"age": (19, 70), "savings": (0, 5000), "amount": (1000, 9000), "duration": (6, 60)}
    loans = pd.DataFrame({name: random.integers(*ends, 1000) for name, ends in ranges.items()})
    loans["housing"] = random.choice(["rent", "own", "free"], 1000)
    loans.loc[800, ["savings", "amount", "duration"]] = 500, 6000, 36
    risk = loans.duration / 15 + loans.amount / 4000 - loans.savings / 2000 + random.logistic(size=1000)
    loans["outcome"] = np.where(risk > 3.4, "bad", "good")
    loans.index = pd.Index([f"A{number}" for number in loans.index], name="id")
    loans[:800].to_csv(tmp_path / "loans.csv")
    loans[800:].to_csv(tmp_path / "recent.csv")
    printed = run("\n".join([f'cd "{tmp_path}"', *blocks(ROOT / "docs" / "lending.md", "sh")]))
    decided, again = pd.read_csv(tmp_path / "decisions.csv").iloc[0], json.loads(printed.splitlines()[-1])
    assert (again["prediction"], again["digest"]) == ("bad", decided.model_digest)
    assert re.search(r'Counterfactual: It is "?good"? with', printed)


def test_the_guide_to_search(run):
    page = ROOT / "docs" / "search.md"
    assert "article-7" in run("\n".join(blocks(page, "python")), "python")
    assert ",article-7,article-7,article-7," in run(blocks(page, "sh")[0] + "cat similar.csv")


@pytest.mark.parametrize(
    ("name", "expected"), [("train.md", "penguins"), ("scoring.md", "Line 2"), ("evaluate.md", "accuracy")]
)
def test_the_first_command_line_example(run, name, expected):
    page = ROOT / "docs" / name
    first = next(code for code in blocks(page, "") + blocks(page, "sh") if code.startswith("kernelglass "))
    assert "--scheduler" not in first
    assert expected in run(first)


def anchors(page):
    prose = re.sub(r"^```.*?^```", "", page.read_text(), flags=re.DOTALL | re.MULTILINE)
    headings = re.findall(r"^#+ (.*)", prose, re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere_and_the_readme_lists_the_page(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"
    assert page == PAGES[0] or f"(docs/{page.name})" in PAGES[0].read_text()
