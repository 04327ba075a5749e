// The reader's place: in the address, across views, and on a page that renews itself.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import {
  address, back, button, figures, flamePoint, frameAt, names, open, pageFile, pageTest, press, row, selected, settle,
} from "./support.js";

/** All that the reader could lose. */
const placeOn = async (page) => ({
  rows: await names(page),
  selected: await selected(page),
  path: await page.locator("#details nav").textContent(),
  zoom: await page.locator("#zoomed").textContent(),
  frames: [await frameAt(page, 0.01, 1), await frameAt(page, 0.99, 1)],
  sort: await page.locator("#head [aria-sort]").allTextContents(),
  search: await page.getByRole("searchbox").inputValue(),
});

/** Leaves `unify` selected and `check` zoomed to, with a sort, one branch opened and one closed. */
async function wander(page) {
  await row(page, "parse{file=a.ml}").locator(".twisty").click();
  await row(page, "check").click();
  await row(page, "codegen").locator(".twisty").click();
  await press(page, "Enter", "l", "l", "l", "l");
  await button(page, "Self").click();
  const place = await placeOn(page);
  assert.deepEqual([place.selected, place.zoom, place.sort], ["unify", "Zoomed to check", ["Self"]]);
  assert.ok(place.rows.includes("lex") && !place.rows.includes("emit"));
  return place;
}

