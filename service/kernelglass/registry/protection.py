"""What `explain`, `redact` and `record` protect. It tightens at once, and loosens once the file has settled."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

from kernelglass.registry.model_settings import ModelSettings
from kernelglass.registry.scan import SettingsFile

LOOSENING_SECONDS = 10


def tightened(settings: ModelSettings, other: ModelSettings) -> ModelSettings:
    """`settings`, hiding also what `other` hides, and recording if it does."""
    settings = replace(settings, explain=settings.explain and other.explain, record=settings.record or other.record)
    if settings.redact == "*" or other.redact == "*":
        return replace(settings, redact="*")
    more = (name for name in other.redact if name not in settings.redact)
    return replace(settings, redact=(*settings.redact, *more))


def shows_more(settings: ModelSettings, than: ModelSettings) -> bool:
    return tightened(settings, replace(than, record=False)) != settings


@dataclass(frozen=True)
class _Hiding:
    settings: ModelSettings  # only `explain`, `redact` and `record` count
    stamp: str  # of the settings file
    since: float  # when that stamp was first seen


class Protection:
    """It goes by name, so that it outlasts a model's files being removed and copied back."""

    def __init__(self) -> None:
        self._hiding: dict[str, _Hiding] = {}

    def follow(self, files: Mapping[str, SettingsFile], refused: Collection[str], now: float) -> None:
        """`files` are those of the latest look. The `refused` ones do not fit their models, and loosen nothing."""
        for name in self._hiding.keys() | files.keys():
            file = files.get(name, SettingsFile())
            before = self._hiding.pop(name, _Hiding(ModelSettings(), file.stamp, now))
            hidden = before.settings
            since = before.since if before.stamp == file.stamp else now
            if isinstance(file.written, ModelSettings):
                has_settled = now >= since + LOOSENING_SECONDS and not file.empty and name not in refused
                hidden = file.written if has_settled else tightened(hidden, file.written)
            if hidden.redact or hidden.record or not hidden.explain:
                self._hiding[name] = _Hiding(hidden, file.stamp, since)

    def hidden_by(self, name: str) -> ModelSettings:
        return self._hiding[name].settings if name in self._hiding else ModelSettings()

    def ends_of_waits(self) -> list[float]:
        return [hiding.since + LOOSENING_SECONDS for hiding in self._hiding.values()]


def waiting_note(name: str, file: SettingsFile, hidden: ModelSettings) -> str | None:
    """Why the model hides, records or keeps more than its file says, if it does."""
    if file.unfinished:
        return f"{name}.toml may be cut off, so {file.unfinished} deletes nothing. End its line with a line break."
    if isinstance(file.written, str) or tightened(file.written, hidden) == file.written:
        return None
    if not shows_more(file.written, hidden):
        return f"Recording goes on until {name}.toml has stayed as it is for {LOOSENING_SECONDS} seconds."
    if file.empty:
        return f"{name}.toml is empty, so what it hid stays hidden. To show that, delete it or write explain = true."
    state = "hides less than before" if file.stamp else "is gone"
    return f"{name}.toml {state}. What it hid stays hidden until that has been so for {LOOSENING_SECONDS} seconds."
