//! Tells a line of NIR by its first tokens.

use super::cursor::{Cursor, contains, is_word_byte};
use super::kind::{Evidence, Kind};

/// What `text` is if it starts with a construct of NIR.
pub(super) fn classify(text: &[u8]) -> Option<(Kind, Evidence)> {
    let mut at = Cursor(text);
    match at.peek()? {
        b'0'..=b'9' | b'%' | b'*' => definition(at).or_else(|| error_count(at)),
        b'a'..=b'z' => keyword(at).or_else(|| definition(at)),
        b'@' => intrinsic(at),
        b'.' | 0xe2 => unnamed_result(at),
        b'}' => brace(at).map(|kind| (kind, Evidence::Weak)),
        b'/' if at.is_at("//") => Some((Kind::Comment, Evidence::Weak)),
        b'/' => {
            skip_comment(&mut at)?;
            definition(*at.skip()).or(Some((Kind::Comment, Evidence::Weak)))
        }
        _ => None,
    }
}

/// Whether `text` is a `key: value` line of a header.
pub(super) fn is_field(text: &[u8]) -> bool {
    let mut at = Cursor(text);
    let is_key = at.peek().is_some_and(|byte| byte.is_ascii_lowercase())
        && at
            .run(|byte| is_word_byte(byte) || b" -.".contains(&byte))
            .is_some_and(|key| key.len() < 64);
    is_key && at.eat(":").is_some() && (at.is_done() || at.space().is_some())
        || text.starts_with(b"Unhandled stage")
        || text.starts_with(b"spec[")
}

/// Whether a line that is no statement still names a value, as a damaged statement would.
pub(super) fn mentions_value(text: &[u8]) -> bool {
    (0..text.len()).any(|start| value(&mut Cursor(&text[start..])).is_some())
}

/// The values that a line reads, unless it is a phi: those whose definitions must come before it.
pub(super) fn dominating_sources(text: &[u8]) -> impl Iterator<Item = u32> {
    let code = &text[..memchr::memmem::find(text, b"//").unwrap_or(text.len())];
    let is_phi = opcode(code).is_some_and(|opcode| opcode == b"phi");
    let start = memchr::memmem::find(code, b" = ").unwrap_or(0);
    let sources = if is_phi { &[] } else { &code[start..] };
    memchr::memchr2_iter(b'%', b's', sources).filter_map(|at| value(&mut Cursor(&sources[at..])))
}

/// The opcode of an instruction that has a result.
pub(super) fn opcode(text: &[u8]) -> Option<&[u8]> {
    let mut at = Cursor(&text[memchr::memchr(b'=', text)? + 1..]);
    let opcode = at.skip().word()?;
    let has_foreign_suffix = at.is_at(".") && !at.is_at(".sat") && !at.is_at(".n");
    (!has_foreign_suffix).then_some(opcode)
}

