// Completions of the active sketch, which also redraw its selected strokes.

import { addClickListener, getElement } from "../dom.js";
import { createStroke, isFinished } from "../state/scene.js";
import { SAMPLING_NAMES, getPenStyle } from "../state/settings.js";
import { store } from "../state/store.js";
import { Alternatives } from "./alternatives.js";

function listUnselectedStrokes() {
  const selected = new Set(store.selectedStrokes);
  return store.activeSketch.strokes.filter((stroke) => !selected.has(stroke));
}

export function initializeCompletions() {
  const section = getElement("completions");
  const completions = new Alternatives({
    section,
    noun: "completion",
    endpoint: "complete",
    settingNames: SAMPLING_NAMES,
    keepsSource: true,
    isAutomatic: (sketch) => !isFinished(sketch),
    styleStrokes: (strokes) =>
      strokes.map((stroke) => createStroke({ ...stroke, ...getPenStyle() })),
  });
  addClickListener("complete", () => completions.loadAlternatives(completions.sourceStrokes));
  addClickListener("redraw-strokes", () => {
    completions.loadAlternatives(listUnselectedStrokes());
    section.scrollIntoView({ block: "nearest" });
  });
  store.subscribe(() => {
    const { length } = store.selectedStrokes;
    getElement("redraw-strokes").disabled = !length || length === store.activeSketch.strokes.length;
  });
}
