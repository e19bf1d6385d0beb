"""A server without keys answers only to names that no web site can own."""

import socket

import pytest
from click.testing import CliRunner

from kernelglass.cli import main
from kernelglass.core.settings import Settings
from kernelglass.errors import SettingsError
from kernelglass.web.access import check_exposure

OWN = ["localhost:8000", "LOCALHOST.", "127.0.0.1", "192.0.2.1:80", "[::1]:8000", "my_service:8000", "app.localhost"]
OWN += ["kernelglass.default.svc.cluster.local", "host.docker.internal:8000"]
FOREIGN = ["site.example", "site.example.:8000", "localhost.example", "127.0.0.1.example", "a.local.example"]
FOREIGN += ["a.notlocal", "site.example,localhost", "site.example:80@localhost", "[site.example]", "a!b.example"]


def statuses(client, host):
    headers = {"Host": host, "X-Forwarded-Host": "localhost"}
    explained = client.post("/explain", json={"instances": [[3, 0]]}, headers=headers)
    return {explained.status_code, client.get("/models", headers=headers).status_code}


@pytest.mark.parametrize(("hosts", "status"), [(OWN, 200), (FOREIGN, 421)])
def test_only_local_names_and_addresses_are_answered(client, hosts, status):
    for host in hosts:
        assert statuses(client, host) == {status}, host


def test_further_names_can_be_listed(client_with):
    client = client_with(allowed_hosts="Models.example:8000, *.team.example,")
    for host in "models.example", "a.b.team.example:443", "localhost":
        assert statuses(client, host) == {200}, host
    for host in "a.models.example", "myteam.example", "team.example.org":
        assert statuses(client, host) == {421}, host


def test_open_does_not_lift_the_check_and_the_refusal_says_what_does(client_with):
    problem = client_with(open=True).get("/models", headers={"Host": "site.example"}).json
    assert problem["code"] == "unknown_host"
    assert "--allowed-hosts" in problem["detail"]


def test_keys_and_health_checks_work_under_any_name(client, client_with):
    headers = {"Host": "site.example", "Authorization": "Bearer sesame"}
    assert client_with(api_keys="sesame").get("/models", headers=headers).status_code == 200
    assert client.get("/health/ready", headers=headers).status_code == 200


@pytest.mark.parametrize("listed", ["*", "https://models.example", "a.example b.example"])
def test_what_is_no_name_cannot_be_listed(client_with, listed):
    with pytest.raises(SettingsError, match="is not a host's name"):
        client_with(allowed_hosts=listed)


@pytest.mark.parametrize(
    ("address", "given"),
    [
        *[(address, {}) for address in ("0.0.0.0", "::", "192.0.2.1")],
        ("0.0.0.0", {"published_host": "0.0.0.0"}),
        ("127.0.0.1", {"cors_origins": "https://app.example, *"}),
    ],
)
def test_strangers_are_let_in_only_with_keys_or_open(address, given, tmp_path):
    with pytest.raises(SettingsError, match=r"KERNELGLASS_API_KEYS.*--open"):
        check_exposure(address, Settings(**given))
    assert "reveal training rows" in check_exposure(address, Settings(open=True, **given))
    assert check_exposure(address, Settings(api_keys="sesame", **given)) is None
    assert check_exposure(address, Settings(api_keys_file=tmp_path, **given)) is None


@pytest.mark.parametrize(
    ("address", "published"), [("127.0.0.1", None), ("::1", None), ("0.0.0.0", "127.0.0.1"), ("0.0.0.0", "[::1]")]
)
def test_loopback_needs_neither(address, published):
    assert check_exposure(address, Settings(published_host=published, cors_origins="https://app.example")) is None


@pytest.mark.parametrize(("flags", "message"), [([], "With no API key"), (["--open"], "Cannot listen on 0.0.0.0")])
def test_the_refusal_comes_before_listening(monkeypatch, tmp_path, flags, message):
    def cannot_listen(*_, **__):
        raise OSError("not in a test")

    monkeypatch.setattr(socket, "create_server", cannot_listen)
    monkeypatch.setattr("logging.basicConfig", lambda **_: None)
    result = CliRunner().invoke(main, ["serve", *flags, "--host", "0.0.0.0", "--models", str(tmp_path)])
    assert result.exit_code == 1
    assert message in result.stderr
