// Light or dark: as the system has it, until the reader switches. The choice is the reader's and no
// part of the place, so it stays out of the address. This script stands alone in the page's head, so
// that a dark page is never painted light.

const THEME_KEY = "timetree-theme";
const prefersDark = matchMedia("(prefers-color-scheme: dark)");

/** @type {<T>(use: (storage: Storage) => T) => T | null} A sandbox or a setting may forbid storage. */
function withStorage(use) {
  try {
    return use(localStorage);
  } catch {
    return null;
  }
}

/** @param {boolean} isDark */
function setTheme(isDark) {
  document.documentElement.dataset.theme = isDark ? "dark" : "light";
  document.dispatchEvent(new Event("themechange"));
}

/** Switching back to the system's theme follows the system again. */
function switchTheme() {
  const isDark = document.documentElement.dataset.theme !== "dark";
  withStorage((storage) => (isDark === prefersDark.matches ? storage.removeItem(THEME_KEY) : storage.setItem(THEME_KEY, isDark ? "dark" : "light")));
  setTheme(isDark);
}

function applyTheme() {
  const chosen = withStorage((storage) => storage.getItem(THEME_KEY));
  setTheme(chosen ? chosen === "dark" : prefersDark.matches);
}

prefersDark.addEventListener("change", applyTheme);
applyTheme();
