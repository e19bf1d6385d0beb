"""`--scheduler`, on a real Dask cluster whose processes cannot open the registry folder, the cache or the data."""

import io
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack
from itertools import count
from pathlib import Path

import joblib
import pandas as pd
import pytest
from click.testing import CliRunner
from sklearn.svm import SVC

import kernelglass
from kernelglass.cli import main
from kernelglass.errors import SettingsError
from kernelglass.offline.scoring import chunks, cluster
from kernelglass.tables import chunks as table_chunks
from scripts.build_demos import fit_table
from tests.oracles import penguins
from tests.servers import PATIENCE_SECONDS

pytestmark = pytest.mark.full

TABLE, SPECIES = penguins()
SVM = fit_table(SVC(), TABLE, SPECIES)
PREDICT = ["predict", "svm", "birds.csv", "--cache-dir", "cache"]
TRAIN = ["train", "known.csv", "--target", "y", "--search", "--gamma", "0.3"]


class Node:
    def __init__(self, notes, *arguments):
        self.notes = notes
        with (notes / "log").open("wb") as log:
            command = [sys.executable, Path(__file__).with_name("dask_node.py"), notes, *arguments]
            self.process = subprocess.Popen(command, cwd=notes, stdout=log, stderr=log)
        for name in "address", "tasks":
            (notes / name).touch()

    @property
    def address(self):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not (address := (self.notes / "address").read_text()):
            assert self.process.poll() is None, (self.notes / "log").read_text()
            assert time.monotonic() < deadline
            time.sleep(0.05)
        return address

    @property
    def tasks(self):
        return (self.notes / "tasks").stat().st_size

    def kill(self):
        self.process.kill()
        self.process.wait()


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    folder = tmp_path_factory.mktemp("home")
    (folder / "models").mkdir()
    joblib.dump(SVM, folder / "models/svm.joblib")
    (folder / "birds.csv").write_text(TABLE.to_csv(index=False) + "ragged\n")
    TABLE.assign(y=SPECIES).to_csv(folder / "known.csv", index=False)
    return folder


@pytest.fixture(autouse=True)
def _at_home(home, monkeypatch):
    monkeypatch.chdir(home)
    monkeypatch.setattr(chunks, "_MOST_ROWS", 16)


@pytest.fixture(scope="module")
def start(home, tmp_path_factory):
    with ExitStack() as stack:

        def start_node(*scheduler):
            node = Node(tmp_path_factory.mktemp("node"), home, *scheduler)
            stack.callback(node.kill)
            return node

        yield start_node


@pytest.fixture(scope="module")
def running(start):
    return start().address, []


@pytest.fixture
def workers(running, start):
    """Two, with a new one for any that was killed."""
    address, nodes = running
    nodes[:] = [node for node in nodes if node.process.poll() is None]
    nodes += [start(address) for _ in range(2 - len(nodes))]
    assert all(node.address for node in nodes)
    return nodes


@pytest.fixture
def address(running, workers):
    return running[0]


def run(*arguments):
    return CliRunner().invoke(main, arguments, catch_exceptions=False)


def refusal(*arguments):
    result = run(*arguments)
    assert result.exit_code != 0
    assert result.stderr.count("Error") == 1
    return result.stderr


def on_both(workers, kill, *arguments):
    """Runs the command, and checks that both workers took part and that the right number died."""
    before = [worker.tasks for worker in workers]
    if kill:
        (workers[0].notes / "doomed").touch()
    result = run(*arguments)
    assert result.exit_code == 0, result.stderr
    assert all(worker.tasks > earlier for worker, earlier in zip(workers, before, strict=True))
    assert [worker.process.poll() for worker in workers] == [-signal.SIGKILL if kill else None, None]
    return result


def test_the_workers_cannot_see_the_registry(address, home):
    with cluster.open_cluster(address) as dask, pytest.raises(FileNotFoundError):
        list(dask.map(Path.read_bytes, [home / "models/svm.joblib"]))


