// Draws a stroke.

import { getElement, setAttributes } from "../dom.js";
import { getPixelSize, isInSketchBox } from "../pad/scene-view.js";
import { createControlPolygons, createFrame } from "../pad/overlays.js";
import { transformPoint, viewport } from "../pad/viewport.js";
import { formatPolyline } from "../path-data.js";
import { IDENTITY, addSketch, createStroke, isFinished, updateSketch } from "../state/scene.js";
import { getPenStyle, settings } from "../state/settings.js";
import { store } from "../state/store.js";

/** Returns the active sketch, unless it is finished and the stroke is entirely outside it. */
function findTargetSketch(pagePoints) {
  const sketch = store.activeSketch;
  const { matrix } = viewport;
  const isInside = (point) => isInSketchBox(sketch, transformPoint(matrix, point));
  return sketch && (!isFinished(sketch) || pagePoints.some(isInside)) ? sketch : null;
}

function addStroke(pagePoints) {
  const target = findTargetSketch(pagePoints);
  const sketch = target ?? { word: store.scene.nextWord, matrix: IDENTITY };
  const inverse = new DOMMatrix(sketch.matrix).inverse();
  const points = pagePoints.map((point) => transformPoint(inverse, point));
  const stroke = createStroke({
    ...getPenStyle(),
    isDrawn: true,
    input: { points, pixelSize: getPixelSize(sketch), tolerance: settings.tolerance },
    curves: points.map((point, index) => [points[index - 1] ?? point, point]),
  });
  store.commitEdit(
    target
      ? updateSketch(target.id, ({ strokes }) => ({ strokes: [...strokes, stroke] }))
      : addSketch({ ...sketch, strokes: [stroke] }),
  );
}

export function beginGesture(padPoint) {
  const path = getElement("pending-stroke");
  const pagePoints = [];
  const onMove = (point, event) => {
    // Only the pen uses the samples between two frames: other tools would render for each.
    const samples = event?.getCoalescedEvents?.().map((sample) => viewport.getEventPoint(sample));
    for (const sample of samples?.length ? samples : [point]) {
      pagePoints.push(viewport.convertToPage(sample));
    }
    path.setAttribute("d", formatPolyline(pagePoints));
  };
  const onCancel = () => path.removeAttribute("d");
  const onFinish = () => {
    onCancel();
    addStroke(pagePoints);
  };
  setAttributes(path, { stroke: settings.color, "stroke-width": settings.width });
  onMove(padPoint);
  return { onMove, onFinish, onCancel };
}

export function createOverlay() {
  const { activeId, sketches } = store.displayedScene;
  const sketch = sketches.find(({ id }) => id === activeId);
  if (!sketch) return [];
  return [
    ...(sketches.length > 1 ? [createFrame(sketch, "active-frame")] : []),
    ...(settings.showControlPoints ? createControlPolygons(sketch, sketch.strokes) : []),
  ];
}
