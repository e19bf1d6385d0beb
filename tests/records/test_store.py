"""The store of records. What takes `url` or `store` runs on SQLite, and on PostgreSQL too in the full tests."""

import random
import sqlite3
import stat
import struct
import subprocess
import sys
import traceback
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import NullPool, create_engine, inspect, text

from kernelglass.core.settings import Settings
from kernelglass.errors import InvalidInputError, RecordsUnavailableError, SettingsError
from kernelglass.records import Bucket, Decision, Outcome, Query, Request, open_store, tables
from tests.postgres import PASSWORD, postgres, postgres_url  # noqa: F401

START = datetime(2026, 3, 1, tzinfo=UTC)
DAY = timedelta(days=1)
ALL = Query("credit")


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=pytest.mark.full)])
def url(request, tmp_path):
    return f"sqlite:///{tmp_path}/a.db" if request.param == "sqlite" else request.getfixturevalue("postgres_url")


@pytest.fixture
def store(url):
    with opened(database=url) as store:
        yield store


def opened(**settings):
    return closing(open_store(Settings(**settings)))


@contextmanager
def sql(url):
    with create_engine(url.replace("postgresql:", "postgresql+psycopg:"), poolclass=NullPool).begin() as connection:
        yield connection


def asked(*ids, prediction="good", instance=(1.5,), **fields):
    decisions = [Decision(id=id, instance=instance, prediction=prediction) for id in ids]
    usual = {"model": "credit", "version": 1, "digest": "one", "native": lambda: b"model", "time": START}
    return Request(**{"decisions": decisions, **usual, **fields})


def ids_of(store, **filters):
    return [record.id for record in store.stream(Query("credit", **filters))]


def test_a_record_comes_back_with_every_field(store):
    decision = Decision(id=4711, instance={"age": 30}, prediction="bad", probabilities={"bad": 0.75}, scores=[1.1])
    time = START + timedelta(microseconds=7)
    request = asked(decisions=[decision], replay={"top": 3}, key="desk", request_id="q1", version=2, time=time)
    [[record_id]] = store.add([request])
    [record] = store.get("credit", [record_id, "r" + "0" * 36, "\0"]).values()
    assert (record.record, record.id, record.time, record.version, record.digest) == (record_id, 4711, time, 2, "one")
    assert (record.key, record.request_id, record.replay, record.outcome) == ("desk", "q1", {"top": 3}, None)
    assert Decision(**{name: getattr(record, name) for name in Decision.__slots__}) == decision
    assert store.get("other", [record_id]) == {}


def test_an_instance_is_exact(store):
    generator = random.Random(0)
    numbers = [struct.unpack("d", generator.randbytes(8))[0] for _ in range(2000)]
    finite = [number for number in numbers if number == number]
    odd = [float("nan"), float("-inf"), -0.0, 5e-324, 1.0, 1e22, 2**70, True, None, "a\0b", "\ud800", "null", "é😀"]
    instances = [finite, odd, *([value] for value in odd), {"z": 1, "a\0": [[2]]}]
    [record_ids] = store.add([asked(decisions=[Decision(instance=each, prediction=0) for each in instances])])
    found = store.get("credit", record_ids)
    assert [repr(found[record_id].instance) for record_id in record_ids] == list(map(repr, instances))


def test_a_number_and_its_text_are_one_id(store):
    long = random.Random(0).randbytes(4000).hex()
    others = ["04711", "4711.0", "a\0b", "a\\u0000b", "\ud800", "", long, long + "x", 2**70]
    store.add([asked(4711, "4711", *others)])
    assert ids_of(store, id=4711) == ids_of(store, id="4711") == ["4711", 4711]
    assert [ids_of(store, id=id) for id in others] == [[id] for id in others]


