"""`kernelglass explain`."""

import shutil
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from kernelglass.cli.flags import (
    PathParamType,
    among_flag,
    check_rows_named,
    file_flags,
    filtered_by,
    naming_liked_rows,
    open_model,
)
from kernelglass.cli.render.text import tell
from kernelglass.errors import InvalidInputError

if TYPE_CHECKING:
    from kernelglass.registry import Served
    from kernelglass.results.views.view import Record
    from kernelglass.service.inference import ExplainOptions


@click.command()
@click.option("--json", "as_json", is_flag=True, help="Write JSON Lines: one object for each row.")
@click.option("--lines", metavar="LIST", help="Only the rows on these lines of the file, such as 2,5-9,100-.")
@click.option("--where", metavar="COL=VALUE", multiple=True, help="Only the rows with this value. May be repeated.")
@click.option("--top", metavar="N|all", help="The terms to list on each side, or rows to show. Default: 5.")
@click.option("--rivals", metavar="N|all", help="The other classes to compare with. Default: 3.")
@click.option("--k", type=click.IntRange(1), metavar="K", help="Search: the neighbours to find. Default: the model's.")
@click.option("--include", metavar="NAMES", multiple=True, help="Parts to add, or none. Default: features.")
@click.option("--baseline", type=PathParamType(dir_okay=False), help="Attributions: rows to compare with.")
@click.option("--target", metavar="CLASS", help="Counterfactual: the class to reach. Default: any other.")
@click.option("--immutable", metavar="FEATURE", multiple=True, help="Counterfactual: keep this. May be repeated.")
@click.option("--bounds", metavar="FEATURE=LOW:HIGH", multiple=True, help="Counterfactual: limits. May be repeated.")
@click.option("--direction", metavar="FEATURE=up|down", multiple=True, help="Counterfactual: one way. May be repeated.")
@click.option("--allowed", metavar="FEATURE=CATEGORY", multiple=True, help="Counterfactual: a choice. May be repeated.")
@click.option("--margin", type=float, metavar="M", help="Counterfactual: how far past the boundary. Default: 0.")
@click.option("--show", metavar="FEATURES", multiple=True, help="Features for the tables. Default: the first 12.")
@among_flag
@file_flags
def explain(
    name: str,
    data: Path | None,
    like: tuple[str, ...],
    output: Path | None,
    force: bool,
    version: int | None,
    keep_going: bool,
    demo: bool,
    as_json: bool,
    lines: str | None,
    where: tuple[str, ...],
    top: str | None,
    rivals: str | None,
    k: int | None,
    include: tuple[str, ...],
    baseline: Path | None,
    target: str | None,
    immutable: tuple[str, ...],
    bounds: tuple[str, ...],
    direction: tuple[str, ...],
    allowed: tuple[str, ...],
    margin: float | None,
    show: tuple[str, ...],
    among: tuple[str, ...],
    **flags: str | None,
) -> None:
    """Explain the rows of a data file, without a server.

    Prints each row's ledger, sum, path or neighbours. DATA may be - for a pipe.
    With --like, each stored row is left out of its own answer.
    """
    check_rows_named(data, like, lines=lines, where=where, keep_going=keep_going)
    if show and as_json:
        raise click.UsageError("--show chooses columns of the tables, and --json has every feature. Give one of them.")
    whole, workers = open_model(name, version, demo, flags)
    served = filtered_by(whole, among)
    from kernelglass.cli.render.explanation import describe_row, features_to_show
    from kernelglass.client.structures import labels_of
    from kernelglass.offline.scoring.earlier_output import holds_explanations
    from kernelglass.offline.scoring.explaining import Explainer, rows_at_a_time
    from kernelglass.offline.scoring.in_order import map_on_cores
    from kernelglass.offline.scoring.output_file import open_output
    from kernelglass.offline.scoring.run import Run, open_data, scoring_progress
    from kernelglass.offline.scoring.selection import Selection
    from kernelglass.results.views.view import View
    from kernelglass.service.inference import card
    from kernelglass.tables.chunks import chunked
    from kernelglass.tables.for_model import read_whole

    model = served.model
    options = _options(top=top, rivals=rivals, include=_names(include), k=k)
    if baseline is not None:
        with open_data(baseline, model) as (table, reader):
            options = replace(options, baseline=read_whole(table, reader).instances)
    if target is not None or immutable or bounds or direction or allowed or margin is not None:
        rules = {
            "target": target,
            "immutable": immutable,
            "bounds": dict(map(_bound, bounds)),
            "directions": _directions(direction),
            "allowed": _allowed(allowed, model.feature_names),
            "margin": margin,
        }
        options = replace(options, counterfactual=_options(counterfactual=rules).counterfactual)
    terms = () if as_json else card(served).get("terms", ())
    width = shutil.get_terminal_size((120, 0)).columns
    first_type = model.features[0].type
    view = View(*features_to_show(model, show), width, first_type=first_type, labels_of=labels_of, terms=terms)
    render = None if as_json else partial(describe_row, view=view)
    if data is None:
        with open_output(output, holds_explanations, force) as write, naming_liked_rows(like):
            write(_of_stored_rows(whole, served, like, options, render))
        return
    with open_data(data, model) as (table, reader):
        selection = Selection(table, lines, where)
        chunks = chunked(selection, rows_at_a_time(model, options))
        run = Run(table, reader, keep_going)
        with (
            open_output(output, holds_explanations, force) as write,
            scoring_progress(output),
        ):
            explainer = Explainer(served, reader, options, render, with_ids=table.dialect.format == "fasta")
            run.write(map_on_cores(explainer, chunks, workers), write)
    tell(*run.remarks())
    if unmet := selection.unmet():
        tell(f"Warning: no row was found for {unmet}.")


