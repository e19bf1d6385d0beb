"""What `kernelglass train` prints."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

import click

from kernelglass.cli.render.layout import plain_table
from kernelglass.cli.render.text import printable
from kernelglass.core.quoting import clipped, quoted
from kernelglass.drawing.sections import Column
from kernelglass.offline.training.dataset import ColumnRole, Dataset
from kernelglass.offline.training.trainers import trainer_of

_MEASURES = {
    "accuracy": ("accuracy", ".1%"),
    "balanced_accuracy": ("balanced accuracy", ".1%"),
    "r2": ("R2", ".3f"),
    "mae": ("mean absolute error", ".5g"),
    "inliers": ("taken as normal", ".1%"),
}
_ADVICE = "Try --search, another kind or kernel, or other columns, before you serve it."
_MOST_CLASSES_SHOWN = 15
_MOST_ALIKE_SHOWN = 12
_WIDEST_CELL = 10_000  # so that no reason is cut short


def show_decisions(dataset: Dataset) -> None:
    skipped = len(dataset.file_rows) - len(dataset.sample)
    click.echo(
        f"Rows: {len(dataset.sample):,}" + (f", and {skipped:,} skipped for want of a target" if skipped else "")
    )
    if dataset.totals_remark:
        click.echo(dataset.totals_remark)
    click.echo(f"Task: {dataset.task} ({dataset.task_reason})")
    click.echo("Columns (--type and --drop overrule these):")
    _show_table(list(_column_lines(dataset.decisions)))


def _column_lines(decisions: Sequence[ColumnRole]) -> Iterator[tuple[str, str, str]]:
    """A long run of columns that are treated alike, such as an embedding's, takes one line."""
    for (role, reason), alike in groupby(decisions, lambda made: (made.role, made.reason)):
        names = [clipped(made.column) for made in alike]
        if len(names) > _MOST_ALIKE_SHOWN:
            names = [f"{names[0]} to {names[-1]} ({len(names):,} columns)"]
        yield from ((name, role, reason) for name in names)


def show_report(report: dict[str, Any], kind: str, task: str) -> None:
    click.echo()
    if search := report["search"]:
        unsolved = f" ({search['unsolved']} had no solution)" if search["unsolved"] else ""
        click.echo(
            f"Search: {' and '.join(search['chose'])} from {search['candidates']} candidates{unsolved}, "
            f"in {search['folds']} folds; best {search['measure']} {search['score']:.4g}"
        )
    settings = (
        f"{name} {value:.6g}" if isinstance(value, float) else f"{name} {value}"
        for name, value in report["parameters"].items()
    )
    if report["parameters"]:
        click.echo(printable(f"Parameters: {', '.join(settings)}"))
    if "threshold" in report:
        _show_threshold(report["threshold"])
    if report["held_out"]:
        _show_quality(report["held_out"])
    elif task != "search":
        click.echo("No rows were held out, so the model's quality is unknown.")
    for line in trainer_of(kind).report_lines(report, task):
        click.echo(printable(line))


def _show_threshold(threshold: dict[str, Any]) -> None:
    rule = f"answer {quoted(threshold['positive'])} where its {threshold['on']} is at least {threshold['value']:g}"
    click.echo(printable(f"Threshold: {rule}"))
    rows = [
        (f"{cost['rows']:,} {title} rows", f"{cost['before']:,.10g}", f"{cost['after']:,.10g}")
        for key, title in (("out_of_fold", "out-of-fold"), ("held_out", "held-out"))
        if (cost := threshold.get(key))
    ]
    if rows:
        _show_table([("cost of the mistakes", "before", "after"), *rows])


def _show_quality(quality: dict[str, Any]) -> None:
    baseline = quality["baseline"]
    click.echo(f"On {quality['rows']:,} held-out rows:")
    rows = [
        (title, format(quality[key], style), format(baseline[key], style))
        for key, (title, style) in _MEASURES.items()
        if key in quality
    ]
    _show_table([("", "model", baseline["rule"]), *rows])
    if any(key in quality and quality[key] <= baseline[key] for key in ("balanced_accuracy", "r2")):
        click.echo(f"Warning: the model does no better than the baseline, {baseline['rule']}. {_ADVICE}")
    elif "accuracy" in quality and quality["accuracy"] <= baseline["accuracy"]:
        click.echo(
            f"Warning: in accuracy the model does no better than the baseline, {baseline['rule']}. "
            "That is fine only if finding the rarer classes matters more."
        )
    if confusion := quality.get("confusion"):
        names = [clipped(str(label), 20) for label in confusion["classes"]]
        if len(names) > _MOST_CLASSES_SHOWN:
            click.echo("The confusion matrix is on the model card.")
            return
        click.echo("Confusion matrix (a row for each true class, a column for each predicted one):")
        counts = [(name, *map(str, row)) for name, row in zip(names, confusion["counts"], strict=True)]
        _show_table([("", *names), *counts])


def _show_table(rows: Sequence[Sequence[str]]) -> None:
    columns = [Column("", cells, widest=_WIDEST_CELL) for cells in zip(*rows, strict=True)]
    click.echo("\n".join(plain_table(columns)))
