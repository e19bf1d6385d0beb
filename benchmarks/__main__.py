"""Run benchmarks, and write each one's figures into its own block of benchmarks/README.md."""

import argparse
import importlib
import os
import sys
import time

from benchmarks import page

# The section's name, and the module whose `run(quick)` returns its figures as Markdown.
SECTIONS = {
    "svc": "svc",
    "knn": "knn",
    "hashing": "hashing",
    "filters": "filters",
    "kernel-regression": "kernel_regression",
    "linear": "linear",
    "tree": "tree",
    "trees-and-graphs": "trees_and_graphs",
    "additive": "additive",
    "strings": "strings",
    "http": "throughput",
    "keys": "keys",
    "records": "records",
    "record-search": "record_search",
    "edits": "edits",
    "start": "start",
    "scaling": "scaling",
    "attributions": "attributions",
    "baselines": "baselines",
    "explanations": "explanations",
    "registry-start": "registry_start",
    "registry-memory": "registry_memory",
    "registry-idle": "registry_idle",
    "text": "text_memory",
    "scoring": "scoring",
    "worst-requests": "worst_requests",
    "soak": "soak",
    "published": "published",
}
DEFAULT = [name for name in SECTIONS if name != "published"]


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("sections", nargs="*", help=f"any of {', '.join(SECTIONS)} (default: all but published)")
    parser.add_argument("--quick", action="store_true", help="few rounds, and the page is left as it is")
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.sections if name not in SECTIONS]:
        parser.error(f"there is no section {unknown[0]!r}; choose from {', '.join(SECTIONS)}")
    # Libraries read these as they load, so the sections are imported afterwards.
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1", NUMBA_NUM_THREADS="1")
    # Without cached bytecode, no start of a server would be a warm one.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    for name in arguments.sections or DEFAULT:
        start = time.perf_counter()
        try:
            section = importlib.import_module(f"benchmarks.{SECTIONS[name]}")
        except ModuleNotFoundError as error:
            sys.exit(f'{error.name} is not installed here. Run make bench ARGS="{name}", which installs the peers.')
        figures = section.run(arguments.quick)
        print(f"\n## {name} ({time.perf_counter() - start:.0f} s)\n\n{figures}", flush=True)
        if not arguments.quick:
            page.write(name, figures)


if __name__ == "__main__":
    main()
