"""Mapping a picklable function over items on a Dask cluster. The workers need no file of ours, only the package."""

import logging
import operator
import pickle
import warnings
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from importlib import metadata
from importlib.util import find_spec
from itertools import cycle
from typing import Any

from kernelglass.errors import SettingsError
from kernelglass.offline.scoring import BatchError
from kernelglass.offline.scoring.in_order import map_in_order

_PATIENCE_SECONDS = 15
# Another version of any of these might give other answers.
_PACKAGES = ("kernelglass", "numpy", "scipy")
_version = cache(metadata.version)


@contextmanager
def open_cluster(address: str, *more_packages: str) -> Iterator["Cluster"]:
    if not address.strip():
        raise SettingsError("--scheduler is empty. Give it an address, or leave it out.")
    if not find_spec("distributed"):
        raise SettingsError('--scheduler needs Dask. In the project\'s folder, run: pip install ".[dask]"')
    from distributed import Client, KilledWorker
    from distributed.client import ClosedClientError
    from distributed.comm import CommClosedError

    logging.getLogger("distributed").setLevel(logging.CRITICAL + 1)  # it would repeat our errors, with tracebacks
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Mismatched versions")  # those that matter are checked below
        warnings.filterwarnings("ignore", "Sending large graph")  # Cluster.map sends the model as a task
        try:
            client = Client(address, timeout=_PATIENCE_SECONDS, set_as_default=False)
        except Exception as error:  # whatever is at a wrong address may answer anything
            raise SettingsError(
                f"Cannot reach a Dask scheduler at {address} ({str(error) or type(error).__name__}). "
                "Check that it runs, with this version of Dask, and write the address as tcp://HOST:PORT."
            ) from None
        try:
            with client:
                yield Cluster(client, address, (*_PACKAGES, *more_packages))
        except KilledWorker:
            raise BatchError(
                "Several Dask workers died on the same task, perhaps for lack of memory. See their logs."
            ) from None
        except (CancelledError, ClosedClientError, CommClosedError):
            raise BatchError(f"Lost the Dask scheduler at {address}. Run the command again.") from None


class Cluster:
    def __init__(self, client: Any, address: str, packages: tuple[str, ...]) -> None:
        self._client, self._versions = client, _versions_of(packages)
        try:
            client.wait_for_workers(1, timeout=_PATIENCE_SECONDS)
        except TimeoutError:
            raise SettingsError(
                f"The Dask scheduler at {address} has no workers. Start some with: dask worker {address}"
            ) from None
        found = client.get_versions(packages=list(packages))
        ours = _dask_versions(found["client"])
        _require_same("The Dask scheduler", _dask_versions(found["scheduler"]), ours)
        for worker, theirs in found["workers"].items():
            _require_same(
                f"The Dask worker {worker}", theirs["packages"] | _dask_versions(theirs), ours | self._versions
            )

    def map(self, function: Callable[[Any], Any], items: Iterable[Any], ahead: int = 2) -> Generator[Any, None, None]:
        """In order, with at most `ahead` items under way for each thread of the cluster.

        Everything goes as bytes, so the scheduler needs none of our packages, and Dask searches no rows for tasks.
        """
        submit = self._client.submit
        # Sent once, as a task: scattered data is lost with its worker, while the scheduler can run a task again.
        shared = submit(pickle.loads, pickle.dumps(_Remote(function, self._versions)), pure=False)
        threads = [worker for worker, count in self._client.nthreads().items() for _ in range(count)] or [None]
        workers = cycle(threads)

        def start(item: Any) -> Any:
            # Left alone, Dask would keep short tasks on the one worker that has the function already.
            worker = next(workers)
            place = {"workers": [worker], "allow_other_workers": True} if worker else {}
            return submit(operator.call, shared, pickle.dumps(item), pure=False, **place)

        yield from map_in_order(start, items, ahead * len(threads))


@dataclass(frozen=True)
class _Remote:
    function: Callable[[Any], Any]
    versions: dict[str, str]

    def __call__(self, item: bytes) -> Any:
        _require_same("A Dask worker that joined later", _versions_of(self.versions), self.versions)
        return self.function(pickle.loads(item))


def _versions_of(packages: Iterable[str]) -> dict[str, str]:
    return {name: _version(name) for name in packages}


def _dask_versions(report: dict[str, Any]) -> dict[str, str]:
    packages = report["packages"]
    return {"Python": ".".join(packages["python"].split(".")[:2]), "distributed": packages["distributed"]}


def _require_same(who: str, theirs: dict[str, str], ours: dict[str, str]) -> None:
    for name, version in ours.items():
        if (other := theirs.get(name)) != version:
            has = f"{name} {other}" if other else f"no {name}"
            raise SettingsError(f"{who} has {has}, and this command has {version}. Install the same version on both.")
