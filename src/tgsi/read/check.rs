//! Finds what is wrong with a program that was read. A fragment gets no error, and no message about
//! what its missing part could hold.

use rustc_hash::FxHashMap;

use super::{Mention, Source, StatementKind, Use, warning};
use crate::{File, Flow, Instruction, Kind, Opcode, WriteMask};
use nir_ir::diagnostic::{Diagnostic, Severity, Span, counted};
use nir_ir::limits;

fn error(code: &'static str, span: &Span, message: impl Into<String>) -> Diagnostic {
    Diagnostic::error(code, span.clone(), message)
}

pub(super) fn check(source: &mut Source) {
    let opcodes: Vec<_> = source.program.instructions.iter().map(|i| i.opcode).collect();
    source.flow = Flow::new(&opcodes);
    let is_fragment = source.is_fragment();
    let mut found = std::mem::take(&mut source.diagnostics);
    declare(source, &mut found);
    found.extend((0..opcodes.len()).filter_map(|at| check_operands(source, at)));
    if let Some(at) = source.flow.too_deep {
        let message =
            format!("control flow is nested deeper than the limit of {}", limits::NESTING);
        found.push(error("limit", &source.instruction_statement(at).head, message));
    }
    if is_fragment {
        let errors = found.iter_mut().filter(|d| d.is_error() && d.code != "limit");
        errors.for_each(|diagnostic| diagnostic.severity = Severity::Warning);
    } else if source.flow.too_deep.is_none() {
        check_nesting(source, &opcodes, &mut found);
        check_declared(source, &mut found);
        check_written(source, &mut found);
    }
    found.sort_by_key(|diagnostic| diagnostic.span.start);
    source.diagnostics = found;
}

/// Fills the table of declared ranges.
fn declare(source: &mut Source, found: &mut Vec<Diagnostic>) {
    for at in 0..source.mentions.len() {
        let mention = &source.mentions[at];
        if mention.usage != Use::Declare {
            continue;
        }
        let key = (mention.file, mention.buffer.unwrap_or(0), mention.first);
        let earlier = source.last_declared(key.0, key.1, mention.last.max(0));
        let earlier = earlier.filter(|earlier| earlier.overlaps(mention));
        found.extend(check_declaration(source, mention, earlier));
        if earlier.is_none() {
            source.declared.insert(key, at);
        }
    }
}

fn check_declaration(
    source: &Source,
    mention: &Mention,
    earlier: Option<&Mention>,
) -> Option<Diagnostic> {
    let span = &mention.span;
    let count = i64::from(mention.last) - i64::from(mention.first) + 1;
    let has_all_lines = !source.has_gaps && source.program.stage.is_some();
    Some(match source.statements[mention.statement].kind {
        StatementKind::Immediate(position) if position as i32 != mention.first && has_all_lines => {
            let message = format!("immediates are numbered in order, so this is `IMM[{position}]`");
            error("immediate-order", span, message)
        }
        _ if count < 1 => error("empty-range", span, "this range ends before it starts"),
        _ if count > limits::ARRAY_ELEMENTS.into() => {
            let most = limits::ARRAY_ELEMENTS;
            error("limit", span, format!("this range is longer than the limit of {most} registers"))
        }
        // Inputs and outputs can share a register, each with its own channels.
        _ if matches!(mention.file, File::In | File::Out) => return None,
        _ => {
            let register = format!("{}[{}]", mention.file, mention.first.max(earlier?.first));
            // Only a warning, since Mesa 21 declares a buffer once for each uniform in it.
            warning("declared-twice", span, format!("`{register}` is declared already"))
        }
    })
}

fn check_operands(source: &Source, at: usize) -> Option<Diagnostic> {
    let (instruction, statement) =
        (&source.program.instructions[at], source.instruction_statement(at));
    let (opcode, info) = (instruction.opcode, instruction.opcode.info());
    if statement.is_broken || opcode == Opcode::UNKNOWN {
        return None;
    }
    if !instruction.is_well_formed() {
        let wanted = counted(info.operand_count(), "operand");
        let given = instruction.dsts.len() + instruction.srcs.len();
        let message = format!("`{opcode}` takes {wanted}, but has {given}");
        return Some(error("operand-count", &statement.head, message));
    }
    if info.kind == Kind::Texture
        && instruction.target.is_none()
        && source.words[statement.words.end - 1].span.end == statement.operands.last()?.end
    {
        let message = format!("`{opcode}` needs a target such as `2D` after its operands");
        return Some(error("missing-target", &statement.head, message));
    }
    let file = instruction.dst()?.register.file;
    let is_read_only = matches!(file, File::Const | File::In | File::Imm | File::Sv);
    // A bindless store names its handle as the destination.
    (is_read_only && info.kind != Kind::Store).then(|| {
        error("read-only", &statement.operands[0], format!("`{file}` registers cannot be written"))
    })
}

