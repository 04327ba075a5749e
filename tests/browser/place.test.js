// The reader's place: in the address, and across views.

import assert from "node:assert/strict";
import {
  address, back, button, flamePoint, frameAt, isInSight, names, open, pageTest, placeOn, press, row, selected, selectedPath, settle, wander,
} from "./support.js";

pageTest("the place survives a reload, and travels with the address", "build", async (page) => {
  const wandered = await wander(page);
  await page.getByRole("searchbox").fill("n");
  const place = await placeOn(page);
  const url = await address(page);
  assert.match(url, /#row=build\/check\/infer\/unify&sort=-Self&search=n&measure=time&zoom=build\/check&open=/);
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
  await press(page, "k", "k", "k", "k", "Enter", "l", "Enter");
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
  assert.deepEqual(await placeOn(page), { ...place, rows: [...place.rows, "infer"] });

  await page.mouse.click(...(await flamePoint(page, 0.1, 4)));
  const inner = await placeOn(page);
  assert.equal(inner.path, "build › check › infer › unify › ");
  await press(page, "r");
  assert.equal((await placeOn(page)).path, "build › check › ");
  await press(page, "r");
  assert.deepEqual(await placeOn(page), inner);
});

pageTest("unfolding recursion selects the row that was lifted, and no namesake", "nested", async (page) => {
  const rows = { "eval/load": "eval/call/eval/load", "eval/import/load": "eval/import/load", "eval/call/print": "eval/call/eval/call/print" };
  for (const [folded, unfolded] of Object.entries(rows)) {
    await open(page, `${page.url().split("#")[0]}#row=${folded}`);
    await press(page, "r");
    assert.equal(await selectedPath(page), unfolded);
    await press(page, "k", "j", "r");
    assert.equal(await selectedPath(page), folded);
  }
});

pageTest("on a phone, a link scrolls to its row or its waterfall", "waits", async (page) => {
  assert.ok(await isInSight(row(page, "save")), "an address that is opened");
  await press(page, "s");
  const withCall = await address(page);

  await open(page, withCall.split("#")[0]);
  assert.equal(await page.evaluate(() => scrollY), 0);
  await page.getByRole("link", { name: /fetch takes/ }).click();
  await settle(page);
  assert.ok(await isInSight(row(page, "fetch")), "a finding");

  await page.evaluate(() => scrollTo(0, 0));
  await page.evaluate(() => (location.hash = "row=job/step{step=9}"));
  await settle(page);
  assert.ok(await isInSight(row(page, "step{step=9}")), "an address that is edited");

  await open(page, withCall);
  assert.ok(await isInSight(page.locator("#call-keys")));
}, { fragment: "#row=job/save", viewport: { width: 390, height: 480 }, hasTouch: true });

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
