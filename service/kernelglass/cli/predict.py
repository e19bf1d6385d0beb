"""`kernelglass predict`."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import click

from kernelglass.cli.flags import among_flag, file_flags, filtered_by, open_model, scheduler_flag
from kernelglass.cli.render.text import tell
from kernelglass.errors import SettingsError

_OTHER_FORMATS = (".xlsx", ".xls", ".json", ".jsonl", ".ndjson")


@click.command()
@click.option("--include", type=click.Choice(["std"]), help="Add a Gaussian process's standard deviation.")
@click.option("--with-version", is_flag=True, help="Add the model's version and digest as columns.")
@click.option("--k", type=click.IntRange(1), metavar="K", help="Search: the neighbours to find. Default: the model's.")
@among_flag
@file_flags
@scheduler_flag
def predict(
    name: str,
    data: Path,
    output: Path | None,
    force: bool,
    version: int | None,
    keep_going: bool,
    demo: bool,
    scheduler: str | None,
    include: str | None,
    with_version: bool,
    k: int | None,
    among: tuple[str, ...],
    **flags: str | None,
) -> None:
    """Score a data file with a model, without a server.

    Writes the columns of DATA, then "prediction", any scores, probabilities or neighbours, and "warnings".
    The output is CSV, or Parquet if -o ends in .parquet. DATA may be - for a pipe.
    """
    from kernelglass.offline.scoring.output_file import format_suffix

    suffix = "" if output is None else format_suffix(output)
    if suffix in _OTHER_FORMATS:
        raise click.UsageError(f"The output is CSV or Parquet, not {suffix}. End -o in .csv, .csv.gz or .parquet.")
    if scheduler is not None and flags["workers"] is not None:
        raise click.UsageError("Give --workers or --scheduler, not both.")
    served, workers = open_model(name, version, demo, flags)
    served = filtered_by(served, among)
    from kernelglass.cli.render.progress import file_progress
    from kernelglass.inputs.notes import quoted
    from kernelglass.model.answering import why_no_std
    from kernelglass.model.lookup import chosen_k
    from kernelglass.offline.scoring.chunks import chunk_size
    from kernelglass.offline.scoring.cluster import open_cluster
    from kernelglass.offline.scoring.earlier_output import refuse_losing_totals, scoring_may_replace
    from kernelglass.offline.scoring.in_order import map_on_cores
    from kernelglass.offline.scoring.run import Run, counted, open_data
    from kernelglass.offline.scoring.scored_csv import CsvScorer, open_scored_csv
    from kernelglass.offline.scoring.scoring import VERSION_COLUMNS, Scorer, answer_columns
    from kernelglass.service.budgets.costs import prediction_work
    from kernelglass.service.inference import gives_distances, hidden_features
    from kernelglass.tables.chunks import chunked

    reason = why_no_std(served.model, hidden_features(served)) if include else None
    if reason:
        raise click.UsageError(f"--include {reason} Leave it out.")
    connection = nullcontext() if scheduler is None else open_cluster(scheduler)
    with open_data(data, served.model) as (table, reader), connection as cluster:
        answers = answer_columns(served.model, bool(include), chosen_k(served.model, k), gives_distances(served))
        if with_version:
            answers += VERSION_COLUMNS
        may_replace = partial(scoring_may_replace, data=data, table=table)
        parts = served, reader, table.header, answers, keep_going
        scorer: Scorer
        scored_file: AbstractContextManager[Callable[[Any], None]]
        if output is not None and suffix == ".parquet":
            if not find_spec("pyarrow"):
                raise SettingsError('Parquet needs pyarrow. In the project\'s folder, run: pip install ".[parquet]"')
            from kernelglass.offline.scoring.scored_parquet import ParquetScorer, open_scored_parquet

            scorer = ParquetScorer(*parts, inputs_as_text=table.parquet_file is None)
            scored_file = open_scored_parquet(output, may_replace, force, scorer, table.parquet_file)
        else:
            scorer = CsvScorer(*parts, table.dialect)
            scored_file = open_scored_csv(output, may_replace, force, scorer)
        work = prediction_work(served.model, [include] if include else None)
        chunks = chunked(table, chunk_size(work, len(answers)))
        run = Run(table, reader, keep_going)
        with scored_file as write, file_progress(table, output is not None) as progress:
            outputs = cluster.map(scorer, chunks) if cluster else map_on_cores(scorer, chunks, workers)
            run.write(outputs, write, progress)
            if output is not None and not force:
                refuse_losing_totals(output, data, table)
    for usual, given in zip(scorer.usual_names, scorer.added_names, strict=True):
        if usual != given:
            tell(f"Note: the input has a column {quoted(usual)}, so the new one is {quoted(given)}.")
    if not served.model.exact:
        tell("Note: this version finds neighbours by hashing, so its answers are not exact.")
    tell(*run.remarks())
    done = f"Scored {counted(run.rows)}" if output is None else f"Wrote {counted(run.rows)} to {output}"
    tell(f"{done}, with version {served.version} of {served.name}. Its digest is {served.digest}.")
