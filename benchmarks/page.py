"""Keep benchmarks/README.md and its chart up to date. Text outside the markers is written by hand."""

from pathlib import Path

from benchmarks.report import Target, targets_in

PAGE = Path(__file__).with_name("README.md")
CHART = PAGE.with_name("performance.svg")


def write(section: str, figures: str) -> None:
    opening, closing = f"<!-- begin {section} -->", f"<!-- end {section} -->"
    before, _, rest = PAGE.read_text(encoding="utf-8").partition(opening)
    _, closed, after = rest.partition(closing)
    if not closed:
        raise SystemExit(f"{PAGE} has no place for these figures. Add the lines {opening} and {closing}.")
    text = f"{before}{opening}\n\n{figures}\n\n{closing}{after}"
    PAGE.write_text(text, encoding="utf-8")
    if targets_in(figures):
        draw(targets_in(text))


def draw(targets: list[Target]) -> None:
    # Imported late: it loads NumPy, which must wait until the threads are limited.
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    figure = Figure(figsize=(9, 1 + 0.27 * len(targets)), layout="constrained")
    axes, places = figure.subplots(), range(len(targets))
    colours = ["#2a7ab0" if row.ratio >= row.goal else "#d9730d" for row in targets]
    # Bars grow from 1, where we and the peer are level.
    axes.barh(places, [row.ratio - 1 for row in targets], left=1, height=0.65, color=colours)
    axes.scatter([row.goal for row in targets], places, marker="|", s=170, color="black", zorder=3, label="target")
    for place, row in enumerate(targets):
        label = f"{row.ratio:.2f}x" + ("" if row.ratio >= row.goal else " (missed)")
        axes.text(1.06 * max(row.ratio, row.goal), place, label, va="center", fontsize=9)
    axes.set_yticks(places, [f"{row.work} / {row.peer}" for row in targets], fontsize=9)
    ratios = [1, *(row.ratio for row in targets), *(row.goal for row in targets)]
    axes.set(xscale="log", xlim=(0.9 * min(ratios), 2 * max(ratios)), ylim=(len(targets) - 0.4, -0.6))
    axes.set_xlabel("Times as good as the peer (log scale)")
    axes.xaxis.set_major_formatter("{x:g}x")
    axes.xaxis.set_minor_formatter("")
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside lower left", frameon=False)
    # The same figures give the same file.
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "kernelglass"}):
        figure.savefig(CHART, metadata={"Date": None, "Creator": None})
