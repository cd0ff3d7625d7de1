// Makes pages with the zksim binary that $ZKSIM names, and uses them in the browser that $CHROMIUM names.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

const COLOURS = {
  violation: [200, 30, 30],
  selection: [217, 164, 0],
  holds: [21, 128, 61],
  stale: [234, 106, 12],
  leads: [59, 74, 158],
};

const PAUSED_HOLDER = `
  recipe = "lock/fair"
  clients = 2
  rounds = 2
  hold = "1s"
  session_timeout = "4s"
  faults = [{ kind = "pause", client = "holder", at = "500ms", lasts = "10s" }]`;

const folder = mkdtempSync(join(tmpdir(), "zksim-pages-"));
const browser = await chromium.launch({ executablePath: process.env.CHROMIUM, args: ["--disable-gpu"] });
let pagesMade = 0;

after(async () => {
  await browser.close();
  rmSync(folder, { recursive: true });
});

const example = (name) => resolve(import.meta.dirname, `../../scenarios/examples/${name}.toml`);

function scenarioFile(text) {
  const file = join(folder, `${pagesMade}.toml`);
  writeFileSync(file, text);
  return file;
}

function zksim(expectedStatus, ...args) {
  const { status, stdout, stderr } = spawnSync(process.env.ZKSIM, args, { cwd: folder, encoding: "utf8" });
  assert.equal(status, expectedStatus, stdout + stderr);
  return stdout;
}

/** Runs `use` on the page that the command writes, and fails on any error, dialog or request for another file. */
async function withPage(expectedStatus, args, use) {
  const file = join(folder, `${pagesMade++}.html`);
  zksim(expectedStatus, ...args, "--html", file);
  const page = await browser.newPage({ viewport: { width: 1400, height: 850 }, offline: true });
  const troubles = [];
  const url = pathToFileURL(file).href;
  page.on("pageerror", (error) => troubles.push(error));
  page.on("console", (message) => message.type() === "error" && troubles.push(message.text()));
  page.on("dialog", (dialog) => troubles.push(dialog.message()));
  page.on("request", (request) => request.url() === url || troubles.push(request.url()));
  await page.goto(url);
  await use(page);
  await page.close();
  assert.deepEqual(troubles, []);
}

const nextFrame = (page) => page.evaluate(() => new Promise(requestAnimationFrame));
const selected = (page) => page.textContent("#nearby [aria-current] span");

/** The window's times and its number of messages, as the footer gives them. */
async function status(page) {
  await nextFrame(page);
  const [from, to, messages] = (await page.textContent("#status")).match(/[\d.]+/g).map(Number);
  return { from, to, messages };
}

/** Where the canvas has a colour: how many pixels, and their mean position on the page. */
async function find(page, colour) {
  await nextFrame(page);
  return page.$eval(
    "canvas",
    (canvas, rgb) => {
      const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
      let [pixels, x, y] = [0, 0, 0];
      for (let at = 0; at < data.length / 4; at++) {
        if (data[4 * at] !== rgb[0] || data[4 * at + 1] !== rgb[1] || data[4 * at + 2] !== rgb[2]) continue;
        [pixels, x, y] = [pixels + 1, x + (at % canvas.width), y + Math.floor(at / canvas.width)];
      }
      return { pixels, x: x / pixels, y: y / pixels + canvas.getBoundingClientRect().top };
    },
    COLOURS[colour],
  );
}

test("a replay opens on its violation, and comes back to it", async () => {
  const { failure } = JSON.parse(zksim(1, "run", example("spin-is-unfair"), "--json"));
  await withPage(1, ["replay", failure.file], async (page) => {
    assert.match(await page.textContent("h1"), /^fairness is broken/);
    assert.match(await selected(page), /gets the lock/);
    assert.match(await page.textContent("#tree"), /lock owned by client \d/);
    for (const colour of ["violation", "holds", "leads"]) assert.ok((await find(page, colour)).pixels > 500, colour);
    const opening = await status(page);
    await page.mouse.move(120, 400);
    await page.mouse.wheel(0, -900);
    await page.waitForFunction((to) => !document.querySelector("#status").textContent.includes(to), `to ${opening.to}`);
    assert.equal((await find(page, "violation")).pixels, 0);
    await page.click("#home");
    assert.deepEqual(await status(page), opening);
  });
});

test("zoom, drag, the axis and the kinds of message change what is drawn", async () => {
  await withPage(0, ["draw", scenarioFile(PAUSED_HOLDER)], async (page) => {
    const opening = await status(page);
    assert.equal(await page.isChecked("text=ping"), false);
    await page.check("text=ping");
    assert.ok((await status(page)).messages > opening.messages);
    await page.uncheck("text=ping");
    const squeezed = (await find(page, "stale")).pixels;
    await page.uncheck("#squeeze");
    assert.ok((await find(page, "stale")).pixels > squeezed);
    await page.click("#zoom-in");
    const zoomed = await status(page);
    assert.ok(zoomed.to - zoomed.from < 0.7 * (opening.to - opening.from));
    await page.mouse.move(600, 400);
    await page.mouse.down();
    await page.mouse.move(400, 400);
    await page.mouse.up();
    assert.ok((await status(page)).to > zoomed.to + 1);
  });
});

