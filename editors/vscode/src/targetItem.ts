// The status bar item that shows the assumed target.

import * as vscode from "vscode";
import * as protocol from "./protocol";
import type { Server } from "./server";

export class TargetItem implements vscode.Disposable {
  private readonly item = vscode.window.createStatusBarItem("nir-lsp.target", vscode.StatusBarAlignment.Right, 100);
  private readonly subscriptions: vscode.Disposable[];
  private latestRequest = 0;

  constructor(private readonly server: Server) {
    this.item.name = "NIR target";
    this.item.tooltip = "The target that hints, hovers and previews assume. Click to change it for this file.";
    this.item.command = "nir-lsp.chooseTarget";
    this.subscriptions = [
      this.item,
      vscode.window.onDidChangeActiveTextEditor(() => this.refresh()),
      // The dumps of one log have different stages.
      vscode.window.onDidChangeTextEditorSelection(() => this.refresh()),
      // A change of language reopens the document.
      vscode.workspace.onDidOpenTextDocument(() => this.refresh()),
    ];
  }

  async refresh(): Promise<void> {
    const request = ++this.latestRequest;
    const editor = vscode.window.activeTextEditor;
    const target = protocol.isSource(editor)
      ? await (await this.server.running())?.sendRequest(protocol.target, protocol.placeOf(editor)).catch(() => null)
      : null;
    if (request !== this.latestRequest) {
      return;
    }
    if (target) {
      this.item.text = `$(chip) ${target.label}`;
      this.item.show();
    } else {
      this.item.hide();
    }
  }

  dispose(): void {
    vscode.Disposable.from(...this.subscriptions).dispose();
  }
}
