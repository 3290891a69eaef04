// Wires the editor's parts to the server. All knowledge of NIR and TGSI is in the server.

import * as vscode from "vscode";
import type { LanguageClient } from "vscode-languageclient/node";
import { registerCommands } from "./commands";
import { linkCursors } from "./cursorLink";
import { GraphPanels } from "./graphPanels";
import { Previews, plain } from "./previews";
import * as protocol from "./protocol";
import { Recognition } from "./recognition";
import { Server } from "./server";
import { TargetItem } from "./targetItem";

let stopServer: (() => Promise<void>) | undefined;

export async function activate(context: vscode.ExtensionContext): Promise<void> {
  const server = new Server(context, connect);
  const previews = new Previews(closePreview);
  const graphs = new GraphPanels(vscode.Uri.joinPath(context.extensionUri, "media"), closePreview);
  const recognition = new Recognition(context.workspaceState);
  const target = new TargetItem(server);

  function closePreview(id: number): void {
    void server.running().then((client) => client?.sendNotification(protocol.closePreview, { id }));
  }

  /** Any log or plain text activates the extension, and most need no server. */
  async function startFor({ languageId }: vscode.TextDocument): Promise<void> {
    if (languageId === protocol.NIR || languageId === protocol.TGSI) {
      await server.running();
    }
  }

  function connect(client: LanguageClient): void {
    void previews.closeAll();
    graphs.dispose();
    const viewer = (preview: protocol.Preview): Previews | GraphPanels => (preview.view.kind === "cfg" ? graphs : previews);
    client.onNotification(protocol.showPreview, (preview) => void viewer(preview).show(preview));
    client.onNotification(protocol.previewChanged, (preview) => viewer(preview).update(preview));
    client.onNotification(protocol.targetChanged, () => void target.refresh());
    client.onRequest(protocol.pick, pick);
    client.onDidChangeState(() => void target.refresh());
  }

  context.subscriptions.push(
    server,
    previews,
    graphs,
    recognition,
    target,
    linkCursors(previews),
    registerCommands(server, previews, recognition),
    vscode.workspace.onDidOpenTextDocument(startFor),
    vscode.workspace.onDidChangeConfiguration((event) => event.affectsConfiguration("nir-lsp.server") && server.restart()),
  );
  stopServer = () => server.stop();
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
