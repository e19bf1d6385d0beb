"""Kept columns in a search's predictions and in the terminal, and `--like`."""

import io
import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from sklearn.kernel_ridge import KernelRidge
from sklearn.neighbors import KNeighborsClassifier, NearestNeighbors
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

import kernelglass
from kernelglass.cli import main
from kernelglass.core.settings import Settings
from kernelglass.registry import Registry
from kernelglass.service.inference import Inference
from kernelglass.web.app import build_app

RANDOM = np.random.default_rng(0)
ROWS = pd.DataFrame(RANDOM.normal(size=(20, 2)), columns=["a", "b"])
ASKED = pd.DataFrame(RANDOM.normal(size=(3, 2)), columns=["a", "b"])
LABELS = np.where(ROWS.a + RANDOM.normal(size=20) > 0, "up", "down")
IDS = [f"t{row}" for row in range(20)]
KEPT = [
    {"tenant": "tiny" if row < 2 else "acme", "link": f"=page-{row}.", "year": 2000 + row if row % 2 else None}
    for row in range(20)
]
SEARCH = NearestNeighbors(n_neighbors=3).fit(ROWS)
NEAREST = SEARCH.kneighbors(ASKED, return_distance=False).tolist()


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("kept")
    ASKED.to_csv(folder / "asked.csv", index=False)
    models = {
        **dict.fromkeys(["search", "part", "secret", "off"], SEARCH),
        "knn": KNeighborsClassifier(3).fit(ROWS, LABELS),
        "svm": SVC().fit(ROWS, LABELS),
        "tree": DecisionTreeClassifier(max_depth=2, random_state=0).fit(ROWS, LABELS),
        "ridge": KernelRidge(kernel="rbf").fit(ROWS, ROWS.a),
    }
    for name, estimator in models.items():
        kernelglass.publish(estimator, name, folder / "models", data=ROWS, ids=IDS, metadata=pd.DataFrame(KEPT))
    for name, settings in {
        "part": 'redact = ["link", "b"]',
        "secret": 'redact = "*"',
        "off": "explain = false",
    }.items():
        (folder / "models" / f"{name}.toml").write_text(settings)
    return folder


@pytest.fixture
def run(folder, monkeypatch):
    monkeypatch.chdir(folder)
    return lambda words: CliRunner().invoke(main, [*words.split(), "--workers", "1"])


def table_of(result):
    assert result.exit_code == 0, result.output
    return pd.read_csv(io.StringIO(result.stdout), dtype=str, keep_default_na=False)


def test_a_search_gives_the_columns_that_the_caller_may_see(folder):
    (folder / "keys").write_text(
        "all may=predict,examples\nblind may=predict\ntiny may=predict,examples where=tenant:tiny"
    )
    settings = Settings(models=folder / "models", api_keys_file=folder / "keys", cache_dir=folder / "cache")
    client = build_app(Inference(Registry(settings).refresh(), settings), settings).test_client()

    def kept(model, key="all", **body):
        body = {"model": model, **(body or {"instances": ASKED.to_dict("records")})}
        reply = client.post("/predict", json=body, headers={"Authorization": f"Bearer {key}"})
        assert reply.status_code == 200, reply.text
        return reply.json.get("metadata")

    expected = [[KEPT[row] for row in rows] for rows in NEAREST]
    assert kept("search") == kernelglass.load(folder / "models/search").predict(ASKED).metadata == expected
    assert kept("part") == [[{"tenant": each["tenant"], "year": each["year"]} for each in row] for row in expected]
    assert [kept("secret"), kept("off"), kept("search", "blind"), kept("knn")] == [None] * 4
    assert kept("search", "tiny", like=["t0", "t1"]) == [[KEPT[1]], [KEPT[0]]]


def test_long_kept_texts_count_towards_the_size_of_a_reply(tmp_path):
    kernelglass.publish(SEARCH, "long", tmp_path / "models", data=ROWS, metadata={"text": ["x" * 10_000] * 20})
    settings = Settings(models=tmp_path / "models", cache_dir=tmp_path / "cache", max_reply_bytes=70_000)
    client = build_app(Inference(Registry(settings).refresh(), settings), settings).test_client()
    replies = [client.post("/predict", json={"instances": ASKED[:rows].to_dict("records")}) for rows in (2, 3)]
    assert [reply.status_code for reply in replies] == [200, 413]


