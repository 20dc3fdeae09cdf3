// Builds elements. Text only ever becomes text nodes: nothing on this page parses markup.

import { printable } from "./format.js";

export const byId = (id) => document.getElementById(id);

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") {
      node.addEventListener(name, value);
    } else if (value !== undefined) {
      node.setAttribute(name, printable(String(value)));
    }
  }
  for (const child of children.flat().filter((each) => each !== null)) {
    node.append(child instanceof Node ? child : printable(String(child)));
  }
  return node;
}

export const html = (tag, attributes = {}, ...children) =>
  fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export function bar(fraction) {
  const filled = html("i");
  filled.style.width = `${Math.min(1, fraction) * 100}%`;
  return html("span", { class: "bar" }, filled);
}

/**
 * Draws a table. A column has `title`, `cell(item)`, and perhaps `class` and `header`, the
 * attributes of its heading. Focus stays on the control that has the same `data-key`.
 */
export function table(element, columns, items, whenEmpty) {
  const focused = element.contains(document.activeElement) && document.activeElement.dataset.key;
  const heading = (column) => html("th", { class: column.class, ...column.header }, column.title);
  const row = (item) =>
    html("tr", {}, columns.map((column) => html("td", { class: column.class }, column.cell(item))));
  if (items.length === 0) {
    element.replaceChildren(html("caption", { class: "muted" }, whenEmpty));
    return;
  }
  element.replaceChildren(
    html("thead", {}, html("tr", {}, columns.map(heading))),
    html("tbody", {}, items.map(row)),
  );
  [...element.querySelectorAll("[data-key]")]
    .find((control) => control.dataset.key === focused)
    ?.focus({ preventScroll: true });
}

/** Whether drawing the element again would swallow a click, or lose a selection. */
export function inUse(element) {
  const selection = getSelection();
  return (
    element.querySelector("button:active") !== null ||
    (!selection.isCollapsed && element.contains(selection.anchorNode))
  );
}
