// Keyboard input on the pad: the arrow keys move a cursor, and Space is its button.

import { getElement } from "../dom.js";
import { formatDots } from "../path-data.js";
import { settings } from "../state/settings.js";
import { translateActiveSketch } from "../tools/move.js";
import { beginGesture, finishGesture, isGestureActive, moveGesture } from "./gestures.js";
import { clampValue, viewport } from "./viewport.js";

const DIRECTIONS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const ZOOM_FACTORS = { "+": 2, "=": 2, "-": 0.5 };
const STEP_PIXELS = 16;
const FINE_STEP_PIXELS = 2;

/** The offset in pixels from the pad's center. */
let cursorOffset = [0, 0];
/** "pressed" after Space began a gesture, "held" once it is down while repeating or moving. */
let spaceState = null;

const getCursor = () => cursorOffset.map((offset, axis) => viewport.size[axis] / 2 + offset);

function handleArrow(event) {
  const step = DIRECTIONS[event.key].map(
    (x) => x * (event.shiftKey ? FINE_STEP_PIXELS : STEP_PIXELS),
  );
  if (settings.tool === "move" && !isGestureActive()) {
    translateActiveSketch(step);
  } else if (settings.tool === "pan") {
    viewport.moveView(1, step, [0, 0]);
  } else {
    cursorOffset = cursorOffset.map((offset, axis) =>
      clampValue(offset + step[axis], -viewport.size[axis] / 2, viewport.size[axis] / 2),
    );
    moveGesture(getCursor(), event);
    spaceState &&= "held";
  }
}

function handleSpace(event) {
  if (event.repeat) {
    spaceState &&= "held";
  } else if (isGestureActive()) {
    finishGesture();
  } else {
    beginGesture(getCursor(), event);
    spaceState = "pressed";
  }
}

function handleKeyDown(event) {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key in DIRECTIONS) handleArrow(event);
  else if (event.key === " ") handleSpace(event);
  else if (event.key in ZOOM_FACTORS) viewport.moveView(ZOOM_FACTORS[event.key], getCursor());
  else if (event.key === "0") viewport.resetView();
  else return;
  event.preventDefault();
  getElement("cursor").setAttribute("d", formatDots([getCursor()]));
}

function handleKeyUp(event) {
  if (event.key !== " ") return;
  if (spaceState === "held") finishGesture();
  spaceState = null;
}

export function initializeKeyboardInput(pad) {
  pad.addEventListener("keydown", handleKeyDown);
  pad.addEventListener("keyup", handleKeyUp);
  pad.addEventListener("blur", finishGesture);
  for (const type of ["blur", "pointerdown"]) {
    pad.addEventListener(type, () => getElement("cursor").removeAttribute("d"));
  }
}
