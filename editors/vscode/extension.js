// Starts `scenebake lsp`, which does all the work.

const { window, workspace } = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

/** @type {LanguageClient | undefined} */
let client;

/** @returns {Promise<void>} */
async function stop() {
  if (client?.isRunning()) await client.dispose();
}

/** @param {import("vscode").OutputChannel} outputChannel @returns {Promise<void>} */
async function restart(outputChannel) {
  await stop();
  const settings = workspace.getConfiguration("scenebake");
  const server = { command: settings.get("program", "scenebake"), args: ["lsp", ...settings.get("arguments", [])] };
  const documentSelector = [{ scheme: "file", language: "scenebake" }];
  client = new LanguageClient("scenebake", "scenebake", server, { documentSelector, outputChannel });
  await client.start();
}

/** @param {import("vscode").ExtensionContext} context @returns {void} */
exports.activate = (context) => {
  const output = window.createOutputChannel("scenebake");
  let started = Promise.resolve();
  // One start follows the other, also after a failure, which the client shows by itself.
  const startNext = () => {
    started = started.then(() => restart(output)).catch((error) => output.appendLine(String(error)));
  };
  // So that a corrected path needs no new window.
  const listener = workspace.onDidChangeConfiguration((change) => {
    if (change.affectsConfiguration("scenebake")) startNext();
  });
  context.subscriptions.push(output, listener);
  startNext();
};

exports.deactivate = stop;
