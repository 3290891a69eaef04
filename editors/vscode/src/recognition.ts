// Gives a log or a plain text the language NIR if it holds a dump, and remembers the user's own choice.

import * as vscode from "vscode";
import { NIR, PREVIEW_SCHEME } from "./protocol";

const HEADER = "shader: MESA_SHADER_";
const LINES_READ = 20_000;
const UNSPECIFIC = ["log", "plaintext"];

export class Recognition implements vscode.Disposable {
  /** A change of language opens the same document again, so these were NIR before. */
  private readonly seenAsNir = new WeakSet<vscode.TextDocument>();
  private readonly subscriptions: vscode.Disposable[];

  constructor(private readonly choices: vscode.Memento) {
    this.subscriptions = [
      vscode.workspace.onDidOpenTextDocument((document) => this.opened(document)),
      vscode.workspace.onDidChangeTextDocument(({ document, contentChanges }) => {
        if (document.isUntitled && contentChanges.some(({ text }) => text.includes(HEADER))) {
          void this.opened(document);
        }
      }),
      vscode.workspace.onDidRenameFiles(({ files }) => Promise.all(files.map(({ oldUri, newUri }) => this.renamed(oldUri, newUri)))),
    ];
    vscode.workspace.textDocuments.forEach((document) => void this.opened(document));
  }

  async treatAsNir(document: vscode.TextDocument): Promise<void> {
    await this.remember(document, true);
    await vscode.languages.setTextDocumentLanguage(document, NIR);
  }

  dispose(): void {
    vscode.Disposable.from(...this.subscriptions).dispose();
  }

  private async opened(document: vscode.TextDocument): Promise<void> {
    if (document.languageId === NIR) {
      this.seenAsNir.add(document);
    } else if (this.seenAsNir.has(document)) {
      await this.remember(document, false);
    } else if (this.choices.get<boolean>(keyOf(document.uri)) ?? holdsNir(document)) {
      await vscode.languages.setTextDocumentLanguage(document, NIR);
    }
  }

  private async renamed(old: vscode.Uri, uri: vscode.Uri): Promise<void> {
    await this.choices.update(keyOf(uri), this.choices.get<boolean>(keyOf(old)));
    await this.choices.update(keyOf(old), undefined);
    const open = vscode.workspace.textDocuments.find((document) => document.uri.toString() === uri.toString());
    await (open && this.opened(open));
  }

  /** An untitled buffer's name is reused. */
  private async remember(document: vscode.TextDocument, isNir: boolean): Promise<void> {
    await this.choices.update(keyOf(document.uri), document.isUntitled ? undefined : isNir);
  }
}

function keyOf(uri: vscode.Uri): string {
  return `isNir:${uri.toString()}`;
}

function holdsNir(document: vscode.TextDocument): boolean {
  const isUsers = !["output", PREVIEW_SCHEME].includes(document.uri.scheme) && UNSPECIFIC.includes(document.languageId);
  return isUsers && document.getText(new vscode.Range(0, 0, LINES_READ, 0)).includes(HEADER);
}
