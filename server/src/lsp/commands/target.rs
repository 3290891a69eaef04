//! `nir.chooseTarget`

use std::path::{Path, PathBuf};

use nir_ide::Choice;
use tower_lsp::jsonrpc::Result;
use tower_lsp::lsp_types::{MessageType, Url};

use super::{Commands, pick};
use crate::config::{self, FILE_NAME};
use crate::files;
use crate::lsp::extension::Place;
use crate::lsp::work::failed;

enum Item {
    Change(Choice),
    WriteTo(PathBuf),
}

impl Commands<'_> {
    pub(super) async fn choose_target(&self, place: Place) -> Result<()> {
        let uri = &place.text_document.uri;
        let target = self.documents.target(&place).await?;
        let choices = target.ok_or_else(|| failed("This document has no NIR."))?.choices;
        let file = self.configuration.settings_file_for(uri);
        let file = file.filter(|_| !self.configuration.overrides(uri).is_empty());
        let items = choices.into_iter().map(Item::Change).chain(file.map(Item::WriteTo)).collect();
        let describe = |item: &Item| match item {
            Item::Change(Choice { key, title, current, .. }) => {
                (format!("{title}: {current}"), Some(key.to_string()))
            }
            Item::WriteTo(path) => (
                format!("Write this file's choices to {FILE_NAME}"),
                Some(path.display().to_string()),
            ),
        };
        match pick::one_of(self.editor, "Change an assumption for this file", items, describe)
            .await?
        {
            Some(Item::Change(choice)) => self.choose_value(uri, choice).await,
            Some(Item::WriteTo(path)) => self.write_choices(uri, &path),
            None => Ok(()),
        }
    }

    async fn choose_value(&self, uri: &Url, choice: Choice) -> Result<()> {
        let reset = self.configuration.overrides(uri).contains_key(choice.key).then_some(None);
        let values = choice.values.into_iter().map(Some).chain(reset).collect();
        let value = pick::one_of(self.editor, choice.title, values, |value: &Option<String>| {
            let detail = (value.as_ref() == Some(&choice.current)).then(|| "current".into());
            (value.clone().unwrap_or("As the settings say".into()), detail)
        });
        let Some(value) = value.await? else { return Ok(()) };
        self.configuration.set_overrides(uri, [(choice.key.to_owned(), value)].into())
    }

    /// The settings file then holds the choices, and the document no longer does.
    fn write_choices(&self, uri: &Url, path: &Path) -> Result<()> {
        let open = Url::from_file_path(path).ok().and_then(|it| self.documents.snapshot(&it).ok());
        if open.zip(files::read(path).ok()).is_some_and(|(open, saved)| *open.file.text() != saved)
        {
            return Err(failed(format!("Save {FILE_NAME} first, then choose this again.")));
        }
        let choices = self.configuration.overrides(uri);
        config::write_keys(path, &choices)
            .map_err(|error| failed(format!("Cannot write {}: {error}", path.display())))?;
        self.editor.tell(MessageType::INFO, format!("The choices are in {}.", path.display()));
        self.configuration.set_overrides(uri, choices.into_keys().map(|key| (key, None)).collect())
    }
}
