"""Ledgers of terms."""

from kernelglass.drawing.sections import Chart, Column, Grid, Lead, Part, table
from kernelglass.results.views.examples import contents, example_names, label_column, number_columns, own_vector
from kernelglass.results.views.questions import attributions
from kernelglass.results.views.shares import shares
from kernelglass.results.views.view import Record, View, amounts, number, shown, waterfall


def working(record: Record, view: View) -> list[Part]:
    parts: list[Part] = []
    for decision in record["decisions"]:
        parts += [Lead(_contest(decision, record.get("decided_by"))), _ledger(decision)]
        parts += contents(decision["terms"], view)
        parts += attributions(decision, view) if decision.get("attributions") else []
        parts += shares(decision, record.get("structure"), view) if decision.get("shares") else []
        parts += own_vector(decision, view) if decision.get("vector") else []
    return parts


def _contest(decision: Record, decided_by: str | None) -> str:
    member = f"SVM {decision['member']}: " if "member" in decision else ""
    listed = "The largest terms are listed, without their sizes."
    if decision["coverage"] is not None:
        listed = f"The listed terms carry {decision['coverage']:.0%} of the weight."
    if decision["positive"] is None and decision["negative"] is None:
        return member + listed
    positive, negative, winner = (
        "the rest" if decision[side] is None else shown(decision[side]) for side in ("positive", "negative", "winner")
    )
    wins = "" if decided_by in ("threshold", "probability") else f": {winner} wins"
    return f"{member}{positive} (+) against {negative} (-){wins}. {listed}"


def _ledger(decision: Record) -> Grid:
    terms, rest = decision["terms"], decision["rest"]
    sized = [term for term in terms if term["term"] is not None]
    sums = [(f"{side['count']:,} more {name}", side["sum"]) for name, side in rest.items() if side["count"]]
    if decision["coverage"] is None:
        sums = [(f"all {side['count']:,} together", side["sum"]) for side in rest.values() if side["count"]]
    sums += [("intercept", decision["intercept"])]
    turn = [number(decision["turns_at"], "+")] if "turns_at" in decision else []
    names = [*example_names(terms), *(name for name, _ in sums), "= value", *["the label turns at"] * len(turn)]
    steps = [term["term"] for term in sized] + [amount for _, amount in sums]
    printed = amounts(steps, decision["value"])
    coefficients = Column("alpha*y", [number(term["alpha"] * term["y"], "+") for term in sized], right=True)
    return table(
        [
            Column("example", names),
            *label_column(terms),
            *([] if decision["coverage"] is None else [coefficients]),
            *number_columns(terms, "kernel"),
            Column("term", ["?"] * (len(terms) - len(sized)) + printed + turn, right=True),
            *_slacks(terms),
        ],
        Chart(waterfall(steps, decision)) if sized == terms else None,
    )


def _slacks(terms: list[Record]) -> list[Column]:
    # Further digits would show only the solver's tolerance.
    slacks = [f"{term['slack']:.2f}" for term in terms if term["slack"] is not None]
    return [Column("slack", slacks, right=True)] if slacks else []
