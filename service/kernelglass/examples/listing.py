"""Which examples a model holds, each once, though several of its members may keep it."""

from dataclasses import dataclass

import numpy as np

from kernelglass.core.arrays import Vector
from kernelglass.model import Member, Model
from kernelglass.model.member import REST


@dataclass(slots=True)
class Listing:
    """Where some examples are stored, in the order in which to show them. It holds none of their values."""

    members: Vector
    positions: Vector  # among that member's examples, or among the attached rows if it keeps none
    rows: Vector  # in the training data; -1 where that is not known
    suggested: Vector  # a position in the model's classes, for a doubtful example
    doubts: Vector

    @staticmethod
    def of(
        number: int, member: Member, positions: Vector, suggested: Vector | int = REST, doubts: Vector | float = 0.0
    ) -> "Listing":
        rows = positions
        if member.examples.shape[0]:
            rows = np.full(len(positions), -1) if member.training_rows is None else member.training_rows[positions]
        return Listing(*np.broadcast_arrays(number, positions, rows, suggested, doubts))

    @staticmethod
    def joined(pieces: list["Listing"]) -> "Listing":
        return Listing(*(np.concatenate([getattr(piece, name) for piece in pieces]) for name in Listing.__slots__))

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, which: Vector | slice) -> "Listing":
        return Listing(*(getattr(self, name)[which] for name in Listing.__slots__))

    def without_repeats(self) -> "Listing":
        """Only the first entry of each training row stays."""
        keep = self.rows < 0
        keep[np.unique(self.rows, return_index=True)[1]] = True
        return self[keep]


def knows_label(member: Member, positions: Vector) -> Vector:
    """In one-vs-rest, only the member for an example's own class does."""
    answers = member.estimator.example_answers(positions) if member.classes else None
    return np.ones(len(positions), bool) if answers is None else np.array(member.classes)[answers] != REST


def all_examples(model: Model) -> Listing:
    """In the order of the training data. A model that keeps no examples has its attached rows."""
    first = model.members[0]
    if not first.examples.shape[0]:
        return Listing.of(0, first, np.zeros(0, np.intp) if model.training is None else model.training.fitted_rows)
    pieces, labelled = [], []
    for number, member in enumerate(model.members):
        positions = np.arange(member.examples.shape[0])
        pieces.append(Listing.of(number, member, positions))
        labelled.append(knows_label(member, positions))
    found = Listing.joined(pieces)
    return found[np.lexsort((~np.concatenate(labelled), found.rows, found.rows < 0))].without_repeats()
