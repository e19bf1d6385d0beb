"""`kernelglass evaluate`."""

import json
import shutil
from contextlib import nullcontext
from importlib.util import find_spec
from pathlib import Path

import click

from kernelglass.cli.flags import PathParamType, encoding_flag, force_flag, open_model, setting_flags
from kernelglass.cli.render.text import tell
from kernelglass.core.paths import local_path

_FILE = PathParamType(dir_okay=False, readable=False, allow_dash=True)


@click.command()
@click.argument("name")
@click.argument("data", type=_FILE)
@click.option("--target", metavar="COL", help="The column of true answers. Without it, quality is left out.")
@click.option("--version", type=click.IntRange(0), metavar="N", help="Default: the one a server would use.")
@click.option("--against", metavar="VERSION|PATH", help="Another version, or a model's file or folder, to compare.")
@click.option("--by", metavar="COL", help="Also give the results for each value of this column.")
@click.option("--reference", type=_FILE, help="Measure drift from these rows. Default: the model's training rows.")
@click.option("--json", "as_json", is_flag=True, help="Print the report as JSON.")
@click.option("-o", "--output", type=_FILE, metavar="REPORT.html", help="Also write it as one page with plots.")
@force_flag
@encoding_flag
@setting_flags("models", "cache_dir", "compile_seconds", "compile_memory_bytes")
def evaluate(
    name: str,
    data: Path,
    target: str | None,
    version: int | None,
    against: str | None,
    by: str | None,
    reference: Path | None,
    as_json: bool,
    output: Path | None,
    force: bool,
    demo: bool,
    **flags: str | None,
) -> None:
    """Look at a model on a data file before a rollout.

    Gives its quality, what changes against another model, which features matter, how far they have drifted, and the
    training examples that weigh most or look mislabelled. DATA may be - for a pipe.
    """
    if output is not None and output.suffix.lower() not in (".html", ".htm"):
        raise click.UsageError("-o writes a web page. Give it a name that ends in .html, or redirect --json to a file.")
    if not find_spec("sklearn"):
        raise click.ClickException(
            'Evaluating needs scikit-learn. In the project\'s folder, run: pip install ".[train]"'
        )
    served, _ = open_model(name, version, demo, flags)
    from kernelglass.cli.render.evaluation import report_lines
    from kernelglass.cli.render.progress import staged_progress
    from kernelglass.offline.evaluation.run import Question, evaluate_file
    from kernelglass.offline.evaluation.views.outline import outline
    from kernelglass.offline.evaluation.views.page import page
    from kernelglass.offline.scoring.earlier_output import holds_report
    from kernelglass.offline.scoring.output_file import open_output
    from kernelglass.registry import open_path

    other = None
    if against is not None and against.isdecimal():
        other, _ = open_model(name, int(against), demo, flags)
    elif against is not None:
        other = open_path(local_path(against, "--against"))
    # The page's file is opened first, so that a wrong path does not waste a long run.
    page_file = nullcontext() if output is None else open_output(output, holds_report, force)
    with page_file as write, staged_progress(True) as progress:
        report = evaluate_file(Question(served, data, target, by, other, reference), progress)
        if write:
            write(page(outline(report)))
    if as_json:
        click.echo(json.dumps(report, indent=2))
        tell(*report["remarks"])
    else:
        click.echo("\n".join(report_lines(outline(report), shutil.get_terminal_size().columns)), nl=False)
    if output is not None:
        tell(f"Wrote {output}.")
