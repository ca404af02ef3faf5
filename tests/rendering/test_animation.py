"""The GIF and the animated SVG."""

from xml.etree import ElementTree

import numpy as np
import pytest

from tests.rendering.samples import CAT, CROSS, SVG, compute_mask_bounds, read_frames, read_pixels
from tfbezier import Scene, Sketch, io
from tfbezier.geometry.morph import morph_sketches
from tfbezier.rendering import raster


def test_the_gif_draws_stroke_by_stroke(write_file):
    frames = read_frames(write_file(CROSS, "a.gif", size=200))
    assert (np.diff(frames, axis=0) <= 0).all()
    middle = frames[len(frames) // 2 - 2]
    assert middle[100, 160] < 64
    assert middle[40, 100] == 255
    assert np.abs(frames[-1] - raster.rasterize_sketches(CROSS, 200)).mean() < 0.5


def test_the_animated_svg_times_its_strokes_in_order(write_file):
    path = write_file(CROSS, "a.svg", animate=True)
    steps = ElementTree.parse(path).iterfind(f".//{SVG}animate[@attributeName='stroke-dasharray']")
    times = [float(time) for step in steps for time in step.get("keyTimes").split(";")[1:3]]
    assert len(times) == 4
    assert times == sorted(set(times))
    assert len(io.read(path)[0].strokes) == 2


@pytest.mark.parametrize("background", ["white", "navy", "none"])
def test_a_scene_is_drawn_layer_by_layer_and_ends_as_its_png(write_file, background):
    scene = Scene((0, 0, 10, 10))
    scene.add(Sketch(CROSS.strokes[:1]), color="red", stroke_width=2)
    scene.add(Sketch(CROSS.strokes[1:]), color="#00ff00", stroke_width=1)
    frames = read_frames(write_file(scene, "a.gif", size=100, background=background), "RGBA")
    expected = read_pixels(write_file(scene, "a.png", size=100, background=background), "RGBA")
    assert frames[len(frames) // 2, 50, 50].tolist() == [255, 0, 0, 255]
    assert np.abs(frames[-1] - expected)[..., 3].max() < 8
    assert np.abs(frames[-1] - expected)[expected[..., 3] > 128].max() < 8


def test_white_strokes_are_opaque_in_a_transparent_gif(write_file):
    path = write_file(CROSS, "a.gif", size=100, color="white", background="none", stroke_width=4)
    frames = read_frames(path, "RGBA")
    assert frames[-1, 50, 50].tolist() == [255] * 4
    assert frames[-1, 0, 0, 3] == frames[0, 50, 50, 3] == 0


def test_a_gif_reduces_more_colors_than_its_palette_holds(write_file):
    scene = Scene()
    for hue in range(300):
        scene.add(CROSS, position=np.multiply(divmod(hue, 20), 12), color=f"hsl({hue} 90% 40%)")
    final_frame = read_frames(write_file(scene, "a.gif", size=100, stroke_width=3), "RGB")[-1]
    expected = read_pixels(write_file(scene, "a.png", size=100, stroke_width=3))
    assert np.abs(final_frame - expected).mean() < 25


@pytest.mark.parametrize("background", ["white", "none"])
def test_a_gif_plays_a_morph_in_one_picture(write_file, background):
    line = Sketch([np.array([[0.0, 0], [0, 100]])])
    morph = morph_sketches(line, line.transform([[1, 0, 100], [0, 1, 0]]), 6)
    path = write_file(morph, "a.gif", size=104, margin=0, stroke_width=4, background=background)
    frames = read_frames(path, "LA")
    bounds = [compute_mask_bounds((f[..., 0] < 128) & (f[..., 1] > 0)) for f in frames]
    assert bounds == [[x, 0, x + 4, 104] for x in range(0, 101, 20)]


def test_a_morph_between_different_units_keeps_both_ends_large(write_file):
    morph = morph_sketches(CROSS, CROSS.transform(np.eye(2) * 100), 3)
    frames = read_frames(write_file(morph, "a.gif", size=100))
    assert np.abs(frames - raster.rasterize_sketches(CROSS, 100)).mean() < 0.5


def test_a_morph_read_from_ndjson_is_still_a_morph(write_file):
    morph = io.read(write_file(morph_sketches(CAT, CROSS, 5), "a.ndjson"))
    assert len(read_frames(write_file(morph, "a.gif", size=64))) == 5
    assert read_pixels(write_file(morph, "a.png", columns=5)).shape == (200, 1000)
