"""Drawing, zooming and editing, with each input device."""

import numpy as np
import pytest
from playwright.sync_api import expect

import tfbezier
from tests.studio.driver import Studio, create_circle

LINES = [[(-200, y), (0, y), (200, y)] for y in (-100, 0, 100)]


def measure_size(points):
    return np.ptp(points.reshape(-1, 2), axis=0)


def get_zoom(studio):
    return int(studio.page.locator("#zoom-level").inner_text().removesuffix("%"))


def test_stroke_becomes_curves_that_follow_the_tolerance(studio):
    studio.draw_strokes(create_circle())
    expect(studio.page.locator("#count")).to_contain_text("25 points")
    (fitted,) = studio.get_path_data()
    assert 2 <= fitted.count("C") + fitted.count("Q") <= 6
    studio.page.get_by_label("Control points", exact=True).check()
    expect(studio.page.locator("#overlay .polygons")).to_have_count(1)
    studio.page.get_by_label("Tolerance").fill("0.5")
    expect(studio.strokes).not_to_have_attribute("d", fitted)
    studio.click_buttons("Undo")
    expect(studio.strokes).to_have_attribute("d", fitted)


def test_drawing_and_history_survive_reload_and_back_and_reach_other_tabs(studio):
    studio.draw_strokes(*LINES)
    expected = studio.get_path_data()
    studio.click_buttons("Undo")
    studio.page.reload()
    expect(studio.strokes).to_have_count(2)
    studio.click_buttons("Redo")
    studio.page.goto(f"{studio.url}api/configuration")
    studio.page.go_back()
    expect(studio.strokes).to_have_count(3)
    studio.wait_until_idle()
    assert studio.get_path_data() == expected
    other_tab = Studio(studio.page.context.new_page(), studio.url, None)
    studio.click_buttons("Undo", "Undo")
    expect(studio.strokes).to_have_count(1)
    expect(other_tab.strokes).to_have_count(1)


def test_stroke_drawn_while_the_server_is_stopped_is_kept(studio, server):
    studio.draw_strokes(LINES[0])
    server.stop()
    try:
        studio.drag_mouse(create_circle())
        expect(studio.page.locator("#offline")).to_be_visible()
        expect(studio.get_button("Take completion 1")).to_be_disabled()
    finally:
        server.start()
    (sketch,) = tfbezier.read(studio.download_file("ndjson"))
    assert len(sketch.strokes) == 2
    assert len(sketch.strokes[1]) <= 6
    expect(studio.page.locator("#offline")).to_be_hidden()
    drawn = studio.get_path_data()
    studio.select_alternative("Take completion 1")
    assert studio.get_path_data()[:2] == drawn


def test_circle_drawn_while_zoomed_in_stays_a_circle(studio):
    studio.click_buttons(*["Zoom in"] * 3)
    studio.draw_strokes(create_circle(radius=60))
    assert np.hypot(*studio.sample_paths()[0].T) == pytest.approx(60, abs=3)


def test_view_zooms_gradually_and_pans_and_resets(studio):
    studio.draw_strokes(LINES[1])
    before = studio.sample_paths()
    for _ in range(20):
        studio.page.mouse.wheel(0, -4)
    expect(studio.page.locator("#zoom-level")).to_have_text("117%")
    studio.click_buttons("117%", "Pan")
    studio.drag_mouse([(0, 0), (40, 30)])
    assert studio.sample_paths() - before == pytest.approx(np.full_like(before, (40, 30)), abs=0.1)
    studio.click_buttons("Zoom out")
    assert get_zoom(studio) == 50


def test_sketch_taken_while_zoomed_in_is_in_view(studio):
    studio.draw_strokes(LINES[1])
    studio.click_buttons(*["Zoom in"] * 4)
    assert get_zoom(studio) == 1600
    studio.click_buttons("Clear")
    assert get_zoom(studio) == 100
    studio.click_buttons(*["Zoom in"] * 4)
    studio.add_sketch()
    assert get_zoom(studio) == 100
    assert 300 < measure_size(studio.sample_paths()).max() < studio.pad.bounding_box()["width"]


