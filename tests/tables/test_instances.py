import pytest

from kernelglass.errors import Fault, InvalidInputError
from kernelglass.inputs.schema import Feature
from kernelglass.tables import open_table
from kernelglass.tables.instances import InstanceReader

NUMBERS = (Feature(name="body_mass"), Feature(name="b"))
UNNAMED = (Feature(name="x0"), Feature(name="x1"))


def read(text, features=NUMBERS):
    with open_table(text.encode(), expected=[feature.name for feature in features]) as table:
        reader = InstanceReader(table, features, named=features[0].name != "x0")
        return [reader.instance(row) for row in table], reader


@pytest.mark.parametrize(
    ("rows", "instances"),
    [
        ("1,234;2,5", [[1.234, 2.5]]),
        ("1.234;2.5", [[1.234, 2.5]]),
        ("1.234,5;\u22121\u00a0000", [[1234.5, -1000]]),
        ("0,125;1e3", [[0.125, 1000]]),
        ("NA;n/a\nnull; ? \nNaN;", [[None, None]] * 3),
    ],
)
def test_numbers(rows, instances):
    assert read(f"body_mass;b\n{rows}")[0] == instances


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('body_mass,b\n"1,234",2.5', 'line 2, column "body_mass": "1,234" is ambiguous'),
        ('body_mass,b,picks\n"1,234",2,"1,2"', '"1,234" is ambiguous'),
        ("body_mass;b\n3.750;2,5", '"3.750" is ambiguous'),
        ("body_mass;b\n3.750;2", '"3.750" is ambiguous'),
        ("body_mass;b\n3,750;2", '"3,750" is ambiguous'),
        ("body_mass,b\n1,2\n\n1,1_0", 'line 4, column "b": expected a number'),
        ("body_mass,b\n1,2024-01-02", "Dates are not modelled"),
        ("body_mas,b\n1,2", '"body_mas" a misspelling'),
        ("Body Mass,BODY_MASS,b\n1,2,3", "could each be"),
        ("1,2,3\n4,5,6", "no header.* 3 for 2 features"),
    ],
)
def test_refusals(text, words):
    with pytest.raises(InvalidInputError, match=words):
        read(text)


def test_a_loose_header_is_matched_and_remarked_on():
    instances, reader = read(",ID,b, Body Mass \n0,007,2,1\n")
    assert instances == [[1, 2]]
    assert [remark[:2] for remark in reader.remarks] == [("normalized", "body_mass"), ("unknown_feature", "ID")]
    (fault,) = reader.locate([Fault(1, "body_mass", "too big.")], [5, 9])
    assert (str(fault), fault.row, fault.column) == ('line 9, column "body_mass": too big.', 1, 4)


@pytest.mark.parametrize("text", ["1,2", "u,v\n1,2", ",u,v\n0,1,2", "x1,id,x0\n2,a,1"])
def test_a_model_without_names(text):
    assert read(text, UNNAMED)[0] == [[1, 2]]


def test_a_first_line_of_text_is_not_lost_as_a_header():
    with pytest.raises(InvalidInputError, match="may be a header or a row"):
        read("good film\nbad film\n", [Feature(name="x0", type="text")])


def test_a_marker_is_missing_unless_it_is_a_category_or_text():
    known = {"region": ("EU", "NA"), "sex": ("f", "m"), "floor": (1, 2), "zip": ("01", "1"), "paid": (False, True)}
    features = [Feature(name=name, type="category", categories=values) for name, values in known.items()]
    instances, _ = read(
        "region,sex,floor,zip,paid,note\nNA,NA,2.0,01,TRUE,NA", [*features, Feature(name="note", type="text")]
    )
    assert instances == [["NA", None, 2, "01", True, "NA"]]


def test_a_column_is_found_whatever_its_case():
    with open_table(b"b,ID\n1,007\n") as table:
        assert table.column("id") == 1
        with pytest.raises(InvalidInputError, match='no column "target"'):
            table.column("target")
