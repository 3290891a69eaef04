// Read-only documents that follow the source: TGSI, a pass's result, and the debugger's reports.

import * as vscode from "vscode";
import { PREVIEW_SCHEME, type Preview } from "./protocol";

/** The file name's ending selects the language. */
const ENDINGS: Record<string, string> = { "mesa-nir": ".nir", "mesa-tgsi": ".tgsi", diff: ".diff" };
const ORIGINAL = "original";

export class Previews implements vscode.TextDocumentContentProvider, vscode.CodeLensProvider, vscode.Disposable {
  private readonly open = new Map<string, Preview>();
  private readonly changed = new vscode.EventEmitter<vscode.Uri>();
  private readonly lensesChanged = new vscode.EventEmitter<void>();
  private readonly faded = vscode.window.createTextEditorDecorationType({ opacity: "0.55" });
  private readonly subscriptions: vscode.Disposable[];
  readonly onDidChange = this.changed.event;
  readonly onDidChangeCodeLenses = this.lensesChanged.event;

  constructor(private readonly onClosed: (id: number) => void) {
    this.subscriptions = [
      this.changed,
      this.lensesChanged,
      this.faded,
      vscode.workspace.registerTextDocumentContentProvider(PREVIEW_SCHEME, this),
      vscode.languages.registerCodeLensProvider({ scheme: PREVIEW_SCHEME }, this),
      vscode.window.onDidChangeVisibleTextEditors(() => this.refresh()),
      vscode.window.tabGroups.onDidChangeTabs((event) => event.closed.length > 0 && this.forgetClosed(event.closed)),
    ];
  }

  all(): Preview[] {
    return [...this.open.values()];
  }

  of(uri: vscode.Uri): Preview | undefined {
    return uri.fragment === ORIGINAL ? undefined : this.open.get(uri.toString());
  }

  async show(preview: Preview): Promise<void> {
    const uri = uriOf(preview);
    this.open.set(uri.toString(), preview);
    this.update(preview);
    const options = { viewColumn: this.columnFor(uri), preserveFocus: true, preview: false };
    if (preview.view.kind === "pass") {
      const title = `Before ↔ after ${preview.title}`;
      await vscode.commands.executeCommand("vscode.diff", uri.with({ fragment: ORIGINAL }), uri, title, options);
    } else {
      await vscode.window.showTextDocument(uri, options);
    }
  }

  update(preview: Preview): void {
    const uri = uriOf(preview);
    if (this.open.has(uri.toString())) {
      this.open.set(uri.toString(), preview);
      this.changed.fire(uri);
      this.changed.fire(uri.with({ fragment: ORIGINAL }));
      this.refresh();
    }
  }

  /** A new server knows nothing of the old one's previews. */
  async closeAll(): Promise<void> {
    this.open.clear();
    this.refresh();
    await vscode.window.tabGroups.close(allTabs().filter((tab) => tabUri(tab)?.scheme === PREVIEW_SCHEME));
  }

  provideTextDocumentContent(uri: vscode.Uri): string {
    const preview = this.open.get(uri.with({ fragment: "" }).toString());
    return (uri.fragment === ORIGINAL ? preview?.original : preview?.text) ?? "";
  }

  /** The summary stands above the text, so that the text itself can be copied as it is. */
  provideCodeLenses(document: vscode.TextDocument): vscode.CodeLens[] {
    const preview = this.of(document.uri);
    if (!preview) {
      return [];
    }
    const status = preview.stale ? `$(warning) Stale: ${plain(preview.problem ?? "")}` : plain(preview.summary);
    const commands: vscode.Command[] = [{ title: status, command: "" }];
    if (preview.view.kind === "tgsi" && !preview.stale) {
      const title = preview.optimized ? "Stop optimizing" : "Optimize";
      commands.push({ title, command: "nir-lsp.toggleOptimize", arguments: [document.uri] });
    }
    return commands.filter(({ title }) => title).map((command) => new vscode.CodeLens(new vscode.Range(0, 0, 0, 0), command));
  }

  dispose(): void {
    vscode.Disposable.from(...this.subscriptions).dispose();
  }

  private refresh(): void {
    this.lensesChanged.fire();
    for (const editor of vscode.window.visibleTextEditors) {
      const whole = new vscode.Range(0, 0, editor.document.lineCount, 0);
      editor.setDecorations(this.faded, this.of(editor.document.uri)?.stale ? [whole] : []);
    }
    const hasTgsi = this.all().some((preview) => preview.view.kind === "tgsi");
    void vscode.commands.executeCommand("setContext", "nir-lsp.hasTgsiPreview", hasTgsi);
  }

  private columnFor(uri: vscode.Uri): vscode.ViewColumn {
    const tab = allTabs().find((tab) => tabUri(tab)?.toString() === uri.toString());
    return tab?.group.viewColumn ?? vscode.ViewColumn.Beside;
  }

  private forgetClosed(closed: readonly vscode.Tab[]): void {
    const remaining = new Set(allTabs().map((tab) => tabUri(tab)?.toString()));
    for (const key of closed.map((tab) => tabUri(tab)?.toString() ?? "")) {
      const preview = this.open.get(key);
      if (preview && !remaining.has(key)) {
        this.open.delete(key);
        this.onClosed(preview.id);
      }
    }
    this.refresh();
  }
}

function uriOf(preview: Preview): vscode.Uri {
  const source = vscode.Uri.parse(preview.source.uri).path.split("/").pop() ?? "";
  const stem = source.replace(/\.[^.]*$/, "");
  const name = preview.view.kind === "tgsi" ? stem : `${stem}.${preview.view.kind}`;
  return vscode.Uri.from({ scheme: PREVIEW_SCHEME, path: `/${preview.id}/${name}${ENDINGS[preview.languageId] ?? ".txt"}` });
}

function allTabs(): vscode.Tab[] {
  return vscode.window.tabGroups.all.flatMap((group) => group.tabs);
}

function tabUri({ input }: vscode.Tab): vscode.Uri | undefined {
  if (input instanceof vscode.TabInputTextDiff) {
    return input.modified;
  }
  return input instanceof vscode.TabInputText ? input.uri : undefined;
}

/** Keeps a shader's `$(name)` from being drawn as an icon. */
export function plain(text: string): string {
  return text.replaceAll("$(", "\\$(");
}
