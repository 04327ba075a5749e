// Gets the next report from where the page came from. The page stays as it is if that fails.

const FETCH_TIMEOUT_MS = 30_000;
/** What a page that is loaded only to see if it is whole has after its path. */
const PROBE = "?probe";
/** Not every browser tells when a frame fails to load. */
const PROBE_TIMEOUT_MS = 4000;

const isFile = location.protocol === "file:";

/** @type {(version: string) => Promise<PageReport | null>} Null if there is one, but only a reload can show it. */
async function nextReport(version) {
  if (isFile) return probeFile().then(() => null);
  const response = await fetch(location.href, { cache: "no-cache", signal: AbortSignal.timeout(FETCH_TIMEOUT_MS) });
  // The JSON has no `<`. Whatever else was sent, such as a page of error, fails to parse.
  const next = JSON.parse(/id="report"[^>]*>([^<]*)</.exec(await response.text())?.[1] ?? "");
  return next.version === version ? next : null;
}

/** A page may not read its own file, but may frame it. The copy sends no figures, since any file could frame it. */
function probeFile() {
  const frame = element("iframe", { hidden: "", src: location.href.replace(/[?#].*|$/, PROBE) });
  return new Promise((resolve, reject) => {
    onmessage = ({ source }) => source === /** @type {HTMLIFrameElement} */ (frame).contentWindow && resolve(null);
    setTimeout(reject, PROBE_TIMEOUT_MS);
    document.body.append(frame);
  }).finally(() => frame.remove());
}

/** The place is in the address. What was scrolled or had the focus goes along in the history's entry. */
function reloadInPlace() {
  const scrolls = [...document.querySelectorAll("html, main [id]:not(.row)")].map((box) => [box.id, box.scrollLeft, box.scrollTop]);
  history.replaceState({ scrolls, focus: document.activeElement?.closest("[id]:is([tabindex], input, button)")?.id }, "");
  location.reload();
}

/** Puts back what the last reload took along. */
function restoreAfterReload() {
  /** @type {{ scrolls?: [string, number, number][], focus?: string } | null} */
  const kept = history.state;
  if (!kept?.scrolls) return;
  history.replaceState({}, "");
  if (kept.focus) byId(kept.focus)?.focus({ preventScroll: true });
  for (const [id, left, top] of kept.scrolls) (id ? byId(id) : document.documentElement)?.scrollTo(left, top);
}
