//! Liberties that people take with lines, and that a flat grammar cannot follow.

use super::cursor::{Cursor, contains};
use super::nir;

/// The braces of a line of control flow, from the one that opens its body.
fn braces(code: &[u8]) -> impl Iterator<Item = (usize, u8)> {
    let open = memchr::memchr(b'{', code).unwrap_or(code.len());
    let end = open + memchr::memmem::find(&code[open..], b"//").unwrap_or(code.len() - open);
    memchr::memchr2_iter(b'{', b'}', &code[open..end]).map(move |at| (open + at, code[open + at]))
}

/// Whether a line closes the body that it opens, as `if ssa_5 { break; }` does.
pub(super) fn closes_own_body(code: &[u8]) -> bool {
    braces(code).last().is_some_and(|(_, brace)| brace == b'}')
}

/// Gives each statement of such a line a line of its own. Where no blank can become the line end,
/// a `{` or a `;` does, since a sketch may leave those out.
pub(super) fn break_at_braces(code: &mut [u8]) {
    let braces: Vec<_> = braces(code).collect();
    if braces.iter().all(|&(_, brace)| brace == b'{') {
        return;
    }
    for (at, brace) in braces {
        let end = match (brace, code.get(at + 1)) {
            (b'{', None) => continue,
            (b'{', Some(b' ' | b'\t')) => at + 1,
            (b'{', _) => at,
            _ if matches!(code[at - 1], b' ' | b'\t' | b';') => at - 1,
            _ => continue,
        };
        code[end] = b'\n';
    }
}

/// Where another program's message starts in an instruction that was printed with no line end, as
/// in `fneg ssa_70.zSegmentation fault`: at a capital that is glued to the last source.
pub(super) fn glued_message(code: &[u8]) -> Option<usize> {
    let is_glued = |at: usize| {
        matches!(code[at - 1], b'w'..=b'z' | b'0'..=b'9' | b')')
            && code[at].is_ascii_uppercase()
            && code.get(at + 1).is_some_and(u8::is_ascii_alphabetic)
    };
    let start = (1..code.len()).find(|&at| is_glued(at))?;
    let (before, message) = code.split_at(start);
    let mut source = Cursor(before.rsplit(|byte| b" -".contains(byte)).next()?);
    let is_old = source.is_at("ssa");
    let ends_source = match nir::operand(&mut source) {
        Some(()) if source.eat(".").is_some() => {
            // One word may be a value's name, as in `%7.xOffset`.
            source.0.iter().all(|byte| b"xyzw".contains(byte))
                && (is_old || message.contains(&b' '))
        }
        Some(()) => source.is_done(),
        None => before.ends_with(b")") && !contains(before, "//") && !contains(before, "&"),
    };
    let is_rest_of_code = message.contains(&b'=') || nir::mentions_value(message);
    (ends_source && !is_rest_of_code).then_some(start)
}
