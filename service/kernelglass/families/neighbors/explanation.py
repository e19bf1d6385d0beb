"""A kNN model's explanation: the neighbours that voted."""

from itertools import islice

from kernelglass.arrays import Matrix
from kernelglass.explain import summary
from kernelglass.explain.examples import Entry, attribution_values, describe_examples, values_each
from kernelglass.explain.options import ExplainOptions
from kernelglass.explain.request import Request
from kernelglass.families.neighbors.contrast import add_contrasts
from kernelglass.families.neighbors.voting import Neighbors
from kernelglass.model import Model
from kernelglass.model.estimator import Outcome


def explain(request: Request, spaces: list[Matrix]) -> tuple[Outcome, list[Entry]]:
    member = request.model.members[0]
    assert isinstance(member.estimator, Neighbors)
    poll = member.estimator.poll(spaces[0])
    request.model.review(poll.outcome, request.batch)
    examples = describe_examples(request, member, poll.rows)
    neighbors = (
        {**examples[row][0], "distance": distance, "weight": weight, **examples[row][1]}
        for row, distance, weight in zip(
            poll.rows.tolist(), poll.distances.tolist(), poll.weights.tolist(), strict=True
        )
    )
    entries = [
        {"tie": {"distance": distance_tied, "vote": vote_tied}, "neighbors": list(islice(neighbors, count))}
        for count, distance_tied, vote_tied in zip(
            poll.counts.tolist(), poll.distance_tied.tolist(), poll.vote_tied.tolist(), strict=True
        )
    ]
    if request.wants("attributions"):
        add_contrasts(request, member.estimator, spaces[0], poll, entries)
    return poll.outcome, entries


def reply_values(model: Model, options: ExplainOptions) -> int:
    member = model.members[0]
    assert isinstance(member.estimator, Neighbors)
    each = values_each(model, member, options.include) + attribution_values(member, options)
    return (member.estimator.usual_count + 1) * each


def attribution_work(model: Model, baseline_rows: int | None) -> int:
    return model.scan_work


summarize = summary.of_neighbors
