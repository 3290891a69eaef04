//! Commands that give a preview of lanes other inputs.

use itertools::Itertools;
use nir_ide::{LaneSetup, PreviewKind};
use nir_run::Row;
use tower_lsp::jsonrpc::Result;

use super::{Commands, pick};
use crate::lsp::extension::{LanesParams, OpenPreviewParams, Place, PromptParams};
use crate::lsp::work::failed;

/// What a client that cannot ask for text gets to choose from.
const COMMON_VALUES: [&str; 6] = ["0", "1", "-1", "0.5", "inf", "nan"];

impl Commands<'_> {
    pub(super) async fn use_counterexample(&self, place: Place) -> Result<()> {
        let snapshot = self.documents.snapshot(&place.text_document.uri)?;
        let offset = snapshot.offset(place.position);
        self.show_lanes(place, self.logs.counterexample(snapshot, offset).await?).await
    }

    pub(super) async fn change_input(&self, params: LanesParams) -> Result<()> {
        let LanesParams { place, setup } = params;
        let snapshot = self.documents.snapshot(&place.text_document.uri)?;
        let (offset, own) = (snapshot.offset(place.position), setup.clone());
        let rows = self
            .editor
            .with_progress("Lanes", move |cancel| snapshot.file.lane_inputs(&own, offset, cancel));
        let rows = rows.await?.map_err(failed)?.into_iter().unique_by(|row| row.name.clone());
        let describe = |row: &Row| (row.name.clone(), Some(row.values.join(", ")));
        let rows = Some(rows.collect_vec()).filter(|rows| !rows.is_empty());
        let rows = rows.ok_or_else(|| failed("The shader reads no input."))?;
        let Some(row) = pick::one_of(self.editor, "Change an input", rows, describe).await? else {
            return Ok(());
        };
        match self.ask_for_values(row, &setup).await? {
            Some(setup) => self.show_lanes(place, setup).await,
            None => Ok(()),
        }
    }

    async fn ask_for_values(&self, row: Row, setup: &LaneSetup) -> Result<Option<LaneSetup>> {
        let Row { name, values, .. } = row;
        if self.editor.abilities().prompts {
            let question = PromptParams {
                title: "Values of the input".into(),
                hint: format!("For all lanes; {name}@3=… is for lane 3 alone"),
                value: format!("{name}={}", values.join(",")),
            };
            return pick::text(self.editor, question, |typed| setup.with_input(typed)).await;
        }
        let describe = |value: &&str| (value.to_string(), None);
        let value = pick::one_of(self.editor, "Its value", COMMON_VALUES.into(), describe).await?;
        let input = value.map(|value| format!("{name}={}", vec![value; values.len()].join(",")));
        input.map(|input| setup.with_input(&input).map_err(failed)).transpose()
    }

    async fn show_lanes(&self, place: Place, setup: LaneSetup) -> Result<()> {
        self.previews.show(OpenPreviewParams { place, view: PreviewKind::Lanes(setup) }).await
    }
}
