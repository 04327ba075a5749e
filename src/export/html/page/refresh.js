// Reloads a page that a server or a periodic report keeps renewing. The place is in the address;
// what was scrolled or had the focus goes along in the history's entry.

const REFRESH_CHOICES = [0, 2, 5, 30];
/** A reload waits until the reader has been still for this long. */
const STILL_MS = 1000;

class Refresh {
  #menu = inputById("refresh");
  #seconds = -1;
  #timer = 0;
  #lastInput = -Infinity;
  #beforeReload;

  /**
   * @param {(seconds: number) => void} choose
   * @param {() => void} beforeReload
   */
  constructor(choose, beforeReload = () => {}) {
    this.#beforeReload = beforeReload;
    this.#menu.addEventListener("change", () => choose(Number(this.#menu.value)));
    /** @param {Event} event */
    const note = (event) => (this.#lastInput = event.timeStamp);
    for (const type of ["keydown", "pointerdown", "pointermove", "touchmove", "wheel"]) addEventListener(type, note, { passive: true });
  }

  /** @param {number} seconds */
  every(seconds) {
    if (seconds === this.#seconds) return;
    this.#seconds = seconds;
    const choices = [...new Set([...REFRESH_CHOICES, seconds])].sort((a, b) => a - b);
    fill(this.#menu, choices.map((value) => element("option", { value }, value ? `Refresh: ${value} s` : "Refresh: off")));
    this.#menu.value = `${seconds}`;
    clearTimeout(this.#timer);
    if (seconds > 0) this.#timer = setTimeout(() => this.#reload(), seconds * 1000);
  }

  #reload() {
    // `:is` forgives a browser that doesn't know `:open`.
    const isBusy = performance.now() - this.#lastInput < STILL_MS || hasMarkedText()
      || document.querySelector(":is(dialog[open], body:active, select:open)");
    if (isBusy || document.hidden) {
      if (hasMarkedText()) this.#menu.querySelector(":checked")?.replaceChildren("Refresh: held");
      this.#timer = setTimeout(() => this.#reload(), STILL_MS / 4);
      return;
    }
    this.#beforeReload();
    const scrolls = [...document.querySelectorAll("html, main [id]:not(.row)")].map((box) => [box.id, box.scrollLeft, box.scrollTop]);
    history.replaceState({ scrolls, focus: document.activeElement?.closest("[id]:is([tabindex], input, button)")?.id }, "");
    location.reload();
  }

  /** Puts back what the last reload took along. */
  restore() {
    /** @type {{ scrolls: [string, number, number][], focus?: string } | null} */
    const kept = history.state;
    if (!kept?.scrolls) return;
    history.replaceState(null, "");
    if (kept.focus) byId(kept.focus)?.focus({ preventScroll: true });
    for (const [id, left, top] of kept.scrolls) (id ? byId(id) : document.documentElement)?.scrollTo(left, top);
  }
}
