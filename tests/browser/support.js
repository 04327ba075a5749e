// Opens the pages that main.rs wrote, and reads them as a user would.

import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import path from "node:path";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";
import { chromium, firefox } from "playwright-core";

const directory = process.env.TIMETREE_PAGES;
assert.ok(directory, "these tests are started by main.rs: run .ci/browser");

const program = process.env.TIMETREE_BROWSER ?? "chromium-headless-shell";
const executablePath = process.env.PATH.split(path.delimiter)
  .map((entry) => path.join(entry, program))
  .find(existsSync);
assert.ok(executablePath, `${program} is not on PATH: run .ci/browser`);

export const isFirefox = program.startsWith("firefox");
const browser = isFirefox
  ? await firefox.launch({ executablePath, channel: "moz-firefox" })
  : await chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic", "--disable-background-networking"] });
after(() => browser.close());

export const pageFile = (name) => path.join(directory, `${name}.html`);

/** `examples/axum`, as main.rs has built it. */
export const serverProgram = path.join(directory, "../../services/debug/shop");

/**
 * A test on the page `name`. It also fails on any script error, on a request for anything but the
 * page, and on a console message that is not `expected`.
 */
export function pageTest(title, name, body, { fragment = "", expected = /$^/, skip = false, ...options } = {}) {
  test(title, { skip }, async (context) => {
    const page = await browser.newPage({ viewport: { width: 1700, height: 1000 }, ...options });
    const disturbances = [];
    const isForPage = (request) => request.isNavigationRequest() || ["data:,", page.url().split("#")[0]].includes(request.url().split("#")[0]);
    page.on("console", (message) => expected.test(message.text()) || disturbances.push(`console: ${message.text()}`));
    page.on("pageerror", (error) => disturbances.push(`error: ${error.stack}`));
    page.on("request", (request) => isForPage(request) || disturbances.push(`request: ${request.url()}`));
    try {
      await open(page, pathToFileURL(pageFile(name)).href + fragment);
      await body(page, context);
      await settle(page);
    } finally {
      await page.close();
      assert.deepEqual(disturbances, []);
    }
  });
}

/** Loads `url` afresh, also where only its fragment is new. */
export async function open(page, url) {
  await page.goto("about:blank");
  await page.goto(url);
  await settle(page);
}

/** The address, once the page has caught up with writing it. */
export const address = (page) =>
  page.evaluate(() => new Promise((resolve) => setTimeout(() => resolve(location.href), 200)));

export async function back(page) {
  await page.evaluate(() => new Promise((resolve) => {
    addEventListener("popstate", () => resolve(), { once: true });
    history.back();
  }));
}

/** Whether the start of `locator`'s element can be seen: within the window, and neither cut off nor covered. */
export const isInSight = (locator) =>
  locator.evaluate((box) => {
    const { left, top, height } = box.getBoundingClientRect();
    return box.contains(document.elementFromPoint(left + 20, top + Math.min(height - 2, 20)));
  });

/** Waits until whatever follows from a scroll or a resize has been drawn. */
export const settle = (page) =>
  page.evaluate(async () => {
    for (let frame = 0; frame < 3; frame++) await new Promise(requestAnimationFrame);
  });

export async function press(page, ...keys) {
  for (const key of keys) await page.keyboard.press(key);
}

export const names = (page) => page.locator("#rows .row:not(.subline) .name").allTextContents();
export const headings = (page) => page.getByRole("treegrid").getByRole("columnheader").allTextContents();
export const row = (page, name) => page.locator("#rows .row", { has: page.getByText(name, { exact: true }) }).first();
export const section = (page, name) => page.locator("#details").getByRole("region", { name, exact: true });
export const button = (page, name) => page.getByRole("button", { name, exact: true });

/** The selected row's name, on which the table and the details must agree. */
export async function selected(page) {
  const name = await page.locator('#rows [aria-selected="true"] .name').textContent();
  assert.equal(await page.locator("#details h2 .name").textContent(), name);
  return name;
}

/** The selected row with its ancestors, as in `build/check`. */
export const selectedPath = async (page) => (await page.locator("#details nav").textContent()).replaceAll(" › ", "/") + (await selected(page));

export const focused = (page) => page.evaluate(() => document.activeElement.id);

/** The terms and values within `scope`, as an object. */
export const figures = (scope) =>
  scope.locator("dl > div").evaluateAll((pairs) => Object.fromEntries(pairs.map((pair) => [...pair.children].map((part) => part.textContent))));

/** The cells of each line of the small tables within `scope`. */
export const lines = (scope) =>
  scope.locator("tr").evaluateAll((rows) => rows.map((line) => [...line.cells].map((cell) => cell.textContent)));

/** All that the reader could lose. */
export const placeOn = async (page) => ({
  rows: await names(page),
  selected: await selected(page),
  path: await page.locator("#details nav").textContent(),
  zoom: await page.locator("#zoomed").textContent(),
  frames: [await frameAt(page, 0.01, 1), await frameAt(page, 0.99, 1)],
  sort: await page.locator("#head [aria-sort]").allTextContents(),
  search: await page.getByRole("searchbox").inputValue(),
});

