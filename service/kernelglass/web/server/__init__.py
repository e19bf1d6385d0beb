"""gunicorn, embedded. The parent binds and imports, and starts no thread; each forked worker watches the registry."""

import errno
import logging
import os
import socket
import sys
import time
from typing import Any

from flask import Flask
from gunicorn.app.base import BaseApplication
from joblib import cpu_count

from kernelglass.core.context import CONNECTION_KEY
from kernelglass.core.settings import Settings
from kernelglass.errors import SettingsError
from kernelglass.registry import Registry
from kernelglass.service.inference import Inference
from kernelglass.web.access import check_exposure
from kernelglass.web.app import build_app
from kernelglass.web.monitoring import RequestLog
from kernelglass.web.server.memory import IdleTrimmer
from kernelglass.web.server.worker import Worker

_WARM_UP_SECONDS = 2.0
_log = logging.getLogger(__name__)


def run_server(settings: Settings) -> None:
    """Serve until SIGTERM, which lets the requests in flight finish, or SIGINT."""
    # Every worker reports on its own models, so each line names its process.
    logging.basicConfig(format="%(asctime)s [%(process)d] %(levelname)s %(message)s")
    logging.getLogger("kernelglass").setLevel(logging.INFO)
    family, address = _resolve(settings.host, settings.port)
    warning = check_exposure(address[0], settings)
    _Server(settings, _listen(family, address), warning).run()


def _resolve(host: str, port: int) -> tuple[socket.AddressFamily, tuple[Any, ...]]:
    try:
        found = socket.getaddrinfo(host.strip("[]"), port, type=socket.SOCK_STREAM)
    except (socket.gaierror, UnicodeError):
        raise SettingsError(f'"{host}" is not a known address. Give --host one such as 127.0.0.1.') from None
    family, _, _, _, address = min(found, key=lambda entry: entry[0] != socket.AF_INET)
    return family, address


def _listen(family: socket.AddressFamily, address: tuple[Any, ...]) -> socket.socket:
    # Bound here because gunicorn would retry for five seconds and then log a dozen lines.
    host, port = address[:2]
    try:
        return socket.create_server(address, family=family, backlog=2048)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise SettingsError(
                f"Port {port} on {host} is in use. Stop the program that has it, or choose another with --port."
            ) from None
        reason = os.strerror(error.errno) if error.errno else error
        raise SettingsError(f"Cannot listen on {host}, port {port}: {reason}. Check --host and --port.") from None


class _Server(BaseApplication):
    def __init__(self, settings: Settings, listener: socket.socket, warning: str | None) -> None:
        self.settings = settings
        self.trimmer = IdleTrimmer()
        self._registry = Registry(settings)
        self._inference = Inference(self._registry, settings)
        host, port = listener.getsockname()[:2]
        self._warning = warning
        self._url = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
        self._descriptor = listener.detach()  # gunicorn owns it from here.
        super().__init__()

    def load_config(self) -> None:
        options = {
            "bind": f"fd://{self._descriptor}",
            "workers": self.settings.workers or cpu_count(),  # joblib's count honours affinity and cgroup quotas.
            "worker_class": Worker,
            "sendfile": False,  # It would bypass ClientSocket, which cuts off slow clients.
            "limit_request_line": 0,  # refusals.py has this limit and the next, and ClientSocket bounds them both.
            "limit_request_field_size": 2**16,
            "forwarder_headers": "",  # or a SCRIPT_NAME header from this machine would move every route
            # A call that holds the GIL, such as parsing a large body on a throttled CPU, stops the heartbeat.
            "timeout": max(120, 2 * self.settings.deadline_seconds),
            "graceful_timeout": self.settings.deadline_seconds + 5,  # so that each request in flight gets its reply
            "keepalive": 75,  # Longer than proxies keep an idle connection, so that they close it and not we.
            "preload_app": True,
            "control_socket_disable": True,
            # A heartbeat file on a container's disk can stall, and the worker is then killed.
            "worker_tmp_dir": "/dev/shm" if os.access("/dev/shm", os.W_OK) else None,
            "loglevel": "warning",
            "when_ready": self._announce,
            "post_worker_init": self._start_worker,
            "post_request": self._after_request,
            "worker_exit": self._stop_worker,
        }
        for name, value in options.items():
            self.cfg.set(name, value)

    def load(self) -> Flask:
        # Started with no standard output, the process may since have given its descriptor to a socket.
        log = RequestLog(sys.stdout.fileno()) if self.settings.request_log and sys.stdout else None
        return build_app(self._inference, self.settings, log)

    def _announce(self, arbiter: Any) -> None:
        _log.info("Serving %s at %s (try %s/docs)", self.settings.models, self._url, self._url)
        if self._warning:
            _log.warning(self._warning)

    def _start_worker(self, worker: Any) -> None:
        self._registry.start()
        self._inference.expiry.start()
        # Mapping cached models takes a moment. Wait for it, or a replaced worker would answer 503 beside ready ones.
        deadline = time.monotonic() + _WARM_UP_SECONDS
        while worker.alive and not self._inference.ready and time.monotonic() < deadline:
            time.sleep(0.01)

    def _after_request(self, worker: Any, request: Any, environ: Any, response: Any) -> None:
        if CONNECTION_KEY in environ:
            environ[CONNECTION_KEY].finish()
        if request.method == "POST":  # health checks must not keep a worker from counting as idle
            self.trimmer.note_work()

    def _stop_worker(self, arbiter: Any, worker: Any) -> None:
        self._registry.stop()
