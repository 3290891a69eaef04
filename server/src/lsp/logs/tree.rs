//! `nir/dumps`, `nir/shaders` and `nir/shaderDumps`

use nir_debug::LogDump;
use serde::Serialize;
use serde_json::{Value, json};
use tower_lsp::jsonrpc::Result;
use tower_lsp::lsp_types::Url;

use super::Logs;
use crate::lsp::editor::inert;
use crate::lsp::extension::Place;
use crate::lsp::work::{failed, in_pool};

impl Logs {
    pub(crate) async fn dumps(&self, uri: &Url) -> Result<Vec<Value>> {
        let (_, view) = self.around(uri).await?;
        let row = |LogDump { number, shader, region, .. }: &LogDump| {
            json!({
                "number": number,
                "line": region.line,
                "languageId": format!("mesa-{}", region.language).to_lowercase(),
                "shader": shader,
                "stage": region.stage,
                "name": region.name,
                "pass": region.pass,
            })
        };
        in_pool(move |_| view.log().dumps.iter().map(row).collect()).await
    }

    pub(crate) async fn shaders(&self, uri: &Url) -> Result<Vec<Value>> {
        let (log, view) = self.around(uri).await?;
        let rows = in_pool(move |_| {
            view.shaders().iter().map(|row| placed(row, &row.label, &log, row.line)).collect()
        });
        rows.await
    }

    pub(crate) async fn shader_dumps(&self, uri: &Url, shader: usize) -> Result<Vec<Value>> {
        let (log, view) = self.around(uri).await?;
        let rows = in_pool(move |cancel| view.dumps_of(shader, cancel)).await?.map_err(failed)?;
        Ok(rows.iter().map(|row| placed(row, &row.label, &log, row.line)).collect())
    }
}

fn placed(row: &impl Serialize, label: &str, log: &Url, line: usize) -> Value {
    let mut row = json!(row);
    row["label"] = inert(label).into();
    row["place"] = json!(Place::at_line(log, line));
    row
}
