// The morph between two sketches.

import { postJson, serializeSketch } from "../api.js";
import { addClickListener, getElement } from "../dom.js";
import { Loader } from "../loader.js";
import { showError } from "../notifications.js";
import { measureSketch } from "../pad/scene-view.js";
import { fitPendingStrokes } from "../state/fitting.js";
import { store } from "../state/store.js";
import { insertSketch } from "./insertion.js";
import { createThumbnail } from "./thumbnail.js";

const slider = getElement("blend-position");
const loader = new Loader(renderBlend);
const ends = {};

const getFrame = () => loader.job?.result?.[slider.valueAsNumber];

function renderBlend() {
  const frame = getFrame();
  const button = getElement("take-blend");
  getElement("blend").ariaBusy = String(loader.isPending);
  getElement("blend-note").textContent = loader.job?.error?.message ?? "";
  slider.disabled = button.disabled = !frame;
  button.replaceChildren(frame ? createThumbnail(frame.box, frame.strokes) : "");
}

async function loadFrames() {
  await fitPendingStrokes();
  const [first, last] = [ends.first, ends.last].map(serializeSketch);
  return postJson("interpolate", { first, last, n: Number(slider.max) + 1 });
}

function setEnd(name) {
  const sketch = (ends[name] = store.activeSketch);
  const { x, y, width, height } = measureSketch(sketch);
  getElement(`set-${name}`).replaceChildren(createThumbnail([x, y, width, height], sketch.strokes));
  if (ends.first && ends.last) loader.selectJob({ load: loadFrames });
}

export function initializeBlend() {
  for (const name of ["first", "last"]) {
    addClickListener(`set-${name}`, () => setEnd(name));
    store.subscribe(() => (getElement(`set-${name}`).disabled = !store.activeSketch));
  }
  addClickListener("take-blend", () => insertSketch(getFrame()).catch(showError));
  slider.addEventListener("input", renderBlend);
}
