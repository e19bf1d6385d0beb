"""Does finding a record take longer among a million than among ten thousand?"""

import random
import tempfile
from contextlib import closing
from pathlib import Path

from benchmarks.report import block, conditions, duration, table, verdict
from benchmarks.timing import race
from kernelglass.core.settings import Settings
from kernelglass.records import Decision, Query, Request, open_store
from kernelglass.records.store import Store

FEW = 10_000
BATCH = 2_000
CALLS = 20
TARGET = 2


def fill(store: Store, count: int) -> None:
    ids = random.Random(0).sample(range(count), count)
    for start in range(0, count, BATCH):
        decisions = [
            Decision(id=id, instance=[id / 7, id / 11, "rent"], prediction="good", probabilities=[0.25, 0.75])
            for id in ids[start : start + BATCH]
        ]
        store.add([Request(model="credit", version=1, digest="one", native=lambda: b"model", decisions=decisions)])


def find_ids(store: Store, count: int) -> None:
    for id in random.sample(range(count), CALLS):
        if len(store.find(Query("credit", id=id)).records) != 1:
            raise SystemExit(f"The id {id} does not have one record.")


def find_first_pages(store: Store, count: int) -> None:
    for _ in range(CALLS):
        store.find(Query("credit"), limit=100)


def compare(few: Store, many: Store, count: int, rounds: int) -> list[list[str]]:
    rows = []
    for name, find in {"One id": find_ids, "The first page, of 100": find_first_pages}.items():
        seconds = race({"few": lambda f=find: f(few, FEW), "many": lambda f=find: f(many, count)}, rounds)
        ratio = seconds["many"] / seconds["few"]
        times = [duration(seconds[size] / CALLS) for size in ("few", "many")]
        rows.append([name, *times, f"{ratio:.2f}", f"{TARGET}: {verdict(ratio <= TARGET)}"])
    return rows


def run(quick: bool) -> str:
    count = 100_000 if quick else 1_000_000
    with (
        tempfile.TemporaryDirectory() as folder,
        closing(open_store(Settings(models=Path(folder, "few")))) as few,
        closing(open_store(Settings(models=Path(folder, "many")))) as many,
    ):
        fill(few, FEW)
        fill(many, count)
        rows = compare(few, many, count, 5 if quick else 20)
    heads = ["Finding", f"Among {FEW:,}", f"Among {count:,}", "Ratio", "Target"]
    return block(table(heads, rows), conditions("sqlalchemy"))
