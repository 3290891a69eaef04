// Starts code-server with the packed extension, and drives it in Chromium.

import { ok } from "node:assert";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";

export const repository = fileURLToPath(new URL("../..", import.meta.url));
const { chromium } = createRequire(`${repository}/editors/vscode/`)("playwright-core");

const TIMEOUT_MS = 1000 * Number(process.env.NIR_EDITOR_TIMEOUT ?? 90);
const ATTEMPT_MS = 5_000;
const QUIET = {
  "workbench.startupEditor": "none",
  "workbench.enableExperiments": false,
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "telemetry.telemetryLevel": "off",
  "chat.disableAIFeatures": true,
  "extensions.autoCheckUpdates": false,
  "extensions.autoUpdate": false,
  "editor.minimap.enabled": false,
  // A list of completions that comes late takes the next Enter or Escape.
  "editor.quickSuggestions": { other: "off" },
  "editor.suggestOnTriggerCharacters": false,
  "files.autoSave": "off",
  "git.enabled": false,
  "security.workspace.trust.startupPrompt": "never",
};

async function retry(attempt) {
  for (const end = Date.now() + TIMEOUT_MS; ; await sleep(100)) {
    try {
      return await attempt();
    } catch (error) {
      if (Date.now() > end) {
        throw error;
      }
    }
  }
}

async function freePort() {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address();
  probe.close();
  return port;
}

/** Calls `use` with an editor that shows one of the samples, and cleans up after it. */
export async function withEditor({ user = {}, workspace = {}, trusted = true, first = "mandelbrot.nir" }, use) {
  const scratch = mkdtempSync(`${tmpdir()}/nir-lsp-vscode-`);
  const folder = `${scratch}/shaders`;
  cpSync(`${repository}/docs/samples`, folder, { recursive: true });
  mkdirSync(`${scratch}/data/User`, { recursive: true });
  writeFileSync(`${scratch}/data/User/settings.json`, JSON.stringify({ ...QUIET, ...user }));
  mkdirSync(`${folder}/.vscode`);
  const configure = (settings) => writeFileSync(`${folder}/.vscode/settings.json`, JSON.stringify(settings));
  configure(workspace);

  const env = { ...process.env, EXTENSIONS_GALLERY: "{}", XDG_CONFIG_HOME: `${scratch}/config`, XDG_DATA_HOME: `${scratch}/share` };
  const folders = ["--user-data-dir", `${scratch}/data`, "--extensions-dir", `${scratch}/extensions`];
  execFileSync("code-server", [...folders, "--install-extension", `${repository}/editors/vscode/nir-lsp.vsix`], { env });
  const host = `127.0.0.1:${await freePort()}`;
  const flags = ["--auth", "none", "--disable-telemetry", "--disable-update-check", "--disable-proxy"];
  if (trusted) {
    flags.push("--disable-workspace-trust");
  }
  const server = spawn("code-server", [...folders, "--bind-addr", host, ...flags], { env, detached: true, stdio: "ignore" });
  let browser;
  try {
    await retry(() => fetch(`http://${host}/healthz`));
    browser = await chromium.launch({
      executablePath: process.env.CHROMIUM ?? execFileSync("which", ["chromium"], { encoding: "utf8" }).trim(),
      args: ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
    });
    const page = await browser.newPage({ viewport: { width: 1500, height: 860 } });
    page.setDefaultTimeout(TIMEOUT_MS);
    await page.goto(`http://${host}/?folder=${folder}`);
    const editor = new Editor(page);
    const opened = editor.file(first).dblclick().then(() => editor.focused(0));
    await opened.then(() => use(editor, { folder, scratch, configure })).catch(async (error) => {
      await page.screenshot({ path: `${tmpdir()}/nir-lsp-vscode-failure-${first}.png` });
      throw error;
    });
  } finally {
    await browser?.close();
    process.kill(-server.pid, "SIGKILL");
    rmSync(scratch, { recursive: true, force: true, maxRetries: 5 });
  }
}

/** The editor draws spaces as no-break spaces. */
export function spaced(text) {
  return new RegExp(text.replace(/[.*+?^${}()|[\]\\]/g, "\\$&").replaceAll(" ", "\\s+"));
}

class Editor {
  constructor(page) {
    this.page = page;
  }

  group(index) {
    return this.page.locator(".editor-group-container").nth(index);
  }

  file(name) {
    return this.page.locator(".explorer-folders-view .monaco-list-row", { hasText: name });
  }

  line(index, text) {
    return this.group(index).locator(".view-line", { hasText: spaced(text) }).first();
  }

