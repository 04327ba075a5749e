// Decides when to renew a page that a server or a periodic report keeps rewriting.

const REFRESH_CHOICES = [0, 2, 5, 30];
/** A renewal waits until the reader has been still for this long. */
const STILL_MS = 1000;
/** What a reader rests the pointer on to read it, or to click it. */
const POINTED_AT = "main :is(a, button, .row, .step, [title]):hover, #tooltip:not([hidden])";

class Refresh {
  #menu = inputById("refresh");
  #fetch;
  #seconds = -1;
  /** Counts the changes of interval. Each ends the rounds that were going on. */
  #turn = 0;
  #lastInput = -Infinity;
  /** A finger leaves `:hover` behind. */
  #isTouched = false;
  #shownAt = new Date();

  /**
   * @param {(seconds: number) => void} choose
   * @param {() => Promise<() => void>} fetch Gets the next report, and returns what shows it.
   */
  constructor(choose, fetch) {
    this.#fetch = fetch;
    this.#menu.addEventListener("change", () => choose(Number(this.#menu.value)));
    /** @param {Event} event */
    const note = (event) => {
      this.#lastInput = event.timeStamp;
      if (event instanceof PointerEvent) this.#isTouched = event.pointerType === "touch";
    };
    for (const type of ["keydown", "pointerdown", "pointermove", "touchmove", "wheel"]) addEventListener(type, note, { passive: true });
  }

  /** @param {number} seconds */
  async every(seconds) {
    if (seconds === this.#seconds) return;
    this.#seconds = seconds;
    const turn = ++this.#turn;
    const choices = [...new Set([...REFRESH_CHOICES, seconds])].sort((a, b) => a - b);
    fill(this.#menu, choices.map((value) => element("option", { value }, value ? `Refresh: ${value} s` : "Refresh: off")));
    this.#menu.value = `${seconds}`;
    while (seconds > 0 && (await this.#waitForReader(turn, seconds * 1000))) {
      const show = await this.#fetch().catch(() => null);
      if (!(await this.#waitForReader(turn, 0))) return;
      byId("stale").textContent = show ? "" : `Refresh failed. These figures were loaded at ${this.#shownAt.toLocaleTimeString()}.`;
      if (show) this.#shownAt = new Date();
      show?.();
    }
  }

  /** @type {(turn: number, least: number) => Promise<boolean>} Whether it is still this turn. */
  async #waitForReader(turn, least) {
    for (let pause = least; ; pause = STILL_MS / 4) {
      await new Promise((resolve) => setTimeout(resolve, pause));
      if (turn !== this.#turn) return false;
      const isHeld = hasMarkedText() || (!this.#isTouched && document.querySelector(POINTED_AT));
      const [option, label] = [this.#menu.querySelector(":checked"), isHeld ? "Refresh: held" : `Refresh: ${this.#seconds} s`];
      if (option && option.textContent !== label) option.textContent = label;
      // `:is` forgives a browser that doesn't know `:open`.
      const isBusy = performance.now() - this.#lastInput < STILL_MS || document.querySelector(":is(dialog[open], body:active, select:open)");
      if (!isHeld && !isBusy && !document.hidden) return true;
    }
  }
}
