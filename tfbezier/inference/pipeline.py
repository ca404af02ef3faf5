"""What can be done with a generator, written once for every backend."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain
from typing import Any

import numpy as np

from tfbezier.categories import format_categories, get_category, match_category, parse_category
from tfbezier.errors import Error
from tfbezier.geometry.bezier import flatten_sketch
from tfbezier.inference import limits, requests, variation
from tfbezier.inference.backend import Backend
from tfbezier.inference.canvas import CanvasMap
from tfbezier.inference.metadata import ModelMetadata
from tfbezier.inference.requests import Inputs, Sketches, create_inputs, list_sketches, select_rows
from tfbezier.parallel import map_parallel
from tfbezier.ranges import check_number
from tfbezier.sketch import (
    MORPH_FRAME,
    AnySketch,
    Array,
    CurveSketch,
    Sketch,
    iterate_batches,
    pack_sketches,
    unpack_sketches,
)
from tfbezier.style import DEFAULT_STRENGTH, Percentile

_DECODE_TEMPERATURE_SCALE = 0.25
_MAX_ENCODED_BATCH_POINTS = 20_000
_PACKED_NAMES = ("points", "roles", "lengths")

type _Completion = tuple[CurveSketch | None, CurveSketch | None]
"""A prompt's curves, if they hold a tolerance, and its new strokes, unless it is too long."""


