"""The process that watches the registry for all the workers of one server. It ends when they are gone."""

import logging
import os
import sys
import time
from contextlib import closing
from pathlib import Path

from kernelglass import __version__
from kernelglass.core.settings import Settings
from kernelglass.registry.compiling.cache import Cache
from kernelglass.registry.snapshot import Snapshot
from kernelglass.registry.state_folder import StateFolder
from kernelglass.registry.watcher import POLL_SECONDS, Request, Watcher

logger = logging.getLogger("kernelglass")

_LINGER_SECONDS = 1.0  # for a worker to replace the last one


class WatcherProcess:
    def __init__(self, folder: StateFolder, watcher: Watcher) -> None:
        self._folder, self._watcher = folder, watcher
        self._requests: dict[Path, Request] = {}
        self._written: Snapshot | None = None

    def run(self) -> None:
        # Held open, it shows whether the folder has been removed, even if a worker has made it anew.
        with self._folder.watcher_lock.open("ab") as lock:
            needed_at = time.monotonic()
            while os.fstat(lock.fileno()).st_nlink and time.monotonic() < needed_at + _LINGER_SECONDS:
                try:
                    self._step()
                except Exception:
                    if os.fstat(lock.fileno()).st_nlink:
                        logger.exception("Watching the registry failed. What is loaded keeps serving.")
                        time.sleep(POLL_SECONDS)
                if self._folder.has_users():
                    needed_at = time.monotonic()

    def close(self) -> None:
        self._watcher.stop()
        self._folder.remove_if_abandoned()

    def _step(self) -> None:
        self._take_requests()
        if self._watcher.step(list(self._requests.values())):
            self._folder.write(self._folder.memory, self._watcher.memory)
        if self._watcher.snapshot is not self._written:
            self._folder.write(self._folder.snapshot, self._watcher.snapshot)
            self._written = self._watcher.snapshot
        for file, request in list(self._requests.items()):
            if self._watcher.has_fulfilled(request):
                file.unlink(missing_ok=True)
                del self._requests[file]
        self._watcher.rest()

    def _take_requests(self) -> None:
        for file in self._folder.path.glob("request-*"):
            if file not in self._requests and (request := self._folder.read(file)):
                self._watcher.begin(request)
                self._requests[file] = request


def main() -> None:
    logging.basicConfig(format="%(asctime)s [%(process)d] %(levelname)s %(message)s")
    logger.setLevel(logging.INFO)
    version, state, models, cache, seconds, memory_bytes = sys.argv[1:]
    if version != __version__:
        sys.exit("kernelglass was upgraded while running. Restart the server.")
    folder = StateFolder(Path(state))
    if not folder.has_users():  # the server has ended already
        return
    settings = Settings(models=Path(models), compile_seconds=int(seconds), compile_memory_bytes=int(memory_bytes))
    watcher = Watcher(settings, Cache(Path(cache)), time.monotonic, folder.read(folder.memory))
    with closing(WatcherProcess(folder, watcher)) as process:
        process.run()


if __name__ == "__main__":
    main()
