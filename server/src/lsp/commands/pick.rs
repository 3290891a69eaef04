//! Questions to the user.

use itertools::Itertools;
use tower_lsp::jsonrpc::Result;
use tower_lsp::lsp_types::request::ShowMessageRequest;
use tower_lsp::lsp_types::{MessageActionItem, MessageType, ShowMessageRequestParams};

use super::Commands;
use crate::lsp::editor::{Editor, inert};
use crate::lsp::extension::{Pick, PickItem, PickParams, Place};
use crate::lsp::work::failed;

/// The one of `options` that the user chose. `describe` gives each a label of its own, and a detail.
pub(super) async fn one_of<T>(
    editor: &Editor,
    title: &str,
    options: Vec<T>,
    describe: impl Fn(&T) -> (String, Option<String>),
) -> Result<Option<T>> {
    let item = |(label, detail): (String, Option<String>)| PickItem {
        label: inert(label),
        detail: detail.map(inert),
    };
    let (title, items) = (title.to_owned(), options.iter().map(describe).map(item).collect_vec());
    let index = if editor.abilities().is_extension {
        editor.ask::<Pick>(PickParams { title, items }).await?
    } else {
        let action = |item: &PickItem| MessageActionItem {
            title: item.label.clone(),
            properties: Default::default(),
        };
        let actions = Some(items.iter().map(action).collect());
        let question = ShowMessageRequestParams { typ: MessageType::INFO, message: title, actions };
        let chosen = editor.ask::<ShowMessageRequest>(question).await?;
        chosen.and_then(|chosen| items.iter().position(|item| item.label == chosen.title))
    };
    Ok(index.and_then(|index| options.into_iter().nth(index)))
}

pub(super) async fn pass(editor: &Editor, title: &str) -> Result<Option<String>> {
    let passes = nir_passes::all().filter(|pass| !pass.links_stages()).collect();
    let chosen =
        one_of(editor, title, passes, |pass| (pass.name.into(), Some(pass.summary.into())));
    Ok(chosen.await?.map(|pass| pass.name.to_owned()))
}

impl Commands<'_> {
    pub(super) async fn choose_target(&self, place: Place) -> Result<()> {
        let target = self.documents.target(&place).await?;
        let choices = target.ok_or_else(|| failed("This document has no NIR."))?.choices;
        let choice = one_of(self.editor, "Change an assumption for this file", choices, |choice| {
            (format!("{}: {}", choice.title, choice.current), Some(choice.key.into()))
        });
        let Some(choice) = choice.await? else { return Ok(()) };

        let uri = &place.text_document.uri;
        let reset = self.configuration.is_overridden(uri, choice.key).then_some(None);
        let values = choice.values.into_iter().map(Some).chain(reset).collect();
        let value = one_of(self.editor, choice.title, values, |value: &Option<String>| {
            let detail = (value.as_ref() == Some(&choice.current)).then(|| "current".into());
            (value.clone().unwrap_or("As the settings say".into()), detail)
        });
        let Some(value) = value.await? else { return Ok(()) };
        self.configuration.set_overrides(uri, [(choice.key.to_owned(), value)].into())
    }
}
