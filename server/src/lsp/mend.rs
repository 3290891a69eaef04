//! Text that an editor can hold and a Rust string cannot.
//!
//! A buffer may have half of a surrogate pair, or bytes that are no UTF-8. The JSON parser would
//! drop the whole edit, and our text would go stale. Each becomes a character of the same length in
//! either position encoding, so that later edits still fit.

use std::io::{self, BufRead, Cursor, Read};

/// How much is mended at a time.
const CHUNK_BYTES: u64 = 64 << 10;

const ESCAPE_BYTES: usize = r"\ud800".len();

pub(super) fn mend(json: &mut [u8]) {
    let mut at = 0;
    while let Err(error) = str::from_utf8(&json[at..]) {
        at += error.valid_up_to();
        json[at] = b'?';
    }
    let mut at = 0;
    while let Some(found) = json.get(at..).and_then(|rest| memchr::memchr(b'\\', rest)) {
        at += found;
        match (code_unit(json, at), || code_unit(json, at + ESCAPE_BYTES)) {
            (Some(0xd800..0xdc00), next) if matches!(next(), Some(0xdc00..0xe000)) => {
                at += ESCAPE_BYTES;
            }
            (Some(0xd800..0xe000), _) => json[at..][..ESCAPE_BYTES].copy_from_slice(br"\ufffd"),
            _ => {}
        }
        at += 2;
    }
}

fn code_unit(json: &[u8], at: usize) -> Option<u16> {
    let digits = json.get(at..at + ESCAPE_BYTES)?.strip_prefix(br"\u")?;
    u16::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()
}

/// A stream of JSON, mended as it is read.
pub(super) struct Mended<R> {
    source: R,
    chunk: Cursor<Vec<u8>>,
}

impl<R: BufRead> Mended<R> {
    pub(super) fn new(source: R) -> Self {
        Self { source, chunk: Cursor::default() }
    }
}

impl<R: BufRead> Read for Mended<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.chunk.fill_buf()?.is_empty() {
            self.chunk.set_position(0);
            let chunk = self.chunk.get_mut();
            chunk.clear();
            self.source.by_ref().take(CHUNK_BYTES).read_to_end(chunk)?;
            // No escape and no character holds a space.
            self.source.read_until(b' ', chunk)?;
            mend(chunk);
        }
        self.chunk.read(buffer)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_is_broken_changes() {
        let mut json =
            [br"\ud83d\ude00 \ud83d\ud83d\ude00 \\ud83d \uDE00 \u00e9 ", &b"\xe9\\"[..]].concat();
        mend(&mut json);
        assert_eq!(json, br"\ud83d\ude00 \ufffd\ud83d\ude00 \\ud83d \ufffd \u00e9 ?\");
    }
}
