"""`kernelglass serve`."""

import os

import click

from kernelglass.cli.flags import setting_flags, settings_from
from kernelglass.settings import OPTIONS

_THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")


@click.command()
@setting_flags(*OPTIONS)
def serve(demo: bool, **flags: str | None) -> None:
    """Serve the models in a folder over HTTP.

    Each flag but --demo is also a variable: --max-body-bytes is KERNELGLASS_MAX_BODY_BYTES.
    """
    settings = settings_from(flags, demo)
    # The workers already fill the cores. BLAS reads these once, when NumPy loads, hence the late import.
    for variable in _THREAD_VARIABLES:
        os.environ.setdefault(variable, "1")
    from kernelglass.web.server import run_server

    run_server(settings)
