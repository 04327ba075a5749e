// The timelines behind these figures are in profiles.rs.

import assert from "node:assert/strict";
import {
  address, assertSameAsText, button, figures, flamePoint, frameAt, frameLabels, headings, lines, names, pageTest,
  pixelAt, press, row, section, selected, settle, visibleNames,
} from "./support.js";

/** With only the way to `emit` open. */
const PARTLY_OPEN = { fragment: "#open=none" };
const PARTLY_OPEN_ROWS = ["build", "parse{file=a.ml}", "parse{file=b.ml}", "check", "codegen", "emit", "upload", "watch"];

pageTest("a small tree opens whole, on the row to look at, and says why", "build", async (page) => {
  assert.equal((await names(page)).length, 12);
  assert.equal(await page.locator('#rows [aria-expanded="false"]').count(), 0);
  assert.equal(await selected(page), "emit");
  assert.equal(await page.locator(".why").textContent(), "Start here. emit has 46% of all Self, in 2 calls.");
  assert.equal((await figures(page.locator("header"))).Total, "1.000 s");
});

pageTest("opens on the costliest row where there is no finding", "computing", async (page) => {
  assert.equal(await page.locator(".why").textContent(), "Start here. It has the most Self of all rows.");
});

for (const name of ["build", "explained", "service", "waits"]) {
  pageTest(`has the figures of the text table in every view: ${name}`, name, async (page) => {
    await button(page, "Expand all").click();
    await assertSameAsText(page, `${name}.folded.txt`);
    await press(page, "r");
    await assertSameAsText(page, `${name}.unfolded.txt`);
    await button(page, "Flat").click();
    await assertSameAsText(page, `${name}.flat.txt`);
  }, { viewport: { width: 1700, height: 1500 } });
}

pageTest("expands, collapses and selects by mouse", "build", async (page) => {
  await row(page, "check").locator(".twisty").click();
  assert.deepEqual((await names(page)).slice(3, 6), ["check", "infer", "codegen"]);
  assert.equal(await selected(page), "emit");
  await row(page, "infer").dblclick();
  assert.equal(await selected(page), "infer");
  assert.ok((await names(page)).includes("unify"));
  await page.locator("#details nav").getByText("check").click();
  assert.equal(await selected(page), "check");
  await button(page, "Collapse all").click();
  assert.deepEqual(await names(page), ["build", "upload", "watch"]);
  assert.equal(await selected(page), "build");
}, PARTLY_OPEN);

pageTest("works by keyboard", "build", async (page) => {
  const steps = [
    [["ArrowLeft"], "codegen"],
    [["ArrowUp", "ArrowRight", "ArrowRight"], "infer"],
    [["l", "j"], "unify"],
    [["h", "h", "ArrowDown"], "codegen"],
    [["End"], "watch"],
    [["PageUp"], "build"],
    [["e", "j", "j"], "lex"],
    [["f", "Home"], "emit"],
  ];
  for (const [keys, name] of steps) {
    await press(page, ...keys);
    assert.equal(await selected(page), name, keys.join(" "));
  }
  await press(page, "Tab", "Enter");
  assert.equal((await names(page))[0], "build");
  await press(page, "?");
  assert.ok(await page.getByRole("dialog").isVisible());
  await press(page, "Escape");
  assert.ok(await page.getByRole("dialog").isHidden());
}, PARTLY_OPEN);

pageTest("sorts siblings by value, both ways and back", "build", async (page) => {
  const time = page.getByRole("columnheader").nth(1);
  await time.click();
  assert.deepEqual(await names(page), ["build", "check", "parse{file=b.ml}", "codegen", "emit", "parse{file=a.ml}", "watch", "upload"]);
  assert.equal(await time.getAttribute("aria-sort"), "descending");
  await time.click();
  assert.deepEqual((await names(page)).slice(0, 4), ["upload", "watch", "build", "parse{file=a.ml}"]);
  await time.click();
  assert.deepEqual(await names(page), PARTLY_OPEN_ROWS);
  await button(page, "Location").click();
  assert.deepEqual((await names(page)).slice(1, 3), ["check", "codegen"]);
}, PARTLY_OPEN);

