//! Prints a program as `tgsi_dump` does. Every part of it also implements `Display`.

use std::fmt::{self, Display, Formatter, Write};

use itertools::Itertools;

use super::{
    CHANNEL_NAMES, Declaration, Dst, File, Immediate, ImmediateType, Index, Instruction, Kind,
    Location, Program, Property, Register, Resource, Semantic, SemanticName, Src, Swizzle,
    TextureTarget, WriteMask, stage_name,
};
use nir_ir::{Origin, Stage};

/// How `FLT32` immediates are printed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Floats {
    /// With four decimals, which loses precision.
    #[default]
    Decimal,
    /// As bit patterns.
    Hex,
}

impl Program {
    /// The text, with a line end after every line.
    pub fn print(&self, floats: Floats) -> String {
        Printed { program: self, floats }.to_string()
    }

    /// The line of the printed text, from 0, that holds instruction 0.
    pub fn first_instruction_line(&self) -> usize {
        let header = usize::from(self.stage.and_then(stage_name).is_some());
        header + self.properties.len() + self.declarations.len() + self.immediates.len()
    }

    /// Each instruction's printed line, from 0, with its origin.
    pub fn line_map(&self) -> impl Iterator<Item = (usize, Origin)> {
        (self.first_instruction_line()..).zip(self.instructions.iter().map(|i| i.origin))
    }

    fn write(&self, f: &mut Formatter<'_>, floats: Floats) -> fmt::Result {
        if let Some(name) = self.stage.and_then(stage_name) {
            writeln!(f, "{name}")?;
        }
        for property in &self.properties {
            writeln!(f, "{property}")?;
        }
        for declaration in &self.declarations {
            declaration.write_line(f, self.stage)?;
        }
        for (n, immediate) in self.immediates.iter().enumerate() {
            writeln!(f, "IMM[{n}] {}", immediate.display(floats))?;
        }
        let depths = nesting_depths(&self.instructions);
        for (n, (instruction, depth)) in self.instructions.iter().zip(depths).enumerate() {
            writeln!(f, "{n:3}: {}{instruction}", "  ".repeat(depth))?;
        }
        Ok(())
    }
}

/// How many levels each instruction is indented.
pub fn nesting_depths(instructions: &[Instruction]) -> impl Iterator<Item = usize> {
    instructions.iter().scan(0usize, |depth, instruction| {
        let own = depth.saturating_sub(instruction.opcode.closes_body().into());
        *depth = own + usize::from(instruction.opcode.opens_body());
        Some(own)
    })
}

struct Printed<'a> {
    program: &'a Program,
    floats: Floats,
}

impl Display for Printed<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.program.write(f, self.floats)
    }
}

impl Display for Program {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.write(f, Floats::Decimal)
    }
}

impl Display for Property {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let gap = if self.value.is_empty() { "" } else { " " };
        write!(f, "PROPERTY {}{gap}{}", self.name, self.value)
    }
}

impl Declaration {
    /// Its line in a shader of this stage.
    fn write_line(&self, f: &mut Formatter<'_>, stage: Option<Stage>) -> fmt::Result {
        write!(f, "DCL {}", self.file)?;
        if self.is_per_vertex(stage) {
            f.write_str("[]")?;
        }
        if let Some(dimension) = self.dimension {
            write!(f, "[{dimension}]")?;
        }
        match self.first == self.last {
            true => write!(f, "[{}]", self.first)?,
            false => write!(f, "[{}..{}]", self.first, self.last)?,
        }
        write_mask(f, self.usage_mask)?;

        let interpolates = self.file == File::In && stage.is_none_or(|s| s == Stage::Fragment);
        let wrap = self.cylindrical_wrap;
        option(f, self.array_id.map(|id| format!("ARRAY({id})")))?;
        option(f, self.local.then_some("LOCAL"))?;
        option(f, self.semantic)?;
        option(f, self.resource.as_ref())?;
        option(f, self.interpolation.filter(|_| interpolates))?;
        option(f, Some(self.location).filter(|&at| at != Location::Center))?;
        option(f, (!wrap.is_empty()).then(|| format!("CYLWRAP_{wrap}").to_uppercase()))?;
        option(f, self.invariant.then_some("INVARIANT"))?;
        writeln!(f)
    }
}

fn option(f: &mut Formatter<'_>, word: Option<impl Display>) -> fmt::Result {
    word.map_or(Ok(()), |word| write!(f, ", {word}"))
}

impl Display for Semantic {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.name)?;
        if self.index != 0 || matches!(self.name, SemanticName::Generic | SemanticName::Texcoord) {
            write!(f, "[{}]", self.index)?;
        }
        if self.streams != [0; 4] {
            write!(f, ", STREAM({})", self.streams.iter().format(", "))?;
        }
        Ok(())
    }
}

