// The server's additions to LSP, as docs/protocol.md defines them.

import * as vscode from "vscode";
import { NotificationType, type Position, RequestType } from "vscode-languageclient/node";

export const NIR = "mesa-nir";
export const TGSI = "mesa-tgsi";
export const PREVIEW_SCHEME = "nir-preview";

export interface Place {
  textDocument: { uri: string };
  position: Position;
}

export type View =
  | { kind: "tgsi"; optimize?: boolean }
  | { kind: "pass"; pass: string }
  | { kind: "compareTgsi" | "pipeline" | "registers" | "cfg" | "stats" | "diff" | "bisect" | "history" | "slice" | "lanes" };

export interface Preview {
  id: number;
  view: View;
  source: { uri: string; version: number };
  title: string;
  languageId: string;
  text: string;
  summary: string;
  optimized: boolean;
  stale: boolean;
  problem: string | null;
  original: string | null;
  /** Pairs of a source line and a preview line. */
  lineMap: [number, number][];
}

export interface Pick {
  title: string;
  items: { label: string; detail?: string }[];
}

export const showPreview = new NotificationType<Preview>("nir/showPreview");
export const previewChanged = new NotificationType<Preview>("nir/previewChanged");
export const closePreview = new NotificationType<{ id: number }>("nir/closePreview");
export const targetChanged = new NotificationType<object>("nir/targetChanged");
export const changePreview = new RequestType<{ id: number; view: View }, Preview, void>("nir/changePreview");
export const pick = new RequestType<Pick, number | null, void>("nir/pick");
export const target = new RequestType<Place, { label: string } | null, void>("nir/target");

export function placeOf(editor: vscode.TextEditor): Place {
  const { line, character } = editor.selection.active;
  return { textDocument: { uri: editor.document.uri.toString() }, position: { line, character } };
}

/** Whether the editor shows NIR that the user can edit. */
export function isSource(editor: vscode.TextEditor | undefined): editor is vscode.TextEditor {
  return editor?.document.languageId === NIR && editor.document.uri.scheme !== PREVIEW_SCHEME;
}
