// The categories that the active sketch resembles.

import { postJson, serializeSketch } from "../api.js";
import { createElement, getElement } from "../dom.js";
import { Loader } from "../loader.js";
import { fitPendingStrokes } from "../state/fitting.js";
import { store } from "../state/store.js";
import { chooseCategory } from "./category-picker.js";

const SUGGESTION_COUNT = 4;
const loader = new Loader(renderSuggestions);

function renderSuggestions() {
  const container = getElement("suggestions");
  container.ariaBusy = String(loader.isPending);
  if (loader.isPending) return;
  const buttons = (loader.job?.result ?? []).map((name) =>
    createElement("button", { className: "chip", onclick: () => chooseCategory(name) }, name),
  );
  container.replaceChildren(...buttons);
}

function createJob(sketch) {
  const load = async () => {
    await fitPendingStrokes();
    return postJson("classify", { sketch: serializeSketch(sketch), n: SUGGESTION_COUNT });
  };
  return { load, strokes: sketch.strokes };
}

export function initializeSuggestions() {
  store.subscribe(() => {
    const sketch = store.activeSketch;
    if (sketch?.strokes !== loader.job?.strokes)
      loader.selectJob(sketch ? createJob(sketch) : null);
  });
}
