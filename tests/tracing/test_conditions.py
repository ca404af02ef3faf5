"""Paper, light, ink and image types."""

import io

import numpy as np
import pytest
import skimage.data
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from PIL import Image
from scipy import ndimage

from tests.tracing.scans import FIGURE, SIZE, add_noise, assert_same_strokes, render_coverage
from tfbezier import Error
from tfbezier.tracing import trace_strokes

INK = render_coverage(FIGURE)
Y, X = np.indices(INK.shape)


def colorize(ink_color, paper_color):
    return INK[..., None] * ink_color + (1 - INK[..., None]) * paper_color


def make_grain(sigma):
    grain = ndimage.gaussian_filter(np.random.default_rng(1).normal(size=INK.shape), sigma)
    return grain / grain.std()


def compress_jpeg(image, quality):
    Image.fromarray(np.uint8(255 * image)).save(file := io.BytesIO(), "JPEG", quality=quality)
    return Image.open(file)


def add_alpha(color, alpha):
    return np.dstack([np.broadcast_to(color, (SIZE, SIZE, 3)), alpha])


CONDITIONS = {
    "soft shadow": lambda: add_noise((1 - 0.8 * INK) * (0.7 + 0.25 * np.tanh((X - Y) / 40)), 0.03),
    "hard shadow": lambda: add_noise(
        (1 - 0.8 * INK) * np.where(3 * X + Y > 500, 0.4, 0.9), 0.01, 1
    ),
    "faint": lambda: add_noise(0.9 * (1 - 0.2 * INK), 0.02, 0.7),
    "pencil": lambda: add_noise(0.9 - 0.4 * INK * (1 + 0.45 * make_grain(0.7)).clip(0), 0.01, 0.5),
    "blurred JPEG": lambda: compress_jpeg(add_noise(0.9 - 0.7 * INK, 0.01, 1.5), 30),
    "chalk": lambda: add_noise(colorize((0.9, 0.9, 0.9), (0.1, 0.25, 0.2)), 0.02),
    "yellow on white": lambda: colorize((1, 0.95, 0), (1, 1, 1)),
    "red on blue": lambda: colorize((1, 0, 0), (0, 0, 1)),
    "squared paper": lambda: (1 - 0.9 * INK) * (1 - 0.3 * ((X % 22 < 2) | (Y % 22 < 2))),
    "dithered": lambda: Image.fromarray(np.uint8(255 - 170 * INK)).convert("1"),
    "salt noise": lambda: (1 - INK) * (make_grain(0) < 2.4),
    "black on transparent": lambda: add_alpha((0, 0, 0), INK),
    "white on transparent": lambda: add_alpha((1, 1, 1), INK),
    "white and black on transparent": lambda: add_alpha((X > 120)[..., None], INK),
    "page on transparent": lambda: add_alpha(1 - INK[..., None], X > 10),
    "boolean": lambda: INK > 0.5,
    "uint16": lambda: np.uint16(65535 * (1 - INK)),
    "CMYK": lambda: Image.fromarray(np.uint8(255 - 255 * INK)).convert("CMYK"),
}


@pytest.mark.parametrize("name", CONDITIONS)
def test_figure_is_traced_without_options(name):
    assert_same_strokes(trace_strokes(CONDITIONS[name]()), FIGURE, 2.5)


@pytest.mark.parametrize("table_level", [0.05, 0.4])
def test_table_around_a_page_is_ignored(table_level):
    photo = table_level * (1 + 0.2 * np.random.default_rng(0).normal(size=(320, 360)))
    photo[40:280, 60:300] = 0.9 - 0.6 * INK
    photo *= np.linspace(1, 0.6, 360)
    sketch = trace_strokes(add_noise(photo, 0.005, 0.7))
    assert_same_strokes(sketch, [np.add(stroke, (60, 40)) for stroke in FIGURE])


def test_lines_along_the_border_of_a_tight_crop_are_kept():
    frame = [[(2, 2), (238, 2), (238, 238), (2, 238), (2, 2)]]
    assert_same_strokes(trace_strokes(1 - render_coverage(frame + FIGURE, 4)), frame + FIGURE)


def test_dense_hatching_keeps_each_line():
    lines = [[(x, 10), (x + 5, 230)] for x in range(10, 226, 8)]
    assert_same_strokes(trace_strokes(1 - render_coverage(lines, 2.5)), lines)


def test_large_image_keeps_its_own_coordinates():
    image = Image.fromarray(np.uint8(255 - 255 * INK)).resize(
        (4800, 4800), Image.Resampling.BICUBIC
    )
    sketch = trace_strokes(np.asarray(image))
    assert sketch.fields["page"] == [0, 0, 4800, 4800]
    assert sketch.fields["stroke_widths"] == pytest.approx([100] * 4, rel=0.05)
    assert_same_strokes(sketch.transform(np.eye(2) / 20), FIGURE, 1.0)


@pytest.mark.parametrize(
    "image",
    [
        np.ones((1, 1)),
        np.ones((200, 300)),
        np.zeros((200, 300)),
        np.zeros((200, 300, 4)),
        add_noise(np.tile(np.linspace(0.4, 0.9, 400), (300, 1)), 0.03),
        np.pad(np.zeros((2, 2)), 400, constant_values=1),
    ],
    ids=["one pixel", "white", "black", "transparent", "shadow and noise", "dust"],
)
def test_blank_page_is_refused(image):
    with pytest.raises(Error, match="blank"):
        trace_strokes(image)


@pytest.mark.parametrize("name", ["astronaut", "camera", "chelsea", "coffee", "gravel", "rocket"])
def test_photograph_is_refused(name):
    with pytest.raises(Error, match="photograph"):
        trace_strokes(getattr(skimage.data, name)())


def test_photo_of_handwriting_is_not_refused():
    assert 25 < len(trace_strokes(skimage.data.text()).strokes) < 80


@given(arrays(np.uint8, st.tuples(st.integers(1, 40), st.integers(1, 40), st.integers(1, 4))))
def test_any_array_gives_a_valid_sketch_or_an_error(pixels):
    try:
        sketch = trace_strokes(pixels)
    except Error as error:
        assert "blank" in str(error) or "photograph" in str(error)
    else:
        points = np.concatenate(sketch.strokes)
        assert ((points >= 0) & (points <= pixels.shape[1::-1])).all()
        assert min(sketch.fields["stroke_widths"]) > 0