fn keyword(mut at: Cursor) -> Option<(Kind, Evidence)> {
    let marked = mark(&mut at).is_some();
    let word = at.word()?;
    let spaced = at.space().is_some();
    match word {
        b"block" => {
            at.eat("block_").or_else(|| at.eat("b"))?;
            at.number()?;
            at.eat(":").map(|()| (Kind::Block, Evidence::Strong))
        }
        b"loop" => {
            let opens = at.is_at("{") || at.is_at("/") && at.0.contains(&b'{');
            (opens || at.is_done()).then_some((Kind::Loop, Evidence::Weak))
        }
        _ if marked => None,
        b"shader" => {
            at.eat(":")?;
            at.skip().eat("MESA_SHADER_")?;
            Some((Kind::Header, Evidence::Strong))
        }
        b"decl_var" | b"decl_reg" | b"decl_function" if spaced => {
            let is_sure = match word {
                b"decl_var" => contains(at.0, "INTERP_MODE_"),
                b"decl_reg" => register_follows(at),
                _ => at.0.ends_with(b")") || contains(at.0, "returning"),
            };
            let evidence = if is_sure { Evidence::Strong } else { Evidence::Weak };
            Some((Kind::Declaration, evidence))
        }
        b"impl" if spaced => {
            let is_rust = contains(at.0, " for ") || at.peek()?.is_ascii_uppercase();
            let evidence =
                if at.0.ends_with(b"{") && !is_rust { Evidence::Clear } else { Evidence::Weak };
            Some((Kind::Impl, evidence))
        }
        b"intrinsic" if spaced => {
            at.word()?;
            at.skip().eat("(")?;
            let has_sources = at.is_at(")") && at.0.len() > 1 || operand(&mut at).is_some();
            has_sources.then_some((Kind::Instruction, Evidence::Strong))
        }
        b"if" => {
            at.run(|byte| b"(!".contains(&byte));
            operand(&mut at)?;
            let evidence = if at.0.contains(&b'{') { Evidence::Clear } else { Evidence::Weak };
            (evidence == Evidence::Clear || !is_sentence(at.0)).then_some((Kind::If, evidence))
        }
        b"else" if at.is_at("{") || at.is_done() => Some((Kind::Else, Evidence::Weak)),
        b"break" | b"continue" | b"return" | b"halt" | b"abort" => {
            at.eat(";");
            ends(at).then_some((Kind::Instruction, Evidence::Weak))
        }
        b"goto" if at.is_at("b") => Some((Kind::Instruction, Evidence::Weak)),
        b"preamble" if spaced && !is_sentence(at.0) => Some((Kind::Declaration, Evidence::Weak)),
        b"error" if at.is_at(":") && ends_in_position(at.0) => Some((Kind::Note, Evidence::Weak)),
        _ if spaced && (word == b"call" || word.starts_with(b"cmat_call_")) => {
            let is_llvm = at.0.contains(&b'@') && at.0.contains(&b'(') || at.is_at("void ");
            (!is_llvm).then_some((Kind::Instruction, Evidence::Weak))
        }
        _ => None,
    }
}

/// `div 32x2 %4 =`, `vec2 32 con ssa_4 =`, `ssa_4 =` or `r2.xy =`.
fn definition(mut at: Cursor) -> Option<(Kind, Evidence)> {
    mark(&mut at);
    let sized = at.attempt(size).is_some();
    mark(&mut at);
    at.attempt(|at| at.eat("*").filter(|()| at.is_at("%")));
    skip_comment(&mut at);
    let is_new_style = at.skip().is_at("%");
    let kind = match value(&mut at) {
        Some(number) => Kind::Def(number),
        None => register(&mut at).map(|()| Kind::Instruction)?,
    };
    if matches!(at.skip().peek()?, b'.' | b'[') {
        at.run(|byte| byte != b'=');
    }
    at.skip().eat("=")?;
    at.skip();
    if is_new_style && is_other_language(at) {
        return None;
    }
    let evidence = match operation(at) {
        Evidence::Weak => Evidence::Weak,
        _ if sized && kind != Kind::Instruction => Evidence::Strong,
        Evidence::Opcode if at.is_at("phi ") && !at.0.contains(&b':') => Evidence::Weak,
        Evidence::Opcode if kind == Kind::Instruction && !mentions_value(at.0) => {
            if reads_registers(at) { Evidence::Registers } else { Evidence::Weak }
        }
        evidence => evidence,
    };
    Some((kind, evidence))
}

/// `... = @load_ubo (%5, %4)`.
fn unnamed_result(mut at: Cursor) -> Option<(Kind, Evidence)> {
    at.eat("...").or_else(|| at.eat("…"))?;
    at.skip().eat("=")?;
    mentions_value(at.0).then(|| (Kind::Instruction, operation(*at.skip())))
}