def test_keyboard_draws_one_stroke_while_space_is_held(studio):
    studio.pad.focus()
    for _ in range(5):
        studio.page.keyboard.down("Space")
        studio.press_keys("ArrowRight")
    studio.page.keyboard.up("Space")
    studio.press_keys("Space", "ArrowDown", "Shift+ArrowDown", "Space")
    studio.wait_until_idle()
    ends = studio.sample_paths()[:, [0, -1]]
    assert ends == pytest.approx(np.array([[(0, 0), (80, 0)], [(80, 0), (80, 18)]]), abs=0.1)
    studio.press_keys("e", "Space", "Space", "+")
    expect(studio.strokes).to_have_count(1)
    assert get_zoom(studio) == 200


def test_escape_and_undo_cancel_the_stroke_in_progress(studio):
    studio.draw_strokes(LINES[0])
    expected = studio.get_path_data()
    for key in ("Escape", "Control+z"):
        studio.press_keys("Space", "ArrowDown", key, "ArrowDown")
        studio.drag_mouse(LINES[2], release=False)
        studio.press_keys(key)
        studio.page.mouse.up()
        assert studio.page.locator("#pending-stroke").get_attribute("d") is None
        assert studio.get_path_data() == expected
    studio.press_keys("Control+z")
    expect(studio.strokes).to_have_count(0)
    studio.press_keys("Control+Shift+z")
    expect(studio.strokes).to_have_count(1)


def test_phone_pinches_without_a_stroke_and_draws_without_scrolling(phone):
    assert phone.page.evaluate("document.documentElement.scrollWidth") == 390
    phone.touch_pad([(-20, 0)], [(-30, 0)], [(-30, 0), (30, 0)], [(-90, 0), (90, 0)])
    expect(phone.page.locator("#zoom-level")).to_have_text("300%")
    expect(phone.strokes).to_have_count(0)
    # A second finger that lands during a stroke is ignored.
    phone.touch_pad([(0, 90)], [(0, 20)], [(0, 20), (99, 0)], [(0, -90), (99, 50)])
    expect(phone.strokes).to_have_count(1)
    assert measure_size(phone.sample_paths()) == pytest.approx([0, 180], abs=1)
    assert phone.page.evaluate("scrollY") == 0


def test_stylus_draws_while_it_touches_and_not_while_it_hovers(studio):
    session, (x, y) = studio.page.context.new_cdp_session(studio.page), studio.get_pad_center()
    events = [("Moved", -80, 0), ("Pressed", 0, 1), ("Moved", 100, 1), ("Released", 100, 0)]
    for name, offset, buttons in [*events, ("Moved", 200, 0)]:
        position = {"x": x + offset, "y": y, "pointerType": "pen", "force": buttons / 2}
        state = {"button": "left" if buttons or name != "Moved" else "none", "buttons": buttons}
        session.send("Input.dispatchMouseEvent", {"type": f"mouse{name}", **position, **state})
    expect(studio.page.locator("#count")).to_contain_text("2 control points")
    assert measure_size(studio.sample_paths()) == pytest.approx([100, 0], abs=1)


def test_eraser_removes_the_strokes_that_it_crosses_in_one_undo_step(studio):
    studio.draw_strokes(*LINES, [(50, 50)])
    expected = studio.get_path_data()
    studio.click_buttons("Erase")
    studio.drag_mouse([(50, -30), (50, 130)])
    assert studio.get_path_data() == expected[:1]
    studio.click_buttons("Undo")
    assert studio.get_path_data() == expected


