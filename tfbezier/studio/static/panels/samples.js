// New sketches of the chosen category.

import { postJson } from "../api.js";
import { addClickListener, getElement } from "../dom.js";
import { SAMPLING_NAMES, selectSettings, subscribeToSettings } from "../state/settings.js";
import { GALLERY_SIZE, Gallery } from "./gallery.js";
import { insertSketch } from "./insertion.js";

export function initializeSamples() {
  const gallery = new Gallery(getElement("samples"), "sketch", insertSketch);
  const load = () => postJson("sample", { ...selectSettings(SAMPLING_NAMES), n: GALLERY_SIZE });
  subscribeToSettings(SAMPLING_NAMES, () => gallery.showJob({ load }));
  addClickListener("sample", () => gallery.showJob({ load }));
}