/// How much what follows a `=` looks like NIR. Backends write opcodes in capitals, and NIR does not.
fn operation(at: Cursor) -> Evidence {
    if at.peek().is_some_and(|byte| byte.is_ascii_uppercase()) {
        Evidence::Weak
    } else if at.is_at("@") || at.is_at("intrinsic ") || at.is_at("(") && contains(at.0, "(coord)")
    {
        Evidence::Clear
    } else {
        Evidence::Opcode
    }
}

/// Whether each source after the opcode is one of NIR's registers.
fn reads_registers(mut at: Cursor) -> bool {
    at.run(|byte| byte != b' ');
    at.0.split(|&byte| byte == b',').all(|source| {
        let mut at = Cursor(source);
        at.skip().eat("-");
        at.eat("abs(");
        operand(&mut at).is_some()
    })
}

/// What follows the `=` in SPIR-V, `OpFAdd`; in ACO, `v_add_f32`; or in LLVM, an opcode and then a
/// type: `fadd float %10`.
pub(super) fn is_other_language(mut at: Cursor) -> bool {
    if at.is_at("Op")
        || matches!(at.0, [b'v' | b's' | b'p', b'_', ..])
        || at.is_at("icmp ")
        || at.is_at("fcmp ")
        || at.is_at("call ")
    {
        return true;
    }
    if at.word().is_none() || at.space().is_none() {
        return false;
    }
    const STARTS: [&[u8]; 15] = [
        b"float",
        b"half",
        b"double",
        b"ptr",
        b"void",
        b"nuw",
        b"nsw",
        b"nsz",
        b"fast",
        b"reassoc",
        b"inbounds",
        b"exact",
        b"contract",
        b"arcp",
        b"nneg",
    ];
    match at.peek() {
        Some(b'<' | b'{' | b'[') => true,
        Some(b'i') if at.0.get(1).is_some_and(u8::is_ascii_digit) => true,
        _ => at.word().is_some_and(|word| STARTS.contains(&word)),
    }
}

fn intrinsic(mut at: Cursor) -> Option<(Kind, Evidence)> {
    at.eat("@")?;
    at.word()?;
    if ends(at) {
        return Some((Kind::Instruction, Evidence::Weak));
    }
    at.skip().eat("(")?;
    let is_sure =
        value(&mut at).is_some() || at.is_at(") (") || at.word().is_some() && at.is_at("=");
    let evidence = if is_sure { Evidence::Strong } else { Evidence::Weak };
    Some((Kind::Instruction, evidence))
}

fn brace(mut at: Cursor) -> Option<Kind> {
    at.eat("}")?;
    match at.skip().word() {
        Some(b"else" | b"continue") => Some(Kind::Else),
        None if ends(at) || at.is_at("]]>") => Some(Kind::End),
        _ => None,
    }
}

/// `2 additional errors:`, after the dump of a failed validation.
fn error_count(mut at: Cursor) -> Option<(Kind, Evidence)> {
    at.number()?;
    at.skip().eat("additional")?;
    at.skip().eat("errors:")?;
    Some((Kind::ErrorCount, Evidence::Weak))
}

fn mark(at: &mut Cursor) -> Option<()> {
    at.attempt(|at| {
        at.eat("div").or_else(|| at.eat("con"))?;
        at.eat("?");
        at.space()
    })
}

fn size(at: &mut Cursor) -> Option<()> {
    if at.eat("vec").is_some() {
        at.number()?;
        at.skip().number();
    } else {
        at.eat("error ");
        at.skip().number()?;
        if at.eat("x").is_some() {
            at.run(|byte| byte.is_ascii_digit() || byte == b'?')?;
        }
    }
    at.space();
    Some(())
}

pub(super) fn value(at: &mut Cursor) -> Option<u32> {
    at.attempt(|at| {
        at.eat("%").or_else(|| at.eat("ssa_")).or_else(|| at.eat("ssa"))?;
        at.number()
    })
}

