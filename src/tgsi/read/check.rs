//! Finds what is wrong with a program that was read. A fragment gets no error, and no message about
//! what its missing part could hold.

use rustc_hash::FxHashMap;

use super::{Mention, Source, StatementKind, Use};
use crate::{File, Flow, Instruction, Kind, Opcode, WriteMask};
use nir_ir::diagnostic::{Diagnostic, Severity, Span};
use nir_ir::limits;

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
        found.push(Diagnostic::error(
            "limit",
            source.instruction_statement(at).head.clone(),
            message,
        ));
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
        let earlier = source
            .declared
            .range((key.0, key.1, i32::MIN)..=(key.0, key.1, mention.last.max(0)))
            .next_back();
        let earlier = earlier
            .map(|(_, &earlier)| &source.mentions[earlier])
            .filter(|earlier| earlier.overlaps(mention));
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
    let error =
        |code, message: String| Some(Diagnostic::error(code, mention.span.clone(), message));
    let count = i64::from(mention.last) - i64::from(mention.first) + 1;
    match source.statements[mention.statement].kind {
        StatementKind::Immediate(position)
            if position as i32 != mention.first
                && !source.has_gaps
                && source.program.stage.is_some() =>
        {
            error(
                "immediate-order",
                format!("immediates are numbered in order, so this is `IMM[{position}]`"),
            )
        }
        _ if count < 1 => error("empty-range", "this range ends before it starts".into()),
        _ if count > limits::ARRAY_ELEMENTS.into() => error(
            "limit",
            format!("this range is longer than the limit of {} registers", limits::ARRAY_ELEMENTS),
        ),
        // Inputs and outputs can share a register, each with its own channels.
        _ if matches!(mention.file, File::In | File::Out) => None,
        _ => {
            let register = format!("{}[{}]", mention.file, mention.first.max(earlier?.first));
            // Only a warning, since Mesa 21 declares a buffer once for each uniform in it.
            let message = format!("`{register}` is declared already");
            Some(Diagnostic::new(
                Severity::Warning,
                "declared-twice",
                mention.span.clone(),
                message,
            ))
        }
    }
}

fn check_operands(source: &Source, at: usize) -> Option<Diagnostic> {
    let (instruction, statement) =
        (&source.program.instructions[at], source.instruction_statement(at));
    let (opcode, info) = (instruction.opcode, instruction.opcode.info());
    let error =
        |code, span: &Span, message: String| Some(Diagnostic::error(code, span.clone(), message));
    if statement.is_broken || opcode == Opcode::UNKNOWN {
        return None;
    }
    if !instruction.is_well_formed() {
        let (wanted, given) =
            (info.dsts.len() + info.srcs.len(), instruction.dsts.len() + instruction.srcs.len());
        let noun = if wanted == 1 { "operand" } else { "operands" };
        return error(
            "operand-count",
            &statement.head,
            format!("`{opcode}` takes {wanted} {noun}, but has {given}"),
        );
    }
    if info.kind == Kind::Texture
        && instruction.target.is_none()
        && source.words[statement.words.end - 1].span.end == statement.operands.last()?.end
    {
        return error(
            "missing-target",
            &statement.head,
            format!("`{opcode}` needs a target such as `2D` after its operands"),
        );
    }
    let file = instruction.dst()?.register.file;
    let is_read_only = matches!(file, File::Const | File::In | File::Imm | File::Sv);
    // A bindless store names its handle as the destination.
    (is_read_only && info.kind != Kind::Store).then(|| {
        Diagnostic::error(
            "read-only",
            statement.operands[0].clone(),
            format!("`{file}` registers cannot be written"),
        )
    })
}

fn check_nesting(source: &Source, opcodes: &[Opcode], found: &mut Vec<Diagnostic>) {
    use Opcode::*;
    let is_cut = !opcodes.contains(&END);
    if is_cut && let Some(last) = source.statements.last() {
        found.push(Diagnostic::new(
            Severity::Warning,
            "missing-end",
            last.span.clone(),
            "the program stops without `END`",
        ));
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
    let uses = source
        .mentions
        .iter()
        .filter(|mention| mention.usage != Use::Declare && mention.file != File::Null);
    for mention in uses.filter(|mention| mention.is_exact() && source.declaring(mention).is_none())
    {
        let buffer =
            mention.buffer.filter(|&buffer| buffer != 0).map(|buffer| format!("[{buffer}]"));
        let message = format!(
            "`{}{}[{}]` is not declared",
            mention.file,
            buffer.unwrap_or_default(),
            mention.first
        );
        // Mesa itself can read past the constants that it declares, or leave out their buffer.
        let severity =
            if mention.file == File::Const { Severity::Warning } else { Severity::Error };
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
    for mention in
        source.mentions.iter().filter(|m| matches!(m.file, File::Temp | File::Addr) && m.is_exact())
    {
        let (Some((at, read)), Some(_)) =
            (source.channels_read(mention), source.declaring(mention))
        else {
            continue;
        };
        let horizon = source
            .flow
            .loops_around(at)
            .last()
            .and_then(|start| source.flow.closer(start))
            .unwrap_or(at);
        let is_written = |key| first_writes.get(&key).is_some_and(|&first| first < horizon);
        let is_missing = |&channel: &u8| {
            [Some(mention.first), None]
                .iter()
                .all(|&index| !is_written((mention.file, index, channel)))
        };
        let missing: WriteMask = read.channels().filter(is_missing).collect();
        if !missing.is_empty() {
            let message =
                format!("`{}[{}].{missing}` is read before any write", mention.file, mention.first);
            found.push(Diagnostic::new(
                Severity::Warning,
                "unwritten",
                mention.span.clone(),
                message,
            ));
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
