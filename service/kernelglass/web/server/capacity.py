"""What the connections of one worker share."""

import math
import resource
from contextlib import suppress

from gevent.threadpool import ThreadPool

from kernelglass.core.settings import Settings
from kernelglass.service.budgets.body_budget import BodyBudget
from kernelglass.service.budgets.memory_budget import MemoryBudget

_MOST_CONNECTIONS = 1000
_DESCRIPTORS = 16_384
_SHARED_MEMORY = 128 * 2**20
_IDLE_THREAD_SECONDS = 10


class Capacity:
    def __init__(self, settings: Settings) -> None:
        self.connections = min(_MOST_CONNECTIONS, _raise_limit_on_open_files() // 2)  # the other half is for models
        self.lacked_connections_at = -math.inf
        self.in_step = 0  # requests that wait for others to catch up
        self.stall_seconds = settings.stall_seconds
        self.bodies = BodyBudget(settings.max_body_bytes)
        self.memory = MemoryBudget(max(settings.max_reply_bytes, _SHARED_MEMORY), settings.queue_seconds)
        # Threads start as they are needed. With one for each connection, no request waits for another's.
        self.threads = ThreadPool(self.connections, idle_task_timeout=_IDLE_THREAD_SECONDS)


def _raise_limit_on_open_files() -> int:
    """It is often 1,024 or 256. Returns the new limit."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = _DESCRIPTORS if hard == resource.RLIM_INFINITY else min(hard, _DESCRIPTORS)
    if soft == resource.RLIM_INFINITY or soft >= wanted:
        return wanted
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
        return wanted
    return soft