class SketchPipeline:
    """A generator, wherever it runs. `tfbezier.load` returns one.

    Its methods share these arguments:

    - `category`: A name in `categories`. It is optional where the model has only one, and for a
      drawing it defaults to the drawing's label, if the model has that.
    - `n`: The number of sketches for each category or drawing.
    - `seed`: Sketch i depends on `seed + i * 2**32` alone. By default it is random.
    - `temperature`: From 0 (the likeliest shapes) through 1 (as in the data) to 2.
    - `quality`, `detail`: Percentiles from 0 to 1 within the category's training drawings, of how
      recognizable a drawing is and of its number of curves; or "any" to leave one unspecified.

    For the last three, None selects the model's default.
    """

    def __init__(self, backend: Backend) -> None:
        self.backend = backend

    @property
    def metadata(self) -> ModelMetadata:
        """The model's mode, sizes and defaults."""
        return self.backend.metadata

    @property
    def categories(self) -> list[str]:
        """The model's categories, in alphabetical order."""
        return sorted(self.metadata.categories, key=str.casefold)

    def sample(
        self,
        category: str | Sequence[str] | None = None,
        n: int = 1,
        seed: int | None = None,
        temperature: float | None = None,
        *,
        quality: Percentile = None,
        detail: Percentile = None,
    ) -> list[CurveSketch]:
        """Return `n` new sketches on the 255 canvas, of one category or of each of several."""
        texts = [category] if isinstance(category, str | None) else list(category) or [""]
        names = [self._parse_category(text) for text in texts]
        if not all(names):
            raise Error(f"name a category: {format_categories(self.categories)}")
        style = {"quality": quality, "detail": detail}
        inputs = create_inputs(self.metadata, names, n, seed, temperature, 1, **style)
        return self._generate_sketches("sample", inputs)

    def complete(
        self,
        sketches: Sketches,
        category: str | None = None,
        n: int = 1,
        seed: int | None = None,
        temperature: float | None = None,
        *,
        quality: Percentile = None,
        detail: Percentile = None,
    ) -> list[CurveSketch]:
        """Return `n` completions of each drawing, in its own units: its strokes, then new ones."""
        drawings, style = list_sketches(sketches), {"quality": quality, "detail": detail}
        names = self._resolve_categories(drawings, category)
        inputs = create_inputs(self.metadata, names, n, seed, temperature, 1, **style)
        maps = [CanvasMap.for_unfinished(drawing) for drawing in drawings]
        prompts = (m.to_canvas(flatten_sketch(drawing)) for m, drawing in zip(maps, drawings))
        repeated = (prompt for prompt in prompts for _ in range(n))
        results = _map_prompts(self._complete_batch, repeated, inputs)
        completions = []
        for drawing, canvas_map in zip(drawings, maps):
            for i, (fitted, added) in zip(range(n), results):
                if added is None:
                    raise Error(limits.format_length_error(self.metadata.max_prompt_length))
                if i == 0 and isinstance(drawing, Sketch):
                    drawing = self._keep_fit(drawing, fitted and canvas_map.from_canvas(fitted))
                strokes = [*drawing.strokes, *canvas_map.from_canvas(added).strokes]
                completions.append(CurveSketch(strokes, _copy_fields(drawing) | added.fields))
        return completions

    def vary(
        self,
        sketches: Sketches,
        category: str | None = None,
        n: int = 1,
        seed: int | None = None,
        temperature: float | None = None,
        *,
        strength: float = DEFAULT_STRENGTH,
        quality: Percentile = None,
        detail: Percentile = None,
    ) -> list[CurveSketch]:
        """Return `n` variations of each drawing, in its own units.

        `strength` is from 0, the drawing itself, to 1, a new sketch of its category. About that
        fraction of the drawing is redrawn, and the rest is slightly deformed.
        """
        check_number("strength", strength, 0, 1)
        drawings = self._convert_to_curves(list_sketches(sketches))
        names = self._resolve_categories(drawings, category)
        style = {"quality": quality, "detail": detail}
        inputs = create_inputs(self.metadata, names, n, seed, temperature, 1, **style)
        if strength == 0:
            return [CurveSketch(d.strokes[:], _copy_fields(d)) for d in drawings for _ in range(n)]
        if not all(drawing.strokes for drawing in drawings):
            raise Error("a blank drawing has no variations")
        maps = [CanvasMap.fill_square(drawing) for drawing in drawings]
        originals = [m.to_canvas(drawing) for m, drawing in zip(maps, drawings)]
        varied = variation.vary_sketches(
            [original for original in originals for _ in range(n)],
            inputs,
            strength,
            partial(_map_prompts, self._complete_batch_where_possible),
        )
        return [
            CurveSketch(maps[i // n].from_canvas(sketch).strokes, _create_fields(names[i // n]))
            for i, sketch in enumerate(varied)
        ]

    def interpolate(
        self,
        first: AnySketch,
        last: AnySketch,
        category: str | None = None,
        n: int = 8,
        seed: int | None = None,
        temperature: float | None = None,
    ) -> list[CurveSketch]:
        """Return `n` frames of a morph that starts on `first` and ends on `last`.

        The morph is geometric and deterministic: `seed` and `temperature` do not affect it.
        Points are not fitted, so that the ends are exactly the drawings.
        """
        label = _create_fields(category and self._parse_category(category))
        return [CurveSketch(f.strokes, f.fields | label) for f in morph_drawings(first, last, n)]

    def encode(self, sketches: Sketches) -> Array:
        """Return each drawing's latent vector z, as float32 [len(sketches), latent]."""
        return self._compute_posterior(list_sketches(sketches))[0]

    def decode(
        self,
        z: Array,
        category: str | None = None,
        seed: int | None = None,
        temperature: float | None = None,
    ) -> list[CurveSketch]:
        """Return a sketch for each row of `z`, by default at a quarter of the temperature."""
        z = requests.validate_latent(self.metadata, z)
        names = [self._parse_category(category)] * len(z)
        inputs = create_inputs(
            self.metadata, names, 1, seed, temperature, _DECODE_TEMPERATURE_SCALE
        )
        return self._generate_sketches("decode", {**inputs, "z": z})

    def reconstruct(
        self,
        sketches: Sketches,
        category: str | None = None,
        n: int = 1,
        seed: int | None = None,
        temperature: float | None = None,
    ) -> list[CurveSketch]:
        """Return `n` sketches on the canvas from each drawing's posterior (the paper's Fig. 5b)."""
        drawings, scale = list_sketches(sketches), 2 * _DECODE_TEMPERATURE_SCALE
        names = self._resolve_categories(drawings, category)
        inputs = create_inputs(self.metadata, names, n, seed, temperature, scale)
        z, deviation = (np.repeat(x, n, axis=0) for x in self._compute_posterior(drawings))
        for row, rng in enumerate(requests.create_random_generators(inputs)):
            z[row] += deviation[row] * rng.normal(size=z.shape[1])
        return self._generate_sketches("decode", {**inputs, "z": z})

    def fit(
        self, sketches: Sketches, tolerance: float | None = None, max_degree: int = 3
    ) -> list[CurveSketch]:
        """As `tfbezier.fit`, on the server if the model runs on one."""
        return list(self.fit_stream(list_sketches(sketches), tolerance, max_degree))

    def fit_stream(
        self, sketches: Iterable[AnySketch], tolerance: float | None = None, max_degree: int = 3
    ) -> Iterator[CurveSketch]:
        """As `fit`, lazily."""
        from tfbezier.fitting import fit_stream

        return fit_stream(sketches, tolerance, max_degree)

    def _parse_category(self, text: str | None) -> str:
        """Return the category that `text` names; without it, the only one, or "" for any."""
        categories = self.metadata.categories
        if text is None or text == "":
            return categories[0] if len(categories) == 1 else ""
        return parse_category(str(text), categories)

    def _resolve_categories(self, drawings: Sequence[AnySketch], category: str | None) -> list[str]:
        default, labels = self._parse_category(category), [get_category(d) for d in drawings]
        matches = {label: match_category(label, self.metadata.categories) for label in set(labels)}
        return [default if category else matches[label] or default for label in labels]

    def _convert_to_curves(self, drawings: Sequence[AnySketch]) -> list[CurveSketch]:
        fitted = self.fit_stream(drawing for drawing in drawings if isinstance(drawing, Sketch))
        return [next(fitted) if isinstance(drawing, Sketch) else drawing for drawing in drawings]

    def _keep_fit(self, drawing: Sketch, fitted: CurveSketch | None) -> CurveSketch:
        """Return the curves that the backend `fitted` to `drawing`, or else fit them."""
        return CurveSketch((fitted or self.fit(drawing)[0]).strokes, drawing.fields)

    def _unpack_outputs(self, outputs: Inputs, category: Array) -> list[CurveSketch]:
        if not np.isfinite(outputs["points"]).all():
            raise Error("the model returned coordinates that are not finite; its file is damaged")
        sketches = unpack_sketches(*(outputs[name] for name in _PACKED_NAMES))
        for sketch, index in zip(sketches, category):
            sketch.fields = _create_fields(index and self.metadata.categories[index - 1])
        return sketches

    def _generate_sketches(self, endpoint: str, inputs: Inputs) -> list[CurveSketch]:
        def generate_batch(batch: Inputs) -> list[CurveSketch]:
            return self._unpack_outputs(self.backend.run(endpoint, **batch), batch["category"])

        return list(
            chain.from_iterable(map_parallel(generate_batch, requests.split_inputs(inputs)))
        )

    def _complete_batch(self, batch: Inputs) -> list[_Completion]:
        outputs = self.backend.run("complete", **batch)
        added = self._unpack_outputs(outputs, batch["category"])
        counts = outputs.get("token_count", [0] * len(added))
        fitted: Sequence[CurveSketch | None] = [None] * len(added)
        if self.metadata.mode == "curve" and "prompt_points" in outputs:
            fitted = unpack_sketches(*(outputs[f"prompt_{name}"] for name in _PACKED_NAMES))
        limit = self.metadata.max_prompt_length
        return list(zip(fitted, [new if n <= limit else None for new, n in zip(added, counts)]))

    def _complete_batch_where_possible(self, batch: Inputs) -> list[_Completion]:
        """A server rejects a whole batch for one prompt that is too long, so bisect the batch."""
        try:
            return self._complete_batch(batch)
        except Error as error:
            if limits.format_length_error(self.metadata.max_prompt_length) not in str(error):
                raise
        if (middle := len(batch["seed"]) // 2) == 0:
            return [(None, None)]
        halves = select_rows(batch, slice(middle)), select_rows(batch, slice(middle, None))
        return [result for half in halves for result in self._complete_batch_where_possible(half)]

    def _compute_posterior(self, drawings: list[AnySketch]) -> tuple[Array, Array]:
        if not all(drawing.strokes for drawing in drawings):
            raise Error("a blank drawing has no latent vector")

        def encode_batch(batch: list[Sketch]) -> Array:
            outputs = self.backend.run("encode", **_pack_drawings(batch))
            if np.max(outputs.get("token_count", 0)) > limits.MAX_ENCODED_TOKENS:
                raise Error(limits.format_length_error(limits.MAX_ENCODED_TOKENS))
            return np.stack([outputs["mean"], outputs["deviation"]])

        mapped = (CanvasMap.fill_square(s).to_canvas(s) for s in map(flatten_sketch, drawings))
        batches = iterate_batches(mapped, requests.MAX_BATCH_SIZE, _MAX_ENCODED_BATCH_POINTS)
        empty = np.zeros((2, 0, self.metadata.latent), np.float32)
        mean, deviation = np.concatenate([empty, *map_parallel(encode_batch, batches)], axis=1)
        return mean, deviation


def morph_drawings(first: AnySketch, last: AnySketch, n: int) -> list[CurveSketch]:
    """Return the frames of `SketchPipeline.interpolate`, which need no model."""
    from tfbezier.geometry.morph import morph_sketches

    first, last = list_sketches([first, last])
    return morph_sketches(first, last, n)


def _map_prompts(
    complete_batch: Callable[[Inputs], list[_Completion]], prompts: Iterable[Sketch], inputs: Inputs
) -> Iterator[_Completion]:
    """Apply `complete_batch` to `prompts`, each with its row of `inputs`, in parallel batches."""

    def iterate_inputs() -> Iterator[Inputs]:
        start = 0
        for batch in iterate_batches(prompts, requests.get_batch_size(len(inputs["seed"]))):
            rows = slice(start, start := start + len(batch))
            yield select_rows(inputs, rows) | _pack_drawings(batch)

    return chain.from_iterable(map_parallel(complete_batch, iterate_inputs()))


def _create_fields(category: str | None) -> dict[str, str]:
    return {"word": category} if category else {}


def _copy_fields(drawing: AnySketch) -> dict[str, Any]:
    return {name: value for name, value in drawing.fields.items() if name != MORPH_FRAME}


def _pack_drawings(drawings: list[Sketch]) -> Inputs:
    packed = pack_sketches(drawings)
    if packed["lengths"].max() > limits.MAX_PROMPT_POINTS:
        raise Error(f"a drawing has at most {limits.MAX_PROMPT_POINTS:,} points here")
    return packed
