// The palette's commands. Most hand the cursor's place to a command of the server.

import * as vscode from "vscode";
import type { GraphPanels } from "./graphPanels";
import { fileName, plain } from "./labels";
import type { LogTree, Row } from "./logTree";
import type { PreviewDocuments } from "./previewDocuments";
import type { Previews } from "./previews";
import * as protocol from "./protocol";
import type { Recognition } from "./recognition";
import type { Server } from "./server";
import { showSource, uriOfTab } from "./tabs";

export interface Parts {
  server: Server;
  previews: Previews;
  documents: PreviewDocuments;
  graphs: GraphPanels;
  tree: LogTree;
  recognition: Recognition;
}

const AT_CURSOR = ["trivialize", "previewPass", "applyPass", "chooseTarget", "nextPass", "previousPass"];

/** The kind of view that each command opens. */
const VIEWS: Record<string, string> = {
  openTgsi: "tgsi",
  openNir: "nir",
  openPipeline: "pipeline",
  openRegisters: "registers",
  compareTgsi: "compareTgsi",
  diff: "diff",
  bisect: "bisect",
  reduce: "reduce",
  history: "history",
  slice: "slice",
  lanes: "lanes",
  cfg: "cfg",
  stats: "stats",
};

export function registerCommands(parts: Parts): vscode.Disposable {
  const { server, tree } = parts;
  const preview = (place: protocol.Place | undefined, kind: string): Promise<void> | undefined =>
    place && server.execute("preview", { ...place, view: { kind } });
  const handlers: Record<string, (...args: never[]) => unknown> = {
    restart: () => server.restart(),
    showLog: () => server.log.show(),
    treatAsNir: () => treatAsNir(parts.recognition),
    toggleOptimize: () => toggleOptimize(parts),
    goTo: (place: protocol.Place) => server.execute("goTo", place),
    showSource: (uri: string) => showSource(vscode.Uri.parse(uri)),
    openDump: (uri?: vscode.Uri) => withLog(uri, "Open dump from log", (log) => server.execute("openDump", wholeOf(log))),
    showShaders: (uri?: vscode.Uri) => withLog(uri, "Show a log's shaders", (log) => tree.reveal(log)),
    compareLogs: (_?: vscode.Uri, selected?: vscode.Uri[]) =>
      compareLogs(server, selected ?? [], (good) => ({ kind: "compareLogs", good })),
    compareStats: (_?: vscode.Uri, selected?: vscode.Uri[]) =>
      compareLogs(server, selected ?? [], (good) => ({ kind: "compareStats", with: good })),
    bisectAgainst: (log?: vscode.Uri) => bisectAgainst(parts, log),
    bisectLog: () => preview(tree.place(), "bisect"),
    exportC: () => executeAtCursor(parts, "preview", { view: { kind: "export", as: "c" } }),
    exportTest: () => executeAtCursor(parts, "preview", { view: { kind: "export", as: "gtest" } }),
    diffRow: (row: Row) => preview(row.place, "diff"),
  };
  for (const name of AT_CURSOR) {
    handlers[name] = () => executeAtCursor(parts, name, {});
  }
  for (const [name, kind] of Object.entries(VIEWS)) {
    handlers[name] = () => executeAtCursor(parts, "preview", { view: { kind } });
  }
  const registered = Object.entries(handlers).map(([name, run]) => vscode.commands.registerCommand(`nir-lsp.${name}`, run));
  return vscode.Disposable.from(...registered);
}

/** In a preview, the place in its source that the cursor's line stands for. */
function currentPlace({ documents, graphs }: Parts): protocol.Place | undefined {
  const editor = vscode.window.activeTextEditor;
  const focused = graphs.focused() ?? documents.of(uriOfTab(vscode.window.tabGroups.activeTabGroup.activeTab));
  if (!focused) {
    const source = [editor, ...vscode.window.visibleTextEditors].find(protocol.isSource);
    return source && protocol.placeOf(source);
  }
  // A reduction is a log of its own, and its dumps are the ones to export or to run.
  if (editor && documents.of(editor.document.uri)?.view.kind === "reduce") {
    return protocol.placeOf(editor);
  }
  const cursor = documents.of(editor?.document.uri) && editor?.selection.active.line;
  const line = focused.lineMap.find(([, shown]) => shown === cursor)?.[0];
  const mapped = line === undefined ? undefined : { textDocument: { uri: focused.source.uri }, position: { line, character: 0 } };
  return focused.links?.find(({ range }) => range.start.line === cursor)?.target ?? mapped ?? protocol.placeOfPreview(focused);
}

