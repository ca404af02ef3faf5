// Moves, scales and rotates a whole sketch.

import { HIT_RADIUS, findStrokes, isInSketchBox } from "../pad/scene-view.js";
import { createFrame, createOverlayPath, getFrameCorners } from "../pad/overlays.js";
import { clampValue, measureDistance, viewport } from "../pad/viewport.js";
import { formatDots, formatPolyline } from "../path-data.js";
import { activateSketch, getActiveSketch, getScale, transformSketch } from "../state/scene.js";
import { store } from "../state/store.js";

const ROTATION_HANDLE_PIXELS = 26;
const SNAP_DEGREES = 15;
const MIN_SCALE = 0.02;
const MAX_SCALE = 100;

const getMidpoint = ([x0, y0], [x1, y1]) => [(x0 + x1) / 2, (y0 + y1) / 2];
const measureAngle = ([x0, y0], [x1, y1]) => (Math.atan2(y1 - y0, x1 - x0) * 180) / Math.PI;

function getHandles(sketch) {
  const corners = getFrameCorners(sketch);
  const center = getMidpoint(corners[0], corners[2]);
  const stems = corners.map((corner, index) => {
    const base = getMidpoint(corner, corners[(index + 1) % corners.length]);
    const ratio = ROTATION_HANDLE_PIXELS / measureDistance(center, base);
    return { base, rotation: base.map((value, axis) => value + ratio * (value - center[axis])) };
  });
  // The rotation handle is on the first edge, from the top, where it can be reached.
  const stem = stems.find(({ rotation }) => viewport.containsPoint(rotation)) ?? stems[0];
  return { corners, center, ...stem };
}

/** Returns the edit that scales, mirrors and rotates `sketch` about the pad point `center`. */
function createCenteredEdit(sketch, center, { factor = 1, degrees = 0, isMirrored = false }) {
  const [x, y] = viewport.convertToPage(center);
  const scale = clampValue(factor, MIN_SCALE / getScale(sketch), MAX_SCALE / getScale(sketch));
  const linear = new DOMMatrix().rotate(degrees).scale(isMirrored ? -scale : scale, scale);
  return transformSketch(
    sketch.id,
    new DOMMatrix().translate(x, y).multiply(linear).translate(-x, -y),
  );
}

const createTranslation = (sketch, [x, y]) =>
  transformSketch(sketch.id, new DOMMatrix().translate(x / viewport.scale, y / viewport.scale));

/** Applies `{factor, degrees, isMirrored}` about the active sketch's center. */
export function transformActiveSketch(change) {
  const sketch = store.activeSketch;
  if (sketch) store.commitEdit(createCenteredEdit(sketch, getHandles(sketch).center, change));
}

export function translateActiveSketch(padOffset) {
  const sketch = store.activeSketch;
  if (sketch) store.commitEdit(createTranslation(sketch, padOffset), "translation");
}

/** Returns the function from a pointer position to an edit, if a handle is at `start`. */
function findHandleDrag(sketch, start) {
  const { corners, center, rotation } = getHandles(sketch);
  // In a small frame, the center must stay available for moving.
  const radius = Math.min(1.5 * HIT_RADIUS, measureDistance(center, start));
  const isHit = (handle) => measureDistance(handle, start) < radius;
  if (isHit(rotation)) {
    return (point, { shiftKey }) => {
      const angle = measureAngle(center, point) - measureAngle(center, start);
      const degrees = shiftKey ? Math.round(angle / SNAP_DEGREES) * SNAP_DEGREES : angle;
      return createCenteredEdit(sketch, center, { degrees });
    };
  }
  if (!corners.some(isHit)) return null;
  return (point) => {
    const factor = measureDistance(center, point) / measureDistance(center, start);
    return createCenteredEdit(sketch, center, { factor });
  };
}

function findSketchDrag(start) {
  const candidates = [...store.scene.sketches, store.activeSketch].filter(Boolean);
  const sketch =
    findStrokes([start])[0]?.sketch ?? candidates.findLast((other) => isInSketchBox(other, start));
  store.amendScene(activateSketch(sketch?.id ?? null));
  return sketch && (([x, y]) => createTranslation(sketch, [x - start[0], y - start[1]]));
}

export function beginGesture(padPoint) {
  const sketch = store.activeSketch;
  const createEdit = (sketch && findHandleDrag(sketch, padPoint)) ?? findSketchDrag(padPoint);
  return { onMove: createEdit && ((point, event) => store.previewEdit(createEdit(point, event))) };
}

export function createOverlay() {
  const sketch = getActiveSketch(store.displayedScene);
  if (!sketch) return [];
  const { corners, base, rotation } = getHandles(sketch);
  return [
    createFrame(sketch, "frame"),
    createOverlayPath("frame", formatPolyline([base, rotation])),
    createOverlayPath("scale-handles", formatDots(corners)),
    createOverlayPath("rotation-handle", formatDots([rotation])),
  ];
}
