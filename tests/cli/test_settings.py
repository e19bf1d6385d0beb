"""Run this file as a script to write docs/settings.md again."""

from pathlib import Path

import pytest

from kernelglass.core.settings import FLAGS, OPTIONS, Settings, flag_of, load_settings, unknown_variables, variable_of
from kernelglass.errors import SettingsError

REFERENCE = Path(__file__).parents[2] / "docs" / "settings.md"
INTRODUCTION = """\
<!-- Made from service/kernelglass/settings.py by: python tests/cli/test_settings.py -->
# Settings

Each setting is a flag of `kernelglass serve` and an environment variable. The flag wins, and an empty variable counts
as unset. A `KERNELGLASS_*` variable that is not listed here gets a warning. [API keys](security.md) have no flag,
because other users of the machine can see a command line.

| Flag | Variable | Default | Meaning |
|---|---|---|---|
"""


def reference():
    lines = [INTRODUCTION]
    for name, option in OPTIONS.items():
        default = "" if option.default is None else f"`{option.default}`"
        flag = f"`{flag_of(name)}`" if name in FLAGS else ""
        lines.append(f"| {flag} | `{variable_of(name)}` | {default} | {option.metadata['description']} |\n")
    return "".join(lines)


def test_the_reference_is_current():
    assert REFERENCE.read_text() == reference(), "Run: python tests/cli/test_settings.py"


def test_a_flag_wins_over_a_variable_and_that_over_the_default():
    environment = {"KERNELGLASS_PORT": "1", "KERNELGLASS_CACHE_DIR": "~/c", "KERNELGLASS_WORKERS": ""}
    settings = load_settings({"port": "2", "cache_dir": None}, environment)
    assert settings == Settings(port=2, cache_dir=Path.home() / "c")


@pytest.mark.parametrize(
    ("flags", "environment", "message"),
    [
        ({}, {"KERNELGLASS_MAX_BODY_BYTES": "32MB"}, "KERNELGLASS_MAX_BODY_BYTES: expected a whole number, got '32MB'"),
        ({"workers": "0"}, {}, "--workers: expected at least 1, got 0"),
        ({"port": "70000"}, {}, "--port: expected at most 65535"),
        ({"request_log": "quiet"}, {}, "--request-log: expected true or false"),
        ({"host": ""}, {}, "--host is empty"),
    ],
)
def test_a_bad_value_names_its_source(flags, environment, message):
    with pytest.raises(SettingsError, match=message):
        load_settings(flags, environment)


def test_the_variables_of_a_kubernetes_service_are_not_settings():
    environment = {
        "KERNELGLASS_PORT": "tcp://127.0.0.1:80",
        "KERNELGLASS_SERVICE_PORT": "80",
        "KERNELGLASS_PORT_80_TCP_PROTO": "tcp",
        "KERNELGLASS_WORKER": "2",
    }
    assert load_settings({}, environment) == Settings()
    assert unknown_variables(environment) == ["KERNELGLASS_WORKER"]


if __name__ == "__main__":
    REFERENCE.write_text(reference())
