"""A ledger's sum in words."""

from kernelglass.explain.examples import Entry
from kernelglass.explain.summary import counted, example_name, number


def sum_in_words(decision: Entry, noun: str = "support vector") -> str:
    """With the ledger's own signs. `noun` is what an example is called."""
    rest = decision["rest"].values()
    count = len(decision["terms"]) + sum(side["count"] for side in rest)
    pull = sum(term["term"] for term in decision["terms"]) + sum(side["sum"] for side in rest)
    intercept = number(decision["intercept"], "+")
    words = f"{number(pull, '+')} from {counted(count, noun)} and {intercept} from the intercept"
    if not decision["terms"]:
        return f"{words}."
    strongest = decision["terms"][0]
    return f"{words}. The largest term, {number(strongest['term'], '+')}, is from {example_name(strongest)}."
