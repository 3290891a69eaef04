//! Questions to the user.

use itertools::Itertools;
use nir_passes::Invocation;
use tower_lsp::jsonrpc::Result;
use tower_lsp::lsp_types::request::ShowMessageRequest;
use tower_lsp::lsp_types::{MessageActionItem, MessageType, ShowMessageRequestParams};

use crate::lsp::editor::{Editor, inert};
use crate::lsp::extension::{Pick, PickItem, PickParams, Prompt, PromptParams};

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

/// Asks for a text until `parse` takes it, or the user gives up.
pub(super) async fn text<T>(
    editor: &Editor,
    mut question: PromptParams,
    parse: impl Fn(&str) -> std::result::Result<T, String>,
) -> Result<Option<T>> {
    loop {
        let (title, hint) = (inert(&question.title), inert(&question.hint));
        let asked = PromptParams { title, hint, value: question.value };
        let Some(answer) = editor.ask::<Prompt>(asked).await? else { return Ok(None) };
        match parse(answer.trim()) {
            Ok(parsed) => return Ok(Some(parsed)),
            Err(why) => (question.hint, question.value) = (why, answer),
        }
    }
}

/// A pass, as `NAME` or `NAME=key:value,…`.
pub(super) async fn pass(editor: &Editor, title: &str) -> Result<Option<String>> {
    let passes = nir_passes::all().filter(|pass| !pass.links_stages()).collect();
    let chosen =
        one_of(editor, title, passes, |pass| (pass.name.into(), Some(pass.summary.into())));
    let Some(pass) = chosen.await? else { return Ok(None) };
    if pass.params.is_empty() || !editor.abilities().prompts {
        return Ok(Some(pass.name.to_owned()));
    }
    let params = || pass.params.iter();
    let defaults = params().map(|param| format!("{}:{}", param.name, param.default)).collect_vec();
    let question = PromptParams {
        title: format!("Parameters of {}", pass.name),
        hint: params().map(|param| format!("{}: {}", param.name, param.kind)).join("; "),
        value: defaults.join(","),
    };
    let with_changed = |typed: &str| {
        let typed = typed.split(',').map(str::trim).filter(|own| !own.is_empty());
        let changed = typed.filter(|own| !defaults.iter().any(|default| default == own)).join(",");
        let text = [pass.name, &changed].into_iter().filter(|part| !part.is_empty()).join("=");
        text.parse::<Invocation>().map(|_| text).map_err(|why| why.to_string())
    };
    text(editor, question, with_changed).await
}