def test_a_repeat_gets_the_first_record_ids(store):
    request = asked(1, 2, repeat_key="a")
    first, twin, other, plain, plain_again = store.add(
        [request, request, replace(request, model="other"), asked(3), asked(3)]
    )
    assert store.add([replace(request, digest="two", time=START + DAY), asked()]) == [first, []]
    assert twin == first
    assert len({*first, *other, *plain, *plain_again}) == 6
    assert store.count(ALL) == 4
    assert store.kept_model("two") is None


def test_writers_that_race_make_each_record_once(url):
    requests = [asked(number, repeat_key=str(number), digest=f"d{number // 4}") for number in range(12)]

    def write(_):
        with opened(database=url) as store:
            return [store.add([request]) for request in requests]

    with opened(database=url) as store, ThreadPoolExecutor(4) as pool:
        store.prepare()
        replies = list(pool.map(write, range(4)))
        assert replies == [replies[0]] * 4
        assert store.count(ALL) == 12


def test_a_model_is_kept_once_and_checked(store, url):
    native = random.Random(0).randbytes(2**21 + 5)
    store.add([asked(1, native=lambda: native)])
    store.add([asked(2, native=lambda: pytest.fail("it is kept already"))])
    assert store.kept_model("one") == native
    with sql(url) as connection:
        connection.execute(text("DELETE FROM kernelglass_model_chunks WHERE position = 1"))
    with pytest.raises(RecordsUnavailableError, match="damaged"):
        store.kept_model("one")


