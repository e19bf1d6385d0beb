import pytest

from kernelglass.errors import SettingsError

APP = "https://app.example.com"
ALLOWED = "Access-Control-Allow-Origin"


def preflight(client, origin):
    asked = {"Access-Control-Request-Method": "POST", "Access-Control-Request-Headers": "Authorization"}
    return client.options("/predict", headers={"Origin": origin, **asked})


def test_it_is_off_unless_set(client):
    for reply in preflight(client, APP), client.get("/models", headers={"Origin": APP}):
        assert "Access-Control" not in str(reply.headers)


def test_a_listed_origin_passes_the_preflight_and_still_needs_a_key(client_with):
    client = client_with(cors_origins="http://localhost:3000, https://App.example.com:443/", api_keys="sesame")
    asked, refused = preflight(client, APP), client.get("/models", headers={"Origin": APP})
    assert (asked.status_code, asked.headers[ALLOWED]) == (204, APP)
    assert "Authorization" in asked.headers["Access-Control-Allow-Headers"]
    assert (refused.status_code, refused.headers[ALLOWED], refused.headers["Vary"]) == (401, APP, "Origin")


@pytest.mark.parametrize("origin", [APP + ".example.org", APP + ":8443", "http://app.example.com", "null"])
def test_other_origins_do_not(client_with, origin):
    assert ALLOWED not in preflight(client_with(cors_origins=APP), origin).headers
    assert preflight(client_with(cors_origins="*"), origin).headers[ALLOWED] == "*"


@pytest.mark.parametrize("listed", ["app.example.com", APP + "/page", "https://*.example.com", "null"])
def test_what_could_never_match_is_an_error(client_with, listed):
    with pytest.raises(SettingsError, match="is not an origin"):
        client_with(cors_origins=listed)
