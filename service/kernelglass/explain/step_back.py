"""How a regression's answer gets from the transformed units of its working to the user's own."""

from kernelglass.core.arrays import Vector
from kernelglass.explain.examples import Entry
from kernelglass.inputs.batch import Batch
from kernelglass.model.answering import way_back
from kernelglass.model.target import TargetTransform


def add_steps_back(target: TargetTransform, batch: Batch, values: Vector, explanations: list[Entry]) -> None:
    """The explanations were made in the transformed units, and `values` are their predictions."""
    names = [step["name"] for step in target.describe(shows_targets=False)]
    stages = zip(*(stage.tolist() for stage in way_back(target, batch, values)), strict=True)
    for explanation, (start, *after) in zip(explanations, stages, strict=True):
        steps = [{"name": name, "value": value} for name, value in zip(names, after, strict=True)]
        explanation["prediction"], explanation["step_back"] = after[-1], {"value": start, "steps": steps}
