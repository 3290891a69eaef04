// The control-flow graph, in a panel in which a click goes to the block.

import { randomUUID } from "node:crypto";
import * as vscode from "vscode";
import { nameOf, statusOf } from "./labels";
import type { Previews } from "./previews";
import type { Preview } from "./protocol";
import { previewColumn, showSource } from "./tabs";

const VIEW_TYPE = "nir-lsp.cfg";

/** What the page sends: a clicked block's number or action's index, or nothing when it has loaded. */
interface PageMessage {
  block?: number;
  action?: number;
}

export class GraphPanels implements vscode.WebviewPanelSerializer<{ key: string } | undefined>, vscode.Disposable {
  private readonly panels = new Map<string, vscode.WebviewPanel>();
  private readonly subscriptions: vscode.Disposable[];

  constructor(
    private readonly media: vscode.Uri,
    private readonly previews: Previews,
  ) {
    this.subscriptions = [previews.onDidChange((key) => this.draw(key)), vscode.window.registerWebviewPanelSerializer(VIEW_TYPE, this)];
  }

  show(preview: Preview): void {
    const key = this.previews.adopt(preview);
    const open = this.panels.get(key);
    if (open) {
      open.reveal(undefined, true);
    } else {
      const where = { viewColumn: previewColumn(), preserveFocus: true };
      this.attach(key, vscode.window.createWebviewPanel(VIEW_TYPE, nameOf(preview), where, { retainContextWhenHidden: true }));
    }
  }

  focused(): Preview | undefined {
    return this.previews.get([...this.panels].find(([, panel]) => panel.active)?.[0] ?? "");
  }

  async deserializeWebviewPanel(panel: vscode.WebviewPanel, state: { key: string } | undefined): Promise<void> {
    const key = state?.key ?? "";
    await this.previews.restore(key);
    if (this.previews.get(key)) {
      this.attach(key, panel);
    } else {
      panel.dispose();
    }
  }

  dispose(): void {
    vscode.Disposable.from(...this.subscriptions).dispose();
  }

  private attach(key: string, panel: vscode.WebviewPanel): void {
    this.panels.set(key, panel);
    panel.webview.options = { enableScripts: true, localResourceRoots: [this.media] };
    panel.webview.html = this.page(panel.webview);
    panel.webview.onDidReceiveMessage((message: PageMessage) => this.answer(key, message));
    panel.onDidDispose(() => {
      this.panels.delete(key);
      this.previews.close(key);
    });
  }

  private async answer(key: string, { block, action }: PageMessage): Promise<void> {
    const preview = this.previews.get(key);
    const line = preview?.lineMap.find(([, number]) => number === block)?.[0];
    const command = preview?.actions[action ?? -1];
    if (preview && line !== undefined) {
      await showSource(vscode.Uri.parse(preview.source.uri), new vscode.Range(line, 0, line, 0));
    } else if (command) {
      await vscode.commands.executeCommand(command.command, ...((command.arguments ?? []) as unknown[]));
    } else {
      this.draw(key);
    }
  }

  private draw(key: string): void {
    const [panel, preview] = [this.panels.get(key), this.previews.get(key)];
    if (panel && preview) {
      panel.title = nameOf(preview);
      const isDrawing = preview.problem === null || preview.stale;
      void panel.webview.postMessage({
        key,
        svg: isDrawing ? preview.text : null,
        status: isDrawing ? statusOf(preview) : preview.problem,
        actions: preview.actions.map(({ title }) => title),
      });
    }
  }

  private page(webview: vscode.Webview): string {
    const nonce = randomUUID();
    const url = (name: string): string => webview.asWebviewUri(vscode.Uri.joinPath(this.media, name)).toString();
    const policy = `default-src 'none'; style-src ${webview.cspSource} 'unsafe-inline'; script-src 'nonce-${nonce}'`;
    return `<!doctype html>
      <meta http-equiv="Content-Security-Policy" content="${policy}">
      <link rel="stylesheet" href="${url("graph.css")}">
      <header>
        <span id="status"></span>
        <button data-zoom="1.25" title="Zoom in">+</button>
        <button data-zoom="0.8" title="Zoom out">−</button>
        <button id="fit">Fit</button>
        <span id="actions"></span>
      </header>
      <main id="frame"><div id="graph"></div></main>
      <script nonce="${nonce}" src="${url("graph.js")}"></script>`;
  }
}