fn register(at: &mut Cursor) -> Option<()> {
    at.attempt(|at| {
        at.eat("r").or_else(|| at.eat("gr"))?;
        at.number().map(drop)
    })
}

pub(super) fn operand(at: &mut Cursor) -> Option<()> {
    skip_comment(at);
    value(at.skip()).map(drop).or_else(|| register(at))
}

fn register_follows(at: Cursor) -> bool {
    (0..at.0.len().min(64)).any(|start| register(&mut Cursor(&at.0[start..])).is_some())
}

fn skip_comment(at: &mut Cursor) -> Option<()> {
    at.eat("/*")?;
    let end = memchr::memmem::find(at.0, b"*/").map_or(at.0.len(), |end| end + 2);
    at.0 = &at.0[end..];
    Some(())
}

/// Whether nothing is left but what may follow any instruction.
fn ends(mut at: Cursor) -> bool {
    at.skip();
    at.is_done() || ["//", "/*", "(pass_flags", "error: ", "<-"].iter().any(|start| at.is_at(start))
}

/// Whether `text` ends like `(nir_validate.c:230)`.
fn ends_in_position(text: &[u8]) -> bool {
    let Some(text) = text.strip_suffix(b")") else {
        return false;
    };
    let digits = text.iter().rev().take_while(|byte| byte.is_ascii_digit()).count();
    digits > 0 && text[..text.len() - digits].ends_with(b":")
}

/// Whether two plain words follow one another, outside brackets and comments.
pub(super) fn is_sentence(text: &[u8]) -> bool {
    let code = text.split(|byte| b"(/".contains(byte)).next().unwrap_or_default();
    let mut words = code
        .split(|&byte| byte == b' ')
        .map(|word| !word.is_empty() && word.iter().all(u8::is_ascii_alphabetic));
    let mut previous = false;
    words.any(|plain| std::mem::replace(&mut previous, plain) && plain)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::log::skim;
    use crate::read::{LineKind, read_shader};

    /// The scanner cannot afford the grammar, so its glances at a line are held to the grammar's verdict.
    #[test]
    fn a_glance_sees_what_the_grammar_does() {
        let dumps = [
            include_str!("../../../tests/fixtures/nested-loops-marked.nir"),
            include_str!("../../../tests/fixtures/pasted/v18-registers-modifiers.nir"),
            include_str!("../../../tests/fixtures/pasted/v22-intel-debug.nir"),
            include_str!("../../../tests/fixtures/pasted/v26-hints-float-controls.nir"),
        ];
        for dump in dumps {
            let map = read_shader(dump).map;
            for origin in map.origins().filter(|&origin| !map.content(origin).is_empty()) {
                let line = &map.text()[map.line(origin)];
                let code = line.trim().as_bytes();
                let glance = classify(code).map(|(kind, _)| kind);
                let agrees = match map.kind(origin) {
                    LineKind::HeaderField => is_field(code),
                    LineKind::Variable
                    | LineKind::RegisterDeclaration
                    | LineKind::Function
                    | LineKind::Preamble => glance == Some(Kind::Declaration),
                    LineKind::Impl => glance == Some(Kind::Impl),
                    LineKind::BlockHeader => glance == Some(Kind::Block),
                    LineKind::If => glance == Some(Kind::If),
                    LineKind::Loop => glance == Some(Kind::Loop),
                    LineKind::Else | LineKind::ContinueConstruct => glance == Some(Kind::Else),
                    LineKind::End => glance == Some(Kind::End),
                    LineKind::Instruction if map.def_name(origin).is_some() => {
                        matches!(glance, Some(Kind::Def(_)))
                    }
                    LineKind::Instruction => glance == Some(Kind::Instruction),
                    LineKind::Other => glance == Some(Kind::Comment),
                };
                let skimmed = skim::plain_code(line.as_bytes());
                assert!(agrees && skimmed.is_none_or(|kind| Some(kind) == glance), "{line}");
            }
        }
    }
}
