// Renders the page and its sketches, and finds what is at a point of the pad.

import { createSvgElement, getElement, setAttributes, updateChildren } from "../dom.js";
import { formatCurves } from "../path-data.js";
import { getScale } from "../state/scene.js";
import { store } from "../state/store.js";
import { transformPoint, viewport } from "./viewport.js";

/** How far a pointer may miss a stroke or a handle, in pixels. */
export const HIT_RADIUS = matchMedia("(pointer: coarse)").matches ? 16 : 8;

const hitContext = new OffscreenCanvas(1, 1).getContext("2d");
Object.assign(hitContext, { lineCap: "round", lineJoin: "round" });

const strokeElements = new WeakMap();

function renderStroke(stroke, scale) {
  if (!strokeElements.has(stroke)) strokeElements.set(stroke, createSvgElement("path"));
  const { curves, color, width } = stroke;
  const attributes = { d: formatCurves(curves), stroke: color, "stroke-width": width / scale };
  return setAttributes(strokeElements.get(stroke), attributes);
}

/** Returns a group in page coordinates, whose only child has the sketch's coordinates. */
function renderSketch(sketch) {
  const { id, matrix, strokes } = sketch;
  const group = getElement(id) ?? createSvgElement("g", { id }, [createSvgElement("g")]);
  setAttributes(group.firstChild, { transform: `matrix(${matrix})` });
  updateChildren(
    group.firstChild,
    strokes.map((stroke) => renderStroke(stroke, getScale(sketch))),
  );
  return group;
}

export function renderScene() {
  const {
    page: { width, height, background },
    sketches,
  } = store.displayedScene;
  setAttributes(getElement("paper"), { width, height, fill: background });
  updateChildren(getElement("scene"), sketches.map(renderSketch));
}

export function renderView() {
  const { width, height } = store.scene.page;
  getElement("view").setAttribute("transform", viewport.matrix);
  const corners = [
    [0, 0],
    [width, 0],
    [width, height],
    [0, height],
  ];
  const hole = corners.map((corner) => transformPoint(viewport.matrix, corner)).join(" ");
  getElement("outside").setAttribute(
    "d",
    `M-1,-1H${viewport.size[0] + 1}V${viewport.size[1] + 1}H-1ZM${hole}Z`,
  );
}

/** Returns the matrix from a sketch's coordinates to the pad's. */
export const getPadMatrix = (sketch) => viewport.matrix.multiply(new DOMMatrix(sketch.matrix));

export const convertToSketch = (sketch, padPoint) =>
  transformPoint(getPadMatrix(sketch).inverse(), padPoint);

/** Returns the length of a pixel in the sketch's units. */
export const getPixelSize = (sketch) => 1 / (viewport.scale * getScale(sketch));

/** Returns a displayed sketch's box in its own coordinates, enlarged by `padding` pixels. */
export function measureSketch(sketch, padding = 0) {
  const { x, y, width, height } = getElement(sketch.id).firstChild.getBBox();
  const margin = padding * getPixelSize(sketch);
  return new DOMRect(x - margin, y - margin, width + 2 * margin, height + 2 * margin);
}

/** Returns a displayed sketch's box on the page, as [x, y, width, height]. */
export function measureOnPage(sketch) {
  const { x, y, width, height } = getElement(sketch.id).getBBox();
  return [x, y, width, height];
}

const isNearBox = ({ x, y, width, height }, [pointX, pointY], margin) =>
  Math.abs(pointX - x - width / 2) <= width / 2 + margin &&
  Math.abs(pointY - y - height / 2) <= height / 2 + margin;

export const isInSketchBox = (sketch, padPoint) =>
  isNearBox(
    measureSketch(sketch),
    convertToSketch(sketch, padPoint),
    HIT_RADIUS * getPixelSize(sketch),
  );

function findSketchStrokes(sketch, padPoints) {
  const [matrix, pixelSize, { scale }] = [getPadMatrix(sketch), getPixelSize(sketch), viewport];
  const points = padPoints.map((point) => convertToSketch(sketch, point));
  return sketch.strokes.filter((stroke) => {
    const radius = (stroke.width * scale) / 2 + HIT_RADIUS;
    const box = strokeElements.get(stroke).getBBox();
    if (!points.some((point) => isNearBox(box, point, radius * pixelSize))) return false;
    const path = new Path2D();
    path.addPath(new Path2D(formatCurves(stroke.curves)), matrix);
    hitContext.lineWidth = 2 * radius;
    return padPoints.some((point) => hitContext.isPointInStroke(path, ...point));
  });
}

/** Returns `{sketch, stroke}` for each stroke that one of `padPoints` touches, topmost first. */
export const findStrokes = (padPoints) =>
  store.displayedScene.sketches
    .flatMap((sketch) => findSketchStrokes(sketch, padPoints).map((stroke) => ({ sketch, stroke })))
    .reverse();

/** As `findStrokes`, for a pointer that moved between two pad points. */
export function findStrokesBetween([x0, y0], [x1, y1]) {
  const stepCount = Math.ceil(Math.hypot(x1 - x0, y1 - y0) / HIT_RADIUS) || 1;
  const fractions = Array.from({ length: stepCount + 1 }, (_, index) => index / stepCount);
  return findStrokes(fractions.map((t) => [x0 + t * (x1 - x0), y0 + t * (y1 - y0)]));
}