test("the tree follows the selected event", async () => {
  await withPage(0, ["draw", scenarioFile(PAUSED_HOLDER)], async (page) => {
    assert.equal(await page.textContent(".badge"), "pass");
    const [, paused] = (await selected(page)).match(/^fault: (client \d) is paused$/);
    const other = paused === "client 0" ? "client 1" : "client 0";
    const owners = async () => (await page.textContent("#tree")).match(/client \d/g)?.sort() ?? [];
    assert.deepEqual(await owners(), ["client 0", "client 1"]);
    for (let steps = 0; (await selected(page)) !== `ensemble ends the session of ${paused}`; steps++) {
      assert.ok(steps < 30);
      await page.keyboard.press("ArrowRight");
    }
    assert.deepEqual(await owners(), [other]);
    await page.keyboard.press("ArrowLeft");
    assert.deepEqual(await owners(), ["client 0", "client 1"]);
    const stale = await find(page, "stale");
    await page.mouse.click(stale.x, stale.y);
    assert.deepEqual(await owners(), [other]);
  });
});

test("names, data and titles stay text", async () => {
  const name = `</title></script><img src=x onerror="alert(1)"><!--<script> {{ 1 }} &amp; 'é'`;
  const node = `<img src=x onerror=alert(2)>`;
  const data = `</script><script>alert(3)</script><!-- \u2028 &lt;`;
  const file = scenarioFile(`
    name = ${JSON.stringify(name)}
    recipe = "lock/fair"
    faults = []
    presets = [{ path = ${JSON.stringify(`/${node}`)}, data = ${JSON.stringify(data)} }]`);
  await withPage(0, ["draw", file], async (page) => {
    assert.equal(await page.textContent("#name"), name);
    assert.ok((await page.title()).startsWith(name));
    assert.equal(await page.textContent("#tree p"), `/${node} = ${data}`);
    assert.equal(await page.locator("img").count(), 0);
    assert.equal(await page.locator("script").count(), 2);
  });
});

test("50 clients and over 100,000 events stay usable", async () => {
  const file = scenarioFile(`recipe = "lock/herd"\nclients = 50\nrounds = 4\nhold = "20ms"\nfaults = []`);
  await withPage(0, ["draw", file], async (page) => {
    assert.ok(await page.$eval("#run", (run) => JSON.parse(run.textContent).events.length > 100_000));
    assert.match(await page.textContent("#status"), /zoom in/);
    assert.ok((await find(page, "holds")).pixels > 1000);
    for (let presses = 0; presses < 12; presses++) await page.keyboard.press("+");
    await nextFrame(page);
    assert.doesNotMatch(await page.textContent("#status"), /zoom in/);
    assert.ok((await page.locator("*").count()) < 1000);
  });
});

test("a violation on a lane below the screen is scrolled into view", async () => {
  const file = scenarioFile(`
    recipe = "lock/herd"
    clients = 150
    rounds = 1
    faults = []
    properties = ["herd"]
    max_wakeups = 1`);
  // Seeds differ in whose lane it is, and about 50 lanes fit.
  for (let seed = 0, client = 0; client < 60; seed++) {
    assert.ok(seed < 20);
    await withPage(1, ["draw", file, "--seed", String(seed)], async (page) => {
      client = Number((await selected(page)).match(/\d+/)[0]);
      assert.ok((await find(page, "selection")).pixels > 30);
    });
  }
});

test("the comparison charts every lock, with no label cut off or on top of another", async () => {
  for (const [options, charts, rows] of [
    ["--clients 2,40,45,48,50", 14, 20],
    ["--clients 1", 6, 4],
    ["--clients 3,300 --rate 3 --latency 10ms --hold 5ms", 14, 8],
    ["--clients 9 --think 0s,1ms,2s --zones 3/1@0ms,2/1@0ms+1/1@10ms --locks fair,lock/read-write --failover", 22, 24],
  ]) {
    await withPage(0, ["compare", "--seeds", "1", ...options.split(" ")], async (page) => {
      assert.equal(await page.getByRole("img", { name: /\w+.* (Wait against|Through|Who is|By )/ }).count(), charts);
      assert.equal(await page.locator("svg").count(), charts);
      assert.equal(await page.locator("tbody tr").count(), rows);
      assert.match(await page.locator("figure:has(b:text-is('fair'))").last().textContent(), / 0 of \d+ out of order/);
      const faults = await page.$$eval("svg", (charts) =>
        charts.flatMap((chart) => {
          const frame = chart.getBoundingClientRect();
          const boxes = [...chart.querySelectorAll("text")].map((text) => [text, text.getBoundingClientRect()]);
          const meet = (a, b) => a.left < b.right && b.left < a.right && a.top < b.bottom - 1 && b.top < a.bottom - 1;
          const isCut = (box) => box.left < frame.left || box.right > frame.right || box.top < frame.top;
          const isCovered = (box) => boxes.some(([, other]) => other !== box && meet(box, other));
          return boxes.filter(([, box]) => isCut(box) || isCovered(box)).map(([text]) => text.textContent);
        }),
      );
      assert.deepEqual(faults, []);
    });
  }
});
