// A tfbezier generator in the browser. The file comes from `tfbezier export tflite --static`.
import { loadAndCompile, Tensor } from "@litertjs/core";

// The roles of points. Role 2 is a handle of the curve that ends next.
const START = 1;
const END = 3;
const MODEL_DEFAULT = -2;
const MAX_POINT_COUNT = 4096;

export class SketchModel {
  /** The model's `categories`, default `temperature` and sizes. */
  metadata;
  #model;

  /** Load a model. Call `loadLiteRt` first. */
  static async load(url) {
    const response = await fetch(url);
    if (!response.ok) throw new Error(`${url}: HTTP status ${response.status}`);
    const instance = new SketchModel();
    instance.#model = await loadAndCompile(await response.bytes(), { accelerator: "wasm" });
    const { description } = await instance.#run("describe", { row: Int32Array.of(0) });
    instance.metadata = JSON.parse(new TextDecoder().decode(Uint8Array.from(description)));
    return instance;
  }

  /** Return a new sketch on the 255 canvas, as SVG path data for each stroke. */
  async sample(options) {
    return formatPaths(await this.#run("sample", this.#createSamplingInputs(options)));
  }

  /** Return the strokes that complete `strokes`, each a list of [x, y], as SVG path data. */
  async complete(strokes, options) {
    const drawing = packStrokes(strokes);
    const outputs = await this.#run("complete", { ...drawing, ...this.#createSamplingInputs(options) });
    if (outputs.token_count[0] > this.metadata.max_length - 2) {
      throw new RangeError("The drawing is too long to complete.");
    }
    return formatPaths(outputs);
  }

  #createSamplingInputs({
    category,
    seed,
    temperature = this.metadata.temperature,
    quality = MODEL_DEFAULT,
    detail = MODEL_DEFAULT,
  }) {
    const index = this.metadata.categories.indexOf(category);
    if (index < 0) throw new RangeError(`Unknown category "${category}".`);
    return {
      category: Int32Array.of(index + 1),
      seed: Int32Array.of(seed),
      temperature: Float32Array.of(temperature),
      quality: Float32Array.of(quality),
      detail: Float32Array.of(detail),
    };
  }

  /** Run a signature on typed arrays. Tensors live in WebAssembly memory until they are deleted. */
  async #run(name, arrays) {
    const signature = this.#model.signatures[name];
    const inputs = Object.fromEntries(
      signature.getInputDetails().map(({ name, shape }) => [name, new Tensor(arrays[name], shape)]),
    );
    let outputs = {};
    try {
      outputs = await signature.run(inputs);
      return Object.fromEntries(
        Object.entries(outputs).map(([name, tensor]) => [name, tensor.toTypedArray()]),
      );
    } finally {
      for (const tensor of [...Object.values(inputs), ...Object.values(outputs)]) tensor.delete();
    }
  }
}

function packStrokes(strokes) {
  const length = strokes.flat().length;
  if (length > MAX_POINT_COUNT) throw new RangeError("The drawing is too long to complete.");
  const points = new Float32Array(2 * MAX_POINT_COUNT);
  const roles = new Int32Array(MAX_POINT_COUNT);
  points.set(strokes.flat(2));
  roles.set(strokes.flatMap((stroke) => stroke.map((_, index) => (index ? END : START))));
  return { points, roles, lengths: Int32Array.of(length) };
}

/** Curve mode has at most two handles in a curve, so its curves are SVG's L, Q and C. */
function formatPaths({ points, roles, lengths }) {
  const paths = [];
  const pending = [];
  for (let index = 0; index < lengths[0]; index++) {
    pending.push(`${points[2 * index].toFixed(2)},${points[2 * index + 1].toFixed(2)}`);
    // "h0" makes a stroke of one point visible.
    if (roles[index] === START) paths.push(`M${pending.pop()}h0`);
    if (roles[index] === END) {
      paths[paths.length - 1] += "LQC"[pending.length - 1] + pending.splice(0).join(" ");
    }
  }
  return paths;
}
