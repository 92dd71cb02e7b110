import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from orangecontrib.swarmsvm.base.wording import counted, listed, number, percent


@pytest.mark.parametrize(
    "text, expected",
    [
        (number(139_213.7), "139,200"),
        (number(-0.00025), "-0.00025"),
        (number(999.96), "1,000"),
        (number(1234.56, 6), "1,234.56"),
        (number(-0.0), "0"),
        (number(3e-12), "3e-12"),
        (number(math.nan), "?"),
        (percent(0.9863), "98.6%"),
        (percent(0.05), "5%"),
        (percent(0.554, 0), "55%"),
        (percent(0.99999), "over 99.9%"),
        (percent(0.001, 0), "under 1%"),
        (percent(1), "100%"),
        (counted(1, "row"), "1 row"),
        (counted(1200, "class", "classes"), "1,200 classes"),
        (listed([]), ""),
        (listed(["a"]), "a"),
        (listed("abc"), "a, b and c"),
        (listed("abcde", 2), "a, b and 3 more"),
    ],
)
def test_reads_as_people_write(text, expected):
    assert text == expected


@given(st.floats(-1e300, 1e300, allow_subnormal=False), st.integers(1, 8))
def test_a_number_keeps_its_digits(value, digits):
    assert float(number(value, digits).replace(",", "")) == float(f"{value:.{digits}g}")
