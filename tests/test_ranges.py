import numpy as np
import pytest

from tfbezier import Error
from tfbezier.ranges import check_integer, check_number


@pytest.mark.parametrize("value", [-0.1, np.inf, np.nan, "1", None, [1]])
def test_a_number_is_finite_and_in_range(value):
    check_number("ratio", np.float32(0), 0)
    with pytest.raises(Error, match="ratio must be a number of 0 or more, not "):
        check_number("ratio", value, 0)


@pytest.mark.parametrize("value", [0, 2001, 2.0, "2"])
def test_an_integer_has_an_integer_type_and_is_in_range(value):
    check_integer("steps", np.int64(2000), 1, 2000)
    with pytest.raises(Error, match=f"steps must be an integer from 1 to 2,000, not {value!r}"):
        check_integer("steps", value, 1, 2000)
