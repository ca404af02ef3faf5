"""The input pipeline's share of a training step: `python -m benchmarks.training DATA`."""

import argparse
import time
from itertools import islice

import tensorflow as tf

import tfbezier
from tfbezier.categories import get_category
from tfbezier.evaluation.tables import format_table
from tfbezier.models.base import FORMAT
from tfbezier.models.modes import MODES
from tfbezier.sketch import AnySketch
from tfbezier.training.dataset import BATCH_SIZES

_WARM_UP_STEP_COUNT, _STEP_COUNT = 2, 6


def measure_mode(mode: str, sketches: list[AnySketch]) -> list[str]:
    """Return the CPU times of creating a batch and of training on it, as a table row."""
    model = MODES[mode].from_config(
        {"categories": sorted({get_category(sketch) for sketch in sketches}), "format": FORMAT}
    )
    model.compile()
    stream = iter(tfbezier.dataset(model, sketches).repeat())
    warm_up_batches = list(islice(stream, _WARM_UP_STEP_COUNT))
    start_time = time.process_time()
    batches = list(islice(stream, _STEP_COUNT))
    input_seconds = (time.process_time() - start_time) / _STEP_COUNT

    def measure_step(steps: list[dict[str, tf.Tensor]]) -> float:
        data = tf.data.Dataset.from_generator(lambda: steps, output_signature=stream.element_spec)
        start_time = time.process_time()
        model.fit(data.repeat(), steps_per_epoch=len(steps), verbose=0)
        return (time.process_time() - start_time) / len(steps)

    measure_step(warm_up_batches)
    step_seconds = measure_step(batches)
    return [
        mode,
        str(BATCH_SIZES[mode]),
        *(f"{1e3 * x:.0f}" for x in (input_seconds, step_seconds)),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="+")
    parser.add_argument("--modes", nargs="+", choices=list(MODES), default=list(MODES))
    args = parser.parse_args()
    sketches = list(islice(tfbezier.stream(args.data), 1000))
    rows = [measure_mode(mode, sketches) for mode in args.modes]
    print(format_table(["Mode", "Batch", "Input, CPU ms", "Step, CPU ms"], rows))


if __name__ == "__main__":
    main()
