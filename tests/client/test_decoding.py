from kernelglass.core.decoding import typed
from kernelglass.results import Change, Counterfactual, Example, ExplainResult, Leaf, SparseVector


def test_one_list_may_mix_shapes_and_fields_of_a_newer_server():
    who, sparse = {"training_row": 0, "id": None, "label": "a"}, {"size": 9, "indices": [1], "values": [2.0]}
    examples = [who | {"vector": [1.0]}, who | {"vector": sparse, "new": 1}, who]
    assert typed(Leaf, {"node": 1, "rows": 3, "examples": examples}).examples == [
        Example(**who, vector=[1.0]),
        Example(**who, vector=SparseVector(**sparse)),
        Example(**who),
    ]
    assert examples[1]["vector"] is sparse  # the reply is left as it was


def test_a_keyword_gets_an_underscore():
    reply = {"found": True, "prediction": 1, "instance": {}, "changes": [{"feature": "x", "from": 1, "to": 2}]}
    assert typed(Counterfactual, reply).changes == [Change(feature="x", from_=1, to=2)]


def test_a_newer_servers_family_keeps_its_fields():
    explanation = {"prediction": 1, "summary": "It is so.", "omens": [{"bird": "owl"}]}
    reply = {"model": "m", "version": 1, "digest": "d", "warnings": [], "kind": "oracle", "explanations": [explanation]}
    (read,) = typed(ExplainResult, reply).explanations
    assert (read.omens, read.sums, read.leaf) == ([{"bird": "owl"}], None, None)
    assert not hasattr(read, "summery")
