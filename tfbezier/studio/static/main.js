// Restores the saved state, and starts each part of the page.

import { connection, fetchConfiguration } from "./api.js";
import { getElement } from "./dom.js";
import { hideError } from "./notifications.js";
import { initializePad } from "./pad/pad.js";
import { initializeBlend } from "./panels/blend.js";
import { initializeCategoryPicker, setCategories } from "./panels/category-picker.js";
import { initializeCompletions } from "./panels/completions.js";
import { initializeDownload } from "./panels/download.js";
import { initializePageOptions } from "./panels/page-options.js";
import { initializeSamples } from "./panels/samples.js";
import { applyModelDefaults, initializeSettingInputs } from "./panels/setting-inputs.js";
import { initializeSketchList } from "./panels/sketch-list.js";
import { initializeSuggestions } from "./panels/suggestions.js";
import { initializeToolOptions } from "./panels/tool-options.js";
import { initializeToolbar } from "./panels/toolbar.js";
import { initializeUpload } from "./panels/upload.js";
import { initializeVariations } from "./panels/variations.js";
import { initializeFitting } from "./state/fitting.js";
import { restoreSettings } from "./state/settings.js";
import { store } from "./state/store.js";

async function loadConfiguration() {
  const configuration = await fetchConfiguration();
  setCategories(configuration.categories);
  applyModelDefaults(configuration);
  getElement("file").accept = configuration.extensions.join();
}

restoreSettings();
await Promise.all([store.restoreHistory(), loadConfiguration()]);
initializeFitting();
initializePad();
// The tool options read the settings in listeners that must follow those of the inputs.
initializeSettingInputs();
initializeToolOptions();
initializeToolbar();
initializeSketchList();
initializePageOptions();
initializeUpload();
initializeDownload();
initializeCategoryPicker();
initializeSuggestions();
initializeCompletions();
initializeSamples();
initializeVariations();
initializeBlend();
connection.addEventListener("reconnect", () => {
  hideError();
  // The server may have restarted with another model.
  loadConfiguration();
});
document.addEventListener("pointerdown", hideError);
document.body.ariaBusy = "false";
