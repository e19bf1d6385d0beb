"""A kNN model's explanation: the neighbours that voted."""

from itertools import islice

from kernelglass.explain.examples import Entry, attribution_values, describe_examples, values_each
from kernelglass.explain.options import ExplainOptions
from kernelglass.explain.request import Request
from kernelglass.families.neighbors.contrast import add_contrasts
from kernelglass.families.neighbors.voting import Neighbors
from kernelglass.model import Model
from kernelglass.model.answering import Answer


def explain(request: Request, answer: Answer) -> list[Entry]:
    member, votes = request.model.members[0], answer.traces[0].working
    examples = describe_examples(request, member, votes.rows)
    neighbors = (
        {**examples[row][0], "distance": distance, "weight": weight, **examples[row][1]}
        for row, distance, weight in zip(
            votes.rows.tolist(), votes.distances.tolist(), votes.weights.tolist(), strict=True
        )
    )
    entries = [
        {"tie": {"distance": distance_tied, "vote": vote_tied}, "neighbors": list(islice(neighbors, count))}
        for count, distance_tied, vote_tied in zip(
            votes.counts.tolist(), votes.distance_tied.tolist(), votes.vote_tied.tolist(), strict=True
        )
    ]
    if request.wants("attributions"):
        add_contrasts(request, request.model.estimators(Neighbors)[0], answer.spaces[0], answer.traces[0], entries)
    return entries


def reply_values(model: Model, options: ExplainOptions) -> int:
    member = model.members[0]
    each = values_each(model, member, options.include) + attribution_values(member, options)
    return (model.estimators(Neighbors)[0].usual_count + 1) * each
