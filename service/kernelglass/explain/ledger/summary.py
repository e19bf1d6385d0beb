"""A ledger's sum in words."""

from kernelglass.explain.examples import Entry
from kernelglass.explain.summary import PrintedSum, counted, example_name


def sum_in_words(decision: Entry, printed: PrintedSum, noun: str = "support vector") -> str:
    """With the ledger's own signs. `noun` is what an example is called."""
    rest = decision["rest"].values()
    terms = [term for term in decision["terms"] if term["term"] is not None]  # the rest counts those withheld
    count = len(terms) + sum(side["count"] for side in rest)
    words = f"{printed.pull} from {counted(count, noun)} and {printed.intercept} from the intercept"
    if not decision["terms"]:
        return f"{words}."
    strongest = decision["terms"][0]
    size = f", {printed.term(strongest['term'])}," if terms else ""
    return f"{words}. The largest term{size} is from {example_name(strongest)}."
