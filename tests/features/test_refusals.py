import pytest

from kernelglass.errors import Fault, InvalidInputError
from kernelglass.inputs.refusals import without_refused


def in_two_stages(rows):
    for divisor in (2, 3):
        if faults := [Fault(place, None, f"by {divisor}") for place, row in enumerate(rows) if row % divisor == 0]:
            raise InvalidInputError(faults)
    return [10 * row for row in rows]


def test_faults_of_later_tries_keep_the_first_numbering():
    answer, rows, faults = without_refused(in_two_stages, 6)
    assert (answer, rows) == ([10, 50], [1, 5])
    assert [(fault.row, fault.message) for fault in faults] == [(0, "by 2"), (2, "by 2"), (4, "by 2"), (3, "by 3")]
    assert without_refused(in_two_stages, 1)[:2] == (None, [])


def test_a_refusal_of_no_row_is_raised():
    def refuse(rows):
        raise InvalidInputError("a bad option")

    with pytest.raises(InvalidInputError, match="a bad option"):
        without_refused(refuse, 3)
