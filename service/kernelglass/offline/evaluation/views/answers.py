"""The sections about a file's answers: their quality, by group, and against another model."""

from collections.abc import Iterator

from kernelglass.core.quoting import quoted
from kernelglass.drawing.sections import Grid, Plot, Section, shown
from kernelglass.offline.evaluation import Report
from kernelglass.offline.evaluation.views.names import MEASURES, capital, sides
from kernelglass.offline.scoring.run import counted

_BY_GROUP = ("cost", "accuracy", "roc_auc", "r2", "mae", "bias", "mean_answer")
_MOST_CLASSES = 15  # with a column each
_MOST_MOVES = 10


def quality(report: Report) -> Section:
    section = Section("Quality" if "labelled" in report else "Answers")
    if report["task"] == "search":
        section.parts.append("A search has no right answers, so it has no accuracy or error.")
    elif "labelled" in report:
        section.parts.append(f"On {counted(report['labelled'])} with a label in {quoted(report['target'])}.")
    elif "records" in report:
        section.parts.append("No record has an outcome. Attach some with kernelglass outcomes, to measure the quality.")
    else:
        section.parts.append("To measure the quality, give the true answers with --target.")
    if "records" in report:
        section.parts += _as_decided(report)
    columns = sides(report)
    for side, each in columns.items():
        if cut := each.get("threshold"):
            rule = f"{quoted(cut['positive'])} when its {cut['on']} is at least {cut['value']:.6g}"
            section.parts.append(f"{capital(side)} answers {rule}.")
    for baseline in filter(None, [report.get("baseline"), report.get("costs", {}).get("baseline")]):
        heading = f"always {shown(baseline['always'])}"
        columns[heading] = columns.get(heading, {}) | baseline
    rows = [
        [measure.title, measure.best, *(measure.of(side.get(key)) for side in columns.values())]
        for key, measure in MEASURES.items()
        if key in report
    ]
    if "accuracy" in report and report["roc_auc"] is None:
        section.parts.append("There is no AUC: it needs scores or probabilities, and rows of two classes or more.")
    if "sampled" in report:
        section.parts.append(f"AUC and calibration are measured on {counted(report['sampled'])}, drawn at random.")
    if rows:
        section.parts.append(Grid(["", "better is", *columns], rows, words=(0, 1)))
    for side, each in sides(report).items():
        section.parts += _ties(side, each)
    whose = f" by {next(iter(columns))}" if "against" in report else ""
    if "roc_curve" in report:
        sought = shown(report["positive"])
        section.parts.append(Plot(f"others taken for {sought}", f"{sought} found{whose}", report["roc_curve"]))
    if "points" in report:
        section.parts.append(Plot("label", f"answer{whose}", report["points"], joined=False))
    return section


def _ties(side: str, report: Report) -> Iterator[str]:
    ties = report.get("ties")
    if not ties or not ties["rows"]:
        return
    sentences = [f"{capital(side)} had to break a tie for {counted(ties['rows'])}."]
    if ties["vote"]:
        sentences.append(f"In {ties['vote']:,}, the leading classes were level, and their order decided.")
    if ties["distance"]:
        sentences.append(
            f"In {ties['distance']:,}, a training row as near as the last neighbour was left out, "
            "which may have changed the answer."
        )
    yield " ".join(sentences)


def _as_decided(report: Report) -> Iterator[str]:
    records = report["records"]
    if others := records["decided_by_others"]:
        yield f"Other versions decided {counted(others, 'record')}. For the table, they were all answered again."
        for key, value in records["as_decided"].items():
            yield f"For the answers that were really given, the {MEASURES[key].title} is {MEASURES[key].of(value)}."


def calibration(report: Report) -> Section:
    title = f"Calibration of {next(iter(sides(report)))}" if "against" in report else "Calibration"
    if "calibration" not in report:
        return Section(title, ["Not given: the model has no probabilities of classes."])
    classes, bins = report["classes"], report["calibration"]
    subject = f"the probability of {quoted(report['positive'])}" if len(classes) == 2 else "the largest probability"
    rows = [[f"{each['probability']:.1%}", f"{each['observed']:.1%}", f"{each['rows']:,}"] for each in bins]
    return Section(
        title,
        [
            f"Rows are grouped by {subject}. It should be close to how often that class was the true one.",
            Grid(["probability", "came true", "rows"], rows, words=()),
            Plot("probability", "came true", [[each["probability"], each["observed"]] for each in bins]),
        ],
    )


