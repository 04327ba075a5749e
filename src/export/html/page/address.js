// Keeps the place in the address, and in the browser's history.

/** Browsers refuse to change the address much more often. */
const ADDRESS_PAUSE_MS = 150;

class Address {
  place = placeOf(location.hash);
  /** Back and Forward leave it as it is. */
  refresh = this.place.refresh;
  #isWritten = true;
  #pause = 0;

  /** @param {(isNew: boolean) => void} arrive Called on Back and Forward, and on a link or an edited address, which are new. */
  constructor(arrive) {
    // Every entry of ours has a state, so one without is new.
    this.#write("replaceState", history.state ?? {}, location.hash);
    addEventListener("popstate", ({ state }) => {
      const place = placeOf(location.hash);
      if (!state) this.refresh = place.refresh;
      this.replace(place);
      this.flush();
      arrive(!state);
    });
    // The reader may be on the way to the address bar.
    addEventListener("blur", () => this.flush());
  }

  /** @param {Place} place */
  replace(place) {
    this.place = place;
    this.#isWritten = false;
    if (!this.#pause) this.#writeAndPause();
  }

  /** @param {Place} place Back will return to the one before. */
  push(place) {
    this.flush();
    this.place = place;
    this.#write("pushState");
  }

  flush() {
    if (!this.#isWritten) this.#write("replaceState");
    this.#isWritten = true;
  }

  #writeAndPause() {
    this.#pause = this.#isWritten ? 0 : setTimeout(() => this.#writeAndPause(), ADDRESS_PAUSE_MS);
    this.flush();
  }

  /** @param {"pushState" | "replaceState"} method */
  #write(method, state = {}, fragment = fragmentOf({ ...this.place, refresh: this.refresh })) {
    try {
      history[method](state, "", fragment);
    } catch {
      // A viewer that embeds the page may give it no address. The page works without one.
    }
  }
}
