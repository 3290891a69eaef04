//! Previews as files, for clients with no extension.

use tower_lsp::jsonrpc::Result;
use tower_lsp::lsp_types::request::ShowDocument;
use tower_lsp::lsp_types::*;

use super::{CLOSED, LivePreview, Previews};
use crate::lsp::extension::{Place, Preview};
use crate::lsp::position::line_start;
use crate::lsp::work::failed;

#[derive(Debug)]
pub(super) struct PreviewFile {
    pub uri: Url,
    name: String,
    /// The text when the client was last asked to show it.
    opened_with: String,
    /// The user has saved changes to it.
    is_detached: bool,
}

impl Previews {
    pub(super) async fn show_as_file(&self, id: u32, cursor: Position) -> Result<()> {
        let params = {
            let mut live = self.live.get_mut(&id).ok_or_else(|| failed(CLOSED))?;
            let text = file_text(&live.shown);
            let rereads = self.editor.abilities().announces_show_document;
            let name =
                match live.file.take().filter(|file| !self.temp_files.is_the_users(&file.name)) {
                    Some(file) if rereads || file.opened_with == text => file.name,
                    _ => file_name(&live.shown, self.editor.next_id()),
                };
            let uri = self.temp_files.write(&name, &text)?;
            live.file =
                Some(PreviewFile { uri: uri.clone(), name, opened_with: text, is_detached: false });
            let mapped = live.shown.line_map.iter().find(|&&(source, _)| source == cursor.line);
            let selection = mapped.map(|&(_, line)| line_start(line));
            ShowDocumentParams { uri, external: None, take_focus: Some(false), selection }
        };
        let uri = params.uri.clone();
        match self.editor.ask::<ShowDocument>(params).await {
            Ok(ShowDocumentResult { success: true }) => Ok(()),
            _ => Err(failed(format!("The editor did not open the preview. It is in {uri}"))),
        }
    }

    pub(super) fn rewrite_file(&self, live: &mut LivePreview) {
        let Some(file) = live.file.as_mut().filter(|file| !file.is_detached) else { return };
        if self.temp_files.is_the_users(&file.name) {
            let notice = format!("You saved {}, so it no longer follows its source.", file.name);
            self.editor.tell(MessageType::INFO, notice);
            file.is_detached = true;
        } else if let Err(error) = self.temp_files.write(&file.name, &file_text(&live.shown)) {
            self.editor.tell(MessageType::ERROR, error.message);
        }
    }

    /// The target of the link at a position in a report's file, or else of the first on that line.
    pub(crate) fn link_at(&self, at: &TextDocumentPositionParams) -> Option<Place> {
        let is_shown = |file: &PreviewFile| file.uri == at.text_document.uri && !file.is_detached;
        let live = self
            .live
            .iter()
            .find(|live| live.file.as_ref().is_some_and(is_shown) && !live.shown.stale)?;
        let on_line =
            live.shown.links.iter().filter(|link| link.range.start.line == at.position.line);
        let link =
            on_line.min_by_key(|link| !(link.range.start..=link.range.end).contains(&at.position));
        link.map(|link| link.target.clone())
    }

    /// A file has no place for its preview's actions, so its source's menu offers them. That menu
    /// has its own for applying a pass.
    pub(crate) fn actions_of_files(&self, source: &Url) -> Vec<Command> {
        let files = self.live.iter().filter(|live| {
            live.file.is_some() && live.shown.source.uri == *source && live.shown.original.is_none()
        });
        let titled = |Preview { title, subject, actions, .. }: &Preview| -> Vec<_> {
            let name =
                if subject.is_empty() { title.clone() } else { format!("{title} of {subject}") };
            let named = |action: &Command| Command {
                title: format!("{name}: {}", action.title),
                ..action.clone()
            };
            actions.iter().map(named).collect()
        };
        files.flat_map(|live| titled(&live.shown)).collect()
    }

    /// `textDocument/implementation`: from a line of a source to its lines in previews, and back.
    pub(crate) fn counterparts(&self, at: &TextDocumentPositionParams) -> Vec<Location> {
        let mut found = Vec::new();
        for live in &self.live {
            let Some(file) = &live.file else { continue };
            for &(source_line, line) in &live.shown.line_map {
                let (source, preview) = ((&live.shown.source.uri, source_line), (&file.uri, line));
                for (from, (uri, line)) in [(source, preview), (preview, source)] {
                    if from == (&at.text_document.uri, at.position.line) {
                        found.push(Location::new(uri.clone(), line_start(line)));
                    }
                }
            }
        }
        found
    }
}

fn file_name(preview: &Preview, serial: u32) -> String {
    let extension = match preview.language_id.trim_start_matches("mesa-") {
        "plaintext" => "txt",
        other => other,
    };
    format!("{}-{serial}.{extension}", preview.title.to_lowercase().replace(' ', "-"))
}

/// The summary goes last, so that the line map holds.
fn file_text(preview: &Preview) -> String {
    let Preview { text, summary, problem, .. } = preview;
    let comment = |text: &str| text.lines().map(|line| format!("// {line}\n")).collect::<String>();
    match problem {
        _ if preview.language_id == "svg" => text.clone(),
        Some(problem) if preview.stale => {
            format!(
                "{}\n{text}",
                comment(&format!("Stale: this is the last good result.\n{problem}"))
            )
        }
        None if !summary.is_empty() => format!("{text}\n{}", comment(summary)),
        _ => text.clone(),
    }
}
