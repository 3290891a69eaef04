// Wires the editor's parts to the server. All knowledge of NIR and TGSI is in the server.

import * as vscode from "vscode";
import { type LanguageClient, State } from "vscode-languageclient/node";
import { registerCommands } from "./commands";
import { linkCursors } from "./cursorLink";
import { GraphPanels } from "./graphPanels";
import { plain } from "./labels";
import { LogTree } from "./logTree";
import { showPassItems } from "./passItems";
import { PreviewDocuments } from "./previewDocuments";
import { PreviewFiles } from "./previewFiles";
import { Previews } from "./previews";
import * as protocol from "./protocol";
import { Recognition } from "./recognition";
import { Rules } from "./rules";
import { Server } from "./server";
import { TargetItem } from "./targetItem";

let stopServer: (() => Promise<unknown>) | undefined;

export async function activate(context: vscode.ExtensionContext): Promise<void> {
  const server = new Server(context, connect);
  const previews = new Previews(server, context.workspaceState);
  const documents = new PreviewDocuments(previews);
  const graphs = new GraphPanels(vscode.Uri.joinPath(context.extensionUri, "media"), previews);
  const tree = new LogTree(server);
  const recognition = new Recognition(context.workspaceState);
  const rules = new Rules(server);
  const target = new TargetItem(server);

  /** Any log, plain text or Python file activates the extension, and most need no server. */
  async function startFor(document: vscode.TextDocument): Promise<void> {
    if (document.languageId === protocol.NIR || document.languageId === protocol.TGSI) {
      await server.running();
    }
    await rules.startFor(document);
  }

  function connect(client: LanguageClient): void {
    client.onNotification(protocol.showPreview, (preview) => void (preview.languageId === "svg" ? graphs : documents).show(preview));
    client.onNotification(protocol.previewChanged, (preview) => previews.update(preview));
    client.onNotification(protocol.targetChanged, () => void target.refresh());
    client.onNotification(protocol.logChanged, () => void tree.showVerdicts());
    client.onRequest(protocol.pick, pick);
    client.onRequest(protocol.prompt, prompt);
    client.onDidChangeState(({ newState }) => {
      if (newState === State.Running) {
        previews.serverStarted();
        void tree.refresh();
      } else if (newState === State.Stopped) {
        previews.serverStopped();
      }
      void target.refresh();
    });
  }

  context.subscriptions.push(
    server,
    previews,
    new PreviewFiles(previews),
    documents,
    graphs,
    tree,
    recognition,
    target,
    linkCursors(documents),
    showPassItems(documents),
    registerCommands({ server, previews, documents, graphs, tree, recognition }),
    vscode.workspace.onDidOpenTextDocument(startFor),
    vscode.workspace.onDidSaveTextDocument((document) => rules.startFor(document)),
    vscode.workspace.onDidChangeConfiguration((event) => event.affectsConfiguration("nir-lsp.server") && server.restart()),
  );
  stopServer = () => Promise.all([server.stop(), rules.stop()]);
  documents.restoreAll();
  tree.followEditor();
  await Promise.all(vscode.workspace.textDocuments.map(startFor));
}

export async function deactivate(): Promise<void> {
  await stopServer?.();
}

async function pick({ title, items }: protocol.Pick): Promise<number | null> {
  const choices = items.map(({ label, detail }, index) => ({ label: plain(label), description: plain(detail ?? ""), index }));
  const chosen = await vscode.window.showQuickPick(choices, { title, matchOnDescription: true });
  return chosen?.index ?? null;
}

/** The box draws `[…](…)` in its prompt as a link, and the server sends none. */
async function prompt({ title, hint, value }: protocol.Prompt): Promise<string | null> {
  return (await vscode.window.showInputBox({ title, prompt: hint, value, ignoreFocusOut: true })) ?? null;
}
