"""The sections about features and training examples."""

from collections.abc import Iterator
from itertools import islice

from kernelglass.core.quoting import clipped, listed
from kernelglass.drawing.sections import Grid, Section, shown
from kernelglass.offline.evaluation import Report
from kernelglass.offline.scoring.run import counted

_MOST_FEATURES = 25
_SOURCES = {
    "file": "rows of the reference file",
    "training": "training rows",
    "examples": "examples that the model keeps",
}
_MOVES = {
    "probabilities": "How far the probability moves",
    "scores": "How far the score moves",
    "answers": "How far the answer moves",
    "neighbors": "What share of the neighbours is replaced",
}
_DOUBTS = {
    "score": "The model gives them another class although it was fitted on them. Doubt is that class's lead in score.",
    "neighbors": "Their neighbours vote for another class. Doubt is that class's lead in the vote.",
}


def _leading(numbers: dict[str, float]) -> dict[str, float]:
    return dict(islice(numbers.items(), _MOST_FEATURES))


def _further(numbers: dict[str, float]) -> Iterator[str]:
    if len(numbers) > _MOST_FEATURES:
        yield f"The JSON has {counted(len(numbers) - _MOST_FEATURES, 'more feature')}."


def importance(report: Report) -> Section:
    section = Section("Importance", [*_unavailable(report, "importance")])
    if leading := _leading(report["importance"]):
        about, largest = report["importance_details"], max(leading.values()) or 1
        rows = [[name, shown(value)] for name, value in leading.items()]
        section.parts += [
            f"{_MOVES[about['of']]}, on average over {counted(about['rows'])}, when one feature is shuffled.",
            Grid(["feature", "importance"], rows, [value / largest for value in leading.values()]),
            *_further(report["importance"]),
        ]
    return section


def drift(report: Report) -> Section:
    section = Section("Drift", [*_unavailable(report, "drift")])
    if "drift_details" in report:
        section.parts += _drift_parts(report["drift"], report["drift_details"])
    if report["unfamiliar"] is not None:
        section.parts.append(
            f"Taken whole, {report['unfamiliar']:.1%} of rows are unfamiliar to the model. "
            "About 5% would be if they were like its training rows."
        )
    return section


def _drift_parts(numbers: dict[str, float], about: Report) -> Iterator[str | Grid]:
    yield f"From 0 (alike) to 1 (no overlap), against {about['reference_rows']:,} {_SOURCES[about['source']]}."
    if about["bad_rows"]:
        yield f"The model has no answer for {counted(about['bad_rows'])} more of that file, and they are left out."
    leading, rows = _leading(numbers), []
    for name, value in leading.items():
        each = about["features"][name]
        title = f"{name} (length)" if each["of"] == "lengths" else name
        verdict = "yes" if each["beyond_chance"] else "no"
        rows.append([title, f"{value:.3f}", verdict, shown(each["reference_median"]), shown(each["median"])])
    yield Grid(["feature", "drift", "beyond chance", "median before", "median now"], rows, list(leading.values()))
    yield from _further(numbers)
    if about["not_compared"]:
        yield f"There are no values to compare for {listed(about['not_compared'])}. Try --reference."


def weightiest(report: Report) -> Section:
    section = Section("Examples that weigh most", [*_unavailable(report, "weightiest")])
    if found := report["weightiest"]:
        section.parts.append(f"Weight is an example's mean share of the working, over {counted(found['rows'])}.")
        section.parts += _examples(found["examples"], {"weight": ".2%"})
    return section


def mislabelled(report: Report) -> Section:
    section = Section("Examples that look mislabelled", [*_unavailable(report, "mislabelled")])
    if found := report["mislabelled"]:
        sample = f", drawn from {found['stored']:,}" if found["checked"] < found["stored"] else ""
        reason = f" {_DOUBTS[found['by']]}" if found["count"] else ""
        section.parts.append(f"{found['count']:,} of {counted(found['checked'], 'example')}{sample}.{reason}")
        section.parts += _examples(found["examples"], {"looks_like": "", "doubt": ".3g"})
    return section


def _examples(examples: list[Report], styles: dict[str, str]) -> Iterator[Grid]:
    if not examples:
        return
    styles = {"training_row": "", "id": "", "target" if "target" in examples[0] else "label": ".4g"} | styles
    styles = {key: style for key, style in styles.items() if any(each[key] is not None for each in examples)}
    rows = [[*(shown(each[key], style) for key, style in styles.items()), _values(each)] for each in examples]
    headings = [key.replace("_", " ") for key in styles]
    yield Grid([*headings, "values"], rows, words=(len(headings),))


def _values(example: Report) -> str:
    known = {name: value for name, value in (example.get("features") or {}).items() if value is not None}
    return clipped(", ".join(f"{name} {shown(value, '.7g')}" for name, value in known.items()), 300)


def _unavailable(report: Report, study: str) -> Iterator[str]:
    if study in report["unavailable"]:
        yield f"Not given: {report['unavailable'][study]}"
