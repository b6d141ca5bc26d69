// The extension in a real VS Code: `code-server`, in headless Chromium. Both and `scenebake` are on PATH.
// EXTENSIONS is the folder into which the packed extension has been installed, as `.ci/editors.sh` does.
// With SCREENSHOTS set to a folder, a picture goes there.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { chromium } from "playwright-core";

const here = fileURLToPath(new URL(".", import.meta.url));
const onPath = (name) => process.env.PATH.split(path.delimiter).map((folder) => path.join(folder, name)).find(fs.existsSync);
const SETTINGS = {
  "telemetry.telemetryLevel": "off",
  "workbench.startupEditor": "none", "workbench.tips.enabled": false, "editor.minimap.enabled": false, "editor.fontSize": 15,
  "editor.wordWrap": "on", "chat.disableAIFeatures": true, "workbench.secondarySideBar.defaultVisibility": "hidden",
};

function writeSettings(work, scope, settings) {
  fs.mkdirSync(path.join(work, "data", scope), { recursive: true });
  fs.writeFileSync(path.join(work, "data", scope, "settings.json"), JSON.stringify(settings));
}

function serve(context, work) {
  writeSettings(work, "User", SETTINGS);
  // Extensions get the PATH of a login shell. A remote window takes a program's path only from the machine's settings.
  writeSettings(work, "Machine", { "scenebake.program": onPath("scenebake") });
  const flags = ["--auth=none", "--bind-addr=127.0.0.1:0", "--disable-telemetry", "--disable-update-check", "--disable-workspace-trust"];
  const folders = [`--config=${work}/config.yaml`, `--user-data-dir=${work}/data`, `--extensions-dir=${process.env.EXTENSIONS}`];
  const server = spawn("code-server", [...flags, ...folders], { detached: true, env: { ...process.env, EXTENSIONS_GALLERY: "{}" } });
  context.after(() => process.kill(-server.pid, "SIGKILL"));
  return new Promise((found, failed) => {
    server.stdout.on("data", (text) => /http:\/\/127[\d.:]+/.exec(text)?.forEach(found));
    server.on("exit", failed);
  });
}

test("VS Code highlights, completes and checks a scene", { timeout: 180000 }, async (context) => {
  assert.ok(process.env.EXTENSIONS, "set EXTENSIONS to the folder in which the .vsix file is installed");
  const work = fs.mkdtempSync(path.join(os.tmpdir(), "editor-"));
  const game = path.join(work, "game");
  fs.cpSync(path.join(here, "../game"), game, { recursive: true });
  const address = await serve(context, work);
  const browser = await chromium.launch({ executablePath: onPath("chromium"), args: ["--disable-gpu"] });
  context.after(() => browser.close().then(() => fs.rmSync(work, { recursive: true, force: true, maxRetries: 5 })));
  const page = await browser.newPage({ viewport: { width: 1280, height: 560 } });
  page.setDefaultTimeout(90000);
  await page.route((url) => url.hostname !== "127.0.0.1", (route) => route.abort());
  await page.goto(`${address}/?folder=${game}`);
  for (const name of ["assets", "yard.scene.ron"]) await page.getByRole("treeitem", { name }).click();

  await page.locator(".view-line", { hasText: "Health" }).first().click();
  await page.keyboard.press("End");
  await page.keyboard.type("\n(name: \"lamp\", position: (0, 3, 0), components: [Helth]),\n");
  await page.locator(".squiggly-error").first().waitFor();
  await page.keyboard.type("(prefab: \"tower\", components: [Aim(");
  // The key opens the list, unless the bracket has, and then the details.
  const details = page.locator(".suggest-details").getByText("Where shots start");
  while (!(await details.isVisible())) {
    await page.keyboard.press("Control+Space");
    await page.waitForTimeout(1500);
  }
  const rows = page.locator(".suggest-widget .monaco-list-row .label-name");
  assert.deepEqual(await rows.allInnerTexts(), ["muzzle", "target", "range"]);

  const tints = await page.locator(".view-line span span").evaluateAll((all) => all.map((it) => it.className.split(" ")[0]));
  assert.ok(new Set(tints).size >= 5, "the text is not highlighted");
  if (process.env.SCREENSHOTS) await page.screenshot({ path: path.join(process.env.SCREENSHOTS, "editor.png") });
});
