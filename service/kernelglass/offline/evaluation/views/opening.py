"""What a reader sees first: the verdict or the one result, how sure it is, the refusals, and drift."""

from collections.abc import Iterator

from kernelglass.core.quoting import listed, quoted
from kernelglass.drawing.sections import Section, shown
from kernelglass.offline.evaluation import Report
from kernelglass.offline.evaluation.views.names import MEASURES, capital, full_name, sides
from kernelglass.offline.scoring.run import counted

_MOST_DRIFTED = 3


def opening(report: Report) -> Section:
    if "against" in report:
        title, findings = _verdict(report), _comparison(report)
    elif "result" in report:
        measure, value = MEASURES[report["result"]["measure"]], report["result"]["value"]
        title, findings = f"{capital(full_name(report))}: {measure.title} {measure.of(value)}", _result(report)
    else:
        title, findings = f"{capital(full_name(report))}, on {counted(report['rows'])} of {report['data']}", iter(())
    return Section(title, [*findings, *_refusals(report), *_missing_outcomes(report), _drift(report)])


def particulars(report: Report) -> Section:
    section = Section("Models and remarks")
    for side in sides(report).values():
        role = "Evaluated" if side is report else "Against"
        section.parts += [f"{role}: {full_name(side)}, of the kind {side['kind']}", f"Digest: {side['digest']}"]
    section.parts += report["remarks"]
    return section


def _result(report: Report) -> Iterator[str]:
    measure = MEASURES[report["result"]["measure"]]
    low, high = map(measure.of, report["result"]["interval"])
    yield (
        f"That is on {counted(report['labelled'])} of {report['data']}, and {measure.best} is better. "
        f"On many more rows like these, expect {low} to {high} (95% confidence)."
    )
    yield from _costs(report)


def _verdict(report: Report) -> str:
    ours, theirs = sides(report)
    if report["model"] == report["against"]["model"] and report["version"] != report["against"]["version"]:
        ours = full_name(report)
    if (verdict := report["against"]["verdict"]) == "unclear":
        return f"It is unclear whether {ours} is better or worse than {theirs}"
    return f"{capital(ours)} is {verdict} than {theirs}"


def _comparison(report: Report) -> Iterator[str]:
    (ours, theirs), other = sides(report), report["against"]
    if "result" not in report:
        yield (
            f"There are no true answers to judge by. Both answered {counted(other['rows'])} of {report['data']}, "
            f"and they differ on {other['changed']:,}."
        )
        return
    key = report["result"]["measure"]
    measure = MEASURES[key]
    yield (
        f"On the same {counted(report['labelled'])} of {report['data']}, the {measure.title} is "
        f"{measure.of(report[key])} for {ours} and {measure.of(other[key])} for {theirs}. "
        f"{capital(measure.best)} is better."
    )
    if other["changed"]:
        yield from _uncertainty(report, key)
        yield _fixed_and_broken(report)
    else:
        yield "The two give the same answer on every row."
    yield from _costs(report)


def _uncertainty(report: Report, key: str) -> Iterator[str]:
    other = report["against"]
    scale, unit = (100, " percentage points") if key == "accuracy" else (1, "")
    value = _signed(scale * other["difference"]["value"])
    low, high = (_signed(scale * end) for end in other["difference"]["interval"])
    is_clear = other["verdict"] != "unclear"
    chance = "That is more than chance explains" if is_clear else "That may be chance"
    yield f"The difference is {value}{unit}. {chance}: with 95% confidence, it lies between {low} and {high}."
    if key == "mae" and is_clear and (report["rmse"] < other["rmse"]) != (report["mae"] < other["mae"]):
        yield "Warning: the root mean squared error, which weighs large errors more, ranks them the other way."


def _fixed_and_broken(report: Report) -> str:
    (ours, theirs), other = sides(report), report["against"]
    fixed, broken = counted(other["fixed"]), f"{other['broken']:,}"
    if "mae" in report:
        return f"{capital(ours)} comes closer to the truth on {fixed}, and lies farther from it on {broken}."
    sentence = f"{capital(ours)} fixes {fixed} that {theirs} gets wrong, and breaks {broken} that it gets right."
    if "cost" not in report:
        return sentence
    saved, lost = (MEASURES["cost"].of(other[key]) for key in ("fixed_cost", "broken_cost"))
    return f"{sentence} The fixed rows save {saved}, and the broken ones cost {lost}."


def _refusals(report: Report) -> Iterator[str]:
    total = counted(report["rows"] + report["bad_rows"])
    if (other := report.get("against")) is None:
        if report["bad_rows"]:
            yield f"Warning: it refused {report['bad_rows']:,} of {total}, and the figures leave those out."
    elif report["bad_rows"] or other["bad_rows"]:
        ours, theirs = sides(report)
        yield (
            f"Warning: of {total}, {ours} refused {report['bad_rows']:,} and {theirs} refused "
            f"{other['bad_rows']:,}. Both are judged only on the {other['rows']:,} that both answered."
        )


def _missing_outcomes(report: Report) -> Iterator[str]:
    if "records" in report and 0 < report["records"]["outcomes"] < report["rows"]:
        yield "Not every record has an outcome. If only approved cases have one, these figures flatter the model."


def _signed(value: float) -> str:
    return "+" * (value > 0) + shown(float(value), ".3g" if abs(value) < 999 else ",.0f")


def _costs(report: Report) -> Iterator[str]:
    if costs := report.get("costs"):
        names = dict(zip(("model", "against"), sides(report), strict=False))
        prices = ", ".join(f"{cost:g} for a row of {quoted(name)}" for name, cost in costs["by_class"].items())
        sentence = f"A wrong answer costs {prices}, and 1 for any other."
        if costs["source"] in names:
            sentence += f" These are the costs that {names[costs['source']]} was trained with."
        yield sentence


def _drift(report: Report) -> str:
    if "drift_details" not in report or not report["drift"]:
        return "Drift could not be measured."
    about = report["drift_details"]
    since = "the reference rows" if about["source"] == "file" else "the training rows"
    moved = [name for name in report["drift"] if about["features"][name]["beyond_chance"]]
    if not moved:
        return f"No feature has drifted from {since} by more than chance."
    return (
        f"{len(moved):,} of {counted(len(report['drift']), 'feature')} {'has' if len(moved) == 1 else 'have'} "
        f"drifted from {since}: {listed(moved, _MOST_DRIFTED)}."
    )
