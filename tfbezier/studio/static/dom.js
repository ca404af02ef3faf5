// Element lookup and creation.

export const getElement = (id) => document.getElementById(id);

export function createElement(name, properties = {}, ...children) {
  const element = Object.assign(document.createElement(name), properties);
  element.append(...children);
  return element;
}

/** Skips unchanged values, because setting one makes the browser parse and lay it out again. */
export function setAttributes(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (element.getAttribute(name) !== String(value)) element.setAttribute(name, value);
  }
  return element;
}

/** As `replaceChildren`, but leaves the children that are already in order attached. */
export function updateChildren(parent, children) {
  const kept = new Set(children);
  for (const child of [...parent.children]) if (!kept.has(child)) child.remove();
  let next = parent.firstChild;
  for (const child of children) {
    if (child === next) next = next.nextSibling;
    else parent.insertBefore(child, next);
  }
}

export function createSvgElement(name, attributes = {}, children = []) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const child of children) element.append(child);
  return setAttributes(element, attributes);
}

export function addClickListener(id, listener) {
  getElement(id).addEventListener("click", () => listener());
}