def by_group(report: Report) -> Section:
    groups, column = report["by"]["groups"], report["by"]["column"]
    if "against" not in report:
        return Section("By group", [_group_measures(column, report, groups, groups)])
    ours, theirs = sides(report)
    section = Section("By group", [*_groups_compared(report)])
    section.parts += [f"{capital(ours)}:", _group_measures(column, report, groups, groups)]
    others = [group["against"] for group in groups]
    section.parts += [f"{capital(theirs)}:", _group_measures(column, report["against"], groups, others)]
    return section


def _groups_compared(report: Report) -> Iterator[str | Grid]:
    groups = report["by"]["groups"]
    headings = [report["by"]["column"], "rows", "changed"]
    rows = [[_group_name(group), f"{group['rows']:,}", f"{group['changed']:,}"] for group in groups]
    if "result" in report:
        key = report["result"]["measure"]
        measure = MEASURES[key]
        yield f"Under each model is its {measure.title}, and {measure.best} is better. Small groups vary by chance."
        headings += [*sides(report), *(["closer", "farther"] if key == "mae" else ["fixed", "broken"])]
        for row, group in zip(rows, groups, strict=True):
            other = group["against"]
            row += [
                measure.of(group.get(key)),
                measure.of(other.get(key)),
                shown(other["fixed"]),
                shown(other["broken"]),
            ]
    yield Grid(headings, rows)


def _group_measures(column: str, side: Report, groups: list[Report], figures: list[Report]) -> Grid:
    """`figures` are one model's, for each of the groups."""
    classes = side.get("classes", [])
    classes = classes if len(classes) <= _MOST_CLASSES else []
    keys = [key for key in _BY_GROUP if key in side]
    headings = [column, "rows", *(MEASURES[key].title for key in keys)]
    headings += [f"answered {shown(label)}" for label in classes]
    rows = [
        [
            _group_name(group),
            f"{each['rows']:,}",
            *(MEASURES[key].of(each.get(key)) for key in keys),
            *(f"{each['answers'][position] / each['rows']:.1%}" for position in range(len(classes))),
        ]
        for group, each in zip(groups, figures, strict=True)
    ]
    return Grid(headings, rows)


def _group_name(group: Report) -> str:
    return "(all further values)" if group["value"] is None else group["value"] or "(empty)"


def changes(report: Report) -> Section:
    (ours, theirs), other = sides(report), report["against"]
    section = Section("Answers that change")
    what = "another nearest neighbour" if report["task"] == "search" else "another answer"
    share = other["changed"] / other["rows"]
    section.parts.append(f"{other['changed']:,} of {counted(other['rows'])} get {what} ({share:.1%}).")
    if other["changed"]:
        if "mean_change" in other:
            mean, largest = shown(other["mean_change"]), shown(other["largest_change"])
            section.parts.append(f"An answer moves by {mean} on average, and by {largest} at most.")
        if "first_records" not in other:
            lines = ", ".join(map(str, other["first_lines"]))
            section.parts.append(f"First on line{'s' * (other['changed'] > 1)} {lines}.")
    if other.get("moves"):
        rows = [[shown(move["from"]), shown(move["to"]), f"{move['rows']:,}"] for move in other["moves"]]
        if len(rows) > _MOST_MOVES:
            section.parts.append(f"These are the {_MOST_MOVES} commonest changes.")
        section.parts.append(Grid([theirs, ours, "rows"], rows[:_MOST_MOVES], words=(0, 1)))
    if newest := other.get("first_records"):
        if len(newest) < other["changed"]:
            section.parts.append(f"These are the newest {len(newest)}. --changed FILE lists them all.")
        rows = [
            [each["record"], "" if each["id"] is None else str(each["id"]), shown(each["from"]), shown(each["to"])]
            for each in newest
        ]
        section.parts.append(Grid(["record", "id", theirs, ours], rows, words=(0, 1, 2, 3)))
    return section
