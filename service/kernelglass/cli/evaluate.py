"""`kernelglass evaluate`."""

import json
import shutil
from contextlib import nullcontext
from dataclasses import replace
from datetime import datetime
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

import click

from kernelglass.cli.flags import (
    PathParamType,
    client_of,
    cost_flag,
    encoding_flag,
    force_flag,
    open_model,
    server_flag,
    setting_flags,
    settings_from,
)
from kernelglass.cli.record_sources import count_for_progress, open_records, period_flags, with_progress
from kernelglass.cli.render.text import tell
from kernelglass.core.paths import local_path
from kernelglass.core.progress import showing_progress
from kernelglass.errors import SettingsError

if TYPE_CHECKING:
    from kernelglass.registry import Served

_FILE = PathParamType(dir_okay=False, readable=False, allow_dash=True)


@click.command()
@click.argument("name")
@click.argument("data", type=_FILE, required=False)
@click.option("--target", metavar="COL", help="The column of true answers. Without it, quality is left out.")
@click.option("--version", type=click.IntRange(0), metavar="N", help="Default: the one a server would use.")
@click.option("--against", metavar="VERSION|PATH", help="Another version, or a model's file or folder, to compare.")
@click.option("--by", metavar="COL", help="Also give the results for each value of this column.")
@cost_flag("Judge by what a wrong answer costs for a row of CLASS. Other classes cost 1. Default: as in training.")
@click.option("--reference", type=_FILE, help="Measure drift from these rows. Default: the model's training rows.")
@click.option("--json", "as_json", is_flag=True, help="Print the report as JSON.")
@click.option("-o", "--output", type=_FILE, metavar="REPORT.html", help="Also write it as one page with plots.")
@click.option("--records", "on_records", is_flag=True, help="Use the model's records and their outcomes, not DATA.")
@period_flags
@click.option("--changed", type=_FILE, metavar="FILE", help="With --against: list the changed records as CSV.")
@server_flag
@force_flag
@encoding_flag
@setting_flags("models", "database", "cache_dir", "compile_seconds", "compile_memory_bytes")
def evaluate(
    name: str,
    data: Path | None,
    target: str | None,
    version: int | None,
    against: str | None,
    by: str | None,
    cost: dict[str, float] | None,
    reference: Path | None,
    as_json: bool,
    output: Path | None,
    on_records: bool,
    since: datetime | None,
    until: datetime | None,
    changed: Path | None,
    server: str | None,
    force: bool,
    demo: bool,
    **flags: str | None,
) -> None:
    """Look at a model on a data file, or on its records, before a rollout.

    Gives its quality, whether it beats another model, which features matter, how far they have drifted, and the
    training examples that weigh most or look mislabelled. DATA may be - for a pipe.
    """
    if output is not None and output.suffix.lower() not in (".html", ".htm"):
        raise click.UsageError("-o writes a web page. Give it a name that ends in .html, or redirect --json to a file.")
    if on_records == (data is not None):
        raise click.UsageError("Give either DATA, a file of rows, or --records.")
    if on_records and target is not None:
        raise click.UsageError("The outcomes of records are their true answers. Leave --target out.")
    if not on_records and (since or until or changed or server):
        raise click.UsageError("--since, --until, --changed and --server go with --records.")
    if changed is not None and (against is None or str(changed) == "-"):
        raise click.UsageError("--changed needs --against, the version to compare with, and the name of a file.")
    if not find_spec("sklearn"):
        raise click.ClickException(
            'Evaluating needs scikit-learn. In the project\'s folder, run: pip install ".[train]"'
        )
    served = _open_version(name, version, demo, server, flags)
    from kernelglass.cli.render.evaluation import report_lines
    from kernelglass.drawing.page import page
    from kernelglass.offline.evaluation.run import Question, evaluate_file, evaluate_records
    from kernelglass.offline.evaluation.views.outline import outline
    from kernelglass.offline.records.export import open_changes
    from kernelglass.offline.scoring.earlier_output import holds_report
    from kernelglass.offline.scoring.output_file import open_output
    from kernelglass.registry import open_path

    other = None
    if against is not None and against.isdecimal():
        other = _open_version(name, int(against), demo, server, flags)
    elif against is not None:
        other = open_path(local_path(against, "--against"))
    # The page's file is opened first, so that a wrong path does not waste a long run.
    page_file = nullcontext() if output is None else open_output(output, holds_report, force)
    with page_file as write, showing_progress():
        question = Question(served, target, by, other, reference, cost)
        if data is not None:
            report = evaluate_file(question, data)
        else:
            local_flags = flags if server is None else {"database": flags["database"]}
            with (
                open_records(name, server, local_flags, redacting=False) as source,
                open_changes(changed, force) as write_changes,
            ):
                total = count_for_progress(source, name, since, until)
                records = with_progress(source.records(name, since=since, until=until), total)
                report = evaluate_records(question, records, write_changes)
        if write:
            write(page(outline(report)))
    if as_json:
        click.echo(json.dumps(report, indent=2))
        tell(*report["remarks"])
    else:
        click.echo("\n".join(report_lines(outline(report), shutil.get_terminal_size().columns)), nl=False)
    if output is not None:
        tell(f"Wrote {output}.")
    if changed is not None:
        tell(f"Wrote {changed}.")


def _open_version(
    name: str, version: int | None, demo: bool, server: str | None, flags: dict[str, str | None]
) -> "Served":
    """With a server, numbers are the server's, and the local folder must hold the same model under some number."""
    if server is None:
        return open_model(name, version, demo, flags)[0]
    with client_of(server, {}) as client:
        card = client.card(name, version=version)
    settings = settings_from(flags, demo)
    from kernelglass.registry import Registry

    registry = Registry(settings).refresh(only=name)
    local = registry.snapshot.models.get(name)
    for number, state in local.versions.items() if local else ():
        if state.digest == card["digest"]:
            return replace(registry.resolve(name, number), version=card["version"])
    raise SettingsError(
        f'Evaluating runs the model here, and "{settings.models}" has no copy of the server\'s version '
        f"{card['version']} of {name}. Copy it there, or name the folder that has it with --models."
    )
