// Selects strokes of one sketch, and drags their control points.

import { createControlPolygons } from "../pad/overlays.js";
import {
  HIT_RADIUS,
  convertToSketch,
  findStrokesBetween,
  getPixelSize,
} from "../pad/scene-view.js";
import { measureDistance } from "../pad/viewport.js";
import { activateSketch, collectIds, getActiveSketch, updateStrokes } from "../state/scene.js";
import { settings } from "../state/settings.js";
import { store } from "../state/store.js";

/** Returns the strokes whose control points are shown. */
function listEditableStrokes() {
  const sketch = getActiveSketch(store.displayedScene);
  const showsAll = sketch && settings.showControlPoints && !store.selectedStrokes.length;
  return showsAll ? sketch.strokes : store.selectedStrokes;
}

/** Returns the nearest control point within `HIT_RADIUS`, if any. */
function findControlPoint(sketch, padPoint) {
  const target = convertToSketch(sketch, padPoint);
  let nearest = { distance: HIT_RADIUS * getPixelSize(sketch) };
  for (const stroke of listEditableStrokes()) {
    for (const [curveIndex, curve] of stroke.curves.entries()) {
      for (const [pointIndex, point] of curve.entries()) {
        const distance = measureDistance(point, target);
        if (distance < nearest.distance) nearest = { distance, stroke, curveIndex, pointIndex };
      }
    }
  }
  return nearest.stroke && nearest;
}

/** Returns whether a point moves with the dragged one, as a join's cubic handles do. */
function isAttached({ stroke, curveIndex, pointIndex }, otherCurveIndex, otherPointIndex) {
  const isStart = pointIndex === 0;
  if (!isStart && pointIndex < stroke.curves[curveIndex].length - 1) {
    return otherCurveIndex === curveIndex && otherPointIndex === pointIndex;
  }
  const joinIndex = isStart ? curveIndex : curveIndex + 1;
  const { length } = stroke.curves[otherCurveIndex];
  const attachedCount = length === 4 ? 2 : 1;
  if (otherCurveIndex === joinIndex) return otherPointIndex < attachedCount;
  return otherCurveIndex === joinIndex - 1 && otherPointIndex >= length - attachedCount;
}

function beginPointDrag(sketch, controlPoint, padPoint) {
  const { stroke } = controlPoint;
  if (!store.selectedStrokes.length) store.selectStrokes([stroke.id]);
  const originalCurves = stroke.curves;
  const start = convertToSketch(sketch, padPoint);
  const onMove = (point) => {
    const offset = convertToSketch(sketch, point).map((value, axis) => value - start[axis]);
    const curves = originalCurves.map((curve, curveIndex) =>
      curve.map(([x, y], pointIndex) =>
        isAttached(controlPoint, curveIndex, pointIndex) ? [x + offset[0], y + offset[1]] : [x, y],
      ),
    );
    store.previewEdit(updateStrokes(collectIds([stroke]), () => ({ curves, input: null })));
  };
  return { onMove };
}

function beginSelection(padPoint, event) {
  const selectedIds = collectIds(event.shiftKey ? store.selectedStrokes : []);
  let previousPoint = padPoint;
  const selectHits = (hits) => {
    for (const { sketch, stroke } of hits) {
      if (!selectedIds.size) store.amendScene(activateSketch(sketch.id));
      if (sketch.id === store.scene.activeId) selectedIds.add(stroke.id);
    }
    store.selectStrokes(selectedIds);
  };
  const onMove = (point) => {
    const hits = findStrokesBetween(previousPoint, point);
    previousPoint = point;
    if (hits.length) selectHits(hits);
  };
  selectHits(findStrokesBetween(padPoint, padPoint).slice(0, 1));
  return { onMove };
}

export function beginGesture(padPoint, event) {
  const sketch = store.activeSketch;
  const controlPoint = sketch && findControlPoint(sketch, padPoint);
  return controlPoint
    ? beginPointDrag(sketch, controlPoint, padPoint)
    : beginSelection(padPoint, event);
}

export function createOverlay() {
  const strokes = listEditableStrokes();
  return strokes.length ? createControlPolygons(store.activeSketch, strokes) : [];
}
