"""Real nginx with deploy/nginx.conf, and a stand-in for Docker's DNS. All of it stays on loopback."""

import os
import shutil
import socket
import socketserver
import struct
import subprocess
import tempfile
import threading
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.servers import PATIENCE_SECONDS

CONFIGURATION = Path(__file__).parents[2] / "deploy/nginx.conf"


def find_nginx():
    if program := shutil.which("nginx") or shutil.which("/usr/sbin/nginx"):
        return program
    message = "These tests need nginx: apt-get install nginx"
    return pytest.fail(message) if os.environ.get("CI") == "true" else pytest.skip(message)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def _name_server(addresses):
    """Answers every question with the addresses that are in the list at that moment."""

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            query, channel = self.request
            question = query[12 : query.index(0, 12) + 5]
            records = [struct.pack("!HHHIH", 0xC00C, 1, 1, 600, 4) + socket.inet_aton(a) for a in addresses]
            header = query[:2] + struct.pack("!5H", 0x8180, 1, len(records), 0, 0)
            channel.sendto(header + question + b"".join(records), self.client_address)

    with socketserver.UDPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield server.server_address[1]
        finally:
            server.shutdown()


@contextmanager
def proxying(addresses, replica_port, changes=None):
    """Gives the proxy's URL. Only addresses, paths and the `changes` differ from the file that Compose mounts."""
    program, port = find_nginx(), free_port()
    with _name_server(addresses) as dns_port, tempfile.TemporaryDirectory() as folder:
        text = CONFIGURATION.read_text()
        for old, new in {
            " /tmp/": f" {folder}/",
            "resolver 127.0.0.11 ": f"resolver 127.0.0.1:{dns_port} ",
            "listen 8080;": f"listen 127.0.0.1:{port};",
            "kernelglass:8000;": f"kernelglass:{replica_port};",
            **(changes or {}),
        }.items():
            assert old in text
            text = text.replace(old, new)
        Path(folder, "nginx.conf").write_text(text)
        user = {}
        if os.geteuid() == 0:  # the container's nginx is not root either
            user = {"user": 65534, "group": 65534, "extra_groups": []}
            os.chown(folder, 65534, 65534)
        command = [program, "-e", "stderr", "-g", "daemon off;", "-c", f"{folder}/nginx.conf"]
        with subprocess.Popen(command, **user) as process:
            try:
                deadline = time.monotonic() + PATIENCE_SECONDS
                while not Path(folder, "nginx.pid").exists():  # written once it listens
                    assert process.poll() is None
                    assert time.monotonic() < deadline
                    time.sleep(0.02)
                yield f"http://127.0.0.1:{port}"
            finally:
                process.terminate()
