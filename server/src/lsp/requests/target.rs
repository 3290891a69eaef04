//! `nir/target`

use itertools::Itertools;
use nir_ide::{Choice, Target};
use serde_json::{Value, json};
use tower_lsp::jsonrpc::Result;

use crate::lsp::extension::Place;
use crate::lsp::session::Session;

pub(crate) async fn handle(session: &Session, place: Place) -> Result<Option<Value>> {
    let choice = |Choice { key, title, current, values }| {
        json!({
            "key": key,
            "title": title,
            "current": current,
            "overridden": session.layers.is_overridden(&place.text_document.uri, key),
            "values": values,
        })
    };
    Ok(at(session, &place).await?.map(|Target { label, choices }| {
        json!({"label": label, "choices": choices.into_iter().map(choice).collect_vec()})
    }))
}

pub(crate) async fn at(session: &Session, place: &Place) -> Result<Option<Target>> {
    let position = place.position;
    let uri = place.text_document.uri.clone();
    session.answer(uri, move |snapshot, _| snapshot.file.target(snapshot.offset(position))).await
}
