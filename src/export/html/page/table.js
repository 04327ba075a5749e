// The table. Only the rows in sight exist as elements.

const ROW_HEIGHT = 26;
const SPARE_ROWS = 8;

class Table {
  #scroller = byId("table");
  #body = byId("rows");
  #explorer;
  #layout = null;
  /** The elements in `#body`, by their position in the outline. */
  #drawn = new Map();

  constructor(explorer) {
    this.#explorer = explorer;
    this.#scroller.style.setProperty("--row-height", `${ROW_HEIGHT}px`);
    this.#scroller.addEventListener("scroll", () => this.#drawRows());
    // Not `click`: selecting a row replaces its element between the press and the release.
    this.#body.addEventListener("mousedown", (event) => this.#press(event));
    explorer.onChange(({ follow }) => this.#draw(follow));
    new ResizeObserver(() => requestAnimationFrame(() => this.#draw(false))).observe(this.#scroller);
  }

  get rowsPerPage() {
    return Math.max(1, Math.floor(this.#scroller.clientHeight / ROW_HEIGHT) - 1);
  }

  #press(event) {
    const line = event.target.closest(".row");
    if (!line || event.button !== 0) return;
    event.preventDefault();
    this.#scroller.focus({ preventScroll: true });
    const row = Number(line.dataset.row);
    const toggles = event.target.matches(".twisty") || event.detail === 2;
    if (toggles && this.#explorer.tree.hasChildren(row)) this.#explorer.toggle(row);
    else this.#explorer.select(row);
  }

  #draw(follow) {
    const { outline, selected } = this.#explorer;
    const height = outline.rows.length * ROW_HEIGHT;
    this.#body.style.height = height > 0 ? `${height}px` : "";
    this.#scroller.setAttribute("aria-rowcount", outline.rows.length + 1);
    this.#scroller.setAttribute("aria-activedescendant", `row-${selected}`);
    this.#drawHead();
    if (follow) {
      const top = outline.rows.indexOf(selected) * ROW_HEIGHT;
      const { scrollTop, clientHeight } = this.#scroller;
      this.#scroller.scrollTop = clamp(scrollTop, top + 2 * ROW_HEIGHT - clientHeight, top);
    }
    this.#drawn.clear();
    this.#drawRows();
  }

  #drawHead() {
    const { tree, outline } = this.#explorer;
    const width = this.#scroller.clientWidth;
    // Headings are kept while they can be, since one of them may have the focus.
    if (this.#layout?.tree !== tree || this.#layout.width !== width) {
      this.#layout = { tree, width, ...fitColumns(tree.columns, width) };
      this.#scroller.classList.toggle("compact", this.#layout.isCompact);
      this.#scroller.style.setProperty("--columns", this.#layout.template);
      const heading = ({ title, meaning }) =>
        element("div", { role: "columnheader" },
          element("button", { title: meaning, onclick: () => this.#sortBy(title) }, title));
      fill(byId("head"), [{ title: tree.nameTitle, meaning: "Sort by name" }, ...this.#layout.columns].map(heading));
    }
    for (const heading of byId("head").children) {
      const direction = outline.order?.descending ? "descending" : "ascending";
      heading.ariaSort = heading.textContent === outline.order?.title ? direction : null;
    }
  }

  #sortBy(title) {
    this.#scroller.scrollTop = 0;
    this.#explorer.sortBy(title);
  }

  #drawRows() {
    const { rows } = this.#explorer.outline;
    const first = Math.max(0, Math.floor(this.#scroller.scrollTop / ROW_HEIGHT) - SPARE_ROWS);
    const end = Math.min(rows.length, first + this.rowsPerPage + 2 * SPARE_ROWS);
    const drawn = new Map();
    for (let position = first; position < end; position++) {
      drawn.set(position, this.#drawn.get(position) ?? this.#line(rows[position], position));
    }
    this.#drawn = drawn;
    fill(this.#body, [...drawn.values()]);
  }

  #line(row, position) {
    const { tree, outline, selected, pattern } = this.#explorer;
    const { columns, deepest } = this.#layout;
    const depth = tree.depths[row];
    const location = element("div.location", { role: "gridcell", "--indent": `${Math.min(depth, deepest) * INDENT}px` },
      element("span.twisty"),
      depth > deepest ? element("span.depth", { title: "Level" }, depth + 1) : null,
      rowLabel(tree, row, pattern));
    const attributes = {
      id: `row-${row}`,
      role: "row",
      "data-row": row,
      "aria-level": depth + 1,
      "aria-rowindex": position + 2,
      "aria-selected": row === selected,
      "aria-expanded": tree.hasChildren(row) ? outline.isExpanded(row) : null,
    };
    const line = element("div.row", attributes, location, columns.map((column) => this.#cell(column, row)));
    line.style.top = `${position * ROW_HEIGHT}px`;
    return line;
  }

  #cell({ cells, bar, figureWidth }, row) {
    const figure = text(cells[row]);
    if (!bar) return element("div", { role: "gridcell" }, figure);
    const { times, selfTimes, mostTime, mostSelfTime } = this.#explorer.tree;
    const drawn = bar === "self" ? meter(selfTimes[row], mostSelfTime, bar) : meter(times[row], mostTime, bar);
    return element("div.metered", { role: "gridcell", "--figure": `${figureWidth}px` }, drawn, element("span", {}, figure));
  }
}
