"""The category picker, and the model's completions, samples, variations and blends."""

import itertools
import json

import numpy as np
import pytest
from playwright.sync_api import expect

import tfbezier
from tests.studio.driver import create_circle


def test_undo_after_a_completion_shows_the_same_choices(studio):
    studio.draw_strokes(create_circle())
    drawn, choices = studio.get_path_data(), studio.get_path_data("#completions")
    studio.select_alternative("Take completion 1")
    studio.select_alternative("Take completion 2")
    assert studio.get_path_data() == studio.get_path_data("#completions .grid button:nth-child(2)")
    studio.click_buttons("Undo", "Undo")
    studio.wait_until_idle()
    assert studio.get_path_data() == drawn
    assert studio.get_path_data("#completions") == choices
    studio.click_buttons("More completions")
    studio.wait_until_idle()
    assert studio.get_path_data("#completions") != choices


def test_double_click_takes_a_completion_or_a_sketch_once(studio):
    studio.draw_strokes(create_circle())
    drawn = studio.get_path_data()
    expected = studio.get_path_data("#completions .grid button:nth-child(5)")
    studio.get_button("Take completion 5").dblclick()
    expect(studio.get_button("Take completion 5")).to_have_attribute("aria-current", "true")
    assert studio.get_path_data() == expected
    studio.get_button("Take sketch 1").dblclick()
    studio.click_buttons("Take sketch 2")
    second = studio.get_path_data("#samples .grid button:nth-child(2)")
    expect(studio.strokes.last).to_have_attribute("d", second[-1])
    studio.click_buttons("Undo", "Undo", "Undo")
    assert studio.get_path_data() == drawn


def test_phone_shows_the_completion_that_is_tapped_twice(phone):
    phone.draw_strokes(create_circle(radius=60))
    expected = phone.get_path_data("#completions .grid button:nth-child(5)")
    button = phone.get_button("Take completion 5")
    button.tap()
    box = button.bounding_box()
    expect(button).to_have_attribute("aria-current", "true")
    phone.page.touchscreen.tap(box["x"] + 20, box["y"] + 20)
    assert phone.page.evaluate("scrollY") > 0
    assert button.bounding_box() == box
    assert phone.get_path_data() == expected
    expect(phone.pad).to_be_in_viewport(ratio=1)


