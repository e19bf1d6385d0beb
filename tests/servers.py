"""Start a real `kernelglass serve` on a free loopback port."""

import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import requests
from click.testing import CliRunner

from kernelglass.cli import main

PATIENCE_SECONDS = 120


@dataclass
class Server:
    process: subprocess.Popen
    log_file: Path
    session: requests.Session
    url: str = ""

    @property
    def port(self) -> int:
        return int(self.url.rpartition(":")[2])

    @property
    def log(self) -> str:
        return self.log_file.read_text(errors="replace")

    def get(self, path: str, **options) -> requests.Response:
        return self.session.get(self.url + path, timeout=PATIENCE_SECONDS, **options)

    def post(self, path: str, json=None, **options) -> requests.Response:
        return self.session.post(self.url + path, json=json, timeout=PATIENCE_SECONDS, **options)

    def wait_for(self, condition: Callable):
        """The first true result of `condition`. Fails with the log if the server ends or patience runs out."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not (result := condition()):
            assert self.process.poll() is None, f"The server ended:\n{self.log}"
            assert time.monotonic() < deadline, f"Gave up waiting:\n{self.log}"
            time.sleep(0.05)
        return result

    def has_settled(self) -> bool:
        """Whether it is ready and no version is still loading."""
        if not self.get("/health/ready").ok:
            return False
        models = self.get("/models").json()["models"]
        return all(entry["state"] != "loading" for model in models for entry in model["versions"])

    def stop(self) -> int:
        """Send SIGTERM and return the exit status."""
        self.session.close()
        self.process.terminate()
        return self.process.wait(PATIENCE_SECONDS)


def clean_environment(**variables: str) -> dict[str, str]:
    """This process's environment, without the developer's own kernelglass settings."""
    return {name: text for name, text in os.environ.items() if not name.startswith("KERNELGLASS_")} | variables


@contextmanager
def serving(
    models: Path | None,
    *flags: str,
    workers: int = 1,
    wait: bool = True,
    warm: bool = True,
    environment: Mapping[str, str] | None = None,
    **process_options,
) -> Iterator[Server]:
    """A server with a cache of its own. With `wait`, it is handed over once its models have loaded.

    With `warm`, its models are compiled beforehand, unless `--cache-dir` names another cache.
    """
    command = [sys.executable, "-m", "kernelglass", "serve", "--port", "0", "--workers", str(workers), *flags]
    folder = [] if models is None else ["--models", str(models)]
    with tempfile.TemporaryDirectory() as scratch, requests.Session() as session:
        session.trust_env = False  # No proxy stands between a test and loopback.
        variables = clean_environment(**{"KERNELGLASS_CACHE_DIR": f"{scratch}/cache", **(environment or {})})
        if warm and folder and "--cache-dir" not in flags:
            CliRunner().invoke(main, ["models", *folder, "--cache-dir", variables["KERNELGLASS_CACHE_DIR"]])
        if keys := variables.get("KERNELGLASS_API_KEYS"):
            session.headers["Authorization"] = "Bearer " + keys.split(",")[0]
        log_file = Path(scratch, "server.log")
        with log_file.open("wb") as log:
            options = {"stdout": log, "stderr": log} | process_options
            process = subprocess.Popen(command + folder, env=variables, start_new_session=True, **options)
        server = Server(process, log_file, session)
        try:
            server.url = server.wait_for(lambda: re.search(r" at (http://\S+) ", server.log))[1]
            if wait:
                server.wait_for(server.has_settled)
            yield server
        finally:
            try:
                server.stop()
            finally:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
