"""Simplifying the paths and polylines of an SVG, and keeping the rest of the document."""

import json
import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice, repeat
from pathlib import Path
from typing import Any

import numpy as np

from tfbezier import limits
from tfbezier.errors import Error
from tfbezier.files import PathLike, open_output, refuse_overwrite
from tfbezier.fitting.stream import fit_stream
from tfbezier.geometry.bezier import MAX_DEGREE, flatten_stroke
from tfbezier.io.diagnostics import Diagnostics
from tfbezier.io.reading import open_input
from tfbezier.io.svg import editing
from tfbezier.io.svg.document import Document
from tfbezier.io.svg.editing import Edit, Subpath
from tfbezier.io.svg.references import get_href
from tfbezier.io.svg.shape import Clip, Shape
from tfbezier.io.svg.style import MARKER_PROPERTIES
from tfbezier.io.svg.stylesheets import run_cascade
from tfbezier.io.xml_parser import SourceElement, parse_xml
from tfbezier.ranges import check_integer, check_number
from tfbezier.sketch import AnySketch, CurveSketch

type Fitter = Callable[[Iterable[AnySketch], float | None, int], Iterable[CurveSketch]]
"""`fit_stream`, or a client's: it takes sketches, a tolerance and a maximum degree."""

_TAGS = ("path", "polyline", "polygon")
_DEFAULT_RELATIVE_TOLERANCE = 2 / 255
_MAX_ROUNDING_FRACTION = 0.25  # The part of the tolerance that rounding may take.


@dataclass(frozen=True)
class SimplificationReport:
    """The size of an SVG before and after `simplify_svg`.

    Attributes:
        points_before: The control points of its rendered paths, polylines and polygons.
        points_after: The same count in the output.
        bytes_before: The size of the input, decompressed.
        bytes_after: The size of the output.
        element_count: Its rendered paths, polylines and polygons.
        changed_count: Those of them that were simplified.
    """

    points_before: int
    points_after: int
    bytes_before: int
    bytes_after: int
    element_count: int
    changed_count: int

    def __str__(self) -> str:
        return (
            f"{self.points_before:,} -> {self.points_after:,} points, "
            f"{self.bytes_before:,} -> {self.bytes_after:,} bytes; "
            f"simplified {self.changed_count:,} of {self.element_count:,} paths"
        )


def simplify_svg(
    source: PathLike,
    destination: PathLike,
    tolerance: float | None = None,
    max_degree: int = 3,
    encoder: PathLike | None = None,
) -> SimplificationReport:
    """Copy an SVG, refitting each path, polyline and polygon that gets fewer points and bytes.

    Everything else is kept byte for byte: the page, layers, ids, styles, shapes and text.

    Args:
        source: An .svg or .svgz file.
        destination: The .svg file to write, which must not be `source`.
        tolerance: The maximum distance on the page, in px and both ways, between the old and the
            new geometry. The default is about 0.8% of a subpath's size; 0.2% if it has curves.
        max_degree: 1 gives lines, 2 quadratics, and 3 or more cubics.
        encoder: A training directory or `.keras` file, in place of the pretrained encoder.

    Returns:
        The point and byte counts before and after.
    """
    fitter = partial(fit_stream, encoder=encoder)
    return simplify_file(Path(source), destination, fitter, tolerance, max_degree)


