//! Deref instructions: the steps of a path to a variable's memory.

use smallvec::SmallVec;
use smol_str::SmolStr;

use super::{DefId, GlslType, VarId, VarMode};

/// One step. Source 0 is the parent, except for `Var`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum DerefKind {
    Var(VarId),
    /// The index is source 1, or is given here: Mesa prints a constant index as a number, which
    /// hides the value that supplied it.
    Array(Option<i64>),
    PtrAsArray(Option<i64>),
    ArrayWildcard,
    Struct(SmolStr),
    Cast {
        ptr_stride: u32,
        align_mul: u32,
        align_offset: u32,
    },
}

impl DerefKind {
    pub fn opcode_name(&self) -> &'static str {
        match self {
            Self::Var(_) => "deref_var",
            Self::Array(_) | Self::ArrayWildcard => "deref_array",
            Self::PtrAsArray(_) => "deref_ptr_as_array",
            Self::Struct(_) => "deref_struct",
            Self::Cast { .. } => "deref_cast",
        }
    }
}

/// A deref instruction.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Deref {
    pub kind: DerefKind,
    /// Usually one; a generic pointer has several.
    pub modes: SmallVec<[VarMode; 1]>,
    /// The type of what it points to.
    pub ty: GlslType,
    /// An array step whose index is known to be within the array.
    pub in_bounds: bool,
}

impl Deref {
    pub fn new(kind: DerefKind, modes: SmallVec<[VarMode; 1]>, ty: GlslType) -> Self {
        Self { kind, modes, ty, in_bounds: false }
    }

    pub fn mode_is(&self, mode: &VarMode) -> bool {
        self.modes.as_slice() == std::slice::from_ref(mode)
    }
}

/// The index of an array deref.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ArrayIndex {
    Const(i64),
    Dynamic(DefId),
}
