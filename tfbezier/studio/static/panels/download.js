// The download form.

import { postJson, serializeSketch } from "../api.js";
import { createElement, getElement } from "../dom.js";
import { runAction } from "../notifications.js";
import { fitPendingStrokes } from "../state/fitting.js";
import { getPageBox } from "../state/scene.js";
import { store } from "../state/store.js";

const MAX_NAME_WORDS = 3;
const REVOKE_DELAY_MS = 60_000;

const form = getElement("download-form");
const fields = form.elements;

const getFormat = () => fields.format.selectedOptions[0].dataset;

/** Returns the first labels on the page, as in "house-tree-sun". */
function getDefaultName() {
  const words = new Set(store.scene.sketches.map(({ word }) => word).filter(Boolean));
  const text = [...words].slice(0, MAX_NAME_WORDS).join(" ").toLowerCase();
  return text.match(/[\p{L}\p{N}]+/gu)?.join("-") ?? "sketch";
}

function renderForm() {
  const format = getFormat();
  fields.stem.placeholder = getDefaultName();
  fields.size.disabled = !format.maxSize;
  fields.size.max = format.maxSize ?? "";
  fields.pencil.disabled = !("pencil" in format);
  const isPencil = fields.pencil.checked && !fields.pencil.disabled;
  fields.background.disabled = !("transparent" in format) || isPencil;
  getElement("download").disabled = !store.scene.sketches.length;
}

async function downloadScene() {
  const format = getFormat();
  // Disabled fields are absent from the form's data.
  const values = Object.fromEntries(new FormData(form));
  await fitPendingStrokes();
  const { scene } = store;
  const request = {
    format: format.extension,
    animate: "animate" in format,
    pencil: "pencil" in values,
    size: Number(values.size),
    background: values.background || scene.page.background,
    pageBox: getPageBox(scene),
    sketches: scene.sketches.map(serializeSketch),
  };
  const href = URL.createObjectURL(await postJson("download", request, "blob"));
  const suffix = `.${format.extension}`;
  const stem = values.stem.trim() || getDefaultName();
  const download = stem.toLowerCase().endsWith(suffix) ? stem : stem + suffix;
  createElement("a", { href, download }).click();
  setTimeout(() => URL.revokeObjectURL(href), REVOKE_DELAY_MS);
  form.hidePopover();
}

export function initializeDownload() {
  store.subscribe(renderForm);
  form.addEventListener("change", renderForm);
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    if (fields.save.ariaBusy !== "true") runAction(fields.save, downloadScene);
  });
}
