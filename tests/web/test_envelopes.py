import pytest

FLOWER = {"model": "iris-svm", "instances": [[6.0, 2.9, 4.5, 1.5]]}


def test_the_worked_example(client):
    reply = client.post("/predict", json={"instances": [[3, 0]]}).json
    assert (reply["model"], reply["version"], reply["predictions"]) == ("tiny", 1, ["yes"])
    assert reply["scores"] == pytest.approx([0.5])


def test_options_in_the_query_string_act_as_in_the_body(client):
    options = {"version": 1, "top": 2, "rivals": 1, "include": ["features", "vectors"]}
    in_body = client.post("/explain", json=FLOWER | options).json
    (decision,) = in_body["explanations"][0]["decisions"]
    assert len(decision["terms"]) == 4
    for include in ("include=features,vectors", "include=features&include=vectors"):
        query = f"model=iris-svm&version=1&top=2&rivals=1&{include}"
        assert client.post(f"/explain?{query}", json={"instances": FLOWER["instances"]}).json == in_body


def test_an_empty_include_gives_labels_alone(client):
    assert "scores" in client.post("/predict", json=FLOWER | {"include": None}).json
    for reply in (
        client.post("/predict", json=FLOWER | {"include": []}),
        client.post("/predict?include=", json=FLOWER),
    ):
        assert reply.json["predictions"] == [1]
        assert "scores" not in reply.json


@pytest.mark.parametrize(
    ("query", "body", "key", "advice"),
    [
        ("", {"instance": [[3, 0]]}, "instance", 'Did you mean "instances"?'),
        ("", {"inputs": [[3, 0]]}, "inputs", 'Did you mean "instances"?'),
        ("", FLOWER | {"Version": 1}, "Version", 'Did you mean "version"?'),
        ("", {"x0": 3, "x1": 0}, "x0", 'go inside "instances"'),
        ("", [[3, 0]], None, '{"instances": [...]}'),
        ("", {}, "instances", "required"),
        ("", FLOWER | {"version": 1.5}, "version", "whole number"),
        ("", FLOWER | {"version": True}, "version", "whole number"),
        ("", FLOWER | {"include": "features"}, "include", "list of names"),
        ("?modle=tiny", FLOWER, "modle", 'Did you mean "model"?'),
        ("?model=tiny", FLOWER, "model", "twice"),
        ("?top=1&top=2", FLOWER, "top", "twice"),
        ("?top=many", FLOWER, "top", '"all"'),
    ],
)
def test_a_wrong_envelope_says_what_to_do(client, query, body, key, advice):
    reply = client.post("/explain" + query, json=body)
    assert reply.status_code == 422
    assert reply.json["errors"][0]["feature"] == key
    assert advice in reply.json["detail"]
