//! Reading and writing users' files.

use std::borrow::Cow;
use std::io::{self, Read, Write};
use std::path::Path;

/// The file's text; `-` is standard input. A byte order mark selects UTF-16, and an invalid byte
/// becomes U+FFFD.
pub(crate) fn read(path: &Path) -> io::Result<String> {
    let mut bytes = Vec::new();
    if path == Path::new("-") {
        io::stdin().read_to_end(&mut bytes)?;
    } else {
        bytes = std::fs::read(path)?;
    }
    Ok(decode(bytes))
}

fn decode(bytes: Vec<u8>) -> String {
    match encoding_rs::UTF_8.decode(&bytes).0 {
        // A log can be as large as memory allows, so text that needs no change is not copied.
        Cow::Borrowed(text) if text.len() == bytes.len() => {
            String::from_utf8(bytes).expect("it was just validated")
        }
        text => text.into_owned(),
    }
}

/// Replaces a file in one step, so that a crash leaves the old or the new contents.
pub(crate) fn replace(path: &Path, contents: &[u8]) -> io::Result<()> {
    // Resolving links first keeps them links.
    let path = path.canonicalize()?;
    let mut new = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(&path))?;
    new.write_all(contents)?;
    new.as_file().set_permissions(path.metadata()?.permissions())?;
    new.as_file().sync_all()?;
    new.persist(&path)?;
    Ok(())
}
