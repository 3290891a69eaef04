//! `nir/dumps` and `nir/extractDump`: the dumps of a log, which need not be open.

use std::io;
use std::sync::Arc;

use itertools::Itertools;
use nir_debug::Grouping;
use nir_ide::File;
use nir_text::log::{Language, Region};
use serde_json::{Value, json};
use tower_lsp::jsonrpc::Result;
use tower_lsp::lsp_types::Url;

use super::documents::Documents;
use super::editor::Editor;
use super::settings::Configuration;
use super::temp_files::TempFiles;
use super::work::{failed, in_pool};
use crate::files;
use crate::stream::{Dump, Stream};

/// Reads a log from its open document, or else from its file, which is never in memory as a whole.
#[derive(Debug)]
pub(super) struct Logs {
    pub editor: Arc<Editor>,
    pub documents: Arc<Documents>,
    pub configuration: Arc<Configuration>,
    pub temp_files: Arc<TempFiles>,
}

impl Logs {
    fn open(&self, uri: &Url) -> Option<File> {
        self.documents.snapshot(uri).ok().map(|snapshot| snapshot.file.clone())
    }

    /// What `row` makes of each dump's number, region and shader's number.
    pub(super) async fn rows<T: Send + 'static>(
        &self,
        uri: &Url,
        row: fn(usize, &Region, usize) -> T,
    ) -> Result<Vec<T>> {
        if let Some(file) = self.open(uri) {
            let rows = in_pool(move |_| {
                let dumps = itertools::izip!(1.., file.regions(), file.shader_numbers());
                dumps.map(|(number, region, &shader)| row(number, region, shader)).collect()
            });
            return rows.await;
        }
        let rows = self.read(uri, move |dumps| {
            let mut grouping = Grouping::default();
            let row =
                |Dump { number, region, .. }| row(number, &region, grouping.shader_of(&region));
            dumps.map_ok(row).collect()
        });
        rows.await
    }

    pub(super) async fn list(&self, uri: &Url) -> Result<Vec<Value>> {
        let row = |number, region: &Region, shader| {
            json!({
                "number": number,
                "line": region.line,
                "languageId": format!("mesa-{}", extension(region)),
                "shader": shader,
                "stage": region.stage,
                "name": region.name,
                "pass": region.pass,
            })
        };
        self.rows(uri, row).await
    }

    /// Writes one dump to a temporary file.
    pub(super) async fn extract(&self, uri: &Url, number: usize) -> Result<Url> {
        let dump = match self.open(uri) {
            Some(file) => file.regions().nth(number.wrapping_sub(1)).map(|region| {
                let text = file.text().byte_slice(region.span.clone()).to_string();
                Dump { number, region: region.clone(), text }
            }),
            None => {
                let found = self.read(uri, move |dumps| {
                    dumps.filter_ok(|dump| dump.number == number).next().transpose()
                });
                found.await?
            }
        };
        let dump = dump.ok_or_else(|| failed(format!("The log has no dump {number}.")))?;
        let name = format!("dump-{number}-{}.{}", self.editor.next_id(), extension(&dump.region));
        let extracted = self.temp_files.write(&name, &dump.text)?;
        self.configuration.inherit(extracted.clone(), uri.clone());
        Ok(extracted)
    }

    async fn read<T: Send + 'static>(
        &self,
        uri: &Url,
        take: impl FnOnce(&mut dyn Iterator<Item = io::Result<Dump>>) -> io::Result<T> + Send + 'static,
    ) -> Result<T> {
        let path = uri.to_file_path().ok().filter(|path| path.is_file());
        let path = path.ok_or_else(|| failed(format!("{uri} is no file.")))?;
        let taken = self.editor.with_progress("Reading the log", move |cancel| {
            let mut stream = Stream::new(files::open(&path)?, cancel.clone());
            take(&mut std::iter::from_fn(|| stream.next().transpose()))
        });
        taken.await?.map_err(|error| failed(format!("Cannot read {uri}: {error}")))
    }
}

fn extension(region: &Region) -> &'static str {
    match region.language {
        Language::Nir => "nir",
        Language::Tgsi => "tgsi",
    }
}
