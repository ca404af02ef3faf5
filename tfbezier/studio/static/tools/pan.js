// Drags the view.

import { viewport } from "../pad/viewport.js";

export function beginGesture(padPoint) {
  let previousPoint = padPoint;
  const onMove = (point) => {
    viewport.moveView(1, previousPoint, point);
    previousPoint = point;
  };
  return { onMove };
}
