// A grid of sketches to choose from. Its size is constant, so nothing moves between two clicks.

import { createElement } from "../dom.js";
import { Loader } from "../loader.js";
import { showError } from "../notifications.js";
import { createThumbnail } from "./thumbnail.js";

export const GALLERY_SIZE = 6;

/** Its jobs load lists of `{word, box, strokes}`. With `job.prompt`, those follow its strokes. */
export class Gallery {
  #loader = new Loader(() => this.#renderJob());
  #section;
  #buttons;
  #note;
  #idleText;

  /** `selectSketch(sketch, index)` is asynchronous. `section` has a `.grid` and a `.note`. */
  constructor(section, noun, selectSketch, size = GALLERY_SIZE) {
    this.#section = section;
    this.#note = section.querySelector(".note");
    this.#idleText = this.#note.textContent;
    this.#buttons = Array.from({ length: size }, (_, index) =>
      createElement("button", {
        ariaLabel: `Take ${noun} ${index + 1}`,
        disabled: true,
        onclick: () => selectSketch(this.#loader.job.result[index], index).catch(showError),
      }),
    );
    section.querySelector(".grid").append(...this.#buttons);
  }

  /** Shows the result of `job`, which may be null, and marks the sketch at `selectedIndex`. */
  showJob(job, selectedIndex = null) {
    this.#loader.selectJob(job);
    for (const [index, button] of this.#buttons.entries()) {
      button.ariaCurrent = index === selectedIndex ? "true" : null;
    }
  }

  #renderJob() {
    const { job, isPending } = this.#loader;
    this.#section.ariaBusy = String(isPending);
    this.#note.textContent = job ? (job.error?.message ?? "") : this.#idleText;
    for (const [index, button] of this.#buttons.entries()) {
      const sketch = job?.result?.[index];
      button.disabled = !sketch;
      if (sketch) {
        const layers = job.prompt ? [job.prompt, sketch.strokes] : [sketch.strokes];
        button.replaceChildren(createThumbnail(sketch.box, ...layers));
      } else if (!isPending) {
        button.replaceChildren();
      }
    }
  }
}
