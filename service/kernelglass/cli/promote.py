"""`kernelglass promote`."""

import click

from kernelglass.cli.flags import client_of, server_flag, setting_flags, settings_from
from kernelglass.cli.render.text import printable


@click.command()
@click.argument("name")
@click.argument("version", type=click.IntRange(0))
@click.option("--force", is_flag=True, help="Promote it even if its features or classes differ from the default's.")
@server_flag
@setting_flags("models", "cache_dir", "compile_seconds", "compile_memory_bytes", demo=False)
def promote(name: str, version: int, force: bool, server: str | None, **flags: str | None) -> None:
    """Make a version the model's default. To roll back, promote an earlier one."""
    if server is None:
        settings = settings_from(flags, demo=False)
        from kernelglass.registry import Registry
        from kernelglass.service.rollout import Rollout

        reply = Rollout(Registry(settings), settings).promote(name, version, force)
    else:
        with client_of(server, flags) as client:
            reply = client.promote(name, version, force=force)
    before = "" if reply["previous"] in (version, None) else f" It was version {reply['previous']}."
    click.echo(printable(f"The default of {reply['name']} is version {reply['default_version']}.{before}"))
