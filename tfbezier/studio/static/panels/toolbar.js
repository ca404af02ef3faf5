// The tool buttons, the history and zoom buttons, and their keyboard shortcuts.

import { addClickListener, getElement } from "../dom.js";
import { cancelGesture, finishGesture } from "../pad/gestures.js";
import { viewport } from "../pad/viewport.js";
import { clearScene } from "../state/scene.js";
import { settings, subscribeToSettings, updateSettings } from "../state/settings.js";
import { store } from "../state/store.js";

const toolButtons = [...document.querySelectorAll("button[data-tool]")];

const undoEdit = () => cancelGesture() || store.undoEdit();
const redoEdit = () => cancelGesture() || store.redoEdit();

export function selectTool(tool) {
  finishGesture();
  store.selectStrokes([]);
  updateSettings({ tool });
}

function renderTool() {
  for (const button of toolButtons)
    button.ariaPressed = String(button.dataset.tool === settings.tool);
  for (const group of document.querySelectorAll("[data-options-of]")) {
    group.hidden = group.dataset.optionsOf !== settings.tool;
  }
}

function handleShortcut(event) {
  if (event.altKey || event.target.matches("[type=text], [type=number], select")) return;
  const key = event.key.toLowerCase();
  const hasModifier = event.ctrlKey || event.metaKey;
  if (key === "escape") {
    if (!cancelGesture()) store.selectStrokes([]);
    return;
  }
  if (hasModifier && key === "z" && !event.shiftKey) undoEdit();
  else if (hasModifier && (key === "z" || key === "y")) redoEdit();
  else if (hasModifier || !clickShortcutButton(key)) return;
  event.preventDefault();
}

/** Clicks the visible button whose `aria-keyshortcuts` has `key`, and returns it. */
function clickShortcutButton(key) {
  const button = [...document.querySelectorAll("button[aria-keyshortcuts]")].find(
    (candidate) =>
      candidate.checkVisibility() &&
      candidate.ariaKeyShortcuts.toLowerCase().split(" ").includes(key),
  );
  if (button) finishGesture();
  button?.click();
  return button;
}

export function initializeToolbar() {
  for (const button of toolButtons) {
    button.addEventListener("click", () => selectTool(button.dataset.tool));
  }
  subscribeToSettings(["tool"], renderTool);
  addClickListener("undo", undoEdit);
  addClickListener("redo", redoEdit);
  addClickListener("clear", () => {
    store.commitEdit(clearScene);
    viewport.resetView();
  });
  store.subscribe(() => {
    getElement("undo").disabled = !store.canUndo;
    getElement("redo").disabled = !store.canRedo;
    getElement("clear").disabled = !store.scene.sketches.length;
  });
  addClickListener("zoom-in", () => viewport.moveView(2));
  addClickListener("zoom-out", () => viewport.moveView(0.5));
  addClickListener("zoom-level", () => viewport.resetView());
  viewport.addEventListener("change", () => {
    getElement("zoom-level").textContent = `${Math.round(100 * viewport.zoom)}%`;
  });
  document.addEventListener("keydown", handleShortcut);
}
