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
    return Section(title, [*findings, *_costs(report), _drift(report), *_identities(report), *report["remarks"]])


def _result(report: Report) -> Iterator[str]:
    measure = MEASURES[report["result"]["measure"]]
    low, high = map(measure.of, report["result"]["interval"])
    yield (
        f"That is on {counted(report['labelled'])} of {report['data']}, and {measure.best} is better. "
        f"On more rows like these, expect {low} to {high} (95% confidence)."
    )
    if report["bad_rows"]:
        yield f"It refused {counted(report['bad_rows'])} more, which the result leaves out."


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
            f"There are no true answers to judge by. Of {counted(other['rows'])} of {report['data']} that both "
            f"answered, they differ on {other['changed']:,}."
        )
    else:
        key = report["result"]["measure"]
        measure = MEASURES[key]
        yield (
            f"On the same {counted(report['labelled'])} of {report['data']}, the {measure.title} is "
            f"{measure.of(report[key])} for {ours} and {measure.of(other[key])} for {theirs}. "
            f"{capital(measure.best)} is better."
        )
        yield from _uncertainty(report)
        if key == "mae":
            yield f"{capital(ours)} comes closer on {counted(other['fixed'])}, and lies farther on {other['broken']:,}."
        else:
            yield (
                f"{capital(ours)} fixes {counted(other['fixed'])} that {theirs} gets wrong, "
                f"and breaks {other['broken']:,} that it gets right."
            )
    if report["bad_rows"] or other["bad_rows"]:
        total = report["rows"] + report["bad_rows"]
        yield (
            f"Warning: of {counted(total)}, {ours} refused {report['bad_rows']:,} and {theirs} refused "
            f"{other['bad_rows']:,}. Both are judged only on the {other['rows']:,} that both answered."
        )


def _uncertainty(report: Report) -> Iterator[str]:
    other, key = report["against"], report["result"]["measure"]
    if not other["changed"]:
        yield "The two give the same answer on every row."
        return
    scale, unit = (100, " points") if key == "accuracy" else (1, "")
    value, low, high = (
        _signed(scale * end) for end in (other["difference"]["value"], *other["difference"]["interval"])
    )
    chance = "It may be chance" if other["verdict"] == "unclear" else "That is more than chance explains"
    yield f"The difference is {value}{unit}. {chance}: with 95% confidence, it lies between {low} and {high}."
    if (
        key == "mae"
        and other["verdict"] != "unclear"
        and (report["rmse"] < other["rmse"]) != (report[key] < other[key])
    ):
        yield "Warning: the root mean squared error, which weighs large errors more, ranks them the other way."


def _signed(value: float) -> str:
    return "+" * (value > 0) + shown(float(value), ".3g" if abs(value) < 999 else ",.0f")


def _costs(report: Report) -> Iterator[str]:
    if costs := report.get("costs"):
        names = dict(zip(("model", "against"), sides(report), strict=False))
        prices = ", ".join(f"{cost:g} for a row of {quoted(name)}" for name, cost in costs["by_class"].items())
        origin = (
            f" These are the costs that {names[costs['source']]} was trained with." if costs["source"] in names else ""
        )
        yield f"A wrong answer costs {prices}, and 1 for any other.{origin}"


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


def _identities(report: Report) -> Iterator[str]:
    for role, side in zip(("Evaluated", "Against"), sides(report).values(), strict=False):
        yield f"{role}: {full_name(side)} ({side['kind']}). Digest: {side['digest']}"
