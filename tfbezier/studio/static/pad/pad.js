// The drawing area: connects its inputs, and renders it after each change.

import { getElement } from "../dom.js";
import { settings, subscribeToSettings } from "../state/settings.js";
import { store } from "../state/store.js";
import { TOOLS } from "./gestures.js";
import { renderScene, renderView } from "./scene-view.js";
import { initializeKeyboardInput } from "./keyboard-input.js";
import { initializePointerInput } from "./pointer-input.js";
import { viewport } from "./viewport.js";

function renderOverlay() {
  renderView();
  getElement("pad").dataset.tool = settings.tool;
  getElement("overlay").replaceChildren(...(TOOLS[settings.tool].createOverlay?.() ?? []));
}

export function initializePad() {
  store.subscribe(renderScene);
  store.subscribe(renderOverlay);
  subscribeToSettings(["tool", "showControlPoints"], renderOverlay);
  viewport.addEventListener("change", renderOverlay);
  initializePointerInput(getElement("pad"));
  initializeKeyboardInput(getElement("pad"));
}
