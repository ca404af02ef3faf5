// A gallery of sketches that can replace the active one: its completions or its variations.

import { postJson, serializeSketch } from "../api.js";
import { getElement } from "../dom.js";
import { viewport } from "../pad/viewport.js";
import { fitPendingStrokes } from "../state/fitting.js";
import { getPageBox, updateSketch } from "../state/scene.js";
import { selectSettings, subscribeToSettings } from "../state/settings.js";
import { store } from "../state/store.js";
import { GALLERY_SIZE, Gallery } from "./gallery.js";

export class Alternatives {
  /**
   * `{job, selectedIndex, selectedMatrix, sourceMatrix}` by a sketch's list of strokes. A source
   * and its alternatives share one job, so selection, undo and redo all keep the same choices.
   */
  #states = new WeakMap();
  #options;
  #gallery;

  /**
   * @param options.section The element of the gallery.
   * @param options.noun What one alternative is called.
   * @param options.endpoint The server's operation.
   * @param options.settingNames The settings that the operation takes.
   * @param options.keepsSource Whether the server returns only strokes that follow the source's.
   * @param options.isAutomatic Returns whether a sketch gets alternatives without a request.
   * @param options.styleStrokes Returns the styled new strokes, given them and the source's.
   */
  constructor(options) {
    this.#options = options;
    this.#gallery = new Gallery(options.section, options.noun, (sketch, index) =>
      this.#selectSketch(sketch, index),
    );
    store.subscribe(() => this.#updateGallery());
    subscribeToSettings(options.settingNames, () => this.#updateGallery());
  }

  /** The strokes from which the displayed alternatives derive, if any. */
  get sourceStrokes() {
    return this.#states.get(store.activeSketch?.strokes)?.job.sourceStrokes;
  }

  /** Loads alternatives that derive from `sourceStrokes`, with the active label and matrix. */
  loadAlternatives(sourceStrokes = store.activeSketch.strokes) {
    const { strokes, word, matrix } = store.activeSketch;
    const { endpoint, settingNames, keepsSource } = this.#options;
    const parameters = selectSettings(settingNames);
    const { visibleBox } = viewport;
    const load = async () => {
      await fitPendingStrokes();
      const sketch = serializeSketch({ word, matrix, strokes: sourceStrokes });
      return postJson(endpoint, { ...parameters, sketch, visibleBox, n: GALLERY_SIZE });
    };
    const prompt = keepsSource ? sourceStrokes : null;
    const job = { load, sourceStrokes, prompt, key: JSON.stringify(parameters) };
    this.#states.set(strokes, { ...this.#states.get(strokes), job, selectedIndex: null });
    this.#gallery.showJob(job);
  }

  #updateGallery() {
    const { section, settingNames, isAutomatic } = this.#options;
    const sketch = store.activeSketch;
    const state = this.#states.get(sketch?.strokes);
    section.querySelector("header button").disabled = !sketch;
    if (state && state.job.key !== JSON.stringify(selectSettings(settingNames))) {
      this.loadAlternatives(state.job.sourceStrokes);
    } else if (!state && sketch && isAutomatic(sketch)) {
      this.loadAlternatives();
    } else {
      this.#gallery.showJob(state?.job ?? null, state?.selectedIndex);
    }
  }

  async #selectSketch(alternative, selectedIndex) {
    const current = store.activeSketch;
    const { job, ...state } = this.#states.get(current.strokes);
    if (state.selectedIndex === selectedIndex) return;
    const added = this.#options.styleStrokes(alternative.strokes, job.sourceStrokes);
    const strokes = [...(job.prompt ?? []), ...added];
    // If the previous choice was shrunk to fit the page, this one starts from the original size.
    const sourceMatrix =
      current.matrix === state.selectedMatrix ? state.sourceMatrix : current.matrix;
    const matrix = await postJson("confine", {
      sketch: serializeSketch({ matrix: sourceMatrix, strokes }),
      source: serializeSketch(current),
      pageBox: getPageBox(store.scene),
    });
    if (store.activeSketch?.strokes !== current.strokes) return;
    this.#states.set(strokes, { job, selectedIndex, selectedMatrix: matrix, sourceMatrix });
    const word = alternative.word || current.word;
    store.commitEdit(updateSketch(current.id, () => ({ word, matrix, strokes })));
    viewport.revealElement(getElement(current.id));
  }
}
