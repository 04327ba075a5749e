// Keeps the place in the address, and in the browser's history.

/** Browsers refuse to change the address much more often. */
const ADDRESS_PAUSE_MS = 150;

class Address {
  /** @type {Place | null} */
  #unwritten = null;
  #pause = 0;

  /** @param {(place: Place) => void} arrive Called on Back, Forward, a link or an edited address. */
  constructor(arrive) {
    addEventListener("popstate", () => {
      this.#unwritten = null;
      arrive(this.place);
    });
    // The reader may be on the way to the address bar.
    addEventListener("blur", () => this.flush());
  }

  get place() {
    return placeOf(location.hash);
  }

  /** @param {Place} place */
  replace(place) {
    this.#unwritten = place;
    if (!this.#pause) this.#writeAndPause();
  }

  /** @param {Place} place Back will return to the one before. */
  push(place) {
    this.flush();
    this.#write("pushState", place);
  }

  flush() {
    if (this.#unwritten) this.#write("replaceState", this.#unwritten);
    this.#unwritten = null;
  }

  #writeAndPause() {
    this.#pause = this.#unwritten ? setTimeout(() => this.#writeAndPause(), ADDRESS_PAUSE_MS) : 0;
    this.flush();
  }

  /** @type {(method: "pushState" | "replaceState", place: Place) => void} */
  #write(method, place) {
    try {
      history[method](null, "", fragmentOf(place));
    } catch {
      // A viewer that embeds the page may give it no address. The page works without one.
    }
  }
}
