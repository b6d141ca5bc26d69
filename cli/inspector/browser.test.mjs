// The tree, the search, the panels and the history.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { LEVEL, SAMPLE, browser, goTo, open, photograph, press, project, run, shows, timed } from "./harness.mjs";

test("the sample game, by keyboard alone", async (context) => {
  const page = await open(context, SAMPLE);
  await shows(page, "Hero @0");
  await press(page, "ArrowDown ArrowLeft ArrowDown");
  await shows(page, "south turret @4");
  assert.match(await page.locator("#panel").innerText(), /range\s+6\s+argument yard.scene.ron:6/);
  await photograph(page, "sample");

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

test("a fault in a prefab leads to its objects in every entry, and to its line", async (context) => {
  const broken = project({ ...LEVEL, "turret.prefab.ron": 'Prefab(root: (name: "turret", components: [To(Id("none"))]))', "hill.scene.ron": 'Scene(objects: [(), (prefab: "turret")])' });
  const page = await open(context, broken);
  await page.locator("#tab-diagnostics").click();
  assert.deepEqual(await page.locator("#panel li li").allInnerTexts(), ["hill › turret", "turret › turret", "yard › turret @1", "yard › turret @2"]);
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
  assert.match(await panel(), /Referred to by \(1\)\s+← rat To/);
  await goTo(page, "@2");
  assert.match(await panel(), /give an id to `turret` in yard\./);
  await goTo(page, "layer:3");
  await shows(page, "(Lamp) @5");
  assert.match(await panel(), /power\s+2.5\s+Rust default/);
  await page.locator("#entries").selectOption("turret");
  await shows(page, "turret @0");
  assert.match(await panel(), /← yard › turret @1 instance[^]*← yard › turret @3 instance/);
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

test("the search takes each way to write an object, and each text that the page copies", async (context) => {
  const page = await open(context, project({
    "p.prefab.ron": 'Prefab(root: (name: "p", children: [(id: "tip", name: "end")]))',
    "main.scene.ron": `Scene(objects: [(id: "player", name: "Hero", key: "k"), (name: "Hero's \\"sword\\""),
      (id: "one", prefab: "p"),
      (prefab: "p", name: "two")])`,
  }));
  const found = async (query) => {
    await page.locator("#search").fill(query);
    return page.locator("#tree .name:not(.dim)").allInnerTexts();
  };
  for (const query of ["Id(player)", 'Id("player")', "Name(Hero)", 'Name("Hero")', '"G:k"', "First(Hero)"]) assert.deepEqual(await found(query), ["Hero"], query);
  assert.deepEqual(await found("Id(one/tip)"), ["end"]);
  assert.deepEqual(await found("main.scene.ron:3"), ["two"]);
  await goTo(page, "@0");
  await page.locator("#search").fill("");
  for (const holder of [undefined, 2]) {
    if (holder) await page.locator(`#row-${holder}`).click().then(() => press(page, "h"));
    for (const index of holder ? [2, 3] : [0, 1, 2, 3, 4]) {
      await page.locator(`#row-${index}`).click();
      const [name, text] = [await page.locator(`#row-${index} .name`).innerText(), await page.locator("#reference").innerText()];
      assert.deepEqual(await found(text), [name], text);
      await page.locator("#search").fill("");
    }
  }
});

test("a match opens to its children, and the tree is as before afterwards", async (context) => {
  const page = await open(context, project(LEVEL));
  const names = () => page.locator("#tree .name").allInnerTexts();
  const before = await names();
  await goTo(page, "@1");
  assert.deepEqual(await names(), ["turret"]);
  await page.locator("#row-1 .twist").click();
  await page.locator("#row-2").click();
  assert.deepEqual([await names(), await page.locator("#search").inputValue()], [["turret", "muzzle"], "@1"]);
  await press(page, "ArrowLeft ArrowLeft");
  assert.deepEqual(await names(), ["turret"]);
  await page.locator("#search").fill("");
  assert.deepEqual(await names(), before);
});

test("a scene shows its layers, its resources and what uses it, apart from its first object", async (context) => {
  const page = await open(context, project({
    "cellar.scene.ron": 'Scene(resources: [Gravity(9.5)], objects: [(name: "rat", key: "rat")])',
    "yard.scene.ron": `Scene(layers: ["cellar"], extern_keys: ["rat"], resources: [Goal(at: Name("cat"))],
      objects: [(name: "cat", components: [To("G:rat")]), ()])`,
  }));
  const panel = () => page.locator("#panel").innerText();
  assert.match(await panel(), /Referred to by \(1\)\s+← the resource Goal at/);
  await page.locator("#panel td a", { hasText: "rat" }).click();
  await shows(page, "rat @0");
  assert.deepEqual([await page.title(), await page.locator("[aria-selected=true] .layer").innerText()], ["yard · scenebake", "cellar"]);
  await page.locator("#tab-resources").click();
  assert.match(await panel(), /yard sets\s+Goal\s+at\s+Name\("cat"\)\s+→ cat\s+scene [^]*cellar sets\s+Gravity\s+Gravity\(9.5\)\s+scene /);

  await page.locator("#entries").selectOption("cellar");
  assert.match(await panel(), /Referred to by \(1\)\s+← yard › cat late/);
  await page.locator("#tab-uses").click();
  assert.match(await panel(), /\(1\)\s+← yard layer/);
});

test("a diagnostic's list has distinct links, leaves out what overrides the fault, and keeps its place", async (context) => {
  const page = await open(context, project({
    "p.prefab.ron": `Prefab(root: (name: "p", tag: "${"long ".repeat(60)}", components: [To(Id("none"))]))`,
    "main.scene.ron": `Scene(objects: [(prefab: "p", name: "mended", components: [To(".")]), ${'(prefab: "p"),'.repeat(80)}])`,
  }));
  await page.setViewportSize({ width: 700, height: 800 });
  await page.locator("#tab-diagnostics").click();
  assert.ok(await page.locator("#panel pre").evaluate((it) => it.scrollWidth > it.clientWidth), "a long line scrolls");
  await page.getByText("Show more").click();
  const [links, scrollTop] = [page.locator("#panel li li a"), () => page.locator("#panel").evaluate((it) => it.scrollTop)];
  const texts = await links.allInnerTexts();
  assert.deepEqual([texts.length, new Set(texts).size, texts.includes("mended")], [81, 81, false]);
  await links.nth(60).focus();
  const place = await scrollTop();
  await press(page, "Enter");
  await shows(page, "p @61");
  assert.equal(await scrollTop(), 0);
  await page.goBack();
  await shows(page, "The whole project");
  assert.equal(await scrollTop(), place);
  await press(page, "Tab Enter");
  await shows(page, "p @62");
});

test("values come first, and a constant shows its own value and file", async (context) => {
  const page = await open(context, project({
    "watts.value.ron": "60.5",
    "main.scene.ron": 'Scene(objects: [(name: "a", components: [Lamp(power: Const("watts")), Steps([1, Const("watts")])])])',
  }));
  const rows = (await page.locator("#panel tr:has(td)").allInnerTexts()).map((it) => it.replace(/\s+/g, " ").trim());
  assert.deepEqual(rows, [
    'name "a" scene main.scene.ron:1 ↗',
    "power 60.5 constant watts.value.ron:1 ↗",
    'Steps([1, Const("watts")]) scene main.scene.ron:1 ↗',
    "(constant watts) 60.5 constant watts.value.ron:1 ↗",
  ]);
});

test("the sizes lead to every entry", async (context) => {
  const page = await open(context, project(Object.fromEntries(Array.from({ length: 40 }, (_, n) => [`p${n}.prefab.ron`, "Prefab(root: ())"]))));
  await page.locator("#tab-sizes").click();
  await page.getByText("16 more").click();
  assert.equal(await page.locator("#panel a").count(), 40);
  await page.getByRole("link", { name: "p39" }).click();
  assert.equal(await page.title(), "p39 · scenebake");
});

test("arrow keys add no steps to the history, and a page from a server has no links to relative files", async (context) => {
  const level = project(LEVEL);
  const file = path.join(level.cwd, "inspector.html");
  const page = await open(context, level, file);
  await page.locator("#row-1").click();
  await press(page, "ArrowDown ArrowDown");
  await page.goBack();
  await shows(page, "Hero @0");

  // Playwright answers the request itself, so nothing goes to the network.
  const served = await browser.newPage();
  context.after(() => served.close());
  await served.route("**", (route) => route.fulfill({ path: file }));
  await served.goto("http://inspector.test/");
  await shows(served, "Hero @0");
  assert.deepEqual([await served.locator(".place").count() > 0, await served.locator("a.open").count()], [true, 0]);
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
