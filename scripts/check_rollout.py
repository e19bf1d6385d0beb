"""Push, promote and roll back on three replicas under load, and fail if any request does or lacks its record.

    python3 scripts/check_rollout.py

It needs Docker with Compose, and nothing beyond Python's own library. It runs the team's deployment on a free
loopback port, with folders and a project name of its own, and removes all of that at the end.
"""

import http.client
import json
import os
import secrets
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
REPLICAS, CALLERS = 3, 4
PAUSE_SECONDS = 0.02  # between a caller's requests, which bounds the load
PATIENCE_SECONDS = 120
RUN_LENGTH = 100  # so many replies in a row have come from every replica
COMMENT = "# Ask the field station before you change this.\n"


class Deployment:
    def __init__(self, folder: Path) -> None:
        self.models, self.keys_file = folder / "models", folder / "secrets/keys"
        self.app_key, self.ci_key = secrets.token_hex(32), secrets.token_hex(32)
        self.app_line, self.ci_line = f"{self.app_key} name=app may=predict\n", f"{self.ci_key} name=ci may=manage\n"
        self.password = "@:/%" + secrets.token_hex(16)  # with signs that would break a URL
        shutil.copytree(ROOT / "models/penguins-svm/1", self.models / "penguins/1")
        (self.models / "penguins.toml").write_text(COMMENT + 'description = "Penguins."\nrecord = true\n')
        self.keys_file.parent.mkdir()
        self.write_keys(self.app_line + self.ci_line)
        user, group = (os.getuid(), os.getgid()) if os.getuid() else (1000, 1000)  # no container runs as root
        for path in folder.rglob("*"):
            os.chown(path, user, group)
        self._environment = os.environ | {
            "COMPOSE_PROJECT_NAME": f"kernelglass-check-{secrets.token_hex(4)}",
            "COMPOSE_FILE": os.pathsep.join(["docker-compose.yml", "docker-compose.team.yml"]),
            "RUN_AS": f"{user}:{group}",
            "MODELS_DIR": str(self.models),
            "KEYS_DIR": str(self.keys_file.parent),
            "DATABASE_PASSWORD": self.password,
            "PUBLISH_HOST": "127.0.0.1",
            "PUBLISH_PORT": "0",
            "KERNELGLASS_API_KEY": self.ci_key,
        }
        self._port = 0

    def write_keys(self, text: str) -> None:
        """As an editor saves: a new file takes the old one's place."""
        draft = self.keys_file.with_suffix(".new")
        draft.write_text(text)
        draft.replace(self.keys_file)

    def compose(self, *arguments: str) -> str:
        command = ["docker", "compose", *arguments]
        return subprocess.check_output(command, cwd=ROOT, env=self._environment, text=True)

    def start(self) -> None:
        self.compose("up", "--build", "--wait", "--scale", f"kernelglass={REPLICAS}")
        self._port = int(self.compose("port", "proxy", "8080").rpartition(":")[2])

    def kernelglass(self, *arguments: str) -> None:
        """Run a command in a container of its own. It sees the demos in place of the registry."""
        options = ["--rm", "--no-deps", "-T", "-e", "KERNELGLASS_API_KEY", "-v", f"{ROOT / 'models'}:/models:ro"]
        print(self.compose("run", *options, "kernelglass", *arguments, "--server", "http://proxy:8080"), end="")

    def ask(self, key: str, path: str, body: dict | None = None) -> tuple[int, dict]:
        """One try, since a retry would hide a failure."""
        connection = http.client.HTTPConnection("127.0.0.1", self._port, timeout=PATIENCE_SECONDS)
        headers = {"Authorization": f"Bearer {key}", "Content-Type": "application/json"}
        try:
            connection.request("POST" if body else "GET", path, body and json.dumps(body), headers)
            reply = connection.getresponse()
            return reply.status, json.load(reply)
        except (OSError, ValueError, http.client.HTTPException) as error:
            return 0, {"detail": repr(error)}
        finally:
            connection.close()

    def count_records(self) -> int:
        psql = ["psql", "--username=kernelglass", "--tuples-only", "--command=SELECT count(*) FROM kernelglass_records"]
        return int(self.compose("exec", "-T", "database", *psql))

    def versions_by_replica(self) -> dict[str, set[int]]:
        """Those that each replica has logged a prediction of."""
        versions = defaultdict(set)
        for line in self.compose("logs", "--no-color", "kernelglass").splitlines():
            replica, _, text = line.partition("| ")
            if '"/predict"' in text:
                versions[replica].add(json.loads(text).get("version"))
        return versions


