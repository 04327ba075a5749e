// Reaching, reading and copying what the page has.

import assert from "node:assert/strict";
import { button, focused, headings, isFirefox, isInSight, mark, pageTest, press, row, section, selected, settle } from "./support.js";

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
  for (let tab = 0; tab < 20 && (await focused(page)) !== "details"; tab++) await press(page, "Tab");
  assert.equal(await focused(page), "details");
  await press(page, "Escape");
  assert.equal(await focused(page), "table");
  await press(page, "d", "End");
  await page.waitForFunction(() => document.getElementById("details").scrollTop > 50);
  assert.equal(await selected(page), "emit");
}, { viewport: { width: 1280, height: 520 } });

pageTest("brings a tapped row's details into view on a phone, and leads back", "build", async (page) => {
  const title = page.locator("#details h2");
  await row(page, "parse{file=b.ml}").locator(".twisty").click();
  assert.ok(!(await isInSight(title)), "closing a branch stays in the table");
  await row(page, "lex").click();
  assert.ok(await isInSight(title));
  assert.equal(await title.textContent(), "lex");
  await button(page, "↑ Table").click();
  assert.ok(await isInSight(row(page, "lex")));
}, { viewport: { width: 390, height: 600 }, hasTouch: true });

/** What a drag from the start of one element to the end of another would put on the clipboard. */
async function copied(page, from, to) {
  await mark(page, from, to);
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

const SHARED = "/a/part/that/all/share".repeat(8);
const LONG_NAME = `GET ${SHARED}/Users${SHARED}`;

pageTest("a name that is cut is whole when it is copied or sought", "alike", async (page) => {
  await press(page, "Home");
  await settle(page);
  const places = [page.locator("#rows"), section(page, "Callers and callees"), section(page, "Threads")];
  for (const label of places.map((place) => place.locator("span[title]", { hasText: "Users" }))) {
    await label.scrollIntoViewIfNeeded();
    assert.equal((await copied(page, label, label)).slice(0, LONG_NAME.length), LONG_NAME);
  }
  const found = await page.evaluate((name) => {
    getSelection().removeAllRanges();
    let count = 0;
    while (count < 9 && window.find(name)) count++;
    return count;
  }, LONG_NAME);
  assert.equal(found, places.length + 1, "a slowest call names its thread too");
}, { viewport: { width: 1700, height: 1400 } });

pageTest("a name that is cut is whole for a screen reader", "alike", async (page) => {
  await press(page, "Home");
  await settle(page);
  const { nodes } = await (await page.context().newCDPSession(page)).send("Accessibility.getFullAXTree");
  const spoken = (role) => nodes.filter((node) => node.role?.value === role).map((node) => node.name.value);
  assert.ok(spoken("gridcell").includes(`${LONG_NAME} &`));
  assert.ok(spoken("button").includes(LONG_NAME));
}, { skip: isFirefox && "only Chromium shows its accessibility tree" });

pageTest("links and buttons work while text is marked, but a drag over one only marks it", "service", async (page) => {
  const link = page.getByRole("link", { name: /^The slowest request/ });
  const markSome = () => mark(page, page.locator("h1"));
  await mark(page, page.locator(".kept").first());
  assert.ok(await page.locator("#call-pane").isHidden());
  await markSome();
  await link.click();
  assert.equal(await selected(page), "db");
  await markSome();
  await page.locator(".step").getByText("search").click();
  assert.equal(await selected(page), "search");
  await markSome();
  await page.locator(".kept").nth(1).click();
  assert.equal(await page.locator("#call-title").textContent(), "One call of search");
});

pageTest("the keys go on from where a finding leads, and one Esc closes a waterfall", "service", async (page) => {
  const openers = [page.getByRole("link", { name: /^The slowest request/ }), page.locator(".kept").first()];
  await openers[0].press("Enter");
  assert.equal(await focused(page), "table");
  await press(page, "ArrowDown");
  assert.equal(await selected(page), "search");
  for (const opener of openers) {
    await opener.click();
    assert.ok(await page.locator("#call-pane").isVisible());
    await press(page, "Escape");
    assert.deepEqual([await page.locator("#call-pane").isVisible(), await focused(page)], [false, "table"]);
  }
});

for (const [width, height] of [[1280, 585], [1024, 500], [1366, 720]]) {
  pageTest(`a waterfall can be read to its end at ${width}×${height}`, "waits", async (page) => {
    await press(page, "s");
    await page.locator("#waterfall").evaluate((box) => box.scrollTo(0, box.scrollHeight));
    await settle(page);
    for (const part of [page.locator(".step").nth(-3), page.locator(".step").last(), page.locator("#call-keys"), row(page, "job")]) {
      assert.ok(await isInSight(part), await part.textContent());
    }
  }, { fragment: "#row=job", viewport: { width, height } });
}

pageTest("a flame graph gives way in a low window, and is not cut off", "waits", async (page) => {
  const [graph, pane] = [await page.locator("#flame").boundingBox(), await page.locator("#flame-pane").boundingBox()];
  assert.ok(graph.y + graph.height < pane.y + pane.height);
}, { viewport: { width: 920, height: 490 } });
