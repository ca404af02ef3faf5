// The values of the controls, which are not part of the undo history.

const STORAGE_KEY = "tfbezier-studio-settings";
const PERSISTENT_NAMES = ["category", "color", "width", "tolerance", "showControlPoints"];

/** Null selects the model's default. */
export const MODEL_DEFAULTS = { temperature: null, quality: null, detail: null };

export const settings = {
  tool: "pen",
  category: "cat",
  color: "#1d1d1b",
  width: 4,
  tolerance: 2,
  showControlPoints: false,
  strength: null,
  ...MODEL_DEFAULTS,
};

const subscriptions = [];

export const SAMPLING_NAMES = ["category", ...Object.keys(MODEL_DEFAULTS)];

export const selectSettings = (names) =>
  Object.fromEntries(names.map((name) => [name, settings[name]]));

export const getPenStyle = () => selectSettings(["color", "width"]);

/** Calls `listener` now, and whenever one of the settings `names` is set. */
export function subscribeToSettings(names, listener) {
  subscriptions.push({ names, listener });
  listener();
}

export function updateSettings(changes) {
  Object.assign(settings, changes);
  for (const { names, listener } of subscriptions) {
    if (names.some((name) => name in changes)) listener();
  }
}

export function restoreSettings() {
  try {
    Object.assign(settings, JSON.parse(localStorage.getItem(STORAGE_KEY)));
    subscribeToSettings(PERSISTENT_NAMES, () =>
      localStorage.setItem(STORAGE_KEY, JSON.stringify(selectSettings(PERSISTENT_NAMES))),
    );
  } catch {
    // The browser blocks storage, which the store reports.
  }
}
