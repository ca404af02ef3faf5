// The frames and control polygons that tools show above the sketches, in pad coordinates.

import { createSvgElement } from "../dom.js";
import { formatDots, formatPolyline } from "../path-data.js";
import { getPadMatrix, measureSketch } from "./scene-view.js";
import { transformPoint } from "./viewport.js";

const FRAME_PADDING = 8;

export const createOverlayPath = (className, d) =>
  createSvgElement("path", { class: className, d });

/** Returns the corners of a sketch's frame, clockwise from its top left. */
export function getFrameCorners(sketch) {
  const { left, top, right, bottom } = measureSketch(sketch, FRAME_PADDING);
  const corners = [
    [left, top],
    [right, top],
    [right, bottom],
    [left, bottom],
  ];
  return corners.map((corner) => transformPoint(getPadMatrix(sketch), corner));
}

export const createFrame = (sketch, className) =>
  createOverlayPath(className, `${formatPolyline(getFrameCorners(sketch))}Z`);

export function createControlPolygons(sketch, strokes) {
  const matrix = getPadMatrix(sketch);
  const curves = strokes
    .flatMap((stroke) => stroke.curves)
    .map((curve) => curve.map((point) => transformPoint(matrix, point)));
  return [
    createOverlayPath("polygons", curves.map(formatPolyline).join("")),
    createOverlayPath("inner-points", formatDots(curves.flatMap((curve) => curve.slice(1, -1)))),
    createOverlayPath(
      "end-points",
      formatDots(curves.flatMap((curve) => [curve[0], curve.at(-1)])),
    ),
  ];
}
