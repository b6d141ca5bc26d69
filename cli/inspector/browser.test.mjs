// The page in real headless Chromium. SCENEBAKE is the program; CHROMIUM is the browser, if that is not on PATH.
// With SCREENSHOTS set to a folder, pictures go there. SCENEBAKE_CORPUS adds real content.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { after, test } from "node:test";
import { fileURLToPath, pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

const checkout = fileURLToPath(new URL("../..", import.meta.url));
const program = path.resolve(process.env.SCENEBAKE ?? path.join(checkout, "target/release/scenebake"));
const work = fs.mkdtempSync(path.join(os.tmpdir(), "inspector-"));
const onPath = process.env.PATH.split(path.delimiter).map((folder) => path.join(folder, "chromium")).find(fs.existsSync);
const browser = await chromium.launch({ executablePath: process.env.CHROMIUM ?? onPath, args: ["--disable-gpu"] });
after(() => browser.close().then(() => fs.rmSync(work, { recursive: true })));

const SAMPLE = { cwd: checkout, options: ["--assets", "assets", "--components", "examples/terminal/src/components.rs"] };

function run({ cwd, options }, ...words) {
  return execFileSync(program, [...words, ...options], { cwd, encoding: "utf8", stdio: "pipe", maxBuffer: 1 << 30 });
}

function project(files) {
  const cwd = fs.mkdtempSync(path.join(work, "project-"));
  fs.writeFileSync(path.join(cwd, "c.rs"), "#[derive(SceneComponent)] struct To(ObjectHandle); #[derive(SceneComponent)] struct Lamp { #[bake(default = 2.5)] power: f32 }");
  Object.entries(files).forEach(([name, text]) => fs.writeFileSync(path.join(cwd, name), text));
  return { cwd, options: ["--assets", ".", "--components", "c.rs"] };
}

// Any request but that for the file, and any error on the page, fails the test.
async function open(context, inspected, file = path.join(fs.mkdtempSync(path.join(work, "page-")), "inspector.html")) {
  run(inspected, "inspect", "-o", file);
  const page = await browser.newPage({ viewport: { width: 1280, height: 800 }, permissions: ["clipboard-read", "clipboard-write"], offline: true });
  const faults = [];
  page.on("request", (request) => request.url().startsWith(pathToFileURL(file).href) || faults.push(request.url()));
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (message) => faults.push(message.text()));
  context.after(() => page.close().then(() => assert.deepEqual(faults, [])));
  await timed(context, `opening ${fs.statSync(file).size} bytes`, page, () => page.goto(pathToFileURL(file).href));
  return page;
}

// Times are reported, and never asserted.
async function timed(context, what, page, action) {
  const start = performance.now();
  await action();
  await page.evaluate(() => new Promise((done) => requestAnimationFrame(() => setTimeout(done))));
  context.diagnostic(`${what}: ${Math.round(performance.now() - start)} ms`);
}

async function press(page, keys) {
  for (const key of keys.split(" ")) await page.keyboard.press(key);
}

async function goTo(page, query) {
  await press(page, "/");
  await page.keyboard.insertText(query);
  await press(page, "Enter");
}

const shows = (page, title) => page.locator("#panel h2").getByText(title).first().waitFor({ timeout: 20000 });

async function photograph(page, name) {
  if (process.env.SCREENSHOTS) await page.screenshot({ path: path.join(process.env.SCREENSHOTS, `${name}.png`) });
}

test("the sample game, by keyboard alone", async (context) => {
  const page = await open(context, SAMPLE);
  await shows(page, "Hero @0");
  await press(page, "ArrowDown ArrowLeft ArrowDown");
  await shows(page, "south turret @4");
  assert.match(await page.locator("#panel").innerText(), /range\s+6\s+argument yard.scene.ron:6/);
  await photograph(page, "inspector");

  await page.locator("#panel a", { hasText: "Hero" }).focus();
  await press(page, "Enter");
  await shows(page, "Hero @0");
  assert.deepEqual(await page.locator("#panel h3 + ul a:not(.open)").allInnerTexts(), ["north turret", "south turret"]);
  await page.goBack();
  await shows(page, "south turret @4");

  await goTo(page, "lever");
  assert.deepEqual(await page.locator("#tree .name").allInnerTexts(), ["west gate", "lever", "east gate", "lever"]);
  await press(page, "h");
  await goTo(page, "door");
  await press(page, "c");
  await page.getByText('Copied "../door"').waitFor();
  assert.equal(await page.evaluate(() => navigator.clipboard.readText()), '"../door"');

  await page.locator("#tab-sizes").press("Enter");
  assert.match(await page.locator("#panel").innerText(), /Glyph\s+\d+[^]*The pack: [\d,]+ bytes[^]*scenes\/cellar/);
  await photograph(page, "sizes");
});

