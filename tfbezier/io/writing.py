"""Writing sketches: the extension selects the format, and files are written atomically."""

import gzip
import io
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, nullcontext
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from pathlib import Path
from typing import BinaryIO

from tfbezier.errors import Error
from tfbezier.files import PathLike, open_output, write_atomically
from tfbezier.io import ndjson
from tfbezier.io.patterns import PathGenerator, parse_pattern
from tfbezier.io.sources import split_name
from tfbezier.rendering import layout, svg
from tfbezier.rendering.page import Page
from tfbezier.rendering.scene import Scene
from tfbezier.rendering.style import PictureOptions
from tfbezier.sketch import MORPH_FRAME, AnySketch, Array
from tfbezier.validation import validate_sketch

OUTPUT_FORMATS = {
    ".svg": "svg",
    ".png": "png",
    ".jpg": "jpeg",
    ".jpeg": "jpeg",
    ".pdf": "pdf",
    ".gif": "gif",
    ".ndjson": "ndjson",
    ".jsonl": "ndjson",
    ".npz": "npz",
}
_DATA_FORMATS = ("ndjson", "npz")

type _Content = Iterable[AnySketch] | Page


def write(
    sketches: AnySketch | Iterable[AnySketch] | Scene,
    path: PathLike,
    *,
    size: int | None = None,
    columns: int | None = None,
    stroke_width: float | str | None = None,
    color: str | None = None,
    background: str | None = None,
    page_size: str | None = None,
    margin: float | str | None = None,
    animate: bool = False,
    control_points: bool = False,
    quickdraw: bool = False,
) -> None:
    """Write sketches in the format that the extension of `path` names.

    A length is a number with a unit (mm, cm, in, pt or px), such as "0.5mm". A number alone is in
    mm if `page_size` is physical, and otherwise in px.

    Args:
        sketches: One sketch, a `Scene`, or several sketches, which a picture shows as a sheet. An
            animation plays the frames from `interpolate` in sequence.
        path: A file, or "-" for ndjson on standard output. "DIRECTORY/", or a pattern with `{}`,
            `{index}`, `{category}` or `{name}`, writes one file for each sketch.
        size: The picture's longer side in px.
        columns: The number of sketches in each row of a sheet.
        stroke_width: A length on the page. Default: each sketch's "stroke_widths" field, or else
            about 1% of its size.
        color: The CSS color of the strokes. Default: black.
        background: A CSS color, or "none" for transparent. Default: white.
        page_size: "a0" to "a6", "letter", "legal" or "tabloid", optionally with "-landscape"; or
            "WxH" with a unit, such as "200x150mm" or "1920x1080px".
        margin: The length between the page edge and the strokes.
        animate: Animate an SVG, as a GIF always is.
        control_points: Show each curve's control polygon.
        quickdraw: Write ndjson as Quick, Draw! points instead of curves.

    Raises:
        Error: An option or a sketch is invalid. No file is then created or changed.
    """
    options = PictureOptions(
        size=size,
        columns=columns,
        stroke_width=stroke_width,
        color=color,
        background=background,
        page_size=page_size,
        margin=margin,
        animate=animate,
        control_points=control_points,
    )
    SketchWriter(path, options, quickdraw).write(sketches)


