"""A kNN model's explanation: the neighbours that voted."""

from itertools import chain, islice

import numpy as np

from kernelglass.core.checkpoints import checked
from kernelglass.explain import from_answers
from kernelglass.explain.examples import Entry, attribution_values, describe_examples, values_each, vectors_of
from kernelglass.explain.options import ExplainOptions
from kernelglass.explain.request import Request
from kernelglass.families.knn.contrast import add_contrasts
from kernelglass.families.knn.model import Neighbors, Votes
from kernelglass.model import Member, Model
from kernelglass.model.answering import Answer
from kernelglass.model.lookup import chosen_k
from kernelglass.model.view import View


def explain(request: Request, answer: Answer) -> list[Entry]:
    if request.options.top is not None:
        advice = "Give k to choose how many." if request.model.task == "search" else "All that vote are listed."
        request.warn("ignored_option", "top", f"It has no effect on a model of nearest neighbours. {advice}")
    if request.model.rule is not None:
        return _of_members(request, answer)
    entries = _votes(request, request.model.members[0], answer.traces[0].working)
    (knn,) = request.model.estimators(Neighbors)
    if knn.index is not None:
        for entry in entries:
            entry["looked_at"] = knn.index.looked_at(len(entry["neighbors"]))
    model = request.model
    if isinstance(model, View) and (model.lost_index or len(knn.targets) < model.rows_needed):
        entries = [entry | {"filtered": True} for entry in entries]
    if request.wants("attributions"):
        add_contrasts(request, knn, answer.spaces[0], answer.traces[0]._replace(outcome=answer.outcome), entries)
        if model.task == "regression" and model.input.has_columns:
            for entry, found in zip(entries, from_answers.of_regression(request, answer.spaces[0]), strict=True):
                entry["attributions"] = found
    return entries


def _of_members(request: Request, answer: Answer) -> list[Entry]:
    involved, entries = request.members_involved(answer), []
    ballots = {number: _ballots(request, answer, number) for number in set(chain(*involved))}
    for row, numbers in checked(enumerate(involved)):
        own = [ballots[number][row] for number in numbers]
        neighbors = [{"member": ballot["member"], **each} for ballot in own for each in ballot.pop("neighbors")]
        tie = {kind: any(ballot["tie"][kind] for ballot in own) for kind in ("distance", "vote")}
        entries.append({"tie": tie, "ballots": own, "neighbors": neighbors})
    if request.wants("attributions"):
        request.unavailable("attributions: a kNN model has none inside calibration or one-vs-rest.")
        return [entry | {"attributions": None} for entry in entries]
    return entries


def _ballots(request: Request, answer: Answer, number: int) -> list[Entry]:
    """One member's vote on each row."""
    member, (outcome, votes) = request.model.members[number], answer.traces[number]
    classes = request.model.labels(np.array(member.class_positions))
    ballots = [
        {"member": number, "classes": classes, "shares": shares, **entry}
        for shares, entry in zip(outcome.ranking().tolist(), _votes(request, member, votes), strict=True)
    ]
    if request.wants("vectors") and member.has_own_space:
        for ballot, vector in zip(ballots, vectors_of(request, answer.spaces[number]), strict=True):
            ballot["vector"] = vector
    return ballots


def _votes(request: Request, member: Member, votes: Votes) -> list[Entry]:
    examples = describe_examples(request, member, votes.rows)
    neighbors = (
        {**examples[row][0], "distance": distance, "weight": weight, **examples[row][1]}
        for row, distance, weight in zip(
            votes.rows.tolist(), votes.distances.tolist(), votes.weights.tolist(), strict=True
        )
    )
    return [
        {"tie": {"distance": distance_tied, "vote": vote_tied}, "neighbors": list(islice(neighbors, count))}
        for count, distance_tied, vote_tied in checked(
            zip(votes.counts.tolist(), votes.distance_tied.tolist(), votes.vote_tied.tolist(), strict=True)
        )
    ]


def reply_values(model: Model, options: ExplainOptions) -> int:
    k = chosen_k(model, options.k)
    return sum(
        ((k or knn.usual_count) + 1)
        * (values_each(model, member, options.include) + attribution_values(model, member, options))
        + 2 * len(member.classes)
        for member, knn in zip(model.members, model.estimators(Neighbors), strict=True)
    )