def test_drawing_past_the_length_limit_gives_a_note_and_moves_nothing(studio, server, tmp_path):
    box = studio.pad.bounding_box()
    count = server.pipeline.metadata.max_prompt_length // 2 + 1
    dashes = [[[x, x], [y, y + 8]] for x, y in itertools.product(range(0, 250, 10), repeat=2)]
    (tmp_path / "long.ndjson").write_text(json.dumps({"drawing": dashes[:: len(dashes) // count]}))
    studio.open_file(tmp_path / "long.ndjson")
    studio.draw_strokes([(-100, 0), (100, 0)])
    expect(studio.page.locator("#completions .note")).to_contain_text("too long")
    expect(studio.page.get_by_role("alert")).to_be_hidden()
    assert studio.pad.bounding_box() == box


def test_picker_searches_all_categories_and_keeps_the_label_of_a_taken_sketch(studio, server):
    picker, options = studio.page.get_by_role("combobox"), studio.page.locator("#category-list li")
    picker.click()
    expect(options).to_have_count(len(server.pipeline.categories))
    picker.fill("Clock")
    expect(options).to_have_text(["clock", "alarm clock"])
    studio.press_keys("ArrowDown", "Enter")
    expect(picker).to_have_value("alarm clock")
    picker.fill("dodo")
    studio.press_keys("Enter", "Escape")
    expect(picker).to_have_value("alarm clock")
    studio.choose_category("owl")
    studio.add_sketch()
    studio.choose_category("car")
    path = studio.download_file("ndjson")
    assert path.name == "owl.ndjson"
    assert [sketch.fields["word"] for sketch in tfbezier.read(path)] == ["owl"]
    # A stroke away from a finished sketch starts another.
    studio.draw_strokes([(-390, -280), (-370, -280)])
    expect(studio.page.locator("#sketch-list button")).to_have_text(["owl", "car"])


def test_suggested_category_is_chosen_and_labels_the_drawing(studio):
    studio.draw_strokes(create_circle())
    with studio.page.expect_request("**/api/complete") as request:
        studio.page.locator("#suggestions").get_by_text("circle", exact=True).click()
    assert request.value.post_data_json["category"] == "circle"
    expect(studio.page.locator("#sketch-list button")).to_have_text(["circle"])


def test_sliders_reach_the_model_and_the_panel_is_busy_meanwhile(studio):
    routes, samples = [], studio.page.locator("#samples")
    studio.page.route("**/api/sample", lambda route: routes.append(route), times=1)
    for label, value in (("Quality", "0.5"), ("Detail", "0.1"), ("Temperature", "0.7")):
        studio.page.get_by_label(label).fill(value)
    expect(samples).to_have_attribute("aria-busy", "true")
    expect(studio.get_button("Take sketch 1")).to_be_disabled()
    with studio.page.expect_response(lambda r: "0.7" in (r.request.post_data or "")) as response:
        routes[0].continue_()
    expected = {"category": "cat", "n": 6, "quality": 0.5, "detail": 0.1, "temperature": 0.7}
    assert response.value.request.post_data_json == expected
    expect(studio.get_button("Take sketch 1")).to_be_enabled()
    studio.click_buttons("Reset")
    expect(studio.page.locator("#sampling output")).to_have_text(["auto"] * 3)


def test_variation_replaces_the_sketch_and_equals_it_at_strength_0(studio):
    studio.add_sketch()
    original = studio.get_path_data()
    studio.click_buttons("Vary")
    studio.select_alternative("Take variation 1")
    assert studio.get_path_data() != original
    studio.page.get_by_label("Strength").fill("0")
    studio.select_alternative("Take variation 2")
    assert studio.get_path_data() == original


def test_variations_use_the_current_label_of_a_drawing(studio):
    studio.choose_category("cat")
    studio.draw_strokes(create_circle())
    studio.click_buttons("Vary")
    studio.choose_category("clock")
    studio.select_alternative("Take variation 1")
    expect(studio.page.locator("#sketch-list button")).to_have_text(["clock"])


def test_more_completions_use_the_current_size_of_a_drawing(studio):
    studio.draw_strokes(create_circle())
    studio.click_buttons("Move", "Larger")
    with studio.page.expect_request("**/api/complete") as request:
        studio.click_buttons("More completions")
    assert request.value.post_data_json["sketch"]["matrix"][0] == 1.25


def test_blend_moves_gradually_between_the_two_drawings(studio):
    studio.draw_strokes([(-100, -100), (100, 100)])
    studio.click_buttons("Blend from the active sketch", "+ New sketch")
    studio.draw_strokes([(-100, 250), (100, 250)])
    studio.click_buttons("Blend to the active sketch")
    slopes = []
    for position in ("0", "10", "20", "30", "40"):
        studio.page.get_by_label("Blend position").fill(position)
        width, height = np.ptp(studio.sample_paths("#take-blend").reshape(-1, 2), axis=0)
        slopes.append(height / width)
    assert slopes == pytest.approx([1, 0.75, 0.5, 0.25, 0], abs=0.01)
    studio.add_sketch("Take the blend")
    assert studio.get_path_data()[2:] == studio.get_path_data("#take-blend")


def test_error_is_shown_as_text(studio):
    response = {"status": 400, "json": {"error": "<b>no</b>"}}
    studio.page.route("**/api/{sample,place}", lambda route: route.fulfill(**response))
    studio.click_buttons("Take sketch 1")
    expect(studio.page.get_by_role("alert")).to_have_text("<b>no</b>")
    studio.click_buttons("More sketches")
    expect(studio.page.locator("#samples .note")).to_have_text("<b>no</b>")
