"""`kernelglass serve`."""

import gc
import os

import click

from kernelglass.cli.flags import setting_flags, settings_from, use_one_blas_thread
from kernelglass.core.settings import FLAGS, variable_of


@click.command()
@setting_flags(*FLAGS)
def serve(demo: bool, **flags: str | None) -> None:
    """Serve the models in a folder over HTTP.

    Each flag but --demo is also a variable: --max-body-bytes is KERNELGLASS_MAX_BODY_BYTES.
    API keys come from KERNELGLASS_API_KEYS, separated by commas, or from --api-keys-file.
    """
    settings = settings_from(flags, demo)
    os.environ.pop(variable_of("api_keys"), None)  # The processes that read model files have no use for them.
    use_one_blas_thread()
    # What is imported stays for good. Collecting among it slows the start, and makes each worker copy its pages.
    gc.disable()
    from kernelglass.web.server import run_server

    gc.freeze()
    gc.enable()
    run_server(settings)
