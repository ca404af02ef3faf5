"""Runs the studio's server, and operates its page as a user does."""

import threading

import numpy as np
from playwright.sync_api import expect
from waitress import wasyncore

from tfbezier.studio.server import create_server

expect.set_options(timeout=120_000)

_SAMPLE_PATHS = """paths => paths.map((path) => Array.from({ length: 65 }, (_, index) => {
  const point = path.getPointAtLength((path.getTotalLength() * index) / 64);
  const { x, y } = point.matrixTransform(path.getScreenCTM());
  return [x, y];
}))"""


class ServerThread:
    """A server that can stop and then start again on the same port."""

    def __init__(self, pipeline):
        self.pipeline, self.port = pipeline, 0
        self.start()

    def start(self):
        self._server = create_server(self.pipeline, self.port)
        self.port = int(self._server.effective_port)
        self.url = f"http://127.0.0.1:{self.port}/"
        self._thread = threading.Thread(target=self._server.run, daemon=True)
        self._thread.start()

    def stop(self):
        self._server.task_dispatcher.shutdown()
        self._server.trigger.pull_trigger(lambda: wasyncore.close_all(self._server._map))
        self._thread.join()


def create_circle(center=(0, 0), radius=120):
    angles = np.linspace(0, 2 * np.pi, 25)
    return radius * np.column_stack([np.cos(angles), np.sin(angles)]) + center


class Studio:
    """The page. Its points are offsets in CSS pixels from the center of the pad."""

    def __init__(self, page, url, download_directory):
        self.page, self.url, self.download_directory = page, url, download_directory
        self.pad, self.strokes = page.locator("#pad"), page.locator("#scene path")
        self.errors = []
        page.on("pageerror", lambda error: self.errors.append(error.stack))
        page.on("request", lambda r: r.url.startswith((url, "blob:")) or self.errors.append(r.url))
        page.goto(url)
        self.wait_until_idle()

    def wait_until_idle(self):
        expect(self.page.locator("[aria-busy=true]")).to_have_count(0)

    def get_button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def click_buttons(self, *names):
        for name in names:
            self.get_button(name).click()

    def get_pad_center(self):
        box = self.pad.bounding_box()
        return np.array([box["x"] + box["width"] / 2, box["y"] + box["height"] / 2])

    def drag_mouse(self, points, release=True):
        first, *others = (self.get_pad_center() + points).tolist()
        self.page.mouse.move(*first)
        self.page.mouse.down()
        for point in others:
            self.page.mouse.move(*point)
        if release:
            self.page.mouse.up()

    def draw_strokes(self, *strokes):
        for points in strokes:
            self.drag_mouse(points)
        self.wait_until_idle()

    def touch_pad(self, *frames):
        """Touch with one more finger whenever a frame, a list of points, is longer; then lift."""
        session, center = self.page.context.new_cdp_session(self.page), self.get_pad_center()
        finger_count = 0
        for frame in frames:
            points = [{"x": x, "y": y} for x, y in (center + frame).tolist()]
            event_type = "touchStart" if len(points) > finger_count else "touchMove"
            session.send("Input.dispatchTouchEvent", {"type": event_type, "touchPoints": points})
            finger_count = len(points)
        session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})

    def press_keys(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def choose_category(self, name):
        self.page.get_by_role("combobox", name="Category").fill(name)
        self.press_keys("Enter")
        self.wait_until_idle()

    def add_sketch(self, button_name="Take sketch 1"):
        sketches = self.page.locator("#sketch-list button")
        count = sketches.count()
        self.click_buttons(button_name)
        expect(sketches).to_have_count(count + 1)

    def select_alternative(self, button_name):
        self.click_buttons(button_name)
        expect(self.get_button(button_name)).to_have_attribute("aria-current", "true")

    def get_path_data(self, selector="#scene"):
        paths = self.page.locator(f"{selector} path")
        return paths.evaluate_all("paths => paths.map((path) => path.getAttribute('d'))")

    def sample_paths(self, selector="#scene"):
        """Return points along each displayed path, [path_count, 65, 2]."""
        points = self.page.locator(f"{selector} path").evaluate_all(_SAMPLE_PATHS)
        return np.array(points) - self.get_pad_center()

    def download_file(self, file_format, **fields):
        """Fill the download form's `fields`, by their names, and return the saved file."""
        form = self.page.locator("#download-form")
        self.click_buttons("Download")
        form.locator("[name=format]").select_option(label=file_format)
        for name, value in fields.items():
            field = form.locator(f"[name={name}]")
            if isinstance(value, bool):
                field.set_checked(value)
            elif name == "background":
                field.select_option(label=value)
            else:
                field.fill(str(value))
        with self.page.expect_download() as download:
            self.click_buttons("Save")
        path = self.download_directory / download.value.suggested_filename
        download.value.save_as(path)
        return path

    def open_file(self, path):
        with self.page.expect_file_chooser() as chooser:
            self.click_buttons("Open")
        with self.page.expect_response("**/api/upload*"):
            chooser.value.set_files(path)
        self.wait_until_idle()
