// The previews' texts, as a read-only file system. The editor restores the tabs of files after a reload, and not
// those of other provided content.

import * as vscode from "vscode";
import { fileName, nameOf } from "./labels";
import type { Previews } from "./previews";
import { PREVIEW_SCHEME, type Preview } from "./protocol";

/** The file name's ending selects the language. */
const ENDINGS: Record<string, string> = { "mesa-nir": ".nir", "mesa-tgsi": ".tgsi", diff: ".diff", dot: ".dot", c: ".c", cpp: ".cpp" };
const BEFORE = "before";
const LOST = "This preview is closed. Open it again from its source.\n";

export function uriOf(key: string, preview: Preview): vscode.Uri {
  // Bisect's report is prose, and its language wraps lines. Other reports have columns.
  const ending = preview.view.kind === "bisect" ? ".bisect" : (ENDINGS[preview.languageId] ?? ".txt");
  const name = nameOf(preview).replaceAll("/", "∕") + ending;
  // The editor shows the folder above the text, and in the tab where two have one name.
  return vscode.Uri.from({ scheme: PREVIEW_SCHEME, path: `/${key}/${fileName(preview.source.uri)}/${name}` });
}

/** The left side of a pass's diff. */
export function originalOf(uri: vscode.Uri): vscode.Uri {
  return uri.with({ authority: BEFORE });
}

export function isOriginal(uri: vscode.Uri | undefined): boolean {
  return uri?.authority === BEFORE;
}

export function keyOf(uri: vscode.Uri | undefined): string | undefined {
  return uri?.scheme === PREVIEW_SCHEME ? uri.path.split("/")[1] : undefined;
}

export class PreviewFiles implements vscode.FileSystemProvider, vscode.Disposable {
  private readonly changed = new vscode.EventEmitter<vscode.FileChangeEvent[]>();
  private readonly subscriptions: vscode.Disposable[];
  /** The editor rereads a file only if this has grown. */
  private mtime = Date.now();
  readonly onDidChangeFile = this.changed.event;

  constructor(private readonly previews: Previews) {
    this.subscriptions = [
      this.changed,
      previews.onDidChange((key) => this.announce(key)),
      // A document that was being opened has missed the changes since it was read.
      vscode.workspace.onDidOpenTextDocument(({ uri }) => this.announce(keyOf(uri))),
      vscode.workspace.registerFileSystemProvider(PREVIEW_SCHEME, this, { isReadonly: true, isCaseSensitive: true }),
    ];
  }

  async stat(uri: vscode.Uri): Promise<vscode.FileStat> {
    const type = uri.path.split("/").length > 3 ? vscode.FileType.File : vscode.FileType.Directory;
    return { type, ctime: 0, mtime: this.mtime, size: (await this.readFile(uri)).length };
  }

  async readFile(uri: vscode.Uri): Promise<Uint8Array> {
    const key = keyOf(uri) ?? "";
    if (!this.previews.get(key)) {
      await this.previews.restore(key);
    }
    const preview = this.previews.get(key);
    return Buffer.from(isOriginal(uri) ? (preview?.original ?? "") : (preview?.text ?? LOST));
  }

  watch = (): vscode.Disposable => vscode.Disposable.from();
  readDirectory = (): [] => [];
  createDirectory = refuse;
  writeFile = refuse;
  delete = refuse;
  rename = refuse;

  dispose(): void {
    vscode.Disposable.from(...this.subscriptions).dispose();
  }

  private announce(key: string | undefined): void {
    const open = vscode.workspace.textDocuments.filter(({ uri }) => key !== undefined && keyOf(uri) === key);
    this.mtime += 1;
    this.changed.fire(open.map(({ uri }) => ({ type: vscode.FileChangeType.Changed, uri })));
  }
}

function refuse(): never {
  throw vscode.FileSystemError.NoPermissions("A preview is read-only.");
}
