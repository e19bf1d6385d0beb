"""A column of codes that are mostly digits is taken for numbers, so the refusal has to name the way out."""

import pytest
from click.testing import CliRunner

from kernelglass.cli import main


@pytest.mark.parametrize(
    ("target", "advice"),
    [("kind", ["--type 'ticket no=category'", "--drop 'ticket no'"]), ("ticket no", ["--task classification"])],
)
def test_refusal_names_the_flags(tmp_path, target, advice):
    lines = [f"{'PC 17599' if row % 5 == 0 else 3400 + row % 7},{row / 4},{'ab'[row % 2]}" for row in range(30)]
    (tmp_path / "trips.csv").write_text("\n".join(["ticket no,fare,kind", *lines]))
    flags = ["--target", target, "--name", "trips", "--models", str(tmp_path)]
    result = CliRunner().invoke(main, ["train", str(tmp_path / "trips.csv"), *flags])
    assert result.exit_code == 1
    assert all(flag in result.output for flag in advice)
