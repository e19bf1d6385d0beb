"""A real PostgreSQL on loopback. Import both fixtures, `postgres` and `postgres_url`, and mark the test `full`."""

import itertools
import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest

PASSWORD = "not-for-the-log"


def _programs():
    """Debian keeps the server's programs off the path."""
    found = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    if found is None:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("PostgreSQL is not installed")
    return Path(found).resolve().parent


class Postgres:
    def __init__(self, folder):
        self._programs = _programs()
        self._folder = folder
        self._data = folder / "data"
        self._names = (f"records{number}" for number in itertools.count())
        self._account = {}
        if os.geteuid() == 0:  # as whom it refuses to run
            self._account = {"user": "nobody", "group": 65534, "extra_groups": []}
            shutil.chown(folder, "nobody")
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        (folder / "password").write_text(PASSWORD)
        (folder / "password").chmod(0o644)
        login = ["--username=kernelglass", "--pwfile=password", "--auth=scram-sha-256"]
        self._run("initdb", *login, "--encoding=UTF8", "--no-locale", "--no-sync")

    @property
    def is_running(self):
        return (self._data / "postmaster.pid").exists()

    @property
    def pid(self):
        return int((self._data / "postmaster.pid").read_text().split()[0])

    def start(self):
        options = f"-c listen_addresses=127.0.0.1 -c port={self.port} -c unix_socket_directories=''"
        self._run("pg_ctl", "start", "--wait", "--log=log", "--options", options)

    def stop(self, mode="fast"):
        """The mode "immediate" is a crash."""
        self._run("pg_ctl", "stop", "--wait", "--mode", mode)

    def url(self, name):
        return f"postgresql://kernelglass:{PASSWORD}@127.0.0.1:{self.port}/{name}"

    def new_database(self):
        """The URL of an empty one."""
        import psycopg

        name = next(self._names)
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self.url(name)

    def _run(self, program, *arguments):
        command = [self._programs / program, "--pgdata", self._data, *arguments]
        done = subprocess.run(command, cwd=self._folder, capture_output=True, text=True, timeout=120, **self._account)
        assert done.returncode == 0, done.stdout + done.stderr


@pytest.fixture(scope="module")
def postgres():
    with tempfile.TemporaryDirectory() as folder:  # another user cannot enter pytest's own
        server = Postgres(Path(folder))
        server.start()
        yield server
        if server.is_running:
            server.stop("immediate")


@pytest.fixture
def postgres_url(postgres):
    if not postgres.is_running:
        postgres.start()
    return postgres.new_database()
