"""`kernelglass serve`."""

import click

from kernelglass.cli.flags import setting_flags, settings_from
from kernelglass.cli.threads import use_one_blas_thread
from kernelglass.settings import OPTIONS


@click.command()
@setting_flags(*OPTIONS)
def serve(demo: bool, **flags: str | None) -> None:
    """Serve the models in a folder over HTTP.

    Each flag but --demo is also a variable: --max-body-bytes is KERNELGLASS_MAX_BODY_BYTES.
    """
    settings = settings_from(flags, demo)
    use_one_blas_thread()
    from kernelglass.web.server import run_server

    run_server(settings)
