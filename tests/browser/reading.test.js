// Finding, reaching and copying what the page has.

import assert from "node:assert/strict";
import { button, headings, isInSight, names, pageTest, press, row, selected, settle } from "./support.js";

for (const width of [390, 1024, 1280, 1440]) {
  pageTest(`has Max, or names it and can show it, at ${width} pixels`, "build", async (page) => {
    if (!(await headings(page)).includes("Max")) await page.getByRole("button", { name: /^Show hidden columns: .*Max/ }).click();
    await button(page, "Max").scrollIntoViewIfNeeded();
    const [max, name, table] = await Promise.all([button(page, "Max"), row(page, "build").locator(".name"), page.getByRole("treegrid")].map((part) => part.boundingBox()));
    assert.ok(max.x + max.width <= table.x + table.width + 1 && name.x > table.x, "the names stay in sight too");
  }, { viewport: { width, height: 900 } });
}

pageTest("explains every column, and Waiting unasked", "build", async (page) => {
  assert.match(await page.locator("#notes").textContent(), /Waiting: between a call's entries/);
  await button(page, "Waiting").hover();
  assert.match(await page.getByRole("tooltip").textContent(), /Time between entries/);
  const titles = (await headings(page)).slice(1);
  await button(page, "What the columns mean").click();
  const explained = (await page.locator("#meanings dt").allTextContents()).flatMap((term) => term.split(", "));
  assert.deepEqual(titles.filter((title) => !explained.includes(title)), []);
});

pageTest("lets the keyboard reach and scroll the details", "build", async (page) => {
  const focused = () => page.evaluate(() => document.activeElement.id);
  for (let tab = 0; tab < 20 && (await focused()) !== "details"; tab++) await press(page, "Tab");
  assert.equal(await focused(), "details");
  await press(page, "Escape");
  assert.equal(await focused(), "table");
  await press(page, "d", "End");
  await page.waitForFunction(() => document.getElementById("details").scrollTop > 50);
  assert.equal(await selected(page), "emit");
}, { viewport: { width: 1280, height: 520 } });

pageTest("brings a tapped row's details into view on a phone, and leads back", "build", async (page) => {
  const title = page.locator("#details h2");
  await row(page, "parse{file=a.ml}").locator(".twisty").click();
  assert.ok(!(await isInSight(title)), "opening a branch stays in the table");
  await row(page, "lex").click();
  assert.ok(await isInSight(title));
  assert.equal(await title.textContent(), "lex");
  await button(page, "↑ Table").click();
  assert.ok(await isInSight(row(page, "lex")));
}, { viewport: { width: 390, height: 600 }, hasTouch: true });

pageTest("finds labels in the flat view, targets, and what was collapsed", "build", async (page) => {
  const search = async (query) => {
    await page.getByRole("searchbox").fill(query);
    return page.locator("#rows .found .name").allTextContents();
  };
  await press(page, "c");
  assert.deepEqual(await search("unify"), ["unify"]);
  await button(page, "Collapse all").click();
  assert.deepEqual(await names(page), ["build"]);
  await page.getByRole("searchbox").press("Enter");
  assert.equal(await selected(page), "unify");
  await button(page, "Collapse all").click();
  assert.deepEqual(await search("lex"), ["lex", "lex"]);

  assert.equal((await search("@browser::prof")).length, 12);
  assert.deepEqual(await search("@elsewhere"), []);
  assert.deepEqual(await search("parse@profiles"), ["parse{file=a.ml}", "parse{file=b.ml}"]);
  await button(page, "Flat").click();
  assert.deepEqual(await names(page), ["parse"]);
  assert.deepEqual(await search("b.ml"), ["parse"]);
  assert.deepEqual(await search("emit@browser"), ["emit"]);
});

/** What a drag from the start of one element to the end of another would put on the clipboard. */
async function copied(page, from, to) {
  const [start, end] = [await from.boundingBox(), await to.boundingBox()];
  await page.evaluate(() => getSelection().removeAllRanges());
  await page.mouse.move(start.x + 1, start.y + start.height / 2);
  await page.mouse.down();
  await page.mouse.move(end.x + end.width - 1, end.y + end.height / 2, { steps: 4 });
  await page.mouse.up();
  await settle(page);
  return page.evaluate(() => {
    const event = new ClipboardEvent("copy", { clipboardData: new DataTransfer(), cancelable: true });
    return document.dispatchEvent(event) ? getSelection().toString() : event.clipboardData.getData("text/plain");
  });
}

pageTest("lets names and figures be marked and copied", "build", async (page) => {
  const line = row(page, "parse{file=b.ml}");
  const [name, time] = [line.locator(".name"), line.locator(".metered > span").first()];
  assert.equal(await copied(page, name, name), "parse{file=b.ml}");
  assert.equal(await copied(page, time, time), "150.0 ms");
  assert.equal(await copied(page, name, time), "parse{file=b.ml}\t150.0 ms");
  assert.equal(await selected(page), "emit");
  await row(page, "check").click();
  assert.equal(await selected(page), "check");
});
