// The page's shape and color.

import { getElement } from "../dom.js";
import { viewport } from "../pad/viewport.js";
import { updatePage } from "../state/scene.js";
import { store } from "../state/store.js";

export function initializePageOptions() {
  const [shape, background] = ["page-shape", "page-color"].map(getElement);
  shape.addEventListener("change", () => {
    const [width, height] = shape.value.split("x").map(Number);
    store.commitEdit(updatePage({ width, height }));
    viewport.resetView();
  });
  background.addEventListener("input", () =>
    store.commitEdit(updatePage({ background: background.value }), "background"),
  );
  store.subscribe(() => {
    const { page } = store.scene;
    shape.value = `${page.width}x${page.height}`;
    background.value = page.background;
  });
}
