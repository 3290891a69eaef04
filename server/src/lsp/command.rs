//! The commands of `workspace/executeCommand`, as data.

use nir_ide::PreviewKind;
use serde::{Deserialize, Serialize};
use serde_json::json;
use tower_lsp::lsp_types::{self, CodeActionKind};

use super::extension::{
    ApplyFixParams, ApplyPassParams, ChangePreviewParams, LanesParams, OpenPreviewParams, Place,
};

pub(super) const TRIVIALIZE: &str = "Apply legacy trivialize";
pub(super) const LOWER: &str = "Optimize and lower to registers";

/// A command with its one argument.
#[derive(Debug, Serialize, Deserialize, strum::VariantNames)]
#[serde(tag = "command", content = "arguments")]
#[strum(prefix = "nir.", serialize_all = "camelCase")]
pub(super) enum Command {
    #[serde(rename = "nir.preview")]
    Preview(OpenPreviewParams),
    #[serde(rename = "nir.changePreview")]
    ChangePreview(ChangePreviewParams),
    #[serde(rename = "nir.changeInput")]
    ChangeInput(LanesParams),
    #[serde(rename = "nir.useCounterexample")]
    UseCounterexample(Place),
    #[serde(rename = "nir.previewPass")]
    PreviewPass(Place),
    #[serde(rename = "nir.trivialize")]
    Trivialize(Place),
    #[serde(rename = "nir.lowerToRegisters")]
    LowerToRegisters(Place),
    #[serde(rename = "nir.applyPass")]
    ApplyPass(ApplyPassParams),
    /// A quick fix, for a client that takes only commands.
    #[serde(rename = "nir.applyFix")]
    ApplyFix(ApplyFixParams),
    #[serde(rename = "nir.nextPass")]
    NextPass(Place),
    #[serde(rename = "nir.previousPass")]
    PreviousPass(Place),
    #[serde(rename = "nir.chooseTarget")]
    ChooseTarget(Place),
    #[serde(rename = "nir.openDump")]
    OpenDump(Place),
    #[serde(rename = "nir.goTo")]
    GoTo(Place),
}

impl Command {
    /// The action that opens a preview, with its title.
    pub(super) fn opening(place: Place, view: PreviewKind) -> (String, Self) {
        (view.action_title(), Self::Preview(OpenPreviewParams { place, view }))
    }

    pub(super) fn titled(self, title: String) -> lsp_types::Command {
        let mut parts = json!(self);
        let name = parts["command"].as_str().unwrap_or_default().to_owned();
        lsp_types::Command::new(title, name, Some(vec![parts["arguments"].take()]))
    }

    pub(super) fn kind(&self) -> CodeActionKind {
        match self {
            Self::Trivialize(_) | Self::LowerToRegisters(_) | Self::ApplyPass(_) => {
                CodeActionKind::REFACTOR_REWRITE
            }
            Self::ApplyFix(_) => CodeActionKind::QUICKFIX,
            _ => CodeActionKind::EMPTY,
        }
    }
}