@pytest.mark.parametrize("kill", [False, True])
def test_predict_gives_the_same_output_in_the_same_order(address, workers, kill):
    alone = run(*PREDICT, "--keep-going", "--workers", "1")
    spread = on_both(workers, kill, *PREDICT, "--keep-going", "--scheduler", address)
    assert (spread.stdout, spread.stderr) == (alone.stdout, alone.stderr)
    assert pd.read_csv(io.StringIO(spread.stdout)).prediction[:-1].tolist() == SVM.predict(TABLE).tolist()


@pytest.mark.parametrize("kill", [False, True])
def test_a_search_gives_the_same_digest(address, workers, kill):
    run(*TRAIN, "--name", f"alone-{kill}")
    on_both(workers, kill, *TRAIN, "--name", f"spread-{kill}", "--scheduler", address)
    alone, spread = (kernelglass.load(f"models/{name}-{kill}").card["digest"] for name in ("alone", "spread"))
    assert alone == spread


def test_a_bad_row_stops_the_command_and_leaves_no_file(address):
    assert "line 346" in refusal(*PREDICT, "--scheduler", address, "-o", "out.csv")
    assert not Path("out.csv").exists()


def test_the_function_is_sent_once_and_few_items_are_read_ahead(address):
    sent, items = [], count()

    class Counted:
        def __reduce__(self):
            sent.append(self)
            return getattr, (3, "__mul__")

    with cluster.open_cluster(address) as dask:
        results = dask.map(Counted(), items)
        assert [next(results) for _ in range(10)] == list(range(0, 30, 3))
    assert len(sent) == 1
    assert next(items) <= 10 + 2 * 2


def test_another_version_is_refused(address, monkeypatch):
    theirs = kernelglass.__version__
    monkeypatch.setattr(cluster, "_version", lambda name: "0.0.0")
    assert f"has kernelglass {theirs}, and this command has 0.0.0" in refusal(*PREDICT, "--scheduler", address)
    with pytest.raises(SettingsError, match="joined later"):
        cluster._Remote(abs, {"kernelglass": theirs})(b"")


def test_a_scheduler_without_workers_and_a_lost_one(start, monkeypatch):
    monkeypatch.setattr(cluster, "_PATIENCE_SECONDS", 2)
    scheduler = start()
    assert "has no workers" in refusal(*PREDICT, "--scheduler", scheduler.address)
    assert start(scheduler.address).address
    chunked = table_chunks.chunked

    def killing_midway(*arguments):
        for number, chunk in enumerate(chunked(*arguments)):
            if number == 5:
                scheduler.kill()
            yield chunk

    monkeypatch.setattr(table_chunks, "chunked", killing_midway)
    assert "Lost the Dask scheduler" in refusal(*PREDICT, "--scheduler", scheduler.address, "-o", "out.csv")
    assert not Path("out.csv").exists()


@pytest.mark.parametrize("form", ["tcp://127.0.0.1:{}", "nonsense://127.0.0.1:{}"])
def test_an_unreachable_scheduler(monkeypatch, form):
    monkeypatch.setattr(cluster, "_PATIENCE_SECONDS", 0.3)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        assert "Cannot reach a Dask scheduler" in refusal(*PREDICT, "--scheduler", form.format(deaf.getsockname()[1]))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (PREDICT, 'pip install ".[dask]"'),
        ([*TRAIN, "--name", "m"], 'pip install ".[dask]"'),
        ([*PREDICT, "--workers", "2"], "not both"),
        ([*TRAIN, "--name", "m", "--jobs", "2"], "not both"),
        (["train", "known.csv", "--target", "y", "--name", "m"], "Add --search"),
    ],
)
def test_a_missing_extra_and_flags_without_effect(monkeypatch, arguments, message):
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert message in refusal(*arguments, "--scheduler", "unused")
