"""`kernelglass predict`."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from kernelglass.cli.flags import (
    among_flag,
    check_rows_named,
    checked_output_suffix,
    file_flags,
    filtered_by,
    naming_liked_rows,
    open_model,
    scheduler_flag,
)
from kernelglass.cli.render.text import tell
from kernelglass.errors import SettingsError

if TYPE_CHECKING:
    from pyarrow.parquet import ParquetFile

    from kernelglass.offline.scoring.scoring import AnswerColumn, Scorer
    from kernelglass.registry import Served
    from kernelglass.tables import Dialect
    from kernelglass.tables.instances import RowReader


@click.command()
@click.option("--include", type=click.Choice(["std"]), help="Add a Gaussian process's standard deviation.")
@click.option("--reasons", type=click.IntRange(1, 100), metavar="N", help="Add each row's N leading reasons.")
@click.option("--with-version", is_flag=True, help="Add the model's version and digest as columns.")
@click.option("--k", type=click.IntRange(1), metavar="K", help="Search: the neighbours to find. Default: the model's.")
@among_flag
@file_flags
@scheduler_flag
def predict(
    name: str,
    data: Path | None,
    like: tuple[str, ...],
    output: Path | None,
    force: bool,
    version: int | None,
    keep_going: bool,
    demo: bool,
    scheduler: str | None,
    include: str | None,
    reasons: int | None,
    with_version: bool,
    k: int | None,
    among: tuple[str, ...],
    **flags: str | None,
) -> None:
    """Score a data file with a model, without a server.

    Writes the columns of DATA, then "prediction", any scores, probabilities, neighbours or reasons, and "warnings".
    The output is CSV, or Parquet if -o ends in .parquet. DATA may be - for a pipe.
    With --like, each stored row is left out of its own answer.
    """
    check_rows_named(data, like, keep_going=keep_going, scheduler=scheduler)
    suffix = checked_output_suffix(output)
    if scheduler is not None and flags["workers"] is not None:
        raise click.UsageError("Give --workers or --scheduler, not both.")
    whole, workers = open_model(name, version, demo, flags)
    served = filtered_by(whole, among)
    from kernelglass.model.answering import why_no_std
    from kernelglass.model.lookup import chosen_k
    from kernelglass.offline.scoring.run import counted
    from kernelglass.offline.scoring.scoring import VERSION_COLUMNS, answer_columns, columns_of_reasons
    from kernelglass.service.inference import gives_distances, hidden_features, metadata_given

    model = served.model
    reason = why_no_std(model, hidden_features(served)) if include else None
    if reason:
        raise click.UsageError(f"--include {reason} Leave it out.")
    answers = answer_columns(model, bool(include), chosen_k(model, k), gives_distances(served), metadata_given(served))
    if reasons and model.task == "search":
        raise click.UsageError("--reasons: a search has none, since it answers with rows. Leave it out.")
    answers += columns_of_reasons(reasons or 0)
    if with_version:
        answers += VERSION_COLUMNS
    job = _Job(served, answers, output, force, as_parquet=suffix == ".parquet")
    if job.as_parquet and not find_spec("pyarrow"):
        raise SettingsError('Parquet needs pyarrow. In the project\'s folder, run: pip install ".[parquet]"')
    rows = job.score_stored(whole, like) if data is None else job.score_file(data, keep_going, workers, scheduler)
    done = f"Scored {counted(rows)}" if output is None else f"Wrote {counted(rows)} to {output}"
    tell(f"{done}, with version {served.version} of {served.name}. Its digest is {served.digest}.")


@dataclass(frozen=True)
class _Job:
    """What to answer and where to write it. Scoring returns the number of rows."""

    served: "Served"
    answers: list["AnswerColumn"]
    output: Path | None
    force: bool
    as_parquet: bool

    def score_file(self, data: Path, keep_going: bool, workers: int, scheduler: str | None) -> int:
        from kernelglass.core.quoting import quoted
        from kernelglass.offline.scoring import reason_columns
        from kernelglass.offline.scoring.chunks import chunk_size
        from kernelglass.offline.scoring.cluster import open_cluster
        from kernelglass.offline.scoring.earlier_output import refuse_losing_totals, scoring_may_replace
        from kernelglass.offline.scoring.in_order import map_on_cores
        from kernelglass.offline.scoring.run import Run, open_data, scoring_progress
        from kernelglass.service.budgets.costs import explanation_cost, prediction_work
        from kernelglass.tables.chunks import chunked

        model, output = self.served.model, self.output
        connection = nullcontext() if scheduler is None else open_cluster(scheduler)
        with open_data(data, model) as (table, reader), connection as cluster:
            may_replace = partial(scoring_may_replace, data=data, table=table)
            scorer, scored_file = self._open(
                reader, table.header, keep_going, may_replace, table.dialect, table.parquet_file
            )
            work = prediction_work(model, [column.field for column in self.answers])
            values = len(self.answers)
            if any(column.field == "reasons" for column in self.answers):
                work, values = explanation_cost(model, reason_columns.OPTIONS)
            chunks = chunked(table, chunk_size(work, values))
            run = Run(table, reader, keep_going)
            with scored_file as write, scoring_progress(output):
                outputs = cluster.map(scorer, chunks) if cluster else map_on_cores(scorer, chunks, workers)
                run.write(outputs, write)
                if output is not None and not self.force:
                    refuse_losing_totals(output, data, table)
        for usual, given in zip(scorer.usual_names, scorer.added_names, strict=True):
            if usual != given:
                tell(f"Note: the input has a column {quoted(usual)}, so the new one is {quoted(given)}.")
        if not model.exact:
            tell("Note: this version finds neighbours by an index, so its answers are not exact.")
        tell(*run.remarks())
        return run.rows

    def score_stored(self, whole: "Served", ids: Sequence[str]) -> int:
        """As a file whose only column is the ids. The rows of the `whole` model need not pass the filter."""
        from kernelglass.core.caller import OWNER
        from kernelglass.offline.scoring.chunks import Answers
        from kernelglass.offline.scoring.earlier_output import holds_scores
        from kernelglass.service.like import stored_rows
        from kernelglass.tables import Dialect
        from kernelglass.tables.chunks import Chunk
        from kernelglass.tables.instances import RowReader

        header, lines, no_features = ["like"], list(range(len(ids))), RowReader((), (), (), ())
        may_replace = partial(holds_scores, inputs=header)
        scorer, scored_file = self._open(no_features, header, False, may_replace, Dialect("csv"), None)
        with scored_file as write, naming_liked_rows(ids):
            reply = scorer.ask(stored_rows(whole, OWNER, ids))
            write(scorer.content(Chunk(1, lines, "\0".join(ids)), Answers(reply, lines, {})))
        for warning in reply["warnings"]:
            tell(f"Warning: {warning['code']}, first for {ids[warning['rows'][0]]}: {warning['message']}")
        return len(ids)

    def _open(
        self,
        reader: "RowReader",
        header: list[str],
        error_column: bool,
        may_replace: Callable[[Path], bool],
        dialect: "Dialect",
        originals: "ParquetFile | None",
    ) -> tuple["Scorer", AbstractContextManager[Callable[[Any], None]]]:
        parts = self.served, reader, header, self.answers, error_column
        if self.output is not None and self.as_parquet:
            from kernelglass.offline.scoring.scored_parquet import ParquetScorer, open_scored_parquet

            typed = ParquetScorer(*parts, inputs_as_text=originals is None)
            return typed, open_scored_parquet(self.output, may_replace, self.force, typed, originals)
        from kernelglass.offline.scoring.scored_csv import CsvScorer, open_scored_csv

        plain = CsvScorer(*parts, dialect)
        return plain, open_scored_csv(self.output, may_replace, self.force, plain)
