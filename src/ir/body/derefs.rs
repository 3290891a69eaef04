//! Following a deref to its variable.

use smallvec::SmallVec;

use super::Body;
use crate::{ArrayIndex, DefId, DerefKind, VarId};

impl Body {
    /// The index, if `deref` is an array step.
    pub fn deref_index(&self, deref: DefId) -> Option<ArrayIndex> {
        let (DerefKind::Array(written) | DerefKind::PtrAsArray(written)) =
            self[deref].as_deref()?.kind
        else {
            return None;
        };
        if let Some(index) = written {
            return Some(ArrayIndex::Const(index));
        }
        let index = self[deref].srcs().get(1)?.def;
        let constant = self.const_scalar(index).map(|value| ArrayIndex::Const(value.as_int()));
        constant.or(Some(ArrayIndex::Dynamic(index)))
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
