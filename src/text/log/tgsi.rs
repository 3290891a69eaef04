//! Tells a line of TGSI by its first tokens.

use super::cursor::Cursor;
use super::kind::{Evidence, Kind};

const STAGES: &[&str] = &["VERT", "TESS_CTRL", "TESS_EVAL", "GEOM", "FRAG", "COMP"];
const FILES: &[&str] = &[
    "IN", "OUT", "TEMP", "CONST", "IMM", "ADDR", "SV", "SAMP", "SVIEW", "IMAGE", "BUFFER",
    "MEMORY", "CONSTBUF", "HWATOMIC", "NULL",
];
const BARE_OPCODES: &[&str] =
    &["ELSE", "ENDIF", "BGNLOOP", "ENDLOOP", "BRK", "CONT", "RET", "KILL"];

/// Line ends as a C string and as XML write them.
pub(super) const ESCAPED_LINE_ENDS: [&str; 2] = ["\\n", "&#10;"];

fn is_among(word: &[u8], words: &[&str]) -> bool {
    words.iter().any(|known| word.eq_ignore_ascii_case(known.as_bytes()))
}

fn is_upper_case(word: &[u8]) -> bool {
    word[0].is_ascii_uppercase() && !word.iter().any(u8::is_ascii_lowercase)
}

/// What `text` is if it starts with a construct of TGSI. Only `tgsi_dump`'s own spelling is strong
/// evidence, since other listings look much like what `tgsi_text` accepts.
pub(super) fn classify(text: &[u8]) -> Option<(Kind, Evidence)> {
    let mut at = Cursor(text);
    // The rest of a statement that spans lines.
    if matches!(at.peek()?, b'-' | b'|') && register(at).is_some() && !text.contains(&b'{') {
        return Some((Kind::Tgsi, Evidence::Weak));
    }
    let labelled = at.attempt(|at| at.number().and_then(|_| at.skip().eat(":"))).is_some();
    let word = at.skip().word()?;
    let rest = *at.skip();
    let evidence = |is_sure: bool| {
        let is_printed = is_sure && is_upper_case(word) && !text.ends_with(b";");
        if is_printed { Evidence::Strong } else { Evidence::Weak }
    };
    if is_among(word, &["DCL", "PROPERTY", "IMM"]) {
        let is_sure = match word[0] {
            b'D' => register(rest).is_some_and(is_upper_case),
            b'P' => at.word().is_some_and(|name| name.contains(&b'_') && is_upper_case(name)),
            _ => rest.0.contains(&b'{'),
        };
        return (!labelled).then(|| (Kind::Tgsi, evidence(is_sure)));
    }
    if is_among(word, STAGES) && !labelled {
        return header(word, rest);
    }
    if let Some(file) = register(rest) {
        return Some((Kind::Tgsi, evidence(is_upper_case(file))));
    }
    let is_bare = rest.is_done() || at.eat(":").is_some() && at.skip().number().is_some();
    if is_bare && word.eq_ignore_ascii_case(b"END") {
        return Some((Kind::TgsiEnd, Evidence::Weak));
    }
    let is_opcode =
        is_upper_case(word) && (is_bare || labelled) || is_bare && is_among(word, BARE_OPCODES);
    (is_opcode || register(Cursor(text)).is_some()).then_some((Kind::Tgsi, Evidence::Weak))
}

/// A stage's name: alone, or with the whole shader after it on the same line.
fn header(word: &[u8], mut rest: Cursor) -> Option<(Kind, Evidence)> {
    ESCAPED_LINE_ENDS.iter().find_map(|end| rest.eat(end));
    let evidence = if is_upper_case(word) { Evidence::Strong } else { Evidence::Clear };
    if rest.is_done() {
        return Some((Kind::TgsiStage, evidence));
    }
    let is_shader = is_among(rest.skip().word()?, &["DCL", "PROPERTY", "IMM"]);
    is_shader.then_some((Kind::TgsiShader, evidence))
}

/// The file of the register that `at` starts with.
fn register(mut at: Cursor<'_>) -> Option<&[u8]> {
    at.run(|byte| b"-| ".contains(&byte));
    let file = at.word()?;
    (at.skip().is_at("[") && is_among(file, FILES)).then_some(file)
}
