//! `nir/target`

use itertools::Itertools;
use nir_ide::{Assumptions, Choice};
use serde_json::{Value, json};
use tower_lsp::jsonrpc::Result;

use crate::lsp::documents::Documents;
use crate::lsp::extension::Place;
use crate::lsp::settings::Configuration;

pub(crate) async fn handle(
    documents: &Documents,
    configuration: &Configuration,
    place: Place,
) -> Result<Option<Value>> {
    let overrides = configuration.overrides(&place.text_document.uri);
    let choice = |Choice { key, title, current, values }| {
        json!({
            "key": key,
            "title": title,
            "current": current,
            "overridden": overrides.contains_key(key),
            "values": values,
        })
    };
    Ok(documents.target(&place).await?.map(|Assumptions { label, choices }| {
        json!({"label": label, "choices": choices.into_iter().map(choice).collect_vec()})
    }))
}
