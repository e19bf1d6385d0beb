"""A kNN model's explanation: the neighbours that voted."""

from kernelglass.arrays import Matrix
from kernelglass.engine.estimator import Outcome
from kernelglass.engine.knn import Knn
from kernelglass.explain import summary
from kernelglass.explain.examples import Entry, describe_examples, values_each
from kernelglass.explain.options import ExplainOptions
from kernelglass.explain.request import Request
from kernelglass.model import Model


def explain(request: Request, spaces: list[Matrix]) -> tuple[Outcome, list[Entry]]:
    member = request.model.members[0]
    assert isinstance(member.estimator, Knn)
    poll = member.estimator.poll(spaces[0])
    request.model.review(poll.outcome, request.batch)
    examples = describe_examples(request, member, poll.nearest.rows)
    columns = poll.nearest.rows, poll.nearest.distances, poll.weights, poll.nearest.tied, poll.vote_tied
    return poll.outcome, [
        {
            "tie": {"distance": distance_tied, "vote": vote_tied},
            "neighbors": [
                {**examples[row][0], "distance": distance, "weight": weight, **examples[row][1]}
                for row, distance, weight in zip(rows, distances, weights, strict=True)
            ],
        }
        for rows, distances, weights, distance_tied, vote_tied in zip(*(c.tolist() for c in columns), strict=True)
    ]


def reply_values(model: Model, options: ExplainOptions) -> int:
    member = model.members[0]
    assert isinstance(member.estimator, Knn)
    return (member.estimator.k + 1) * values_each(model, member, options.include)


summarize = summary.of_neighbors