  hint(index, lineText, label) {
    return this.line(index, lineText).locator('span[class*="dyn-rule"]', { hasText: label }).first();
  }

  /** Types into the picker with this title or placeholder, and takes the first match. */
  async pick(text, title) {
    const widget = this.page.locator(".quick-input-widget:visible", { hasText: title });
    const row = widget.locator(".monaco-list-row", { hasText: spaced(text.replace(/^>/, "")) }).first();
    await widget.locator(".quick-input-box input").fill(text);
    // A key goes wherever the focus is by then, and a click does not.
    await row.click();
    await this.parkMouse();
  }

  /** Over a tab the mouse brings up a tooltip, which takes the next Escape. */
  async parkMouse() {
    await this.page.mouse.move(20, 500);
  }

  async type(text, title) {
    const input = this.page.locator(".quick-input-widget:visible", { hasText: title }).locator(".quick-input-box input");
    await input.fill(text);
    await input.press("Enter");
  }

  /** An editor takes the focus some time after it is drawn, and that closes a picker. */
  async focused(index) {
    const group = index === undefined ? this.page.locator(".editor-group-container.active") : this.group(index);
    await group.locator(".monaco-editor.focused").first().waitFor();
  }

  async focus(index) {
    await this.group(index).locator(".tab.active").click();
    await this.parkMouse();
    await this.focused(index);
  }

  async command(title) {
    await this.page.keyboard.press("F1");
    await this.pick(`>${title}`);
  }

  async menu(of, title) {
    await of.click({ button: "right" });
    const item = this.page.getByRole("menuitem", { name: title });
    await item.hover();
    await item.press("Enter");
  }

  tab(index, name) {
    return this.group(index).locator(".tab", { hasText: name });
  }

  lens(index, text) {
    return this.group(index).locator(".codelens-decoration:visible > *", { hasText: spaced(text) }).first();
  }

  status(text) {
    return this.page.locator(".statusbar-item:visible", { hasText: text });
  }

  async reload() {
    const loaded = this.page.waitForEvent("load");
    await this.command("Developer: Reload Window");
    await loaded;
  }

  async open(name) {
    await this.page.keyboard.press("Control+p");
    await this.pick(name);
    await this.page.locator(".editor-group-container.active .tab.active", { hasText: name }).waitFor();
    await this.focused();
  }

  /** Selects the next occurrence of `text` in the focused editor. */
  async find(text) {
    await this.focused();
    await this.page.keyboard.press("Control+f");
    const widget = this.page.locator(".editor-group-container.active .find-widget.visible");
    await widget.locator("textarea").first().fill(text);
    await widget.locator(".matchesCount", { hasText: " of " }).waitFor();
    await this.page.keyboard.press("Enter");
    // Escape would close a notification first.
    await widget.locator(".codicon-widget-close").click();
    await this.parkMouse();
    await widget.waitFor({ state: "detached" });
    await this.focused();
  }

  async replace(old, text) {
    await this.find(old);
    await this.page.keyboard.insertText(text);
    await this.page.keyboard.press("Escape");
  }

  async hover(word, expected) {
    await this.find(word);
    const shown = this.page.locator(".monaco-hover:visible", { hasText: expected });
    // A code lens that arrives late moves the text, which closes the hover.
    await retry(async () => {
      await this.page.keyboard.press("Control+k");
      await this.page.keyboard.press("Control+i");
      await shown.waitFor({ timeout: ATTEMPT_MS });
    });
  }

  async codeAction(title) {
    const row = (state) => this.page.locator(`.action-widget .monaco-list-row${state}`, { hasText: title });
    await retry(async () => {
      await this.page.keyboard.press("Control+.");
      await row("").waitFor({ timeout: ATTEMPT_MS });
    });
    // An overlay keeps clicks from the list.
    for (let tries = 0; tries < 50 && (await row(".focused").count()) === 0; tries++) {
      await this.page.keyboard.press("ArrowDown");
    }
    await this.page.keyboard.press("Enter");
  }

  /** Waits until the line with `text` has the background that links it to the other side's cursor. */
  async waitForLink(index, text) {
    const links = this.group(index).locator('.view-overlays [class*="TextEditorDecorationType"]');
    await retry(async () => {
      const tops = await links.evaluateAll((all) => all.map((link) => link.getBoundingClientRect().top));
      const { y } = await this.line(index, text).boundingBox();
      ok(tops.some((top) => Math.abs(top - y) < 2), `${text} is at ${y}, and the links at ${tops}`);
    });
  }
}
