// Opens the files that the user chooses, drops or pastes.

import { fetchConfiguration, uploadFile } from "../api.js";
import { addClickListener, getElement } from "../dom.js";
import { runAction } from "../notifications.js";
import { viewport } from "../pad/viewport.js";
import { IDENTITY, addSketch, createStroke, updatePage } from "../state/scene.js";
import { getPenStyle } from "../state/settings.js";
import { store } from "../state/store.js";
import { Gallery } from "./gallery.js";
import { insertSketch } from "./insertion.js";

/** As `MAX_SKETCH_COUNT` in upload.py. */
const FILE_GALLERY_SIZE = 12;

const gallery = new Gallery(
  getElement("file-sketches"),
  "drawing",
  insertSketch,
  FILE_GALLERY_SIZE,
);

/** Adds a downloaded scene in its own positions, and takes its page if the current one is blank. */
const mergeScene =
  ({ page, sketches }) =>
  (scene) =>
    sketches.reduce(
      (merged, { word, strokes }) => {
        const styled = strokes.map((stroke) => createStroke({ ...getPenStyle(), ...stroke }));
        return addSketch({ word, matrix: IDENTITY, strokes: styled })(merged);
      },
      scene.sketches.length ? scene : updatePage(page)(scene),
    );

async function openFile(file) {
  const { maxUploadBytes } = await fetchConfiguration();
  if (file.size > maxUploadBytes) {
    throw new Error(`${file.name}: is over the limit of ${maxUploadBytes >> 20} MiB`);
  }
  // Reading fails for a directory, which `fetch` would report as a lost connection.
  await file
    .slice(0, 1)
    .arrayBuffer()
    .catch(() => {
      throw new Error(`${file.name}: is not a readable file`);
    });
  const content = await uploadFile(file);
  if (content.page) {
    store.commitEdit(mergeScene(content));
    viewport.resetView();
    return;
  }
  if (content.sketches.length > 1) {
    getElement("file-name").textContent = file.name;
    getElement("file-sketches").hidden = false;
    getElement("file-sketches").scrollIntoView({ block: "nearest" });
    gallery.showJob({ result: content.sketches });
  }
  await insertSketch(content.sketches[0]);
}

const openFiles = (files) =>
  runAction(getElement("open"), async () => {
    const errors = [];
    for (const file of files) await openFile(file).catch((error) => errors.push(error.message));
    if (errors.length) throw new Error(errors.join("\n"));
  });

export function initializeUpload() {
  const input = getElement("file");
  addClickListener("open", () => input.click());
  addClickListener("close-file", () => (getElement("file-sketches").hidden = true));
  input.addEventListener("change", () => {
    openFiles([...input.files]);
    input.value = "";
  });
  document.addEventListener("paste", ({ clipboardData }) => openFiles([...clipboardData.files]));
  for (const type of ["dragover", "dragleave", "drop"]) {
    document.addEventListener(type, (event) => {
      if (!event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      document.body.classList.toggle("drop-target", type === "dragover");
      if (type === "drop") openFiles([...event.dataTransfer.files]);
    });
  }
}
