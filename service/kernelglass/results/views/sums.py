"""A linear or additive model's sums, each as a waterfall."""

from kernelglass.drawing.sections import Chart, Column, Grid, Lead, Part, table
from kernelglass.results.views.examples import own_vector
from kernelglass.results.views.questions import attributions
from kernelglass.results.views.view import Record, View, amounts, number, shown, waterfall


def working(record: Record, view: View, intercept_name: str = "intercept") -> list[Part]:
    parts: list[Part] = []
    for own in record["sums"]:
        parts += [Lead(_title(own)), _waterfall(own, view, intercept_name)]
        parts += attributions(own, view) if own.get("attributions") else []
        parts += own_vector(own, view) if own.get("vector") else []
    return parts


def _title(own: Record) -> str:
    member = f"Member {own['member']}: " if "member" in own else ""
    label = "" if own["label"] is None else f" for {shown(own['label'])}"
    link = "" if own["link"] == "identity" else f", before the {own['link']} link"
    return f"{member}The sum{label}{link}:"


def _name(contribution: Record, view: View) -> str:
    features = contribution["features"]
    if "word" in contribution:
        return f'{features[0]}: {"without " * ("absent" in contribution)}"{contribution["word"]}"'
    named = (f"{name} = {shown(view.own[name])}" if name in view.own else name for name in features)
    return ", ".join(named) or contribution.get("column", "")


def _waterfall(own: Record, view: View, intercept_name: str) -> Grid:
    # Each sign has its own largest, so in one ranking a small term would seem to outweigh those left out of the other.
    steps = []
    for name, side in own["rest"].items():
        listed = [each for each in own["contributions"] if (each["value"] > 0) == (name == "positive")]
        steps += [(_name(each, view), each["value"]) for each in listed]
        steps += [(f"{side['count']:,} more {name}", side["sum"])] if side["count"] else []
    names, parts = zip((intercept_name, own["intercept"]), *steps, strict=True)
    turn = [number(own["turns_at"], "+")] if "turns_at" in own else []
    return table(
        [
            Column(
                "contribution",
                [*names, "= value", *["the label turns at"] * len(turn)],
                widest=max(view.width - 40, 20),
            ),
            Column("value", amounts(parts, own["value"]) + turn, right=True),
        ],
        Chart([(parts[0], parts[0]), *waterfall(parts[1:], own, parts[0])], in_terminal=True),
    )
