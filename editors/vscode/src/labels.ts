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

/** Such as `History of %12 in dump 14, after nir_opt_cse`. Tabs are narrow, so the file is named only where no dump is. */
export function nameOf({ title, subject, source }: Preview): string {
  const file = fileName(source.uri);
  const isPlaced = subject.includes(file) || /\bdump \d/.test(subject);
  return `${title} of ${subject === "" ? file : isPlaced ? subject : `${subject} (${file})`}`;
}

export function statusOf({ stale, problem, subject, summary, view }: Preview): string {
  if (stale) {
    return `Stale: ${(problem ?? "").replaceAll("\n", " ")}`;
  }
  // A report has no summary. Like the lanes, whose actions need the room, it names its subject in its first line.
  return problem === null && summary ? [view.kind === "lanes" ? "" : subject, summary].filter(Boolean).join(" · ") : "";
}
