// Findings, the flame graph by latency, and waterfalls. The timeline is in service.rs.

import assert from "node:assert/strict";
import {
  address, back, button, figures, flamePoint, frameAt, frameLabels, headings, isInSight, lines, open, pageTest,
  press, row, section, selected, textCells, textLines,
} from "./support.js";

const measure = (page) => page.locator('#measures [aria-pressed="true"]').textContent();
const caption = (page) => page.locator("#call-caption").textContent();
const step = (page, name) => page.locator(".step", { has: page.getByText(name, { exact: true }) }).first();

/** Where the bars of a `kind` lie in a step, in percent of its track. */
const bars = (page, name, kind) =>
  step(page, name).locator(kind).evaluateAll((all) => all.map((bar) =>
    [bar.offsetLeft, bar.offsetLeft + bar.offsetWidth].map((at) => Math.round((100 * at) / bar.parentElement.offsetWidth))));

pageTest("opens on the text's findings, which lead to their rows and calls", "service", async (page) => {
  const text = textLines("service.folded.txt");
  const findings = text.slice(text.indexOf("Where to look") + 1).filter(Boolean);
  const links = page.locator("#advice > div", { hasText: "Where to look" }).getByRole("link");
  assert.deepEqual(await links.allTextContents(), findings);
  assert.equal(await selected(page), "db");
  assert.equal(await page.locator(".why").textContent(), `Start here. ${findings[0]}`);
  await links.filter({ hasText: "search takes" }).click();

  const outlier = links.filter({ hasText: "The slowest request" });
  await outlier.click();
  assert.deepEqual([await selected(page), await caption(page)], ["db", "id=7; at 501.0 ms on worker #1"]);
  assert.deepEqual(await page.locator(".step.unusual.selected .caller").allTextContents(), ["db"]);
  await back(page);
  assert.equal(await selected(page), "search");
  assert.ok(await page.locator("#call-pane").isHidden());

  await open(page, await outlier.evaluate((link) => link.href));
  assert.deepEqual([await selected(page), await caption(page)], ["db", "id=7; at 501.0 ms on worker #1"]);
});

// Of the requests' 2,741 ms: db to 901, search to 1,981, render to 2,133, and then their own waiting.
// The backup's 1,000 ms follow.
pageTest("draws an async service by its latency, and by Time on request", "service", async (page) => {
  assert.equal(await measure(page), "Latency");
  const frames = [];
  for (const fraction of [0.23, 0.25, 0.52, 0.54, 0.58]) frames.push(await frameAt(page, fraction, 1));
  assert.deepEqual(frames, ["db", "search", "search", "render", "(waiting)"]);
  assert.equal(await page.getByRole("tooltip").locator("p").textContent(), "request waits for 22.2% of its latency in no child span.");
  assert.deepEqual((await frameLabels(page)).slice(2, 6), ["db", "32.9%", "search", "39.4%"]);
  await page.mouse.click(...(await flamePoint(page, 0.66, 1)));
  assert.equal(await selected(page), "request");

  await press(page, "m");
  await open(page, await address(page));
  assert.deepEqual([await measure(page), await frameAt(page, 0.5, 1)], ["Time", "render"]);
  await row(page, "db").click();
  assert.equal(await page.locator("#zoomed").textContent(), "The selected row has no part in this measure");
});

// `emit` ran for 600 ms on two threads, of which `codegen` waited for 100.
pageTest("gives parallel work no more of the latency than was waited for", "explained", async (page) => {
  await row(page, "build").click();
  await press(page, "Enter");
  assert.deepEqual([await frameAt(page, 0.82, 1), await frameAt(page, 0.85, 2), await frameAt(page, 0.99, 2)], ["check", "emit", "emit"]);
});

pageTest("has no latency to offer where none was recorded", "build", async (page) => {
  assert.deepEqual(await page.locator("#measures button").allTextContents(), ["Time", "Bytes"]);
  await press(page, "s");
  assert.ok(await page.locator("#call-pane").isHidden());
  assert.equal(await section(page, "Slowest calls").count(), 0);
});

pageTest("has the waterfalls of view=slowest", "service", async (page) => {
  const text = textLines("service.slowest.txt");
  const [titles, ...expected] = textCells(text).map(([name, ...cells]) => [name.trimEnd(), ...cells.slice(0, -1).map((cell) => cell.trim())]);
  const [captions, shown] = [[], []];
  for (const call of await section(page, "Slowest calls").getByRole("button").all()) {
    await call.click();
    captions.push(`${captions.length + 1}. ${await caption(page)}`);
    const [head, ...steps] = await page.locator(".step").evaluateAll((all) => all.map((line) => [
      "    ".repeat(line.firstChild.style.getPropertyValue("--depth")) + line.firstChild.textContent,
      ...[...line.querySelectorAll(".figure")].map((cell) => cell.textContent),
    ]));
    assert.deepEqual(head, titles);
    shown.push(...steps);
  }
  assert.deepEqual(captions, text.filter((line) => /^\d\. /.test(line)));
  assert.equal(captions.length, 5);
  assert.deepEqual(shown, expected);
}, { fragment: "#row=request" });