def test_filters(store):
    store.add([asked(n, time=START + n * DAY, version=1 + n // 3, prediction=n % 2 * 1.0) for n in range(5)])
    store.add([asked(8, model="other"), asked(9, prediction=True, time=START - DAY, version=7)])
    assert ids_of(store, since=START + DAY, until=START + 3 * DAY) == [2, 1]
    assert ids_of(store, version=2) == [4, 3]
    assert [ids_of(store, prediction=label) for label in (1, "1", "1.0", "True")] == [[3, 1], [3, 1], [3, 1], [9]]
    assert ids_of(store, version=2**40) == ids_of(store, version=2**70) == ids_of(store, prediction="\0") == []
    assert store.count(Query("credit", version=1)) == 3
    assert store.count(Query("\0")) == 0
    assert store.span(ALL) == (START - DAY, START + 4 * DAY)


def test_pages_neither_skip_nor_repeat_while_records_arrive(store):
    store.add([asked(*range(7)), asked(*range(7, 12), time=START + DAY)])
    pages = [store.find(ALL, limit=4)]
    while pages[-1].next:
        store.add([asked("new", time=START + 2 * DAY)])
        pages.append(store.find(ALL, limit=4, after=pages[-1].next))
    assert [[record.id for record in page.records] for page in pages] == [[11, 10, 9, 8], [7, 6, 5, 4], [3, 2, 1, 0]]
    with pytest.raises(InvalidInputError, match="after"):
        store.find(ALL, after="12")


def test_more_records_than_one_step(store):
    [record_ids] = store.add([asked(*range(1100))])
    assert ids_of(store) == list(reversed(range(1100)))
    assert len(store.get("credit", record_ids)) == 1100
    assert store.attach("credit", (Outcome(id=id, outcome="good") for id in range(1100))) == []
    assert store.buckets(ALL, DAY) == [Bucket(START, 1100, 1100, 1100)]


def test_outcomes(store):
    [record_ids, [foreign]] = store.add([asked(1, "1", 2, 3, None), asked(2, model="other")])
    strays = [Outcome(id=9, outcome="bad"), Outcome(record=foreign, outcome="bad"), Outcome(outcome="bad")]
    outcomes = [Outcome(id=1, outcome="bad"), Outcome(id="1", outcome="good"), Outcome(id=2, outcome="good")]
    outcomes += [Outcome(record=record_ids[2], outcome="bad"), Outcome(id=3, outcome=0), Outcome(id=3, outcome=None)]
    assert store.attach("credit", outcomes + strays) == strays
    assert [record.outcome for record in store.stream(ALL)] == [None, None, "bad", "good", "good"]
    assert store.get("other", [foreign])[foreign].outcome is None


def test_buckets(store):
    store.add([asked(1, 2, prediction=1), asked(3, prediction=0, time=START + DAY / 2), asked(4, time=START + 2 * DAY)])
    store.attach("credit", [Outcome(id=1, outcome=1.0), Outcome(id=3, outcome=1)])
    assert store.buckets(ALL, DAY) == [Bucket(START, 3, 2, 1), Bucket(START + 2 * DAY, 1, 0, 0)]
    assert store.buckets(ALL, DAY, by_prediction=True)[:2] == [Bucket(START, 1, 1, 0, 0), Bucket(START, 2, 1, 1, 1)]


def test_old_records_go_in_steps_and_a_model_with_its_last(store):
    store.add([asked(1, 2, 3), asked(4, digest="two"), asked(5, digest="two", model="other")])
    store.add([asked(6, digest="three", time=START + DAY)])
    assert [store.delete_before("credit", START + DAY, limit=3) for _ in range(3)] == [3, 1, 0]
    assert ids_of(store) == [6]
    assert [store.kept_model(digest) for digest in ("one", "two", "three")] == [None, b"model", b"model"]


def test_deleting_never_takes_the_model_of_a_new_record(store):
    with ThreadPoolExecutor(1) as pool:
        for turn in range(20):
            deleting = pool.submit(store.delete_before, "credit", START + turn * DAY)
            store.add([asked(turn, time=START + turn * DAY)])
            deleting.result()
            assert (ids_of(store), store.kept_model("one")) == ([turn], b"model")


def test_reading_makes_nothing(store, url, tmp_path):
    outcome = Outcome(id=1, outcome="bad")
    assert (ids_of(store), store.count(ALL), store.buckets(ALL, DAY), store.span(ALL)) == ([], 0, [], None)
    assert (store.kept_model("one"), store.delete_before("credit", START)) == (None, 0)
    assert store.attach("credit", [outcome]) == [outcome]
    assert list(tmp_path.iterdir()) == []
    with sql(url) as connection:
        assert inspect(connection).get_table_names() == []


def test_the_migrations_make_the_tables(store, url):
    store.prepare()
    with sql(url) as connection:
        context = MigrationContext.configure(connection, opts={"version_table": "kernelglass_version"})
        assert compare_metadata(context, tables.metadata) == []


@pytest.mark.full
def test_processes_may_start_at_once(store, url):
    program = (
        "import sys, alembic.command, psycopg\n"
        "from kernelglass.core.settings import Settings\n"
        "from kernelglass.records import open_store\n"
        "store = open_store(Settings(database=sys.argv[1]))\n"
        "print(flush=True); sys.stdin.read(); store.prepare()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    processes = [subprocess.Popen([sys.executable, "-c", program, url], **pipes) for _ in range(4)]
    for process in processes:
        process.stdout.readline()
    for process in processes:
        process.stdin.close()
    assert [process.wait(60) for process in processes] == [0] * 4


def test_a_later_release_is_refused_and_not_touched(store, url, tmp_path):
    store.prepare()
    store.add([asked(1)])
    with sql(url) as connection:
        connection.execute(text("UPDATE kernelglass_version SET version_num = '99'"))
    with pytest.raises(RecordsUnavailableError, match="later release"):
        store.add([asked(2)])  # as in a rolling upgrade
    store.close()
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    with opened(database=url) as later:
        for use in (lambda: later.add([asked(2)]), lambda: later.find(ALL), later.prepare):
            with pytest.raises(RecordsUnavailableError, match="later release"):
                use()
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
    with sql(url) as connection:
        assert connection.scalar(text("SELECT count(*) FROM kernelglass_records")) == 1


def test_the_default_file_is_its_owners_and_forgets_what_is_deleted(tmp_path):
    with opened(models=tmp_path / "my #models?") as store:
        store.add([asked("Ada Lovelace")])
        modes = {path.name: stat.S_IMODE(path.stat().st_mode) for path in tmp_path.iterdir()}
        assert modes == {f"my #models?.db{ending}": 0o600 for ending in ("", "-wal", "-shm", "-lock")}
        store.delete_before("credit", START + DAY)
    assert b"Lovelace" not in b"".join(path.read_bytes() for path in tmp_path.iterdir())


def test_no_record_goes_to_a_deleted_file(tmp_path):
    with opened(models=tmp_path / "models") as store, opened(models=tmp_path / "models") as reader:
        store.add([asked(1)])
        (tmp_path / "models.db").unlink()
        store.add([asked(2)])
        assert ids_of(reader) == [2]


def test_recording_resumes_when_the_file_can_be_made(tmp_path):
    with opened(models=tmp_path / "absent/models") as store:
        with pytest.raises(RecordsUnavailableError, match=r"models\.db and its folder"):
            store.add([asked(1)])
        (tmp_path / "absent").mkdir()
        store.add([asked(2)])
        assert ids_of(store) == [2]


def test_a_file_that_is_no_database_is_left_alone(tmp_path):
    (tmp_path / "models.db").write_text("my notes " * 100)
    with opened(models=tmp_path / "models") as store, pytest.raises(RecordsUnavailableError, match="not a database"):
        store.add([asked(1)])
    assert (tmp_path / "models.db").read_text() == "my notes " * 100


def test_a_reader_does_not_stop_a_writer_even_of_a_restored_backup(tmp_path):
    with opened(models=tmp_path / "first") as store, closing(sqlite3.connect(":memory:")) as copier:
        store.add([asked(0)])
        copier.execute("ATTACH ? AS first", [str(tmp_path / "first.db")])
        copier.execute("VACUUM first INTO ?", [str(tmp_path / "models.db")])
    with opened(models=tmp_path / "models") as store:
        store.add([asked(1)])
        with closing(sqlite3.connect(tmp_path / "models.db")) as backup:
            backup.execute("BEGIN")
            backup.execute("SELECT * FROM kernelglass_records")
            store.add([asked(2)])
        assert store.count(ALL) == 3


@pytest.mark.parametrize(
    "url",
    [
        f"me:{PASSWORD}@127.0.0.1/records",
        f"mysql://me:{PASSWORD}@127.0.0.1/records",
        f"postgresql://me:{PASSWORD}/records",
        f"postgresql://me:a@{PASSWORD}@127.0.0.1/records",
        "sqlite://",
        "sqlite:///:memory:",
    ],
)
def test_a_bad_url_is_refused_without_being_quoted(url):
    settings = Settings(database=url)
    with pytest.raises(SettingsError, match="sqlite:///PATH") as caught:
        open_store(settings)
    assert PASSWORD not in repr(settings) + "".join(traceback.format_exception(caught.value))


@pytest.mark.full
def test_recording_resumes_when_postgres_is_back(postgres, postgres_url):  # noqa: F811
    with opened(database=postgres_url) as store:
        store.add([asked(1)])
        postgres.stop("immediate")
        with pytest.raises(RecordsUnavailableError) as caught:
            store.add([asked(2)])
        assert PASSWORD not in "".join(traceback.format_exception(caught.value))
        postgres.start()
        store.add([asked(3, time=START + DAY)])
        assert ids_of(store) == [3, 1]


def test_the_package_alone_does_not_import_sqlalchemy():
    program = "import sys, kernelglass.records; sys.exit('sqlalchemy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0


def test_a_writer_gives_up_on_a_locked_file_and_resumes(tmp_path, monkeypatch):
    monkeypatch.setattr("kernelglass.records.database._WAIT_SECONDS", 0.05)
    with opened(models=tmp_path / "models") as store:
        store.add([asked(1)])
        with closing(sqlite3.connect(tmp_path / "models.db")) as shell:
            shell.execute("BEGIN IMMEDIATE")
            with pytest.raises(RecordsUnavailableError, match="locked"):
                store.add([asked(2)])
        store.add([asked(3, time=START + DAY)])
        assert ids_of(store) == [3, 1]
