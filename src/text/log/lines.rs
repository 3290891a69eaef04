//! Splitting text into lines, and removing what is invisible in them.

use std::ops::Range;

use wide::u8x16;

/// The bytes that one search for line ends covers. A line is too short to repay a call of `memchr`.
const STRIDE: usize = 64;

/// The lines of a text, each with its `\n`, `\r\n` or `\r`.
pub(super) fn lines(text: &[u8]) -> impl Iterator<Item = Range<usize>> {
    let (mut start, mut searched, mut ends) = (0, 0, 0_u64);
    std::iter::from_fn(move || {
        loop {
            while ends == 0 && searched < text.len() {
                ends = line_ends(&text[searched..]);
                searched += STRIDE;
            }
            let end = match ends {
                0 => text.len(),
                _ => searched - STRIDE + ends.trailing_zeros() as usize + 1,
            };
            ends &= ends.wrapping_sub(1);
            if end == start {
                return None;
            }
            if text[end - 1] != b'\r' || text.get(end) != Some(&b'\n') {
                return Some(std::mem::replace(&mut start, end)..end);
            }
        }
    })
}

/// A bit for each `\n` and `\r` among the first [`STRIDE`] bytes.
#[inline]
fn line_ends(text: &[u8]) -> u64 {
    let Some(block) = text.first_chunk::<STRIDE>() else {
        return text.iter().rfold(0, |ends, &byte| ends << 1 | u64::from(b"\n\r".contains(&byte)));
    };
    block.as_chunks::<16>().0.iter().rfold(0, |ends, &bytes| {
        let is = |byte| u8x16::from_array(bytes).simd_eq(u8x16::splat(byte));
        ends << 16 | u64::from((is(b'\n') | is(b'\r')).to_bitmask())
    })
}

/// Tells which lines may hold something that [`blank_invisibles`] removes. It
/// looks at whole blocks of text, which the compiler turns into vector instructions.
#[derive(Default)]
pub(super) struct Oddities {
    /// There is none from the last line that was asked about to here.
    plain_until: usize,
}

impl Oddities {
    /// Lines must be asked about in order.
    #[inline]
    pub(super) fn any_in(&mut self, text: &[u8], line: &Range<usize>) -> bool {
        const BLOCK: usize = 256;
        self.plain_until = self.plain_until.max(line.start);
        while self.plain_until < line.end {
            match text[self.plain_until..].first_chunk::<BLOCK>() {
                Some(block) if !has_oddity(block) => self.plain_until += BLOCK - 1,
                _ => return has_oddity(&text[self.plain_until..line.end]),
            }
        }
        false
    }
}

fn has_oddity(bytes: &[u8]) -> bool {
    let is_special = |byte: u8| (byte == 0) | (byte == 0x1b) | (byte >= 0x80);
    let ends_escape = |byte: u8, next: u8| ((byte == b't') | (byte == b'p')) & (next == b';');
    let pairs = bytes.iter().zip(bytes.get(1..).unwrap_or_default());
    pairs.fold(false, |found, (&byte, &next)| found | is_special(byte) | ends_escape(byte, next))
        || bytes.last().is_some_and(|&byte| is_special(byte))
}

/// Turns colour codes, byte order marks, NULs and unusual spaces into plain spaces, and
/// undoes the escapes of HTML.
pub(super) fn blank_invisibles(line: &mut [u8]) {
    let mut start = 0;
    while start < line.len() {
        let length = match line[start..] {
            [0x1b, b'[', ref rest @ ..] => {
                let parameters =
                    rest.iter().take_while(|byte| (0x20..0x40).contains(*byte)).count();
                2 + parameters + usize::from(rest.get(parameters).is_some_and(u8::is_ascii))
            }
            [0, ..] => 1,
            [0xc2, 0xa0, ..] => 2,
            [0xef, 0xbb, 0xbf, ..] | [0xe2, 0x80, 0x80..=0x8b | 0xaf, ..] => 3,
            [b'&' | b'-', ..] => unescape(&mut line[start..]),
            _ => 0,
        };
        line[start..start + length].fill(b' ');
        start += length.max(1);
    }
}

/// Writes what an escape stands for over its end, and gives the number of bytes before that.
fn unescape(text: &mut [u8]) -> usize {
    const ESCAPES: [(&str, &str); 6] = [
        ("&amp;", "&"),
        ("-&gt;", "->"),
        ("&gt;", ">"),
        ("&lt;", "<"),
        ("&quot;", "\""),
        ("&nbsp;", " "),
    ];
    ESCAPES.iter().find(|(escape, _)| text.starts_with(escape.as_bytes())).map_or(
        0,
        |(escape, plain)| {
            text[escape.len() - plain.len()..escape.len()].copy_from_slice(plain.as_bytes());
            escape.len() - plain.len()
        },
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_end_where_a_plain_search_finds_their_ends() {
        let line = regex::bytes::Regex::new(r"[^\r\n]*(\r\n|\r|\n)|[^\r\n]+").unwrap();
        for seed in 0..500 {
            let mut random = fastrand::Rng::with_seed(seed);
            let letters =
                &b"\r\naaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa"[..random.usize(2..50)];
            let text: Vec<u8> =
                (0..random.usize(..300)).map(|_| *random.choice(letters).unwrap()).collect();
            assert!(lines(&text).eq(line.find_iter(&text).map(|it| it.range())), "seed {seed}");
        }
    }
}
