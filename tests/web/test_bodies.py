import json
import math
import random

import pytest

from kernelglass.errors import TooLargeError, UnreadableInputError
from kernelglass.web.bodies import json_reply, parse_json


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_unicode_encodings_read_alike(encoding):
    assert parse_json('{"île": ["Zoë 🐧", 1]}'.encode(encoding)) == {"île": ["Zoë 🐧", 1]}


def test_bare_nan_and_infinity_are_read():
    missing, *rest = parse_json(rb'[NaN, Infinity, -Infinity, 1e999, "\ud83d\udc27"]')
    assert math.isnan(missing)
    assert rest == [math.inf, -math.inf, math.inf, "🐧"]


@pytest.mark.parametrize("number", [2**53 + 1, 2**63, 2**64 - 1, 2**64, -(2**63), -(2**63) - 1, 10**30])
def test_a_nan_elsewhere_does_not_change_how_an_integer_reads(number):
    assert repr(parse_json(f"[{number}]".encode())[0]) == repr(parse_json(f"[{number}, NaN]".encode())[0])


def test_thousands_of_digits_are_infinite():
    assert parse_json(b"9" * 5000) == math.inf


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (b"", "empty"),
        (b'{\n"a": 1,,}', "line 2, column 8"),
        ('{"a": "é"}'.encode("cp1252"), "UTF-8 at byte 7"),
        (rb'["\ud800"]', "surrogate"),
        (rb'{"\uDFFF": 1}', "surrogate"),
        (b"[" * 200_000, "nested too deeply"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_unreadable_bodies_name_the_cause(body, cause):
    with pytest.raises(UnreadableInputError, match=cause):
        parse_json(body)


def test_a_file_name_that_is_not_utf8_can_be_listed():
    assert json.loads(json_reply({"name": "caf\udce9"}).data) == {"name": "caf\udce9"}


@pytest.mark.parametrize("media_type", [None, "application/json; charset=utf-8", "Application/JSON", "a/b+json"])
def test_json_media_types_are_taken(client, media_type):
    assert client.post("/predict", data='{"instances": [[3, 0]]}', content_type=media_type).json["predictions"] == [
        "yes"
    ]


def test_curls_default_media_type_gets_a_hint(client):
    reply = client.post("/predict", data='{"instances": [[3, 0]]}', content_type="application/x-www-form-urlencoded")
    assert (reply.status_code, reply.json["code"]) == (415, "unsupported_media_type")
    assert "--json" in reply.json["detail"]


def test_the_body_limit_is_exact(client_with):
    body = b'{"instances": [[3, 0]]}'
    client = client_with(max_body_bytes=len(body))
    assert client.post("/predict", data=body).status_code == 200
    assert client.post("/predict", data=body + b" ").json["code"] == "too_large"


def test_no_damaged_body_is_a_server_error(client):
    chance = random.Random(0)
    sound = b'{"model": "tiny", "version": 1, "top": 2, "include": ["vectors"], "instances": [{"x0": 3, "x1": 0.5}]}'
    statuses = set()
    for _ in range(400):
        body = bytearray(sound)
        body[chance.randrange(len(body))] = chance.choice(b'\x00\xff"\\[]{},:-e9N ')
        statuses.add(client.post("/explain", data=bytes(body)).status_code)
    assert statuses == {200, 400, 404, 422}


ODD_VALUES = [
    *("null", "true", "-1", "0", "1.5", "1e308", "NaN", "-Infinity", '""', '"all"', r'"\u0000\n"', "[]", "{}", "[[]]"),
    *("[null]", "[{}]", '{"a": {}}', '["a", 1]', str(2**64 - 1), "9" * 400, "9" * 5000),
    *("[" * depth + "]" * depth for depth in (70, 900, 1015)),
    '{"a":' * 1000 + "1" + "}" * 1000,
]
PLACES = [
    *(f'{{"instances": [[3, 0]], "{key}": @}}' for key in ("model", "version", "digest", "include", "top", "rivals")),
    *("@", '{"instances": @}', '{"instances": [@]}', '{"instances": [[3, 0], @]}', '{"instances": [[3, @]]}'),
    *('{"instances": [{"x0": @, "x1": 1}]}', '{"instances": [{"x0": 1, "x1": 1, "other": @}]}'),
]


@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize("route", ["/predict", "/explain"])
def test_no_value_in_any_place_is_a_server_error(client, route, place):
    failed = [odd[:20] for odd in ODD_VALUES if client.post(route, data=place.replace("@", odd)).status_code >= 500]
    assert failed == []


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_brackets_are_counted_outside_strings_only(encoding):
    chance = random.Random(0)
    texts = ["".join(chance.choices('[{[{"\\∢', k=chance.randrange(2000))) for _ in range(1000)]
    assert parse_json(json.dumps(texts, ensure_ascii=False).encode(encoding)) == texts
    with pytest.raises(TooLargeError, match="lists and objects"):
        parse_json(json.dumps([*texts, *[[]] * 500_000], ensure_ascii=False).encode(encoding))
