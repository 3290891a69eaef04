// A pass's summary and its Apply, in the status bar. The lens above its first change scrolls out of view.

import * as vscode from "vscode";
import { plain, statusOf } from "./labels";
import type { PreviewDocuments } from "./previewDocuments";

export function showPassItems(documents: PreviewDocuments): vscode.Disposable {
  const create = (id: string, name: string, priority: number): vscode.StatusBarItem =>
    Object.assign(vscode.window.createStatusBarItem(id, vscode.StatusBarAlignment.Left, priority), { name });
  const summary = create("passSummary", "NIR pass preview", 1);
  const apply = create("passApply", "Apply the NIR pass", 0);
  const refresh = (): void => {
    const shown = vscode.window.visibleTextEditors.map(({ document }) => documents.of(document.uri));
    const preview = shown.find((own) => own?.view.kind === "pass");
    const action = preview?.actions.find(({ command }) => command === "nir.applyPass");
    summary.text = preview ? `$(${preview.stale ? "warning" : "diff"}) ${plain(statusOf(preview))}` : "";
    apply.text = `$(check) ${plain(action?.title ?? "")}`;
    apply.command = action;
    summary[preview ? "show" : "hide"]();
    apply[action ? "show" : "hide"]();
  };
  return vscode.Disposable.from(summary, apply, documents.onDidChangeCodeLenses(refresh));
}
