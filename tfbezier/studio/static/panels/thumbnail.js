// Small pictures of sketches.

import { createSvgElement } from "../dom.js";
import { formatCurves } from "../path-data.js";

const PADDING_FRACTION = 0.08;
const ANIMATION_SECONDS = 0.6;

/** Returns a picture of `strokes` within `box`, and of `addedStrokes`, highlighted and animated. */
export function createThumbnail([x, y, width, height], strokes, addedStrokes = []) {
  const side = Math.max(0.75 * width, height) || 1;
  const padding = PADDING_FRACTION * side;
  const paths = strokes.map(({ curves }) => createSvgElement("path", { d: formatCurves(curves) }));
  const addedPaths = addedStrokes.map(({ curves }, index) => {
    const path = createSvgElement("path", {
      d: formatCurves(curves),
      class: "added",
      pathLength: 1,
    });
    const duration = ANIMATION_SECONDS / addedStrokes.length;
    path.style.animationDuration = `${duration}s`;
    path.style.animationDelay = `${index * duration}s`;
    return path;
  });
  const viewBox = [x - padding, y - padding, width + 2 * padding, height + 2 * padding].join(" ");
  const attributes = { viewBox, "stroke-width": side / 48, "aria-hidden": true };
  return createSvgElement("svg", attributes, [...paths, ...addedPaths]);
}
