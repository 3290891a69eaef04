// The open previews. Each has a key that outlasts the server and the window, while its id does not.

import { randomUUID } from "node:crypto";
import * as vscode from "vscode";
import * as protocol from "./protocol";
import type { Server } from "./server";
import { tabsOf } from "./tabs";

const SAVED = "previews";
const MOST_SAVED = 100;

export class Previews implements vscode.Disposable {
  private readonly contents = new Map<string, protocol.Preview>();
  /** By the id that the running server gave. */
  private readonly keys = new Map<number, string>();
  private readonly restoring = new Map<string, Promise<void>>();
  private readonly changed = new vscode.EventEmitter<string>();
  readonly onDidChange = this.changed.event;

  constructor(
    private readonly server: Server,
    private readonly state: vscode.Memento,
  ) {}

  get(key: string): protocol.Preview | undefined {
    return this.contents.get(key);
  }

  all(): protocol.Preview[] {
    return [...this.contents.values()];
  }

  /** Takes in a preview that is to be shown, and gives its key. */
  adopt(preview: protocol.Preview): string {
    const key = this.keys.get(preview.id) ?? randomUUID().slice(0, 8);
    this.keys.set(preview.id, key);
    this.set(key, preview);
    return key;
  }

  update(preview: protocol.Preview): void {
    const key = this.keys.get(preview.id);
    if (key !== undefined) {
      this.set(key, preview);
    }
  }

  close(key: string): void {
    const id = this.idOf(key);
    this.contents.delete(key);
    this.save(key, undefined);
    if (id !== undefined) {
      this.keys.delete(id);
      void this.server.running().then((client) => client?.sendNotification(protocol.closePreview, { id }));
    }
  }

  /** Has the server take up a preview that an earlier server or window had. */
  async restore(key: string): Promise<void> {
    if (this.idOf(key) === undefined && !this.restoring.has(key)) {
      this.restoring.set(key, this.ask(key).finally(() => this.restoring.delete(key)));
    }
    await this.restoring.get(key);
  }

  serverStarted(): void {
    this.contents.forEach((_, key) => void this.restore(key));
  }

  serverStopped(): void {
    this.keys.clear();
    this.contents.forEach((_, key) => this.goStale(key, "The server is not running."));
  }

  dispose(): void {
    this.changed.dispose();
  }

  private async ask(key: string): Promise<void> {
    const request = this.saved()[key];
    const client = await this.server.running();
    if (!request || !client) {
      return;
    }
    try {
      // The editor loads a tab that is in the background only when it is asked to.
      const source = vscode.Uri.parse(request.textDocument.uri);
      if (tabsOf(source).length > 0) {
        await vscode.workspace.openTextDocument(source).then(undefined, () => undefined);
      }
      const preview = await client.sendRequest(protocol.restorePreview, request);
      this.keys.set(preview.id, key);
      if (!this.saved()[key]) {
        this.close(key);
      } else if (preview.problem !== null && this.contents.get(key)?.stale) {
        this.goStale(key, preview.problem);
      } else {
        this.set(key, preview);
      }
    } catch (error) {
      this.goStale(key, error instanceof Error ? error.message : String(error));
    }
  }

  private goStale(key: string, problem: string): void {
    const last = this.contents.get(key);
    if (last) {
      this.set(key, { ...last, stale: true, problem, lineMap: [], links: [], actions: [] });
    }
  }

  private idOf(key: string): number | undefined {
    return [...this.keys].find(([, own]) => own === key)?.[0];
  }

  private set(key: string, preview: protocol.Preview): void {
    this.contents.set(key, preview);
    this.save(key, { ...protocol.placeOfPreview(preview), view: preview.view });
    this.changed.fire(key);
  }

  private saved(): Record<string, protocol.PreviewRequest> {
    return this.state.get(SAVED, {});
  }

  private save(key: string, request: protocol.PreviewRequest | undefined): void {
    const saved = this.saved();
    if (JSON.stringify(saved[key]) !== JSON.stringify(request)) {
      const others = Object.entries(saved).filter(([own]) => own !== key);
      const entries = request ? [...others.slice(-MOST_SAVED), [key, request]] : others;
      void this.state.update(SAVED, Object.fromEntries(entries));
    }
  }
}
