// Finding, starting and restarting the server.

import { existsSync } from "node:fs";
import * as vscode from "vscode";
import {
  CloseAction,
  ErrorAction,
  ExecuteCommandRequest,
  LanguageClient,
  type LanguageClientOptions,
  State,
} from "vscode-languageclient/node";
import { NIR, PREVIEW_SCHEME, TGSI } from "./protocol";
import { showSource } from "./tabs";

export const SECTION = "nir-lsp";

export class Server implements vscode.Disposable {
  readonly log = vscode.window.createOutputChannel("NIR and TGSI");
  private client: LanguageClient | undefined;
  private started: Promise<void> | undefined;

  /** `connect` registers handlers on each new client, before it starts. */
  constructor(
    private readonly context: vscode.ExtensionContext,
    private readonly connect: (client: LanguageClient) => void,
  ) {}

  /** The client once it is up, or nothing if it failed. The first call starts the server. */
  async running(): Promise<LanguageClient | undefined> {
    await (this.started ?? this.restart());
    return this.client?.state === State.Running ? this.client : undefined;
  }

  async execute(name: string, argument: object): Promise<void> {
    const client = await this.running();
    if (client) {
      await client.sendRequest(ExecuteCommandRequest.type, { command: `nir.${name}`, arguments: [argument] });
    } else {
      void vscode.window.showErrorMessage("The nir-lsp server is not running. Run “NIR: Restart the server”.");
    }
  }

  restart(): Promise<void> {
    this.started = Promise.resolve(this.started).then(async () => {
      await this.stop();
      await this.start();
    });
    return this.started;
  }

  async stop(): Promise<void> {
    const client = this.client;
    this.client = undefined;
    if (client?.state === State.Running) {
      await client.dispose();
    }
  }

  dispose(): void {
    this.log.dispose();
  }

  private async start(): Promise<void> {
    const command = this.command();
    const client = new QuietClient(SECTION, "NIR and TGSI", { command }, this.options());
    this.connect(client);
    try {
      await client.start();
      this.client = client;
    } catch (error) {
      this.log.appendLine(`Could not start ${command}: ${String(error)}`);
      void this.complain(
        "The nir-lsp server could not be started. Install it with `cargo install --locked --path server` " +
          "in the repository, or correct the setting nir-lsp.server.path.",
      );
    }
  }

  /** VS Code leaves out an untrusted workspace's value, because the manifest restricts the setting. */
  command(): string {
    const chosen = vscode.workspace.getConfiguration(SECTION).get<string | null>("server.path");
    if (chosen) {
      return chosen;
    }
    const bundled = this.context.asAbsolutePath(`server/nir-lsp${process.platform === "win32" ? ".exe" : ""}`);
    return existsSync(bundled) ? bundled : "nir-lsp";
  }

  private options(): LanguageClientOptions {
    const isPreview = (document: vscode.TextDocument): boolean => document.uri.scheme === PREVIEW_SCHEME;
    return {
      documentSelector: [{ language: NIR }, { language: TGSI }, { scheme: "file", pattern: "**/nir-lsp.toml" }],
      outputChannel: this.log,
      initializationOptions: () => ({ extension: true, prompts: true, settings: vscode.workspace.getConfiguration().get(SECTION) }),
      synchronize: { configurationSection: SECTION },
      middleware: {
        // A preview keeps its hovers and navigation, but cannot be acted on.
        provideCodeLenses: (document, token, next) => (isPreview(document) ? [] : next(document, token)),
        provideCodeActions: (document, range, context, token, next) =>
          isPreview(document) ? [] : next(document, range, context, token),
        // They would repeat the source's.
        handleDiagnostics: (uri, diagnostics, next) => next(uri, uri.scheme === PREVIEW_SCHEME ? [] : diagnostics),
        window: {
          showDocument: async ({ uri, selection }) => {
            await showSource(vscode.Uri.parse(uri), this.client?.protocol2CodeConverter.asRange(selection));
            return { success: true };
          },
        },
      },
      errorHandler: {
        error: () => ({ action: ErrorAction.Continue, handled: true }),
        closed: () => {
          if (this.client) {
            void this.complain("The nir-lsp server stopped unexpectedly. Restart it, or see the log for the cause.");
          }
          return { action: CloseAction.DoNotRestart, handled: true };
        },
      },
    };
  }

  private async complain(message: string): Promise<void> {
    const choice = await vscode.window.showErrorMessage(message, "Restart", "Show log", "Open settings");
    if (choice === "Restart") {
      await this.restart();
    } else if (choice === "Show log") {
      this.log.show();
    } else if (choice === "Open settings") {
      await vscode.commands.executeCommand("workbench.action.openSettings", `${SECTION}.server.path`);
    }
  }
}

/** The library's own notifications do not say what to do, so they go to the log alone. */
export class QuietClient extends LanguageClient {
  override error(message: string, data?: unknown): void {
    super.error(message, data, false);
  }
}
