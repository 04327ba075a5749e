// A service's summary, and its latency bands. The timeline is in service.rs.

import assert from "node:assert/strict";
import { address, lines, open, pageTest, row, section, selected, textLines } from "./support.js";

const bands = (page) => section(page, "Latency bands");
const table = (page, position) => lines(bands(page).locator("table").nth(position));
const chosen = (page) => bands(page).locator('[aria-pressed="true"]').textContent();

pageTest("a service opens on the text's summary", "service", async (page) => {
  const summary = textLines("service.folded.txt").find((line) => line.includes(" requests ("));
  assert.equal(await page.locator("#summary").textContent(), summary.trim());
});

pageTest("a program that computes has neither a summary nor bands", "explained", async (page) => {
  assert.ok(await page.locator("#summary").isHidden());
  assert.equal(await bands(page).count(), 0);
});

pageTest("the slow band stands beside the usual calls, and another can be chosen", "service", async (page) => {
  assert.equal(await selected(page), "db");
  assert.deepEqual(await table(page, 0), [["Latency", "Calls"], ["1 ms – 2 ms", "(1 failed) 1"], ["100 ms – 200 ms", "18"], ["500 ms – 1 s", "1"]]);
  assert.deepEqual(await table(page, 1), [
    ["Mean on the critical path", "Usual", "500 ms – 1 s"],
    ["Latency", "100.0 ms", "940.0 ms"],
    ["(waiting)", "32.00 ms", "32.00 ms"],
    ["db", "0 ns", "900.0 ms"],
    ["search", "60.00 ms", "0 ns"],
    ["render", "8.000 ms", "8.000 ms"],
  ]);

  await bands(page).getByRole("button", { name: "100 ms – 200 ms" }).press("Enter");
  assert.deepEqual((await table(page, 1))[1], ["Latency", "100.0 ms", "100.0 ms"]);
  assert.equal(await page.evaluate(() => document.activeElement.textContent), "100 ms – 200 ms");
  await bands(page).getByRole("button", { name: "search" }).click();
  assert.deepEqual([await selected(page), await chosen(page)], ["search", "100 ms – 200 ms"]);

  await open(page, await address(page));
  assert.equal(await chosen(page), "100 ms – 200 ms");
  await row(page, "backup").click();
  assert.equal(await bands(page).count(), 0);
});

pageTest("a band that the profile lacks gives way to the usual choice", "service", async (page) => {
  assert.equal(await chosen(page), "500 ms – 1 s");
}, { fragment: "#row=request&band=7years" });
