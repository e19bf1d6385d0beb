"""The command line: one module a command. Commands import the engine only when they run, so `--help` is instant."""

from typing import Any

import click

from kernelglass import __version__
from kernelglass.cli.edit import edit
from kernelglass.cli.erase import erase
from kernelglass.cli.evaluate import evaluate
from kernelglass.cli.examples import examples
from kernelglass.cli.explain import explain
from kernelglass.cli.importing import import_model
from kernelglass.cli.key import key
from kernelglass.cli.models import models
from kernelglass.cli.outcomes import outcomes
from kernelglass.cli.predict import predict
from kernelglass.cli.promote import promote
from kernelglass.cli.push import push
from kernelglass.cli.records import records
from kernelglass.cli.render.text import printable
from kernelglass.cli.serve import serve
from kernelglass.cli.train import train
from kernelglass.core.memory import reporting_lack_of_memory
from kernelglass.errors import KernelglassError
from kernelglass.offline.scoring import BatchError


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            with reporting_lack_of_memory():
                return super().invoke(ctx)
        except KernelglassError as error:
            lines = error.args if isinstance(error, BatchError) else [str(error)]
            raise click.ClickException("\n".join(map(printable, lines))) from None


@click.group(
    cls=_Commands,
    commands=[
        serve,
        import_model,
        train,
        predict,
        explain,
        evaluate,
        examples,
        erase,
        models,
        key,
        push,
        promote,
        edit,
        records,
        outcomes,
    ],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(__version__, prog_name="kernelglass")
def main() -> None:
    """Serve SVM, kNN, linear, additive, tree and kernel regression models, with exact explanations."""
