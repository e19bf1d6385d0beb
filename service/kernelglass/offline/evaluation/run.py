"""One pass over a data file or over records, and then the studies of a sample of its rows."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from kernelglass.core.progress import progress
from kernelglass.errors import InvalidInputError
from kernelglass.inputs.batch import Batch
from kernelglass.offline.evaluation import Report, UnavailableError, drift, examples
from kernelglass.offline.evaluation.columns import MOST_GROUPS, Groups, Labels
from kernelglass.offline.evaluation.comparison import Change, Comparison, on_same_rows
from kernelglass.offline.evaluation.costs import choose_costs
from kernelglass.offline.evaluation.importance import importance_of
from kernelglass.offline.evaluation.losses import Losses, cost_warnings
from kernelglass.offline.evaluation.quality import baseline_warnings
from kernelglass.offline.evaluation.scored import Scored
from kernelglass.offline.records.export import Record
from kernelglass.offline.records.rows import RecordRows
from kernelglass.offline.scoring import BatchError
from kernelglass.offline.scoring.run import open_rows
from kernelglass.registry import Served
from kernelglass.service import inference
from kernelglass.tables import Table
from kernelglass.tables.chunks import Chunk, chunked

_FIRST_RECORDS = 20


@dataclass(frozen=True)
class Question:
    served: Served
    target: str | None = None
    by: str | None = None
    against: Served | None = None
    reference: Path | Table | None = None
    cost: Mapping[Any, float] | None = None  # of a wrong answer for a row of each class; default: those of training


def evaluate_file(question: Question, data: Path) -> Report:
    with open_rows(data, question.served.model) as table:
        return evaluate_table(question, table, data.name)


def evaluate_table(question: Question, table: Table, name: str) -> Report:
    _check(question)
    reading = _Reading(question, table)
    for chunk in chunked(table, reading.ours.chunk_rows):
        reading.read(chunk)
        progress(f"{reading.ours.run.rows:,} rows", table.bytes_read, table.total_bytes)
    reading.require_rows(name)
    reading.labels.require_some()
    return reading.report(name) | _studies(question, reading.ours)


def evaluate_records(
    question: Question, records: Iterable[Record], on_changes: Callable[[list[Report]], None]
) -> Report:
    """Outcomes are the labels. `on_changes` gets every record that the two models answer differently."""
    _check(question)
    served, by = question.served, question.by
    rows = RecordRows(records, [each.model for each in (served, question.against) if each], by)
    reading = _Reading(replace(question, target=rows.target, by=rows.group), rows.table)
    first_changes: list[Report] = []
    for chunk in chunked(rows.table, reading.ours.chunk_rows):
        names = rows.take(chunk.lines)
        changes = [names[line] | {"from": before, "to": now} for line, before, now in reading.read(chunk)]
        first_changes += changes[: _FIRST_RECORDS - len(first_changes)]
        on_changes(changes)
    if not rows.by_digest:
        raise BatchError(f"{served.name} has no records to evaluate. Check --since, and that it has record = true.")
    reading.require_rows("the records")
    reading.labels.allow_missing()
    report = reading.report("its records")
    if any("line " in remark for remark in report["remarks"]):
        report["remarks"].append("Note: line 1 is the newest record.")
    if by is not None:
        report["by"]["column"] = by
    report["records"] = {
        "outcomes": rows.outcomes,
        "decided_by_others": rows.by_digest.total() - rows.by_digest[served.digest],
        "as_decided": rows.as_decided(),
    }
    if question.against is not None:
        report["against"]["first_records"] = first_changes
    return report | _studies(question, reading.ours)


def _check(question: Question) -> None:
    task, is_search = question.served.model.task, question.served.model.task_type.answers_with_rows
    if is_search and (question.target is not None or question.by is not None):
        raise BatchError("A search has no right answers to measure. Leave --target and --by out.")
    if question.against is not None and (other := question.against.model.task) != task:
        raise BatchError(f"--against names a model for {other}, and this one is for {task}. They cannot be compared.")
    if is_search and question.against is not None and _has_ids(question.served) != _has_ids(question.against):
        raise BatchError("One search answers with ids and the other with row numbers. Import both with --id-column.")


def _has_ids(served: Served) -> bool:
    return served.model.training is not None and served.model.training.ids is not None


class _Reading:
    def __init__(self, question: Question, table: Table) -> None:
        self._question = question
        target, by = (None if name is None else table.column(name) for name in (question.target, question.by))
        models = [each.model for each in (question.served, question.against) if each]
        self._costs, self._cost_remarks = choose_costs(question.cost, models)
        costlier = [None if self._costs is None else self._costs.costlier(at) for at in range(len(models))]
        self.ours, self._groups = Scored(question.served, table, target, by, costlier[0]), Groups(table, by)
        self.labels = Labels(table, target, question.served.model)
        if question.cost and target is None:
            raise BatchError("--cost needs the true answers, to know which are wrong. Give --target.")
        self._losses = Losses(models, self._costs)
        self._other: Scored | None = None
        if (against := question.against) is not None:
            # Its messages must not show what our own settings hide.
            discreet = replace(against, settings=replace(against.settings, redact="*"))
            try:
                self._other = Scored(discreet, table, target, by, costlier[1])
            except InvalidInputError as error:
                raise BatchError(f"The model of --against cannot read this file: {error}") from None
            self._other_labels = Labels(table, target, against.model)
            self._comparison = Comparison(question.served.model, against.model)

    def read(self, chunk: Chunk) -> list[Change]:
        answers = [self.ours.answer(chunk)]
        if self._other is not None:
            answers = [*on_same_rows(answers[0], self._other.answer(chunk))]
        by_line = {row.line: row for row in chunk}
        if not (rows := [by_line[line] for line in answers[0].lines]):
            return []
        groups, labels, changes = self._groups.of(rows), [self.labels.of(rows)], []
        if self._other is not None:
            labels.append(self._other_labels.of(rows))
            self._comparison.align(*labels)
            self._other.judge(answers[1], groups, labels[1])
            changes = self._comparison.add(answers[0], answers[1], groups)
        self.ours.judge(answers[0], groups, labels[0])
        if self._question.target is not None:
            self._losses.add(groups, labels, [each.reply["predictions"] for each in answers])
        return changes

    def require_rows(self, path: Path | str) -> None:
        _require_rows(self.ours, path)
        if self._other is not None and not self._comparison.compared:
            cause = f"With the other model: {[*self._other.run.remarks()][-1]}"
            raise BatchError(f"No row of {path} has an answer from both models, so they cannot be compared.", cause)

    def report(self, data: str) -> Report:
        question, report = self._question, self.ours.report()
        report |= {"rows": self.ours.sample.seen, "data": data, "target": question.target}
        remarks = [*self.ours.run.remarks(), *self.labels.remarks()]
        if question.target is not None:
            report["label_faults"] = self.labels.counts
        if self._losses.rows:
            report |= self._losses.ours() | {"result": self._losses.result()}
        if self._losses.rows and self._costs is not None:
            report["costs"] = self._costs.report() | {"baseline": self._losses.baseline()}
            remarks = [*self._cost_remarks, *cost_warnings(report), *remarks]
        else:
            remarks = [*baseline_warnings(report), *remarks]
        if not question.served.model.exact:
            remarks.append("Note: this version finds neighbours by an index, so its answers are not exact.")
        if self._other is not None:
            report["against"] = self._other.report() | self._comparison.report()
            report["against"] |= self._losses.theirs() | self._losses.verdict()
            if report["against"]["bad_rows"]:
                refusal = [*self._other.run.remarks()][-1]
                if refusal not in remarks:
                    remarks.append(f"With the other model: {refusal}")
        if question.by is not None:
            groups = [self._group(name, number) for name, number in self._groups.named()]
            report["by"] = {"column": question.by, "groups": [group for group in groups if group["rows"]]}
            if self._groups.overflows:
                remarks.append(f"Warning: --by has over {MOST_GROUPS} values, and the further ones make one group.")
        return report | {"remarks": remarks}

    def _group(self, name: str | None, number: int) -> Report:
        group = {"value": name} | self.ours.quality.measures(number) | self._losses.ours(number)
        if self._other is not None:
            group["changed"] = self._comparison.changed[number]
            group["against"] = self._other.quality.measures(number) | self._losses.theirs(number)
        return group


def _require_rows(scored: Scored, path: Path | str) -> None:
    if not scored.run.rows:
        raise BatchError(f"{path} has no rows.")
    if not scored.sample.seen:
        raise BatchError(f"The model could answer no row of {path}.", [*scored.run.remarks()][-1])


def _sampled(scored: Scored) -> Batch:
    return scored.served.model.checker.read(scored.sample.rows().tolist(), inference.hidden_features(scored.served))


def _studies(question: Question, scored: Scored) -> Report:
    """A study that cannot be made is empty, and `unavailable` says why."""
    served, model, batch = question.served, question.served.model, _sampled(scored)
    hidden = inference.hidden_features(served)

    def drift_study() -> Report:
        if not served.settings.explain and served.settings.redact and question.reference is None:
            raise UnavailableError("the model's settings keep its training data secret. Give --reference.")
        reference = drift.own_reference(model) if question.reference is None else _reference(question)
        secret = hidden if served.settings.explain else model.feature_names
        return drift.drift_of(model, reference, drift.comparable(model, batch), secret)

    studies: dict[str, Callable[[], Report]] = {
        "drift": drift_study,
        "unfamiliar": lambda: {"unfamiliar": drift.unfamiliar_share(model, batch)},
        "importance": lambda: importance_of(model, batch),
        "weightiest": lambda: examples.weightiest(served, scored.sample.rows().tolist()),
        "mislabelled": lambda: examples.mislabelled(model, hidden),
    }
    report: Report = dict.fromkeys(studies) | {"drift": {}, "importance": {}, "unavailable": {}}
    for done, (name, study) in enumerate(studies.items()):
        progress(name.capitalize(), done, len(studies))
        try:
            if name != "drift" and not served.settings.explain:
                raise UnavailableError("explanations are turned off for this model.")
            report |= study()
        except UnavailableError as reason:
            report["unavailable"][name] = str(reason)
    served.require_intact()
    return report


def _reference(question: Question) -> drift.Reference:
    source, model = question.reference, question.served.model
    assert source is not None
    path = "rows" if isinstance(source, Table) else source
    try:
        with nullcontext(source) if isinstance(source, Table) else open_rows(source, model) as table:
            names = (question.target, question.by)
            scored = Scored(question.served, table, *(table.column(n) if n in table.header else None for n in names))
            for chunk in chunked(table, scored.chunk_rows):
                scored.answer(chunk)
                progress("Reference", table.bytes_read, table.total_bytes)
    except (BatchError, InvalidInputError) as error:
        lines = error.args if isinstance(error, BatchError) else [str(error)]
        raise BatchError(f"In --reference {path}:", *lines) from None
    _require_rows(scored, path)
    return drift.Reference("file", drift.comparable(model, _sampled(scored)), scored.run.rows - scored.sample.seen)
