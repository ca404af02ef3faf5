import { loadLiteRt } from "@litertjs/core";
import { SketchModel } from "./sketch-model.js";

const [form, canvas, drawn, generated, status] = ["form", "svg", "#drawn", "#generated", "#status"].map(
  (selector) => document.querySelector(selector),
);
const fields = form.elements;
let strokes = [];
let model;

function createPath(data, index = 0) {
  const path = document.createElementNS(canvas.namespaceURI, "path");
  path.setAttribute("d", data);
  path.setAttribute("pathLength", 1);
  path.style.setProperty("--index", index);
  return path;
}

/** Sample a sketch if the canvas is blank, and complete the drawing otherwise. */
async function generateStrokes() {
  const options = { category: fields.category.value, seed: fields.seed.valueAsNumber || 0 };
  const start = performance.now();
  try {
    const paths = await (strokes.length ? model.complete(strokes, options) : model.sample(options));
    generated.replaceChildren(...paths.map(createPath));
    const duration = Math.round(performance.now() - start);
    status.textContent = `${strokes.length ? "Completed" : "Sampled"} in ${duration} ms.`;
  } catch (error) {
    generated.replaceChildren();
    status.textContent = error.message;
  }
}

function appendPoint(event) {
  const toCanvas = canvas.getScreenCTM().inverse();
  const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(toCanvas);
  // The model rescales a drawing that extends far beyond its canvas.
  const point = [x, y].map((value) => Math.min(Math.max(value, -16), 271).toFixed(2));
  strokes.at(-1).push(point.map(Number));
  drawn.lastChild.setAttribute("d", `M${strokes.at(-1).join(" ")}h0`);
}

function addEventListeners() {
  canvas.addEventListener("pointerdown", (event) => {
    if (!event.isPrimary || event.button) return;
    canvas.setPointerCapture(event.pointerId);
    generated.replaceChildren();
    strokes.push([]);
    drawn.append(createPath(""));
    appendPoint(event);
  });
  canvas.addEventListener("pointermove", (event) => {
    if (event.isPrimary && canvas.hasPointerCapture(event.pointerId)) appendPoint(event);
  });
  canvas.addEventListener("lostpointercapture", generateStrokes);
  form.addEventListener("change", generateStrokes);
  form.addEventListener("submit", (event) => event.preventDefault());
  fields.next.addEventListener("click", () => {
    fields.seed.stepUp();
    generateStrokes();
  });
  fields.clear.addEventListener("click", () => {
    strokes = [];
    drawn.replaceChildren();
    generated.replaceChildren();
    status.textContent = "Draw a stroke.";
  });
}

try {
  await loadLiteRt("./node_modules/@litertjs/core/wasm/");
  model = await SketchModel.load("model.tflite");
  for (const name of model.metadata.categories.toSorted((a, b) => a.localeCompare(b))) {
    fields.category.add(new Option(name, name, false, name === "cat"));
  }
  addEventListeners();
  fields.controls.disabled = false;
  await generateStrokes();
} catch (error) {
  status.textContent = `The model did not load; see README.md. ${error.message}`;
}
