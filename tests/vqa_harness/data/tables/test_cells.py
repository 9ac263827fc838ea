import csv
import io
import math

import numpy as np
import pytest

from vqa_harness.core.errors import InputError
from vqa_harness.data.tables import csv_text, number

NUMBERS = {
    58.5: [58.5, "58.5", "58,5", " 58.5% ", "58,5\u00a0%", "5.85E1", "５８.５", "+58.50"],
    0.585: ["0,585", ".585", "0.585"],
    -3.0: [-3, "−3", "-3."],
    1.234: ["1.234"],
    1234.5: ["1,234.5", "1.234,5", "1\u202f234,5", "1'234.5", "1234,500"],
    1234567.0: ["1,234,567", "1.234.567"],
}


@pytest.mark.parametrize(
    ("cell", "expected"), [(cell, value) for value, cells in NUMBERS.items() for cell in cells]
)
def test_numbers_are_read_as_people_type_them(cell, expected):
    assert number(cell, "here") == expected


@pytest.mark.parametrize(
    "cell",
    [
        *["", "NaN", "inf", "1e999", "n/a", "58.5*", "58.5²", "1_000", "1,2,3", "5 8", "50-60"],
        *[None, True, math.nan, [1], 10**400],
    ],
)
def test_what_is_no_finite_number_is_refused_with_its_place(cell):
    with pytest.raises(InputError, match=r"scores\.csv, line 2: .* is not a number"):
        number(cell, "scores.csv, line 2")


def test_a_comma_before_three_digits_is_ambiguous():
    with pytest.raises(InputError, match=r"ambiguous\. Write 58\.500 or 58500"):
        number("58,500", "here")


def read_back(text):
    return list(csv.reader(io.StringIO(text, newline="")))


@pytest.mark.parametrize("text", ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\tx", "\rx", " =1", "＝1"])
def test_text_that_would_be_a_formula_stays_text(text):
    assert read_back(csv_text([text], [[text]])) == [["'" + text]] * 2


def test_numbers_stay_numbers_and_missing_values_are_empty():
    row = [-3, -0.25, np.float64(-1.5), np.int64(-2), None, math.nan, True]
    assert csv_text(list("abcdefg"), [row]) == "a,b,c,d,e,f,g\n-3,-0.25,-1.5,-2,,,True\n"


def test_other_text_comes_back_as_it_was():
    rows = [['say "B", then\r\nstop'], [""], ["a-b=c"], ["x\ry"]]
    assert read_back(csv_text(["reply"], rows)) == [["reply"], *rows]


def test_a_cell_is_quoted_where_another_separator_would_start_a_formula():
    assert csv_text(["a"], [["x;=1"], ["x\t=1"]]) == 'a\n"x;=1"\n"x\t=1"\n'
