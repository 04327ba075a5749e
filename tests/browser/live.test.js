// A page that renews itself: as examples/axum serves it, as scripted pages, and as a file.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { copyFileSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import path from "node:path";
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";
import {
  address, back, button, figures, focused, frameAt, mark, open, pageFile, pageTest, placeOn, press, row, section, selected,
  serverProgram, settle, wander,
} from "./support.js";

/** What a browser logs of a request that fails. */
const FAILED_REQUEST = /^Failed to load resource|^Not allowed to load local resource/;

const html = (name) => readFileSync(pageFile(name), "utf8");
const menu = (page) => page.getByRole("combobox");
const total = async (page) => (await figures(page.locator("header"))).Total;
const untilTotal = (page, total) => page.locator("#facts").getByText(total, { exact: true }).waitFor();
const untilRenewed = async (page) => page.locator("#facts").getByText(await total(page), { exact: true }).waitFor({ state: "detached" });
const failure = (page) => page.getByText(/^Refresh failed\. These figures were loaded at /);

function temporaryDirectory(context) {
  const directory = mkdtempSync(path.join(tmpdir(), "timetree-"));
  context.after(() => rmSync(directory, { recursive: true }));
  return directory;
}

/** Starts the example. Any path gives it a `request` to record. */
async function startExample(context, port = 0) {
  const server = spawn(serverProgram, { cwd: temporaryDirectory(context), env: { PORT: port }, stdio: ["ignore", "pipe", "ignore"] });
  const ended = once(server, "exit");
  const stop = () => (server.kill("SIGKILL"), ended);
  context.after(stop);
  const origin = await new Promise((resolve, reject) => {
    createInterface(server.stdout).on("line", (line) => line.startsWith("listening on ") && resolve(new URL(line.split(" ").at(-1))));
    ended.then(() => reject(new Error("the example has ended")), reject);
  });
  return { url: `${origin}timetree`, port: origin.port, stop, request: async () => (await fetch(`${origin}no-such-route`)).text() };
}

/** Opens the example's page on the row of one request. */
async function openExample(page, context, fragment = "") {
  const server = await startExample(context);
  await server.request();
  await open(page, server.url + fragment);
  await page.locator("#rows .row", { hasText: /^request/ }).first().click();
  await page.mouse.move(0, 0);
  return server;
}

const untilCalls = (page, calls) => section(page, "Summary").locator("dl > div", { hasText: new RegExp(`^Calls${calls}$`) }).waitFor();

pageTest("the example's page is renewed without a reload, and outlives its server", "empty", async (page, context) => {
  const server = await openExample(page, context, "#refresh=1");
  await page.evaluate(() => (window.isFirstLoad = true));
  await server.request();
  await untilCalls(page, 2);

  await server.stop();
  await failure(page).waitFor();
  await untilCalls(page, 2);
  await press(page, "f");
  assert.equal(await selected(page), "request", "the page still works");

  await (await startExample(context, server.port)).request();
  await untilCalls(page, 1);
  assert.ok(await failure(page).isHidden());
  assert.ok(await page.evaluate(() => window.isFirstLoad));
}, { expected: FAILED_REQUEST });

pageTest("a resting pointer or marked text holds the example's page, which says so", "empty", async (page, context) => {
  await openExample(page, context, "#refresh=1");
  const holds = {
    row: () => page.locator("#rows .row").first().hover(),
    frame: () => frameAt(page, 0.5, 0),
    text: () => mark(page, page.locator("h1")),
  };
  for (const [what, hold] of Object.entries(holds)) {
    await hold();
    await menu(page).getByText("Refresh: held").waitFor({ state: "attached" });
    const held = await total(page);
    await page.waitForTimeout(2000);
    assert.equal(await total(page), held, what);
    await page.mouse.click(0, 0);
    await untilRenewed(page);
    assert.equal(await menu(page).locator(":checked").textContent(), "Refresh: 1 s");
  }
});

