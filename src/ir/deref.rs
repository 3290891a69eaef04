//! Deref instructions: the steps of a path to a variable's memory.

use smallvec::SmallVec;
use smol_str::SmolStr;

use super::{Body, DefId, GlslType, VarId, VarMode};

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

impl Body {
    /// The index, if `deref` is an array step.
    pub fn deref_index(&self, deref: DefId) -> Option<ArrayIndex> {
        let (DerefKind::Array(written) | DerefKind::PtrAsArray(written)) =
            self[deref].as_deref()?.kind
        else {
            return None;
        };
        let from_src = || {
            let index = self[deref].srcs().get(1)?.def;
            Some(
                self.const_scalar(index)
                    .map_or(ArrayIndex::Dynamic(index), |c| ArrayIndex::Const(c.as_int())),
            )
        };
        written.map(ArrayIndex::Const).or_else(from_src)
    }

    /// The deref that this one continues. A cast of a plain value has none.
    pub fn deref_parent(&self, deref: DefId) -> Option<DefId> {
        self[deref].as_deref()?;
        let parent = self[deref].srcs().first()?.def;
        self[parent].as_deref().map(|_| parent)
    }

    /// The steps from the root to `deref`. A chain past the nesting limit, as in a deref that is
    /// its own parent, is cut there.
    pub fn deref_path(&self, deref: DefId) -> SmallVec<[DefId; 4]> {
        let steps = std::iter::successors(Some(deref), |&step| self.deref_parent(step));
        let mut path: SmallVec<[DefId; 4]> = steps.take(crate::limits::NESTING + 1).collect();
        path.reverse();
        path
    }

    /// The variable at the root of a path with no casts.
    pub fn deref_var(&self, deref: DefId) -> Option<VarId> {
        for &step in self.deref_path(deref).iter().rev() {
            match self[step].as_deref()?.kind {
                DerefKind::Var(var) => return Some(var),
                DerefKind::Cast { .. } => return None,
                _ => {}
            }
        }
        None
    }
}
