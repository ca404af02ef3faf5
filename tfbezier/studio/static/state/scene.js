// The scene, which is immutable, and its edits: functions that return the edited scene.
//
// scene:  {page: {width, height, background}, sketches, activeId, nextWord}
// sketch: {id, word, matrix, strokes}; `matrix` maps its coordinates to the page's
// stroke: {id, curves, color, width, isDrawn, input}; `width` is in page units
// input:  {points, pixelSize, tolerance}, the pen's samples, in a stroke that can be refitted;
//         fitting.js sets that stroke's `curves` and `fittedTolerance`

export const IDENTITY = [1, 0, 0, 1, 0, 0];

export const EMPTY_SCENE = {
  page: { width: 1024, height: 768, background: "#ffffff" },
  sketches: [],
  activeId: null,
  nextWord: "",
};

export const createStroke = (properties) => ({ ...properties, id: crypto.randomUUID() });

export const getActiveSketch = (scene) => scene.sketches.find(({ id }) => id === scene.activeId);

export const getPageBox = ({ page }) => [0, 0, page.width, page.height];

/** Returns the length on the page of one unit of the sketch. */
export const getScale = ({ matrix: [a, b] }) => Math.hypot(a, b);

/** Returns whether the last stroke is from the model or a file, and not from the pen. */
export const isFinished = (sketch) => !sketch.strokes.at(-1).isDrawn;

export const activateSketch = (activeId) => (scene) => ({ ...scene, activeId });

export const updatePage = (changes) => (scene) => ({
  ...scene,
  page: { ...scene.page, ...changes },
});

export const clearScene = (scene) => ({ ...EMPTY_SCENE, page: scene.page });

export const addSketch = (sketch) => (scene) => {
  const id = crypto.randomUUID();
  return { ...scene, sketches: [...scene.sketches, { ...sketch, id }], activeId: id, nextWord: "" };
};

/** Merges `getChanges(sketch)` into each sketch, and removes those that have no strokes left. */
const updateSketches = (getChanges) => (scene) => ({
  ...scene,
  sketches: scene.sketches
    .map((sketch) => ({ ...sketch, ...getChanges(sketch) }))
    .filter(({ strokes }) => strokes.length),
});

export const updateSketch = (id, getChanges) =>
  updateSketches((sketch) => sketch.id === id && getChanges(sketch));

/** Replaces each stroke whose id is in the set `ids` by `getStrokes(stroke)`, a list. */
const replaceStrokes = (ids, getStrokes) =>
  updateSketches(
    ({ strokes }) =>
      strokes.some(({ id }) => ids.has(id)) && {
        strokes: strokes.flatMap((stroke) => (ids.has(stroke.id) ? getStrokes(stroke) : stroke)),
      },
  );

export const updateStrokes = (ids, getChanges) =>
  replaceStrokes(ids, (stroke) => [{ ...stroke, ...getChanges(stroke) }]);

export const removeStrokes = (ids) => replaceStrokes(ids, () => []);

export const collectIds = (strokes) => new Set(strokes.map(({ id }) => id));

/** Applies a `DOMMatrix` in page coordinates. */
export const transformSketch = (id, transform) =>
  updateSketch(id, ({ matrix }) => {
    const { a, b, c, d, e, f } = transform.multiply(new DOMMatrix(matrix));
    return { matrix: [a, b, c, d, e, f] };
  });

/** Labels the active sketch if the user drew all of it, and otherwise the next that they start. */
export const setDrawingLabel = (word) => (scene) =>
  getActiveSketch(scene)?.strokes.every(({ isDrawn }) => isDrawn)
    ? updateSketch(scene.activeId, () => ({ word }))(scene)
    : { ...scene, nextWord: word };
