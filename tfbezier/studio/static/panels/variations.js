// Variations of the active sketch.

import { addClickListener, getElement } from "../dom.js";
import { createStroke } from "../state/scene.js";
import { SAMPLING_NAMES } from "../state/settings.js";
import { Alternatives } from "./alternatives.js";

/** Gives each stroke the style of the source's stroke at the same index, or of its last. */
const styleStrokes = (strokes, sourceStrokes) =>
  strokes.map((stroke, index) => {
    const { color, width } = sourceStrokes[index] ?? sourceStrokes.at(-1);
    return createStroke({ ...stroke, color, width });
  });

export function initializeVariations() {
  const variations = new Alternatives({
    section: getElement("variations"),
    noun: "variation",
    endpoint: "vary",
    settingNames: [...SAMPLING_NAMES, "strength"],
    keepsSource: false,
    isAutomatic: () => false,
    styleStrokes,
  });
  addClickListener("vary", () => variations.loadAlternatives());
}
