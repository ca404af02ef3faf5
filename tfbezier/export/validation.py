"""In-graph validation of a request. Each failure is an INVALID_ARGUMENT with a one-line message."""

from collections import Counter
from collections.abc import Sequence

import tensorflow as tf

from tfbezier.categories import format_categories, normalize_category
from tfbezier.geometry.bezier import MAX_DEGREE
from tfbezier.inference import limits
from tfbezier.inference.endpoints import Tensors
from tfbezier.limits import MAX_COORDINATE, MAX_SKETCH_POINTS
from tfbezier.sketch import END, HANDLE, START
from tfbezier.style import MODEL_DEFAULT, STYLE_ATTRIBUTES, UNSPECIFIED
from tfbezier.tokenizers.base import shift_columns

_RANGES = {
    "temperature": (0, limits.MAX_TEMPERATURE),
    "z": (-limits.MAX_LATENT_VALUE, limits.MAX_LATENT_VALUE),
    "tolerance": (0, MAX_COORDINATE),
    "max_degree": (1, MAX_DEGREE),
}
_RE2_SEPARATOR_PATTERN = r"[\pZ\x09-\x0d\x1c-\x1f\x85_-]+"
"""`categories.SEPARATOR_PATTERN` for RE2, whose white space class is ASCII only."""


def assert_all(condition: tf.Tensor, message: str | tf.Tensor) -> tf.Operation:
    """Return an op that fails unless all of `condition` is true."""
    return tf.debugging.Assert(tf.reduce_all(condition), [message])


def with_dependencies(checks: list[tf.Operation], tensors: Tensors) -> Tensors:
    """Return `tensors`, for use after `checks` have passed."""
    with tf.control_dependencies(checks):
        return {name: tf.identity(value) for name, value in tensors.items()}


def validate_inputs(inputs: Tensors, allow_handles: bool = False) -> Tensors:
    """Return `inputs`, validated by name: first their shapes, and then their values."""
    inputs = with_dependencies([_check_shape(*item) for item in inputs.items()], inputs)
    inputs = with_dependencies(_check_sizes(inputs), inputs)
    checks = _check_values(inputs)
    if "points" in inputs:
        checks += _check_drawings(inputs, allow_handles)
    return with_dependencies(checks, inputs)


def look_up_categories(names: tf.Tensor, categories: Sequence[str]) -> tf.Tensor:
    """Return the indices of `names` [B] by the rule of `categories.match_category`.

    An empty name is the only category, or else `ANY_CATEGORY`.
    """
    keys = tf.strings.regex_replace(names, _RE2_SEPARATOR_PATTERN, " ")
    keys = tf.strings.lower(tf.strings.strip(keys), "utf-8")
    keys = tf.where(keys == "", names, keys)
    category_keys = [normalize_category(category) for category in categories]
    key_counts = Counter(category_keys)
    is_loose_match = keys[:, None] == category_keys
    is_match = is_loose_match & [key_counts[key] == 1 for key in category_keys]
    is_match |= names[:, None] == list(categories)
    indices = tf.reduce_sum(tf.where(is_match, tf.range(1, len(categories) + 1), 0), axis=1)
    is_valid = (indices > 0) | (names == "")
    row = tf.argmin(tf.cast(is_valid, tf.int32))
    problem = tf.where(tf.reduce_any(is_loose_match[row]), "ambiguous", "unknown")
    name = tf.strings.substr(names[row], 0, 80, "UTF8_CHAR")
    known = format_categories(categories)
    message = tf.strings.join([problem, " category `", name, f"`; the model has {known}"])
    with tf.control_dependencies([assert_all(is_valid, message)]):
        return tf.maximum(indices, int(len(categories) == 1))


def _check_shape(name: str, value: tf.Tensor) -> tf.Operation:
    """Check a tensor against its signature, which the server does not do."""
    # `tf.shape` and `tf.rank` would return the signature's own values as constants.
    shape, rank = tf.raw_ops.Shape(input=value), value.shape.rank
    is_valid = tf.raw_ops.Rank(input=value) == rank
    if last_size := value.shape[-1]:
        is_valid &= tf.reduce_sum(shape[-1:]) == last_size
    expected = ", ".join(["B", *(str(size or "N") for size in value.shape[1:])])
    return assert_all(is_valid, f"{name} must have shape ({expected})")


def _check_sizes(inputs: Tensors) -> list[tf.Operation]:
    row_counts = tf.stack([tf.shape(value)[0] for value in inputs.values()])
    is_in_range = (row_counts > 0) & (row_counts <= limits.MAX_BATCH_SIZE)
    names = ", ".join(inputs)
    checks = [
        assert_all(row_counts == row_counts[0], f"{names} must have the same number of rows"),
        assert_all(is_in_range, f"a request has 1 to {limits.MAX_BATCH_SIZE} rows"),
    ]
    if "points" in inputs:
        width = tf.shape(inputs["roles"])[1]
        checks += [
            assert_all(tf.shape(inputs["points"])[1] == width, "points and roles differ in length"),
            assert_all(width > 0, "points must have at least one column, even where lengths are 0"),
            # A limit on the whole batch would let a server's batching fail a valid request.
            assert_all(width <= MAX_SKETCH_POINTS, f"a row has at most {MAX_SKETCH_POINTS} points"),
        ]
    return checks


def _check_values(inputs: Tensors) -> list[tf.Operation]:
    checks = [
        _check_range(name, inputs[name], *_RANGES[name]) for name in inputs if name in _RANGES
    ]
    for name in (name for name in STYLE_ATTRIBUTES if name in inputs):
        value = inputs[name]
        is_valid = (value >= 0) & (value <= 1) | (value == UNSPECIFIED) | (value == MODEL_DEFAULT)
        special_values = f"{UNSPECIFIED:g} for unspecified, or {MODEL_DEFAULT:g} for the default"
        checks.append(assert_all(is_valid, f"{name} must be from 0 to 1, {special_values}"))
    return checks


def _check_drawings(inputs: Tensors, allow_handles: bool) -> list[tf.Operation]:
    points, roles, lengths = inputs["points"], inputs["roles"], inputs["lengths"]
    width = tf.shape(roles)[1]
    mask, is_inner = tf.sequence_mask(lengths, width), tf.range(width) > 0
    is_valid = ~mask | (roles == START) | (roles == END) & is_inner
    message = f"roles must be {START} where a stroke begins, and {END} after that"
    if allow_handles:
        # A curve of the highest degree has an end among the next MAX_DEGREE - 1 points.
        end_counts = tf.cumsum(tf.cast(mask & (roles == END), tf.int32), axis=1, reverse=True)
        has_end = end_counts > tf.pad(end_counts, [[0, 0], [0, MAX_DEGREE]])[:, MAX_DEGREE:]
        is_valid |= (roles == HANDLE) & is_inner & has_end & (shift_columns(roles, -1) != START)
        message += f", with at most {MAX_DEGREE - 1} handles ({HANDLE}) before each {END}"
    points = tf.where(mask[..., None], points, tf.zeros_like(points))
    return [
        assert_all((lengths >= 0) & (lengths <= width), "lengths must be 0 to the width of points"),
        assert_all(is_valid, message),
        _check_range("points", points, -MAX_COORDINATE, MAX_COORDINATE),
    ]


def _check_range(name: str, value: tf.Tensor, low: float, high: float) -> tf.Operation:
    is_in_range = (value >= low) & (value <= high)
    return assert_all(is_in_range, f"{name} must be finite, from {low:g} to {high:g}")
