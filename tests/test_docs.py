"""The manual's examples run, the replies that it shows are real, and what it names and links to exists."""

import ast
import importlib
import json
import re
import shlex
import shutil
import subprocess
from contextlib import ExitStack
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner

from kernelglass.cli import main
from kernelglass.core.settings import CLIENT_KEY_VARIABLE, OPTIONS, variable_of
from tests import reference
from tests.servers import serving

ROOT = Path(__file__).parents[1]
DOCS, SOURCE, README = ROOT / "docs", ROOT / "service" / "kernelglass", ROOT / "README.md"
PAGES = sorted(DOCS.glob("*.md"))
OTHERS = [ROOT / name for name in ("CONTRIBUTING.md", "CHANGELOG.md", "benchmarks/README.md", "models/README.md")]
MANUAL = "\n".join(page.read_text() for page in [README, *PAGES])
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)


def copy_demos(folder, *names):
    for name in names:
        shutil.copytree(ROOT / "models" / name, folder / name)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    models = tmp_path_factory.mktemp("models")
    copy_demos(models, "penguins-svm", "spirals")
    with serving(models, "--workers", "1") as running:
        yield running


def run_command(command):
    if command.startswith("kernelglass "):
        result = CliRunner().invoke(main, shlex.split(command)[1:], catch_exceptions=False)
        assert result.exit_code == 0, f"{command}\n{result.output}"
        return result.stdout
    command = command.replace("curl ", "curl -sS --fail-with-body ")
    done = subprocess.run(["bash", "-ec", command], capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, f"{command}\n{done.stdout}\n{done.stderr}"
    return done.stdout


@pytest.fixture
def follow(server, tmp_path, monkeypatch):
    """Does what a page says, in a folder of its own, and returns what each shell command printed."""
    copy_demos(tmp_path / "models", "spirals")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("KERNELGLASS_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")

    def follow_page(page, starts_its_server=False):
        names, printed = {}, []
        port = server.port
        for language, block in BLOCK.findall(page.read_text()):
            code = block.replace("localhost:8000", f"127.0.0.1:{port}")
            if starts_its_server and code == "kernelglass serve\n":
                port = servers.enter_context(serving(tmp_path / "models")).port
            elif language == "python":
                exec(code, names)
            elif language == "toml":  # Its first line is a comment that names the file.
                Path(code.splitlines()[0].removeprefix("# ")).write_text(code)
            elif language == "sh":  # An indented line continues a command.
                printed += map(run_command, re.split(r"\n(?=\S)", code.strip()))
        return printed

    with ExitStack() as servers:
        yield follow_page


def shown_replies(page):
    return [json.loads(code) for language, code in BLOCK.findall(page.read_text()) if language == "json"]


def rounded(text, digits):
    return json.loads(text, parse_float=lambda number: round(float(number), digits))


def test_the_readme_shows_the_real_reply(follow):
    assert [rounded(reply, 4) for reply in follow(README)] == shown_replies(README)


def test_the_page_on_explanations_shows_the_real_reply(follow):
    (reply,) = follow(DOCS / "explanations.md")
    (explanation,) = rounded(reply, 3)["explanations"]
    real = [{name: explanation[name] for name in ("reasons", "reasons_basis")}]
    real += [explanation["decisions"][0]["attributions"]]
    real += [explanation[name] for name in ("counterfactual", "robustness", "novelty")]
    assert real == shown_replies(DOCS / "explanations.md")


@pytest.mark.full
def test_the_first_guide_finds_its_decision_again(follow, capsys):
    printed = follow(DOCS / "start.md", starts_its_server=True)
    decisions = pd.read_csv("decisions.csv", index_col="id")
    assert decisions.outcome.to_dict() == pd.read_csv("recent.csv", index_col="id").outcome.to_dict()
    assert decisions.prediction["A800"] == "bad"
    assert re.search(rf"{decisions.time['A800']} 1 .*bad", capsys.readouterr().out)
    assert re.search(r'Counterfactual: It is "?good"? with', "".join(printed))


@pytest.mark.full
@pytest.mark.parametrize("name", sorted({page.name for page in PAGES} - {"start.md", "explanations.md"}))
def test_a_page_opens_with_an_example_and_its_examples_run(follow, name):
    assert BLOCK.search((DOCS / name).read_text().partition("\n## ")[0])
    follow(DOCS / name)


def test_the_reference_is_current():
    assert reference.PAGE.read_text() == reference.reference(), "Run: python -m tests.reference"


def test_documented_flags_and_variables_exist():
    flags = {flag for command in main.commands.values() for option in command.params for flag in option.opts}
    spans = re.findall(r"`((?:--|(?:kernelglass|train|import|predict) )[^`]*)`", BLOCK.sub("", MANUAL))
    spans += re.findall(r"^kernelglass .*", MANUAL, re.MULTILINE)
    assert set(re.findall(r"--\w[\w-]*", " ".join(spans))) <= flags | {"--help"}
    assert set(re.findall(r"KERNELGLASS_\w+", MANUAL)) == {CLIENT_KEY_VARIABLE, *map(variable_of, OPTIONS)}


def test_documented_names_exist():
    rows = re.findall(r"^\| `(kernelglass[.\w]*)` \| (.*)", (DOCS / "python.md").read_text(), re.MULTILINE)
    assert len(rows) == 3
    for module, names in rows:
        assert set(re.findall(r"`(\w+)`", names)) <= set(importlib.import_module(module).__all__)


def test_documented_routes_exist(server):
    routes = set(re.findall(r"`(GET|POST) (/[^`]*)`", MANUAL))
    assert ("POST", "/explain") in routes
    for method, path in routes:
        if "{file}" not in path:
            reply = server.session.request(method, server.url + path.format(name="spirals", version=1), timeout=60)
            assert reply.status_code not in (404, 405), f"{method} {path}"


@pytest.fixture(scope="module")
def source_nodes():
    return [node for path in SOURCE.rglob("*.py") for node in ast.walk(ast.parse(path.read_text()))]


def codes_in(node):
    """The warning codes that a node of the source gives: as a call's first argument, or as an outcome's flag."""
    match node:
        case ast.Call(func=ast.Attribute(attr="warn" | "add" | "add_reason"), args=[code, _, _, *_]):
            choices = [code.body, code.orelse] if isinstance(code, ast.IfExp) else [code]
        case ast.Assign(targets=[ast.Name(id="_WARNINGS")], value=ast.Dict(keys=keys)):
            choices = keys
        case _:
            choices = []
    return {choice.value for choice in choices if isinstance(choice, ast.Constant)}


def test_the_table_of_warnings_has_every_code_in_the_source(source_nodes):
    table = (DOCS / "api.md").read_text().partition("## Warnings")[2].partition("\n## ")[0]
    first_cells = " ".join(re.findall(r"^\| ([^|]*)", table, re.MULTILINE))
    assert set(re.findall(r"`(\w+)`", first_cells)) == set().union(*map(codes_in, source_nodes))


def anchors(page):
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", page.read_text()), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [README, *PAGES, *OTHERS], ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere_and_the_readme_lists_the_page(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", BLOCK.sub("", page.read_text())):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"
    assert page not in PAGES or f"(docs/{page.name})" in README.read_text()


def test_pages_that_messages_name_exist(source_nodes):
    docstrings = {node.value for node in source_nodes if isinstance(node, ast.Expr)}
    texts = [str(node.value) for node in source_nodes if isinstance(node, ast.Constant) and node not in docstrings]
    named = set(re.findall(r"docs/([\w-]+\.md)", "\n".join(texts)))
    assert {"models.md"} <= named <= {page.name for page in PAGES}
