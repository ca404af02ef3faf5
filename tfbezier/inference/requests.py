"""Validating the pipeline's arguments, and converting them to a backend's inputs."""

import secrets
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from numbers import Integral
from typing import Any

import numpy as np

from tfbezier.categories import ANY_CATEGORY
from tfbezier.errors import Error
from tfbezier.inference import limits
from tfbezier.inference.metadata import ModelMetadata
from tfbezier.parallel import WORKER_COUNT
from tfbezier.ranges import check_integer, check_number
from tfbezier.sketch import AnySketch, Array, CurveSketch, Sketch
from tfbezier.style import MODEL_DEFAULT, UNSPECIFIED, Percentile
from tfbezier.validation import validate_sketch

Sketches = AnySketch | Iterable[AnySketch]
Inputs = dict[str, Array]

MAX_BATCH_SIZE = 256
_MIN_BATCH_SIZE = 16
SEED_STRIDE = 2**32
"""Sketch i of a call has the seed `seed + i * SEED_STRIDE`, so that near seeds share no sketch."""


def create_inputs(
    metadata: ModelMetadata,
    categories: Sequence[str],
    n: int,
    seed: int | None,
    temperature: float | None,
    temperature_scale: float = 1,
    **style: Percentile,
) -> Inputs:
    """Return the inputs for `n` sketches of each of `categories`, where "" is unspecified.

    `temperature_scale` multiplies the model's default temperature.
    """
    check_integer("n", n, 1, limits.MAX_SKETCH_COUNT)
    if n * len(categories) > limits.MAX_SKETCH_COUNT:
        limit = f"at most {limits.MAX_SKETCH_COUNT:,} sketches"
        raise Error(f"one call samples {limit}, not n={n:,} for each of {len(categories):,}")
    if temperature is None:
        temperature = temperature_scale * metadata.temperature
    check_number("temperature", temperature, 0, limits.MAX_TEMPERATURE)
    if seed is not None and not isinstance(seed, Integral):
        raise Error(f"seed must be an integer, not {seed!r}")
    first_seed = np.uint64(secrets.randbits(63) if seed is None else int(seed) % 2**64)
    seeds = np.arange(len(categories) * n, dtype=np.uint64) * SEED_STRIDE + first_seed
    indices = {"": ANY_CATEGORY} | {name: i for i, name in enumerate(metadata.categories, 1)}
    values = {name: _encode_percentile(metadata, name, value) for name, value in style.items()}
    return {
        "category": np.repeat(np.array([indices[name] for name in categories], np.int32), n),
        "seed": seeds.view(np.int64),
        "temperature": np.full(len(seeds), temperature, np.float32),
        **{name: np.full(len(seeds), value, np.float32) for name, value in values.items()},
    }


def select_rows(inputs: Inputs, rows: slice | Array) -> Inputs:
    """Return the given rows of each input."""
    return {name: value[rows] for name, value in inputs.items()}


def get_batch_size(row_count: int) -> int:
    """Return the batch size that divides `row_count` rows among the cores."""
    return min(max(-(-row_count // WORKER_COUNT), _MIN_BATCH_SIZE), MAX_BATCH_SIZE)


def split_inputs(inputs: Inputs) -> Iterator[Inputs]:
    """Yield `inputs` in batches of `get_batch_size` rows."""
    batch_size = get_batch_size(len(inputs["seed"]))
    for start in range(0, len(inputs["seed"]), batch_size):
        yield select_rows(inputs, slice(start, start + batch_size))


def create_random_generators(inputs: Inputs) -> Iterator[np.random.Generator]:
    """Yield a generator for each row, which depends on that row's seed alone."""
    return map(np.random.default_rng, inputs["seed"].view(np.uint64))


def validate_latent(metadata: ModelMetadata, z: Any) -> Array:
    """Return `z` as float32 [n, latent]."""
    expected = f"z must be rows of {metadata.latent} numbers within ±{limits.MAX_LATENT_VALUE:g}"
    try:
        z = np.atleast_2d(np.asarray(z, np.float32))
    except (ValueError, TypeError) as error:
        raise Error(expected) from error
    if z.shape[1:] != (metadata.latent,) or not (abs(z) <= limits.MAX_LATENT_VALUE).all():
        raise Error(f"{expected}; it has shape {z.shape}")
    return z


def list_sketches(sketches: Sketches) -> list[AnySketch]:
    """Return one sketch or an iterable of them as a list of valid sketches."""
    if isinstance(sketches, Sketch | CurveSketch | str) or not isinstance(sketches, Iterable):
        sketches = [sketches]
    listed = [validate_sketch(sketch) for sketch in islice(sketches, limits.MAX_SKETCH_COUNT + 1)]
    if len(listed) > limits.MAX_SKETCH_COUNT:
        raise Error(f"one call takes at most {limits.MAX_SKETCH_COUNT:,} drawings")
    return listed


def _encode_percentile(metadata: ModelMetadata, name: str, value: Percentile) -> float:
    if value is None:
        return MODEL_DEFAULT
    if value == "any":
        return UNSPECIFIED
    check_number(f'{name}, unless it is "any",', value, 0, 1)
    if name not in metadata.style_defaults:
        raise Error(f"this model was not trained with {name}; leave it out, or use 'any'")
    return value
