"""A sum in a sentence or two."""

from kernelglass.explain.examples import Entry
from kernelglass.explain.summary import PrintedSum, counted, number, printed_sum
from kernelglass.inputs.notes import quoted

_NAMED = 3


def _name(contribution: Entry) -> str:
    if "word" in contribution:
        return f"{'the absence of ' * ('absent' in contribution)}the word {quoted(contribution['word'])}"
    return " with ".join(map(quoted, contribution["features"] or [contribution.get("column", "")]))


def _sum_in_words(own: Entry, printed: PrintedSum, intercept_name: str) -> str:
    listed, rest = own["contributions"], own["rest"].values()
    values = [each["value"] for each in listed]
    count = len(listed) + sum(side["count"] for side in rest)
    words = f"{printed.intercept} from the {intercept_name} and {printed.pull} from {counted(count, 'contribution')}."
    # With a smaller `top`, the largest of all may be unlisted from the second place on.
    sides = [name == "positive" for name, side in own["rest"].items() if side["count"]]
    cut = [sum((value > 0) == positive for value in values) for positive in sides]
    leading = [f"{_name(each)} ({number(each['value'], '+')})" for each in listed[: min([_NAMED, *cut])]]
    return f"{words} The largest {'are' if len(leading) > 1 else 'is'} {', '.join(leading)}." if leading else words


def summarize(task: str, explanation: Entry, intercept_name: str) -> str:
    prediction, own = explanation["prediction"], explanation["sums"][0]
    if task == "regression":
        printed = printed_sum(own)
        value, words = printed.value, _sum_in_words(own, printed, intercept_name)
        if own["link"] == "identity":
            return f"Predicted {value.removeprefix('+')}: {words}"
        return f"Predicted {number(prediction)}, by the {own['link']} link from {value}: {words}"
    return f"Predicted {quoted(prediction)}. {summarize_working(explanation, intercept_name)}"


def summarize_working(explanation: Entry, intercept_name: str) -> str:
    own = explanation["sums"][0]
    which = "The first sum" if "member" in own and explanation["decided_by"] != "score" else "The sum"
    printed = printed_sum(own)
    return f"{which} for {quoted(own['label'])} is {printed.value}: {_sum_in_words(own, printed, intercept_name)}"
