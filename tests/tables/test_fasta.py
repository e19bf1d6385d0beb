import pytest

from kernelglass.tables import open_table


def rows(text):
    with open_table(text.encode(), strings=True) as table:
        assert table.header == ["id", "description", "sequence"]
        return list(table)


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_records_keep_their_ids_and_join_their_lines(end):
    lines = ["\ufeff", ">007 first, of\ttwo ", "ACGT ACGT", "; a comment", "", "ac-*", ">sp|P1|X", "NA", ">", "T"]
    assert rows(end.join(lines)) == [
        (2, ["007", "first, of\ttwo", "ACGTACGTac-*"], None),
        (7, ["sp|P1|X", "", "NA"], None),
        (9, ["", "", "T"], None),
    ]


def test_a_bad_record_names_its_line_and_spares_the_others():
    empty, glued, good, last = rows(">a\n>b\nACGT\nAC>c\n>d\nAC\n>e")
    assert (empty.line, last.line, good.fault) == (1, 7, None)
    assert '"a" has no sequence' in empty.fault
    assert '"e" has no sequence' in last.fault
    assert '">" on line 4, at character 3' in glued.fault


def test_other_models_take_such_a_line_as_a_header():
    with open_table(b">50K,age\n1,41\n") as table:
        assert table.header == [">50K", "age"]
