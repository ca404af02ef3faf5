// Passes a press, its moves and its release to the current tool, whatever the input device.
//
// A tool has `beginGesture(padPoint, event)`, which returns `{onMove, onFinish, onCancel}`, all
// optional, and `createOverlay()`, which returns SVG elements in pad coordinates. The edit that a
// gesture previews is committed when it finishes.

import { settings } from "../state/settings.js";
import { store } from "../state/store.js";
import * as erase from "../tools/erase.js";
import * as move from "../tools/move.js";
import * as pan from "../tools/pan.js";
import * as pen from "../tools/pen.js";
import * as select from "../tools/select.js";

export const TOOLS = { pen, erase, select, move, pan };

let gesture = null;

export const isGestureActive = () => gesture !== null;

export function beginGesture(padPoint, event, toolName = settings.tool) {
  finishGesture();
  gesture = TOOLS[toolName].beginGesture(padPoint, event);
}

export function moveGesture(padPoint, event) {
  gesture?.onMove?.(padPoint, event);
}

export function finishGesture() {
  gesture?.onFinish?.();
  gesture = null;
  store.commitPreview();
}

/** Discards the gesture in progress, and returns whether there was one. */
export function cancelGesture() {
  if (!gesture) return false;
  gesture.onCancel?.();
  gesture = null;
  store.previewEdit(null);
  return true;
}
