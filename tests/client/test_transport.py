"""The client against a scripted server on loopback: what a real one, or a proxy, does only now and then."""

import json
import socket
import threading
import time
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

from kernelglass import Client, errors
from kernelglass.client import transport

LISTING = (200, {"models": []}, {})


def problem(status, code, detail="Why.", **headers):
    return status, {"status": status, "code": code, "detail": detail}, headers


def answer(*predictions):
    return 200, {"model": "m", "version": 3, "digest": "abc", "warnings": [], "predictions": predictions}, {}


@pytest.fixture
def scripted(monkeypatch):
    """Answers with the next of `replies`, and records the requests and the client's pauses."""
    script, ended = SimpleNamespace(replies=[], headers=[], bodies=[], pauses=[]), threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            script.headers.append(self.headers)
            script.bodies.append(json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "null"))
            reply = script.replies.pop(0)
            if reply == "stall":
                ended.wait()
            elif reply == "stall in the body":
                self.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: 100\r\n\r\n{")
                ended.wait()
            elif reply != "hang up":
                status, content, headers = reply
                self.send_response(status)
                for name, value in headers.items():
                    self.send_header(name.replace("_", "-"), value)
                self.end_headers()
                self.wfile.write(content.encode() if isinstance(content, str) else json.dumps(content).encode())

        do_POST = do_GET

    monkeypatch.setattr(transport, "time", SimpleNamespace(sleep=script.pauses.append, time=time.time))
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        script.url = f"http://127.0.0.1:{server.server_port}"
        yield script
        ended.set()
        server.shutdown()


def test_retries_wait_as_long_as_they_are_told(scripted):
    later = formatdate(time.time() + 50, usegmt=True)
    scripted.replies = [problem(503, "overloaded", Retry_After="7"), (429, "", {"Retry-After": later})]
    scripted.replies += ["hang up", (502, "<html>", {"Retry-After": "soon"}), LISTING]
    assert Client(scripted.url, retries=4).models() == []
    seconds, by_date, third, fourth = scripted.pauses
    assert 7 <= seconds < 9
    assert 20 < by_date < 63
    assert 0 < third < fourth < 3


@pytest.mark.parametrize(
    ("reply", "error", "code", "requests"),
    [
        (problem(503, "overloaded"), errors.OverloadedError, "overloaded", 3),
        (problem(503, "not_ready"), errors.NotReadyError, "not_ready", 3),
        (problem(503, "overloaded", Retry_After="3600"), errors.OverloadedError, "overloaded", 1),
        (problem(503, "model_failed"), errors.ModelFailedError, "model_failed", 1),
        (problem(401, "unauthorized"), errors.UnauthorizedError, "unauthorized", 1),
        (problem(500, "internal_error"), errors.KernelglassError, "internal_error", 1),
        (problem(413, "too_large", "with these options 0 fit."), errors.TooLargeError, "too_large", 1),
        ((401, "<html>", {}), errors.UnauthorizedError, "unauthorized", 1),
        ((200, "<html>", {}), errors.KernelglassError, "error", 1),
        ((307, "", {"Location": "/elsewhere"}), errors.KernelglassError, "error", 1),
        ("hang up", errors.UnreachableError, "unreachable", 3),
    ],
)
def test_only_what_may_pass_is_retried(scripted, reply, error, code, requests):
    scripted.replies = [reply] * 4
    with pytest.raises(error) as caught:
        Client(scripted.url, retries=2).predict("m", [[1], [2]])
    assert (type(caught.value), caught.value.code, len(scripted.bodies)) == (error, code, requests)


@pytest.mark.parametrize("stall", ["stall", "stall in the body"])
def test_a_slow_answer_is_not_asked_for_again(scripted, stall):
    scripted.replies = [stall]
    with pytest.raises(errors.UnreachableError, match=r"within 0\.1 seconds"):
        Client(scripted.url, timeout=0.1).models()
    assert scripted.pauses == []


def test_a_closed_port_is_unreachable_and_no_password_is_shown(scripted):
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        client = Client(f"http://user:hunter2@127.0.0.1:{held.getsockname()[1]}")
        with pytest.raises(errors.UnreachableError, match="refused") as caught:
            client.models()
    assert len(scripted.pauses) == 3
    assert "hunter2" not in f"{caught.value} {client}"


def test_the_key_is_sent_even_where_a_netrc_knows_the_host(scripted, tmp_path, monkeypatch):
    (tmp_path / "netrc").write_text("machine 127.0.0.1 login a password b\n")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    scripted.replies = [LISTING]
    Client(scripted.url, api_key="key\n").models()
    assert scripted.headers[0]["Authorization"] == "Bearer key"


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
def test_a_call_to_this_machine_goes_past_the_proxy(scripted, monkeypatch, host):
    for name in "no_proxy", "NO_PROXY":
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("http_proxy", scripted.url.replace("//", "//me:secret@"))
    scripted.replies = [LISTING]
    Client(scripted.url.replace("127.0.0.1", host)).models()
    assert "Proxy-Authorization" not in scripted.headers[0]


def test_later_batches_are_held_to_the_version_and_digest_of_the_first(scripted):
    scripted.replies = [problem(413, "too_large", "with these options 2 fit."), answer("a", "b"), answer("c")]
    assert Client(scripted.url).predict("m", [[1], [float("nan")], [3]]).predictions == ["a", "b", "c"]
    assert scripted.bodies[1:] == [
        {"model": "m", "instances": [[1], [None]]},
        {"model": "m", "version": 3, "digest": "abc", "instances": [[3]]},
    ]


def test_a_proxys_413_halves_the_batch(scripted):
    scripted.replies = [(413, "<html>", {}), answer("a", "b"), answer("c", "d")]
    assert Client(scripted.url).predict("m", [[1], [2], [3], [4]]).predictions == ["a", "b", "c", "d"]
    assert [len(body["instances"]) for body in scripted.bodies] == [4, 2, 2]


@pytest.mark.parametrize("mistake", [{"url": "localhost:8000"}, {"timeout": 0}, {"retries": -1}, {"api_key": "a\nb"}])
def test_a_mistaken_setting_is_named(mistake):
    with pytest.raises(errors.SettingsError, match=f"^{next(iter(mistake))}: "):
        Client(**{"url": "http://127.0.0.1"} | mistake)


def test_a_retry_has_the_same_request_id_and_each_batch_has_its_own_ids(scripted):
    def recorded(own_id):
        return 200, answer("a")[1] | {"ids": [own_id], "records": [f"r{own_id}"]}, {}

    scripted.replies = [(413, "", {}), problem(503, "records_unavailable"), recorded(7), recorded(8)]
    result = Client(scripted.url).predict("m", [[1.0], [2.0]], ids=[7, 8])
    assert (result.ids, result.records) == ([7, 8], ["r7", "r8"])
    assert [body["ids"] for body in scripted.bodies] == [[7, 8], [7], [7], [8]]
    _, refused, repeated, following = (headers["X-Request-ID"] for headers in scripted.headers)
    assert refused == repeated != following


def ids_sent(scripted):
    return [headers["X-Request-ID"] for headers in scripted.headers]


def test_the_callers_request_id_names_every_try_and_batch(scripted):
    scripted.replies = [(413, "", {}), answer("a", "b"), problem(503, "overloaded"), answer("c", "d")]
    result = Client(scripted.url).predict("m", [[1]] * 4, request_id="order-17")
    assert result.request_id == "order-17"
    assert result.to_dict() == answer()[1] | {"predictions": ["a", "b", "c", "d"]}
    assert ids_sent(scripted) == ["order-17", "order-17", "order-17/2", "order-17/2"]


def test_each_call_without_a_request_id_gets_its_own(scripted):
    scripted.replies = [answer("a"), answer("a"), problem(404, "model_not_found")]
    client = Client(scripted.url)
    results = [client.predict("m", [[1]]), client.predict("m", [[1]])]
    with pytest.raises(errors.ModelNotFoundError) as refusal:
        client.card("m")
    assert [each.request_id for each in (*results, refusal.value)] == ids_sent(scripted)
    assert len(set(ids_sent(scripted))) == 3


@pytest.mark.parametrize("failure", [problem(422, "invalid_input"), problem(413, "too_large"), "hang up"])
def test_an_error_in_a_later_batch_has_the_request_id(scripted, failure):
    scripted.replies = [(413, "", {}), answer("a"), failure]
    with pytest.raises(errors.KernelglassError) as refusal:
        Client(scripted.url, retries=0).predict("m", [[1], [2]], request_id="order-17")
    assert refusal.value.request_id == "order-17"


@pytest.mark.parametrize("request_id", ["", "order 17", "a\r\nb: c", "é", "-1", "x" * 101, ["a"]])
def test_a_request_id_that_a_server_would_replace_is_not_sent(scripted, request_id):
    with pytest.raises(errors.InvalidInputError, match="request_id"):
        Client(scripted.url).explain("m", [[1]], request_id=request_id)
    assert not scripted.headers
