"""The interface between the pipeline and a runtime."""

from typing import Protocol

from tfbezier.inference.metadata import ModelMetadata
from tfbezier.sketch import Array


class Backend(Protocol):
    """Runs a generator on batches of arrays."""

    @property
    def metadata(self) -> ModelMetadata:
        """The generator's metadata."""

    def run(self, endpoint: str, **inputs: Array) -> dict[str, Array]:
        """Call an endpoint with valid inputs. Several threads may do so at once.

        | Endpoint | Inputs | Outputs |
        |---|---|---|
        | "sample" | category, seed, temperature, quality, detail | Packed curves |
        | "decode" | category, seed, temperature, z | Packed curves |
        | "complete" | Those of "sample", and packed drawings | `Prompt.format_completion` |
        | "encode" | Packed drawings | mean, deviation, token_count |

        A server of format 1 returns neither "token_count" nor the prompt's curves.
        """
