"""A generator's metadata, which every export carries as JSON."""

import json
from dataclasses import asdict, dataclass, field
from typing import Any, Self

from tfbezier.errors import Error
from tfbezier.style import StyleDefaults

FORMAT = 2
"""The version of the exports' signatures."""


@dataclass(frozen=True)
class ModelMetadata:
    """A generator's mode, categories (indexed from 1), sampling defaults and sizes."""

    mode: str
    categories: tuple[str, ...]
    temperature: float
    latent: int
    max_length: int
    token_size: int
    style_defaults: StyleDefaults = field(default_factory=dict)
    format: int = FORMAT

    @classmethod
    def from_model(cls, model: Any) -> Self:
        """Return the metadata of a Keras generator."""
        sizes = model.latent, model.max_length, model.tokenizer.token_size
        style_defaults = model.get_config().get("style_defaults", {})
        return cls(model.mode, tuple(model.categories), model.temperature, *sizes, style_defaults)

    @classmethod
    def from_json(cls, text: bytes) -> Self:
        """Invert `to_json`."""
        values = json.loads(text)
        if values["format"] > FORMAT:
            raise Error("a later release of tfbezier exported this model")
        return cls(**{**values, "categories": tuple(values["categories"])})

    def to_json(self) -> bytes:
        """Return the metadata as UTF-8 JSON."""
        return json.dumps(asdict(self)).encode()

    @property
    def max_prompt_length(self) -> int:
        """The maximum number of tokens in a drawing that is completed."""
        return self.max_length - 2
