"""gunicorn's threaded worker, changed so that a busy connection keeps its thread."""

import select
from typing import Any

from gunicorn.workers.gthread import ThreadWorker

_LINGER_MILLISECONDS = 200


class ConnectionWorker(ThreadWorker):
    """Handing a connection to the poller and back after every request costs more than a small prediction does.

    There is a thread for every connection that is in use, so a slow client holds up no other. Idle ones hold none.
    """

    def handle(self, conn: Any) -> Any:
        waiting = select.poll()
        waiting.register(conn.sock, select.POLLIN)
        while (keep := super().handle(conn)) is True and self.alive and waiting.poll(_LINGER_MILLISECONDS):
            pass
        return keep
