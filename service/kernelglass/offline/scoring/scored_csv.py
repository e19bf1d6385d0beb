"""A scored file as CSV."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from kernelglass.errors import Fault
from kernelglass.offline.scoring.chunks import Answers
from kernelglass.offline.scoring.output_file import MayReplace, Write, open_output
from kernelglass.offline.scoring.scoring import Scorer, warning_cells
from kernelglass.tables import Dialect, Row
from kernelglass.tables.chunks import Chunk
from kernelglass.tables.writer import as_text, csv_of_columns, csv_text, guarded, spelled


@dataclass(frozen=True)
class CsvScorer(Scorer):
    dialect: Dialect

    def content(self, chunk: Chunk, answers: Answers) -> str:
        columns = [spelled(column.cells(answers.reply), self.dialect) for column in self.answer_columns]
        if self.error_column:
            columns.append([""] * len(answers.lines))
        columns.append(warning_cells(answers))
        if not answers.faults and not chunk.odd:
            return csv_of_columns([*map(guarded, chunk.columns), *columns], self.dialect)
        answered, faults = zip(*columns, strict=True), answers.faults
        return csv_text(
            (
                self._marked(row, faults[row.line]) if row.line in faults else [*guarded(row.cells), *next(answered)]
                for row in chunk
            ),
            self.dialect,
        )

    def _marked(self, row: Row, faults: list[Fault]) -> list[str]:
        inputs = guarded(row.cells[: len(self.header)])
        return [*inputs, *[""] * len(self.answer_columns), as_text(self.error(row, faults)), ""]


@contextmanager
def open_scored_csv(path: Path | None, may_replace: MayReplace, force: bool, scorer: CsvScorer) -> Iterator[Write]:
    """The header waits for the first chunk, so that a short file with a bad row prints nothing."""
    header = csv_text([guarded(scorer.header + scorer.added_names)], scorer.dialect)
    with open_output(path, may_replace, force, for_spreadsheets=True) as write:

        def write_rows(text: str) -> None:
            nonlocal header
            write(header + text)
            header = ""

        yield write_rows
        write(header)
