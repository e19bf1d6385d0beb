"""`NAME.toml`, the optional settings of one model."""

import tomllib
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path
from typing import Any, Literal

from kernelglass.errors import SettingsError
from kernelglass.explain.counterfactual.recourse import fault_of, is_margin, single_rules
from kernelglass.model import Model

_LARGEST_FILE_BYTES = 2**20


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
    _check(path.name, table, _RULES)
    for key in table.get("counterfactual", {}).keys() & _RULES.keys():
        raise SettingsError(f'{path.name}: "{key}" is inside [counterfactual]. Move it above that line.')
    _check(f"[counterfactual] in {path.name}", table.get("counterfactual", {}), _COUNTERFACTUAL_RULES)
    return settings_from(table)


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


def complaint_about(name: str, settings: ModelSettings, versions: Collection[Model]) -> str | None:
    """Why the settings do not fit the model's `versions`, if they do not."""
    features = [model.feature_names for model in versions]
    return _unknown_feature(name, settings, features) or _unfit_rule(name, settings, versions)


def _unknown_feature(name: str, settings: ModelSettings, versions: Collection[Collection[str]]) -> str | None:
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


def _unfit_rule(name: str, settings: ModelSettings, versions: Collection[Model]) -> str | None:
    """The complaint if the `counterfactual` table has a rule that fits none of the `versions`."""
    for rule in single_rules(settings.counterfactual):
        faults = [fault_of(rule, m, m.feature_names if settings.redact == "*" else settings.redact) for m in versions]
        if all(faults):
            return f"[counterfactual] in {name}.toml: {faults[-1] if faults else 'no version is ready.'}"
    return None


def _likely(word: str, known: Collection[str]) -> str | None:
    close = get_close_matches(word, known, n=1)
    return f'Did you mean "{close[0]}"?' if close else None
