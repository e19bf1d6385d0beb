"""The sections about a file's answers: their quality, by group, and against another model."""

from collections.abc import Iterator

from kernelglass.drawing.sections import Grid, Plot, Section, shown
from kernelglass.inputs.notes import quoted
from kernelglass.offline.evaluation import Report
from kernelglass.offline.scoring.run import counted

_MEASURES = {
    "accuracy": ("accuracy", ".1%"),
    "balanced_accuracy": ("balanced accuracy", ".1%"),
    "roc_auc": ("ROC AUC", ".3f"),
    "brier": ("Brier score", ".3f"),
    "r2": ("R2", ".3f"),
    "mae": ("mean absolute error", ".4g"),
    "rmse": ("root mean squared error", ".4g"),
    "bias": ("mean of answer - label", ".4g"),
    "mean_answer": ("mean answer", ".4g"),
    "mean_distance": ("mean distance to the nearest", ".4g"),
}
_BY_GROUP = ("accuracy", "roc_auc", "r2", "mae", "bias", "mean_answer")
_MOST_CLASSES = 15


def quality(report: Report) -> Section:
    section = Section("Quality" if "labelled" in report else "Answers")
    if report["task"] == "search":
        section.parts.append("A search has no right answers, so it has no accuracy or error.")
    elif "labelled" in report:
        section.parts.append(f"On {counted(report['labelled'])} with a label in {quoted(report['target'])}.")
    elif "records" in report:
        section.parts.append("No record has an outcome. Attach some with kernelglass outcomes, to measure the quality.")
    else:
        section.parts.append("Give --target, the column of true answers, to measure the quality.")
    if "records" in report:
        section.parts += _as_decided(report)
    sides = {"this model": report} | ({"the other": report["against"]} if "against" in report else {})
    for side, each in sides.items():
        if cut := each.get("threshold"):
            rule = f"{quoted(cut['positive'])} when its {cut['on']} is at least {cut['value']:.6g}"
            section.parts.append(f"{side.capitalize()} answers {rule}.")
    if "baseline" in report:
        sides[f"always {shown(report['baseline']['always'])}"] = report["baseline"]
    rows = [
        [title, *(shown(side.get(key), style) for side in sides.values())]
        for key, (title, style) in _MEASURES.items()
        if key in report
    ]
    if rows:
        section.parts.append(Grid(["", *sides], rows))
    if "classes" in report:
        section.parts += _classes(report)
    if "roc_curve" in report:
        later = shown(report["classes"][1])
        section.parts.append(Plot(f"others taken for {later}", f"{later} found", report["roc_curve"]))
    if "points" in report:
        section.parts.append(Plot("label", "answer", report["points"], joined=False))
    return section


def _as_decided(report: Report) -> Iterator[str]:
    records = report["records"]
    if others := records["decided_by_others"]:
        yield f"Other versions decided {counted(others, 'record')}. The table has the answers of this one for them all."
        for key, value in records["as_decided"].items():
            title, style = _MEASURES[key]
            yield f"For the answers that were really given, the {title} is {shown(value, style)}."
    if 0 < records["outcomes"] < report["rows"]:
        yield "Not every record has an outcome. If only approved cases have one, these figures flatter the model."


def _classes(report: Report) -> Iterator[str | Grid]:
    names, given = list(map(shown, report["classes"])), report["answers"]
    headings = ["class", "answered", "share"]
    rows = [[name, f"{count:,}", f"{count / report['rows']:.1%}"] for name, count in zip(names, given, strict=True)]
    for key in ("precision", "recall") if "accuracy" in report else ():
        headings.append(key)
        rows = [[*row, shown(value, ".1%")] for row, value in zip(rows, report[key], strict=True)]
    yield Grid(headings, rows)
    if report["task"] == "novelty":
        yield "The answer 1 means normal, and -1 novel."
    if "outlier_answers" in report:
        yield f"{counted(report['outlier_answers'])} got the outlier label, which is no class."
    if "accuracy" not in report:
        return
    if len(names) > _MOST_CLASSES:
        yield "The confusion matrix is in the JSON."
    else:
        counts = [[name, *(f"{n:,}" for n in row)] for name, row in zip(names, report["confusion"], strict=True)]
        yield "The confusion matrix has a row for each true class, and a column for each answer."
        yield Grid(["", *names], counts)
    if report["roc_auc"] is None:
        yield "There is no AUC: it needs scores or probabilities, and rows of two classes or more."
    if "sampled" in report:
        yield f"AUC and calibration are measured on {counted(report['sampled'])}, drawn at random."


def calibration(report: Report) -> Section:
    if "calibration" not in report:
        return Section("Calibration", ["Not given: the model has no probabilities of classes."])
    classes, bins = report["classes"], report["calibration"]
    subject = f"the probability of {quoted(classes[1])}" if len(classes) == 2 else "the largest probability"
    rows = [[f"{each['probability']:.1%}", f"{each['observed']:.1%}", f"{each['rows']:,}"] for each in bins]
    return Section(
        "Calibration",
        [
            f"Rows are grouped by {subject}. It should be close to how often that class was the true one.",
            Grid(["probability", "came true", "rows"], rows, words=()),
            Plot("probability", "came true", [[each["probability"], each["observed"]] for each in bins]),
        ],
    )


def by_group(report: Report) -> Section:
    classes = report.get("classes", [])
    classes = classes if len(classes) <= _MOST_CLASSES else []
    keys = [key for key in _BY_GROUP if key in report]
    headings = [report["by"]["column"], "rows", *(_MEASURES[key][0] for key in keys)]
    headings += [f"answered {shown(label)}" for label in classes] + ["changed"] * ("against" in report)
    rows = [
        [
            "(all further values)" if group["value"] is None else group["value"] or "(empty)",
            f"{group['rows']:,}",
            *(shown(group.get(key), _MEASURES[key][1]) for key in keys),
            *(f"{group['answers'][position] / group['rows']:.1%}" for position in range(len(classes))),
            *([f"{group['changed']:,}"] if "changed" in group else []),
        ]
        for group in report["by"]["groups"]
    ]
    return Section("By group", [Grid(headings, rows)])


def changes(report: Report) -> Section:
    other = report["against"]
    section = Section(f"Against version {other['version']} of {other['model']}")
    what = "another nearest neighbour" if report["task"] == "search" else "another answer"
    share = other["changed"] / max(other["compared"], 1)
    section.parts.append(f"{other['changed']:,} of {counted(other['compared'])} get {what} ({share:.1%}).")
    if other["changed"]:
        if "mean_change" in other:
            mean, largest = shown(other["mean_change"]), shown(other["largest_change"])
            section.parts.append(f"An answer moves by {mean} on average, and by {largest} at most.")
        if "first_records" not in other:
            lines = ", ".join(map(str, other["first_lines"]))
            section.parts.append(f"First on line{'s' * (other['changed'] > 1)} {lines}.")
    if other.get("moves"):
        rows = [[shown(move["from"]), shown(move["to"]), f"{move['rows']:,}"] for move in other["moves"]]
        section.parts.append(Grid(["the other", "this model", "rows"], rows, words=(0, 1)))
    if newest := other.get("first_records"):
        if len(newest) < other["changed"]:
            section.parts.append(f"These are the newest {len(newest)}. --changed FILE lists them all.")
        rows = [
            [each["record"], "" if each["id"] is None else str(each["id"]), shown(each["from"]), shown(each["to"])]
            for each in newest
        ]
        section.parts.append(Grid(["record", "id", "the other", "this model"], rows, words=(0, 1, 2, 3)))
    return section
