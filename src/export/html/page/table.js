// The table. Only the rows in sight exist as elements. They stay while they can, since one may hold
// the text that the reader is marking.

const ROW_HEIGHT = 26;
const SPARE_ROWS = 8;

class Table {
  #scroller = byId("table");
  #body = byId("rows");
  #explorer;
  #layout = fitColumns([], 0, false);
  /** @type {unknown[]} What `#layout` was made for. */
  #fitted = [];
  /** @type {Scene["lines"] | null} What `#lines` are part of. */
  #outline = null;
  /** @type {Map<number, HTMLElement>} By position in the outline. */
  #lines = new Map();

  /** @param {Explorer} explorer */
  constructor(explorer) {
    this.#explorer = explorer;
    this.#scroller.style.setProperty("--row-height", `${ROW_HEIGHT}px`);
    this.#scroller.addEventListener("scroll", () => this.#drawRows());
    this.#body.addEventListener("click", (event) => this.#click(event));
    byId("more-columns").addEventListener("click", () => explorer.go({ hasAllColumns: !explorer.scene.place.hasAllColumns }));
    explorer.onChange((_, follow) => this.#draw(follow));
    new ResizeObserver(() => requestAnimationFrame(() => this.#draw(false))).observe(this.#scroller);
  }

  get rowsPerPage() {
    return Math.max(1, Math.floor(this.#scroller.clientHeight / ROW_HEIGHT) - 1);
  }

  /** @param {MouseEvent} event */
  #click(event) {
    const line = targetOf(event).closest(".row");
    const isOnTwisty = targetOf(event).matches(".twisty");
    if (!(line instanceof HTMLElement)) return;
    const row = Number(line.dataset.row);
    if ((isOnTwisty || event.detail === 2) && line.ariaExpanded !== null) {
      getSelection()?.removeAllRanges();
      return this.#explorer.toggle(row);
    }
    this.#explorer.select(row);
    bringDetailsIntoView();
  }

  /** @param {boolean} follow */
  #draw(follow) {
    const { lines, selected } = this.#explorer.scene;
    this.#body.style.height = lines.length > 0 ? `${lines.length * ROW_HEIGHT}px` : "";
    this.#scroller.setAttribute("aria-rowcount", `${lines.length + 1}`);
    this.#scroller.setAttribute("aria-activedescendant", `row-${selected}`);
    this.#drawHead();
    if (follow) {
      const top = lines.indexOf(selected) * ROW_HEIGHT;
      const { scrollTop, clientHeight } = this.#scroller;
      this.#scroller.scrollTop = clamp(scrollTop, top + 2 * ROW_HEIGHT - clientHeight, top);
    }
    this.#drawRows();
  }

  #drawHead() {
    const { tree, place, sort } = this.#explorer.scene;
    const fitted = [tree, this.#scroller.clientWidth, place.hasAllColumns];
    // Headings are kept while they can be, since one of them may have the focus.
    if (fitted.some((part, index) => part !== this.#fitted[index])) {
      this.#fitted = fitted;
      this.#outline = null;
      this.#layout = fitColumns(tree.view.columns, this.#scroller.clientWidth, place.hasAllColumns);
      const { columns, surplus, isCompact, widths } = this.#layout;
      this.#scroller.classList.toggle("compact", isCompact);
      this.#scroller.classList.toggle("wide", place.hasAllColumns && surplus.length > 0);
      this.#scroller.style.setProperty("--columns", widths.map((width) => `${width}px`).join(" "));
      fill(byId("head"), [{ title: tree.view.nameTitle, meaning: "" }, ...columns].map((column) => this.#heading(column)));
      byId("more-columns").hidden = surplus.length === 0;
      byId("more-columns").textContent = place.hasAllColumns
        ? "Show only the columns that fit"
        : `Show hidden columns: ${surplus.map(({ title }) => title).join(", ")}`;
    }
    const order = orderOf(sort) ?? { title: tree.view.nameTitle, descending: false };
    for (const heading of byId("head").children) {
      heading.ariaSort = heading.textContent !== order.title ? null : !sort ? "other" : order.descending ? "descending" : "ascending";
    }
  }

  /** @param {{ title: string, meaning: string }} column */
  #heading({ title, meaning }) {
    /** @param {Event} event */
    const explain = (event) => {
      const { left, bottom } = targetOf(event).getBoundingClientRect();
      if (meaning && (event.type !== "focus" || targetOf(event).matches(":focus-visible"))) showTooltip({ clientX: left, clientY: bottom - 14 }, title, meaning);
    };
    const onclick = () => {
      hideTooltip();
      this.#scroller.scrollTop = 0;
      this.#explorer.sortBy(title);
    };
    const listeners = { onclick, onpointerenter: explain, onfocus: explain, onpointerleave: hideTooltip, onblur: hideTooltip };
    return element("div", { role: "columnheader" }, element("button", { "aria-description": meaning, ...listeners }, title));
  }

  #drawRows() {
    const { lines: outline, selected } = this.#explorer.scene;
    const first = Math.max(0, Math.floor(this.#scroller.scrollTop / ROW_HEIGHT) - SPARE_ROWS);
    const end = Math.min(outline.length, first + this.rowsPerPage + 2 * SPARE_ROWS);
    for (const [position, line] of this.#lines) {
      if (outline === this.#outline && first <= position && position < end) continue;
      line.remove();
      this.#lines.delete(position);
    }
    this.#outline = outline;
    let next = this.#body.firstElementChild;
    for (let position = first; position < end; position++) {
      const line = this.#lines.get(position) ?? this.#body.insertBefore(this.#line(outline[position], position), next);
      this.#lines.set(position, line);
      line.ariaSelected = `${outline[position] === selected}`;
      next = line.nextElementSibling;
    }
  }

  /** @type {(shown: number | Subline, position: number) => HTMLElement} */
  #line(shown, position) {
    const line = typeof shown === "number" ? this.#row(shown) : this.#subline(shown);
    line.role = "row";
    line.ariaRowIndex = `${position + 2}`;
    line.style.setProperty("--top", `${position * ROW_HEIGHT}px`);
    return line;
  }

  /** @param {Subline} subline A click on it selects its row. */
  #subline(subline) {
    const { row, name, kind, cells, bar } = subline;
    const { tree: { view }, search } = this.#explorer.scene;
    const depth = view.depths[row] + 1;
    return element(`div.row.subline.${kind}`, { "data-row": row, "aria-level": depth + 1 },
      this.#location(depth, element("span.name", { title: text(name) }, search?.findsLine(subline) ? element("mark", {}, text(name)) : text(name))),
      this.#layout.columns.map((column) => cellOf(column, column.position in cells ? text(cells[column.position]) : "", bar)));
  }

  /** @type {(depth: number, label: Content) => HTMLElement} */
  #location(depth, label) {
    const { deepest } = this.#layout;
    return element("div.location", { role: "gridcell", "--indent": `${Math.min(depth, deepest) * INDENT}px` },
      element("span.twisty"),
      depth > deepest ? element("span.depth", { title: "Level" }, `${depth + 1}`) : null,
      label);
  }

  /** @param {number} row */
  #row(row) {
    const { tree, branches, search, matches } = this.#explorer.scene;
    const { columns } = this.#layout;
    const depth = tree.view.depths[row];
    const location = this.#location(depth, rowLabel(tree, row, matches?.matched[row] ? search?.pattern : null));
    const attributes = {
      id: `row-${row}`,
      "data-row": row,
      "data-verdict": tree.verdict(row) ?? null,
      "aria-level": depth + 1,
      "aria-expanded": tree.hasChildren(row) ? branches.isOpen(row) : null,
    };
    return element(matches?.matched[row] ? "div.row.found" : "div.row", attributes, location,
      columns.map((column) => cellOf(column, text(column.cells[row]), column.bar?.lengths[row] ?? 0)));
  }
}

/** @type {(column: SizedColumn, figure: string, length: number) => HTMLElement} */
function cellOf({ bar, figureWidth }, figure, length) {
  if (!bar || !figure || figure === "N/A") return element("div", { role: "gridcell" }, figure);
  return element("div.metered", { role: "gridcell", "--figure": `${figureWidth}px` },
    meter(length, WHOLE, bar.tint), element("span", {}, figure));
}
