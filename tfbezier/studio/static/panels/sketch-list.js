// A button for each sketch on the page, which activates it.

import { addClickListener, createElement, getElement } from "../dom.js";
import { activateSketch } from "../state/scene.js";
import { store } from "../state/store.js";
import { selectTool } from "./toolbar.js";

/** Reuses the existing buttons, so that one of them keeps the focus. */
function renderList() {
  const list = getElement("sketch-list");
  const { sketches, activeId } = store.scene;
  while (list.children.length > sketches.length) list.lastChild.remove();
  for (const [index, { id, word }] of sketches.entries()) {
    const button =
      list.children[index] ?? list.appendChild(createElement("button", { className: "chip" }));
    button.textContent = word || `sketch ${index + 1}`;
    if (id === activeId && button.ariaPressed !== "true") {
      list.scrollLeft = button.offsetLeft - list.offsetLeft;
    }
    button.ariaPressed = String(id === activeId);
    button.onclick = () => store.amendScene(activateSketch(id));
  }
  getElement("new-sketch").ariaPressed = String(!store.activeSketch);
}

export function initializeSketchList() {
  store.subscribe(renderList);
  addClickListener("new-sketch", () => {
    selectTool("pen");
    store.amendScene(activateSketch(null));
  });
}
