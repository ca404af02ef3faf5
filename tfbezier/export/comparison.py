"""The difference between a TFLite export and its Keras model."""

import math

import numpy as np

from tfbezier.geometry.bezier import compute_bernstein_basis
from tfbezier.graphs import trace_function
from tfbezier.inference.endpoints import GeneratorEndpoints
from tfbezier.litert import LiteRTModel
from tfbezier.models.encoder import BezierEncoder
from tfbezier.models.generator import Generator
from tfbezier.sketch import CANVAS, Array
from tfbezier.style import MODEL_DEFAULT, STYLE_ATTRIBUTES

_ROW_COUNT = 32


def measure_conversion_error(model: Generator | BezierEncoder, converted: LiteRTModel) -> float:
    """Return the median distance, in canvas units, between both outputs for the same inputs.

    A generator is compared on its first two points after the same prompt, with the same noise.
    Whole sketches are not comparable, since one different discrete choice changes all later ones.
    """
    if isinstance(model, BezierEncoder):
        return _compare_encoder(model, converted)
    endpoints, rows = GeneratorEndpoints(model), np.arange(_ROW_COUNT, dtype=np.int32)
    generate = trace_function(endpoints.generate_curves)
    inputs: dict[str, Array] = {
        "category": rows % len(model.categories) + 1,
        "seed": rows.astype(np.int64),
        "temperature": np.full(_ROW_COUNT, model.temperature, np.float32),
    }
    style = {name: np.full(_ROW_COUNT, MODEL_DEFAULT, np.float32) for name in STYLE_ATTRIBUTES}
    if "generate" not in converted.signatures:
        batch = inputs | style | {"seed": rows}
        samples = [converted.call("sample", **{k: batch[k][[i]] for k in batch}) for i in rows]
        actual = np.concatenate([sample["points"] for sample in samples])
        return _compute_distance(generate(**inputs)["points"].numpy()[:, :2], actual[:, :2])
    sampled = converted.call("sample", **inputs, **style)
    tokens, lengths = (x.numpy() for x in model.tokenizer.encode(**sampled, finished=False))
    encoder_inputs = {"tokens": tokens, "lengths": np.maximum(lengths, 1)}
    expected_z = endpoints.encode_tokens(**encoder_inputs)["mean"]
    actual_z = converted.call("posterior", **encoder_inputs)["mean"]
    inputs |= {"prompt": tokens, "prompt_lengths": lengths // 2 * (rows % 3 > 0)}
    has_latent = np.array(rows % 2, np.float32)
    expected = generate(**inputs, z=expected_z, has_latent=has_latent)["points"].numpy()
    actual = converted.call("generate", **inputs, z=actual_z, informed=has_latent)["points"]
    return _compute_distance(expected[:, :2], actual[:, :2])


def _compare_encoder(model: BezierEncoder, converted: LiteRTModel) -> float:
    controls = np.random.default_rng(0).uniform(0, CANVAS, (_ROW_COUNT, 5, 2))
    points = compute_bernstein_basis(4, np.linspace(0, 1, model.samples)) @ controls
    points = points.astype(np.float32)
    expected, actual = model.infer(points), converted.call("infer", points=points)
    distances = []
    for degree in model.degrees:
        # Control points of a high degree can move far with no effect on their curve.
        basis, name = compute_bernstein_basis(degree, np.linspace(0, 1, 9)), f"controls_{degree}"
        distances.append(_compute_distance(basis @ expected[name].numpy(), basis @ actual[name]))
    return max(distances)


def _compute_distance(expected: Array, actual: Array) -> float:
    distances = np.linalg.norm(expected - actual, axis=-1).mean(axis=1)
    return float(np.median(distances)) if np.isfinite(distances).all() else math.inf