def _of_stored_rows(
    whole: "Served",
    served: "Served",
    ids: Sequence[str],
    options: "ExplainOptions",
    render: Callable[["Record", "Record"], str] | None,
) -> str:
    """The rows are those of the `whole` model, and need not pass the filter that `served` is under."""
    from kernelglass.core.caller import OWNER
    from kernelglass.offline.scoring.explaining import json_line, records_of
    from kernelglass.service import inference, like

    rows = like.stored_rows(whole, OWNER, ids)
    found = records_of(inference.explain(served, rows, options))
    records = [{"like": own, **record} for own, record in zip(ids, found, strict=True)]
    if render is None:
        return "".join(map(json_line, records))
    return "".join(map(render, records, like.values_of(whole.model, rows, inference.hidden_features(whole))))


def _options(**given: Any) -> "ExplainOptions":
    from kernelglass.explain.schemas import explain_options

    try:
        return explain_options(**given)
    except InvalidInputError as error:
        if error.errors[0].feature == "counterfactual":  # which several flags make up
            raise
        raise InvalidInputError(f"--{error.errors[0].feature}: {error.errors[0].message}") from None


def _bound(text: str) -> tuple[str, list[float | None]]:
    name, _, ends = text.rpartition("=")
    try:
        low, high = (float(end) if end.strip() else None for end in ends.split(":"))
    except ValueError:
        raise click.UsageError(
            f"--bounds: expected FEATURE=LOW:HIGH, such as age=18:65 or age=18:, got {text!r}."
        ) from None
    return name, [low, high]


def _directions(texts: Sequence[str]) -> dict[str, str]:
    ways: dict[str, str] = {}
    for text in texts:
        name, _, way = text.rpartition("=")
        if not name or ways.setdefault(name, way) != way:
            raise click.UsageError(f"--direction: expected FEATURE=up or FEATURE=down, once a feature, got {text!r}.")
    return ways


def _allowed(texts: Sequence[str], features: Sequence[str]) -> dict[str, list[str]]:
    """Both a feature and a category may have = in them, as in `savings=>= 1000`."""
    categories: dict[str, list[str]] = {}
    for text in texts:
        if "=" not in text:
            raise click.UsageError(f"--allowed: expected FEATURE=CATEGORY, such as housing=rent, got {text!r}.")
        name = max((each for each in features if text.startswith(f"{each}=")), key=len, default=text.partition("=")[0])
        categories.setdefault(name, []).append(text[len(name) + 1 :])
    return categories


def _names(lists: Sequence[str]) -> list[str] | None:
    names = [name.strip() for text in lists for name in text.split(",")]
    return [name for name in names if name not in ("", "none")] if lists else None
