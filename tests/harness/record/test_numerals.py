import pytest
from hypothesis import given
from hypothesis import strategies as st

from cairn_eval.harness.record.numerals import decimal_mark, read_number


@pytest.mark.parametrize(
    ("cell", "number"),
    [
        ("12.5", 12.5),
        ("12,5", 12.5),
        ("1,234,567", 1234567),
        ("1.234.567", 1234567),
        ("12,34,567", 1234567),
        ("1.234,5", 1234.5),
        ("1\u202f234,5", 1234.5),
        ("1'234.5", 1234.5),
        ("1.2E+06", 1.2e6),
        ("$0.125", 0.125),
        (".5", 0.5),
    ],
)
@pytest.mark.parametrize("mark", [None, ".", ","])
def test_a_number_with_one_reading_needs_no_context(cell, number, mark):
    assert read_number(cell, mark, count=False) == number


@pytest.mark.parametrize(
    ("cell", "neighbour", "count", "number"),
    [
        ("1.234", "7", False, 1.234),
        ("1.234", "7,5", False, 1234),
        ("1,234", "7,5", False, 1.234),
        ("1,234", "7.5", False, 1234),
        ("1,234", "7", True, 1234),
        ("1.234", "7,5", True, 1234),
    ],
)
def test_the_rest_of_the_table_decides_between_two_readings(cell, neighbour, count, number):
    assert read_number(cell, decimal_mark([cell, neighbour]), count=count) == number


@pytest.mark.parametrize(("cell", "count"), [("1,234", False), ("1.234", True)])
def test_with_nothing_to_decide_by_both_readings_are_named(cell, count):
    with pytest.raises(ValueError, match=r"1\.234 or 1234"):
        read_number(cell, None, count=count)


@pytest.mark.parametrize("cell", ["", ".", "e5", "inf", "12 min", "1.2.3", "1:30", "5%", "12 5"])
def test_anything_else_is_not_a_number(cell):
    with pytest.raises(ValueError, match="not a number"):
        read_number(cell, ".", count=False)


@given(st.integers(0, 10**13), st.sampled_from(".,"))
def test_grouped_hundredths_read_back_under_either_mark(hundredths, mark):
    cell = f"{hundredths / 100:,.2f}"
    cell = cell if mark == "." else cell.translate(str.maketrans(".,", ",."))
    assert read_number(cell, None, count=False) == hundredths / 100
