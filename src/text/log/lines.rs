//! Splitting text into lines.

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

/// The length of the lines that have surely ended, though more text follows. A last `\r` may be
/// half of a line end.
pub fn whole_lines(text: &[u8]) -> Option<usize> {
    let sure = text.strip_suffix(b"\r").unwrap_or(text);
    memchr::memrchr2(b'\n', b'\r', sure).map(|end| end + 1)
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
