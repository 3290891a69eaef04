//! The messages that `docs/protocol.md` adds to LSP.

use std::collections::BTreeMap;

use nir_ide::{LaneSetup, PreviewKind};
use serde::{Deserialize, Serialize};
use tower_lsp::lsp_types::notification::Notification;
use tower_lsp::lsp_types::request::Request;
use tower_lsp::lsp_types::{
    Command, Position, Range, TextDocumentIdentifier, TextEdit, Url,
    VersionedTextDocumentIdentifier,
};

use super::snapshot::Snapshot;

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Empty {}

/// Where a command acts.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Place {
    pub text_document: TextDocumentIdentifier,
    #[serde(default)]
    pub position: Position,
    /// The version that the command was offered for.
    pub version: Option<i32>,
}

impl Place {
    pub(super) fn new(snapshot: &Snapshot, position: Position) -> Self {
        Self { version: Some(snapshot.version), ..Self::at(&snapshot.uri, position) }
    }

    pub(super) fn at(uri: &Url, position: Position) -> Self {
        Self { text_document: TextDocumentIdentifier::new(uri.clone()), position, version: None }
    }

    pub(super) fn at_line(uri: &Url, line: usize) -> Self {
        Self::at(uri, Position::new(line as u32, 0))
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct OpenPreviewParams {
    #[serde(flatten)]
    pub place: Place,
    pub view: PreviewKind,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct LanesParams {
    #[serde(flatten)]
    pub place: Place,
    #[serde(default)]
    pub setup: LaneSetup,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct ApplyPassParams {
    #[serde(flatten)]
    pub place: Place,
    pub pass: Option<String>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct ApplyFixParams {
    #[serde(flatten)]
    pub place: Place,
    pub title: String,
    pub edits: Vec<TextEdit>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct ChangePreviewParams {
    pub id: u32,
    pub view: PreviewKind,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct PreviewId {
    pub id: u32,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct SetOverridesParams {
    pub text_document: TextDocumentIdentifier,
    pub overrides: BTreeMap<String, Option<String>>,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct ExtractDumpParams {
    pub text_document: TextDocumentIdentifier,
    pub number: usize,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct ShaderDumpsParams {
    pub text_document: TextDocumentIdentifier,
    pub shader: usize,
}

/// A place that a report names.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Link {
    pub range: Range,
    pub target: Place,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Preview {
    pub id: u32,
    pub view: PreviewKind,
    pub source: VersionedTextDocumentIdentifier,
    /// Where it was asked for, moved along by the edits since.
    pub position: Position,
    pub title: String,
    pub subject: String,
    pub language_id: String,
    pub text: String,
    pub summary: String,
    pub optimized: bool,
    pub stale: bool,
    pub problem: Option<String>,
    pub original: Option<String>,
    pub line_map: Vec<(u32, u32)>,
    pub links: Vec<Link>,
    pub actions: Vec<Command>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct PickParams {
    pub title: String,
    pub items: Vec<PickItem>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct PickItem {
    pub label: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub detail: Option<String>,
}

pub(super) enum Pick {}

impl Request for Pick {
    type Params = PickParams;
    type Result = Option<usize>;
    const METHOD: &str = "nir/pick";
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct PromptParams {
    pub title: String,
    pub hint: String,
    /// The text to start from.
    pub value: String,
}

pub(super) enum Prompt {}

impl Request for Prompt {
    type Params = PromptParams;
    type Result = Option<String>;
    const METHOD: &str = "nir/prompt";
}

macro_rules! notifications {
    ($($name:ident($params:ty) = $method:literal;)*) => {$(
        pub(super) enum $name {}

        impl Notification for $name {
            type Params = $params;
            const METHOD: &str = $method;
        }
    )*};
}

notifications! {
    ShowPreview(Preview) = "nir/showPreview";
    PreviewChanged(Preview) = "nir/previewChanged";
    LogChanged(TextDocumentIdentifier) = "nir/logChanged";
    TargetChanged(Empty) = "nir/targetChanged";
}