test("the map draws a line for a reference, and a click chooses an object", async (context) => {
  const scene = 'Scene(objects: [Object(name: "a", components: [To(Name("b"))]), Object(name: "b", position: (9, 0, 0))])';
  const page = await open(context, project({ "main.scene.ron": scene }));
  const box = await page.locator("#map").boundingBox();
  const painted = await page.locator("#map").evaluate((map) => {
    const column = map.getContext("2d").getImageData(map.width / 2, 0, 1, map.height).data;
    return column.filter((value, at) => at % 4 === 3 && value > 0).length;
  });
  assert.ok(painted > 0 && painted < 5, `${painted}`);
  await page.mouse.click(box.x + box.width - 70, box.y + box.height / 2 + 12);
  await shows(page, "b @1");
});

test("each reference that is offered finds its object", async (context) => {
  const tricky = project({
    "p.prefab.ron": 'Prefab(root: Object(name: "p", attach: Detached, children: [Object(id: "i", name: "x"), Object(children: [Object(name: "y")])]))',
    "main.scene.ron": `Scene(objects: [Object(key: "k", children: [Object(id: "one", prefab: "p"), Object(prefab: "p", name: "é \\"q\\""),
      Object(name: "a/b"), Object(name: ".."), Object(name: "twin"), Object(name: "twin", children: [Object(name: "x")])])])`,
  });
  for (const [inspected, name] of [[SAMPLE, "scenes/yard"], [tricky, "main"]]) {
    const page = await open(context, inspected);
    const offers = await page.evaluate(() => {
      const entry = [...document.querySelectorAll("script[id^=entry-]")].map((it) => new Entry(JSON.parse(it.textContent)))
        .find((it) => document.title.startsWith(`${it.data.entry} `));
      return [...entry.objects.keys()].flatMap((target) => [0, 3, entry.objects.length - 2].map((from) => [target, from, entry.referenceTo(target, from)]));
    });
    assert.ok(offers.filter((it) => it[2]).length > offers.length / 2);
    for (const [target, from, text] of offers.filter((it) => it[2])) {
      const { outcome, matches } = JSON.parse(run(inspected, "find", name, text, "--from", `@${from}`, "--json"));
      assert.deepEqual([outcome, matches[0].index], ["found", target], `${text} from ${from}`);
    }
  }
});

test("names stay text, and diagnostics are in place", async (context) => {
  const name = "</script><img src=x onerror=console.log(1)><!--";
  const objects = `Object(), Object(children: [Object(name: "${name}", key: "${name}", components: [To("<b>none")])])`;
  const page = await open(context, project({ "a&b #@1.scene.ron": `Scene(objects: [${objects}])`, "bad.prefab.ron": "(" }));
  await press(page, "n");
  await shows(page, name);
  assert.match(await page.locator("#panel pre").innerText(), /SB0502.*`<b>none`/);
  assert.match(await page.locator("[aria-selected=true]").innerText(), /⚠ error/);
  await photograph(page, "errors");
  await page.reload();
  await shows(page, name);
  await page.locator("#tab-diagnostics").click();
  assert.deepEqual([await page.locator("#panel pre").count(), await page.locator("img, b").count()], [2, 0]);
});

const LEVEL = {
  "turret.prefab.ron": 'Prefab(root: (name: "turret", children: [(id: "muzzle", name: "muzzle")]))',
  "cellar.scene.ron": 'Scene(extern_keys: ["player"], objects: [(name: "rat", components: [To("G:player")])])',
  "yard.scene.ron": `Scene(layers: ["cellar"], objects: [(name: "Hero", key: "player"), (prefab: "turret", position: (50, 0, 0)),
    (prefab: "turret", position: (90, 0, 30)), (components: [Lamp], layer: 3, position: (0, 0, 40))])`,
};

test("a fault in a prefab leads to its objects in every entry, and to its line", async (context) => {
  const broken = project({ ...LEVEL, "turret.prefab.ron": 'Prefab(root: (name: "turret", components: [To(Id("none"))]))', "hill.scene.ron": 'Scene(objects: [(), (prefab: "turret")])' });
  const page = await open(context, broken);
  await page.locator("#tab-diagnostics").click();
  assert.deepEqual(await page.locator("#panel li li").allInnerTexts(), ["hill › turret", "turret › turret", "yard › turret", "yard › turret"]);
  assert.equal(await page.locator("#panel .open").getAttribute("href"), `vscode://file${broken.cwd}/turret.prefab.ron:1`);
  await page.locator("#panel .place").click();
  await page.getByText(/^Copied .*turret.prefab.ron:1$/).waitFor();
  await page.locator("#panel li li a").first().click();
  await shows(page, "turret @1");
  assert.equal(await page.title(), "hill · scenebake");
});

