//! A preview or a report of one version, or why there is none.

use nir_ide::{Preview, Refusal};
use tower_lsp::jsonrpc;

use super::extension::{Link, OpenPreviewParams};

#[derive(Debug)]
pub(super) struct Outcome {
    pub subject: String,
    pub result: Result<Preview, Refusal>,
    pub links: Vec<Link>,
    /// Titles, and the previews that they open.
    pub next_steps: Vec<(String, OpenPreviewParams)>,
}

impl Outcome {
    pub(super) fn new(result: Result<Preview, Refusal>, subject: String) -> Self {
        Self { subject, result, links: Vec::new(), next_steps: Vec::new() }
    }

    pub(super) fn failed(error: jsonrpc::Error) -> Self {
        Self::new(Err(Refusal::new(error.message)), String::new())
    }
}
