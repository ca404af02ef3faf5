// The controls below the pad that edit the active sketch or the selected strokes.

import { addClickListener, getElement } from "../dom.js";
import {
  addSketch,
  collectIds,
  createStroke,
  removeStrokes,
  updateStrokes,
} from "../state/scene.js";
import { settings, subscribeToSettings, updateSettings } from "../state/settings.js";
import { store } from "../state/store.js";
import { transformActiveSketch, translateActiveSketch } from "../tools/move.js";

const DUPLICATE_OFFSET = [24, 24];
const TRANSFORMS = {
  "scale-down": { factor: 0.8 },
  "scale-up": { factor: 1.25 },
  "rotate-left": { degrees: -15 },
  "rotate-right": { degrees: 15 },
  mirror: { isMirrored: true },
};

const listActiveStrokes = () => store.activeSketch?.strokes ?? [];

/** Returns the strokes that the current tool has selected. */
const listTargetStrokes = () =>
  settings.tool === "move" ? listActiveStrokes() : store.selectedStrokes;

function restyleTargetStrokes(name) {
  const strokes = listTargetStrokes();
  const changes = { [name]: settings[name] };
  if (strokes.length)
    store.commitEdit(
      updateStrokes(collectIds(strokes), () => changes),
      name,
    );
}

function refitActiveSketch() {
  const { tolerance } = settings;
  const ids = collectIds(listActiveStrokes().filter(({ input }) => input));
  const edit = updateStrokes(ids, ({ input }) => ({ input: { ...input, tolerance } }));
  if (ids.size) store.commitEdit(edit, "tolerance");
}

function duplicateActiveSketch() {
  const sketch = store.activeSketch;
  store.commitEdit(
    addSketch({ ...sketch, strokes: sketch.strokes.map(createStroke) }),
    "translation",
  );
  translateActiveSketch(DUPLICATE_OFFSET);
}

function renderCounts() {
  const strokes = listActiveStrokes().filter(
    ({ input, fittedTolerance }) => input && fittedTolerance,
  );
  const pointCount = strokes.flatMap(({ input }) => input.points).length;
  const controlPointCount =
    strokes.length +
    strokes.flatMap(({ curves }) => curves).flatMap((curve) => curve.slice(1)).length;
  const text = pointCount ? `${pointCount} points → ${controlPointCount} control points` : "";
  getElement("count").textContent = text;
}

function initializeSwatches() {
  for (const swatch of document.querySelectorAll("[data-color]")) {
    const { color } = swatch.dataset;
    swatch.style.backgroundColor = color;
    swatch.addEventListener("click", () => {
      updateSettings({ color });
      restyleTargetStrokes("color");
    });
    subscribeToSettings(["color"], () => (swatch.ariaPressed = String(settings.color === color)));
  }
}

export function initializeToolOptions() {
  initializeSwatches();
  for (const name of ["color", "width"]) {
    getElement(name).addEventListener("change", () => restyleTargetStrokes(name));
  }
  getElement("tolerance").addEventListener("change", refitActiveSketch);
  for (const [id, change] of Object.entries(TRANSFORMS)) {
    addClickListener(id, () => transformActiveSketch(change));
  }
  addClickListener("duplicate", duplicateActiveSketch);
  for (const id of ["delete-sketch", "delete-strokes"]) {
    addClickListener(id, () => store.commitEdit(removeStrokes(collectIds(listTargetStrokes()))));
  }
  store.subscribe(() => {
    renderCounts();
    getElement("sketch-actions").disabled = !store.activeSketch;
    getElement("delete-strokes").disabled = !store.selectedStrokes.length;
  });
}
