// Highlights, on the other side of a preview, the lines that match the cursor's.

import * as vscode from "vscode";
import type { PreviewDocuments } from "./previewDocuments";
import { isSameUri } from "./protocol";

export function linkCursors(previews: PreviewDocuments): vscode.Disposable {
  const highlight = vscode.window.createTextEditorDecorationType({
    isWholeLine: true,
    backgroundColor: new vscode.ThemeColor("editor.findMatchHighlightBackground"),
    overviewRulerColor: new vscode.ThemeColor("editorOverviewRuler.findMatchForeground"),
  });
  const link = (): void => {
    const active = vscode.window.activeTextEditor;
    for (const other of vscode.window.visibleTextEditors) {
      const ranges = (active ? matchingLines(previews, active, other) : []).map((line) => new vscode.Range(line, 0, line, 0));
      other.setDecorations(highlight, ranges);
      if (ranges[0]) {
        other.revealRange(ranges[0], vscode.TextEditorRevealType.InCenterIfOutsideViewport);
      }
    }
  };
  return vscode.Disposable.from(
    highlight,
    // A preview's selection also moves when its text is replaced.
    vscode.window.onDidChangeTextEditorSelection(({ textEditor }) => textEditor === vscode.window.activeTextEditor && link()),
    vscode.workspace.onDidChangeTextDocument(({ document }) => previews.of(document.uri) && link()),
  );
}

function matchingLines(previews: PreviewDocuments, from: vscode.TextEditor, to: vscode.TextEditor): number[] {
  const { start, end } = from.selection;
  const isSelected = (line: number): boolean => start.line <= line && line <= end.line;
  const lineMap = (source: vscode.TextEditor, shown: vscode.TextEditor): [number, number][] => {
    const preview = previews.of(shown.document.uri);
    return preview && isSameUri(preview.source.uri, source.document.uri) ? preview.lineMap : [];
  };
  const forward = lineMap(from, to).filter(([source]) => isSelected(source)).map(([, shown]) => shown);
  const backward = lineMap(to, from).filter(([, shown]) => isSelected(shown)).map(([source]) => source);
  return [...new Set([...forward, ...backward])].sort((a, b) => a - b);
}
