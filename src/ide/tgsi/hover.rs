//! Hovers on opcodes, registers and immediates.

use itertools::Itertools;

use super::navigate::Reaching;
use super::{TgsiView, touches, values};
use crate::{Hover, Markdown, Signature};
use nir_ir::Origin;
use nir_tgsi::read::{Mention, Statement, StatementKind, Use};
use nir_tgsi::{File, ImmediateType, Instruction, Kind, Opcode, WriteMask};

/// How many writes a hover lists.
const MAX_WRITES: usize = 12;

impl TgsiView {
    pub(super) fn hover_at(&self, offset: usize) -> Option<Hover> {
        let statement = self.statement_at(offset)?;
        if let Some((_, instruction)) = self.instruction_of(statement)
            && touches(&statement.head, &(offset..offset))
        {
            let mut contents = instruction_text(instruction)?;
            contents.section(&self.divergence_text(statement).unwrap_or_default());
            return Some(Hover { span: statement.head.clone(), contents });
        }
        let declares =
            matches!(statement.kind, StatementKind::Declaration(_) | StatementKind::Immediate(_));
        let mention = match declares {
            true => self.mentions_in(&statement.span).first()?,
            false => self.mention_at(offset)?,
        };
        let span = if declares { statement.span.clone() } else { self.operand_span(mention) };
        Some(Hover { span, contents: self.register_text(mention) })
    }

    fn register_text(&self, mention: &Mention) -> Markdown {
        let mut text = Markdown::new();
        let declaring = self.declaring_statement(mention);
        let shown = declaring.map_or(&mention.span, |statement| &statement.span);
        text.code_block("mesa-tgsi", &self.text[shown.clone()]);
        text.prose(file_meaning(mention.file));
        let read = self.source.channels_read(mention);
        if let Some(immediate) = self.immediate_of(mention) {
            let channels = read.map_or(WriteMask::XYZW, |(_, channels)| channels);
            values::readings(&mut text, immediate, channels, self.is_read_in_pairs(mention));
            let is_hex = |statement: &Statement| self.text[statement.span.clone()].contains("0x");
            if immediate.ty == ImmediateType::Flt32 && !declaring.is_some_and(is_hex) {
                text.text("Mesa prints four decimals, so the shader's own value may have more.");
            }
        } else if let Some(reaching) = self.reaching_writes(mention) {
            self.list_writes(text.paragraph(), &reaching);
        }
        text
    }

    fn is_read_in_pairs(&self, mention: &Mention) -> bool {
        let instruction = self.instruction_of(&self.source.statements[mention.statement]);
        let (Use::Read(n), Some((_, instruction))) = (mention.usage, instruction) else {
            return false;
        };
        instruction.opcode.info().srcs.get(n).is_some_and(|ty| ty.is_64_bit())
    }

    fn list_writes(&self, text: &mut Markdown, reaching: &Reaching) {
        for (&at, channels) in reaching.writes.iter().take(MAX_WRITES) {
            let statement = self.source.instruction_statement(at);
            text.item()
                .code(format!(".{channels}"))
                .text(" from ")
                .link(self.code_of(statement), Origin::at_line(statement.line));
        }
        if reaching.writes.len() > MAX_WRITES {
            text.item().text(format!("and {} more writes", reaching.writes.len() - MAX_WRITES));
        }
        if !reaching.unwritten.is_empty() {
            let fate = match self.source.is_fragment() {
                true => " may come from outside this excerpt",
                false => " may be unwritten",
            };
            text.item().code(format!(".{}", reaching.unwritten)).text(fate);
        }
    }
}

fn instruction_text(instruction: &Instruction) -> Option<Markdown> {
    let mut text = Markdown::new();
    let signature = signature(instruction.opcode)?;
    text.code_block("text", signature.label).append(&opcode_text(instruction.opcode));
    if instruction.saturate {
        text.paragraph().prose("`_SAT` clamps the result to the range from 0 to 1.");
    }
    if instruction.precise {
        text.paragraph().prose("`_PRECISE` forbids any rewrite that could change the result.");
    }
    Some(text)
}

/// The opcode with its operands, such as `ADD dst: float, a: float, b: float`.
pub(super) fn signature(opcode: Opcode) -> Option<Signature> {
    let info = Some(opcode.info()).filter(|_| opcode != Opcode::UNKNOWN)?;
    let dsts = info.dsts.iter().map(|ty| format!("dst: {ty}"));
    let srcs = ('a'..).zip(info.srcs).map(|(name, ty)| format!("{name}: {ty}"));
    let target = (info.kind == Kind::Texture).then(|| "target".to_owned());
    let mut operands = dsts.chain(srcs).chain(target).peekable();
    let label = format!("{}{}", info.name, if operands.peek().is_some() { " " } else { "" });
    let mut signature = Signature { label, ..Signature::default() };
    signature.add_parameters(operands);
    Some(Signature { documentation: Some(opcode_text(opcode)), ..signature })
}

pub(super) fn opcode_text(opcode: Opcode) -> Markdown {
    let shape = match opcode.info().kind {
        Kind::PerChannel | Kind::Derivative => Some("It works on each channel by itself."),
        Kind::Replicated(_) => Some("Every written channel gets the same result."),
        Kind::Pairs => Some("A 64-bit value takes `xy` or `zw`."),
        _ => None,
    };
    let integers =
        opcode.needs_native_integers().then_some("It needs a driver with native integers.");
    let retired = opcode.is_retired().then_some("Mesa 25.0 no longer has it.");
    let mut text = Markdown::new();
    text.prose(opcode.info().meaning)
        .paragraph()
        .prose([shape, integers, retired].into_iter().flatten().join(" "));
    text
}

pub(super) fn file_meaning(file: File) -> &'static str {
    match file {
        File::Null => "No register: what is written here is dropped.",
        File::Const => "A uniform. With two brackets, the first is the constant buffer.",
        File::In => "An input. With two brackets, the first is the vertex.",
        File::Out => "An output.",
        File::Temp => "A temporary.",
        File::Samp => "A sampler.",
        File::Addr => "An address register, which holds indices for other registers.",
        File::Imm => "An immediate. Each opcode reads its bits as its own type.",
        File::Sv => "A system value.",
        File::Image => "An image.",
        File::Sview => "A sampler view: a texture with its target and return type.",
        File::Buffer => "A storage buffer.",
        File::Memory => "An address space, such as a workgroup's shared memory.",
        File::Constbuf => "A constant buffer, read with `LOAD`.",
        File::Hwatomic => "A hardware atomic counter.",
    }
}
