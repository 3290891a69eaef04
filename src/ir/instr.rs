//! Instructions and the values that they define.

use std::sync::Arc;

use smallvec::SmallVec;
use smol_str::SmolStr;

use super::{
    AluOp, BlockId, Constant, DefId, Deref, FloatControls, Indices, Intrinsic, IntrinsicOp, Origin,
    Shape, Src, Tex, TexSrcKind,
};

/// A `div` or `con` as the dump has it. It may be stale.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString)]
pub enum Mark {
    #[strum(serialize = "div")]
    Divergent,
    #[strum(serialize = "con")]
    Uniform,
}

/// An SSA value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Def {
    pub shape: Shape,
    /// The 7 of `%7`.
    pub number: u32,
    pub mark: Option<Mark>,
}

/// An ALU opcode with its flags.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Alu {
    pub op: AluOp,
    pub float_controls: FloatControls,
    pub no_signed_wrap: bool,
    pub no_unsigned_wrap: bool,
    /// Old syntax has no line for this instruction: a negation or absolute value is written on its
    /// uses, and an `fsat` on the instruction that it reads.
    pub as_modifier: bool,
}

impl From<AluOp> for Alu {
    fn from(op: AluOp) -> Self {
        Self {
            op,
            float_controls: FloatControls::empty(),
            no_signed_wrap: false,
            no_unsigned_wrap: false,
            as_modifier: false,
        }
    }
}

/// The last instruction of a block that does not fall through.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Jump {
    Break,
    Continue,
    Return,
    Halt,
    Abort,
    Goto(BlockId),
    /// The condition is the only source.
    GotoIf {
        then: BlockId,
        otherwise: BlockId,
    },
}

/// A call. The sources are the arguments.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Call {
    /// Empty if an operation on matrices has no callback.
    pub callee: SmolStr,
    pub kind: CallKind,
}

/// How a [`Call`] reaches its callee.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum CallKind {
    Direct,
    /// The callee's address is source 0, before the arguments.
    Indirect,
    /// An operation on cooperative matrices, such as `cmat_call_reduce`. The arguments are its own,
    /// and it passes the callee their elements.
    Matrix(SmolStr),
}

impl Call {
    pub fn opcode(&self) -> &str {
        if let CallKind::Matrix(opcode) = &self.kind { opcode } else { "call" }
    }
}

/// One entry of a parallel copy. It reads source 0 and defines a value or, with no def, writes the
/// register that is source 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ParallelCopy {
    pub src_is_reg: bool,
    /// It happens together with the entry before it.
    pub joins_previous: bool,
}

/// Why an instruction is [`Opaque`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum OpaqueKind {
    UnknownAlu,
    UnknownIntrinsic,
    /// The line is broken or elided. The name holds the text after the `=`.
    Unreadable,
    /// Lines are missing here, which may hold any instruction or control flow. The name is `...`
    /// if the text says so, and empty if the reader found out.
    Gap,
}

/// An instruction whose meaning is not known. It is kept, and printed back.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Opaque {
    pub kind: OpaqueKind,
    /// The opcode as written, with its suffixes.
    pub name: SmolStr,
    pub indices: Indices,
}

/// What an instruction does. Its operands are in [`Instr::srcs`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum InstrKind {
    Alu(Alu),
    Intrinsic(Intrinsic),
    Const(Constant),
    Undef,
    /// The predecessor for each source.
    Phi(SmallVec<[BlockId; 4]>),
    Deref(Box<Deref>),
    Tex(Box<Tex>),
    Call(Box<Call>),
    Jump(Jump),
    ParallelCopy(ParallelCopy),
    Opaque(Box<Opaque>),
    /// A value that the text uses and does not define. It is in no block. A constant that only its
    /// uses reveal is a [`Const`](Self::Const) in no block instead.
    External,
}

/// Text that belongs to an instruction and means nothing to passes.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Notes {
    /// The `normal` of `%7.normal`.
    pub label: Option<SmolStr>,
    /// The comment at the end of the line, without its delimiters.
    pub comment: Option<SmolStr>,
    /// The format of the pixel-local member that a deref names.
    pub member_format: Option<SmolStr>,
    /// The line reads well, but some of it is or may be left out.
    pub is_partial: bool,
}

/// An instruction. Its sources change only through the [`Body`](super::Body), which tracks uses.
#[derive(Clone, Debug, PartialEq)]
pub struct Instr {
    pub kind: InstrKind,
    pub def: Option<Def>,
    pub origin: Origin,
    pub notes: Option<Arc<Notes>>,
    pub(super) srcs: SmallVec<[Src; 2]>,
}

impl Instr {
    pub fn new(
        kind: InstrKind,
        srcs: impl IntoIterator<Item = Src>,
        def: Option<Def>,
        origin: Origin,
    ) -> Self {
        Self { kind, def, origin, notes: None, srcs: srcs.into_iter().collect() }
    }

    /// The operands, in the order of the opcode's signature.
    pub fn srcs(&self) -> &[Src] {
        &self.srcs
    }

