"""An additive model: its sums, and where this case lies on each feature's curve."""

from kernelglass.drawing.sections import Column, Lead, Part, table
from kernelglass.results.views import sums
from kernelglass.results.views.view import Record, View, number, shown

_HEIGHTS = "_.-=^"
_LENGTH = 24  # characters


def working(record: Record, view: View) -> list[Part]:
    own = record["sums"][0]
    ours = (term for term in view.terms if (term.get("member"), term["label"]) == (own.get("member"), own["label"]))
    shapes = {term["features"][0]: term["shape"] for term in ours if term["shape"] and len(term["features"]) == 1}
    names = [each["features"][0] for each in own["contributions"] if len(each["features"]) == 1]
    rows = [row for name in names if name in shapes and (row := _curve(name, shapes[name], view.own.get(name)))]
    if not rows:
        return sums.working(record, view)
    headings = ("feature", "from", "curve", "to", "lowest", "highest")
    columns = [
        Column(heading, cells, right=heading not in ("feature", "curve"))
        for heading, cells in zip(headings, zip(*rows, strict=True), strict=True)
    ]
    title = Lead("What each number adds along its range, with this case in brackets:")
    return [*sums.working(record, view), title, table(columns)]


def _curve(name: str, shape: Record, own: object) -> tuple[str, ...] | None:
    import numpy as np  # only a view with the card comes here, and a client's has none

    known = [(at, value) for at, value in zip(shape["at"][0], shape["values"], strict=True) if isinstance(at, float)]
    if len(known) < 2:
        return None
    at, values = np.array(known).T
    places = np.linspace(at.min(), at.max(), _LENGTH)
    heights = (np.interp(places, at, values) - values.min()) / (np.ptp(values) or 1)
    marks = [_HEIGHTS[round(height * (len(_HEIGHTS) - 1))] for height in heights.tolist()]
    if isinstance(own, int | float):
        nearest = int(np.abs(places - own).argmin())
        marks[nearest] = f"[{marks[nearest]}]"
    return (
        name,
        shown(places[0]),
        "".join(marks),
        shown(places[-1]),
        number(values.min(), "+"),
        number(values.max(), "+"),
    )
