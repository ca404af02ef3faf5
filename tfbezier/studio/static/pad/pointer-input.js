// Mouse, pen, touch and wheel input on the pad.

import { beginGesture, cancelGesture, finishGesture, moveGesture } from "./gestures.js";
import { clampValue, measureDistance, viewport } from "./viewport.js";

/** The tool of each `PointerEvent.button`: the current one, the middle button, a pen's eraser. */
const BUTTON_TOOLS = { 0: undefined, 1: "pan", 5: "erase" };
/** After the first finger has moved further, in pixels, a second does not start a pinch. */
const MAX_DISTANCE_BEFORE_PINCH = 40;
const PIXELS_PER_WHEEL_LINE = 30;
const ZOOM_PER_WHEEL_PIXEL = 0.002;
/** Browsers report a trackpad's pinch as a wheel event with `ctrlKey`, in smaller steps. */
const ZOOM_PER_PINCH_PIXEL = 0.01;
const MAX_ZOOM_PER_EVENT = 0.25;

/** `{type, point, distance}` by pointer id: one for a gesture, two for a pinch. */
const pointers = new Map();
let isPinching = false;

function handlePointerDown(event) {
  if (!(event.button in BUTTON_TOOLS) || pointers.size > 1) return;
  const [first] = pointers.values();
  const point = viewport.getEventPoint(event);
  if (!first) {
    beginGesture(point, event, BUTTON_TOOLS[event.button]);
  } else if (first.type === "touch" && event.pointerType === "touch") {
    if (!isPinching && first.distance > MAX_DISTANCE_BEFORE_PINCH) return;
    isPinching = true;
    cancelGesture();
  } else if (first.type === "touch") {
    // The palm touched the screen before the pen.
    cancelGesture();
    pointers.clear();
    isPinching = false;
    beginGesture(point, event, BUTTON_TOOLS[event.button]);
  } else {
    return;
  }
  pointers.set(event.pointerId, { type: event.pointerType, point, distance: 0 });
  event.currentTarget.setPointerCapture(event.pointerId);
}

function measurePinch() {
  const [first, second = first] = [...pointers.values()].map(({ point }) => point);
  const center = first.map((value, axis) => (value + second[axis]) / 2);
  return { center, distance: measureDistance(first, second) || 1 };
}

function handlePointerMove(event) {
  const pointer = pointers.get(event.pointerId);
  if (!pointer) return;
  const before = measurePinch();
  const point = viewport.getEventPoint(event);
  pointer.distance += measureDistance(pointer.point, point);
  pointer.point = point;
  if (isPinching) {
    const after = measurePinch();
    viewport.moveView(after.distance / before.distance, before.center, after.center);
  } else {
    moveGesture(point, event);
  }
}

function handlePointerEnd(event) {
  if (!pointers.delete(event.pointerId)) return;
  isPinching &&= pointers.size > 0;
  if (event.type === "pointercancel") cancelGesture();
  else finishGesture();
}

function handleWheel(event) {
  event.preventDefault();
  const [deltaX, deltaY] = [event.deltaX, event.deltaY].map((delta) =>
    event.deltaMode ? delta * PIXELS_PER_WHEEL_LINE : delta,
  );
  const exponent = -deltaY * (event.ctrlKey ? ZOOM_PER_PINCH_PIXEL : ZOOM_PER_WHEEL_PIXEL);
  const factor = Math.exp(clampValue(exponent, -MAX_ZOOM_PER_EVENT, MAX_ZOOM_PER_EVENT));
  const [x, y] = viewport.getEventPoint(event);
  viewport.moveView(factor, [x, y], [x - deltaX, y]);
}

export function initializePointerInput(pad) {
  pad.addEventListener("pointerdown", handlePointerDown);
  pad.addEventListener("pointermove", handlePointerMove);
  for (const type of ["pointerup", "pointercancel", "lostpointercapture"]) {
    pad.addEventListener(type, handlePointerEnd);
  }
  pad.addEventListener("wheel", handleWheel, { passive: false });
}