def simplify_file(
    source: Path | None,
    destination: PathLike,
    fitter: Fitter,
    tolerance: float | None,
    max_degree: int,
) -> SimplificationReport:
    """Run `simplify_svg` with any `fitter`. A `source` of None is standard input."""
    if tolerance is not None:
        check_number("tolerance", tolerance, 1e-30, 1e30)
    check_integer("max_degree", max_degree, 1, MAX_DEGREE)
    refuse_overwrite(destination, [source or "-"])
    diagnostics = Diagnostics()
    diagnostics.source_name = str(source or "standard input")
    with open_input(source) as (head, file):
        original = limits.read_limited(file, limits.MAX_RECORD_BYTES)
        # Edits are ASCII, so they fit any encoding but UTF-16, which is edited as UTF-8.
        encoding = json.detect_encoding(head)
        is_utf16 = encoding.startswith("utf-16")
        data = original.decode(encoding).encode() if is_utf16 else original
        root = parse_xml(data, "utf-8" if is_utf16 else None)
        if root.tag != "svg":
            raise Error(f"is XML with the root <{root.tag[:40]}>, not SVG")
        document = Document(root, diagnostics)

    instances = _collect_instances(document.shapes)
    pinned, restyled = _find_pinned(root, document), _find_restyled_polylines(root, document)
    page_side = float(np.ptp(document.view_box, axis=0).max())
    jobs_by_degree: dict[int, dict[Any, list[Subpath]]] = defaultdict(dict)
    for element, shapes in instances.items():
        if element not in pinned and all(map(_is_editable, shapes)):
            degree = 1 if element in restyled else min(max_degree, 3)
            jobs_by_degree[degree][element] = _list_subpaths(shapes, tolerance, page_side)
    edits: list[Edit] = []
    saved_counts = []
    for degree, jobs in jobs_by_degree.items():
        results = _fit_subpaths(list(chain.from_iterable(jobs.values())), fitter, degree)
        for element, originals in jobs.items():
            subpaths = list(islice(results, len(originals)))
            saved_count = instances[element][0].path.point_count - sum(map(_count_points, subpaths))
            changes = editing.create_edits(data, element, subpaths)
            if saved_count > 0 and sum(e.stop - e.start - len(e.text) for e in changes) > 0:
                edits += changes
                saved_counts.append(saved_count)
    result = editing.apply_edits(data, edits)
    result = result.decode().encode(encoding) if is_utf16 else result
    with open_output(destination) as output:
        output.write(result)
    before = sum(shapes[0].path.point_count for shapes in instances.values())
    counts = before, before - sum(saved_counts), len(original), len(result)
    return SimplificationReport(*counts, len(instances), len(saved_counts))


def _collect_instances(shapes: list[Shape]) -> dict[Any, list[Shape]]:
    """Return each path element's renderings, on the page or in a clip path or mask."""
    instances = defaultdict(list)
    pending = list(shapes)
    clips: set[Clip] = set()
    for shape in pending:
        if shape.element.tag in _TAGS:
            instances[shape.element].append(shape)
        pending += [part for clip in shape.clips if clip not in clips for part in clip.shapes]
        clips.update(shape.clips)
    return instances


def _find_pinned(root: SourceElement, document: Document) -> set[Any]:
    """Return the elements that text or motion follows, or that a pattern draws at some scale."""
    referrers = [*root.iter("textPath"), *root.iter("mpath"), *root.iterfind(".//pattern//use")]
    targets = {document.ids.get(get_href(element)) for element in referrers}
    return {element for target in targets if target is not None for element in target.iter()}


def _list_subpaths(shapes: list[Shape], tolerance: float | None, page_side: float) -> list[Subpath]:
    """Return the subpaths of the element that `shapes` render, each with its tolerance."""
    # An error grows by at most the largest singular value of the element's matrices.
    scales = np.linalg.norm(np.reshape([s.matrix[:4] for s in shapes], (-1, 2, 2)), 2, (1, 2))
    shape, scale = shapes[scales.argmax()], float(scales.max())
    path, subpaths = shape.path, []
    distances = repeat(tolerance) if tolerance else _choose_tolerances(shape, page_side)
    for index, (curves, distance) in enumerate(zip(path.split_subpaths(path.points), distances)):
        max_step = _MAX_ROUNDING_FRACTION * distance / scale * math.sqrt(2)
        decimals = min(max(math.ceil(-math.log10(max_step)), 0), 100)
        remainder = distance / scale - 10.0**-decimals / math.sqrt(2)
        subpaths.append(Subpath(curves, index in path.closed_subpaths, decimals, remainder))
    return subpaths


