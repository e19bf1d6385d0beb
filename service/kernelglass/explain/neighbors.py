"""A kNN model's explanation: the neighbours that voted."""

from itertools import islice

from kernelglass.arrays import Matrix
from kernelglass.engine.estimator import Outcome
from kernelglass.engine.knn import Neighbors
from kernelglass.explain import summary
from kernelglass.explain.examples import Entry, describe_examples, values_each
from kernelglass.explain.options import ExplainOptions
from kernelglass.explain.request import Request
from kernelglass.model import Model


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
    return poll.outcome, [
        {"tie": {"distance": distance_tied, "vote": vote_tied}, "neighbors": list(islice(neighbors, count))}
        for count, distance_tied, vote_tied in zip(
            poll.counts.tolist(), poll.distance_tied.tolist(), poll.vote_tied.tolist(), strict=True
        )
    ]


def reply_values(model: Model, options: ExplainOptions) -> int:
    member = model.members[0]
    assert isinstance(member.estimator, Neighbors)
    return (member.estimator.usual_count + 1) * values_each(model, member, options.include)


summarize = summary.of_neighbors
