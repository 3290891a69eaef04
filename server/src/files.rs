//! Reading and writing users' files.

mod packed;

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;

use encoding_rs::{Encoding, UTF_8, UTF_16LE};
use encoding_rs_io::DecodeReaderBytesBuilder;
use itertools::Itertools;

use self::packed::Packing;

/// The file's text as UTF-8; `-` is standard input. A compressed file or an archive is unpacked, a
/// byte order mark selects UTF-16, and an invalid byte becomes U+FFFD.
pub(crate) fn open(path: &Path) -> io::Result<impl Read + Send + use<>> {
    let bytes: Box<dyn Read + Send> =
        if is_standard_input(path) { Box::new(io::stdin()) } else { Box::new(File::open(path)?) };
    let bytes = packed::unpacked(bytes)?;
    let mut decoder = DecodeReaderBytesBuilder::new();
    decoder.encoding(Some(UTF_8)).bom_override(true).build_with_buffer(bytes, vec![0; 64 << 10])
}

/// All that [`open`] gives.
pub(crate) fn read(path: &Path) -> io::Result<String> {
    io::read_to_string(open(path)?)
}

pub(crate) fn is_standard_input(path: &Path) -> bool {
    path == Path::new("-")
}

/// Replaces a file's text by one that has the same U+FFFDs. The file keeps its encoding, its byte
/// order mark and its invalid bytes.
pub(crate) fn replace_text(path: &Path, text: &str) -> io::Result<()> {
    let saved = std::fs::read(path)?;
    if let Some(packing) = Packing::of(&saved) {
        return Err(io::Error::other(format!("it is packed with {packing}; unpack it first")));
    }
    let (encoding, mark_length) = Encoding::for_bom(&saved).unwrap_or((UTF_8, 0));
    let (mark, old) = saved.split_at(mark_length);
    let new = if encoding == UTF_8 {
        with_invalid_bytes_of(old, text)
    } else if encoding.decode_without_bom_handling_and_without_replacement(old).is_some() {
        let bytes = if encoding == UTF_16LE { u16::to_le_bytes } else { u16::to_be_bytes };
        text.encode_utf16().flat_map(bytes).collect()
    } else {
        return Err(io::Error::other(
            "it is damaged UTF-16, and writing it would lose the damaged part",
        ));
    };
    overwrite(path, &saved, &[mark, &new].concat())
}

/// `text`, with each U+FFFD turned back into the bytes of `old` that it was read from.
fn with_invalid_bytes_of(old: &[u8], text: &str) -> Vec<u8> {
    let originals = old.utf8_chunks().flat_map(|chunk| {
        let written = chunk.valid().matches(char::REPLACEMENT_CHARACTER).map(str::as_bytes);
        written.chain(Some(chunk.invalid()).filter(|bytes| !bytes.is_empty()))
    });
    text.split(char::REPLACEMENT_CHARACTER)
        .map(str::as_bytes)
        .interleave(originals)
        .flatten()
        .copied()
        .collect()
}

/// Writes into the file itself, which so keeps its owner, its rights and its links. Until that is
/// done a copy of the old contents lies beside it, and outlasts a crash or a full disk.
fn overwrite(path: &Path, old: &[u8], new: &[u8]) -> io::Result<()> {
    let mut file = File::options().write(true).open(path)?;
    let mut copy = tempfile::Builder::new()
        .prefix("nir-lsp-")
        .suffix(".orig")
        .tempfile_in(path.canonicalize()?.parent().unwrap_or(path))?;
    copy.write_all(old)?;
    copy.as_file().sync_all()?;
    let written = file.write_all(new).and_then(|()| file.set_len(new.len() as u64));
    written.and_then(|()| file.sync_all()).or_else(|error| {
        let (_, kept) = copy.keep()?;
        Err(io::Error::other(format!("{error}; its old contents are in {}", kept.display())))
    })
}
