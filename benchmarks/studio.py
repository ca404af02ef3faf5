"""Time the studio in Chromium: `python -m benchmarks.studio CATS`.

Startup counts from the command until the page shows its first samples, in a browser that is already
open. The other times count from the release of the mouse until the frame that shows the result.
"""

import argparse
import re
import shutil
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice

import numpy as np
from playwright.sync_api import Page, sync_playwright

import tfbezier
from tfbezier.evaluation.tables import format_table
from tfbezier.geometry.bezier import normalize_sketch
from tfbezier.sketch import CANVAS, Array

_OBSERVE_LATENCIES = """() => {
  let releaseTime;
  addEventListener("pointerup", (event) => (releaseTime = event.timeStamp), { once: true });
  const measureLatency = (id, isDone) => new Promise((resolve) => {
    const element = document.getElementById(id), initialText = element.textContent;
    const observer = new MutationObserver(() => {
      if (!isDone(element, initialText)) return;
      observer.disconnect();
      requestAnimationFrame(() => resolve(performance.now() - releaseTime));
    });
    observer.observe(element, { childList: true, attributes: true });
  });
  window.latencies = Promise.all([
    measureLatency("count", (element, initialText) => element.textContent !== initialText),
    measureLatency("completions", (element) => element.ariaBusy === "false"),
  ]);
}"""


@contextmanager
def start_studio(model: str) -> Iterator[str]:
    """Run the command, and yield the URL that it prints."""
    command = [sys.executable, "-m", "tfbezier", "studio", "--port", "0", "--model", model]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield re.findall(r"http\S+", process.stdout.readline() if process.stdout else "")[0]
        finally:
            process.terminate()


def draw_stroke(page: Page, stroke: Array) -> list[float]:
    """Draw a stroke of the 255 canvas, and return the ms until its fit and its completions."""
    box = page.locator("#paper").bounding_box()
    assert box
    points = ((0.1 + 0.8 * stroke / CANVAS) * box["height"] + (box["x"], box["y"])).tolist()
    page.evaluate(_OBSERVE_LATENCIES)
    page.mouse.move(*points[0])
    page.mouse.down()
    for x, y in points[1:]:
        page.mouse.move(x, y, steps=3)
    page.mouse.up()
    return list(page.evaluate("window.latencies"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", help="the cats to draw")
    parser.add_argument("-n", type=int, default=3, help="drawings, each in a new server process")
    parser.add_argument("--model", default="base")
    args = parser.parse_args()
    times = defaultdict(list)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for sketch in islice(tfbezier.stream(args.data), args.n):
            page = browser.new_page(viewport={"width": 1240, "height": 800})
            start_time = time.perf_counter()
            with start_studio(args.model) as url:
                page.goto(url)
                page.wait_for_function("() => document.querySelector('#samples path')")
                times["Startup"].append(1000 * (time.perf_counter() - start_time))
                for stroke in normalize_sketch(sketch).strokes:
                    for name, latency in zip(("Fit", "Six completions"), draw_stroke(page, stroke)):
                        times[name].append(latency)
            page.close()
    rows = [
        [name, len(values), f"{np.median(values):.0f}", f"{max(values):.0f}"]
        for name, values in times.items()
    ]
    print(format_table(["Step", "Count", "Median ms", "Slowest ms"], rows))


if __name__ == "__main__":
    main()
