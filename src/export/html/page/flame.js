// The flame graph, on a canvas no larger than what is in sight. Rust has placed the frames along
// an axis; the scene has the stretch of that axis to show.

const NARROWEST_FRAME = 0.5;
/** Turns of the wheel that are closer together are one gesture, which Back undoes as one. */
const GESTURE_PAUSE_MS = 600;
const WAITING = "(waiting)";
const TOOLTIP_FIGURES = ["Time", "% latency", "% total", "Self", "Calls", "p50", "Old", "New", "Change", "Verdict"];

class FlameGraph {
  #scroller = byId("flame");
  #canvas = /** @type {HTMLCanvasElement} */ (byId("frames"));
  #explorer;
  /** @type {{ from: number, left: number, moved: boolean } | null} */
  #drag = null;
  #lastWheel = -Infinity;

  /** @param {Explorer} explorer */
  constructor(explorer) {
    this.#explorer = explorer;
    explorer.onReport(() => {
      const { flames } = report.folded;
      fill(byId("measures"), flames.map((flame) => element("button", { title: flame.meaning, onclick: () => explorer.setMeasure(flame) }, flame.title)));
      byId("measures").hidden = flames.length < 2;
    });
    explorer.onChange((_, follow) => this.#update(follow));
    new ResizeObserver(() => requestAnimationFrame(() => this.#draw())).observe(this.#scroller);
    this.#scroller.addEventListener("scroll", () => this.#draw());
    document.addEventListener("themechange", () => this.#draw());
    const canvas = this.#canvas;
    canvas.addEventListener("pointerdown", (event) => this.#press(event));
    canvas.addEventListener("pointermove", (event) => this.#move(event));
    canvas.addEventListener("pointerup", (event) => this.#release(event));
    canvas.addEventListener("pointercancel", () => (this.#drag = null));
    canvas.addEventListener("pointerleave", hideTooltip);
    canvas.addEventListener("dblclick", (event) => explorer.zoomTo(this.#frameAt(event)));
    canvas.addEventListener("wheel", (event) => this.#wheel(event), { passive: false });
  }

  /** @param {boolean} follow */
  #update(follow) {
    const { paths, flame, frame, zoomed, isZoomed } = this.#explorer.scene;
    const levels = flame.waits.reduce((most, [row]) => Math.max(most, paths.view.depths[row] + 2), paths.levels);
    byId("levels").style.height = `${levels * FRAME_HEIGHT}px`;
    for (const button of byId("measures").children) button.ariaPressed = `${button.textContent === flame.title}`;
    const caption = zoomed === TOP ? "Zoomed" : ["Zoomed to ", paths.nameElement(zoomed)];
    const hasFrame = flame.widths[frame] > 0;
    fill(byId("zoomed"), [isZoomed ? caption : hasFrame ? "Double-click a frame to zoom" : "The selected row has no part in this measure"]);
    byId("zoom-in").toggleAttribute("disabled", !hasFrame);
    byId("zoom-out").toggleAttribute("disabled", !isZoomed);
    hideTooltip();
    if (follow && !this.#drag) {
      const top = paths.view.depths[frame] * FRAME_HEIGHT;
      const { scrollTop, clientHeight } = this.#scroller;
      this.#scroller.scrollTop = clamp(scrollTop, top + FRAME_HEIGHT - clientHeight, top);
    }
    this.#draw();
  }

  /** @param {MouseEvent} event */
  #pointOnAxis({ offsetX }) {
    const { left, length } = this.#explorer.scene;
    return left + (offsetX / this.#canvas.clientWidth) * length;
  }

  /** @type {(event: MouseEvent) => (depth: number, start: number, width: number) => boolean} */
  #hitTest(event) {
    const level = Math.floor((event.offsetY + this.#scroller.scrollTop) / FRAME_HEIGHT);
    const at = this.#pointOnAxis(event);
    return (depth, start, width) => depth === level && start <= at && at < start + width;
  }

  /** @param {MouseEvent} event */
  #waitAt(event) {
    const { paths, flame } = this.#explorer.scene;
    const isHit = this.#hitTest(event);
    return flame.waits.find(([row, start, width]) => isHit(paths.view.depths[row] + 1, start, width));
  }

  /** @param {MouseEvent} event TOP where there is none. A row's own waiting stands for the row. */
  #frameAt(event) {
    const { paths, flame: { starts, widths } } = this.#explorer.scene;
    const isHit = this.#hitTest(event);
    return this.#waitAt(event)?.[0] ?? paths.view.depths.findIndex((depth, row) => isHit(depth, starts[row], widths[row]));
  }

  /** @param {PointerEvent} event */
  #press(event) {
    if (event.button !== 0) return;
    this.#drag = { from: event.clientX, left: this.#explorer.scene.left, moved: false };
    this.#canvas.setPointerCapture(event.pointerId);
  }

  /** @param {PointerEvent} event */
  #move(event) {
    if (!this.#drag) return this.#describe(event);
    const { from, left, moved } = this.#drag;
    if (!moved && Math.abs(event.clientX - from) <= DRAG_THRESHOLD) return;
    this.#drag.moved = true;
    const { length } = this.#explorer.scene;
    this.#explorer.showStretch(left, (event.clientX - from) / this.#canvas.clientWidth, length, !moved);
  }

  /** @param {PointerEvent} event */
  #release(event) {
    const frame = this.#frameAt(event);
    if (this.#drag?.moved === false && frame !== TOP) this.#explorer.selectFrame(frame);
    // Only now, so that the frame under the pointer stays there for a second click.
    this.#drag = null;
  }

  /** @param {WheelEvent} event */
  #wheel(event) {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    const factor = Math.exp(clamp(event.deltaY, -40, 40) / 100);
    const beginsGesture = event.timeStamp - this.#lastWheel > GESTURE_PAUSE_MS;
    this.#explorer.showStretch(this.#pointOnAxis(event), event.offsetX / this.#canvas.clientWidth, this.#explorer.scene.length * factor, beginsGesture);
    this.#lastWheel = event.timeStamp;
  }

  /** @param {PointerEvent} event */
  #describe(event) {
    const { paths, flame } = this.#explorer.scene;
    const row = this.#frameAt(event);
    this.#canvas.style.cursor = row === TOP ? "" : "pointer";
    if (row === TOP) return hideTooltip();
    const wait = this.#waitAt(event);
    if (wait) return showTooltip(event, WAITING, `${paths.name(row)} waits for ${text(wait[3])} of its latency in no child span.`);
    const figures = paths.view.columns
      .filter(({ title }) => title === flame.title || TOOLTIP_FIGURES.includes(title))
      .filter(({ group, cells }) => group !== "Self" && !["", "N/A"].includes(text(cells[row])))
      .map(({ title, cells }) => `${title} ${text(cells[row])}`);
    const widened = flame.widths[row] > flame.amounts[row] ? ["The pale part makes room for the frames beneath it."] : [];
    showTooltip(event, paths.name(row), figures.join(" · "), ...widened);
  }

  #draw() {
    const { clientWidth: width, clientHeight: height, scrollTop } = this.#scroller;
    const painter = new FramePainter(this.#canvas, width, height);
    const { paths, isFlat, selected, search, flame, left, length } = this.#explorer.scene;
    const { starts, widths, amounts, labels } = flame;
    const { depths, spans, differences } = paths.view;
    const matched = search?.in(paths).matched;
    /** @param {number} point */
    const xOf = (point) => clamp(((point - left) / length) * width, 0, width);
    /** @type {Box[]} */
    const outlined = [];
    /** @type {number[]} Per level, the last pixel that a sliver took: many tiny frames paint a band, but cheaply. */
    const lastSliver = [];

    for (let row = 0; row < paths.size; row++) {
      const depth = depths[row];
      const y = depth * FRAME_HEIGHT - scrollTop;
      const outside = starts[row] >= left + length || starts[row] + widths[row] <= left;
      if (outside || widths[row] === 0 || y < -FRAME_HEIGHT || y > height) continue;
      const box = { y, left: xOf(starts[row]), right: xOf(starts[row] + widths[row]) };
      const dimmed = matched?.[row] === 0;
      if ((isFlat ? spans[row] : row) === selected && outlined.length < width) outlined.push({ ...box, left: Math.min(box.left, width - 2) });
      if (box.right - box.left >= NARROWEST_FRAME) {
        const figure = text(labels[row]);
        painter.frame(box, xOf(starts[row] + amounts[row]), paths.colour(row), dimmed);
        painter.label(box, paths.name(row), differences[row], figure, { dimmed, needsFigure: /^[▲▼~]/.test(figure) });
      } else if (!dimmed && lastSliver[depth] !== Math.floor(box.left)) {
        lastSliver[depth] = Math.floor(box.left);
        painter.sliver(box, paths.colour(row));
      }
    }
    for (const [row, start, extent, label] of flame.waits) {
      const box = { y: (depths[row] + 1) * FRAME_HEIGHT - scrollTop, left: xOf(start), right: xOf(start + extent) };
      if (box.right - box.left < NARROWEST_FRAME || box.y < -FRAME_HEIGHT || box.y > height) continue;
      const dimmed = matched?.[row] === 0;
      painter.frame(box, box.right, "--steady", dimmed);
      painter.label(box, WAITING, [], text(label), { dimmed });
    }
    for (const box of outlined) painter.outline(box);
  }
}
