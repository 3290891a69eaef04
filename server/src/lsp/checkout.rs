//! What the checkout of `mesa.source` adds to hovers and definitions. Its tables are run when a
//! request first needs them, and again once they have changed.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::SystemTime;

use nir_ide::Markdown;
use nir_ir::AluOp;
use nir_ir::diagnostic::Span;
use tower_lsp::jsonrpc::Result;
use tower_lsp::lsp_types::*;

use super::documents::Documents;
use super::editor::Editor;
use super::position::line_start;
use super::snapshot::Snapshot;
use super::work::in_pool;
use crate::checkout::{Checkout, Definition, Tables};
use crate::lock::lock;

#[derive(Debug)]
pub(super) struct Source {
    editor: Arc<Editor>,
    documents: Arc<Documents>,
    /// Empty tables stand for a fault, of which the user is told once.
    read: Mutex<Option<(Version, Tables)>>,
}

/// The checkout's path, and the times of its tables if it is one.
type Version = (Option<PathBuf>, Option<[Option<SystemTime>; 2]>);

impl Source {
    pub(super) fn new(editor: Arc<Editor>, documents: Arc<Documents>) -> Self {
        Self { editor, documents, read: Mutex::default() }
    }

    /// `own`, followed by what the checkout says of the opcode there.
    pub(super) async fn hover(
        self: &Arc<Self>,
        at: &TextDocumentPositionParams,
        own: Option<Hover>,
    ) -> Result<Option<Hover>> {
        let Some((snapshot, span, name)) = self.name_at(at) else { return Ok(own) };
        let source = self.clone();
        in_pool(move |_| {
            let mut text =
                source.definition(&snapshot, &name).map_or_else(Markdown::default, |found| {
                    let file = found.file.file_name().unwrap_or_default().display();
                    let place = format!("{file}:{}", found.line);
                    nir_ide::source_text(&place, &found.signature, &found.documentation)
                });
            if let Some(dump) =
                snapshot.file.dump_at(span.start).filter(|_| AluOp::from_name(&name).is_some())
            {
                dump.add_checkout_rules(dump.within(span.clone()).start, &mut text);
            }
            if text == Markdown::default() {
                return own;
            }
            let mut contents =
                snapshot.abilities.hover_format.markup(&text, |it| it.render(|_| String::new()));
            if let Some(Hover { contents: HoverContents::Markup(first), .. }) = &own {
                contents.value = format!("{}\n\n{}", first.value, contents.value);
            }
            let range = own.and_then(|own| own.range).unwrap_or_else(|| snapshot.range(span));
            Some(Hover { contents: HoverContents::Markup(contents), range: Some(range) })
        })
        .await
    }

    pub(super) async fn definitions(
        self: &Arc<Self>,
        at: &TextDocumentPositionParams,
    ) -> Result<Vec<Location>> {
        let Some((snapshot, _, name)) = self.name_at(at) else { return Ok(Vec::new()) };
        let source = self.clone();
        in_pool(move |_| {
            let checkout = || Checkout::of(snapshot.file.settings()).ok().flatten();
            let places = match source.definition(&snapshot, &name) {
                Some(found) => vec![(found.file, found.line)],
                None if name.contains('_') => {
                    checkout().map(|it| it.pass_definitions(&name)).unwrap_or_default()
                }
                None => Vec::new(),
            };
            let location = |(file, line): (PathBuf, u32)| {
                Some(Location::new(
                    Url::from_file_path(file).ok()?,
                    line_start(line.saturating_sub(1)),
                ))
            };
            places.into_iter().filter_map(location).collect()
        })
        .await
    }

    /// `None` unless a checkout is named.
    fn name_at(&self, at: &TextDocumentPositionParams) -> Option<(Arc<Snapshot>, Span, String)> {
        const LONGEST: usize = 200;
        let snapshot = self.documents.snapshot(&at.text_document.uri).ok()?;
        snapshot.file.settings().mesa.source.as_ref()?;
        let (text, offset) = (snapshot.file.text(), snapshot.offset(at.position));
        let is_in_name = |&byte: &u8| byte.is_ascii_alphanumeric() || b"_@%".contains(&byte);
        let before = text.bytes_at(offset).reversed().take(LONGEST).take_while(is_in_name).count();
        let span = offset - before
            ..offset + text.bytes_at(offset).take(LONGEST).take_while(is_in_name).count();
        let name = text.byte_slice(span.clone()).to_string();
        (!name.is_empty() && !name.contains('%')).then_some((snapshot, span, name))
    }

    fn definition(&self, snapshot: &Snapshot, name: &str) -> Option<Definition> {
        let settings = snapshot.file.settings();
        let checkout = Checkout::of(settings).transpose()?;
        let version =
            (settings.mesa.source.clone(), checkout.as_ref().ok().map(Checkout::tables_changed));
        let mut read = lock(&self.read);
        read.take_if(|read| read.0 != version);
        let (_, tables) = read.get_or_insert_with(|| {
            let tables = checkout.and_then(|checkout| checkout.tables());
            let tables = tables
                .inspect_err(|error| self.editor.tell(MessageType::ERROR, format!("{error:#}")));
            (version, tables.unwrap_or_default())
        });
        // Old dumps print an intrinsic without its `@`.
        tables
            .get(name)
            .or_else(|| tables.get(&format!("@{name}")).filter(|_| name.contains('_')))
            .cloned()
    }
}
