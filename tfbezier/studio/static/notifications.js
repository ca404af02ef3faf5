// Messages that overlay the page, so that they never move the pad.

import { getElement } from "./dom.js";

const ERROR_TIMEOUT_MS = 10_000;
let timer;

export function showError(error) {
  Object.assign(getElement("error"), { hidden: false, textContent: error.message });
  clearTimeout(timer);
  timer = setTimeout(hideError, ERROR_TIMEOUT_MS);
}

export function hideError() {
  getElement("error").hidden = true;
}

/** Runs an asynchronous user action, marks `element` as busy meanwhile, and shows its failure. */
export async function runAction(element, action) {
  hideError();
  element.ariaBusy = "true";
  try {
    await action();
  } catch (error) {
    showError(error);
  } finally {
    element.ariaBusy = "false";
  }
}
