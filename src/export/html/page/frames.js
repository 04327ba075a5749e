// Paints the flame graph's frames.

/** @typedef {{ left: number, right: number, y: number }} Box In CSS pixels. */

const FRAME_HEIGHT = 21;
const NARROWEST_LABEL = 26;
const LABEL_PADDING = 5;

class FramePainter {
  #context;
  #style = getComputedStyle(document.documentElement);
  /** @type {Record<string, string>} */
  #colours = {};

  /**
   * Clears `canvas`, and gives it a pixel for each of the screen's.
   * @param {HTMLCanvasElement} canvas
   * @param {number} width
   * @param {number} height
   */
  constructor(canvas, width, height) {
    canvas.style.height = `${height}px`;
    canvas.width = Math.round(width * devicePixelRatio);
    canvas.height = Math.round(height * devicePixelRatio);
    this.#context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    this.#context.scale(devicePixelRatio, devicePixelRatio);
    this.#context.font = `12px ${this.#style.getPropertyValue("--sans")}`;
    this.#context.textBaseline = "middle";
  }

  /**
   * Solid up to `solidEnd`, where the row's own amount ends, and pale from there.
   * @type {(box: Box, solidEnd: number, colour: string, dimmed: boolean) => void}
   */
  frame({ left, right, y }, solidEnd, colour, dimmed) {
    const end = right - left > 3 ? right - 1 : right;
    const opacity = dimmed ? 0.2 : 1;
    if (solidEnd < end) this.#fill(left, end, y, colour, 0.4 * opacity);
    this.#fill(left, Math.min(solidEnd, end), y, colour, opacity);
    // A change shows without its colour too, where the frame has no room for a label.
    if (dimmed || end - left < 2) return;
    if (colour.startsWith("--worse")) this.#edge(left, end, y);
    if (colour.startsWith("--better")) this.#edge(left, end, y + FRAME_HEIGHT - 3, [2, 2]);
  }

  /** @type {(box: Box, colour: string) => void} */
  sliver({ left, y }, colour) {
    this.#fill(Math.floor(left), Math.floor(left) + 1, y, colour, 0.7);
  }

  /**
   * With `needsFigure`, it is the name that gives way.
   * @type {(box: Box, name: string, differences: Differences, figure: string, how: { dimmed: boolean, needsFigure?: boolean }) => void}
   */
  label({ left, right, y }, name, differences, figure, { dimmed, needsFigure }) {
    if (right - left < NARROWEST_LABEL) return;
    const room = right - left - 2 * LABEL_PADDING;
    const suffix = needsFigure && this.#measure(figure) + NARROWEST_LABEL * 2 > room ? figure.slice(0, 1) : figure;
    const needed = this.#measure(suffix) + 7;
    /** @param {string} words */
    const fits = (words) => this.#measure(words) <= room - (needsFigure ? needed : 0);
    const shortest = shortened(name, cutsOf(name, differences, fits));
    const shown = fits(shortest) ? shortest : "";
    /** @type {(words: string, offset: number, opacity: number) => void} */
    const write = (words, offset, opacity) => {
      this.#use("--text", dimmed ? 0.4 : opacity);
      this.#context.fillText(words, left + LABEL_PADDING + offset, y + FRAME_HEIGHT / 2);
    };
    write(shown, 0, 1);
    if (needsFigure || this.#measure(shown) + needed <= room) write(suffix, shown ? this.#measure(shown) + 7 : 0, needsFigure ? 1 : 0.72);
  }

  /** @param {Box} box */
  outline({ left, right, y }) {
    this.#use("--text", 1);
    this.#context.lineWidth = 1.5;
    this.#context.setLineDash([]);
    this.#context.beginPath();
    this.#context.roundRect(left + 0.75, y + 0.75, Math.max(0.5, right - left - 2.5), FRAME_HEIGHT - 2.5, 2.5);
    this.#context.stroke();
  }

  /** @type {(left: number, right: number, y: number, dashes?: number[]) => void} */
  #edge(left, right, y, dashes = []) {
    this.#use("--text", 0.45);
    this.#context.lineWidth = 2;
    this.#context.setLineDash(dashes);
    this.#context.beginPath();
    this.#context.moveTo(left, y + 1);
    this.#context.lineTo(right, y + 1);
    this.#context.stroke();
  }

  /** @type {(left: number, right: number, y: number, colour: string, opacity: number) => void} */
  #fill(left, right, y, colour, opacity) {
    this.#use(colour, opacity);
    this.#context.beginPath();
    this.#context.roundRect(left, y, right - left, FRAME_HEIGHT - 1, right - left > 6 ? 3 : 0);
    this.#context.fill();
  }

  /** @type {(colour: string, opacity: number) => void} */
  #use(colour, opacity) {
    this.#context.globalAlpha = opacity;
    this.#context.strokeStyle = this.#context.fillStyle = this.#colours[colour] ??= this.#style.getPropertyValue(colour);
  }

  /** @param {string} words */
  #measure(words) {
    return this.#context.measureText(words).width;
  }
}