pageTest("marks a waterfall's critical path, and works by keyboard", "service", async (page) => {
  await press(page, "s", "s");
  assert.match(await page.locator('.kept[aria-pressed="true"]').textContent(), /^id=1;/);
  assert.deepEqual([await bars(page, "db", ".extent"), await bars(page, "db", ".critical")], [[[0, 20]], []]);
  assert.deepEqual(await bars(page, "search", ".critical"), [[0, 60]]);
  assert.deepEqual(await bars(page, "(waiting)", ".critical"), [[68, 100]]);
  assert.deepEqual(await bars(page, "render", ".critical"), [[60, 68]]);

  await step(page, "search").getByRole("button").press("Enter");
  assert.equal(await selected(page), "search");
  await open(page, await address(page));
  assert.match(await caption(page), /^id=1;/);
  await press(page, "Escape");
  assert.equal(await frameAt(page, 0.5, 0), "request");
}, { fragment: "#row=request" });

pageTest("sets cancelled calls apart, in the table, the details and the waterfall", "cancelled", async (page) => {
  await page.locator("#rows").getByText("(cancelled)").first().click();
  assert.equal(await selected(page), "request");
  assert.equal((await figures(section(page, "Summary"))).Cancelled, "2");
  assert.deepEqual((await lines(section(page, "How calls ended"))).slice(1), [
    ["(failed)", "1", "1.000 ms", "1.000 ms"],
    ["(cancelled)", "2", "200.0 ms", "200.0 ms"],
  ]);
  assert.equal((await lines(section(page, "Slowest calls")))[1][1], "(cancelled) 200.0 ms");
  await press(page, "s");
  const names = await page.locator(".step").evaluateAll((all) => all.map((line) => line.firstChild.textContent));
  assert.deepEqual(names.slice(1), ["request (cancelled)", "query ×3", "query (cancelled)"]);
});

pageTest("tells how a row's calls ended, and lists a span's slowest over all paths", "service", async (page) => {
  await page.locator("#rows").getByText("(failed)").click();
  assert.equal(await selected(page), "request");
  assert.equal((await figures(section(page, "Summary"))).Errors, "1");
  assert.deepEqual(await figures(section(page, "Critical path")), { Critical: "N/A", "Own latency": "608.0 ms", "Own waiting": "608.0 ms" });
  assert.deepEqual((await lines(section(page, "How calls ended"))).slice(1), [
    ["(failed)", "1", "1.000 ms", "1.000 ms"],
    ["(status=200)", "19", "100.0 ms", "940.0 ms"],
    ["(status=500)", "1", "1.000 ms", "1.000 ms"],
  ]);
  assert.equal((await figures(section(page, "Entry time"))).Max, "8.000 ms");

  await page.getByRole("link", { name: /^backup/ }).click();
  await press(page, "l", "l", "f");
  assert.equal(await selected(page), "db");
  const [, hung, slowest, ...others] = await lines(section(page, "Slowest calls"));
  assert.deepEqual(hung, ["id=nightly; at 2.741 s on worker #1", "(open) 1.000 s"]);
  assert.deepEqual([slowest, others.length], [["id=7; at 501.0 ms on worker #1", "900.0 ms"], 3]);
});

pageTest("shows where an open call hangs", "service", async (page) => {
  const text = textLines("service.folded.txt");
  const [call, place] = text.slice(text.indexOf("Still open") + 1);
  assert.match(call, /^backup \(id=nightly\) has been open for 1.000 s/);
  await page.getByRole("link", { name: `${call}: ${place.trim()}`, exact: true }).click();
  assert.deepEqual(await page.locator(".caller").allTextContents(), ["backup (open)", "db (open)"]);
  assert.deepEqual(await bars(page, "db", ".extent"), [[0, 100]]);
  assert.ok(await page.getByText("not waited for").isHidden(), "an open call has no critical path yet");
  await press(page, "s");
  assert.equal(await page.locator('.kept[aria-pressed="true"]').count(), 1);
});

pageTest("names the fields on the row's own path that could tell its slowest calls apart", "nested", async (page) => {
  const hints = () => section(page, "Slowest calls").locator("p").allTextContents();
  assert.deepEqual(await hints(), [
    "To tell these calls apart, record with the setting capture=FIELD. The span import has directories_that_were_searched, "
    + "name_of_the_importing_module, version_that_was_asked_for; load has module.",
  ]);
  await row(page, "print").click();
  assert.deepEqual(await hints(), []);
}, { fragment: "#row=eval/import/load" });

pageTest("gives (blocked) no share of the latency, in the details either", "waits", async (page) => {
  await row(page, "(blocked)").click();
  assert.ok(!("% latency" in (await figures(section(page, "Summary")))));
  assert.equal(await section(page, "Critical path").count(), 0);
});

pageTest("keeps a call's waterfall across the recursion switch", "explained", async (page) => {
  await press(page, "s", "s");
  const inner = await caption(page);
  assert.match(inner, /^at 370.0 ms/);
  await press(page, "r");
  assert.ok(await page.locator("#call-caption").isVisible());
  assert.equal(await caption(page), inner);
}, { fragment: "#row=build/check/infer" });

pageTest("keeps the latency and the waterfall in sight on a phone", "service", async (page) => {
  assert.deepEqual((await headings(page)).slice(0, 3), ["Location", "% latency", "Calls"]);
  await row(page, "request").click();
  await section(page, "Slowest calls").getByRole("button").first().click();
  assert.ok(await isInSight(step(page, "db")));
  const overflowing = await page.locator("html, #waterfall, #details").evaluateAll((boxes) => boxes.filter((box) => box.scrollWidth > box.clientWidth).length);
  assert.equal(overflowing, 0);
}, { viewport: { width: 390, height: 700 } });
