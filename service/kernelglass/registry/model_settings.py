"""`NAME.toml`, the optional settings of one model."""

import tomllib
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path
from typing import Any, Literal

from kernelglass.errors import SettingsError
from kernelglass.explain.counterfactual.recourse import is_margin

LARGEST_FILE_BYTES = 2**20


@dataclass(frozen=True, kw_only=True)
class ModelSettings:
    description: str | None = None
    default_version: int | None = None
    immutable: tuple[str, ...] = ()
    redact: tuple[str, ...] | Literal["*"] = ()
    explain: bool = True
    counterfactual: dict[str, Any] = field(default_factory=dict)


def _is_names(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(item, str) for item in value)


_RULES: dict[str, tuple[Callable[[Any], bool], str]] = {
    "description": (lambda value: isinstance(value, str), "text in quotes"),
    "default_version": (lambda value: type(value) is int and value >= 0, "a version number without quotes, such as 2"),
    "immutable": (_is_names, 'a list of feature names, such as ["age"]'),
    "redact": (lambda value: value == "*" or _is_names(value), 'a list of feature names, such as ["age"], or "*"'),
    "explain": (lambda value: isinstance(value, bool), "true or false, without quotes"),
    "counterfactual": (lambda value: isinstance(value, dict), "a table, begun by the line [counterfactual]"),
}
_COUNTERFACTUAL_RULES: dict[str, tuple[Callable[[Any], bool], str]] = {
    "directions": (lambda value: isinstance(value, dict), 'a table, such as {age = "up"}'),
    "allowed": (lambda value: isinstance(value, dict), 'a table, such as {housing = ["rent", "own"]}'),
    "margin": (is_margin, "a number of 0 or more without quotes, such as 0.05"),
}


def read_settings(path: Path) -> ModelSettings:
    """The settings in a file, or the defaults if there is none."""
    return settings_from(read_table(path))


def read_table(path: Path) -> dict[str, Any]:
    """The keys that a file sets, checked. A link that leads nowhere is an error."""
    if not path.exists() and not path.is_symlink():
        return {}
    if not path.is_file() or path.stat().st_size > LARGEST_FILE_BYTES:
        raise SettingsError(f"{path.name} is not a small, regular file. Replace it or remove it.")
    try:
        table = tomllib.loads(path.read_bytes().decode("utf-8-sig"))
    except OSError as error:
        raise SettingsError(f"{path.name} cannot be read: {error.strerror}.") from error
    except UnicodeDecodeError:
        raise SettingsError(f"{path.name} is not UTF-8 text. Save it as UTF-8.") from None
    except (ValueError, RecursionError) as error:
        raise SettingsError(f"{path.name} is not valid TOML: {error}.") from None
    _check(path.name, table, _RULES)
    for key in table.get("counterfactual", {}).keys() & _RULES.keys():
        raise SettingsError(f'{path.name}: "{key}" is inside [counterfactual]. Move it above that line.')
    _check(f"[counterfactual] in {path.name}", table.get("counterfactual", {}), _COUNTERFACTUAL_RULES)
    return table


def _check(place: str, table: dict[str, Any], rules: dict[str, tuple[Callable[[Any], bool], str]]) -> None:
    for key, value in table.items():
        if key not in rules:
            hint = _likely(key, rules) or f"The keys are {', '.join(rules)}."
            raise SettingsError(f'{place} has the unknown key "{key}". {hint}')
        holds, expected = rules[key]
        if not holds(value):
            raise SettingsError(f'{place}: "{key}" must be {expected}.')


def settings_from(table: dict[str, Any]) -> ModelSettings:
    values: dict[str, Any] = {key: tuple(value) if isinstance(value, list) else value for key, value in table.items()}
    if values.get("redact") == ("*",):
        values["redact"] = "*"
    return ModelSettings(**values)


def _likely(word: str, known: Collection[str]) -> str | None:
    close = get_close_matches(word, known, n=1)
    return f'Did you mean "{close[0]}"?' if close else None
