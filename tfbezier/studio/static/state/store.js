// The current scene, its undo history, and the selected strokes.

import { showError } from "../notifications.js";
import { EMPTY_SCENE, getActiveSketch } from "./scene.js";
import { addExternalSaveListener, loadHistory, saveHistory } from "./storage.js";

const MAX_HISTORY_LENGTH = 200;
const MERGE_INTERVAL_MS = 1000;

const showStorageError = (error) =>
  showError(new Error(`The browser cannot save the drawing (${error?.name}). Download it.`));

class Store {
  #history = { scenes: [EMPTY_SCENE], index: 0 };
  /** `{edit, base, scene}`: `scene` is `edit` applied to the committed scene `base`. */
  #preview = null;
  #lastCommit = {};
  #selectedIds = new Set();
  #listeners = [];

  get scene() {
    return this.#history.scenes[this.#history.index];
  }

  /** The scene with the edit of the gesture in progress. */
  get displayedScene() {
    const preview = this.#preview;
    if (preview && preview.base !== this.scene) {
      Object.assign(preview, { base: this.scene, scene: preview.edit(this.scene) });
    }
    return preview?.scene ?? this.scene;
  }

  get activeSketch() {
    return getActiveSketch(this.scene);
  }

  get selectedStrokes() {
    const strokes = getActiveSketch(this.displayedScene)?.strokes ?? [];
    return strokes.filter(({ id }) => this.#selectedIds.has(id));
  }

  get canUndo() {
    return this.#history.index > 0;
  }

  get canRedo() {
    return this.#history.index < this.#history.scenes.length - 1;
  }

  /** Calls `listener` now and after each change. */
  subscribe(listener) {
    this.#listeners.push(listener);
    listener();
  }

  notifyListeners() {
    for (const listener of this.#listeners) listener();
  }

  async restoreHistory() {
    this.#history = (await loadHistory().catch(showStorageError)) ?? this.#history;
    this.notifyListeners();
  }

  /** Applies `edit` as an undo step, which it shares with a recent edit of the same `mergeKey`. */
  commitEdit(edit, mergeKey = null) {
    const { scenes, index } = this.#history;
    const { key, time, scene } = this.#lastCommit;
    const isMerged =
      mergeKey && key === mergeKey && scene === this.scene && Date.now() - time < MERGE_INTERVAL_MS;
    const previous = scenes.slice(0, isMerged ? index : index + 1).slice(-MAX_HISTORY_LENGTH);
    const edited = edit(this.scene);
    this.#lastCommit = { key: mergeKey, time: Date.now(), scene: edited };
    this.#setHistory([...previous, edited], previous.length);
  }

  /** Applies `edit` without an undo step. */
  amendScene(edit) {
    const { scenes, index } = this.#history;
    this.#setHistory(scenes.with(index, edit(this.scene)), index);
  }

  /** Displays `edit` without applying it, until it is replaced or set to null. */
  previewEdit(edit) {
    this.#preview = edit && { edit };
    this.notifyListeners();
  }

  commitPreview() {
    const edit = this.#preview?.edit;
    this.#preview = null;
    if (edit) this.commitEdit(edit);
  }

  selectStrokes(ids) {
    this.#selectedIds = new Set(ids);
    this.notifyListeners();
  }

  undoEdit() {
    if (this.canUndo) this.#setHistory(this.#history.scenes, this.#history.index - 1);
  }

  redoEdit() {
    if (this.canRedo) this.#setHistory(this.#history.scenes, this.#history.index + 1);
  }

  #setHistory(scenes, index) {
    this.#history = { scenes, index };
    this.notifyListeners();
    saveHistory(this.#history).catch(showStorageError);
  }
}

export const store = new Store();
addExternalSaveListener(() => store.restoreHistory());
