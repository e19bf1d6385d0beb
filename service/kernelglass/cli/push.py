"""`kernelglass push`."""

from pathlib import Path
from typing import Any

import click

from kernelglass.cli.flags import PathParamType, client_of, server_flag, setting_flags
from kernelglass.cli.render.text import printable
from kernelglass.core.settings import Settings, load_settings

_CHUNK_BYTES = 2**20


@click.command()
@click.argument("path", type=PathParamType(exists=True))
@click.option("--name", required=True, metavar="NAME", help="The model that gains a version.")
@click.option("--without-settings", is_flag=True, help="Push although settings that hide data stay behind.")
@server_flag
@setting_flags("models", "cache_dir", "compile_seconds", "compile_memory_bytes", "max_upload_bytes", demo=False)
def push(path: Path, name: str, without_settings: bool, server: str | None, **flags: str | None) -> None:
    """Add a model file or a version's folder as a version that waits to be promoted.

    A model's first version is its default at once. Pushing the same model again adds nothing.
    """
    if server is None:
        reply = _push_locally(name, path, load_settings(flags), without_settings)
    else:
        with client_of(server, flags) as client:
            reply = client.push(name, path, without_settings=without_settings)
    state = "It is the default." if reply["default"] else "It answers only by its number until you promote it."
    click.echo(printable(f"{reply['name']} has this model as version {reply['version']}. {state}"))


def _push_locally(name: str, path: Path, settings: Settings, without_settings: bool) -> dict[str, Any]:
    from kernelglass.registry import Registry
    from kernelglass.registry.packing import packed
    from kernelglass.service.rollout import Rollout

    with packed(path, without_settings=without_settings) as package:
        chunks = iter(lambda: package.content.read(_CHUNK_BYTES), b"")
        reply, _ = Rollout(Registry(settings), settings).push(name, chunks, package.filename)
    return reply
