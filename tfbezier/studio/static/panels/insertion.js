// Adds a sketch from the server to a free part of the page.

import { postJson } from "../api.js";
import { getElement } from "../dom.js";
import { measureOnPage } from "../pad/scene-view.js";
import { viewport } from "../pad/viewport.js";
import { addSketch, createStroke, getPageBox, getScale } from "../state/scene.js";
import { getPenStyle } from "../state/settings.js";
import { store } from "../state/store.js";

const MIN_STROKE_WIDTH = 1;

let lastInsertion = {};
let queue = Promise.resolve();

async function placeSketch(sketch) {
  // The second click of a double click finds the sketch already there, and not yet moved.
  if (lastInsertion.sketch === sketch && lastInsertion.matrix === store.activeSketch?.matrix)
    return;
  const matrix = await postJson("place", {
    box: sketch.box,
    pageBox: getPageBox(store.scene),
    occupiedBoxes: store.displayedScene.sketches.map(measureOnPage),
  });
  const strokes = sketch.strokes.map(({ curves, width }) => {
    const measured = width && { width: Math.max(width * getScale({ matrix }), MIN_STROKE_WIDTH) };
    return createStroke({ curves, ...getPenStyle(), ...measured });
  });
  lastInsertion = { sketch, matrix };
  store.commitEdit(addSketch({ word: sketch.word, matrix, strokes }));
  viewport.revealElement(getElement(store.scene.activeId));
}

/** Insertions run in sequence, so that each avoids the previous one's position. */
export function insertSketch(sketch) {
  const insertion = queue.then(() => placeSketch(sketch));
  queue = insertion.catch(() => {});
  return insertion;
}