impl Display for Resource {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::SamplerView { target, return_types } => {
                let count = if return_types.iter().all_equal() { 1 } else { 4 };
                write!(f, "{target}, {}", return_types[..count].iter().format(", "))
            }
            Self::Image { target, format, writable, raw } => {
                write!(f, "{target}, {format}")?;
                option(f, writable.then_some("WR"))?;
                option(f, raw.then_some("RAW"))
            }
            Self::AtomicBuffer => f.write_str("ATOMIC"),
            Self::Memory(space) => write!(f, "{space}"),
        }
    }
}

impl Immediate {
    /// Its type and its values in braces.
    fn display(&self, floats: Floats) -> String {
        let words = |show: fn(u32) -> String| self.words.map(show).join(", ");
        let pairs = |show: fn(u64) -> String| self.pairs().map(show).join(", ");
        let values = match self.ty {
            ImmediateType::Flt32 if floats == Floats::Hex => words(|w| format!("{w:#010x}")),
            ImmediateType::Flt32 => words(|w| fixed(f32::from_bits(w).into(), w >> 31 != 0, 4)),
            ImmediateType::Uint32 => words(|w| w.to_string()),
            ImmediateType::Int32 => words(|w| (w as i32).to_string()),
            ImmediateType::Flt64 => pairs(|p| fixed(f64::from_bits(p), p >> 63 != 0, 8)),
            ImmediateType::Uint64 => pairs(|p| p.to_string()),
            ImmediateType::Int64 => pairs(|p| (p as i64).to_string()),
        };
        format!("{} {{{values}}}", self.ty)
    }
}

/// C's `%10.Nf`, which shows the sign of a NaN.
fn fixed(value: f64, negative: bool, decimals: usize) -> String {
    match value.is_nan() {
        true => format!("{:>10}", if negative { "-nan" } else { "nan" }),
        false => format!("{value:10.decimals$}"),
    }
}

/// The instruction without its number.
impl Display for Instruction {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let saturate = if self.saturate { "_SAT" } else { "" };
        let precise = if self.precise { "_PRECISE" } else { "" };
        write!(f, "{}{saturate}{precise}", self.opcode)?;
        let dsts = self.dsts.iter().map(|dst| dst as &dyn Display);
        let srcs = self.srcs.iter().map(|src| src as &dyn Display);
        for (n, operand) in dsts.chain(srcs).enumerate() {
            write!(f, "{} {operand}", if n == 0 { "" } else { "," })?;
        }
        for qualifier in self.qualifiers.iter().sorted() {
            write!(f, ", {qualifier}")?;
        }
        let shows_target = |target: &TextureTarget| match self.opcode.info().kind {
            Kind::Texture => true,
            Kind::Sample => *target != TextureTarget::Unknown,
            _ => *target != TextureTarget::Buffer,
        };
        option(f, self.target.filter(shows_target))?;
        option(f, self.format.as_ref().filter(|name| *name != "PIPE_FORMAT_NONE"))?;
        for offset in &self.offsets {
            write!(f, ", {}.{}", offset.register, &offset.swizzle.to_string()[..3])?;
        }
        self.label.map_or(Ok(()), |label| write!(f, " :{label}"))
    }
}

impl Display for Dst {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.register)?;
        write_mask(f, self.mask)
    }
}

fn write_mask(f: &mut Formatter<'_>, mask: WriteMask) -> fmt::Result {
    if mask == WriteMask::XYZW { Ok(()) } else { write!(f, ".{mask}") }
}

impl Display for Src {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let bar = if self.absolute { "|" } else { "" };
        write!(f, "{}{bar}{}", if self.negate { "-" } else { "" }, self.register)?;
        if self.swizzle != Swizzle::IDENTITY {
            write!(f, ".{}", self.swizzle)?;
        }
        f.write_str(bar)
    }
}

impl Display for Register {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.file)?;
        self.dimension.iter().chain([&self.index]).try_for_each(|index| write!(f, "{index}"))
    }
}

/// The index with its brackets.
impl Display for Index {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Some(address) = self.indirect else {
            return write!(f, "[{}]", self.offset);
        };
        let channel = CHANNEL_NAMES[usize::from(address.channel)];
        write!(f, "[{}[{}].{channel}", address.file, address.index)?;
        if self.offset != 0 {
            write!(f, "{:+}", self.offset)?;
        }
        match address.array_id {
            0 => f.write_char(']'),
            id => write!(f, "]({id})"),
        }
    }
}

impl Display for WriteMask {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.channels().try_for_each(|c| f.write_char(CHANNEL_NAMES[usize::from(c)]))
    }
}

impl Display for Swizzle {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|&c| f.write_char(CHANNEL_NAMES[usize::from(c)]))
    }
}
