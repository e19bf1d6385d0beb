"""A linear or additive model's sums in a terminal, each as a waterfall."""

from itertools import accumulate, pairwise

from kernelglass.cli.render.examples import own_vector
from kernelglass.cli.render.layout import Column, Record, View, amounts, number, paragraph, shown, table
from kernelglass.cli.render.questions import attributions

_TRACK = 20  # characters


def working(record: Record, view: View, intercept_name: str = "intercept") -> list[str]:
    lines = []
    for own in record["sums"]:
        lines += ["", *paragraph(_title(own), view.width), *_waterfall(own, view, intercept_name)]
        lines += attributions(own, view) if own.get("attributions") else []
        lines += own_vector(own, view) if own.get("vector") else []
    return lines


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


def _waterfall(own: Record, view: View, intercept_name: str) -> list[str]:
    steps = [(_name(each, view), each["value"]) for each in own["contributions"]]
    steps += [(f"{side['count']:,} more {name}", side["sum"]) for name, side in own["rest"].items() if side["count"]]
    names, parts = zip((intercept_name, own["intercept"]), *steps, strict=True)
    turn = [number(own["turns_at"], "+")] if "turns_at" in own else []
    return table(
        [
            Column(
                "contribution",
                [*names, "= value", *["the label turns at"] * len(turn)],
                widest=max(view.width - _TRACK - 20, 20),
            ),
            Column("value", amounts(parts, own["value"]) + turn, right=True),
            Column("", _bars(list(accumulate(parts)))),
        ]
    )


def _bars(levels: list[float]) -> list[str]:
    """Each runs from the level before it to its own. The first and the last level are marked."""
    low, span = min(levels), (max(levels) - min(levels)) or 1

    def place(level: float) -> int:
        return round((level - low) / span * (_TRACK - 1))

    bars = [
        " " * place(min(start, end)) + (">" if end > start else "<") * (abs(place(end) - place(start)) + 1)
        for start, end in pairwise(levels)
    ]
    return [" " * place(levels[0]) + "|", *bars, " " * place(levels[-1]) + "|"]
