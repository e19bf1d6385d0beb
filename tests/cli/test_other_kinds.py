"""What the command line does for a kind of model that has no code of its own there."""

from types import SimpleNamespace

import pytest

from kernelglass.cli.render.explanation import describe_row
from kernelglass.model.estimator import Traits
from kernelglass.offline.scoring.scoring import answer_columns
from kernelglass.results.views.view import View

REPLY = {"predictions": ["c"], "scores": [[1.0, 2.0, 3.0]], "probabilities": [[0.1, 0.2, 0.7]]}
SCORES = {"score_a": [1.0], "score_b": [2.0], "score_c": [3.0]}


@pytest.mark.parametrize(("has_scores", "scores"), [(True, SCORES), (False, {})])
def test_each_cell_stands_under_its_heading_whatever_else_the_reply_holds(has_scores, scores):
    model = SimpleNamespace(classes=("a", "b", "c"), traits=Traits(width=1, scores=has_scores, probabilities=True))
    written = {column.heading: column.cells(REPLY) for column in answer_columns(model)}
    chances = {"probability_a": [0.1], "probability_b": [0.2], "probability_c": [0.7]}
    assert written == {"prediction": ["c"], **scores, **chances}


def test_the_terminal_shows_what_all_kinds_share_and_points_to_the_json():
    record = {"line": 2, "kind": "new", "prediction": "b", "summary": "Because.", "classes": ["a", "b"]}
    text = describe_row(record | {"probabilities": [0.25, 0.75]}, {}, View([], "", 80))
    assert text.startswith("Line 2: b\n  Because.\n  Probabilities: b 75.0%, a 25.0%\n")
    assert "--json" in text
