// The runs behind these figures are in comparisons.rs.

import assert from "node:assert/strict";
import { address, button, frameLabels, headings, lines, open, pageTest, pixelAt, row, section, selected } from "./support.js";

const cells = (page, name) => row(page, name).getByRole("gridcell").allTextContents();

pageTest("a comparison has a verdict for each row, and opens on the cause", "compared", async (page) => {
  assert.deepEqual(await headings(page), ["Location", "Old", "New", "Difference", "Change", "Verdict"]);
  assert.deepEqual(await cells(page, "query"), ["query", "245.0 ms", "445.0 ms", "+200.0 ms", "+81.6%", "▲ FAILS"]);
  assert.deepEqual(await cells(page, "parse"), ["parse", "145.0 ms", "155.0 ms", "", "~", "~ noise"]);
  assert.equal((await cells(page, "render")).at(-1), "▼ better");
  assert.equal((await cells(page, "log")).at(-1), "▼ removed");
  assert.equal(await selected(page), "query");
  assert.match(await page.locator(".why").textContent(), /Of the rows that fail, its Self changed the most/);
  assert.match(await page.locator("#advice li").first().textContent(), /^request\/query got slower/);
  assert.match(await page.locator("#advice h2").nth(1).textContent(), /^Failed: /);

  await page.getByRole("link", { name: /^request\/render/ }).click();
  await button(page, "Change").click();
  await open(page, await address(page));
  assert.equal(await selected(page), "render");
});

// Of the 930 ms across: parse to 155, query to 600, render to 820.
pageTest("a comparison's frames show their change by colour and by sign", "compared", async (page) => {
  const tint = async (fraction) => {
    const [red, , blue] = await pixelAt(page, fraction, 1);
    return Math.abs(red - blue) < 16 ? "grey" : red > blue ? "amber" : "blue";
  };
  assert.deepEqual([await tint(0.14), await tint(0.6), await tint(0.85)], ["grey", "amber", "blue"]);
  const labels = await frameLabels(page);
  assert.deepEqual(labels.slice(2, 8), ["parse", "~", "query", "▲ +81.6%", "render", "▼ -45.5%"]);
  assert.ok(labels.includes("log") && labels.includes("retry"));
  await button(page.locator("#measures"), "New").click();
  assert.ok(!(await frameLabels(page)).includes("log"));
});

pageTest("a comparison lays a row's histograms over each other", "compared", async (page) => {
  const chart = section(page, "Latency and entry time");
  assert.deepEqual((await lines(chart)).filter(([name]) => /Min|Max/.test(name)), [
    ["Min", "20.00 ms", "40.00 ms"], ["Max", "29.00 ms", "49.00 ms"],
  ]);
  const [lastOld, firstNew] = [await chart.locator(".bin.old").last().boundingBox(), await chart.locator(".bin:not(.old)").first().boundingBox()];
  assert.ok(lastOld.x < firstNew.x && lastOld.y === firstNew.y, "both stand on one axis");
  await row(page, "retry").click();
  assert.deepEqual(await chart.locator(".key").allTextContents(), ["Old: no calls", "New: 100 calls"]);
});

pageTest("a comparison without a change says so, also on a phone", "unchanged", async (page) => {
  assert.match(await page.locator(".why").textContent(), /No change stands out/);
  assert.match(await page.locator("#notes").textContent(), /Too few runs to judge noise/);
  assert.deepEqual(await headings(page), ["Location", "Change", "Verdict"]);
}, { viewport: { width: 390, height: 800 } });
