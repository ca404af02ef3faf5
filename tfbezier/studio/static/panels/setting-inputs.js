// Binds each input that has a `data-setting` attribute to that setting.

import { addClickListener, getElement } from "../dom.js";
import {
  MODEL_DEFAULTS,
  settings,
  subscribeToSettings,
  updateSettings,
} from "../state/settings.js";

const VALUE_PROPERTIES = { range: "valueAsNumber", checkbox: "checked", color: "value" };

const getOutput = (input) => input.closest("label")?.querySelector("output") ?? {};

function bindInput(input) {
  const name = input.dataset.setting;
  const property = VALUE_PROPERTIES[input.type];
  subscribeToSettings([name], () => {
    input[property] = settings[name] ?? Number(input.defaultValue);
    getOutput(input).value = settings[name] ?? "auto";
  });
  input.addEventListener("input", () => (getOutput(input).value = input.value));
  input.addEventListener("change", () => updateSettings({ [name]: input[property] }));
}

/** Sets the sliders' defaults, and hides those that the model was not trained with. */
export function applyModelDefaults({ temperature, strength, styleDefaults }) {
  getElement("temperature").defaultValue = temperature;
  for (const name of ["quality", "detail"]) {
    const [low, high] = styleDefaults[name] ?? [0, 1];
    getElement(name).defaultValue = (low + high) / 2;
    getElement(name).parentElement.hidden = !(name in styleDefaults);
    if (!(name in styleDefaults) && settings[name] !== null) updateSettings({ [name]: null });
  }
  if (settings.strength === null) updateSettings({ strength });
}

export function initializeSettingInputs() {
  document.querySelectorAll("[data-setting]").forEach(bindInput);
  const names = Object.keys(MODEL_DEFAULTS);
  addClickListener("reset-sampling", () => updateSettings(MODEL_DEFAULTS));
  subscribeToSettings(names, () => {
    getElement("reset-sampling").disabled = names.every((name) => settings[name] === null);
  });
}