fn check_nesting(source: &Source, opcodes: &[Opcode], found: &mut Vec<Diagnostic>) {
    use Opcode::*;
    let is_cut = !opcodes.contains(&END);
    if is_cut && let Some(last) = source.statements.last() {
        found.push(warning("missing-end", &last.span, "the program stops without `END`"));
    }
    // A misspelt opcode may be the one that is missing.
    let severity = if opcodes.contains(&UNKNOWN) { Severity::Warning } else { Severity::Error };
    for &at in &source.flow.unmatched {
        let opcode = opcodes[at];
        let fault = match opcode {
            IF | UIF | BGNLOOP | SWITCH | BGNSUB | ELSE if is_cut => continue,
            IF | UIF => "has no `ENDIF`",
            BGNLOOP => "has no `ENDLOOP`",
            SWITCH => "has no `ENDSWITCH`",
            BGNSUB => "has no `ENDSUB`",
            ELSE => "is not between an `IF` and its `ENDIF`",
            ENDIF => "has no open `IF` to end",
            ENDLOOP => "has no open `BGNLOOP` to end",
            ENDSUB => "has no open `BGNSUB` to end",
            CASE | DEFAULT | ENDSWITCH => "is not directly in a `SWITCH`",
            CONT => "is outside any loop",
            _ => "is outside any loop or switch",
        };
        let span = source.instruction_statement(at).head.clone();
        found.push(Diagnostic::new(severity, "nesting", span, format!("this `{opcode}` {fault}")));
    }
}

fn check_declared(source: &Source, found: &mut Vec<Diagnostic>) {
    // A broken declaration may be the one that is missing.
    if source.statements.iter().any(|statement| statement.kind == StatementKind::Declaration(None))
    {
        return;
    }
    let is_use = |own: &&Mention| own.usage != Use::Declare && own.file != File::Null;
    let uses = source.mentions.iter().filter(is_use);
    for mention in uses.filter(|own| own.is_exact() && source.declaring(own).is_none()) {
        let Mention { file, buffer, first, .. } = *mention;
        let message = match buffer {
            None | Some(0) => format!("`{file}[{first}]` is not declared"),
            Some(buffer) => format!("`{file}[{buffer}][{first}]` is not declared"),
        };
        // Mesa itself can read past the constants that it declares, or leave out their buffer.
        let severity = if file == File::Const { Severity::Warning } else { Severity::Error };
        found.push(Diagnostic::new(severity, "undeclared", mention.span.clone(), message));
    }
}

/// Warns of a channel that is read before the text, or a loop around the read, writes it.
fn check_written(source: &Source, found: &mut Vec<Diagnostic>) {
    let instructions = &source.program.instructions;
    let hides_writes = |(at, instruction): (usize, &Instruction)| {
        matches!(instruction.opcode, Opcode::CAL | Opcode::UNKNOWN)
            || source.instruction_statement(at).is_broken
    };
    if instructions.iter().enumerate().any(hides_writes) {
        return;
    }
    let first_writes = first_writes(source);
    let is_checked = |own: &&Mention| {
        matches!(own.file, File::Temp | File::Addr)
            && own.is_exact()
            && source.declaring(own).is_some()
    };
    for mention @ &Mention { file, first, .. } in source.mentions.iter().filter(is_checked) {
        let Some((at, read)) = source.channels_read(mention) else { continue };
        let outermost_loop = source.flow.loops_around(at).last();
        let horizon = outermost_loop.and_then(|start| source.flow.closer(start)).unwrap_or(at);
        let is_written = |index, channel| {
            first_writes.get(&(file, index, channel)).is_some_and(|&write| write < horizon)
        };
        let is_missing =
            |&channel: &u8| !is_written(Some(first), channel) && !is_written(None, channel);
        let missing: WriteMask = read.channels().filter(is_missing).collect();
        if !missing.is_empty() {
            let message = format!("`{file}[{first}].{missing}` is read before any write");
            found.push(warning("unwritten", &mention.span, message));
        }
    }
}

/// The first instruction that writes each channel. An indirect write has no index.
fn first_writes(source: &Source) -> FxHashMap<(File, Option<i32>, u8), usize> {
    let mut first = FxHashMap::default();
    for (at, instruction) in source.program.instructions.iter().enumerate() {
        for dst in &instruction.dsts {
            let index = dst.register.is_direct().then_some(dst.register.index.offset);
            dst.mask.channels().for_each(|channel| {
                _ = first.entry((dst.register.file, index, channel)).or_insert(at)
            });
        }
    }
    first
}