def test_a_scored_file_has_each_neighbours_columns(run):
    scored = table_of(run("predict search asked.csv"))
    for place, rows in enumerate(zip(*NEAREST, strict=True), 1):
        assert scored[f"neighbor_{place}_link"].tolist() == ["'" + KEPT[row]["link"] for row in rows]
        assert scored[f"neighbor_{place}_year"].tolist() == [str(KEPT[row]["year"] or "") for row in rows]
    assert "neighbor_1_tenant" in table_of(run("predict part asked.csv"))
    assert not any("page-" in run(f"predict {name} asked.csv").output for name in ("part", "secret", "off"))


@pytest.mark.parametrize("rows", ["asked.csv", "--like t4 --like t5"])
def test_parquet_keeps_their_types_and_replaces_its_own_file(run, rows):
    parquet = pytest.importorskip("pyarrow.parquet")
    assert [run(f"predict search {rows} -o found.parquet").exit_code for _ in range(2)] == [0, 0]
    found = parquet.read_table("found.parquet").to_pydict()
    assert found["neighbor_2_year"] == [KEPT[IDS.index(own)]["year"] for own in found["neighbor_2"]]


@pytest.mark.parametrize("name", ["search", "knn", "svm", "tree", "ridge"])
def test_the_terminal_shows_each_examples_columns(run, name):
    lines = [line.split() for line in run(f"explain {name} asked.csv").stdout.splitlines()]
    shown = {words[0] for words in lines if words and words[0] in IDS}
    with_columns = {words[0]: words[2] for words in lines if words[1:2] in (["acme"], ["tiny"])}
    assert shown
    assert with_columns == {own: KEPT[IDS.index(own)]["link"] for own in shown}


def test_like_finds_the_other_rows(run):
    others = SEARCH.kneighbors(return_distance=False)
    scored = table_of(run("predict search --like t7 --like t0"))
    assert scored[["like", "neighbor_1", "neighbor_2", "neighbor_3"]].to_numpy().tolist() == [
        [IDS[row] for row in (own, *others[own])] for own in (7, 0)
    ]
    explained = map(json.loads, run("explain knn --like t7 --like t0 --json").stdout.splitlines())
    assert [(each["like"], [row["training_row"] for row in each["neighbors"]]) for each in explained] == [
        (IDS[own], others[own].tolist()) for own in (7, 0)
    ]


def test_like_among_too_few_rows(run):
    scored = table_of(run("predict search --like t0 --like t7 --among tenant=tiny"))
    assert scored[["neighbor_1", "neighbor_2", "neighbor_2_link"]].iloc[0].tolist() == ["t1", "", ""]
    assert {scored.neighbor_1[1], scored.neighbor_2[1]} == {"t0", "t1"}
    assert "few_matches" in scored.warnings[0]


def test_like_in_the_terminal_shows_the_row_without_its_redacted_values(run, folder):
    text = run("explain search --like t7").stdout
    assert text.startswith("Stored row t7: ")
    assert f"{ROWS.b[7]:.7g}" in text
    redacted = run("explain part --like t7").stdout
    assert f"{ROWS.a[7]:.7g}" in redacted
    assert f"{ROWS.b[7]:.7g}" not in redacted
    for flags in ("", "--json", ""):
        assert run(f"explain search --like t7 -o liked.txt {flags}").exit_code == 0
    assert (folder / "liked.txt").read_text() == text


@pytest.mark.parametrize("command", ["predict", "explain"])
@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("search", "Give either a data file"),
        ("search asked.csv --like t1", "Give either a data file"),
        ("search --like t1 --keep-going", "--keep-going is for a data file"),
        ("search --like t1 --like t99", "--like t99: no training row"),
        ("svm --like t1", "--like: this model cannot leave a row out"),
    ],
)
def test_like_refusals(run, command, words, message):
    result = run(f"{command} {words}")
    assert (result.exit_code != 0, result.stdout) == (True, "")
    assert message in result.stderr
