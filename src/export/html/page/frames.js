// Paints the flame graph's frames. A box is `{ left, right, y }` in CSS pixels.

const FRAME_HEIGHT = 21;
const NARROWEST_LABEL = 26;
const LABEL_PADDING = 5;

class FramePainter {
  #context;
  #style = getComputedStyle(document.documentElement);
  #colours = {};

  /** Clears `canvas`, and gives it a pixel for each of the screen's. */
  constructor(canvas, width, height) {
    canvas.style.height = `${height}px`;
    canvas.width = Math.round(width * devicePixelRatio);
    canvas.height = Math.round(height * devicePixelRatio);
    this.#context = canvas.getContext("2d");
    this.#context.scale(devicePixelRatio, devicePixelRatio);
    this.#context.font = `12px ${this.#style.getPropertyValue("--sans")}`;
    this.#context.textBaseline = "middle";
  }

  /** Solid up to `solidEnd`, where the row's own Time ends, and pale from there. */
  frame({ left, right, y }, solidEnd, colour, dimmed) {
    const end = right - left > 3 ? right - 1 : right;
    const opacity = dimmed ? 0.2 : 1;
    if (solidEnd < end) this.#fill(left, end, y, colour, 0.4 * opacity);
    this.#fill(left, Math.min(solidEnd, end), y, colour, opacity);
  }

  sliver({ left, y }, colour) {
    this.#fill(Math.floor(left), Math.floor(left) + 1, y, colour, 0.7);
  }

  label({ left, right, y }, name, differences, time, dimmed) {
    if (right - left < NARROWEST_LABEL) return;
    const room = right - left - 2 * LABEL_PADDING;
    const shown = shortenedName(name, differences, (words) => this.#measure(words) <= room);
    const timeOffset = this.#measure(shown) + 7;
    const write = (words, offset, opacity) => {
      this.#use("--text", dimmed ? 0.4 : opacity);
      this.#context.fillText(words, left + LABEL_PADDING + offset, y + FRAME_HEIGHT / 2);
    };
    write(shown, 0, 1);
    if (timeOffset + this.#measure(time) <= room) write(time, timeOffset, 0.72);
  }

  outline({ left, right, y }) {
    this.#use("--text", 1);
    this.#context.strokeStyle = this.#context.fillStyle;
    this.#context.lineWidth = 1.5;
    this.#context.beginPath();
    this.#context.roundRect(left + 0.75, y + 0.75, Math.max(0.5, right - left - 2.5), FRAME_HEIGHT - 2.5, 2.5);
    this.#context.stroke();
  }

  #fill(left, right, y, colour, opacity) {
    this.#use(colour, opacity);
    this.#context.beginPath();
    this.#context.roundRect(left, y, right - left, FRAME_HEIGHT - 1, right - left > 6 ? 3 : 0);
    this.#context.fill();
  }

  #use(colour, opacity) {
    this.#context.globalAlpha = opacity;
    this.#context.fillStyle = this.#colours[colour] ??= this.#style.getPropertyValue(colour);
  }

  #measure(words) {
    return this.#context.measureText(words).width;
  }
}
