// The search box.

import assert from "node:assert/strict";
import { button, names, pageTest, press, row, selected, selectedPath } from "./support.js";

async function found(page, query) {
  await page.getByRole("searchbox").fill(query);
  return page.locator("#rows .found .name").allTextContents();
}

pageTest("finds labels in the flat view, targets, and what was collapsed", "build", async (page) => {
  await press(page, "c");
  assert.deepEqual(await found(page, "unify"), ["unify"]);
  await button(page, "Collapse all").click();
  assert.deepEqual(await names(page), ["build"]);
  await page.getByRole("searchbox").press("Enter");
  assert.equal(await selected(page), "unify");
  await button(page, "Collapse all").click();
  assert.deepEqual(await found(page, "lex"), ["lex", "lex"]);

  assert.equal((await found(page, "@browser::prof")).length, 12);
  assert.deepEqual(await found(page, "@elsewhere"), []);
  assert.deepEqual(await found(page, "parse@profiles"), ["parse{file=a.ml}", "parse{file=b.ml}"]);
  await button(page, "Flat").click();
  assert.deepEqual(await names(page), ["parse"]);
  assert.deepEqual(await found(page, "b.ml"), ["parse"]);
  assert.deepEqual(await found(page, "emit@browser"), ["emit"]);
});

pageTest("finds a path, however the report has written it", "build", async (page) => {
  for (const path of ["b.ml/lex", "build/parse{file=b.ml}/lex", 'build/"parse{file=b.ml}"/lex', "build › parse{file=b.ml} › lex", "b.ml > lex@browser"]) {
    assert.deepEqual(await found(page, path), ["lex"], path);
    assert.equal(await selectedPath(page), "build/parse{file=b.ml}/lex");
  }
  assert.deepEqual(await found(page, "build/lex"), ["lex", "lex"]);
  assert.deepEqual(await found(page, "check/lex"), []);
  assert.deepEqual(await found(page, "lex/parse"), []);
});

pageTest("finds a path whose names have slashes", "hostile", async (page) => {
  assert.deepEqual(await found(page, '"<b>__proto__</b>"/"read{file=a/b&c=d#e%f}"'), ["read{file=a/b&c=d#e%f}"]);
});

pageTest("finds a captured value by whole words, and Enter opens its call", "service-later", async (page) => {
  assert.deepEqual(await found(page, "nightly"), ["backup", "db"]);
  assert.deepEqual(await found(page, "id=33"), ["request", "db"]);
  assert.match(await page.locator(".kept:has(mark)").textContent(), /^id=33; at /);
  for (const name of ["request", "db", "request"]) {
    await press(page, "Enter");
    assert.equal(await page.locator("#call-title").textContent(), `One call of ${name}`);
    assert.match(await page.locator("#call-caption").textContent(), /^id=33;/);
  }
  assert.deepEqual(await found(page, "33"), ["request", "db"]);
  assert.deepEqual(await found(page, "ightl"), []);
  assert.deepEqual(await found(page, "id=20"), []);
  assert.match(await page.locator("#rows").evaluate((rows) => getComputedStyle(rows, "::after").content), /Only the slowest calls/);
}, { fragment: "#row=request" });

pageTest("finds a value that only an ancestor's kept call has", "waits", async (page) => {
  assert.deepEqual(await found(page, "table=audit"), ["job"]);
  assert.match(await page.locator(".kept").textContent(), /^table=audit within; at 0 ns/);
});

pageTest("finds the lines under rows, in both views", "service", async (page) => {
  assert.deepEqual(await found(page, "waiting"), ["request"]);
  assert.deepEqual(await page.locator("#rows mark").allTextContents(), ["(waiting)"]);
  for (const view of ["Tree", "Flat"]) {
    await button(page, view).click();
    for (const words of ["failed", "status=500"]) {
      assert.deepEqual(await found(page, words), ["request"]);
      assert.deepEqual(await page.locator("#rows mark").allTextContents(), [`(${words})`]);
    }
  }
});

pageTest("in the flat view, a label selects the path that has it", "build", async (page) => {
  for (const file of ["a.ml", "b.ml", "a.ml"]) {
    await press(page, "f");
    assert.deepEqual(await found(page, file), ["parse"]);
    await row(page, "parse").click();
    await press(page, "f");
    assert.equal(await selected(page), `parse{file=${file}}`);
  }
});

pageTest("a search that finds nothing leaves the selection, and Esc never moves it", "build", async (page) => {
  const typings = [["lexicon", [], "emit"], ["u", ["Backspace"], "emit"], ["unify", [], "unify"], ["lex", ["Enter"], "lex"]];
  for (const [words, keys, name] of typings) {
    await press(page, "/", ...words, ...keys);
    assert.equal(await page.locator("#details h2 .name").textContent(), name);
    await press(page, "Escape");
    assert.equal(await selected(page), name);
  }
  assert.equal(await selectedPath(page), "build/parse{file=b.ml}/lex");
});
