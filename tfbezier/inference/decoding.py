"""The one decoding loop. The same graph runs in TensorFlow, TF Serving and TFLite."""

from typing import Any

import tensorflow as tf

from tfbezier.geometry.tensor_ops import count_indices, expand_row_lengths, to_int
from tfbezier.inference.limits import MAX_LATENT_VALUE, MAX_TEMPERATURE
from tfbezier.models.generator import Generator
from tfbezier.ops.random import STYLE_STREAM, sample_uniform
from tfbezier.ops.rows import find_runs, gather_rows
from tfbezier.ops.style import encode_style
from tfbezier.style import AUGMENTATION_FLAGS, MODEL_DEFAULT, STYLE_ATTRIBUTES, UNSPECIFIED


def generate_curves(
    model: Generator,
    category: tf.Tensor,
    seed: tf.Tensor,
    temperature: tf.Tensor,
    quality: tf.Tensor,
    detail: tf.Tensor,
    z: tf.Tensor,
    has_latent: tf.Tensor,
    prompt: tf.Tensor,
    prompt_lengths: tf.Tensor,
) -> dict[str, tf.Tensor]:
    """Sample one sketch for each row, and return its new strokes as packed curves on the canvas.

    TFLite cannot raise errors, so values out of range are clipped, and NaN counts as the minimum.

    Args:
        model: The generator.
        category: int32 [B], from 1, or 0 for unspecified.
        seed: int64 [B]. A row's sketch depends on that row alone.
        temperature: float32 [B].
        quality: float32 [B], a percentile, `UNSPECIFIED` or `MODEL_DEFAULT`.
        detail: Like `quality`.
        z: Latent vectors [B, latent].
        has_latent: float32 [B], 1 where `z` is used.
        prompt: The tokens [B, P >= 1, token_size] of the strokes to continue.
        prompt_lengths: int32 [B], the number of tokens in each row of `prompt`.
    """
    temperature = tf.expand_dims(clip_value(temperature, 0.0, MAX_TEMPERATURE), 1)
    z = clip_value(z, -MAX_LATENT_VALUE, MAX_LATENT_VALUE)
    has_latent = clip_value(has_latent, 0.0, 1.0)
    has_prompt = tf.cast(tf.greater(prompt_lengths, 0), tf.float32)

    embedding = model.embed_category(category, temperature)
    style = _resolve_style(model, seed, quality, detail, has_latent, has_prompt)
    z, has_latent, temperature = model.latent_model.prepare_sampling(
        tf.concat([embedding, style], axis=1), seed, temperature, z, has_latent, has_prompt
    )
    state = model.backbone.get_initial_state(embedding, style, z, has_latent)
    prompt_lengths = tf.expand_dims(prompt_lengths, 1)
    tokens = _sample_tokens(model, state, seed, temperature, prompt, prompt_lengths)
    has_ended = tf.cumsum(tokens[:, :, 0], axis=1, exclusive=True) > 0.5
    is_new = tf.range(model.max_length) >= prompt_lengths
    return model.tokenizer.decode(tokens, is_new & ~has_ended)


def clip_value(value: tf.Tensor, low: float, high: float) -> tf.Tensor:
    """Clip `value` to a range. NaN becomes `low`."""
    return tf.where(value > low, tf.minimum(value, high), low)


def _resolve_style(
    model: Generator,
    seed: tf.Tensor,
    quality: tf.Tensor,
    detail: tf.Tensor,
    has_latent: tf.Tensor,
    has_prompt: tf.Tensor,
) -> tf.Tensor:
    """Return the style vector. Defaults do not apply where z or a prompt may contradict them."""
    noises = tf.unstack(sample_uniform(seed, len(STYLE_ATTRIBUTES), STYLE_STREAM), axis=1)
    is_constrained = {"quality": has_latent > 0, "detail": has_latent + has_prompt > 0}
    percentiles = []
    for name, value, noise in zip(STYLE_ATTRIBUTES, (quality, detail), noises):
        low, high = model.style_defaults.get(name) or (UNSPECIFIED, UNSPECIFIED)
        # The TFLite converter folds a product with 0 into a constant of the wrong shape.
        default = low + (high - low) * noise if high > low else low
        percentile = tf.where(is_constrained[name], UNSPECIFIED, default)
        if name in model.style_defaults:
            value = clip_value(value, MODEL_DEFAULT, 1.0)
            percentile = tf.where(value > MODEL_DEFAULT, value, percentile)
        percentiles.append(percentile)
    # An unfinished drawing need not fill the canvas, like a shrunk training example.
    shrunk_flag = tf.one_hot(AUGMENTATION_FLAGS.index("shrunk"), len(AUGMENTATION_FLAGS))
    return encode_style(tf.expand_dims(has_prompt, 1) * shrunk_flag, *percentiles)