def _is_editable(shape: Shape) -> bool:
    """Return False if more than the outline depends on the element's exact points."""
    element, style = shape.element, shape.style
    return not (
        shape.path.error_excerpt is not None
        or any(style.get_keyword(n) != "none" for n in (*MARKER_PROPERTIES, "stroke-dasharray"))
        or (element.tag == "path" and style.properties["d"] != element.get("d", "").strip())
        or any(child.get("attributeName") in ("d", "points") for child in element)
        # Inkscape regenerates `d` from these.
        or {"sodipodi:type", "inkscape:original-d"} & element.attrib.keys()
    )


def _find_restyled_polylines(root: SourceElement, document: Document) -> set[Any]:
    """Return the polylines and polygons that CSS selects by tag, which therefore keep their tag."""
    originals = {e: (e.tag, e.attrib) for e in root.iter() if e.tag in _TAGS[1:]}
    if not originals or root.find(".//style") is None:
        return {element for element in originals if "d" in element.attrib}
    for element, (_, attributes) in originals.items():
        element.tag = "path"
        element.attrib = {name: value for name, value in attributes.items() if name != "points"}
    styles = run_cascade(root, document.window)
    for element, (tag, attributes) in originals.items():
        element.tag, element.attrib = tag, attributes
    changed = {element for element, style in styles.items() if style != document.styles[element]}
    if changed - originals.keys():
        return set(originals)
    return changed | {element for element in originals if "d" in element.attrib}


def _choose_tolerances(shape: Shape, page_side: float) -> list[float]:
    """Return the default tolerance of each subpath in px, which keeps small and thin shapes."""
    maximum = _DEFAULT_RELATIVE_TOLERANCE * page_side
    if shape.fill and not shape.stroke:
        rings = [flatten_stroke(curves, page_side / 10_000) @ (1, 1j) for curves in shape.subpaths]
        area = abs(sum((np.roll(ring, 1).conj() * ring).imag.sum() / 2 for ring in rings))
        perimeter = sum(abs(ring - np.roll(ring, 1)).sum() for ring in rings)
        mean_thickness = float(2 * area / (perimeter or 1))
        maximum = min(maximum, max(mean_thickness / 10, page_side / 4000))
    tolerances = []
    for curves in shape.subpaths:
        shorter, longer = sorted(np.ptp(np.concatenate(curves), axis=0).tolist())
        size = min(longer, max(3 * shorter, longer / 4)) or page_side
        # Sampling noise does not shrink with a stroke, so a small one gets relatively more.
        minimum = min(page_side / 1000, size / 30)
        tolerance = min(max(_DEFAULT_RELATIVE_TOLERANCE * size, minimum), maximum)
        # Curves were designed or already fitted, and have no noise to remove.
        tolerances.append(tolerance if max(map(len, curves)) == 2 else tolerance / 4)
    return tolerances


def _fit_subpaths(subpaths: list[Subpath], fitter: Fitter, max_degree: int) -> Iterator[Subpath]:
    """Yield each subpath, refitted if that gives fewer points."""
    # Each subpath is scaled so that its tolerance is 1, and all are fitted in one stream.
    sketches = (
        CurveSketch([[(curve - s.curves[0][0]) / s.tolerance for curve in s.curves]])
        for s in subpaths
    )
    for subpath, fitted in zip(subpaths, fitter(sketches, 1.0, max_degree)):
        start, end = subpath.curves[0][0], subpath.curves[-1][-1]
        result = subpath._replace(curves=[c * subpath.tolerance + start for c in fitted.strokes[0]])
        # Scaling rounds the end points, which must be exact for paths that meet and for rings.
        result.curves[0][0], result.curves[-1][-1] = start, end
        # A stroke that collapses to a point is invisible without caps.
        yield result if 1 < _count_points(result) < _count_points(subpath) else subpath


def _count_points(subpath: Subpath) -> int:
    return sum(map(len, subpath.curves)) - len(subpath.curves) + 1
