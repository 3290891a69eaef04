// Which tab shows what, and where a new one belongs.

import * as vscode from "vscode";
import { PREVIEW_SCHEME } from "./protocol";

export function allTabs(): vscode.Tab[] {
  return vscode.window.tabGroups.all.flatMap((group) => group.tabs);
}

export function uriOfTab(tab: vscode.Tab | undefined): vscode.Uri | undefined {
  const input = tab?.input;
  if (input instanceof vscode.TabInputTextDiff) {
    return input.modified;
  }
  return input instanceof vscode.TabInputText ? input.uri : undefined;
}

export function tabsOf(uri: vscode.Uri): vscode.Tab[] {
  return allTabs().filter((tab) => uriOfTab(tab)?.toString() === uri.toString());
}

function isPreview(tab: vscode.Tab | undefined): boolean {
  const isGraph = tab?.input instanceof vscode.TabInputWebview && tab.input.viewType.endsWith("nir-lsp.cfg");
  return isGraph || uriOfTab(tab)?.scheme === PREVIEW_SCHEME;
}

/** Previews share one group. */
export function previewColumn(): vscode.ViewColumn {
  return vscode.window.tabGroups.all.find((group) => isPreview(group.activeTab))?.viewColumn ?? vscode.ViewColumn.Beside;
}

/** Shows a dump where it is open, or else in a group where it hides no report. */
export async function showSource(uri: vscode.Uri, selection?: vscode.Range): Promise<void> {
  const { activeTabGroup, all } = vscode.window.tabGroups;
  const groups = [activeTabGroup, ...all];
  const holding = groups.find((group) => tabsOf(uri).some((tab) => tab.group.viewColumn === group.viewColumn));
  const viewColumn = (holding ?? groups.find((group) => !isPreview(group.activeTab)))?.viewColumn;
  await vscode.window.showTextDocument(uri, { viewColumn: viewColumn ?? vscode.ViewColumn.Beside, selection });
}
