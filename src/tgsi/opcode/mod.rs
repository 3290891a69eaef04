//! What an opcode takes, gives and does. The data is in `table.rs`.

mod table;

pub use table::Opcode;

/// How an operand's bits are read. It also decides what `-` and `|…|` mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Type {
    /// Copied as it is. Modifiers treat it as a float.
    Any,
    Float,
    Int,
    Uint,
    Double,
    Int64,
    Uint64,
    /// A sampler, a view, an image, a buffer or memory.
    Resource,
}

impl Type {
    pub fn is_64_bit(self) -> bool {
        matches!(self, Self::Double | Self::Int64 | Self::Uint64)
    }

    /// Whether `-` and `|…|` act on the sign bit of each channel.
    pub fn has_float_modifiers(self) -> bool {
        matches!(self, Self::Any | Self::Float)
    }
}

/// How an opcode's result depends on its sources, and what else it does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Each channel comes from the same channel of the sources.
    PerChannel,
    /// Per channel, but it reads the neighbouring pixels too.
    Derivative,
    /// One result in every channel, from this many leading channels of the sources.
    Replicated(u8),
    /// Each channel has its own formula.
    Vector,
    /// On 64-bit values, which take `xy` and `zw`.
    Pairs,
    /// Reads a texture through `SAMP`, and names a target.
    Texture,
    /// Reads a texture through `SVIEW`, with no target.
    Sample,
    /// Reads memory.
    Load,
    /// Writes memory. Its destination is the resource.
    Store,
    /// Changes memory and gives the value from before.
    Atomic,
    /// Decides which instruction runs next.
    Flow,
    /// Has another effect, or depends on when and in which lanes it runs.
    Effect,
}

/// One row of the opcode table.
#[derive(Debug)]
pub struct OpcodeInfo {
    pub name: &'static str,
    pub kind: Kind,
    pub dsts: &'static [Type],
    pub srcs: &'static [Type],
    /// What it does. `a`, `b`, `c` and `d` are the sources.
    pub meaning: &'static str,
}

impl OpcodeInfo {
    pub(crate) fn operand_count(&self) -> usize {
        self.dsts.len() + self.srcs.len()
    }
}

impl Opcode {
    /// Whether only a driver with native integers has it.
    pub fn needs_native_integers(self) -> bool {
        let info = self.info();
        let is_integer = |ty: &Type| !matches!(ty, Type::Any | Type::Float | Type::Resource);
        !matches!(self, Self::ARL | Self::ARR) && info.dsts.iter().chain(info.srcs).any(is_integer)
    }

    /// Whether Mesa 25.0 no longer has it.
    pub fn is_retired(self) -> bool {
        use Opcode::*;
        matches!(self, ABS | SUB | CLAMP | DP2A | DPH | XPD | SCS | BREAKC | DFRACEXP)
    }

    /// Whether Mesa 25.0 has it.
    pub fn is_current(self) -> bool {
        self != Self::UNKNOWN && !self.is_retired()
    }

    /// Whether writing its destination is all that it does.
    pub(crate) fn is_pure(self) -> bool {
        use Kind::*;
        !matches!(self.info().kind, Load | Store | Atomic | Flow | Effect)
    }

    /// Whether the lines after it are indented.
    pub(crate) fn opens_body(self) -> bool {
        matches!(self, Self::IF | Self::UIF | Self::ELSE | Self::BGNLOOP | Self::BGNSUB)
    }

    /// Whether it ends an indented body.
    pub(crate) fn closes_body(self) -> bool {
        matches!(self, Self::ELSE | Self::ENDIF | Self::ENDLOOP | Self::ENDSUB)
    }
}
