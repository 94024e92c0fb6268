// Starts `talus lsp` when the first Talus file is opened.
const vscode = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

let client;

exports.activate = async (context) => {
  const command = vscode.workspace.getConfiguration("talus").get("path");
  const watcher = vscode.workspace.createFileSystemWatcher("**/{*.talus,*.talusmodule,talus.toml}");
  context.subscriptions.push(watcher);
  client = new LanguageClient("talus", "Talus", { command, args: ["lsp"] }, {
    documentSelector: [{ language: "talus", scheme: "file" }, { language: "talus", scheme: "untitled" }],
    synchronize: { fileEvents: watcher },
  });
  try {
    await client.start();
  } catch (error) {
    vscode.window.showErrorMessage(`Cannot start '${command} lsp': ${error}. Set 'talus.path' to the compiler's path.`);
  }
};

exports.deactivate = () => (client?.isRunning() ? client.stop() : undefined);
