"""The graph functions behind every backend. They do not validate their inputs."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import tensorflow as tf

from tfbezier.fitting.modes import fit_mode_curves
from tfbezier.geometry.polyline_batch import PACKED_SPEC
from tfbezier.graphs import trace_function
from tfbezier.inference.decoding import generate_curves
from tfbezier.inference.metadata import ModelMetadata
from tfbezier.inference.prompts import Prompt, create_prompt
from tfbezier.models.encoder import BezierEncoder, load_encoder
from tfbezier.models.generator import Generator
from tfbezier.ops.rows import find_runs, gather_rows
from tfbezier.style import MODEL_DEFAULT, STYLE_ATTRIBUTES

Tensors = dict[str, tf.Tensor]
Endpoint = tuple[Callable[..., Tensors], dict[str, tf.TensorSpec]]
"""A function and its keyword arguments. Every input and output has the batch as dimension 0."""

SAMPLING_SPEC = {
    "category": tf.TensorSpec([None], tf.int32),
    "seed": tf.TensorSpec([None], tf.int64),
    "temperature": tf.TensorSpec([None]),
}
STYLE_SPEC = {name: tf.TensorSpec([None]) for name in STYLE_ATTRIBUTES}


def trace_endpoint(function: Callable[..., Tensors], spec: dict[str, tf.TensorSpec]) -> Any:
    """Return the concrete function of an endpoint."""
    return trace_function(lambda **inputs: function(**inputs)).get_concrete_function(**spec)


def create_token_spec(model: Generator) -> dict[str, tf.TensorSpec]:
    """Return the spec of a batch of token sequences."""
    tokens = tf.TensorSpec([None, None, model.tokenizer.token_size])
    return {"tokens": tokens, "lengths": PACKED_SPEC["lengths"]}


class GeneratorEndpoints:
    """What a Keras generator can do, as graph functions.

    Attributes:
        functions: The three large functions from which all endpoints are composed. An export
            replaces them, so that its signatures share one copy of each.
        fit_strokes: If set, it replaces the fitter of curve mode.
    """

    def __init__(self, model: Generator) -> None:
        self.model, self.metadata = model, ModelMetadata.from_model(model)
        self.fit_strokes: Callable[..., Tensors] | None = None
        token_spec = create_token_spec(model)
        self._latent_spec = {"z": tf.TensorSpec([None, model.latent])}
        generate_spec = SAMPLING_SPEC | STYLE_SPEC | self._latent_spec
        generate_spec |= {
            "has_latent": tf.TensorSpec([None]),
            "prompt": token_spec["tokens"],
            "prompt_lengths": token_spec["lengths"],
        }
        fit_spec = PACKED_SPEC | {
            "points": tf.TensorSpec([None, None, 2]),
            "tolerance": tf.TensorSpec([]),
        }
        self.functions: dict[str, Endpoint] = {
            "generate": (lambda **x: generate_curves(model, **x), generate_spec),
            "posterior": (self._compute_posterior, token_spec),
            "fit": (self._fit_curves, fit_spec),
        }

    @cached_property
    def encoder(self) -> BezierEncoder:
        """The pretrained stroke encoder, which sampling does not need."""
        with tf.init_scope():
            return load_encoder(None)

    def get_endpoints(self) -> dict[str, Endpoint]:
        """Return the endpoints that `Backend.run` documents."""
        return {
            "sample": (self.generate_curves, SAMPLING_SPEC | STYLE_SPEC),
            "decode": (self.generate_curves, SAMPLING_SPEC | self._latent_spec),
            "complete": (self.complete_drawings, SAMPLING_SPEC | STYLE_SPEC | PACKED_SPEC),
            "encode": (self.encode_drawings, PACKED_SPEC),
        }

    def generate_curves(self, **inputs: tf.Tensor) -> Tensors:
        """Call `decoding.generate_curves`. Style, z and prompt are optional."""
        batch_size = tf.shape(inputs["seed"])[0]
        defaults = {
            **dict.fromkeys(STYLE_ATTRIBUTES, tf.fill([batch_size], MODEL_DEFAULT)),
            "z": tf.zeros([batch_size, self.model.latent]),
            "has_latent": tf.fill([batch_size], float("z" in inputs)),
            "prompt": tf.zeros([batch_size, 1, self.model.tokenizer.token_size]),
            "prompt_lengths": tf.zeros([batch_size], tf.int32),
        }
        return self.functions["generate"][0](**defaults | inputs)

    def complete_drawings(
        self, points: tf.Tensor, roles: tf.Tensor, lengths: tf.Tensor, **inputs: tf.Tensor
    ) -> Tensors:
        """Return `Prompt.format_completion` for the inputs of `generate_curves` and drawings."""
        # Several completions of one drawing share its fit.
        first_rows, run = find_runs(points, roles, lengths)
        drawings = gather_rows((points, roles, lengths), first_rows)
        prompt = gather_rows(self._create_prompt(*drawings, finished=False), run)
        curves = self.generate_curves(**inputs, prompt=prompt.tokens, prompt_lengths=prompt.lengths)
        return prompt.format_completion(curves)

    def encode_drawings(self, points: tf.Tensor, roles: tf.Tensor, lengths: tf.Tensor) -> Tensors:
        """Return `encode_tokens` for packed drawings, and their "token_count"."""
        prompt = self._create_prompt(points, roles, lengths, finished=True)
        return {**self.encode_tokens(**prompt.get_encoder_inputs()), "token_count": prompt.lengths}

    def encode_tokens(self, tokens: tf.Tensor, lengths: tf.Tensor) -> Tensors:
        """Return the "mean" and standard "deviation" [B, latent] of each sketch's z."""
        return self.functions["posterior"][0](tokens=tokens, lengths=lengths)

    def _compute_posterior(self, tokens: tf.Tensor, lengths: tf.Tensor) -> Tensors:
        mean, log_variance = self.model.latent_model.compute_posterior(tokens, lengths)
        return {"mean": mean, "deviation": tf.exp(log_variance / 2)}

    def _fit_curves(self, **inputs: tf.Tensor) -> Tensors:
        return fit_mode_curves(
            self.model.mode, self.encoder, **inputs, fit_strokes=self.fit_strokes
        )

    def _create_prompt(
        self, points: tf.Tensor, roles: tf.Tensor, lengths: tf.Tensor, finished: bool
    ) -> Prompt:
        fit_curves = self.functions["fit"][0]
        return create_prompt(self.model.tokenizer, fit_curves, points, roles, lengths, finished)
