"""Run the benchmarks, and write their figures into the table in benchmarks/README.md."""

import argparse
import importlib
import multiprocessing
import os
import sys
import time
import traceback
from concurrent.futures import ProcessPoolExecutor

from benchmarks import page
from benchmarks.figures import Row


def _run(section: str, quick: bool) -> list[Row]:
    return list(importlib.import_module(f"benchmarks.{section}").run(quick))


def measure(section: str, quick: bool) -> list[Row]:
    """In a process of its own, so that neither its memory nor its crash reaches the next section."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as process:
        return process.submit(_run, section, quick).result()


def main() -> None:
    choices = ", ".join(page.SECTIONS)
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("sections", nargs="*", help=f"any of {choices} (default: all)")
    parser.add_argument("--quick", action="store_true", help="only check that they run: tiny sizes, nothing written")
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.sections if name not in page.SECTIONS]:
        parser.error(f"there is no section {unknown[0]!r}; choose from {choices}")
    # Libraries read these as they load, so the sections are imported afterwards.
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1", NUMBA_NUM_THREADS="1")
    # Without cached bytecode, no start of a server would be a warm one.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    failed = []
    for section in arguments.sections or page.SECTIONS:
        print(f"\n## {section}\n", flush=True)
        start = time.perf_counter()
        try:
            rows = measure(section, arguments.quick)
        except Exception:
            traceback.print_exc()
            failed.append(section)
            continue
        print(f"{page.table_of(rows)}\n\nThat took {time.perf_counter() - start:.0f} s.", flush=True)
        if not arguments.quick:
            page.record(section, rows)
    if failed:
        sys.exit(f"These sections failed, and their rows are as they were: {' '.join(failed)}")


if __name__ == "__main__":
    main()
