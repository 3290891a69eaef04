// Proves the algebraic rules in Python files, through a server of its own that offers only hovers and diagnostics.

import * as vscode from "vscode";
import { type LanguageClient, State } from "vscode-languageclient/node";
import { QuietClient, SECTION, type Server } from "./server";

/** The start of a rule, or the module that reads them. */
const SIGN = /\(\(\s*['"][~!]?[bfiu]\w+[^'"\n]*['"]\s*,|\bnir_algebraic\b/;

export class Rules {
  private client: LanguageClient | undefined;

  constructor(private readonly server: Server) {}

  /** Most Python files hold no rules, and start nothing. */
  async startFor(document: vscode.TextDocument): Promise<void> {
    if (this.client || document.languageId !== "python" || !SIGN.test(document.getText())) {
      return;
    }
    this.client = new QuietClient(SECTION, "NIR rules", { command: this.server.command() }, {
      documentSelector: [{ language: "python", scheme: "file" }, { language: "python", scheme: "untitled" }],
      outputChannel: this.server.log,
      diagnosticCollectionName: "nir-rules",
      initializationOptions: () => ({ rules: true, settings: vscode.workspace.getConfiguration().get(SECTION) }),
      synchronize: { configurationSection: SECTION },
    });
    await this.client.start().catch((error: unknown) => this.server.log.appendLine(`Rules are not checked: ${String(error)}`));
  }

  async stop(): Promise<void> {
    const client = this.client;
    this.client = undefined;
    if (client?.state === State.Running) {
      await client.dispose();
    }
  }
}