async function executeAtCursor(parts: Parts, name: string, extra: object): Promise<void> {
  const place = currentPlace(parts);
  if (place) {
    await parts.server.execute(name, { ...place, ...extra });
  } else {
    void vscode.window.showInformationMessage("Open a dump first. For a log over 50 MB, use “NIR: Show a log's shaders…”.");
  }
}

async function treatAsNir(recognition: Recognition): Promise<void> {
  const document = vscode.window.activeTextEditor?.document;
  if (document) {
    await recognition.treatAsNir(document);
  } else {
    void vscode.window.showInformationMessage("Extensions get no file over 50 MB. Use “NIR: Show a log's shaders…”.");
  }
}

function wholeOf(log: vscode.Uri): protocol.Place {
  return { textDocument: { uri: log.toString() } };
}

/** Asks for a file, starting at `near`, or at the open file if it is the user's own and not a dump that was taken from a log. */
async function askForLog(title: string, near?: vscode.Uri): Promise<vscode.Uri | undefined> {
  const open = uriOfTab(vscode.window.tabGroups.activeTabGroup.activeTab);
  const own = open && vscode.workspace.getWorkspaceFolder(open) ? open : vscode.workspace.workspaceFolders?.[0]?.uri;
  const defaultUri = near ?? own ?? (open?.scheme === "file" ? open : undefined);
  return (await vscode.window.showOpenDialog({ title, defaultUri }))?.[0];
}

/** The explorer's menu gives the log. */
async function withLog(given: vscode.Uri | undefined, title: string, use: (log: vscode.Uri) => Promise<void>): Promise<void> {
  const log = given ?? (await askForLog(title));
  if (log) {
    await use(log);
  }
}

async function compareLogs(server: Server, selected: vscode.Uri[], viewOf: (good: string) => object): Promise<void> {
  const choices = selected.map((uri) => ({ label: plain(fileName(uri.toString())), description: plain(uri.fsPath), uri }));
  const good =
    selected.length === 2
      ? (await vscode.window.showQuickPick(choices, { title: "Which is the good log?" }))?.uri
      : await askForLog("Choose the good log", selected[0]);
  const bad = good && (selected.find((uri) => uri.path !== good.path) ?? (await askForLog("Choose the bad log", good)));
  if (good && bad) {
    await server.execute("preview", { ...wholeOf(bad), view: viewOf(good.toString()) });
  }
}

/** The bad log is the given one, or else the one in view. */
async function bisectAgainst(parts: Parts, log: vscode.Uri | undefined): Promise<void> {
  const place = log ? wholeOf(log) : currentPlace(parts);
  const bad = place ? vscode.Uri.parse(place.textDocument.uri) : await askForLog("Choose the bad log");
  const good = bad && (await askForLog("Choose the good log", log && vscode.Uri.joinPath(log, "..")));
  if (bad && good) {
    await parts.server.execute("preview", { ...wholeOf(bad), view: { kind: "bisect", good: good.toString() } });
  }
}

async function toggleOptimize({ server, previews, documents }: Parts): Promise<void> {
  const editors = [vscode.window.activeTextEditor, ...vscode.window.visibleTextEditors];
  const shown = editors.map((editor) => documents.of(editor?.document.uri));
  const preview = [...shown, ...previews.all()].find((own) => own?.view.kind === "tgsi");
  if (preview) {
    await server.execute("changePreview", { id: preview.id, view: { kind: "tgsi", optimize: !preview.optimized } });
  }
}
