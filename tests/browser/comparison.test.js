// The runs behind these figures are in comparisons.rs.

import assert from "node:assert/strict";
import {
  address, button, figures, frameLabels, headings, isInSight, lines, names, open, pageTest, pixelAt, press, row, section, selected,
  selectedPath,
} from "./support.js";

const cells = (page, name) => row(page, name).getByRole("gridcell").allTextContents();

pageTest("a comparison has a verdict for each row, and opens on the cause", "compared", async (page) => {
  assert.deepEqual(await headings(page), ["Location", "Old", "New", "Difference", "Change", "Verdict"]);
  assert.deepEqual(await cells(page, "query"), ["query", "245.0 ms", "445.0 ms", "+200.0 ms", "+81.6%", "▲ FAILS"]);
  assert.deepEqual(await cells(page, "parse"), ["parse", "145.0 ms", "155.0 ms", "", "~", "~ noise"]);
  assert.equal((await cells(page, "render")).at(-1), "▼ better");
  assert.equal((await cells(page, "log")).at(-1), "▼ removed");
  assert.equal(await selected(page), "query");
  assert.match(await page.locator(".why").textContent(), /^Start here. request\/query got slower/);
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

pageTest("a comparison names its inputs", "slower", async (page) => {
  const { Old, New } = await figures(page.locator("header"));
  assert.deepEqual([Old, New], ["old-service", "new-service"]);
});

for (const name of ["slower", "slower-mean", "slower-p50"]) {
  pageTest(`a comparison starts on the row that waits longer, in sight: ${name}`, name, async (page) => {
    assert.equal(await selectedPath(page), "request/load/db");
    assert.ok(await isInSight(row(page, "db")));
    assert.match(await page.locator(".why").textContent(), /^Start here. request got slower: .* mostly in load\/db/);
  });
}

pageTest("a comparison says which of two means is which", "slower-mean", async (page) => {
  const summary = section(page, "Summary");
  assert.equal(await summary.locator(".caption").textContent(), "Compared: Mean, as the median of each side's runs");
  assert.equal((await figures(summary)).New, "50.00 ms");
  const [heading, , mean] = await lines(section(page, "Latency"));
  assert.deepEqual([heading, mean], [["Over all calls of a side", "Old", "New"], ["Mean", "21.00 ms", "51.00 ms"]]);
});

pageTest("a comparison explains a mark once", "slower", async (page) => {
  assert.equal(await page.locator("#notes li", { hasText: /recursive/i }).count(), 1);
});

pageTest("a flat comparison is sorted, and its verdicts can be sought", "compared-flat", async (page) => {
  assert.equal(await page.locator('#head [aria-sort="descending"]').textContent(), "New");
  assert.deepEqual((await names(page)).slice(0, 3), ["request", "query", "parse"]);
  await page.getByRole("searchbox").fill("removed");
  assert.deepEqual(await names(page), ["log"]);
});

for (const [name, working] of Object.entries({ compared: "cem", "compared-flat": "m", service: "cefms", explained: "cefrms" })) {
  pageTest(`the help lists just the keys that do something: ${name}`, name, async (page) => {
    await press(page, "?");
    const listed = await page.locator("#help dt:visible kbd").allTextContents();
    await press(page, "Escape");
    const shown = () => page.evaluate(() => document.querySelector("main").innerText + [...document.querySelectorAll("[aria-pressed]")].map((button) => button.ariaPressed));
    for (const key of "cerfms") {
      const before = await shown();
      await press(page, key);
      assert.deepEqual([listed.includes(key), (await shown()) !== before], [working.includes(key), working.includes(key)], key);
    }
  });
}
