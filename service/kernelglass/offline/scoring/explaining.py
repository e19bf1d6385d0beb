"""A chunk of rows as explanations: JSON Lines, or text for a terminal."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from kernelglass.errors import Fault
from kernelglass.model import Model
from kernelglass.offline.scoring.chunks import Answers, ChunkFunction, chunk_size
from kernelglass.service import inference
from kernelglass.service.budgets import costs
from kernelglass.tables import Row
from kernelglass.tables.chunks import Chunk

Record = dict[str, Any]

# A reply's message for these quotes the first row's value, which would be wrong beside any other row.
_QUOTING_A_VALUE = {
    "unknown_category": "The model has not seen this category.",
    "normalized": "The value was read as the model spells it, which is a little different.",
    "unknown_letter": "The string has a letter that the model does not know. It matches nothing.",
    "unknown_label": "A node has a label that the model does not know. It matches nothing.",
}


def rows_at_a_time(model: Model, options: inference.ExplainOptions) -> int:
    return chunk_size(*costs.explanation_cost(model, options))


@dataclass(frozen=True)
class Explainer(ChunkFunction):
    options: inference.ExplainOptions
    render: Callable[[Record, Record], str] | None  # from a row's record and its values; None for JSON Lines
    with_ids: bool = False  # in each row's first cell

    def ask(self, instances: list[Sequence[Any]]) -> inference.Reply:
        return inference.explain(self.served, instances, self.options)

    def content(self, chunk: Chunk, answers: Answers) -> str:
        records = {
            line: {"line": line, **record}
            for line, record in zip(answers.lines, records_of(answers.reply), strict=True)
        }
        records |= {line: _refusal(line, faults) for line, faults in answers.faults.items()}
        if self.with_ids:
            records = {row.line: {"line": row.line, "id": row.cells[0]} | records[row.line] for row in chunk}
        if self.render is None:
            return "".join(json_line(records[row.line]) for row in chunk)
        return "".join(
            self.render(records[row.line], {} if row.line in answers.faults else self._values(row)) for row in chunk
        )

    def _values(self, row: Row) -> Record:
        return dict(zip(self.served.model.feature_names, self.reader.instance(row), strict=True))


def json_line(record: Record) -> str:
    """Escaped to ASCII, so no reader finds a line end, and no terminal a control character, inside a record."""
    return json.dumps(record, separators=(",", ":")) + "\n"


def records_of(reply: inference.Reply) -> list[Record]:
    """Each explanation, with what the reply says of them all and its own warnings."""
    shared = dict(reply)
    explanations, warnings = shared.pop("explanations", []), shared.pop("warnings", [])
    records = [{**shared, **explanation, "warnings": []} for explanation in explanations]
    for warning in warnings:
        own = {key: value for key, value in warning.items() if key != "rows"}
        if len(warning["rows"]) > 1 and warning["code"] in _QUOTING_A_VALUE:
            own["message"] = _QUOTING_A_VALUE[warning["code"]]
        for row in warning["rows"]:
            records[row]["warnings"].append(own)
    return records


def _refusal(line: int, faults: list[Fault]) -> Record:
    return {"line": line, "errors": [{"feature": fault.feature, "message": fault.message} for fault in faults]}
