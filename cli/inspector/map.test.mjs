// The map.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { LEVEL, checkout, goTo, open, photograph, press, project, shows, timed } from "./harness.mjs";

/** Waits for the next drawing, and returns the red, green, blue and alpha of a canvas at a point of the page. */
async function colourAt(page, canvas, [x, y]) {
  await page.evaluate(() => new Promise((done) => requestAnimationFrame(() => setTimeout(done))));
  return page.locator(canvas).evaluate((it, [x, y]) => {
    const [box, copy] = [it.getBoundingClientRect(), new OffscreenCanvas(1, 1).getContext("2d")];
    copy.drawImage(it, Math.floor(x - box.x), Math.floor(y - box.y), 1, 1, 0, 0, 1, 1);
    return [...copy.getImageData(0, 0, 1, 1).data];
  }, [x, y]);
}

/** Where a point is on the page, while the map shows all of a scene with these bounds. Its y grows downward. */
async function locator(page, [left, top, right, bottom]) {
  const box = await page.locator("#map").evaluate((it) => ({ ...it.getBoundingClientRect().toJSON(), width: it.clientWidth, height: it.clientHeight }));
  const scale = Math.min((box.width - 140) / (right - left), (box.height - 80) / (bottom - top));
  return (x, y) => [box.x + box.width / 2 + (x - (left + right) / 2) * scale, box.y + box.height / 2 + 12 + (y - (top + bottom) / 2) * scale];
}

/** A BMP file of 16 by 8 pixels. Its left half is red above and green below, and its right half is white. */
function sheet() {
  const file = Buffer.alloc(54 + 16 * 8 * 3);
  file.write("BM");
  for (const [at, value] of [[2, file.length], [10, 54], [14, 40], [18, 16], [22, -8], [26, 1 | (24 << 16)]]) file.writeInt32LE(value, at);
  for (let pixel = 0; pixel < 16 * 8; pixel++) file.set(pixel % 16 >= 8 ? [255, 255, 255] : pixel < 64 ? [0, 0, 255] : [0, 255, 0], 54 + pixel * 3);
  return file;
}

const [RED, GREEN, BLUE, WHITE] = [[255, 0, 0, 255], [0, 255, 0, 255], [0, 0, 255, 255], [255, 255, 255, 255]];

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

test("a click takes the nearest dot, however near the selected one is", async (context) => {
  const row = Array.from({ length: 101 }, (_, n) => `(name: "n${n}", position: (${n}, 0, 0))`);
  const page = await open(context, project({ "main.scene.ron": `Scene(objects: [${row}, (position: (0, 0, 1))])` }));
  const at = await locator(page, [0, 0, 100, 1]);
  for (const n of [50, 51, 50, 49, 49]) {
    await page.mouse.click(...at(n, 0));
    assert.equal(await page.locator("#panel h2").innerText(), `n${n} @${n}`);
  }
});

test("the map follows the selection and the colour scheme, and colours dots by prefab", async (context) => {
  const page = await open(context, project(LEVEL));
  const at = await locator(page, [0, 0, 90, 40]);
  const [one, other, plain] = [await colourAt(page, "#map", at(50, 0)), await colourAt(page, "#map", at(90, 30)), await colourAt(page, "#map", at(0, 40))];
  assert.deepEqual([one, plain], [other, [0x5d, 0x67, 0x72, 255]]);
  assert.notDeepEqual(one, plain);

  await press(page, "f");
  await page.locator("#row-3").click();
  const box = await page.locator("#map").boundingBox();
  const middle = [box.x + box.width / 2, box.y + box.height / 2];
  assert.deepEqual(await colourAt(page, "#map", middle), [0x1d, 0x23, 0x29, 255]);
  await page.emulateMedia({ colorScheme: "dark" });
  await page.evaluate(() => new Promise(requestAnimationFrame));
  assert.deepEqual(await colourAt(page, "#map", middle), [0xe3, 0xe7, 0xeb, 255]);
});

