// Text goes into the page only as text nodes, never as markup.

const byId = (id) => document.getElementById(id);
const range = (from, to) => Array.from({ length: to - from }, (_, i) => from + i);
const clamp = (value, least, most) => Math.max(least, Math.min(most, value));
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

function html(tag, attributes, ...children) {
  return filled(document.createElement(tag), attributes, children);
}

function svg(tag, attributes, ...children) {
  return filled(document.createElementNS(byId("array").namespaceURI, tag), attributes, children);
}

function label(x, y, text, kind = "label") {
  return svg("text", { x, y, class: kind }, text);
}

// A value in a rounded box, centred on (x, y).
function chip(x, y, value, kind, width = 22) {
  const text = String(value);
  width = Math.max(width, 7.5 * text.length + 8);
  const box = svg("rect", { x: x - width / 2, y: y - 9, width, height: 18, rx: 4 });
  return svg("g", { class: kind }, box, svg("text", { x, y }, text));
}