@dataclass
class SketchWriter:
    """An output path with its options, which are validated on construction.

    Attributes:
        effect: A function to apply to the pixels of a PNG or JPEG.
    """

    path: PathLike
    options: PictureOptions
    quickdraw: bool = False
    effect: Callable[[Array], Array] | None = None
    pattern: str | None = field(init=False)
    file_format: str = field(init=False)

    def __post_init__(self) -> None:
        path, options = self.path, self.options
        self.pattern = parse_pattern(path)
        extension = ".ndjson" if path == "-" else split_name(self.pattern or path)[1]
        self.file_format = file_format = OUTPUT_FORMATS.get(extension, "")
        if not file_format or (self._is_gzip and file_format != "ndjson"):
            extensions = " ".join(OUTPUT_FORMATS)
            raise Error(f"{path}: the output must end in one of {extensions} .ndjson.gz, or in /")
        if path != "-" and not self.pattern and Path(path).is_dir():
            raise Error(f"{path}: is a directory; append / to write one file for each sketch")
        if options.animate and file_format not in ("svg", "gif"):
            raise Error(f"{path}: only .svg and .gif can be animated")
        if options.control_points and file_format not in ("svg", "png", "jpeg", "pdf"):
            raise Error(f"{path}: only .svg, .png, .jpg and .pdf can show control points")
        if options.has_style and file_format in _DATA_FORMATS:
            raise Error(f"{path}: style and page options need a picture format, such as .svg")
        if file_format == "jpeg" and options.background and not options.background.alpha:
            raise Error(f"{path}: a JPEG cannot have background none; use .png")
        if self.quickdraw and file_format != "ndjson":
            raise Error(f"{path}: Quick, Draw! records need an output that ends in .ndjson")

    @property
    def is_animation(self) -> bool:
        """Whether the output is a GIF or an animated SVG."""
        return self.options.animate or self.file_format == "gif"

    @property
    def _is_gzip(self) -> bool:
        return Path(self.pattern or self.path).suffix.lower() == ".gz"

    def write(self, sketches: AnySketch | Iterable[AnySketch]) -> None:
        """Write the sketches. With a pattern, no file is published until all are complete."""
        sketches = layout.as_iterable(sketches)
        if self.pattern is None:
            with open_output(self.path) as file:
                self._write_file(sketches, file)
            return
        paths = PathGenerator(self.pattern)
        with ExitStack() as pending_files:
            for index, (sketch, content) in enumerate(self._split_contents(sketches)):
                if index == layout.MAX_SKETCHES:
                    raise Error(f"{self.path}: a pattern names at most {index:,} files")
                path = paths.generate_path(sketch)
                with pending_files.enter_context(write_atomically(path)).open("wb") as file:
                    self._write_file(content, file)

    def _split_contents(
        self, sketches: Iterable[AnySketch]
    ) -> Iterator[tuple[AnySketch, _Content]]:
        """Yield each sketch and its file's content. Layers and frames share one page layout."""
        iterator = map(validate_sketch, sketches)
        first = next(iterator, None)
        if first is None:
            raise Error("there are no sketches to write")
        is_scene, is_morph = isinstance(sketches, Scene), MORPH_FRAME in first.fields
        if self.file_format in _DATA_FORMATS or not (is_scene or is_morph):
            yield from ((sketch, [sketch]) for sketch in chain([first], iterator))
            return
        if not is_scene:
            sketches = [first, *islice(iterator, layout.MAX_SKETCHES)]
        page = layout.lay_out_page(sketches, self.options, self.file_format, as_frames=True)
        for sketch, item in zip(sketches, page.items):
            item_page = replace(page, items=[item], arrangement="scene" if is_scene else "sheet")
            yield sketch, [sketch] if page.arrangement == "sheet" else item_page

    def _write_file(self, content: _Content, file: BinaryIO) -> None:
        # Matplotlib and zipfile are imported on demand: they would double the time to a first SVG.
        if isinstance(content, Page):
            self._write_page(content, file)
        elif self.file_format == "ndjson":
            # With no name and no date in the gzip header, the same sketches give the same bytes.
            with (
                io.BufferedWriter(gzip.GzipFile("", "wb", 3, file, mtime=0), 1 << 16)
                if self._is_gzip
                else nullcontext(file)
            ) as stream:
                ndjson.write_sketches(map(validate_sketch, content), stream, self.quickdraw)
        elif self.file_format == "npz":
            from tfbezier.io import npz

            npz.write_sketches(map(validate_sketch, content), file)
        else:
            self._write_page(layout.lay_out_page(content, self.options, self.file_format), file)

    def _write_page(self, page: Page, file: BinaryIO) -> None:
        if self.file_format == "svg":
            file.writelines(map(str.encode, svg.generate_svg(page, self.options.animate)))
        elif self.file_format == "pdf":
            from tfbezier.rendering.pdf import write_pdf

            write_pdf(page, file)
        elif self.file_format == "gif":
            from tfbezier.rendering.gif import write_gif

            write_gif(page, file)
        else:
            from tfbezier.rendering.raster import write_image

            write_image(page, file, self.file_format, self.effect)
