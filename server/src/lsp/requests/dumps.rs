//! `nir/dumps` and `nir/extractDump`: the dumps of a log, which need not be open.

use std::sync::Arc;

use mesa_nir::ide::File;
use mesa_nir::log::{Language, Region};
use mesa_nir::settings::Settings;
use serde_json::{Value, json};
use tower_lsp::jsonrpc::Result;
use tower_lsp::lsp_types::Url;

use crate::files;
use crate::lsp::extension::ExtractDumpParams;
use crate::lsp::session::Session;
use crate::lsp::work::failed;

/// The text of an open document, or else of the file on disk.
pub(crate) struct Log {
    uri: Url,
    pub file: File,
}

impl Log {
    pub(crate) async fn read(session: &Arc<Session>, uri: &Url) -> Result<Self> {
        if let Ok(snapshot) = session.snapshot(uri) {
            return Ok(Self { uri: uri.clone(), file: snapshot.file.clone() });
        }
        let path = uri.to_file_path().ok().filter(|path| path.is_file());
        let path = path.ok_or_else(|| failed(format!("{uri} is no file.")))?;
        let file = session.with_progress("Reading the log", move |_| {
            files::read(&path).map(|text| File::new(&text, Settings::default()))
        });
        let file = file.await?.map_err(|error| failed(format!("Cannot read {uri}: {error}")))?;
        Ok(Self { uri: uri.clone(), file })
    }

    /// Writes one dump to a temporary file.
    pub(crate) fn extract(&self, session: &Session, number: usize) -> Result<Url> {
        let region = number.checked_sub(1).and_then(|index| self.file.regions().nth(index));
        let region = region.ok_or_else(|| failed(format!("The log has no dump {number}.")))?;
        let name = format!("dump-{number}-{}.{}", session.next_id(), extension(region));
        let text = self.file.text().byte_slice(region.span.clone()).to_string();
        let uri = session.temp_files.write(&name, &text)?;
        session.layers.inherit(uri.clone(), self.uri.clone());
        Ok(uri)
    }
}

fn extension(region: &Region) -> &'static str {
    match region.language {
        Language::Nir => "nir",
        Language::Tgsi => "tgsi",
    }
}

pub(crate) async fn list(session: &Arc<Session>, uri: &Url) -> Result<Vec<Value>> {
    let Log { file, .. } = Log::read(session, uri).await?;
    let row = |(number, region, shader): (usize, &Region, &usize)| {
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
    Ok(itertools::izip!(1.., file.regions(), file.shader_numbers()).map(row).collect())
}

pub(crate) async fn extract_numbered(
    session: &Arc<Session>,
    params: ExtractDumpParams,
) -> Result<Url> {
    Log::read(session, &params.text_document.uri).await?.extract(session, params.number)
}
