// The tabs of previews: TGSI, a pass's result, and the debugger's reports.

import * as vscode from "vscode";
import { nameOf, plain, statusOf } from "./labels";
import { isOriginal, keyOf, originalOf, uriOf } from "./previewFiles";
import type { Previews } from "./previews";
import { isSameUri, PREVIEW_SCHEME, type Preview } from "./protocol";
import { allTabs, previewColumn, tabsOf, uriOfTab } from "./tabs";

export class PreviewDocuments implements vscode.CodeLensProvider, vscode.DocumentLinkProvider, vscode.Disposable {
  private readonly lensesChanged = new vscode.EventEmitter<void>();
  private readonly faded = vscode.window.createTextEditorDecorationType({ opacity: "0.55" });
  /** The source that each tab is named after. */
  private readonly sources = new Map<string, string>();
  private readonly subscriptions: vscode.Disposable[];
  readonly onDidChangeCodeLenses = this.lensesChanged.event;

  constructor(private readonly previews: Previews) {
    this.subscriptions = [
      this.lensesChanged,
      this.faded,
      previews.onDidChange((key) => this.update(key)),
      vscode.workspace.onDidChangeTextDocument(({ document }) => keyOf(document.uri) && this.refresh()),
      vscode.languages.registerCodeLensProvider({ scheme: PREVIEW_SCHEME }, this),
      vscode.languages.registerDocumentLinkProvider({ scheme: PREVIEW_SCHEME }, this),
      vscode.window.onDidChangeVisibleTextEditors(() => this.refresh()),
      vscode.window.tabGroups.onDidChangeTabs(({ closed }) => this.forget(closed)),
    ];
  }

  /** Tabs in the background too, so that asking for their view again finds them. */
  restoreAll(): void {
    for (const key of allTabs().map((tab) => keyOf(uriOfTab(tab)))) {
      void (key && this.previews.restore(key));
    }
  }

  of(uri: vscode.Uri | undefined): Preview | undefined {
    return isOriginal(uri) ? undefined : this.previews.get(keyOf(uri) ?? "");
  }

  async show(preview: Preview): Promise<void> {
    const key = this.previews.adopt(preview);
    const [tab] = tabsWith(key);
    await this.open(uriOfTab(tab) ?? uriOf(key, preview), preview, tab?.group.viewColumn ?? previewColumn());
  }

  /** The summary stands above the text, so that the text itself can be copied as it is. */
  provideCodeLenses(document: vscode.TextDocument): vscode.CodeLens[] {
    const preview = this.of(document.uri);
    if (!preview) {
      return [];
    }
    const source = preview.source.uri;
    const isOpen = vscode.workspace.textDocuments.some(({ uri }) => isSameUri(source, uri));
    const reopen = { title: "Open the source", command: "nir-lsp.showSource", arguments: [source] };
    const against = { title: "Use a good log…", command: "nir-lsp.bisectAgainst", arguments: [vscode.Uri.parse(source)] };
    const commands: vscode.Command[] = [
      { title: (preview.stale ? "$(warning) " : "") + plain(statusOf(preview)), command: "" },
      ...(isOpen || preview.problem === null ? [] : [reopen]),
      ...preview.actions,
      ...(preview.view.kind === "bisect" && !("good" in preview.view) ? [against] : []),
    ];
    const line = preview.view.kind === "pass" ? firstChange(preview) : 0;
    return commands.filter(({ title }) => title).map((command) => new vscode.CodeLens(new vscode.Range(line, 0, line, 0), command));
  }

  provideDocumentLinks(document: vscode.TextDocument): vscode.DocumentLink[] {
    return (this.of(document.uri)?.links ?? []).map(({ range: { start, end }, target }) => ({
      range: new vscode.Range(start.line, start.character, end.line, end.character),
      target: vscode.Uri.from({ scheme: "command", path: "nir-lsp.goTo", query: encodeURIComponent(JSON.stringify([target])) }),
      tooltip: "Go there",
    }));
  }

  dispose(): void {
    vscode.Disposable.from(...this.subscriptions).dispose();
  }

  private async open(uri: vscode.Uri, preview: Preview, viewColumn: vscode.ViewColumn): Promise<void> {
    const options = { viewColumn, preserveFocus: true, preview: false };
    if (preview.view.kind === "pass") {
      await vscode.commands.executeCommand("vscode.diff", originalOf(uri), uri, nameOf(preview), options);
    } else {
      await vscode.window.showTextDocument(uri, options);
    }
  }

  private update(key: string): void {
    const preview = this.previews.get(key);
    const source = this.sources.get(key);
    if (!preview) {
      return;
    }
    this.sources.set(key, preview.source.uri);
    if (source !== undefined && source !== preview.source.uri) {
      void this.rename(key, preview);
    }
    this.refresh();
  }

  /** A tab cannot change its name, so another takes its place. */
  private async rename(key: string, preview: Preview): Promise<void> {
    const uri = uriOf(key, preview);
    const others = (): vscode.Tab[] => tabsWith(key).filter((tab) => !tabsOf(uri).includes(tab));
    const [old] = others();
    if (old) {
      await this.open(uri, preview, old.group.viewColumn);
      await vscode.window.tabGroups.close(others(), true);
    }
  }

  private refresh(): void {
    this.lensesChanged.fire();
    for (const editor of vscode.window.visibleTextEditors) {
      const whole = new vscode.Range(0, 0, editor.document.lineCount, 0);
      editor.setDecorations(this.faded, this.of(editor.document.uri)?.stale ? [whole] : []);
    }
    const hasTgsi = this.previews.all().some((preview) => preview.view.kind === "tgsi");
    void vscode.commands.executeCommand("setContext", "nir-lsp.hasTgsiPreview", hasTgsi);
  }

  private forget(closed: readonly vscode.Tab[]): void {
    for (const key of closed.map((tab) => keyOf(uriOfTab(tab)))) {
      if (key && tabsWith(key).length === 0) {
        this.sources.delete(key);
        this.previews.close(key);
        this.refresh();
      }
    }
  }
}

function tabsWith(key: string): vscode.Tab[] {
  return allTabs().filter((tab) => keyOf(uriOfTab(tab)) === key);
}

/** The diff editor opens at this line. */
function firstChange({ text, original }: Preview): number {
  const before = (original ?? text).split("\n");
  const line = text.split("\n").findIndex((own, index) => own !== before[index]);
  return Math.max(line, 0);
}
