// Has the server fit curves to drawn strokes. Until it responds, a stroke is its polyline.

import { ConnectionError, connection, postJson } from "../api.js";
import { showError } from "../notifications.js";
import { store } from "./store.js";

let runningFits = null;

const findPendingStroke = () =>
  store.scene.sketches
    .flatMap(({ strokes }) => strokes)
    .findLast(({ input, fittedTolerance }) => input && input.tolerance !== fittedTolerance);

async function fitStrokes() {
  for (let stroke; (stroke = findPendingStroke());) {
    const { points, pixelSize, tolerance } = stroke.input;
    // The stroke is mutated so that every scene in the history gets its curves.
    try {
      stroke.curves = (await postJson("fit", { points, tolerance: tolerance * pixelSize })).curves;
    } catch (error) {
      if (error instanceof ConnectionError) throw error;
      showError(error);
    }
    stroke.fittedTolerance = tolerance;
    store.notifyListeners();
  }
}

/** Resolves when the scene has no unfitted stroke, and rejects with a `ConnectionError`. */
export async function fitPendingStrokes() {
  if (findPendingStroke()) runningFits ??= fitStrokes().finally(() => (runningFits = null));
  await runningFits;
}

export function initializeFitting() {
  // After a `ConnectionError` the strokes stay pending until the reconnection.
  const startFits = () => connection.isOnline && fitPendingStrokes().catch(() => {});
  store.subscribe(startFits);
  connection.addEventListener("reconnect", startFits);
}
