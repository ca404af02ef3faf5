"""Running a `.tflite` export of a generator."""

from functools import cache, partial
from typing import Any

import numpy as np

from tfbezier.errors import Error
from tfbezier.files import PathLike
from tfbezier.inference.metadata import ModelMetadata
from tfbezier.litert import LiteRTModel
from tfbezier.sketch import Array


class LiteRTBackend:
    """A `Backend` that imports no TensorFlow, except to fit a drawing for a format 1 file."""

    def __init__(self, path: PathLike) -> None:
        self.model = LiteRTModel(path)
        if "sample" in self.model.signatures and "generate" not in self.model.signatures:
            raise Error(f"{path}: is a static export, for LiteRT.js; export it without --static")
        if not {"describe", "generate", "posterior"} <= set(self.model.signatures):
            raise Error(f"{path}: is not a sketch generator that tfbezier exported")
        text = self.model.call("describe", row=np.zeros(1, np.int32))["description"]
        try:
            self.metadata = ModelMetadata.from_json(bytes(text[0].astype(np.uint8)))
        except (ValueError, KeyError, TypeError) as error:
            raise Error(f"{path}: has unreadable metadata ({error})") from error
        if self.metadata.format > 1 and not self.model.has_checksum:
            raise Error(f"{path}: is damaged (its checksum is missing)")

    def run(self, endpoint: str, **inputs: Array) -> dict[str, Array]:
        if endpoint in self.model.signatures:
            if "points" in inputs:
                inputs["points"] = inputs["points"].astype(np.float32)
            return self.model.call(endpoint, **inputs)
        return self._run_format_1(endpoint, inputs)

    def _run_format_1(self, endpoint: str, inputs: dict[str, Array]) -> dict[str, Array]:
        """Format 1 has only "generate" and "posterior", which take tokens."""
        if "points" not in inputs:
            return self._generate_curves(inputs)
        packed = {name: inputs.pop(name) for name in ("points", "roles", "lengths")}
        prompt = _trace_prompt_function(self.metadata.mode, endpoint == "encode")(**packed)
        if endpoint == "encode":
            tokens = {name: x.numpy() for name, x in prompt.get_encoder_inputs().items()}
            return {**self.model.call("posterior", **tokens), "token_count": prompt.lengths.numpy()}
        tokens = {"prompt": prompt.tokens.numpy(), "prompt_lengths": prompt.lengths.numpy()}
        outputs = prompt.format_completion(self._generate_curves(inputs | tokens))
        return {name: np.asarray(value) for name, value in outputs.items()}

    def _generate_curves(self, inputs: dict[str, Array]) -> dict[str, Array]:
        batch_size = len(inputs["seed"])
        defaults = {
            "z": np.zeros((batch_size, self.metadata.latent), np.float32),
            "informed": np.full(batch_size, "z" in inputs, np.float32),
            "prompt": np.zeros((batch_size, 1, self.metadata.token_size), np.float32),
            "prompt_lengths": np.zeros(batch_size, np.int32),
        }
        names = ("category", "seed", "temperature", *defaults)
        return self.model.call("generate", **{name: (defaults | inputs)[name] for name in names})


@cache
def _trace_prompt_function(mode: str, finished: bool) -> Any:
    from tfbezier.fitting.modes import fit_mode_curves
    from tfbezier.geometry.polyline_batch import PACKED_SPEC
    from tfbezier.graphs import trace_function
    from tfbezier.inference.prompts import create_prompt
    from tfbezier.models.encoder import load_encoder
    from tfbezier.models.modes import MODES

    tokenizer, fit_curves = MODES[mode].tokenizer, partial(fit_mode_curves, mode, load_encoder())
    traced = trace_function(
        lambda **x: create_prompt(tokenizer, fit_curves, **x, finished=finished)
    )
    return traced.get_concrete_function(**PACKED_SPEC)
