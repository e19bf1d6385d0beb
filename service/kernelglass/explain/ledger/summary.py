"""The example in a ledger that spoke most for the answer."""

from kernelglass.explain.examples import Entry
from kernelglass.explain.request import Request
from kernelglass.explain.wording import example_name
from kernelglass.model.answering import Answer


def support(request: Request, answer: Answer, row: int, explanation: Entry) -> str:
    decision = explanation["decisions"][0]
    if not (terms := decision["terms"]):
        return ""
    is_one_of_many = "member" in decision and explanation["decided_by"] != "score"
    example, role = terms[0], "weighed most"
    if request.model.classes and example["term"] is not None:
        if not is_one_of_many and all(map(_is_settled_by_default, explanation["decisions"])):
            return "The training examples weigh little here, so this is the model's default answer."
        side = 1 if (explanation["prediction"] == decision["positive"]) != decision.get("reversed", False) else -1
        if backer := next((term for term in terms if side * term["term"] > 0), None):
            example, role = backer, "spoke most for it"
    if example["id"] is None and example["training_row"] is None:
        return ""
    opening = "In the first of its SVMs, the" if is_one_of_many else "The"
    return f"{opening} training example that {role} is {example_name(example)}."


def _is_settled_by_default(decision: Entry) -> bool:
    """Whether all the terms together are too small to turn what the intercept says."""
    listed, rest = sum(abs(term["term"]) for term in decision["terms"]), decision["rest"]
    total = listed + rest["positive"]["sum"] - rest["negative"]["sum"]
    return bool(total < abs(decision["intercept"] - decision.get("turns_at", 0)))