pageTest("the place survives a reload, and travels with the address", "build", async (page) => {
  const wandered = await wander(page);
  await page.getByRole("searchbox").fill("n");
  const place = await placeOn(page);
  const url = await address(page);
  assert.match(url, /#row=build\/check\/infer\/unify&sort=-Self&search=n&zoom=build\/check&open=/);
  await page.reload();
  assert.deepEqual(await placeOn(page), place);
  await open(page, url);
  assert.deepEqual(await placeOn(page), place);
  await press(page, "Escape");
  assert.deepEqual(await placeOn(page), wandered);
});

pageTest("Back undoes a zoom, and a whole turn of the wheel, but no selection", "build", async (page) => {
  const entries = () => page.evaluate(() => history.length);
  const before = await entries();
  await press(page, "k", "k", "Enter", "l", "l", "Enter");
  assert.equal(await page.locator("#zoomed").textContent(), "Zoomed to infer");
  await page.locator("canvas").evaluate((canvas) => {
    const turns = [1, 2, 3].map(() => new WheelEvent("wheel", { deltaY: -40, ctrlKey: true, clientX: 300 }));
    for (const turn of turns) canvas.dispatchEvent(turn);
  });
  assert.match(await address(page), /range=0\.\d+\/0\.\d+/);
  assert.equal(await entries(), before + 3);
  for (const caption of ["Zoomed to infer", "Zoomed to check", "Double-click a frame to zoom"]) {
    await back(page);
    assert.equal(await page.locator("#zoomed").textContent(), caption);
  }
});

pageTest("the place survives the flat view and the recursion switch", "build", async (page) => {
  const place = await wander(page);
  await button(page, "Flat").click();
  await button(page, "Calls").click();
  await button(page, "Tree").click();
  assert.deepEqual(await placeOn(page), place);
  await page.getByRole("switch").uncheck();
  assert.deepEqual(await placeOn(page), place);

  await page.mouse.click(...(await flamePoint(page, 0.1, 4)));
  const inner = await placeOn(page);
  assert.equal(inner.path, "build › check › infer › unify › ");
  await press(page, "r");
  assert.equal((await placeOn(page)).path, "build › check › ");
  await press(page, "r");
  assert.deepEqual(await placeOn(page), inner);
});

pageTest("the theme is remembered", "build", async (page) => {
  await press(page, "t");
  await page.reload();
  assert.equal(await page.locator("html").getAttribute("data-theme"), "dark");
});

pageTest("every row has an address of its own, whatever its name", "hostile", async (page) => {
  await press(page, "e", "Home");
  const urls = new Map();
  for (const _ of await names(page)) {
    urls.set(await address(page), await page.getByRole("treegrid").getAttribute("aria-activedescendant"));
    await press(page, "j");
  }
  assert.equal(new Set(urls.values()).size, 9);
  for (const [url, id] of urls) {
    await open(page, url);
    assert.equal(await page.getByRole("treegrid").getAttribute("aria-activedescendant"), id, url);
  }
});

pageTest("a damaged address stays text, and gives what it can", "build", async (page) => {
  assert.equal(await selected(page), "check");
  assert.equal(await page.locator(".why").textContent(), "The row that the address names is not in this report.");
  assert.ok(await page.getByText("This call is not among those kept.").isVisible());
  await press(page, "Escape");
  assert.equal(await frameAt(page, 0.3, 1), "check");
  await page.evaluate(() => new Promise((resolve) => {
    addEventListener("hashchange", () => resolve());
    location.hash = "search=<img src=x>&__proto__=1";
  }));
  assert.equal(await page.getByRole("searchbox").inputValue(), "<img src=x>");
  assert.equal(await page.locator("img").count(), 0);
}, { fragment: "#row=build/check/<b>&zoom=%E0%A4&range=9/x&sort=constructor&measure=x&open=&refresh=-1&call=99&view" });

/** Serves, on loopback, whichever page `site.name` names. */
async function serve(context, name) {
  const site = { name };
  const server = createServer((_, response) => response.setHeader("content-type", "text/html").end(readFileSync(pageFile(site.name))));
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  context.after(() => server.close().closeAllConnections());
  return Object.assign(site, { url: `http://127.0.0.1:${server.address().port}/timetree` });
}

/** Waits until the page shows this Total, and stops it there. */
async function stopAt(page, total) {
  // In one step, since a slow driver would be overtaken by the next reload.
  await page.waitForFunction((total) => {
    if (!document.getElementById("facts")?.textContent.includes(total)) return false;
    const menu = document.getElementById("refresh");
    menu.value = "0";
    return menu.dispatchEvent(new Event("change"));
  }, total);
  await settle(page);
}

pageTest("a live page renews its figures and keeps the place", "empty", async (page, context) => {
  const site = await serve(context, "empty");
  await open(page, `${site.url}#refresh=1`);
  site.name = "build";
  await stopAt(page, "1.000 s");
  const place = await wander(page);
  await page.setViewportSize({ width: 1700, height: 520 });
  await press(page, "d");
  await page.locator("#details").evaluate((pane) => pane.scrollTo(0, 60));

  site.name = "later";
  await page.getByRole("combobox").selectOption("2");
  await stopAt(page, "6.000 s");
  assert.equal((await figures(page.locator("header"))).Total, "6.000 s");
  assert.deepEqual(await page.evaluate(() => [document.activeElement.id, document.activeElement.scrollTop]), ["details", 60]);
  await page.setViewportSize({ width: 1700, height: 1000 });
  await settle(page);
  assert.deepEqual(await placeOn(page), { ...place, rows: ["start", ...place.rows] });
});

pageTest("a live page keeps a waterfall while its call is kept, and says when it is gone", "empty", async (page, context) => {
  const site = await serve(context, "service");
  await open(page, `${site.url}#row=request`);
  await press(page, "s");
  const slowest = await address(page);
  await press(page, "s", "s", "s", "s");
  const fifth = await address(page);

  site.name = "service-later";
  await open(page, slowest);
  assert.match(await page.locator("#call-caption").textContent(), /^id=7;/);
  assert.match(await page.locator(".kept").first().textContent(), /^id=33;/);
  await open(page, fifth);
  assert.ok(await page.getByText("This call is not among those kept.").isVisible());
  await button(page, "Back to the flame graph").click();
  assert.equal(await frameAt(page, 0.5, 0), "request");
});
