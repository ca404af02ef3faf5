// The view transform: which part of the page the pad shows. Points are [x, y].

import { getElement } from "../dom.js";
import { store } from "../state/store.js";

const MIN_ZOOM = 0.25;
const MAX_ZOOM = 32;
const PADDING_FRACTION = 0.025;

export const clampValue = (value, low, high) => Math.min(Math.max(value, low), high);

export const measureDistance = ([x0, y0], [x1, y1]) => Math.hypot(x1 - x0, y1 - y0);

export function transformPoint(matrix, [x, y]) {
  const point = matrix.transformPoint({ x, y });
  return [point.x, point.y];
}

/** Dispatches "change". Pad coordinates are CSS pixels from the pad's top left corner. */
class Viewport extends EventTarget {
  zoom = 1;
  /** The point at the pad's center, as fractions of the page's width and height. */
  #center = [0.5, 0.5];
  #pad = getElement("pad");
  size = [this.#pad.clientWidth, this.#pad.clientHeight];

  constructor() {
    super();
    new ResizeObserver(([{ contentRect }]) => {
      this.size = [contentRect.width, contentRect.height];
      this.dispatchEvent(new Event("change"));
    }).observe(this.#pad);
  }

  get #pageSize() {
    return [store.scene.page.width, store.scene.page.height];
  }

  /** Pixels for one page unit. */
  get scale() {
    const padding = 2 * PADDING_FRACTION * Math.min(...this.size);
    const scales = this.#pageSize.map((side, axis) => (this.size[axis] - padding) / side);
    return this.zoom * Math.min(...scales);
  }

  /** Maps page coordinates to pad coordinates. */
  get matrix() {
    return new DOMMatrix()
      .translate(...this.size.map((side) => side / 2))
      .scale(this.scale)
      .translate(...this.#pageSize.map((side, axis) => -side * this.#center[axis]));
  }

  /** The visible part of the page, as [x, y, width, height]. */
  get visibleBox() {
    const [low, high] = [[0, 0], this.size].map((corner) =>
      this.convertToPage(corner).map((value, axis) => clampValue(value, 0, this.#pageSize[axis])),
    );
    return [...low, high[0] - low[0], high[1] - low[1]];
  }

  containsPoint(padPoint) {
    return padPoint.every((value, axis) => 0 <= value && value <= this.size[axis]);
  }

  convertToPage(padPoint) {
    return transformPoint(this.matrix.inverse(), padPoint);
  }

  getEventPoint({ clientX, clientY }) {
    const { left, top } = this.#pad.getBoundingClientRect();
    return [clientX - left, clientY - top];
  }

  /** Multiplies the zoom by `factor`, and moves what is at the pad point `from` to `to`. */
  moveView(factor, from = this.size.map((side) => side / 2), to = from) {
    const anchor = this.convertToPage(from);
    this.zoom = clampValue(this.zoom * factor, MIN_ZOOM, MAX_ZOOM);
    this.#center = anchor.map((value, axis) => {
      const center = value - (to[axis] - this.size[axis] / 2) / this.scale;
      return clampValue(center / this.#pageSize[axis], 0, 1);
    });
    this.dispatchEvent(new Event("change"));
  }

  resetView() {
    this.zoom = 1;
    this.#center = [0.5, 0.5];
    this.dispatchEvent(new Event("change"));
  }

  /** Shows the whole page, unless `element` is already in view. */
  revealElement(element) {
    const [box, pad] = [element, this.#pad].map((node) => node.getBoundingClientRect());
    const isOutside =
      box.left < pad.left || box.top < pad.top || box.right > pad.right || box.bottom > pad.bottom;
    if (isOutside) this.resetView();
  }
}

export const viewport = new Viewport();