def test_selected_strokes_are_restyled_redrawn_and_deleted(studio):
    studio.draw_strokes(*LINES)
    drawn = studio.get_path_data()
    studio.click_buttons("Select")
    studio.drag_mouse([(50, -30), (50, 130)])
    studio.page.get_by_label("Width").fill("12")
    studio.click_buttons("Blue")
    expect(studio.page.locator("#width + output")).to_have_text("12")
    styles = studio.strokes.evaluate_all(
        "paths => paths.map((p) => ['stroke', 'stroke-width'].map((name) => p.getAttribute(name)))"
    )
    assert styles == [["#1d1d1b", "4"], ["#2568c4", "12"], ["#2568c4", "12"]]
    studio.click_buttons("Redraw")
    studio.select_alternative("Take completion 1")
    assert set(drawn) & set(studio.get_path_data()) == {drawn[0]}
    studio.click_buttons("Undo")
    studio.drag_mouse([(50, -100)])
    studio.press_keys("Delete")
    assert studio.get_path_data() == drawn[1:]


def test_new_sketch_clears_the_selection(studio):
    studio.draw_strokes(LINES[1])
    studio.click_buttons("Select")
    studio.drag_mouse([(50, 0)])
    studio.click_buttons("+ New sketch", "sketch 1", "Blue")
    expect(studio.strokes).to_have_attribute("stroke", "#1d1d1b")


def test_pen_records_the_samples_between_two_frames(studio):
    studio.drag_mouse([(0, 0)], release=False)
    studio.pad.evaluate(
        """(pad, [x, y]) => {
          const createEvent = (dx, dy, coalescedEvents) => new PointerEvent("pointermove", {
            pointerId: 1, clientX: x + dx, clientY: y + dy, coalescedEvents });
          pad.dispatchEvent(createEvent(100, 0, [createEvent(50, 80), createEvent(100, 0)]));
        }""",
        studio.get_pad_center().tolist(),
    )
    studio.page.mouse.up()
    studio.wait_until_idle()
    assert measure_size(studio.sample_paths()) == pytest.approx([100, 80], abs=3)


def test_dragged_join_moves_both_of_its_curves(studio):
    studio.draw_strokes([(-200, 100), (-100, 0), (0, -100), (100, 0), (200, 100)])
    studio.click_buttons("Select")
    studio.drag_mouse([(100, 0)])
    studio.drag_mouse([(0, -100), (0, -150), (0, -200)])
    assert studio.sample_paths()[0, [0, 32, 64]] == pytest.approx(
        np.array([(-200, 100), (0, -200), (200, 100)]), abs=1
    )
    (sketch,) = tfbezier.read(studio.download_file("ndjson"))
    assert measure_size(np.concatenate(sketch.strokes[0])) @ (3, -4) == pytest.approx(0, abs=5)


def test_sketch_is_moved_scaled_and_rotated_without_the_others(studio):
    studio.draw_strokes([(-300, 200), (-200, 200)])
    studio.click_buttons("+ New sketch")
    studio.draw_strokes([(-60, -40), (60, 40)])
    other, start = studio.sample_paths()

    def assert_transformed(matrix, offset):
        expected = np.array([other, start @ np.transpose(matrix) + offset])
        assert studio.sample_paths() == pytest.approx(expected, abs=1)

    studio.click_buttons("Move")
    studio.drag_mouse([(68, 48), (136, 96)])
    assert_transformed(2 * np.eye(2), 0)
    studio.drag_mouse([(0, -114), (114, 0)])
    assert_transformed([[0, -2], [2, 0]], 0)
    studio.drag_mouse([(0, 0), (100, -50)])
    studio.press_keys("ArrowLeft", ",", *"[" * 6)
    studio.click_buttons("Mirror")
    assert_transformed([[-1.6, 0], [0, 1.6]], (84, -50))
    # The pen draws in the transformed sketch where the pointer is.
    studio.click_buttons("Duplicate", "Delete sketch", "sketch 2", "Draw")
    studio.draw_strokes(LINES[2])
    assert studio.sample_paths()[2, [0, -1]] == pytest.approx(np.array(LINES[2][::2]), abs=0.1)
    expect(studio.page.locator("#sketch-list button")).to_have_count(2)
