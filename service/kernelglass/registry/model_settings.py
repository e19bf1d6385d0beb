"""`NAME.toml`, the optional settings of one model."""

import codecs
import re
import tomllib
from collections.abc import Collection
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path
from typing import Any, Literal

from marshmallow import Schema, fields, validate

from kernelglass.errors import SettingsError
from kernelglass.explain.schemas import FeatureList, RecourseSchema

LARGEST_FILE_BYTES = 2**20
_MOST_DAYS = 100_000
_DELETING = re.compile(rb"""[ \t]*["']?(keep_days|keep_versions)["']?[ \t]*=[ \t]*[+\w]+""")


@dataclass(frozen=True, kw_only=True)
class ModelSettings:
    description: str | None = None
    default_version: int | None = None
    immutable: tuple[str, ...] = ()
    redact: tuple[str, ...] | Literal["*"] = ()
    explain: bool = True
    counterfactual: dict[str, Any] = field(default_factory=dict)
    record: bool = False
    keep_days: int | None = None  # None keeps records for ever
    keep_versions: int | None = None  # None keeps all


class _Redact(FeatureList):
    def _deserialize(self, value: Any, *args: Any, **kwargs: Any) -> list[Any]:
        return super()._deserialize(["*"] if value == "*" else value, *args, **kwargs)


class _Switch(fields.Boolean):
    def _deserialize(self, value: Any, *args: Any, **kwargs: Any) -> bool:
        if not isinstance(value, bool):
            raise self.make_error("invalid")
        return value


class _SettingsSchema(Schema):
    description = fields.String()
    default_version = fields.Integer(strict=True, validate=validate.Range(min=0))
    immutable = FeatureList("Features that a counterfactual may not change.")
    redact = _Redact("Features whose training values are kept out of replies.")
    explain = _Switch()
    counterfactual = fields.Dict()
    record = _Switch()
    keep_days = fields.Integer(strict=True, validate=validate.Range(min=1, max=_MOST_DAYS))
    keep_versions = fields.Integer(strict=True, validate=validate.Range(min=1))


_SETTINGS, _RECOURSE = _SettingsSchema(), RecourseSchema()
# What each key takes, in TOML's own words.
_EXPECTED = {
    "description": "text in quotes",
    "default_version": "a version number without quotes, such as 2",
    "immutable": 'a list of feature names, such as ["age"]',
    "redact": 'a list of feature names, such as ["age"], or "*"',
    "explain": "true or false, without quotes",
    "counterfactual": "a table, begun by the line [counterfactual]",
    "record": "true or false, without quotes",
    "keep_days": f"a whole number from 1 to {_MOST_DAYS} without quotes. Leave it out to keep records for ever",
    "keep_versions": "a whole number from 1 up without quotes. Leave it out to keep all versions",
    "directions": 'a table, such as {age = "up"}',
    "allowed": 'a table, such as {housing = ["rent", "own"]}',
    "margin": "a number of 0 or more without quotes, such as 0.05",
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
    _check(path.name, table, _SETTINGS)
    for key in table.get("counterfactual", {}).keys() & _SETTINGS.fields.keys():
        raise SettingsError(f'{path.name}: "{key}" is inside [counterfactual]. Move it above that line.')
    _check(f"[counterfactual] in {path.name}", table.get("counterfactual", {}), _RECOURSE)
    return table


def unfinished_key(content: bytes) -> str | None:
    """The key that deletes, if the file stops at its number. A copy that broke off may say 3 for 365."""
    match = _DELETING.fullmatch(content.removeprefix(codecs.BOM_UTF8).rpartition(b"\n")[2])
    return match[1].decode() if match else None


def _check(place: str, table: dict[str, Any], schema: Schema) -> None:
    faults = schema.validate(table)
    for key in table:
        if key not in schema.fields:
            hint = _likely(key, schema.fields) or f"The keys are {', '.join(schema.fields)}."
            raise SettingsError(f'{place} has the unknown key "{key}". {hint}')
        if key in faults:
            raise SettingsError(f'{place}: "{key}" must be {_EXPECTED[key]}.')


def settings_from(table: dict[str, Any]) -> ModelSettings:
    values: dict[str, Any] = {key: tuple(value) if isinstance(value, list) else value for key, value in table.items()}
    if values.get("redact") == ("*",):
        values["redact"] = "*"
    return ModelSettings(**values)


def _likely(word: str, known: Collection[str]) -> str | None:
    close = get_close_matches(word, known, n=1)
    return f'Did you mean "{close[0]}"?' if close else None
