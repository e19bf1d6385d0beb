"""The section about each class: how often it was answered, and what it was taken for."""

from collections.abc import Iterator

from kernelglass.drawing.sections import Grid, Section, shown
from kernelglass.offline.evaluation import Report
from kernelglass.offline.evaluation.views.names import capital, sides
from kernelglass.offline.scoring.run import counted

_MOST_NAMED = 6  # columns of a matrix; more are numbered, to fit
_MOST_IN_MATRIX = 30
_MOST_MISTAKES = 10


def classes(report: Report) -> Section:
    models = sides(report)
    section = Section("Classes", [_shares(name, side) for name, side in models.items()])
    if report["task"] == "novelty":
        section.parts.append("The answer 1 means normal, and -1 novel.")
    for name, side in models.items():
        if "outlier_answers" in side:
            rows = counted(side["outlier_answers"])
            section.parts.append(f"{capital(name)} gave {rows} the outlier label, which is no class.")
    if "accuracy" in report:
        section.parts.append(
            "Precision is how often that answer was right, and recall is how much of the class was found. "
            "Higher is better."
        )
    return section


def _shares(name: str, side: Report) -> Grid:
    total = sum(side["answers"]) + side.get("outlier_answers", 0)
    keys = ["precision", "recall"] if "accuracy" in side else []
    rows = [
        [shown(label), f"{count:,}", f"{count / total:.1%}", *(shown(side[key][position], ".1%") for key in keys)]
        for position, (label, count) in enumerate(zip(side["classes"], side["answers"], strict=True))
    ]
    return Grid([name, "answered", "share", *keys], rows)


def confusion(report: Report) -> Section:
    return Section("Confusion", [*_confusion(sides(report))])


def _confusion(models: dict[str, Report]) -> Iterator[str | Grid]:
    most = max(len(side["classes"]) for side in models.values())
    if most > _MOST_NAMED and (grids := [grid for each in models.items() if (grid := _mistakes(*each)).rows]):
        yield "These are the commonest mistakes."
        yield from grids
    if most > _MOST_IN_MATRIX:
        yield "The whole confusion matrix is in the JSON."
        return
    yield "The matrix has a row for each true class, and a column for each answer. The diagonal has the right answers."
    for name, side in models.items():
        yield _matrix(name, side)


def _mistakes(name: str, side: Report) -> Grid:
    names = list(map(shown, side["classes"]))
    mistakes = [
        (count, names[true], names[given])
        for true, row in enumerate(side["confusion"])
        for given, count in enumerate(row)
        if count and given != true
    ]
    mistakes.sort(key=lambda mistake: -mistake[0])
    rows = [[true, given, f"{count:,}"] for count, true, given in mistakes[:_MOST_MISTAKES]]
    return Grid(["true class", f"{name} answered", "rows"], rows, words=(0, 1))


def _matrix(name: str, side: Report) -> Grid:
    headings = names = list(map(shown, side["classes"]))
    zero = "0"
    if len(names) > _MOST_NAMED:
        headings, zero = [f"#{number}" for number in range(1, len(names) + 1)], "."
        names = [f"{number} {label}" for number, label in zip(headings, names, strict=True)]
    counts = [[f"{count:,}" if count else zero for count in row] for row in side["confusion"]]
    return Grid([name, *headings], [[label, *row] for label, row in zip(names, counts, strict=True)])