pageTest("always shows the order of the rows", "build", async (page) => {
  const arrows = () => page.locator("#head button").evaluateAll((all) => all.flatMap((heading) => {
    const arrow = ["::before", "::after"].map((part) => getComputedStyle(heading, part).content.match(/[↑↓][^"]*/)?.[0] ?? "").join("").trim();
    return arrow ? `${heading.textContent} ${arrow}` : [];
  }));
  assert.deepEqual(await arrows(), ["Location ↓ by first call"]);
  await press(page, "f");
  const bySelf = await names(page);
  assert.deepEqual(await arrows(), ["Self ↓"]);
  await button(page, "Self").click();
  assert.deepEqual([await arrows(), (await names(page)).at(-1)], [["Self ↑"], bySelf[0]]);
  await button(page, "Self").click();
  assert.deepEqual([await arrows(), await names(page)], [["Self ↓"], bySelf]);
});

pageTest("searches, steps through the matches and restores the tree", "build", async (page) => {
  await press(page, "/");
  await page.keyboard.insertText("LEX");
  assert.deepEqual(await names(page), ["build", "parse{file=a.ml}", "lex", "parse{file=b.ml}", "lex"]);
  assert.deepEqual(await page.locator("#rows mark").allTextContents(), ["lex", "lex"]);
  assert.equal(await page.locator("#matches").textContent(), "2 found");
  assert.ok((await pixelAt(page, 0.3, 0))[3] < 100, "frames that don't match are dimmed");
  for (const file of ["b.ml", "a.ml"]) {
    await press(page, "Enter");
    assert.ok((await page.locator("#details nav").textContent()).includes(file));
  }
  await page.getByRole("searchbox").fill(".*");
  assert.deepEqual(await names(page), []);
  await press(page, "Enter", "ArrowDown", "ArrowDown", "Escape");
  assert.deepEqual(await names(page), PARTLY_OPEN_ROWS.toSpliced(2, 0, "lex"));
}, PARTLY_OPEN);

// Of the 1,300 ms across: a.ml to 50, b.ml to 200, check to 500, codegen to 1,200, of which 100 are
// its own Time and 600 are those of `emit` on other threads.
pageTest("ties the flame graph to the selection, and zooms", "build", async (page) => {
  assert.equal(await frameAt(page, 0.3, 1), "check");
  assert.equal(await frameAt(page, 0.8, 2), "emit");
  assert.equal(await frameAt(page, 0.9, 2), null);
  assert.equal((await pixelAt(page, 0.44, 1))[3], 255);
  assert.ok((await pixelAt(page, 0.8, 1))[3] < 128, "the room for detached work is pale");

  await page.mouse.click(...(await flamePoint(page, 0.17, 3)));
  assert.equal(await selected(page), "unify");
  await page.mouse.dblclick(...(await flamePoint(page, 0.3, 1)));
  assert.deepEqual([await frameAt(page, 0.01, 1), await frameAt(page, 0.99, 1)], ["check", "check"]);

  await page.mouse.down();
  await page.mouse.move(...(await flamePoint(page, 0.5, 1)));
  await page.mouse.up();
  assert.equal(await frameAt(page, 0.99, 1), "codegen");
  assert.equal(await selected(page), "check");

  await row(page, "parse{file=a.ml}").click();
  assert.equal(await frameAt(page, 0.01, 1), "parse{file=a.ml}");
  await press(page, "Enter");
  assert.equal(await frameAt(page, 0.99, 1), "parse{file=a.ml}");
  await button(page, "Reset").click();
  assert.equal(await frameAt(page, 0.3, 1), "check");

  await page.keyboard.down("Control");
  for (let notch = 0; notch < 6; notch++) await page.mouse.wheel(0, -100);
  await page.keyboard.up("Control");
  await settle(page);
  assert.equal(await frameAt(page, 0.01, 1), "check");
  await press(page, "Escape");
  assert.equal(await frameAt(page, 0.02, 1), "parse{file=a.ml}");
});

pageTest("the wheel keeps what is under the pointer there, also at the limit", "build", async (page) => {
  const underPointer = async (turns, deltaY) => {
    const fraction = await page.locator("canvas").evaluate((canvas, [turns, deltaY]) => {
      const clientX = Math.round(canvas.getBoundingClientRect().left) + 400;
      for (let turn = 0; turn < turns; turn++) canvas.dispatchEvent(new WheelEvent("wheel", { deltaY, ctrlKey: true, clientX }));
      return 400 / canvas.clientWidth;
    }, [turns, deltaY]);
    const [from, to] = (await address(page)).match(/range=([^/]+)\/([^&]+)/).slice(1).map(Number);
    return { point: from + fraction * (to - from), pixel: (to - from) / 1000 };
  };
  const { point } = await underPointer(1, -100);
  for (const [turns, deltaY] of [[10, -100], [70, -100], [30, 100]]) {
    const now = await underPointer(turns, deltaY);
    assert.ok(Math.abs(now.point - point) < now.pixel, `after ${turns} turns it is ${Math.round((now.point - point) / now.pixel)} pixels off`);
  }
});

pageTest("keeps the selection across the flat view and the recursion switch", "build", async (page) => {
  await page.mouse.click(...(await flamePoint(page, 0.17, 3)));
  assert.equal(await frameAt(page, 0.16, 4), null);
  await press(page, "r");
  assert.equal(await selected(page), "unify");
  assert.equal(await frameAt(page, 0.17, 4), "infer");
  await press(page, "j", "r");
  assert.equal(await selected(page), "infer");
  await press(page, "f");
  assert.equal(await selected(page), "infer");
  await page.mouse.click(...(await flamePoint(page, 0.01, 1)));
  assert.equal(await selected(page), "parse");
  await button(page, "Tree").click();
  assert.equal(await selected(page), "parse{file=a.ml}");
});

pageTest("details the selected row", "build", async (page) => {
  assert.match(await page.locator(".source").textContent(), /^browser::profiles\ntests.browser.profiles\.rs:\d+$/);
  assert.equal((await figures(section(page, "Summary")))["% parent"], "600.0%");
  assert.deepEqual((await lines(section(page, "Threads"))).slice(1), [
    ["backend-2 #3", "1", "400.0 ms", "66.7%"],
    ["backend-1 #2", "1", "200.0 ms", "33.3%"],
  ]);
  assert.equal(await section(page, "CPU").count(), 0);

  await row(page, "upload").click();
  assert.equal(await section(page, "Latency").locator("b").textContent(), "100.0 ms");
  const entries = section(page, "Entry time");
  assert.deepEqual(await figures(entries), {
    Min: "1.000 ms", Mean: "2.000 ms", p50: "1.000 ms", p90: "1.000 ms", p99: "11.00 ms", Max: "11.00 ms",
  });
  assert.deepEqual(await entries.locator(".tick").allTextContents(), ["500 µs", "1 ms", "2 ms", "5 ms", "10 ms", "20 ms"]);
  assert.deepEqual(await entries.locator(".percentile").allTextContents(), ["p50 p90", "p99"]);
  const marker = await entries.locator(".percentile").first().boundingBox();
  await page.mouse.move(marker.x, marker.y + marker.height - 5);
  assert.equal(await page.getByRole("tooltip").locator("b").textContent(), "9 entries");

  await row(page, "check").click();
  await section(page, "Callers and callees").getByText("infer").click();
  assert.equal(await selected(page), "infer");
  assert.deepEqual(await lines(section(page, "Callers and callees")), [
    ["Called by", "Calls", "Time"], ["check", "1", "280.0 ms"], ["unify", "1", "130.0 ms"],
    ["Calls into", "Calls", "Time"], ["unify", "1", "180.0 ms"],
  ]);
});

pageTest("shows CPU time and memory where they were recorded", "measured", async (page) => {
  assert.deepEqual((await headings(page)).slice(-1), ["Bytes"]);
  assert.equal((await figures(section(page, "Memory"))).Bytes, "4.000 KiB");
  assert.deepEqual(await page.locator("#measures button").allTextContents(), ["Time", "Latency", "CPU", "Bytes"]);
  await button(page.locator("#measures"), "Bytes").click();
  assert.deepEqual(await frameLabels(page), ["allocate", "4.000 KiB"]);
  assert.match((await figures(section(page, "CPU")))["Self CPU"], /^[\d.]+ [nµm]?s$/);
});

pageTest("follows the system's theme, and switches", "build", async (page) => {
  const brightness = async () => {
    const background = await page.evaluate(() => getComputedStyle(document.body).backgroundColor);
    const colours = [background.match(/\d+/g), await pixelAt(page, 0.3, 1)];
    return colours.map(([red, green, blue]) => (+red + +green + +blue > 450 ? "light" : "dark"));
  };
  assert.deepEqual(await brightness(), ["dark", "dark"]);
  await button(page, "Switch between light and dark").click();
  assert.deepEqual(await brightness(), ["light", "light"]);
  await press(page, "t");
  assert.deepEqual(await brightness(), ["dark", "dark"]);
  await page.emulateMedia({ colorScheme: "light" });
  await settle(page);
  assert.deepEqual(await brightness(), ["light", "light"]);
}, { colorScheme: "dark" });

for (const name of ["build", "hostile"]) {
  pageTest(`fits a narrow window: ${name}`, name, async (page) => {
    await page.setViewportSize({ width: 390, height: 800 });
    await settle(page);
    assert.deepEqual((await headings(page)).slice(0, 3), ["Location", "Time", "Self"]);
    await press(page, "End");
    const overflowing = await page.locator("html, #table, #details, #head button, .row > :not(.location)").evaluateAll((boxes) => boxes.filter((box) => box.scrollWidth > box.clientWidth).length);
    assert.equal(overflowing, 0);
    assert.ok("% total" in (await figures(section(page, "Summary"))));
  });
}

for (const width of [1700, 390]) {
  pageTest(`cuts names where they agree, at ${width} pixels`, "alike", async (page) => {
    await press(page, "e", "Home");
    await settle(page);
    const places = {
      table: await visibleNames(page.locator("#rows")),
      flame: await frameLabels(page),
      callees: await visibleNames(section(page, "Callers and callees")),
      threads: await visibleNames(section(page, "Threads")),
    };
    for (const [place, labels] of Object.entries(places)) {
      const cut = labels.filter((label) => /^G|…/.test(label));
      assert.ok(cut.every((label) => label.length < 300), `${place} has room for whole names`);
      assert.deepEqual(cut.map((label) => label.match(/[URI]/)?.[0]).sort(), ["I", "R", "U"], `${place}: ${labels}`);
    }
  }, { viewport: { width, height: 1000 } });
}

pageTest("cuts names anew as their room changes", "alike", async (page) => {
  const lengths = [];
  for (const width of [1700, 1000, 1700, 6000]) {
    await page.setViewportSize({ width, height: 1000 });
    await settle(page);
    lengths.push((await visibleNames(page.locator("#rows"))).find((name) => name.includes("U")).length);
  }
  assert.ok(lengths[1] < lengths[0] && lengths[2] === lengths[0], `${lengths}`);
  assert.equal(lengths[3], 362);
});

pageTest("keeps hostile names as text", "hostile", async (page) => {
  const label = "</script><img src=x onerror=alert(1)>";
  await press(page, "e");
  await assertSameAsText(page, "hostile.folded.txt");
  assert.equal(await selected(page), `open{file=${label}}`);
  assert.equal(await frameAt(page, 0.01, 0), `open{file=${label}}`);
  assert.equal((await lines(section(page, "Threads")))[1][0], `${label} #1`);
  assert.equal((await lines(section(page, "How calls ended")))[1][0], `(id=${label})`);
  await section(page, "Slowest calls").getByRole("button").click();
  assert.equal(await page.locator("#call-caption").textContent(), `id=${label}; at 0 ns on ${label} #1`);
  await page.getByRole("searchbox").fill("<img");
  assert.equal(await page.locator("#rows mark").first().textContent(), "<img");
  assert.equal(await page.locator("img").count(), 0);
});

pageTest("has a policy that allows no source but the page's own", "empty", async (page) => {
  const policy = await page.locator('head meta[http-equiv="Content-Security-Policy"]').getAttribute("content");
  assert.match(policy, /^default-src 'none';/);
  const sources = new Set(policy.split("; ").flatMap((directive) => directive.split(" ").slice(1)));
  assert.deepEqual(sources, new Set(["'none'", "'unsafe-inline'", "data:", "'self'", "file:", "'script'"]));
});

pageTest("says so if nothing was recorded", "empty", async (page) => {
  assert.ok(await page.getByText("No spans were recorded.").isVisible());
  assert.ok(await page.getByRole("main").isHidden());
});

pageTest("works on a merged profile, which has no threads", "merged", async (page) => {
  await press(page, "e");
  await assertSameAsText(page, "merged.folded.txt");
  assert.equal(await section(page, "Threads").count(), 0);
});

pageTest("works where no time passed and a parent was never entered", "instant", async (page) => {
  await assertSameAsText(page, "instant.folded.txt");
  await press(page, "Home", "Enter");
  assert.equal(await page.locator(".chart").count(), 0);
  assert.ok(await page.getByRole("switch").isDisabled());
});

pageTest("reaches the deepest row and names the limit", "deep", async (page) => {
  assert.match(await page.locator("#notes").textContent(), /past the depth limit of 1,024/);
  await press(page, "r", "e", "End", "k", "k");
  assert.equal(await selected(page), "descend");
  assert.equal(await page.locator('[aria-selected="true"] .depth').textContent(), "1024");
  const { height } = await page.locator("canvas").boundingBox();
  assert.equal(await frameAt(page, 0.001, height / 21 - 1), "descend");
  await press(page, "j", "f", "f");
  assert.equal(await selected(page), "(overflow)");
});

pageTest("works with 20,000 rows", "large", async (page, context) => {
  context.diagnostic(`drawn after ${Math.round(await page.evaluate(() => performance.now()))} ms`);
  assert.equal(await page.locator("#row-count").textContent(), "20,000 rows");
  assert.ok(Number(await page.getByRole("treegrid").getAttribute("aria-rowcount")) < 1000, "a large tree opens only in part");
  await press(page, "e", "End");
  assert.equal(await page.getByRole("treegrid").getAttribute("aria-rowcount"), "20001");
  assert.equal(await selected(page), "pass{file=198}");
  assert.ok((await names(page)).length < 100, "only the rows in sight are drawn");

  await page.getByRole("treegrid").evaluate((table) => table.scrollTo(0, table.scrollHeight / 2));
  await settle(page);
  assert.ok((await names(page)).includes("unit{file=50}"));
  await button(page, "Self").click();
  assert.deepEqual((await names(page)).slice(0, 2), ["unit{file=99}", "pass{file=198}"]);
  await page.getByRole("searchbox").fill("file=123}");
  assert.equal(await page.locator("#matches").textContent(), "100 found");
  await button(page, "Zoom to selection").click();
  assert.equal(await frameAt(page, 0.9, 1), "pass{file=123}");
  await page.locator("#details nav button").click();
  await press(page, "s");
  assert.equal(await page.locator("#steps .track").count(), 200);
});
