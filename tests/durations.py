"""How many seconds the slow test files took when they were last recorded."""

import json
from collections import Counter
from pathlib import Path

ROOT = Path(__file__).parents[1]
RECORD = ROOT / "tests" / "durations.json"
SLOW_SECONDS = 3


def recorded() -> dict[str, int]:
    return json.loads(RECORD.read_text())


def file_of(test) -> str:
    """The file of a test or of its report, from the project's folder."""
    return test.nodeid.partition("::")[0]


class Recorder:
    """A pytest plugin that updates the record for the files that ran."""

    def __init__(self):
        self.seconds = Counter()

    def pytest_runtest_logreport(self, report):
        self.seconds[file_of(report)] += report.duration

    def pytest_sessionfinish(self):
        slow = {}
        for file, seconds in sorted((recorded() | self.seconds).items()):
            if seconds >= SLOW_SECONDS and (ROOT / file).exists():
                slow[file] = round(seconds)
        RECORD.write_text(json.dumps(slow, indent=2) + "\n")
