"""Listed examples as a reply shows them."""

from collections.abc import Collection

import numpy as np

from kernelglass.examples.listing import Listing
from kernelglass.explain.examples import Entry, describe_examples, describe_rows
from kernelglass.explain.options import ExplainOptions
from kernelglass.explain.request import Request
from kernelglass.inputs.batch import Batch
from kernelglass.model import Model


def entries(
    model: Model, listing: Listing, redacted: Collection[str], hidden_metadata: Collection[str] | None
) -> list[Entry]:
    no_instances = Batch(np.zeros((0, len(model.features))))
    options = ExplainOptions(include=("features",))
    request = Request(model, no_instances, options, redacted, {}, None, hidden_metadata=hidden_metadata)
    if not model.members[0].examples.shape[0]:
        return describe_rows(request, listing.rows) if len(listing) else []
    described = [
        describe_examples(request, member, listing.positions[listing.members == number])
        for number, member in enumerate(model.members)
    ]
    places = zip(listing.members.tolist(), listing.positions.tolist(), strict=True)
    return [name | content for name, content in (described[number][position] for number, position in places)]


def doubtful_entries(
    model: Model, listing: Listing, redacted: Collection[str], hidden_metadata: Collection[str] | None = None
) -> list[Entry]:
    # An example's own score, or a vote that is weighted by distance, is an equation for its values.
    doubts = [None] * len(listing) if redacted else listing.doubts.tolist()
    found = zip(
        entries(model, listing, redacted, hidden_metadata), model.labels(listing.suggested), doubts, strict=True
    )
    return [entry | {"suggested": suggested, "doubt": doubt} for entry, suggested, doubt in found]
