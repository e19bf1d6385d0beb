"""A server's API keys. Each worker looks at the keys file for itself, when a request finds its last look too old."""

import logging
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from kernelglass.core.caller import Caller
from kernelglass.core.keys import KEYS_FILE, Keys, cut_short, hash_of, keys_in_file, keys_in_variable, read_keys_file
from kernelglass.core.settings import Settings, variable_of
from kernelglass.errors import SettingsError

_LOOK_SECONDS = 0.5
_RETRY_SECONDS = 0.02  # A file that is rewritten in place is empty for a moment.
_WRITING_SECONDS = 1.0
_log = logging.getLogger(__name__)


class _Look(NamedTuple):
    keys: Keys
    content: bytes | None  # of the file
    good_until: float
    fault: str | None = None


class KeyRing:
    def __init__(self, settings: Settings, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._fixed: Keys = {}
        self._followed: Path | None = None
        self._last_whole = b""  # the file's content when all of it was last accepted
        if settings.api_keys is not None:
            self._fixed = _not_empty(keys_in_variable(settings.api_keys), variable_of("api_keys"))
        self._look = _Look(self._fixed, None, 0.0)
        if settings.api_keys_file is not None:
            content = read_keys_file(settings.api_keys_file)
            self._look = _Look(self._keys_with(content), content, clock() + _LOOK_SECONDS)
            self._last_whole = content
            if settings.api_keys_file.is_file():  # A pipe can be read only once.
                self._followed = settings.api_keys_file.absolute()

    def caller_with(self, key: str) -> Caller | None:
        """Only hashes are compared, so the time that it takes tells nothing of a key."""
        look = self._look
        if self._followed and self._clock() >= look.good_until:
            look = self._look = self._look_again(self._followed, look)
        return look.keys.get(hash_of(key)) if key else None

    def _look_again(self, path: Path, last: _Look) -> _Look:
        now, content = self._clock(), None
        try:
            content = written = read_keys_file(path)
            if content != last.content and _was_just_written(path):
                content = _without_unfinished_line(content, last.content or b"")
            if content == last.content:
                return last._replace(good_until=now + (_RETRY_SECONDS if last.fault else _LOOK_SECONDS))
            _refuse_lost_limits(content, self._last_whole)
            keys = self._keys_with(content)
            if content == written:
                self._last_whole = content
        except SettingsError as error:
            if str(error) != last.fault:
                _log.error("%s Until it is mended, none of its keys is accepted.", error)
            return _Look(self._fixed, content, now + _RETRY_SECONDS, str(error))
        return _Look(keys, content, now + _LOOK_SECONDS)

    def _keys_with(self, content: bytes) -> Keys:
        return self._fixed | _not_empty(keys_in_file(content, self._fixed), KEYS_FILE)


def _without_unfinished_line(content: bytes, before: bytes) -> bytes:
    """A new last line without its end may still lack the options that limit its key."""
    lines, end, last_line = content.rpartition(b"\n")
    return content if last_line in before.splitlines() else lines + end


def _refuse_lost_limits(content: bytes, before: bytes) -> None:
    """However long ago it was written, a file that stops just before a key's known limits is not whole."""
    *lines, last_line = content.split(b"\n")
    if not last_line.strip() or last_line.lstrip().startswith(b"#"):
        return
    lost = [line.removeprefix(last_line) for line in before.splitlines() if line.startswith(last_line)]
    if any(option in rest for rest in lost for option in (b"may=", b"models=", b"where=")):
        raise cut_short(len(lines) + 1)


def _was_just_written(path: Path) -> bool:
    try:
        return abs(time.time() - path.stat().st_mtime) < _WRITING_SECONDS
    except OSError:
        return True


def _not_empty(keys: Keys, source: str) -> Keys:
    if not keys:
        raise SettingsError(f"{source} holds no key. Add one, or leave the setting out to serve without keys.")
    return keys
