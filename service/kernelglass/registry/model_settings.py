"""`NAME.toml`, the optional settings of one model."""

import tomllib
from collections.abc import Callable, Collection
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Any, Literal

from kernelglass.errors import SettingsError

_LARGEST_FILE_BYTES = 2**20


@dataclass(frozen=True, kw_only=True)
class ModelSettings:
    description: str | None = None
    default_version: int | None = None
    immutable: tuple[str, ...] = ()
    redact: tuple[str, ...] | Literal["*"] = ()
    explain: bool = True


def _is_names(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(item, str) for item in value)


_RULES: dict[str, tuple[Callable[[Any], bool], str]] = {
    "description": (lambda value: isinstance(value, str), "text in quotes"),
    "default_version": (lambda value: type(value) is int and value >= 0, "a version number without quotes, such as 2"),
    "immutable": (_is_names, 'a list of feature names, such as ["age"]'),
    "redact": (lambda value: value == "*" or _is_names(value), 'a list of feature names, such as ["age"], or "*"'),
    "explain": (lambda value: isinstance(value, bool), "true or false, without quotes"),
}


def read_settings(path: Path) -> ModelSettings:
    """The settings in a file, or the defaults if there is none. A link that leads nowhere is an error."""
    if not path.exists() and not path.is_symlink():
        return ModelSettings()
    if not path.is_file() or path.stat().st_size > _LARGEST_FILE_BYTES:
        raise SettingsError(f"{path.name} is not a small, regular file. Replace it or remove it.")
    try:
        table = tomllib.loads(path.read_bytes().decode("utf-8-sig"))
    except OSError as error:
        raise SettingsError(f"{path.name} cannot be read: {error.strerror}.") from error
    except UnicodeDecodeError:
        raise SettingsError(f"{path.name} is not UTF-8 text. Save it as UTF-8.") from None
    except (ValueError, RecursionError) as error:
        raise SettingsError(f"{path.name} is not valid TOML: {error}.") from None
    for key, value in table.items():
        if key not in _RULES:
            hint = _likely(key, _RULES) or f"The keys are {', '.join(_RULES)}."
            raise SettingsError(f'{path.name} has the unknown key "{key}". {hint}')
        holds, expected = _RULES[key]
        if not holds(value):
            raise SettingsError(f'{path.name}: "{key}" must be {expected}.')
    return settings_from(table)


def settings_from(table: dict[str, Any]) -> ModelSettings:
    values: dict[str, Any] = {key: tuple(value) if isinstance(value, list) else value for key, value in table.items()}
    if values.get("redact") == ("*",):
        values["redact"] = "*"
    return ModelSettings(**values)


def unknown_feature(name: str, settings: ModelSettings, versions: Collection[Collection[str]]) -> str | None:
    """The complaint if the settings name a feature that none of the `versions` has.

    One version is enough: otherwise a rollback would be refused over a feature that only the newer version has.
    """
    for key, named in ("immutable", settings.immutable), ("redact", () if settings.redact == "*" else settings.redact):
        for feature in named:
            if not any(feature in features for features in versions):
                known = {other for features in versions for other in features}
                hint = _likely(feature, known) or "Use the names that the model was fitted with."
                return f'{name}.toml: "{key}" names the unknown feature "{feature}". {hint}'
    return None


def _likely(word: str, known: Collection[str]) -> str | None:
    close = get_close_matches(word, known, n=1)
    return f'Did you mean "{close[0]}"?' if close else None
