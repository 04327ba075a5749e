// Reads the report that Rust wrote. A row is an index into its view's arrays, in depth-first
// order, and a text is an index into `report.texts`. Trees can be deep, so nothing here recurses.

const report = JSON.parse(byId("report").textContent);
const text = (id) => report.texts[id];

/** The parent of the top-level rows. */
const TOP = -1;

const FRAME_COLOURS = 8;
/** Spans take the colours in turn as they appear in the tree, so that neighbours differ. */
const SPAN_ORDER = new Map([...new Set(report.folded.spans)].map((span, order) => [span, order]));

class Tree {
  constructor(view) {
    Object.assign(this, view);
    this.marks = view.marks.map((mark) => ({ ...mark, rows: new Set(mark.rows) }));
    this.size = this.depths.length;
    this.parents = new Int32Array(this.size);
    /** For each row, the index after its last descendant. */
    this.ends = new Int32Array(this.size).fill(this.size);
    const path = [];
    this.depths.forEach((depth, row) => {
      while (path.length > depth) this.ends[path.pop()] = row;
      this.parents[row] = path.at(-1) ?? TOP;
      path.push(row);
    });
  }

  name(row) {
    return text(this.names[row]);
  }

  /** Where it has too little room, it is cut so that it looks like no sibling's. */
  nameElement(row, contentOf) {
    return nameElement(this.name(row), this.differences[row], contentOf);
  }

  /** Null where the figure does not apply to this view. */
  figure(row, title) {
    const column = this.columns.find((column) => column.title === title);
    return column ? text(column.cells[row]) : null;
  }

  marksOf(row) {
    return this.marks.filter((mark) => mark.rows.has(row));
  }

  hasChildren(row) {
    return this.ends[row] > row + 1;
  }

  children(parent) {
    const end = parent === TOP ? this.size : this.ends[parent];
    const children = [];
    for (let row = parent + 1; row < end; row = this.ends[row]) children.push(row);
    return children;
  }

  /** From the top-level row down to `row` itself. */
  path(row) {
    const path = [];
    for (; row !== TOP; row = this.parents[row]) path.push(row);
    return path.reverse();
  }

  /** The row that stands for `span`: one next to `near` if there is one, else its costliest. */
  rowOfSpan(span, near = TOP) {
    const ofSpan = (rows) => rows.filter((row) => this.spans[row] === span);
    const neighbours = near === TOP ? [] : ofSpan([this.parents[near], ...this.children(near)]);
    const rows = neighbours.length > 0 ? neighbours : ofSpan([...this.spans.keys()]);
    return rows.reduce((best, row) => (this.times[row] > this.times[best] ? row : best), rows[0] ?? 0);
  }

  /** Where `row` of `other` is found here, when just one of the two has its recursion folded. */
  counterpart(other, row) {
    let found = TOP;
    for (const step of other.path(row)) {
      const same = (ours) => this.spans[ours] === other.spans[step] && this.names[ours] === other.names[step];
      found = this.children(found).find(same) ?? this.path(found).findLast(same) ?? found;
    }
    return this.spans[found] === other.spans[row] ? found : this.rowOfSpan(other.spans[row]);
  }

  /** The CSS variable with the colour that all rows of this row's span have. */
  colour(row) {
    return `--frame-${(SPAN_ORDER.get(this.spans[row]) ?? 0) % FRAME_COLOURS}`;
  }
}

/** The swatch, the name with `pattern` highlighted, and the marks. */
function rowLabel(tree, row, pattern = null) {
  const name = tree.name(row);
  const found = pattern?.exec(name);
  const brace = name.includes("{") ? name.indexOf("{") : name.length;
  const [from, to] = found ? [found.index, found.index + found[0].length] : [brace, name.length];
  const label = tree.nameElement(row, (start, end) => {
    const [first, last] = [clamp(from, start, end), clamp(to, start, end)];
    const setOff = first < last ? element(found ? "mark" : "span.labels", {}, name.slice(first, last)) : null;
    return [name.slice(start, first), setOff, name.slice(last, end)];
  });
  label.classList.add("name");
  return [
    element("span.swatch", { "--colour": `var(${tree.colour(row)})` }),
    label,
    tree.marksOf(row).map((mark) => element("span.mark", { title: mark.meaning }, mark.symbol)),
  ];
}
