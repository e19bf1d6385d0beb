"""Remembers what gunicorn would work out anew for each request, which comes to a tenth of a small one."""

import time
from functools import lru_cache
from typing import Any

from gunicorn import util
from gunicorn.config import Config
from gunicorn.http.message import Request

_date_at = lru_cache(maxsize=1)(util.http_date)


def take_shortcuts(config: Config) -> None:
    """For a worker's process, whose settings no longer change."""
    # As plain attributes. gunicorn looks up two dozen of them for a request, each through `__getattr__`.
    vars(config).update({name: getattr(config, name) for name in config.settings if not hasattr(Config, name)})
    util.http_date = lambda timestamp=None: _date_at(int(time.time() if timestamp is None else timestamp))


class RememberingRequest(Request):
    """Asks once for each connection whether its client is a trusted proxy."""

    def _peer_is_trusted_proxy(self) -> bool:
        connection: Any = self.unreader.sock
        if connection.from_proxy is None:
            connection.from_proxy = super()._peer_is_trusted_proxy()
        return bool(connection.from_proxy)
