"""What each model hides, by `explain` and `redact`. It tightens at once, and loosens once the file has settled."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from typing import Any

from kernelglass.registry.model_settings import ModelSettings, settings_from
from kernelglass.registry.scan import SettingsFile
from kernelglass.registry.shared import SharedRecord

LOOSENING_SECONDS = 10


def tightened(settings: ModelSettings, other: ModelSettings) -> ModelSettings:
    """`settings`, hiding also what `other` hides."""
    explain = settings.explain and other.explain
    if settings.redact == "*" or other.redact == "*":
        return replace(settings, explain=explain, redact="*")
    more = (name for name in other.redact if name not in settings.redact)
    return replace(settings, explain=explain, redact=(*settings.redact, *more))


def shows_more(settings: ModelSettings, than: ModelSettings) -> bool:
    return tightened(settings, than) != settings


class Protection:
    """One record for all workers, by name, so that it also outlasts a model's files being removed and copied back."""

    def __init__(self, record: SharedRecord, clock: Callable[[], float]) -> None:
        self._record, self._clock = record, clock

    def follow(self, files: Mapping[str, SettingsFile], refused: Collection[str]) -> None:
        """`files` are those of the latest look. The `refused` ones do not fit their models, and loosen nothing."""
        before, after, now = self._record.read(), {}, self._clock()
        for name in before.keys() | files.keys():
            file, entry = files.get(name, SettingsFile()), before.get(name)
            hidden = settings_from(entry["hidden"] if entry else {})
            since = entry["since"] if entry and entry["stamp"] == file.stamp else now
            if isinstance(file.written, ModelSettings):
                settled = now - since >= LOOSENING_SECONDS and not file.empty and name not in refused
                hidden = file.written if settled else tightened(hidden, file.written)
            if hidden.redact or not hidden.explain:
                after[name] = {"hidden": _as_table(hidden), "stamp": file.stamp, "since": since}
        if after != before:
            self._record.write(after)

    def in_force(self) -> dict[str, ModelSettings]:
        return {name: settings_from(entry["hidden"]) for name, entry in self._record.read().items()}


def _as_table(settings: ModelSettings) -> dict[str, Any]:
    return {"explain": settings.explain, "redact": "*" if settings.redact == "*" else list(settings.redact)}


def waiting_note(name: str, file: SettingsFile, hidden: ModelSettings) -> str | None:
    """Why the model hides more than its file says, if it does."""
    if isinstance(file.written, str) or not shows_more(file.written, hidden):
        return None
    if file.empty:
        return f"{name}.toml is empty, so what it hid stays hidden. To show that, delete it or write explain = true."
    state = "hides less than before" if file.stamp else "is gone"
    return f"{name}.toml {state}. What it hid stays hidden until that has been so for {LOOSENING_SECONDS} seconds."
