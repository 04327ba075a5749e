// Builds elements. Strings only ever become text nodes, so no name can turn into markup.

/** Rust gives lengths and positions in thousandths. */
const WHOLE = 1000;

/** @param {string} id */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {string} id */
const inputById = (id) => /** @type {HTMLInputElement} */ (byId(id));

/** @param {Event} event */
const targetOf = (event) => /** @type {HTMLElement} */ (event.target);

/** @type {(value: number, least: number, most: number) => number} */
const clamp = (value, least, most) => Math.max(least, Math.min(most, value));

/** @type {(part: number, whole: number) => string} A CSS percentage. */
const share = (part, whole) => `${whole > 0 ? (100 * part) / whole : 0}%`;

/** A pointer that moves by more pixels than this while it is pressed is dragged. */
const DRAG_THRESHOLD = 4;

const ruler = /** @type {CanvasRenderingContext2D} */ (document.createElement("canvas").getContext("2d"));

/** @type {(box: Element) => (words: string) => number} How wide words are in the font of `box`. */
function widthsIn(box) {
  const { fontWeight, fontSize, fontFamily } = getComputedStyle(box);
  ruler.font = `${fontWeight} ${fontSize} ${fontFamily}`;
  // On the page, all digits have the width of a zero.
  return (words) => ruler.measureText(words.replace(/\d/g, "0")).width;
}

/** Whether the reader has marked some text. */
const hasMarkedText = () => getSelection()?.isCollapsed === false;

/**
 * `element("p.hint", { title, onclick, "--at": "5%" }, ...children)`. An attribute or a child that
 * is null is left out.
 * @param {string} selector
 * @param {Record<string, string | number | boolean | null | ((event: PointerEvent) => void)>} attributes
 * @param {Content[]} children
 */
function element(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = document.createElement(tag);
  node.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes)) {
    if (value === null) continue;
    if (typeof value === "function") node.addEventListener(name.slice(2), /** @type {EventListener} */ (value));
    else if (name.startsWith("--")) node.style.setProperty(name, String(value));
    else node.setAttribute(name, String(value));
  }
  return fill(node, children);
}

/** @type {(node: HTMLElement, children: Content[]) => HTMLElement} A focus within `node` goes to its pane. */
function fill(node, children) {
  if (node.contains(document.activeElement)) /** @type {HTMLElement | null} */ (node.closest("[tabindex]"))?.focus({ preventScroll: true });
  node.replaceChildren();
  for (const child of /** @type {unknown[]} */ (children).flat(Infinity)) {
    if (child !== null) node.append(/** @type {Node | string} */ (child));
  }
  return node;
}

/** @type {(term: Content, value: Content, title?: string | null) => HTMLElement} For a `dl`. */
const definition = (term, value, title = null) =>
  element("div", { title }, element("dt", {}, term), element("dd", {}, value));

/** @type {(part: number, whole: number, tint?: string) => HTMLElement} */
const meter = (part, whole, tint = "time") => element(`div.meter.${tint}`, { "--share": share(part, whole) });

/** @type {(pointer: { clientX: number, clientY: number }, heading: string, ...lines: string[]) => void} */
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

/** A drag that marks text ends in a click, which is not meant as one. */
function ignoreClicksThatMark() {
  let pressed = { x: 0, y: 0 };
  addEventListener("pointerdown", (event) => (pressed = event));
  addEventListener("click", (event) => {
    if (event.detail === 0 || !hasMarkedText() || Math.hypot(event.x - pressed.x, event.y - pressed.y) <= DRAG_THRESHOLD) return;
    event.preventDefault();
    event.stopPropagation();
  }, { capture: true });
}

/**
 * A browser would copy each cell of a row as a line of its own.
 * @param {ClipboardEvent} event
 */
function copyAsShown(event) {
  const selection = getSelection();
  if (!selection || selection.isCollapsed) return;
  const range = selection.getRangeAt(0);
  const holder = range.commonAncestorContainer;
  if (!(holder instanceof Element) || !holder.closest("[role=treegrid]")) return;
  const copy = range.cloneContents();
  for (const mark of copy.querySelectorAll(".mark")) mark.prepend(" ");
  for (const level of copy.querySelectorAll(".depth")) level.remove();
  for (const cell of copy.querySelectorAll("[role=gridcell] + *, [role=columnheader] + *")) cell.prepend("\t");
  for (const row of [...copy.querySelectorAll("[role=row]")].slice(1)) row.prepend("\n");
  event.clipboardData?.setData("text/plain", copy.textContent ?? "");
  event.preventDefault();
}
