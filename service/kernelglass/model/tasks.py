"""What a model's answer is: a class, an amount, inlier or outlier, or the nearest of its rows."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, cast

from kernelglass.core.arrays import Vector
from kernelglass.core.parts import require

if TYPE_CHECKING:
    from kernelglass.model.model import Model


@dataclass(frozen=True, kw_only=True)
class Task:
    has_target: bool  # its training rows had right answers
    has_boundary: bool  # its answer is a label, which turns somewhere
    answers_with_rows: bool = False

    def check(self, model: "Model") -> None:
        """Refuses a stored model that could not answer."""

    def labels(self, model: "Model", answers: Vector) -> list[Any]:
        """An outcome's answers in the user's terms."""
        return answers.tolist()


class _Classification(Task):
    def labels(self, model: "Model", answers: Vector) -> list[Any]:
        """Position -1, or one past the classes, is the outlier label; that is None for the rest in one-vs-rest."""
        return model.class_labels[answers].tolist()


class _Search(Task):
    def check(self, model: "Model") -> None:
        rows = model.members[0].training_rows
        require(model.rule is None and rows is not None and rows.min() >= 0, "a search cannot name its rows")

    def labels(self, model: "Model", answers: Vector) -> list[Any]:
        """The examples' ids, or else their training rows."""
        rows = cast(Vector, model.members[0].training_rows)[answers]
        if model.training is None or model.training.ids is None:
            return model.row_numbers(rows).tolist()
        return model.training.ids_of(rows)


TASKS = {
    "classification": _Classification(has_target=True, has_boundary=True),
    "regression": Task(has_target=True, has_boundary=False),
    "novelty": Task(has_target=False, has_boundary=True),
    "search": _Search(has_target=False, has_boundary=False, answers_with_rows=True),
}
