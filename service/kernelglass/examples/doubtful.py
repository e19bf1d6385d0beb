"""The examples that look as if they had the wrong class."""

from collections.abc import Sequence

import numpy as np

from kernelglass.core.arrays import Vector, blocks
from kernelglass.examples.listing import Listing, knows_label
from kernelglass.model import Member, Model

_BLOCK_ROWS = 1024

NO_EXAMPLES = "this kind of model answers without any stored examples."


def why_no_doubts(model: Model) -> str | None:
    member = model.members[0]
    if not member.examples.shape[0]:
        return NO_EXAMPLES
    if model.task != "classification":
        return "only an example with a class can have the wrong one."
    if member.estimator.example_answers(np.arange(1)) is None:
        return "the model does not keep its examples' classes."
    return None


def work_each(model: Model) -> int:
    """The multiply-adds of checking one label. No index saves any."""
    exact_search = None if model.exact else model.members[0].estimator.search_of_all_rows()
    return model.work(False) if exact_search is None else len(model.members) * exact_search.work


def doubtful(model: Model, checked: Sequence[Vector] | None = None) -> Listing:
    """Most doubtful first. `checked` has the positions to look at in each member, if not all."""
    pieces = []
    for number, member in enumerate(model.members):
        positions = np.arange(member.examples.shape[0]) if checked is None else checked[number]
        for block in blocks(len(positions), 1, min(_BLOCK_ROWS, member.estimator.block_rows)):
            pieces.append(_doubted(number, member, positions[block]))
    found = Listing.joined(pieces)
    return found[np.lexsort((found.rows, -found.doubts))].without_repeats()


def _doubted(number: int, member: Member, positions: Vector) -> Listing:
    """Those that the member puts in another class. The doubt is that class's lead over their own."""
    own, each = member.estimator.example_answers(positions), np.arange(len(positions))
    outcome = member.estimator.judge_examples(positions)
    ranking = outcome.ranking()
    doubts = np.maximum(ranking[each, outcome.answers] - ranking[each, own], 0)
    suggested = np.array(member.class_positions)[outcome.answers]
    doubted = (outcome.answers != own) & knows_label(member, positions)
    return Listing.of(number, member, positions, suggested, doubts)[doubted]
