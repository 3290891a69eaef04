// The control-flow graph, in a panel in which a click goes to the block.

import { randomUUID } from "node:crypto";
import * as vscode from "vscode";
import type { Preview } from "./protocol";

interface Graph {
  panel: vscode.WebviewPanel;
  preview: Preview;
}

/** What the page sends: a clicked block's number, or nothing when it has loaded. */
interface PageMessage {
  block?: number;
}

export class GraphPanels implements vscode.Disposable {
  private readonly graphs = new Map<number, Graph>();

  constructor(
    private readonly media: vscode.Uri,
    private readonly onClosed: (id: number) => void,
  ) {}

  show(preview: Preview): void {
    const graph = this.graphs.get(preview.id) ?? this.create(preview);
    graph.panel.reveal(undefined, true);
    this.update(preview);
  }

  update(preview: Preview): void {
    const graph = this.graphs.get(preview.id);
    if (graph) {
      graph.preview = preview;
      const isDrawing = preview.problem === null || preview.stale;
      const status = preview.stale ? `Stale: ${preview.problem ?? ""}` : (preview.problem ?? preview.summary);
      void graph.panel.webview.postMessage({ svg: isDrawing ? preview.text : null, status });
    }
  }

  dispose(): void {
    for (const { panel } of [...this.graphs.values()]) {
      panel.dispose();
    }
  }

  private create(preview: Preview): Graph {
    const where = { viewColumn: vscode.ViewColumn.Beside, preserveFocus: true };
    const options = { enableScripts: true, localResourceRoots: [this.media] };
    const panel = vscode.window.createWebviewPanel("nir-lsp.cfg", preview.title, where, options);
    const graph = { panel, preview };
    this.graphs.set(preview.id, graph);
    panel.webview.html = this.page(panel.webview);
    panel.webview.onDidReceiveMessage(({ block }: PageMessage) =>
      block === undefined ? this.update(graph.preview) : goToBlock(graph.preview, block),
    );
    panel.onDidDispose(() => {
      this.graphs.delete(preview.id);
      this.onClosed(preview.id);
    });
    return graph;
  }

  private page(webview: vscode.Webview): string {
    const nonce = randomUUID();
    const url = (name: string): string => webview.asWebviewUri(vscode.Uri.joinPath(this.media, name)).toString();
    const policy = `default-src 'none'; style-src ${webview.cspSource} 'unsafe-inline'; script-src 'nonce-${nonce}'`;
    return `<!doctype html>
      <meta http-equiv="Content-Security-Policy" content="${policy}">
      <link rel="stylesheet" href="${url("graph.css")}">
      <p id="status"></p>
      <main id="graph"></main>
      <script nonce="${nonce}" src="${url("graph.js")}"></script>`;
  }
}

async function goToBlock(preview: Preview, block: number): Promise<void> {
  const line = preview.lineMap.find(([, number]) => number === block)?.[0];
  if (line === undefined) {
    return;
  }
  const uri = vscode.Uri.parse(preview.source.uri);
  const visible = vscode.window.visibleTextEditors.find((editor) => editor.document.uri.toString() === uri.toString());
  const viewColumn = visible?.viewColumn ?? vscode.ViewColumn.One;
  await vscode.window.showTextDocument(uri, { viewColumn, selection: new vscode.Range(line, 0, line, 0) });
}