test("a level opens from above, whichever way is up, and has names where there is room", async (context) => {
  for (const [plane, place] of [["x, z", (x, far, high) => [x, high, far]], ["x, y down", (x, far, high) => [x, far, high]]]) {
    const maze = Array.from({ length: 100 }, (_, n) => `(name: "wall", position: (${place(n % 10, Math.floor(n / 10), 0)}))`);
    const page = await open(context, project({
      "maze.scene.ron": `Scene(objects: [${maze}, (name: "sun", position: (${place(20, 5, 500)})), (position: (${place(5, 5, 90)}))])`,
      "small.scene.ron": `Scene(objects: [(), (position: (${place(1, 1, 9)}))])`,
    }));
    assert.equal(await page.locator("#plane").inputValue(), plane);
    const names = await page.evaluate(() => new Promise((done) => {
      const written = [];
      CanvasRenderingContext2D.prototype.strokeText = (text) => written.push(text);
      document.getElementById("fit").click();
      requestAnimationFrame(() => done(written));
    }));
    assert.deepEqual(names, ["wall", "sun"], "the selected object, and the one whose name tells something");
    await page.locator("#entries").selectOption("small");
    assert.equal(await page.locator("#plane").inputValue(), plane);
  }
});

test("tiles are drawn with their flips over the background, also in a project with errors", async (context) => {
  const image = "<!--<script>.bmp";
  const tilesets = [{ firstgid: 1, name: "set", image, imagewidth: 16, imageheight: 8, tilewidth: 8, tileheight: 8, columns: 2, tilecount: 2 }];
  const layers = [{ type: "tilelayer", name: "ground", width: 2, height: 2, data: [1, 1 | (1 << 30), 0, 2] }];
  const page = await open(context, project({
    [image]: sheet(),
    "map.tmj": JSON.stringify({ orientation: "orthogonal", width: 2, height: 2, tilewidth: 8, tileheight: 8, backgroundcolor: "#0000ff", tilesets, layers }),
    "all.levels.ron": 'Levels(files: ["map.tmj"])',
    "bad.prefab.ron": "(",
  }));
  const at = await locator(page, [0, 0, 16, 16]);
  for (const entry of ["all/map", "all"]) {
    await page.locator("#entries").selectOption(entry);
    for (const [x, y, colour] of [[4, 2, RED], [4, 6, GREEN], [12, 2, GREEN], [12, 6, RED], [4, 12, BLUE], [12, 12, WHITE]]) {
      assert.deepEqual(await colourAt(page, "#grid", at(x, y)), colour, `${x}, ${y} in ${entry}`);
    }
  }
});

test("sprites are drawn with their cells, colours, anchors and transforms, and can be clicked", async (context) => {
  const page = await open(context, {
    ...project({
      "Cargo.toml": '[package]\nname = "game"\nmetadata.scenebake = { engine = "bevy", assets = "." }',
      "Cargo.lock": fs.readFileSync(path.join(checkout, "Cargo.lock")),
      "sheet.bmp": sheet(),
      "cell.prefab.ron": `Prefab(params: {"index": 0, "color": "#fff"}, root: (components: [
        Sprite(image: "sheet.bmp", color: Param("color"), texture_atlas: (layout: Grid(cell: (8, 8), columns: 2, rows: 1), index: Param("index")))]))`,
      "main.scene.ron": `Scene(objects: [
        (components: [Sprite("sheet.bmp"), Anchor(TOP_LEFT)]),
        (name: "turned", prefab: "cell", position: (4, -12, 0), rotation: Euler(0, 0, 90)),
        (prefab: "cell", position: (12, -12, 0), args: {"index": 1, "color": "#00f"}),
        (prefab: "cell", position: (12, -12, -1)),
        (prefab: "cell", position: (12, -4, 1), active: false)])`,
    }),
    options: ["--components", "c.rs"],
  });
  const at = await locator(page, [0, 0, 16, 16]);
  for (const [x, y, colour] of [[4, 2, RED], [4, 6, GREEN], [12, 2, WHITE], [2, 12, RED], [6, 12, GREEN], [12, 10, BLUE]]) {
    assert.deepEqual(await colourAt(page, "#grid", at(x, y)), colour, `${x}, ${y}`);
  }
  await page.mouse.click(...at(1, 15));
  await shows(page, "turned @1");
});

test("the 2D game's world has a link from one level into another", async (context) => {
  const page = await open(context, { cwd: path.join(checkout, "examples/lantern"), options: [] });
  await page.locator("#entries").selectOption("wood");
  await goTo(page, "things/gate");
  await page.locator("#search").fill("");
  // The picture is for the manual, where the layers' many walls would fill the tree.
  await page.locator("#tree").evaluate((tree) => (tree.scrollTop = 0));
  const openLayers = page.locator("[aria-expanded=true]", { hasText: "LevelTiles" });
  for (let layer = 0; layer < 6; layer++) await openLayers.first().locator(".twist").click();
  await page.locator("#fit").click();
  assert.match(await page.locator("#panel").innerText(), /→ marsh\/things\/lever/);
  await photograph(page, "inspector");
});