@contextmanager
def load_on(deployment: Deployment, body: dict) -> Iterator[list[int | str]]:
    """Gives a list that grows by the version of each reply, or by what went wrong."""
    outcomes, done = [], threading.Event()

    def keep_asking() -> None:
        while not done.wait(PAUSE_SECONDS):
            status, reply = deployment.ask(deployment.app_key, "/predict", body)
            outcomes.append(reply["version"] if status == 200 else f"{status} {reply.get('detail')}")

    with ThreadPoolExecutor(CALLERS) as pool:
        for _ in range(CALLERS):
            pool.submit(keep_asking)
        try:
            yield outcomes
        finally:
            done.set()


def require(holds: bool, claim: str) -> None:
    if not holds:
        sys.exit(f"FAILED: {claim}")
    print(f"ok: {claim}", flush=True)


def eventually(condition: Callable[[], bool]) -> bool:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.1)
    return True


def settles_on(version: int, outcomes: list[int | str]) -> bool:
    start = len(outcomes)
    return eventually(lambda: outcomes[start:][-RUN_LENGTH:] == [version] * RUN_LENGTH)


def check_rollout(deployment: Deployment) -> None:
    status, card = deployment.ask(deployment.app_key, "/models/penguins")
    require(status == 200, "the replicas serve the model")
    instance = {feature["name"]: _some_value(feature) for feature in card["features"]}
    with load_on(deployment, {"model": "penguins", "instances": [instance]}) as outcomes:
        for _ in range(2):
            deployment.kernelglass("push", "/models/penguins-logistic/1", "--name", "penguins")
        versions = sorted(folder.name for folder in deployment.models.glob("penguins/[0-9]*"))
        require(versions == ["1", "2"], "pushing twice makes one version")
        require(settles_on(1, outcomes) and 2 not in outcomes, "the pushed version takes no traffic")
        deployment.kernelglass("promote", "penguins", "2")
        require(settles_on(2, outcomes), "the promoted version takes all traffic")
        deployment.kernelglass("promote", "penguins", "1")
        require(settles_on(1, outcomes), "the rollback takes it back")
    counts = Counter(outcomes)
    require(counts.keys() == {1, 2}, f"no request failed; replies by version: {dict(counts)}")
    require(list(deployment.versions_by_replica().values()) == [{1, 2}] * REPLICAS, "each replica served both")
    require(COMMENT in (deployment.models / "penguins.toml").read_text(), "the settings file keeps its comment")
    require(deployment.count_records() == len(outcomes), "there is a record for each reply")
    require(deployment.password not in deployment.compose("logs"), "no log has the database's password")


def _some_value(feature: dict) -> object:
    return feature["categories"][0] if feature["type"] == "category" else 40


def check_keys(deployment: Deployment) -> None:
    def statuses(key: str) -> set[int]:
        return {deployment.ask(key, "/models")[0] for _ in range(RUN_LENGTH)}

    require(statuses(deployment.ci_key) == {200}, "a key works on every replica")
    deployment.write_keys(deployment.app_line)
    time.sleep(2)
    require(statuses(deployment.ci_key) == {401}, "two seconds after it is revoked, it works on none")
    require(statuses(deployment.app_key) == {200}, "the other key still works")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        deployment = Deployment(Path(folder))
        try:
            deployment.start()
            check_rollout(deployment)
            check_keys(deployment)
        except (SystemExit, subprocess.CalledProcessError):
            print(deployment.compose("logs", "--tail", "20"))
            raise
        finally:
            deployment.compose("down", "--volumes", "--rmi", "local", "--timeout", "5")


if __name__ == "__main__":
    main()
