// Keeps the history in IndexedDB, and shares it between tabs.

const DATABASE_NAME = "tfbezier-studio";
const STORE_NAME = "state";
const KEY = "history";

const waitForResult = (request) =>
  new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });

const channel = new BroadcastChannel(DATABASE_NAME);
let database;

/** Returns the saved history, if any. */
export async function loadHistory() {
  if (!database) {
    const request = indexedDB.open(DATABASE_NAME);
    request.onupgradeneeded = () => request.result.createObjectStore(STORE_NAME);
    database = await waitForResult(request);
  }
  return waitForResult(database.transaction(STORE_NAME).objectStore(STORE_NAME).get(KEY));
}

/** Saves the history as one value, so that its scenes still share their unchanged strokes. */
export async function saveHistory(history) {
  const transaction = database.transaction(STORE_NAME, "readwrite");
  transaction.objectStore(STORE_NAME).put(history, KEY);
  // Without an explicit commit, a reload in the next milliseconds would abort the transaction.
  transaction.commit();
  await new Promise((resolve, reject) => {
    transaction.oncomplete = resolve;
    transaction.onabort = () => reject(transaction.error);
  });
  channel.postMessage(KEY);
}

/** Calls `listener` after another tab has saved. */
export const addExternalSaveListener = (listener) => channel.addEventListener("message", listener);