pageTest("Back and Forward leave Refresh as it is", "empty", async (page, context) => {
  await openExample(page, context);
  await press(page, "f");
  await menu(page).selectOption("30");
  await back(page);
  assert.deepEqual([await menu(page).inputValue(), await button(page, "Tree").getAttribute("aria-pressed")], ["30", "true"]);
  assert.match(await address(page), /refresh=30/);
  await menu(page).selectOption("0");
  await page.evaluate(() => history.forward());
  assert.doesNotMatch(await address(page), /refresh/);
  assert.deepEqual([await menu(page).inputValue(), await button(page, "Flat").getAttribute("aria-pressed")], ["0", "true"]);
});

pageTest("refresh can be typed onto the end of any address", "empty", async (page, context) => {
  await openExample(page, context);
  await press(page, "f");
  for (const [typed, seconds] of [["#refresh=30", "30"], ["&refresh=0", "0"], ["#refresh=1", "1"]]) {
    await page.evaluate((url) => location.assign(url), (await address(page)) + typed);
    await settle(page);
    assert.deepEqual([await menu(page).inputValue(), await selected(page)], [seconds, "request"]);
  }
  await untilRenewed(page);
});

/** Serves, on loopback, whatever `site.body` is. It stays unfinished if `site.stalls`. */
async function serve(context, body) {
  const site = { body, status: 200, stalls: false };
  const server = createServer((_, response) => response.writeHead(site.status, { "content-type": "text/html" })[site.stalls ? "write" : "end"](site.body));
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  context.after(() => server.close().closeAllConnections());
  return Object.assign(site, { url: `http://127.0.0.1:${server.address().port}/timetree` });
}

/** Each puts up the page `name`, and can `show` another in its place. */
const SOURCES = {
  async served(context, name) {
    const site = await serve(context, html(name));
    return { url: site.url, show: (name) => (site.body = html(name)) };
  },
  file(context, name) {
    const file = path.join(temporaryDirectory(context), "live.html");
    copyFileSync(pageFile(name), file);
    return { url: pathToFileURL(file).href, file, show: (name) => copyFileSync(pageFile(name), file) };
  },
};

/** Waits until the page shows this Total, and stops it there. */
async function stopAt(page, total) {
  // In one step, since a slow driver would be overtaken by a file's next reload.
  await page.waitForFunction((total) => {
    if (!document.getElementById("facts")?.textContent.includes(total)) return false;
    const menu = document.getElementById("refresh");
    menu.value = "0";
    return menu.dispatchEvent(new Event("change"));
  }, total);
  await settle(page);
}

for (const [kind, putUp] of Object.entries(SOURCES)) {
  pageTest(`a live page renews its figures and keeps the place: ${kind}`, "empty", async (page, context) => {
    const source = await putUp(context, "empty");
    await open(page, `${source.url}#refresh=1`);
    source.show("build");
    await stopAt(page, "1.000 s");
    const place = await wander(page);
    await page.mouse.move(0, 0);
    await page.setViewportSize({ width: 1700, height: 520 });
    await press(page, "d");
    await page.locator("#details").evaluate((pane) => pane.scrollTo(0, 60));

    source.show("later");
    await menu(page).selectOption("2");
    await stopAt(page, "6.000 s");
    assert.deepEqual(await page.evaluate(() => [document.activeElement.id, document.activeElement.scrollTop]), ["details", 60]);
    await page.setViewportSize({ width: 1700, height: 1000 });
    await settle(page);
    assert.deepEqual(await placeOn(page), { ...place, rows: ["start", ...place.rows] });
  });

  pageTest(`an untouched page stays on its row and its measure: ${kind}`, "empty", async (page, context) => {
    const source = await putUp(context, "computing");
    await open(page, `${source.url}#refresh=1`);
    source.show("computing-and-service");
    await stopAt(page, "3.751 s");
    assert.deepEqual([await selected(page), await page.locator('#measures [aria-pressed="true"]').textContent()], ["compute", "Time"]);
    await open(page, source.url);
    assert.deepEqual([await selected(page), await page.locator('#measures [aria-pressed="true"]').textContent()], ["db", "Latency"]);
  });
}