test("an object shows its defaults, all that refers to it, and what a reference to it needs", async (context) => {
  const page = await open(context, project(LEVEL));
  const panel = () => page.locator("#panel").innerText();
  assert.match(await panel(), /Referred to by \(1\)\s+← cellar @0 late/);
  await goTo(page, "@2");
  assert.match(await panel(), /give an id to `turret` in yard\./);
  await goTo(page, "layer:3");
  await shows(page, "(Lamp) @5");
  assert.match(await panel(), /power\s+2.5\s+Rust default/);
  await page.locator("#entries").selectOption("turret");
  await shows(page, "turret @0");
  assert.match(await panel(), /← yard @1 instance[^]*← yard @3 instance/);
});

test("searches take keys, paths and layers, and the history and the address keep to objects", async (context) => {
  const level = project(LEVEL);
  const file = path.join(level.cwd, "inspector.html");
  const page = await open(context, level, file);
  for (const [query, title] of [["turret/muzzle", "turret/muzzle @2"], ["G:player", "Hero @0"], ["rat", "rat @0"]]) {
    await goTo(page, query);
    await shows(page, title);
  }
  await page.goBack();
  await shows(page, "Hero @0");
  await page.locator("#row-3").click();
  await page.locator("#row-4").click();
  await page.goBack();
  await shows(page, "turret @3");

  fs.writeFileSync(path.join(level.cwd, "yard.scene.ron"), LEVEL["yard.scene.ron"].replace("objects: [", 'objects: [(name: "new"), '));
  run(level, "inspect", "-o", file);
  await page.reload();
  await shows(page, "turret @4");
});

test("the map frames, names and steps through objects, and the panes resize", async (context) => {
  const page = await open(context, project(LEVEL));
  const scale = () => page.locator("#scale").innerText().then(Number);
  const whole = await scale();
  await page.locator("#row-1").click();
  await timed(context, "framing", page, () => press(page, "f"));
  assert.ok((await scale()) < whole);
  const box = await page.locator("#map").boundingBox();
  const centre = [box.x + box.width / 2, box.y + box.height / 2 + 12];
  await page.mouse.move(...centre);
  assert.equal(await page.locator("#tip").innerText(), "turret\nmuzzle");
  for (const title of ["turret/muzzle @2", "turret @1"]) {
    await page.mouse.click(...centre);
    await shows(page, title);
  }
  await page.locator("#split-tree").dragTo(page.locator("#tree"), { targetPosition: { x: 200, y: 300 } });
  assert.ok(Math.abs((await page.locator("#tree").boundingBox()).width - 200) < 5);
  await page.locator("#split-map").press("ArrowDown");
  assert.ok((await page.locator("#map").boundingBox()).height > box.height);
});

test("100,000 objects make only a screenful of elements", async (context) => {
  const parts = Array.from({ length: 9 }, (_, part) => `Object(name: "part${part}", components: [To("..")]),`).join("");
  const place = (_, n) => `Object(id: "u${n}", prefab: "unit", position: (${(n * 7919) % 1000}, 0, ${n / 20}), args: {"to": Id("u${n >> 1}")}),\n`;
  const page = await open(context, project({
    "unit.prefab.ron": `Prefab(params: {"to": Required}, root: Object(name: "unit", components: [To(Param("to"))], children: [${parts}]))`,
    "town.scene.ron": `Scene(objects: [${Array.from({ length: 10000 }, place).join("")}])`,
  }));
  await timed(context, "a step in the tree", page, () => press(page, "End"));
  await shows(page, "unit @99990");
  await timed(context, "a search", page, () => goTo(page, "part8"));
  assert.equal(await page.locator("#status").innerText(), "10000 found");
  await timed(context, "a zoom", page, () => page.locator("#map").press("+"));
  assert.ok((await page.locator("*").count()) < 1000);
  await photograph(page, "town");
});

const corpora = process.env.SCENEBAKE_CORPUS;
for (const corpus of corpora ? fs.readdirSync(corpora).filter((it) => fs.existsSync(path.join(corpora, it, "components.rs"))) : []) {
  test(`every entry of the corpus ${corpus}`, async (context) => {
    const page = await open(context, { cwd: path.join(corpora, corpus), options: ["--assets", "assets", "--components", "components.rs"] });
    await press(page, "ArrowRight ArrowDown ArrowDown");
    await photograph(page, corpus);
    const names = await page.locator("#entries option").evaluateAll((all) => all.map((it) => it.value));
    for (const name of names) {
      await page.locator("#entries").selectOption(name);
      await page.waitForFunction((wanted) => document.title.startsWith(`${wanted} `), name, { polling: 2 });
    }
    assert.ok(names.length > 10);
  });
}
