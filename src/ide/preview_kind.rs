//! The things that can be opened beside a dump.

use nir_run::{Launch, Row};
use serde::{Deserialize, Serialize};

use nir_debug::ExportForm;
use nir_passes::Invocation;

/// What a preview shows. `docs/protocol.md` describes each.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "camelCase")]
pub enum PreviewKind {
    Tgsi {
        /// By default, as `tgsi.optimize` says.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        optimize: Option<bool>,
    },
    /// The translation of a TGSI dump.
    Nir,
    /// Our TGSI against the TGSI that the log holds for the dump.
    CompareTgsi,
    Pass {
        pass: String,
    },
    Pipeline,
    /// The NIR that `nir_to_tgsi` emits from.
    Registers,
    Cfg,
    /// The control-flow graph as text for Graphviz, which has no limit of size.
    Dot,
    Stats,
    /// The whole document against the open one with this URI.
    CompareStats {
        with: String,
    },
    /// Against the dump with this number, or else the same shader's previous dump.
    Diff {
        #[serde(default)]
        against: Option<usize>,
    },
    /// Of the whole log, unless a shader's number is given.
    Bisect {
        #[serde(default, skip_serializing_if = "Option::is_none")]
        shader: Option<usize>,
        /// The URI of a log of the same shaders that is known to be right.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        good: Option<String>,
    },
    /// Where this log parts from the one with this URI.
    CompareLogs {
        good: String,
    },
    /// The two dumps around the pass that `Bisect` blames, cut down together.
    Reduce,
    History,
    Slice,
    Lanes(LaneSetup),
    /// Code that builds the shader. A test runs `pass`, or else the log's next one.
    Export {
        #[serde(rename = "as")]
        form: ExportForm,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pass: Option<String>,
    },
}

impl PreviewKind {
    /// A short name. It holds no text of the user's, so it can be part of a file's name.
    pub fn title(&self) -> &'static str {
        match self {
            Self::Tgsi { .. } => "TGSI",
            Self::Nir => "NIR",
            Self::CompareTgsi => "TGSI comparison",
            Self::Pass { pass } => pass.parse().map_or("Pass", |it: Invocation| it.pass.name),
            Self::Pipeline => "Pipeline",
            Self::Registers => "Registers",
            Self::Cfg | Self::Dot => "Control flow",
            Self::Stats => "Statistics",
            Self::CompareStats { .. } => "Compared statistics",
            Self::Diff { .. } => "Diff",
            Self::Bisect { .. } => "Bisect",
            Self::CompareLogs { .. } => "Comparison",
            Self::Reduce => "Reduction",
            Self::History => "History",
            Self::Slice => "Slice",
            Self::Lanes(_) => "Lanes",
            Self::Export { form: ExportForm::C, .. } => "Builder code",
            Self::Export { form: ExportForm::Gtest, .. } => "Test",
        }
    }

    /// The title of the code action that opens it.
    pub fn action_title(&self) -> String {
        match self {
            Self::Tgsi { optimize: Some(true) } => "Open optimized TGSI side by side",
            Self::Tgsi { .. } => "Open TGSI side by side",
            Self::Nir => "Open NIR side by side",
            Self::CompareTgsi => "Compare with Mesa's TGSI",
            Self::Pass { pass } => return format!("Preview {pass}"),
            Self::Pipeline => "Open the pipeline's result side by side",
            Self::Registers => "Preview optimizing and lowering to registers",
            Self::Cfg => "Show the control-flow graph",
            Self::Dot => "Show as DOT",
            Self::Stats => "Show statistics",
            Self::CompareStats { with } => {
                let name = with.rsplit('/').next().unwrap_or(with);
                return format!("Compare statistics with {name}");
            }
            Self::Diff { .. } => "Show what this pass changed",
            Self::Bisect { .. } => "Find the pass that changed the results",
            Self::CompareLogs { .. } => "Compare with a good log",
            Self::Reduce => "Reduce the pass that changed the results",
            Self::History => "Show this value's history",
            Self::Slice => "Slice out this value",
            Self::Lanes(_) => "Show this value per lane",
            Self::Export { form: ExportForm::C, .. } => "Export as C for nir_builder",
            Self::Export { form: ExportForm::Gtest, .. } => "Export as a test for Mesa",
        }
        .to_owned()
    }

    /// The language of the preview's text.
    pub fn language_id(&self) -> &'static str {
        match self {
            Self::Tgsi { .. } => "mesa-tgsi",
            Self::Nir
            | Self::Pass { .. }
            | Self::Pipeline
            | Self::Registers
            | Self::Reduce
            | Self::Slice => "mesa-nir",
            Self::CompareTgsi | Self::Diff { .. } | Self::CompareLogs { .. } => "diff",
            Self::Cfg => "svg",
            Self::Export { form: ExportForm::C, .. } => "c",
            Self::Export { form: ExportForm::Gtest, .. } => "cpp",
            Self::Dot => "dot",
            Self::Stats
            | Self::CompareStats { .. }
            | Self::Bisect { .. }
            | Self::History
            | Self::Lanes(_) => "plaintext",
        }
    }

    /// Whether the two differ at most in what a preview's own actions change.
    pub fn is_like(&self, other: &Self) -> bool {
        matches!(
            (self, other),
            (Self::Tgsi { .. }, Self::Tgsi { .. }) | (Self::Lanes(_), Self::Lanes(_))
        ) || self == other
    }

    /// Whether it is of the TGSI under the cursor even where a log has NIR too.
    pub(super) fn suits_tgsi(&self) -> bool {
        matches!(
            self,
            Self::Nir | Self::Cfg | Self::Dot | Self::Stats | Self::Slice | Self::Lanes(_)
        )
    }

    /// Whether it is made from the whole log, by [`LogView::report`](crate::LogView::report).
    pub fn is_report(&self) -> bool {
        use PreviewKind::*;
        matches!(
            self,
            Stats
                | Diff { .. }
                | Bisect { .. }
                | Reduce
                | History
                | CompareLogs { .. }
                | CompareStats { .. }
        )
    }

    /// The URI of the second log that it needs.
    pub fn good_log(&self) -> Option<&str> {
        match self {
            Self::Bisect { good, .. } => good.as_deref(),
            Self::CompareLogs { good } | Self::CompareStats { with: good } => Some(good),
            _ => None,
        }
    }
}

/// What a shader is run on, and which executions of the value are shown.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct LaneSetup {
    /// Decides the inputs that are not given.
    pub seed: u64,
    /// As `run --input` takes them. A later one wins.
    pub inputs: Vec<String>,
    pub counterexample: Option<Counterexample>,
    /// So many executions come before those that are shown.
    pub skip: usize,
}

/// Inputs on which two dumps part, as a report gives them.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Counterexample {
    pub(crate) launch: Launch,
    pub(crate) inputs: Vec<Row>,
}
