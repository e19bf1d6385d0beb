"""To be deleted once the worker puts a `Connection` (core/context.py) under `CONNECTION_KEY` in place of three keys."""

from typing import Any

from kernelglass.core.context import Connection

GONE_KEY = "kernelglass.client_has_gone"


def connection_of(environ: dict[str, Any]) -> Connection:
    connection = Connection()
    for name, key in (("client_has_gone", "client_has_gone"), ("reserve_body", "reserve"), ("after_reply",) * 2):
        if f"kernelglass.{key}" in environ:
            setattr(connection, name, environ[f"kernelglass.{key}"])
    return connection
