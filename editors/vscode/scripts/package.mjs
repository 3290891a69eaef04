// Builds nir-lsp.vsix with this platform's server inside. `NIR_LSP` names a server that is built already.

import { execFileSync } from "node:child_process";
import { copyFileSync, mkdirSync } from "node:fs";
import { createVSIX } from "@vscode/vsce";
import { build } from "esbuild";

const program = process.platform === "win32" ? "nir-lsp.exe" : "nir-lsp";

/** @returns {string} */
function buildServer() {
  execFileSync("cargo", ["build", "--release", "--locked"], { cwd: "../..", stdio: "inherit" });
  return `${process.env.CARGO_TARGET_DIR ?? "../../target"}/release/${program}`;
}

mkdirSync("server", { recursive: true });
copyFileSync(process.env.NIR_LSP ?? buildServer(), `server/${program}`);
copyFileSync("../../LICENSE", "LICENSE");
await build({
  entryPoints: ["src/extension.ts"],
  outfile: "dist/extension.js",
  bundle: true,
  minify: true,
  platform: "node",
  external: ["vscode"],
});
await createVSIX({
  packagePath: "nir-lsp.vsix",
  target: `${process.platform}-${process.arch}`,
  dependencies: false,
  allowMissingRepository: true,
});
