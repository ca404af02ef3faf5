import time
from itertools import count

import pytest

from tfbezier.parallel import WORKER_COUNT, map_parallel


@pytest.mark.parametrize("input_count", [0, 1, 2, 20])
def test_outputs_keep_the_input_order(input_count):
    def negate_slowly_if_even(number):
        time.sleep(0.002 * (number % 2 == 0))
        return -number

    outputs = list(map_parallel(negate_slowly_if_even, range(input_count)))
    assert outputs == [-number for number in range(input_count)]


def test_read_ahead_is_bounded_and_exceptions_propagate():
    inputs = count(-3)
    with pytest.raises(ZeroDivisionError):
        list(map_parallel(lambda number: 1 / number, inputs))
    assert next(inputs) <= WORKER_COUNT + 2
