"""The limits on one request to a generator, besides those on any sketch (`tfbezier.limits`)."""

MAX_TEMPERATURE = 2.0
MAX_BATCH_SIZE = 4096
MAX_LATENT_VALUE = 1e3
MAX_SKETCH_COUNT = 250_000
MAX_PROMPT_POINTS = 100_000
"""The points in one drawing that is completed or encoded."""
MAX_ENCODED_TOKENS = 1024


def format_length_error(max_token_count: int) -> str:
    """Return the message for a drawing that has more than `max_token_count` tokens."""
    return f"the drawing is too long: the limit is {max_token_count} tokens (curves and pen moves)"
