// A combobox that searches the model's categories.

import { createElement, getElement } from "../dom.js";
import { setDrawingLabel } from "../state/scene.js";
import { settings, subscribeToSettings, updateSettings } from "../state/settings.js";
import { store } from "../state/store.js";

const input = getElement("category");
const list = getElement("category-list");
let categories = [];
let highlightedIndex = 0;

export function chooseCategory(category) {
  store.amendScene(setDrawingLabel(category));
  updateSettings({ category });
}

const normalizeName = (name) =>
  name
    .toLowerCase()
    .replaceAll(/[\s_-]+/g, " ")
    .trim();

/** Returns the categories that contain `query`: an exact match, then prefixes, then the rest. */
function searchCategories(query) {
  const key = normalizeName(query);
  const getRank = (name) => (name === key) + name.startsWith(key);
  return categories
    .filter((name) => normalizeName(name).includes(key))
    .toSorted((a, b) => getRank(normalizeName(b)) - getRank(normalizeName(a)));
}

function highlightOption(index) {
  const options = [...list.children];
  highlightedIndex = (index + options.length) % options.length;
  for (const [i, option] of options.entries()) option.ariaSelected = String(i === highlightedIndex);
  input.setAttribute("aria-activedescendant", options[highlightedIndex]?.id ?? "");
  options[highlightedIndex]?.scrollIntoView({ block: "nearest" });
}

function openList(query) {
  const names = searchCategories(query);
  const options = names.map((name, index) =>
    createElement("li", { id: `category-${index}`, role: "option" }, name),
  );
  list.replaceChildren(...options);
  list.hidden = false;
  input.ariaExpanded = "true";
  highlightOption(query ? 0 : names.indexOf(settings.category));
}

function closeList() {
  list.hidden = true;
  input.ariaExpanded = "false";
  input.removeAttribute("aria-activedescendant");
  input.value = settings.category;
}

function handleKeyDown(event) {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  const option = list.hidden ? null : list.children[highlightedIndex];
  if (step && list.hidden) openList("");
  else if (step) highlightOption(highlightedIndex + step);
  else if (event.key === "Enter" && option) chooseCategory(option.textContent);
  else if (event.key === "Escape") closeList();
  else return;
  event.preventDefault();
  if (list.hidden) input.select();
}

export function setCategories(names) {
  categories = names;
  getElement("category-count").textContent = names.length;
  if (!names.includes(settings.category)) updateSettings({ category: names[0] });
}

export function initializeCategoryPicker() {
  subscribeToSettings(["category"], closeList);
  input.addEventListener("click", () => {
    if (!list.hidden) return;
    input.select();
    openList("");
  });
  input.addEventListener("input", () => openList(input.value));
  input.addEventListener("keydown", handleKeyDown);
  input.addEventListener("blur", closeList);
  // Keeps the focus in the input, whose blur would close the list before the click.
  list.addEventListener("mousedown", (event) => event.preventDefault());
  list.addEventListener("click", ({ target }) => {
    if (target.role !== "option") return;
    chooseCategory(target.textContent);
    input.blur();
  });
}
