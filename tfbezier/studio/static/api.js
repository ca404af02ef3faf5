// Requests to the server, and reconnection after it stops.

import { getElement } from "./dom.js";

const RECONNECT_INTERVAL_MS = 500;

export class ConnectionError extends Error {
  message = "The server is not running. Start “tfbezier studio” again.";
}

/** Dispatches "reconnect" when the server responds again. */
export const connection = Object.assign(new EventTarget(), { isOnline: true });

async function waitUntilOnline() {
  if (!connection.isOnline) return;
  connection.isOnline = getElement("offline").hidden = false;
  do {
    await new Promise((resolve) => setTimeout(resolve, RECONNECT_INTERVAL_MS));
  } while (!(await fetch("/api/configuration").catch(() => null))?.ok);
  connection.isOnline = getElement("offline").hidden = true;
  connection.dispatchEvent(new Event("reconnect"));
}

async function sendRequest(path, options, bodyType = "json") {
  let response, body;
  try {
    response = await fetch(`/api/${path}`, options);
    body = await (response.ok ? response[bodyType]() : response.json().catch(() => ({})));
  } catch {
    waitUntilOnline();
    throw new ConnectionError();
  }
  if (!response.ok) throw new Error(body.error ?? response.statusText);
  return body;
}

export const fetchConfiguration = () => sendRequest("configuration");

/** Posts `request` as JSON, and returns the response's body as "json" or "blob". */
export function postJson(path, request, bodyType) {
  const headers = { "Content-Type": "application/json" };
  return sendRequest(path, { method: "POST", headers, body: JSON.stringify(request) }, bodyType);
}

export const uploadFile = (file) =>
  sendRequest(`upload?${new URLSearchParams({ name: file.name })}`, { method: "POST", body: file });

/** Returns a sketch in the format that messages.py defines. */
export const serializeSketch = ({ word, matrix, strokes }) => ({
  word,
  matrix,
  strokes: strokes.map(({ curves, color, width }) => ({ curves, color, width })),
});
