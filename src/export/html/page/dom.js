// Builds elements. Strings only ever become text nodes, so no name can turn into markup.

const byId = (id) => document.getElementById(id);

const clamp = (value, least, most) => Math.max(least, Math.min(most, value));

/** A CSS percentage. */
const share = (part, whole) => `${whole > 0 ? (100 * part) / whole : 0}%`;

/**
 * `element("p.hint", { title, onclick, "--at": "5%" }, ...children)`. An attribute or a child that
 * is null is left out, and a child may be an array.
 */
function element(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = document.createElement(tag);
  node.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes)) {
    if (value === null) continue;
    if (name.startsWith("on")) node[name] = value;
    else if (name.startsWith("--")) node.style.setProperty(name, value);
    else node.setAttribute(name, value);
  }
  return fill(node, children);
}

function fill(node, children) {
  node.replaceChildren();
  for (const child of children.flat(Infinity)) {
    if (child !== null) node.append(child);
  }
  return node;
}

/** A term and its value, for a `dl`. */
const definition = (term, value, title = null) =>
  element("div", { title }, element("dt", {}, term), element("dd", {}, value));

const meter = (part, whole, kind = "time") => element(`div.meter.${kind}`, { "--share": share(part, whole) });

function showTooltip(pointer, heading, ...lines) {
  const tooltip = byId("tooltip");
  fill(tooltip, [element("b", {}, heading), lines.map((line) => element("p", {}, line))]);
  tooltip.hidden = false;
  const { clientWidth, clientHeight } = document.documentElement;
  const below = pointer.clientY + 18;
  const fitsBelow = below + tooltip.offsetHeight < clientHeight;
  tooltip.style.left = `${clamp(pointer.clientX + 12, 8, clientWidth - tooltip.offsetWidth - 8)}px`;
  tooltip.style.top = `${fitsBelow ? below : pointer.clientY - tooltip.offsetHeight - 8}px`;
}

function hideTooltip() {
  byId("tooltip").hidden = true;
}