pageTest("a served page stays as it is while it gets an error or half a page", "empty", async (page, context) => {
  const site = await serve(context, html("build"));
  await open(page, `${site.url}#refresh=1`);
  const cut = html("later").slice(0, html("later").indexOf('"folded"'));
  for (const [status, body] of [[502, "Bad Gateway"], [200, "<h1>Sign in</h1>"], [200, cut]]) {
    Object.assign(site, { status, body });
    await failure(page).waitFor();
    assert.equal(await selected(page), "emit");
    Object.assign(site, { status: 200, body: html("build") });
    await failure(page).waitFor({ state: "detached" });
  }
}, { expected: FAILED_REQUEST });

pageTest("a file's page stays as it is while the file is gone or half written", "empty", async (page, context) => {
  const source = SOURCES.file(context, "build");
  await open(page, `${source.url}#refresh=1`);
  const damages = [[() => rmSync(source.file), "later", "6.000 s"], [() => writeFileSync(source.file, html("build").slice(0, -5000)), "build", "1.000 s"]];
  for (const [damage, next, total] of damages) {
    damage();
    await failure(page).waitFor();
    assert.equal(await selected(page), "emit");
    source.show(next);
    await untilTotal(page, total);
  }
}, { expected: FAILED_REQUEST });

pageTest("a served page follows a reset, and reloads for another version of the crate", "empty", async (page, context) => {
  const site = await serve(context, html("build"));
  await open(page, `${site.url}#refresh=1&row=upload`);
  await page.evaluate(() => (window.isFirstLoad = true));
  site.body = html("empty");
  await page.getByText("No spans were recorded.").waitFor();
  assert.ok(await page.evaluate(() => window.isFirstLoad));
  site.body = html("later").replace('"version":"', '"version":"9');
  await untilTotal(page, "6.000 s");
  assert.deepEqual([await selected(page), await page.evaluate(() => window.isFirstLoad)], ["upload", undefined]);
});

pageTest("a live page keeps a waterfall while its call is kept, and says when it is gone", "empty", async (page, context) => {
  const site = await serve(context, html("service"));
  await open(page, `${site.url}#row=request`);
  await press(page, "s", "s", "s", "s", "s");
  const fifth = await address(page);
  await press(page, "s");
  await page.locator("#steps button").first().focus();

  site.body = html("service-later");
  await menu(page).selectOption("2");
  await untilRenewed(page);
  assert.match(await page.locator("#call-caption").textContent(), /^id=7;/);
  assert.match(await page.locator(".kept").first().textContent(), /^id=33;/);
  assert.match(await row(page, "request").textContent(), /N\/A.*40/);
  assert.equal(await focused(page), "waterfall");
  await open(page, fifth);
  assert.ok(await page.getByText("This call is not among those kept.").isVisible());
  await button(page, "Back to the flame graph").click();
  assert.equal(await frameAt(page, 0.5, 0), "request");
});

for (const colorScheme of ["dark", "light"]) {
  pageTest(`a dark page is dark before its figures arrive, on a ${colorScheme} system`, "empty", async (page, context) => {
    const site = await serve(context, html("build"));
    await open(page, site.url);
    if (colorScheme === "light") await press(page, "t");
    Object.assign(site, { stalls: true, body: site.body.slice(0, site.body.indexOf('"folded"')) });
    await page.evaluate(() => void setTimeout(() => location.reload()));
    await page.waitForFunction(() => document.readyState === "loading" && document.querySelector("h1"));
    assert.equal(await page.evaluate(() => getComputedStyle(document.body).backgroundColor), "rgb(14, 17, 23)");
  }, { colorScheme });
}
