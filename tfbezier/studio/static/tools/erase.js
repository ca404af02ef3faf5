// Removes each stroke that the pointer touches.

import { findStrokesBetween } from "../pad/scene-view.js";
import { removeStrokes } from "../state/scene.js";
import { store } from "../state/store.js";

export function beginGesture(padPoint) {
  const erasedIds = new Set();
  let previousPoint = padPoint;
  const onMove = (point) => {
    const hits = findStrokesBetween(previousPoint, point);
    previousPoint = point;
    for (const { stroke } of hits) erasedIds.add(stroke.id);
    if (hits.length) store.previewEdit(removeStrokes(erasedIds));
  };
  onMove(padPoint);
  return { onMove };
}
