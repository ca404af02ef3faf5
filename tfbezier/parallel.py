"""Running batches on all cores. The ops of one graph are too small to divide among cores."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, islice

WORKER_COUNT = min(os.process_cpu_count() or 1, 8)


def map_parallel[Input, Output](
    function: Callable[[Input], Output], inputs: Iterable[Input]
) -> Iterator[Output]:
    """Apply `function` on up to `WORKER_COUNT` threads, in order and with bounded read-ahead.

    A single input runs in the calling thread.
    """
    inputs = iter(inputs)
    first_inputs = list(islice(inputs, 2))
    if len(first_inputs) < 2:
        yield from map(function, first_inputs)
        return
    with ThreadPoolExecutor(WORKER_COUNT) as executor:
        yield from executor.map(function, chain(first_inputs, inputs), buffersize=WORKER_COUNT + 1)
