// The flame graph, on a canvas no larger than what is in sight. Rust has placed the frames along
// an axis of nanoseconds; zooming picks the stretch of that axis to show.

const NARROWEST_FRAME = 0.5;
const DRAG_THRESHOLD = 4;

class Flame {
  #scroller = byId("flame");
  #canvas = this.#scroller.querySelector("canvas");
  #explorer;
  #tree = null;
  #left = 0;
  #length = 1;
  #drag = null;

  constructor(explorer) {
    this.#explorer = explorer;
    explorer.onChange(({ follow }) => this.#update(follow));
    new ResizeObserver(() => requestAnimationFrame(() => this.draw())).observe(this.#scroller);
    this.#scroller.addEventListener("scroll", () => this.draw());
    const on = (type, listener) => this.#canvas.addEventListener(type, listener, { passive: false });
    on("pointerdown", (event) => this.#press(event));
    on("pointermove", (event) => this.#move(event));
    on("pointerup", (event) => this.#release(event));
    on("pointercancel", () => (this.#drag = null));
    on("pointerleave", hideTooltip);
    on("dblclick", (event) => this.zoomTo(this.#frameAt(event)));
    on("wheel", (event) => this.#wheel(event));
  }

  /** With TOP, shows everything. */
  zoomTo(row) {
    const { starts, widths, extent } = this.#tree.flame;
    if (row === TOP) this.#show(0, extent);
    else if (widths[row] > 0) this.#show(starts[row], widths[row], ["Zoomed to ", this.#tree.nameElement(row)]);
  }

  #show(left, length, caption = "Zoomed") {
    const extent = Math.max(1, this.#tree.flame.extent);
    this.#length = clamp(length, 1, extent);
    this.#left = clamp(left, 0, extent - this.#length);
    const isZoomed = this.#length < extent;
    fill(byId("zoomed"), [isZoomed ? caption : "Double-click a frame to zoom"]);
    byId("zoom-out").disabled = !isZoomed;
    hideTooltip();
    this.draw();
  }

  #update(follow) {
    const { tree } = this.#explorer.paths;
    if (tree !== this.#tree) {
      this.#tree = tree;
      this.#canvas.parentElement.style.height = `${tree.flame.levels * FRAME_HEIGHT}px`;
      this.zoomTo(TOP);
    }
    if (follow && !this.#drag) this.#bringIntoView(this.#explorer.selectedFrame);
    this.draw();
  }

  #bringIntoView(row) {
    const { starts, widths } = this.#tree.flame;
    const right = this.#left + this.#length;
    if (starts[row] >= right || starts[row] + widths[row] <= this.#left) {
      const spansBoth = (above) => starts[above] <= this.#left && right <= starts[above] + widths[above];
      this.zoomTo(this.#tree.path(row).findLast(spansBoth) ?? TOP);
    }
    const top = this.#tree.depths[row] * FRAME_HEIGHT;
    const { scrollTop, clientHeight } = this.#scroller;
    this.#scroller.scrollTop = clamp(scrollTop, top + FRAME_HEIGHT - clientHeight, top);
  }

  #nanosAt({ offsetX }) {
    return this.#left + (offsetX / this.#canvas.clientWidth) * this.#length;
  }

  /** TOP where there is none. */
  #frameAt(event) {
    const { starts, widths } = this.#tree.flame;
    const depth = Math.floor((event.offsetY + this.#scroller.scrollTop) / FRAME_HEIGHT);
    const at = this.#nanosAt(event);
    return this.#tree.depths.findIndex((own, row) => own === depth && starts[row] <= at && at < starts[row] + widths[row]);
  }

  #press(event) {
    if (event.button !== 0) return;
    this.#drag = { from: event.clientX, left: this.#left, moved: false };
    this.#canvas.setPointerCapture(event.pointerId);
  }

  #move(event) {
    if (!this.#drag) return this.#describe(event);
    const distance = event.clientX - this.#drag.from;
    this.#drag.moved ||= Math.abs(distance) > DRAG_THRESHOLD;
    if (this.#drag.moved) this.#show(this.#drag.left - (distance / this.#canvas.clientWidth) * this.#length, this.#length);
  }

  #release(event) {
    const row = this.#frameAt(event);
    if (this.#drag?.moved === false && row !== TOP) this.#explorer.selectFrame(row);
    // Only now, so that the frame under the pointer stays there for a second click.
    this.#drag = null;
  }

  #wheel(event) {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    const factor = Math.exp(clamp(event.deltaY, -40, 40) / 100);
    const anchor = this.#nanosAt(event);
    this.#show(anchor - (anchor - this.#left) * factor, this.#length * factor);
  }

  #describe(event) {
    const tree = this.#tree;
    const row = this.#frameAt(event);
    this.#canvas.style.cursor = row === TOP ? "" : "pointer";
    if (row === TOP) return hideTooltip();
    const figures = ["Time", "% total", "Self", "Calls"].map((title) => `${title} ${tree.figure(row, title)}`);
    const widened = tree.flame.widths[row] > tree.times[row] ? ["The pale part holds work outside this row's Time."] : [];
    showTooltip(event, tree.name(row), figures.join(" · "), ...widened);
  }

  draw() {
    const { clientWidth: width, clientHeight: height, scrollTop } = this.#scroller;
    const painter = new FramePainter(this.#canvas, width, height);
    const { paths, isFlat, selected } = this.#explorer;
    const tree = this.#tree;
    const { starts, widths } = tree.flame;
    const xOf = (nanos) => clamp(((nanos - this.#left) / this.#length) * width, 0, width);
    const isSelected = (row) => (isFlat ? tree.spans[row] : row) === selected;
    const outlined = [];
    /** Per level, the last pixel that a sliver took: many tiny frames paint a band, but cheaply. */
    const lastSliver = [];

    for (let row = 0; row < tree.size; row++) {
      const depth = tree.depths[row];
      const y = depth * FRAME_HEIGHT - scrollTop;
      const outside = starts[row] >= this.#left + this.#length || starts[row] + widths[row] <= this.#left;
      if (outside || y < -FRAME_HEIGHT || y > height) continue;
      const box = { y, left: xOf(starts[row]), right: xOf(starts[row] + widths[row]) };
      const dimmed = !paths.matches(row);
      if (isSelected(row) && outlined.length < width) outlined.push({ ...box, left: Math.min(box.left, width - 2) });
      if (box.right - box.left >= NARROWEST_FRAME) {
        painter.frame(box, xOf(starts[row] + tree.times[row]), tree.colour(row), dimmed);
        painter.label(box, tree.name(row), tree.differences[row], tree.figure(row, "Time"), dimmed);
      } else if (!dimmed && lastSliver[depth] !== Math.floor(box.left)) {
        lastSliver[depth] = Math.floor(box.left);
        painter.sliver(box, tree.colour(row));
      }
    }
    for (const box of outlined) painter.outline(box);
  }
}
