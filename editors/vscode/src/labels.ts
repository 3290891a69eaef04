// How a preview is named, and what is said of its state.

import * as vscode from "vscode";
import type { Preview } from "./protocol";

/** Keeps a shader's `$(name)` from being drawn as an icon. */
export function plain(text: string): string {
  return text.replaceAll("$(", "\\$(");
}

export function fileName(uri: string): string {
  return vscode.Uri.parse(uri).path.split("/").pop() ?? "";
}

/** Such as `History of %12 in dump 14, after nir_opt_cse (passes.log)`. */
export function nameOf({ title, subject, source }: Preview): string {
  return subject ? `${title} of ${subject} (${fileName(source.uri)})` : `${title} of ${fileName(source.uri)}`;
}

export function statusOf({ stale, problem, subject, summary }: Preview): string {
  if (stale) {
    return `Stale: ${(problem ?? "").replaceAll("\n", " ")}`;
  }
  return [subject, problem === null ? summary : ""].filter(Boolean).join(" · ");
}
