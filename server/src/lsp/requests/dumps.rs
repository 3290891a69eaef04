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

use crate::files;
use crate::lsp::extension::ExtractDumpParams;
use crate::lsp::session::Session;
use crate::lsp::work::{failed, in_pool};
use crate::stream::{Dump, Stream};

/// An open document, or else a file on disk, which is never in memory as a whole.
pub(crate) struct Log {
    uri: Url,
    open: Option<File>,
}

impl Log {
    pub(crate) fn new(session: &Session, uri: Url) -> Self {
        Self { open: session.snapshot(&uri).ok().map(|snapshot| snapshot.file.clone()), uri }
    }

    /// What `row` makes of each dump's number, region and shader's number.
    pub(crate) async fn rows<T: Send + 'static>(
        &self,
        session: &Arc<Session>,
        row: fn(usize, &Region, usize) -> T,
    ) -> Result<Vec<T>> {
        if let Some(file) = self.open.clone() {
            let rows = in_pool(move |_| {
                let dumps = itertools::izip!(1.., file.regions(), file.shader_numbers());
                dumps.map(|(number, region, &shader)| row(number, region, shader)).collect()
            });
            return rows.await;
        }
        let rows = self.read(session, move |dumps| {
            let mut grouping = Grouping::default();
            let row = |Dump { number, region, text }| {
                row(number, &region, grouping.shader_of(&region, &text))
            };
            dumps.map_ok(row).collect()
        });
        rows.await
    }

    /// Writes one dump to a temporary file.
    pub(crate) async fn extract(&self, session: &Arc<Session>, number: usize) -> Result<Url> {
        let dump = match &self.open {
            Some(file) => file.regions().nth(number.wrapping_sub(1)).map(|region| {
                let text = file.text().byte_slice(region.span.clone()).to_string();
                Dump { number, region: region.clone(), text }
            }),
            None => {
                let found = self.read(session, move |dumps| {
                    dumps.filter_ok(|dump| dump.number == number).next().transpose()
                });
                found.await?
            }
        };
        let dump = dump.ok_or_else(|| failed(format!("The log has no dump {number}.")))?;
        let name = format!("dump-{number}-{}.{}", session.next_id(), extension(&dump.region));
        let uri = session.temp_files.write(&name, &dump.text)?;
        session.layers.inherit(uri.clone(), self.uri.clone());
        Ok(uri)
    }

    async fn read<T: Send + 'static>(
        &self,
        session: &Arc<Session>,
        take: impl FnOnce(&mut dyn Iterator<Item = io::Result<Dump>>) -> io::Result<T> + Send + 'static,
    ) -> Result<T> {
        let uri = &self.uri;
        let path = uri.to_file_path().ok().filter(|path| path.is_file());
        let path = path.ok_or_else(|| failed(format!("{uri} is no file.")))?;
        let taken = session.with_progress("Reading the log", move |cancel| {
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

pub(crate) async fn list(session: &Arc<Session>, uri: &Url) -> Result<Vec<Value>> {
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
    Log::new(session, uri.clone()).rows(session, row).await
}

pub(crate) async fn extract_numbered(
    session: &Arc<Session>,
    params: ExtractDumpParams,
) -> Result<Url> {
    Log::new(session, params.text_document.uri).extract(session, params.number).await
}
