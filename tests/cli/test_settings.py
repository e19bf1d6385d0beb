from pathlib import Path

import pytest

from kernelglass.core.settings import Settings, load_settings, unknown_variables
from kernelglass.errors import SettingsError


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
