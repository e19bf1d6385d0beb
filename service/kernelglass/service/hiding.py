"""Tells the database what each model hides, so that it stays hidden once the model's files are gone."""

from collections.abc import Mapping
from typing import Any

from kernelglass.core.settings import Settings
from kernelglass.records import default_file
from kernelglass.registry import ModelSettings, Registry
from kernelglass.service.recording import Recorder


class Hiding:
    def __init__(self, registry: Registry, recorder: Recorder, settings: Settings) -> None:
        self._registry, self._recorder, self._settings = registry, recorder, settings
        self._noted: dict[str, dict[str, Any]] = {}

    def step(self) -> None:
        if not self._settings.database and not default_file(self._settings).exists():
            return
        for name, model in self._registry.snapshot.models.items():
            if model.doubts or not model.default.digest:  # Its settings are a stopgap.
                continue
            hidden = _as_stored(model.settings)
            if self._noted.get(name) != hidden and self._recorder.store.note_hidden(name, hidden):
                self._noted[name] = hidden


def _as_stored(settings: ModelSettings) -> dict[str, Any]:
    """Stored format, with the keys that a record has for the same."""
    redact = "*" if settings.redact == "*" else list(settings.redact)
    hidden = {"redact": redact, "explanations_off": not settings.explain}
    return {name: value for name, value in hidden.items() if value}


def hidden_by(stored: Mapping[str, Any]) -> ModelSettings:
    redact = stored.get("redact", ())
    return ModelSettings(redact="*" if redact == "*" else tuple(redact), explain=not stored.get("explanations_off"))
