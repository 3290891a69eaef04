// The palette's commands. Most hand the cursor's place to a command of the server.

import * as vscode from "vscode";
import { ExecuteCommandRequest } from "vscode-languageclient/node";
import type { Previews } from "./previews";
import * as protocol from "./protocol";
import type { Recognition } from "./recognition";
import type { Server } from "./server";

const AT_CURSOR = ["trivialize", "previewPass", "applyPass", "chooseTarget", "nextPass", "previousPass"];

const VIEWS: Record<string, protocol.View> = {
  openTgsi: { kind: "tgsi" },
  openPipeline: { kind: "pipeline" },
  compareTgsi: { kind: "compareTgsi" },
  diff: { kind: "diff" },
  bisect: { kind: "bisect" },
  history: { kind: "history" },
  slice: { kind: "slice" },
  lanes: { kind: "lanes" },
  cfg: { kind: "cfg" },
  stats: { kind: "stats" },
};

export function registerCommands(server: Server, previews: Previews, recognition: Recognition): vscode.Disposable {
  const handlers: Record<string, (uri?: vscode.Uri) => unknown> = {
    restart: () => server.restart(),
    showLog: () => server.log.show(),
    treatAsNir: () => treatAsNir(recognition),
    openDump: (uri) => openDump(server, uri),
    toggleOptimize: (uri) => toggleOptimize(server, previews, uri),
  };
  for (const name of AT_CURSOR) {
    handlers[name] = () => executeAtCursor(server, name, {});
  }
  for (const [name, view] of Object.entries(VIEWS)) {
    handlers[name] = () => executeAtCursor(server, "preview", { view });
  }
  const registered = Object.entries(handlers).map(([name, run]) => vscode.commands.registerCommand(`nir-lsp.${name}`, run));
  return vscode.Disposable.from(...registered);
}

async function execute(server: Server, name: string, argument: object): Promise<void> {
  const client = await server.running();
  if (client) {
    await client.sendRequest(ExecuteCommandRequest.type, { command: `nir.${name}`, arguments: [argument] });
  } else {
    void vscode.window.showErrorMessage("The nir-lsp server is not running. Run “NIR: Restart the server”.");
  }
}

async function executeAtCursor(server: Server, name: string, extra: object): Promise<void> {
  const editor = [vscode.window.activeTextEditor, ...vscode.window.visibleTextEditors].find(protocol.isSource);
  if (editor) {
    await execute(server, name, { ...protocol.placeOf(editor), ...extra });
  } else {
    void vscode.window.showInformationMessage("Open a NIR dump first.");
  }
}

async function treatAsNir(recognition: Recognition): Promise<void> {
  const document = vscode.window.activeTextEditor?.document;
  if (document) {
    await recognition.treatAsNir(document);
  } else {
    void vscode.window.showInformationMessage("Extensions get no file over 50 MB. Use “NIR: Open dump from log…”.");
  }
}

/** Takes the log from the explorer's menu, or else asks for it, starting at the open file. */
async function openDump(server: Server, given?: vscode.Uri): Promise<void> {
  const input = vscode.window.tabGroups.activeTabGroup.activeTab?.input;
  const defaultUri = input instanceof vscode.TabInputText && input.uri.scheme === "file" ? input.uri : undefined;
  const log = given ?? (await vscode.window.showOpenDialog({ title: "Open dump from log", defaultUri }))?.[0];
  if (log) {
    await execute(server, "openDump", { textDocument: { uri: log.toString() } });
  }
}

async function toggleOptimize(server: Server, previews: Previews, uri?: vscode.Uri): Promise<void> {
  const shown = uri ? [uri] : vscode.window.visibleTextEditors.map((editor) => editor.document.uri);
  const preview = [...shown.map((uri) => previews.of(uri)), ...previews.all()].find((own) => own?.view.kind === "tgsi");
  const client = await server.running();
  if (client && preview?.view.kind === "tgsi") {
    const view: protocol.View = { kind: "tgsi", optimize: !preview.optimized };
    previews.update(await client.sendRequest(protocol.changePreview, { id: preview.id, view }));
  }
}
