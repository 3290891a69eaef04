// The server's additions to LSP, as docs/protocol.md defines them.

import * as vscode from "vscode";
import { type Command, NotificationType, type Position, type Range, RequestType } from "vscode-languageclient/node";

export const NIR = "mesa-nir";
export const TGSI = "mesa-tgsi";
export const PREVIEW_SCHEME = "nir-preview";

export interface Place {
  textDocument: { uri: string };
  position?: Position;
}

export interface View {
  kind: string;
  /** Of a comparison: the URI of the good log. */
  good?: string;
  /** Of an export. */
  as?: "c" | "gtest";
}

export interface PreviewRequest extends Place {
  view: View;
}

export interface Preview {
  id: number;
  view: View;
  source: { uri: string; version: number };
  position: Position;
  title: string;
  subject: string;
  languageId: string;
  text: string;
  summary: string;
  optimized: boolean;
  stale: boolean;
  problem: string | null;
  original: string | null;
  /** Pairs of a source line and a preview line. */
  lineMap: [number, number][];
  links?: { range: Range; target: Place }[];
  actions: Command[];
}

export type Verdict = "differs" | "unknown" | "same" | "proved";

export interface ShaderRow {
  shader: number;
  label: string;
  dumps: number;
  verdict?: Verdict | null;
  place: Place;
}

export interface DumpRow {
  number: number;
  label: string;
  instructions: number;
  change: number | null;
  hasDiff: boolean;
  verdict?: Verdict | null;
  reason?: string | null;
  place: Place;
}

export interface Prompt {
  title: string;
  hint: string;
  value: string;
}

export interface Pick {
  title: string;
  items: { label: string; detail?: string }[];
}

export const showPreview = new NotificationType<Preview>("nir/showPreview");
export const previewChanged = new NotificationType<Preview>("nir/previewChanged");
export const closePreview = new NotificationType<{ id: number }>("nir/closePreview");
export const targetChanged = new NotificationType<object>("nir/targetChanged");
export const logChanged = new NotificationType<{ uri: string }>("nir/logChanged");
export const restorePreview = new RequestType<PreviewRequest, Preview, void>("nir/restorePreview");
export const pick = new RequestType<Pick, number | null, void>("nir/pick");
export const prompt = new RequestType<Prompt, string | null, void>("nir/prompt");
export const shaders = new RequestType<Place, ShaderRow[], void>("nir/shaders");
export const shaderDumps = new RequestType<Place & { shader: number }, DumpRow[], void>("nir/shaderDumps");
export const target = new RequestType<Place, { label: string } | null, void>("nir/target");

export function placeOf(editor: vscode.TextEditor): Place {
  const { line, character } = editor.selection.active;
  return { textDocument: { uri: editor.document.uri.toString() }, position: { line, character } };
}

export function placeOfPreview({ source, position }: Preview): Place {
  return { textDocument: { uri: source.uri }, position };
}

/** Whether the editor shows a dump that the user can edit. */
export function isSource(editor: vscode.TextEditor | undefined): editor is vscode.TextEditor {
  return [NIR, TGSI].includes(editor?.document.languageId ?? "") && editor?.document.uri.scheme !== PREVIEW_SCHEME;
}

/** The server and the editor escape a URI in different ways. */
export function isSameUri(ofServer: string, own: vscode.Uri | undefined): boolean {
  return vscode.Uri.parse(ofServer).toString() === own?.toString();
}
