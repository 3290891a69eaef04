// A log's shaders and their passes, in a side bar of their own.

import * as vscode from "vscode";
import { fileName } from "./labels";
import * as protocol from "./protocol";
import type { Server } from "./server";

export type Row = protocol.ShaderRow | protocol.DumpRow;

const PAUSE_MS = 500;

const VERDICTS: Record<protocol.Verdict, { icon: string; colour?: string; words: string }> = {
  differs: { icon: "error", colour: "errorForeground", words: "results differ" },
  unknown: { icon: "question", colour: "editorWarning.foreground", words: "not judged" },
  same: { icon: "check", words: "same on samples" },
  proved: { icon: "verified", words: "proved" },
};

export class LogTree implements vscode.TreeDataProvider<Row>, vscode.Disposable {
  private readonly changed = new vscode.EventEmitter<undefined>();
  readonly onDidChangeTreeData = this.changed.event;
  private readonly view = vscode.window.createTreeView("nir-lsp.log", { treeDataProvider: this, showCollapseAll: true });
  private readonly subscriptions: vscode.Disposable[];
  private shaders: protocol.ShaderRow[] = [];
  private readonly parents = new WeakMap<Row, Row>();
  /** The log, or a dump that was opened from it. */
  private asked: string | undefined;
  /** The last of those that was a log. It stays in view while the user looks at a single dump. */
  private shown: string | undefined;
  private pause: NodeJS.Timeout | undefined;

  constructor(private readonly server: Server) {
    this.subscriptions = [
      this.changed,
      this.view,
      this.view.onDidChangeVisibility(() => void this.revealCulprit()),
      vscode.window.onDidChangeActiveTextEditor(() => this.followEditor()),
      // A change of language reopens the document.
      vscode.workspace.onDidOpenTextDocument(() => this.followEditor()),
      vscode.workspace.onDidChangeTextDocument(({ document }) => document.uri.toString() === this.asked && this.refreshSoon()),
    ];
  }

  /** The whole log that is shown. */
  place(): protocol.Place | undefined {
    return this.shaders[0]?.place;
  }

  /** Shows a log that need not be open. */
  async reveal(log: vscode.Uri): Promise<void> {
    this.asked = log.toString();
    await this.refresh();
    if (this.shown === log.toString()) {
      await vscode.commands.executeCommand("nir-lsp.log.focus");
    } else {
      void vscode.window.showInformationMessage("That file is no log of several dumps.");
    }
  }

  followEditor(): void {
    const editor = vscode.window.activeTextEditor;
    if (protocol.isSource(editor) && editor.document.uri.toString() !== this.asked) {
      this.asked = editor.document.uri.toString();
      this.refreshSoon();
    }
  }

  async refresh(): Promise<void> {
    const { asked } = this;
    const own = await this.shadersOf(asked);
    const [uri, shaders] = own.length > 0 || asked === this.shown ? [asked, own] : [this.shown, await this.shadersOf(this.shown)];
    if (asked !== this.asked) {
      return;
    }
    [this.shown, this.shaders] = [shaders.length > 0 ? uri : undefined, shaders];
    this.view.message = fileName(this.place()?.textDocument.uri ?? "");
    await vscode.commands.executeCommand("setContext", "nir-lsp.hasLog", shaders.length > 0);
    this.changed.fire(undefined);
  }

  async getChildren(row?: Row): Promise<Row[]> {
    if (row === undefined) {
      return this.shaders;
    }
    const client = await this.server.running();
    const dumps = client && "shader" in row ? await client.sendRequest(protocol.shaderDumps, { ...row.place, shader: row.shader }) : [];
    dumps.forEach((dump) => this.parents.set(dump, row));
    return dumps;
  }

  getParent(row: Row): Row | undefined {
    return this.parents.get(row);
  }

  async showVerdicts(): Promise<void> {
    await this.refresh();
    await this.revealCulprit();
  }

  private async revealCulprit(): Promise<void> {
    const differs = (row: Row): boolean => row.verdict === "differs";
    const shader = this.view.visible ? this.shaders.find(differs) : undefined;
    const culprit = shader && (await this.getChildren(shader)).find(differs);
    if (culprit) {
      await this.view.reveal(culprit);
    }
  }

  getTreeItem(row: Row): vscode.TreeItem {
    const verdict = row.verdict ? VERDICTS[row.verdict] : undefined;
    const item = "shader" in row ? shaderItem(row, this.shaders.length === 1) : dumpItem(row);
    const words = "shader" in row && row.verdict === "unknown" ? "not all steps judged" : verdict?.words;
    return {
      ...item,
      id: `${row.place.textDocument.uri} ${item.id ?? ""}`,
      description: [item.description, words].filter(Boolean).join(" · "),
      iconPath: verdict && new vscode.ThemeIcon(verdict.icon, verdict.colour ? new vscode.ThemeColor(verdict.colour) : undefined),
    };
  }

  dispose(): void {
    clearTimeout(this.pause);
    vscode.Disposable.from(...this.subscriptions).dispose();
  }

  /** None unless it is a log of several dumps. */
  private async shadersOf(uri: string | undefined): Promise<protocol.ShaderRow[]> {
    const client = uri === undefined ? undefined : await this.server.running();
    const shaders = (uri && (await client?.sendRequest(protocol.shaders, { textDocument: { uri } }).catch(() => []))) || [];
    return shaders.length > 1 || shaders.some(({ dumps }) => dumps > 1) ? shaders : [];
  }

  private refreshSoon(): void {
    clearTimeout(this.pause);
    this.pause = setTimeout(() => void this.refresh(), PAUSE_MS);
  }
}

function shaderItem({ shader, label, dumps }: protocol.ShaderRow, isAlone: boolean): vscode.TreeItem {
  return {
    id: `shader ${shader}`,
    label,
    description: dumps === 1 ? "1 dump" : `${dumps} dumps`,
    collapsibleState: isAlone ? vscode.TreeItemCollapsibleState.Expanded : vscode.TreeItemCollapsibleState.Collapsed,
  };
}

function dumpItem({ number, label, instructions, change, hasDiff, reason, place }: protocol.DumpRow): vscode.TreeItem {
  const growth = change ? ` (${change > 0 ? "+" : "−"}${Math.abs(change)})` : "";
  return {
    id: `dump ${number}`,
    label,
    description: `${instructions}${growth}`,
    tooltip: [`Dump ${number} has ${instructions} instructions${growth}`, reason].filter(Boolean).join("\n"),
    contextValue: hasDiff ? "step" : undefined,
    command: { title: "Open", command: "nir-lsp.goTo", arguments: [place] },
  };
}
