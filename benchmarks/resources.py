"""The memory, processor time and disk that work takes. Needs Linux."""

import os
import re
import time
from contextlib import suppress
from pathlib import Path


def _read(process: int, name: str) -> str:
    with suppress(OSError):  # it may have just ended
        return Path(f"/proc/{process}/{name}").read_text()
    return ""


def family_of(process: int) -> list[int]:
    children = []
    with suppress(OSError):
        for thread in Path(f"/proc/{process}/task").iterdir():
            children += map(int, _read(process, f"task/{thread.name}/children").split())
    return [process, *(member for child in children for member in family_of(child))]


def _megabytes(process: int, file: str, fields: str) -> float:
    return sum(map(int, re.findall(rf"^(?:{fields}):\s+(\d+)", _read(process, file), re.M))) * 1024 / 1e6


def megabytes(process: int) -> float:
    """Resident memory, with shared pages counted once.

    Mapped files count as in the member that has most of them. Their proportional share would flatter whichever
    contender uses the same libraries as the benchmark itself.
    """
    family = family_of(process)
    anonymous = sum(_megabytes(member, "smaps_rollup", "Pss_Anon|Pss_Shmem") for member in family)
    return anonymous + max(_megabytes(member, "status", "RssFile") for member in family)


def restart_peak(process: int) -> None:
    Path(f"/proc/{process}/clear_refs").write_text("5")


def peak_megabytes(process: int) -> float:
    """The kernel's own high-water mark of one process's resident memory."""
    return _megabytes(process, "status", "VmHWM")


def disk_megabytes(folder: Path) -> float:
    """Each file counts once, however many names it has."""
    return sum({file.stat().st_ino: file.stat().st_size for file in folder.rglob("*")}.values()) / 1e6


def share_of_a_core(process: int, seconds: float) -> float:
    """What the process and its descendants use in the next seconds."""

    def ticks() -> int:
        statistics = (_read(member, "stat").rpartition(")")[2].split() for member in family_of(process))
        return sum(int(count) for fields in statistics for count in fields[11:15])  # with children that have ended

    before = ticks()
    time.sleep(seconds)
    return (ticks() - before) / os.sysconf("SC_CLK_TCK") / seconds


def wait_until_idle(process: int) -> None:
    """Let background work end, so that it neither slows another contender nor escapes a count of memory."""
    if not any(abs(share_of_a_core(process, 0.3)) < 0.07 for _ in range(400)):
        raise RuntimeError(f"Process {process} is still busy after two minutes without requests.")
