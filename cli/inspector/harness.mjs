// Opens the page in real headless Chromium. SCENEBAKE is the program; CHROMIUM is the browser, if that is not on PATH.
// With SCREENSHOTS set to a folder, pictures go there. SCENEBAKE_CORPUS adds real content.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { after } from "node:test";
import { fileURLToPath, pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

export const checkout = fileURLToPath(new URL("../..", import.meta.url));
const program = path.resolve(process.env.SCENEBAKE ?? path.join(checkout, "target/release/scenebake"));
const work = fs.mkdtempSync(path.join(os.tmpdir(), "inspector-"));
const onPath = process.env.PATH.split(path.delimiter).map((folder) => path.join(folder, "chromium")).find(fs.existsSync);
export const browser = await chromium.launch({ executablePath: process.env.CHROMIUM ?? onPath, args: ["--disable-gpu"] });
after(() => browser.close().then(() => fs.rmSync(work, { recursive: true })));

export const SAMPLE = { cwd: checkout, options: ["--assets", "assets", "--components", "examples/terminal/src/components.rs"] };

export function run({ cwd, options }, ...words) {
  return execFileSync(program, [...words, ...options], { cwd, encoding: "utf8", stdio: "pipe", maxBuffer: 1 << 30 });
}

const COMPONENTS = `#[derive(SceneComponent)] struct To(ObjectHandle);
  #[derive(SceneComponent)] struct Lamp { #[bake(default = 2.5)] power: f32 }
  #[derive(SceneComponent)] struct Steps(Vec<f32>);
  #[derive(SceneValue)] struct Gravity(f32);
  #[derive(SceneValue)] struct Goal { at: ObjectHandle }`;

export function project(files, ...options) {
  const cwd = fs.mkdtempSync(path.join(work, "project-"));
  fs.writeFileSync(path.join(cwd, "c.rs"), COMPONENTS);
  Object.entries(files).forEach(([name, text]) => fs.writeFileSync(path.join(cwd, name), text));
  return { cwd, options: ["--assets", ".", "--components", "c.rs", ...options] };
}

// Any request but that for the file, and any error on the page, fails the test.
export async function open(context, inspected, file = path.join(fs.mkdtempSync(path.join(work, "page-")), "inspector.html")) {
  run(inspected, "inspect", "-o", file);
  const page = await browser.newPage({ viewport: { width: 1280, height: 800 }, permissions: ["clipboard-read", "clipboard-write"], offline: true });
  const faults = [];
  page.on("request", (request) => request.url().startsWith(pathToFileURL(file).href) || faults.push(request.url()));
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (message) => faults.push(message.text()));
  context.after(() => page.close().then(() => assert.deepEqual(faults, [])));
  await timed(context, `opening ${fs.statSync(file).size} bytes`, page, () => page.goto(pathToFileURL(file).href).then(() => page.locator("#tabs [aria-pressed=true]").waitFor()));
  return page;
}

// Times are reported, and never asserted.
export async function timed(context, what, page, action) {
  const start = performance.now();
  await action();
  await page.evaluate(() => new Promise((done) => requestAnimationFrame(() => setTimeout(done))));
  context.diagnostic(`${what}: ${Math.round(performance.now() - start)} ms`);
}

export async function press(page, keys) {
  for (const key of keys.split(" ")) await page.keyboard.press(key);
}

export async function goTo(page, query) {
  await press(page, "/");
  await page.keyboard.insertText(query);
  await press(page, "Enter");
}

export const shows = (page, title) => page.locator("#panel h2").getByText(title).first().waitFor({ timeout: 20000 });

export async function photograph(page, name) {
  if (process.env.SCREENSHOTS) await page.screenshot({ path: path.join(process.env.SCREENSHOTS, `${name}.png`) });
}

export const LEVEL = {
  "turret.prefab.ron": 'Prefab(root: (name: "turret", children: [(id: "muzzle", name: "muzzle")]))',
  "cellar.scene.ron": 'Scene(extern_keys: ["player"], objects: [(name: "rat", components: [To("G:player")])])',
  "yard.scene.ron": `Scene(layers: ["cellar"], objects: [(name: "Hero", key: "player"), (prefab: "turret", position: (50, 0, 0)),
    (prefab: "turret", position: (90, 0, 30)), (components: [Lamp], layer: 3, position: (0, 0, 40))])`,
};