def _sample_tokens(
    model: Generator,
    state: list[tf.Tensor],
    seed: tf.Tensor,
    temperature: tf.Tensor,
    prompt: tf.Tensor,
    prompt_lengths: tf.Tensor,
) -> tf.Tensor:
    """Return tokens [B, max_length, token_size]: the prompt, the sampled tokens, then zeros.

    Of consecutive rows with the same prompt and initial state, only the first is computed until the
    prompt ends. The others then join the batch with copies of its state.
    """
    batch_size, max_length = tf.shape(seed)[0], model.max_length
    is_empty = to_int(prompt_lengths[:, 0] < 1)
    first_rows, run = find_runs(
        prompt, prompt_lengths, is_empty * tf.range(1, batch_size + 1), *state
    )
    duplicate_counts = tf.gather(count_indices(run, tf.size(first_rows)), run) - 1
    token_size, noise_size = model.tokenizer.token_size, model.head.noise_size
    noise = tf.reshape(sample_uniform(seed, max_length * noise_size), [-1, noise_size])
    prompt_width, prompt = tf.shape(prompt)[1], tf.reshape(prompt, [-1, token_size])

    def run_step(
        step: tf.Tensor, rows: tf.Tensor, previous: tf.Tensor, state: Any, indices: Any, tokens: Any
    ) -> list[Any]:
        hidden, state = model.backbone.decode_step(previous, state)
        index, lengths = rows * max_length + step, tf.gather(prompt_lengths, rows)
        starts_stroke = tf.cast(tf.equal(lengths, step), tf.float32)
        token = model.head.sample_token(
            hidden, previous, tf.gather(noise, index), tf.gather(temperature, rows), starts_stroke
        )
        prompt_token = tf.gather(prompt, rows * prompt_width + tf.minimum(step, prompt_width - 1))
        token = tf.where(step < lengths, prompt_token, token)
        indices, tokens = tf.concat([indices, index], 0), tf.concat([tokens, token], 0)
        counts = 1 + tf.gather(duplicate_counts, rows) * to_int(tf.equal(lengths[:, 0], step + 1))
        # Finished rows leave the batch; otherwise every row would cost as much as the longest.
        sources, offsets = expand_row_lengths(counts * to_int(token[:, 0] < 0.5))
        rows, token, state = gather_rows([rows, token, state], sources)
        return [step + 1, rows + offsets, token, state, indices, tokens]

    start_tokens = tf.tile(tf.constant([model.tokenizer.start_token], tf.float32), [batch_size, 1])
    # TFLite mishandles empty tensors, so the outputs start with zeros, which the scatter adds.
    outputs = tf.zeros([1], tf.int32), tf.zeros([1, token_size])
    loop_variables = [
        tf.constant(0),
        first_rows,
        *gather_rows([start_tokens, state], first_rows),
        *outputs,
    ]
    *_, indices, tokens = tf.while_loop(
        lambda step, rows, *_: (step < max_length) & (tf.size(rows) > 0),
        run_step,
        loop_variables,
        shape_invariants=tf.nest.map_structure(_get_shape_invariant, loop_variables),
        parallel_iterations=1,
    )
    indices = tf.reshape(indices, [-1, 1])
    tokens = tf.scatter_nd(indices, tokens, [batch_size * max_length, token_size])
    tokens = tf.reshape(tokens, [batch_size, max_length, token_size])
    is_prompt = tf.expand_dims(tf.range(max_length) < prompt_lengths, 2)
    return tf.where(is_prompt, tf.gather(tokens, tf.gather(first_rows, run)), tokens)


def _get_shape_invariant(x: tf.Tensor) -> tf.TensorShape:
    """The batch shrinks on axis 0, and an attention cache grows on axis 2."""
    return tf.TensorShape([None if axis in (0, 2) else size for axis, size in enumerate(x.shape)])
