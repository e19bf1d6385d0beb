"""Deletes the records that are older than their model's `keep_days`. Its thread also keeps `Hiding` up to date."""

import logging
import threading
import time
from collections.abc import Callable
from contextvars import Context
from datetime import UTC, datetime, timedelta

from kernelglass.core.settings import Settings
from kernelglass.errors import KernelglassError
from kernelglass.registry import Registry
from kernelglass.service.hiding import Hiding
from kernelglass.service.recording import Recorder

STEADY_SECONDS = 30  # A half-copied file may say 3 for 365, and a deletion cannot be taken back.
_LOOK_SECONDS = 1
_log = logging.getLogger(__name__)


class Expiry:
    def __init__(
        self, registry: Registry, recorder: Recorder, settings: Settings, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self._registry, self._recorder, self._clock = registry, recorder, clock
        self._first_seen: dict[tuple[str, int], float] = {}  # by model and days
        self._hiding = Hiding(registry, recorder, settings)
        self._started = threading.Lock()

    def start(self) -> None:
        """Call it after a fork. Only the first call does anything."""
        if self._started.acquire(blocking=False):
            threading.Thread(target=Context().run, args=[self._run], name="kernelglass-expiry", daemon=True).start()

    def step(self) -> int:
        """Delete a few records of each model, and say how many."""
        self._hiding.step()
        now = self._clock()
        self._first_seen = {rule: self._first_seen.get(rule, now) for rule in self._rules()}
        return sum(
            self._recorder.store.delete_before(name, datetime.now(UTC) - timedelta(days=days))
            for (name, days), since in self._first_seen.items()
            if now - since >= STEADY_SECONDS
        )

    def _rules(self) -> list[tuple[str, int]]:
        """A settings file that was refused may have been meant to keep more."""
        return [
            (name, model.settings.keep_days)
            for name, model in self._registry.snapshot.models.items()
            if model.settings.keep_days and not model.doubts and not model.default.error
        ]

    def _run(self) -> None:
        is_failing = False
        while True:
            began, deleted = time.monotonic(), 0
            try:
                deleted = self.step()
                is_failing = False
            except (KernelglassError, OSError) as error:
                if not is_failing:
                    _log.warning("The records cannot be looked after for now. %s", error)
                is_failing = True
            # Between steps, new records have the database for most of the time.
            time.sleep(3 * (time.monotonic() - began) if deleted else _LOOK_SECONDS)
