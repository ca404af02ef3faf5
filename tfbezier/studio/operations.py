"""The page's requests that take and return JSON, as library calls."""

from dataclasses import replace
from typing import Any

import numpy as np

from tfbezier.categories import get_category, match_category, normalize_category
from tfbezier.errors import Error
from tfbezier.evaluation.features import FeatureExtractor
from tfbezier.inference.canvas import CanvasMap
from tfbezier.inference.pipeline import SketchPipeline
from tfbezier.ranges import check_integer
from tfbezier.sketch import Sketch
from tfbezier.studio import messages, placement
from tfbezier.studio.messages import Message, get_field, parse_box, parse_sketch, serialize_sketch
from tfbezier.style import STYLE_ATTRIBUTES

MAX_SKETCH_COUNT = 64


def fit_stroke(pipeline: SketchPipeline, request: Message) -> Message:
    """Return the curves of the stroke through "points", within "tolerance"."""
    points = [messages.parse_numbers(p, "point", 2) for p in get_field(request, "points", list)]
    if not points:
        raise Error('"points" is empty')
    tolerance = get_field(request, "tolerance", float, int)
    (fitted,) = pipeline.fit(Sketch([np.array(points)]), tolerance)
    return serialize_sketch(fitted)["strokes"][0]


def sample_sketches(pipeline: SketchPipeline, request: Message) -> list[Message]:
    """Return "n" new sketches of "category"."""
    sketches = pipeline.sample(n=_get_count(request), **_get_sampling_options(request))
    return [serialize_sketch(sketch) for sketch in sketches]


def complete_sketch(pipeline: SketchPipeline, request: Message) -> list[Message]:
    """Return the added strokes of "n" completions of "sketch", which is seen in "visibleBox"."""
    sketch = parse_sketch(request.get("sketch"))
    matrix = messages.parse_matrix(request["sketch"])
    visible_box = parse_box(request.get("visibleBox"), "visibleBox")
    prompts = [
        replace(sketch, fields={"page": messages.serialize_box(canvas)})
        for canvas in placement.list_canvases(sketch, matrix, visible_box, _get_count(request))
    ]
    completions = pipeline.complete(prompts, **_get_sampling_options(request))
    return [serialize_sketch(completion, len(sketch.strokes)) for completion in completions]


def vary_sketch(pipeline: SketchPipeline, request: Message) -> list[Message]:
    """Return "n" variations of "sketch", as its own category if the model has that."""
    sketch, options = parse_sketch(request.get("sketch")), _get_sampling_options(request)
    if category := match_category(get_category(sketch), pipeline.metadata.categories):
        options["category"] = category
    strength = get_field(request, "strength", float, int)
    variations = pipeline.vary(sketch, n=_get_count(request), strength=strength, **options)
    return [serialize_sketch(variation) for variation in variations]


def blend_sketches(pipeline: SketchPipeline, request: Message) -> list[Message]:
    """Return "n" frames of the morph from "first" to "last", each scaled to the canvas."""
    ends = (messages.parse_transformed_sketch(request.get(name)) for name in ("first", "last"))
    first, last = (CanvasMap.fill_square(end).to_canvas(end) for end in ends)
    frames = pipeline.interpolate(first, last, n=_get_count(request))
    return [serialize_sketch(frame) for frame in frames]


def classify_sketch(pipeline: SketchPipeline, request: Message) -> list[str]:
    """Return the model's "n" categories that the pretrained classifier ranks first for "sketch"."""
    classifier = FeatureExtractor()
    (logits,) = classifier.extract_features([parse_sketch(request.get("sketch"))]).logits
    by_key = {normalize_category(name): name for name in pipeline.metadata.categories}
    keys = (normalize_category(classifier.categories[index]) for index in np.argsort(-logits))
    return [by_key[key] for key in keys if key in by_key][: _get_count(request)]


def place_sketch(pipeline: SketchPipeline, request: Message) -> list[float]:
    """Return the matrix that puts a sketch's "box" on "pageBox", away from "occupiedBoxes"."""
    values = [request.get("box"), *get_field(request, "occupiedBoxes", list)]
    box, *occupied_boxes = (parse_box(value, "box", allow_empty=True) for value in values)
    page = parse_box(request.get("pageBox"), "pageBox")
    return messages.serialize_matrix(placement.place_box(box, page, occupied_boxes))


def confine_sketch(pipeline: SketchPipeline, request: Message) -> list[float]:
    """Return the matrix with which "sketch", in place of "source", stays on "pageBox"."""
    sketch, source = map(messages.parse_transformed_sketch, map(request.get, ("sketch", "source")))
    change = placement.confine_sketch(sketch, source, parse_box(request.get("pageBox"), "pageBox"))
    return messages.serialize_matrix(change @ messages.parse_matrix(request["sketch"]))


OPERATIONS = {
    "fit": fit_stroke,
    "sample": sample_sketches,
    "complete": complete_sketch,
    "vary": vary_sketch,
    "interpolate": blend_sketches,
    "classify": classify_sketch,
    "place": place_sketch,
    "confine": confine_sketch,
}


def _get_count(request: Message) -> int:
    count: int = get_field(request, "n", int)
    check_integer('"n"', count, 1, MAX_SKETCH_COUNT)
    return count


def _get_sampling_options(request: Message) -> dict[str, Any]:
    names = ("temperature", *STYLE_ATTRIBUTES)
    options = {name: get_field(request, name, float, int, type(None)) for name in names}
    return options | {"category": get_field(request, "category", str)}
