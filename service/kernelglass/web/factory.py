"""`kernelglass.create_app`: the app for a server that is not ours, which tells it neither its address nor of forks."""

import logging
import sys
import time
from typing import Any

from flask import Flask, request

from kernelglass.core.settings import settings_from_keywords, unknown_variables
from kernelglass.errors import SettingsError
from kernelglass.registry import Registry
from kernelglass.service.inference import Inference
from kernelglass.web.access import check_exposure, is_meant_for_others, refuse_other_machines
from kernelglass.web.app import build_app
from kernelglass.web.monitoring import RequestLog
from kernelglass.web.monitoring.totals import SharedTotals

_FIRST_LOAD_SECONDS = 20.0  # gunicorn kills a worker that is busy for 30
_PAUSE_SECONDS = 0.02
_LIVENESS = ("/health/live", "/v2/health/live")
_log = logging.getLogger(__name__)


def create_app(**settings: Any) -> Flask:
    """The server as a Flask app.

    It starts nothing until its first request, so it may be made before a fork. That request waits for the models.
    Without `api_keys`, `api_keys_file` or `open=True`, it answers only requests from this machine.

    Args:
        **settings: The settings of `kernelglass serve`, such as `models="models"`. They win over the environment.
    """
    chosen = settings_from_keywords(settings)
    if not chosen.models.is_dir():
        raise SettingsError(f'The models folder "{chosen.models}" does not exist. Create it, or give models=FOLDER.')
    for variable in unknown_variables():
        _log.warning("%s is not a setting and has no effect.", variable)
    warning = check_exposure("127.0.0.1", chosen)
    if warning:
        _log.warning(warning)

    registry = Registry(chosen)
    registry.start()
    log = RequestLog(sys.__stdout__.fileno()) if chosen.request_log and sys.__stdout__ else None
    totals = SharedTotals(lambda: registry.shared_folder() / "metrics")
    inference = Inference(registry, chosen)
    app = build_app(inference, chosen, log, totals)
    if not is_meant_for_others(chosen):
        app.before_request(refuse_other_machines)
    app.before_request(_FirstLoad(registry).wait)
    app.before_request(inference.expiry.start)
    return app


class _FirstLoad:
    """Holds a process's first requests until the server is ready, or has nothing left to load."""

    def __init__(self, registry: Registry) -> None:
        self._registry = registry
        self._give_up_at: float | None = None
        self._is_over = False

    def wait(self) -> None:
        if self._is_over or request.path in _LIVENESS:
            return
        self._give_up_at = self._give_up_at or time.monotonic() + _FIRST_LOAD_SECONDS
        while self._is_loading() and time.monotonic() < self._give_up_at:
            time.sleep(_PAUSE_SECONDS)
        self._is_over = True

    def _is_loading(self) -> bool:
        snapshot = self._registry.snapshot
        if snapshot.ready:
            return False
        return any(version["state"] == "loading" for model in snapshot.listing() for version in model["versions"])
