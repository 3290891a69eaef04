//! Liberties that people take with lines, and that a flat grammar cannot follow.

use super::cursor::Cursor;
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

/// No instruction that a driver complains of is longer.
const LONGEST_GLUED: usize = 1000;

/// What shells say in one word of a program that died.
const DEATHS: [&[u8]; 3] = [b"Aborted", b"Killed", b"Terminated"];

/// Where another program's message starts in an instruction that was printed with no line end, as
/// in `fneg ssa_70.zSegmentation fault`: where the last word stops being what NIR could print.
pub(super) fn glued_message(code: &[u8]) -> Option<usize> {
    let start = memchr::memmem::find(code, b" = ").unwrap_or(0);
    let is_word_start = |&at: &usize| at == 0 || b" -(".contains(&code[at - 1]);
    let words = (start..code.len().min(LONGEST_GLUED)).filter(is_word_start);
    let comment = memchr::memchr2(b'/', b'&', code).unwrap_or(code.len());
    let end = words.take_while(|&at| at < comment).find_map(|at| {
        let rest = glued_to_word(Cursor(&code[at..]))?;
        Some(code.len() - rest.len())
    })?;
    let message = &code[end..];
    (!message.contains(&b'=') && !nir::mentions_value(message)).then_some(end)
}

/// The text after a word of code, if no blank or punctuation parts the two.
fn glued_to_word(mut at: Cursor<'_>) -> Option<&[u8]> {
    let is_capital = |at: Cursor| matches!(at.0, [first, next, ..] if first.is_ascii_uppercase() && next.is_ascii_alphabetic());
    let may_have_name = at.is_at("%");
    let is_source = nir::operand(&mut at).is_some();
    if is_source && at.eat(".").is_some() {
        at.run(|byte| b"xyzw".contains(&byte))?;
        let word = at.0.split(|&byte| byte == b' ').next()?;
        // A value's name may go on after letters of a swizzle, as in `%7.xOffset`.
        let is_message = !may_have_name
            || word.ends_with(b":")
            || is_capital(at) && (word != at.0 || DEATHS.contains(&word));
        let is_glued = at.peek().is_some_and(|byte| byte.is_ascii_alphabetic() || byte == b'[');
        return (is_glued && is_message).then_some(at.0);
    }
    let ends_code = if at.eat("@").is_some() {
        at.run(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'_').is_some()
    } else {
        let mut group = at;
        group.run(|byte| !b" ()".contains(&byte));
        let is_closed = group.eat(")").is_some();
        at = if is_closed { group } else { at };
        is_closed || is_source
    };
    (ends_code && is_capital(at)).then_some(at.0)
}
