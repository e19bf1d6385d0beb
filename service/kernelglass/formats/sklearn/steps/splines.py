"""scikit-learn's SplineTransformer."""

import numpy as np

from kernelglass.formats.sklearn.columns import Column, Tracer
from kernelglass.formats.sklearn.fitted import Fitted
from kernelglass.formats.sklearn.steps.numeric import Mapped, sources_of
from kernelglass.inputs.steps.compose import Chain
from kernelglass.inputs.steps.splines import EXTRAPOLATIONS, Splines, Within


def spline_transformer(step: Fitted, columns: list[Column], tracer: Tracer) -> Mapped:
    extrapolation, degree = step.option("extrapolation", (*EXTRAPOLATIONS, "error")), int(step.number("degree"))
    if extrapolation == "linear" and degree < 2 and len(columns) > 1:
        advice = 'scikit-learn misplaces the ends of all columns but the first. Use extrapolation="continue".'
        step.refuse(f'extrapolation="linear" with degree={degree}', advice)
    each = [step.child("bsplines_", spline) for spline in step["bsplines_"]]
    step.expect(len(each) == len(columns), "bsplines_")
    knots = np.stack([spline.floats("t" if spline.get("t") is not None else "_t", None) for spline in each])
    splines = Splines(knots, degree, extrapolation.replace("error", "continue"), not step["include_bias"])
    splines.check()
    width = splines.count - splines.drops_last
    step.expect(step["n_features_out_"] == width * len(columns), "n_features_out_")
    tracer.count_work(width * len(columns))
    tracer.has_splines = True
    low, high = splines.ends
    tracer.note_statistics(columns, (low + high) / 2, (high - low) / 4)
    takes_missing = step.option("handle_missing", ("error", "zeros"), "error") == "zeros"
    # Here scikit-learn takes a missing value past the first column for the lowest value in the same batch.
    takes_missing &= not (step.get("sparse_output") and extrapolation not in ("constant", "linear") and columns[1:])
    columns = tracer.as_numbers(columns) if takes_missing else tracer.as_complete_numbers(columns)
    outputs = [Column(f"{column.name} spline {place}", column.owner) for column in columns for place in range(width)]
    if extrapolation == "error":
        return Chain((Within(low.copy(), high.copy(), sources_of(columns, tracer)), splines)), outputs
    return splines, outputs
