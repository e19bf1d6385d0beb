"""One process of a Dask cluster on loopback: `dask_node.py NOTES HIDDEN [SCHEDULER]`. It cannot open files in HIDDEN.

It writes its address to NOTES/address, and a worker adds a byte to NOTES/tasks for each chunk or trial it starts.
Once NOTES/doomed exists, the worker is killed in the middle of its third further task.
"""

import asyncio
import os
import signal
import sys
from pathlib import Path

import dask
from distributed import Scheduler, Worker

NOTES, HIDDEN = Path(sys.argv[1]), sys.argv[2]
LOOPBACK = {"host": "127.0.0.1", "port": 0, "dashboard": False, "dashboard_address": "127.0.0.1:0"}


def hide(event, arguments):
    opens = event in ("open", "os.scandir", "os.listdir") and isinstance(arguments[0], str | bytes | Path)
    if opens and os.path.abspath(os.fsdecode(arguments[0])).startswith(HIDDEN):
        raise FileNotFoundError(arguments[0])


def watch_tasks():
    from kernelglass.offline.scoring.cluster import _Remote

    call, lives = _Remote.__call__, [1, 2]

    def watched(self, item):
        with (NOTES / "tasks").open("ab") as tasks:
            tasks.write(b".")
        if (NOTES / "doomed").exists():
            lives.pop() if lives else os.kill(os.getpid(), signal.SIGKILL)
        return call(self, item)

    _Remote.__call__ = watched


async def main():
    if scheduler := sys.argv[3:]:
        watch_tasks()
        node = Worker(*scheduler, nthreads=1, memory_limit=0, local_directory=str(NOTES), **LOOPBACK)
    else:
        node = Scheduler(**LOOPBACK)
    async with node:
        (NOTES / "address").write_text(node.address)
        await node.finished()


dask.config.set({"distributed.worker.profile.enabled": False})
sys.addaudithook(hide)
asyncio.run(main())