/** On the page `build`: leaves `unify` selected and `check` zoomed to, with a sort and a closed branch. */
export async function wander(page) {
  await row(page, "check").click();
  await row(page, "codegen").locator(".twisty").click();
  await press(page, "Enter", "l", "l");
  await button(page, "Self").click();
  const place = await placeOn(page);
  assert.deepEqual([place.selected, place.zoom, place.sort], ["unify", "Zoomed to check", ["Self"]]);
  assert.ok(place.rows.includes("lex") && !place.rows.includes("emit"));
  return place;
}

/** Marks text by a drag from the start of one element to the end of another. */
export async function mark(page, from, to = from) {
  const [start, end] = [await from.boundingBox(), await to.boundingBox()];
  await page.evaluate(() => getSelection().removeAllRanges());
  await page.mouse.move(start.x + 1, start.y + start.height / 2);
  await page.mouse.down();
  await page.mouse.move(end.x + end.width - 1, end.y + end.height / 2, { steps: 4 });
  await page.mouse.up();
  await settle(page);
}

/** The point in the flame graph at a fraction of its width, on a level from 0. */
export async function flamePoint(page, fraction, level) {
  const box = await page.locator("canvas").boundingBox();
  return [box.x + fraction * box.width, box.y + (level + 0.5) * 21];
}

/** The name of the frame there by its tooltip, or null. */
export async function frameAt(page, fraction, level) {
  await page.mouse.move(...(await flamePoint(page, fraction, level)));
  const tooltip = page.getByRole("tooltip");
  return (await tooltip.isVisible()) ? tooltip.locator("b").textContent() : null;
}

/** What is painted there, above the label: red, green, blue and opacity. */
export const pixelAt = (page, fraction, level) =>
  page.locator("canvas").evaluate(
    async (canvas, [fraction, level]) => {
      const copy = new OffscreenCanvas(1, 1).getContext("2d");
      copy.drawImage(canvas, -Math.round(fraction * canvas.width), -(level * 21 + 3));
      return [...copy.getImageData(0, 0, 1, 1).data];
    },
    [fraction, level],
  );

/** For each name within `scope`, the characters that no box cuts off. */
export const visibleNames = (scope) =>
  scope.locator(".fitted").evaluateAll((labels) =>
    labels.map((label) => {
      const texts = document.createTreeWalker(label, NodeFilter.SHOW_TEXT);
      const range = new Range();
      let visible = "";
      for (let node; (node = texts.nextNode()); ) {
        const boxes = [label, label.parentElement];
        const edge = Math.min(...boxes.map((box) => box.getBoundingClientRect().right));
        for (let at = 0; at < node.length; at++) {
          range.setStart(node, at);
          range.setEnd(node, at + 1);
          const { right, width } = range.getBoundingClientRect();
          if (width > 0 && right <= edge + 1) visible += node.data[at];
        }
      }
      return visible;
    }),
  );

/** The labels that the flame graph paints when it is next drawn. */
export const frameLabels = (page) =>
  page.locator("canvas").evaluate((canvas) => {
    const labels = [];
    const context = canvas.getContext("2d");
    context.fillText = (words) => labels.push(words);
    document.dispatchEvent(new Event("themechange"));
    delete context.fillText;
    return labels;
  });

const ONLY_IN_DETAILS = ["Latency", "Allocs", "Net", "Peak"];

/** The lines of a text report that main.rs wrote. */
export const textLines = (file) => readFileSync(path.join(directory, file), "utf8").split("\n");

/** The cells of those `lines` that belong to a table. */
export const textCells = (lines) => lines.filter((line) => line.endsWith("|")).map((line) => line.split("|").slice(0, -1));

/** Asserts that the table has the rows, indentation, marks and figures of the text table `file`. */
export async function assertSameAsText(page, file) {
  const [head, ...body] = textCells(textLines(file));
  const expected = body.map(([name, ...cells]) => [(file.endsWith(".flat.txt") ? name.slice(5) : name).trimEnd(), ...cells.map((cell) => cell.trim())]);
  const shown = await page.locator("#rows .row").evaluateAll((rows) =>
    rows.map((line) => {
      const words = [...line.querySelectorAll(".name, .mark")].map((part) => part.textContent);
      const cells = [...line.children].slice(1).map((cell) => cell.textContent);
      return ["    ".repeat(line.ariaLevel - 1) + words.join(" "), ...cells];
    }),
  );
  const titles = head.map((title) => title.trim());
  const inTable = (_, index) => !ONLY_IN_DETAILS.includes(titles[index]);
  assert.deepEqual((await headings(page)).slice(1), titles.filter(inTable).slice(1));
  assert.deepEqual(shown, expected.map((cells) => cells.filter(inTable)));
}