    /// The value that source `index` reads.
    pub fn src(&self, index: usize) -> DefId {
        self.srcs[index].def
    }

    /// The size of the def; unknown if there is none.
    pub fn shape(&self) -> Shape {
        self.def.map_or(Shape::UNKNOWN, |def| def.shape)
    }

    /// The opcode and flags, if this is an ALU instruction.
    pub fn as_alu(&self) -> Option<Alu> {
        if let InstrKind::Alu(alu) = self.kind { Some(alu) } else { None }
    }

    /// The opcode, if this is an ALU instruction.
    pub fn alu_op(&self) -> Option<AluOp> {
        self.as_alu().map(|alu| alu.op)
    }

    /// Whether old syntax writes it [on other instructions](Alu::as_modifier).
    pub fn is_modifier(&self) -> bool {
        self.as_alu().is_some_and(|alu| alu.as_modifier)
    }

    /// The `normal` of `%7.normal`.
    pub fn label(&self) -> Option<&str> {
        self.notes.as_ref()?.label.as_deref()
    }

    /// Those of an ALU instruction, or of an intrinsic that has them.
    pub fn float_controls(&self) -> FloatControls {
        let of_intrinsic = || self.as_intrinsic()?.get(super::IndexKey::FpMathCtrl);
        self.as_alu().map(|alu| alu.float_controls).or_else(of_intrinsic).unwrap_or_default()
    }

    pub fn as_intrinsic(&self) -> Option<&Intrinsic> {
        if let InstrKind::Intrinsic(intrinsic) = &self.kind { Some(intrinsic) } else { None }
    }

    pub fn as_intrinsic_mut(&mut self) -> Option<&mut Intrinsic> {
        if let InstrKind::Intrinsic(intrinsic) = &mut self.kind { Some(intrinsic) } else { None }
    }

    /// The opcode, if this is a known intrinsic.
    pub fn intrinsic_op(&self) -> Option<IntrinsicOp> {
        self.as_intrinsic().map(|intrinsic| intrinsic.op)
    }

    /// The components, if this is a `load_const`.
    pub fn as_const(&self) -> Option<&Constant> {
        if let InstrKind::Const(constant) = &self.kind { Some(constant) } else { None }
    }

    /// The step, modes and type, if this is a deref.
    pub fn as_deref(&self) -> Option<&Deref> {
        if let InstrKind::Deref(deref) = &self.kind { Some(deref) } else { None }
    }

    pub fn as_tex(&self) -> Option<&Tex> {
        if let InstrKind::Tex(tex) = &self.kind { Some(tex) } else { None }
    }

    /// A texture instruction's source in this role.
    pub fn tex_src(&self, kind: TexSrcKind) -> Option<DefId> {
        Some(self.src(self.as_tex()?.src_index(&kind)?))
    }

    pub fn as_tex_mut(&mut self) -> Option<&mut Tex> {
        if let InstrKind::Tex(tex) = &mut self.kind { Some(tex) } else { None }
    }

    pub fn as_jump(&self) -> Option<Jump> {
        if let InstrKind::Jump(jump) = self.kind { Some(jump) } else { None }
    }

    pub fn is_phi(&self) -> bool {
        matches!(self.kind, InstrKind::Phi(_))
    }

    /// Whether it stands for lines that an excerpt leaves out.
    pub fn is_gap(&self) -> bool {
        matches!(&self.kind, InstrKind::Opaque(opaque) if opaque.kind == OpaqueKind::Gap)
    }

    /// Whether its line may have had more sources, or other ones, before it was cut.
    pub fn is_partial(&self) -> bool {
        self.notes.as_ref().is_some_and(|notes| notes.is_partial)
    }

    pub fn is_undef(&self) -> bool {
        self.kind == InstrKind::Undef
    }

    /// A phi's predecessors with their values; nothing for other instructions.
    pub fn phi_srcs(&self) -> impl Iterator<Item = (BlockId, DefId)> {
        let preds: &[BlockId] = if let InstrKind::Phi(preds) = &self.kind { preds } else { &[] };
        preds.iter().zip(&self.srcs).map(|(&pred, src)| (pred, src.def))
    }

    /// The opcode as printed, without `@` or suffixes.
    pub fn opcode_name(&self) -> &str {
        match &self.kind {
            InstrKind::Alu(alu) => alu.op.name(),
            InstrKind::Intrinsic(intrinsic) => intrinsic.op.name(),
            InstrKind::Const(_) => "load_const",
            InstrKind::Undef => "undefined",
            InstrKind::Phi(_) => "phi",
            InstrKind::Deref(deref) => deref.kind.opcode_name(),
            InstrKind::Tex(tex) => tex.op.as_ref(),
            InstrKind::Call(call) => call.opcode(),
            InstrKind::Jump(jump) => jump.into(),
            InstrKind::ParallelCopy(_) => "parallel_copy",
            InstrKind::Opaque(opaque) => &opaque.name,
            InstrKind::External => "external",
        }
    }
}
