// Starts `scenebake lsp`, which does all the work.

const { workspace } = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

/** @param {import("vscode").ExtensionContext} context @returns {Promise<void>} */
exports.activate = async (context) => {
  const settings = workspace.getConfiguration("scenebake");
  const server = { command: settings.get("program", "scenebake"), args: ["lsp", ...settings.get("arguments", [])] };
  const client = new LanguageClient("scenebake", "scenebake", server, { documentSelector: [{ scheme: "file", language: "scenebake" }] });
  context.subscriptions.push(client);
  await client.start();
};
