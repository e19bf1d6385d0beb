"""The memory and activity of a process with all its descendants. Needs Linux."""

import re
import time
from contextlib import suppress
from pathlib import Path


def _read(process: int, name: str) -> str:
    with suppress(OSError):  # it may have just ended
        return Path(f"/proc/{process}/{name}").read_text()
    return ""


def _family(process: int) -> list[int]:
    children = []
    with suppress(OSError):
        for thread in Path(f"/proc/{process}/task").iterdir():
            children += map(int, _read(process, f"task/{thread.name}/children").split())
    return [process, *(member for child in children for member in _family(child))]


def _megabytes(process: int, file: str, fields: str) -> float:
    return sum(map(int, re.findall(rf"^(?:{fields}):\s+(\d+)", _read(process, file), re.M))) * 1024 / 1e6


def megabytes(process: int) -> float:
    """Resident memory, with shared pages counted once.

    Mapped files count as in the member that has most of them. Their proportional share would flatter whichever
    contender uses the same libraries as the benchmark itself.
    """
    family = _family(process)
    anonymous = sum(_megabytes(member, "smaps_rollup", "Pss_Anon|Pss_Shmem") for member in family)
    return anonymous + max(_megabytes(member, "status", "RssFile") for member in family)


def wait_until_idle(process: int) -> None:
    """Let background work end, so that it neither slows another contender nor escapes a count of memory."""

    def ticks() -> int:
        statistics = (_read(member, "stat").rpartition(")")[2].split() for member in _family(process))
        return sum(int(count) for fields in statistics for count in fields[11:13])  # user and system time

    deadline = time.monotonic() + 120
    while time.monotonic() < deadline:
        before = ticks()
        time.sleep(0.3)
        if abs(ticks() - before) <= 2:
            return
    raise SystemExit(f"Process {process} is still busy after two minutes without requests.")
