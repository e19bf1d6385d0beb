"""Tells cheaply whether anything in the registry folder has changed. It polls: network mounts send no events."""

import os
import time
from collections import deque
from contextlib import suppress
from pathlib import Path

_DEEPEST = 5  # a piece may lie two folders below NAME/NUMBER/
_SECONDS_A_ROUND = 0.003  # of processor time; a large registry takes several calls to go round

Signature = tuple[int, int, int, int, int] | None


class Sentinel:
    """Make it just before a look at the folder, so that it notices whatever that look misses."""

    def __init__(self, root: Path) -> None:
        self._urgent = {str(root): _signature(str(root))}  # the folder itself and the settings files
        self._folders: deque[tuple[str, Signature]] = deque()
        self._files: deque[tuple[str, Signature]] = deque()
        self._note(str(root), depth=1)

    def sees_change(self) -> bool:
        if any(_signature(path) != seen for path, seen in self._urgent.items()):
            return True
        return _next_have_changed(self._folders) or _next_have_changed(self._files)

    def _note(self, folder: str, depth: int) -> None:
        with suppress(OSError), os.scandir(folder) as entries:
            for entry in entries:
                if entry.name.startswith("."):
                    continue
                signature = _signature(entry.path)
                if os.path.isdir(entry):
                    self._folders.append((entry.path, signature))
                    if depth < _DEEPEST:
                        self._note(entry.path, depth + 1)
                elif entry.name.lower().endswith(".toml"):
                    self._urgent[entry.path] = signature
                else:
                    self._files.append((entry.path, signature))


def _next_have_changed(queue: deque[tuple[str, Signature]]) -> bool:
    """Check as many as there is time for, going on from where the last call stopped."""
    deadline = time.process_time() + _SECONDS_A_ROUND
    for count in range(1, len(queue) + 1):
        path, seen = queue[0]
        if _signature(path) != seen:
            return True
        queue.rotate(-1)
        if count % 50 == 0 and time.process_time() > deadline:
            break
    return False


def _signature(path: str) -> Signature:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
