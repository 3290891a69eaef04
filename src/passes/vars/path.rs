//! Deref chains as values that can be compared, hashed and built again.

use smallvec::SmallVec;
use smol_str::SmolStr;

use nir_ir::{
    ArrayIndex, Body, Builder, DefId, Deref, DerefKind, GlslType, InstrId, InstrKind, IntrinsicOp,
    Src, VarId,
};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Step {
    Index(ArrayIndex),
    Wildcard,
    Member(SmolStr),
}

impl Step {
    pub(crate) fn of(body: &Body, deref: DefId) -> Option<Self> {
        match &body[deref].as_deref()?.kind {
            DerefKind::Array(_) => body.deref_index(deref).map(Self::Index),
            DerefKind::ArrayWildcard => Some(Self::Wildcard),
            DerefKind::Struct(name) => Some(Self::Member(name.clone())),
            _ => None,
        }
    }

    /// Whether it selects one part, and the same one whenever it runs.
    pub(crate) fn is_direct(&self) -> bool {
        matches!(self, Self::Index(ArrayIndex::Const(_)) | Self::Member(_))
    }
}

/// A variable, and the steps to a part of it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Path {
    pub var: VarId,
    pub steps: SmallVec<[Step; 2]>,
}

impl Path {
    /// `None` for a chain with a cast or pointer arithmetic.
    pub(crate) fn of(body: &Body, deref: DefId) -> Option<Self> {
        let chain = body.deref_path(deref);
        let DerefKind::Var(var) = body[chain[0]].as_deref()?.kind else { return None };
        let steps = chain[1..].iter().map(|&step| Step::of(body, step)).collect::<Option<_>>()?;
        Some(Self { var, steps })
    }

    /// The steps up to the first that is not direct.
    pub(crate) fn direct_steps(&self) -> &[Step] {
        &self.steps[..self.steps.iter().take_while(|step| step.is_direct()).count()]
    }

    /// Whether all of `other` is certain to lie in this.
    pub(crate) fn contains(&self, other: &Self) -> bool {
        let covers = |(own, other): (&Step, &Step)| own == other || *own == Step::Wildcard;
        self.var == other.var
            && self.steps.len() <= other.steps.len()
            && self.steps.iter().zip(&other.steps).all(covers)
    }
}

/// What an intrinsic does with the derefs that it is given.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Access {
    Load { from: DefId },
    Store { to: DefId, value: DefId },
    Copy { to: DefId, from: DefId },
}

impl Access {
    pub(crate) fn of(body: &Body, instr: InstrId) -> Option<Self> {
        Some(match (body[instr].intrinsic_op()?, body[instr].srcs()) {
            (IntrinsicOp::LoadDeref, [from]) => Self::Load { from: from.def },
            (IntrinsicOp::StoreDeref, [to, value]) => Self::Store { to: to.def, value: value.def },
            (IntrinsicOp::CopyDeref, [to, from]) => Self::Copy { to: to.def, from: from.def },
            _ => return None,
        })
    }

    pub(crate) fn read(self) -> Option<DefId> {
        match self {
            Self::Load { from } | Self::Copy { from, .. } => Some(from),
            Self::Store { .. } => None,
        }
    }

    pub(crate) fn written(self) -> Option<DefId> {
        match self {
            Self::Store { to, .. } | Self::Copy { to, .. } => Some(to),
            Self::Load { .. } => None,
        }
    }

    pub(crate) fn derefs(self) -> impl Iterator<Item = DefId> {
        self.written().into_iter().chain(self.read())
    }
}

/// Whether the instruction loads, interpolates or stores through source 0.
pub(crate) fn is_load_or_store(body: &Body, instr: InstrId) -> bool {
    use IntrinsicOp::*;
    matches!(
        body[instr].intrinsic_op(),
        Some(
            LoadDeref
                | StoreDeref
                | InterpDerefAtCentroid
                | InterpDerefAtSample
                | InterpDerefAtOffset
                | InterpDerefAtVertex
        )
    )
}

pub(crate) fn deref_type(body: &Body, deref: DefId) -> Option<&GlslType> {
    body[deref].as_deref().map(|deref| &deref.ty)
}

/// The number of elements that an array step chooses from; zero if the array is unsized.
pub(crate) fn indexed_length(body: &Body, step: DefId) -> Option<u32> {
    Some(deref_type(body, body.deref_parent(step)?)?.indexed()?.1)
}

/// Whether a constant index lies outside its array.
pub(crate) fn is_out_of_bounds(body: &Body, deref: DefId) -> bool {
    body.deref_path(deref).iter().any(|&step| match Step::of(body, step) {
        Some(Step::Index(ArrayIndex::Const(index))) => indexed_length(body, step)
            .is_some_and(|length| length > 0 && !(0..length.into()).contains(&index)),
        _ => false,
    })
}

/// Takes a step from `parent` to a part of type `ty`.
pub(crate) fn build_step(b: &mut Builder, parent: DefId, step: &Step, ty: GlslType) -> DefId {
    let (kind, index) = match step {
        Step::Index(ArrayIndex::Const(index)) => (DerefKind::Array(Some(*index)), None),
        Step::Index(ArrayIndex::Dynamic(index)) => (DerefKind::Array(None), Some(*index)),
        Step::Wildcard => (DerefKind::ArrayWildcard, None),
        Step::Member(name) => (DerefKind::Struct(name.clone()), None),
    };
    let modes = b.body[parent].as_deref().map(|outer| outer.modes.clone()).unwrap_or_default();
    let srcs = [parent].into_iter().chain(index).map(Src::from);
    let deref = InstrKind::Deref(Box::new(Deref::new(kind, modes, ty)));
    b.instr(deref, srcs, Some(b.body.shape(parent)))
}

/// Takes from `parent` the step that `leader` takes from its own parent.
pub(crate) fn follow(b: &mut Builder, parent: DefId, leader: DefId) -> DefId {
    if let Some((step, ty)) = Step::of(b.body, leader).zip(deref_type(b.body, leader).cloned()) {
        return build_step(b, parent, &step, ty);
    }
    let (kind, shape) = (b.body[leader].kind.clone(), b.body.shape(leader));
    let rest: SmallVec<[Src; 1]> = b.body[leader].srcs().iter().skip(1).copied().collect();
    b.instr(kind, [parent.into()].into_iter().chain(rest), Some(shape))
}

/// Builds the chain of `deref` again from the first step for which `replace` has another.
pub(crate) fn rebuild(
    b: &mut Builder,
    deref: DefId,
    mut replace: impl FnMut(&Body, DefId) -> Option<Step>,
) -> DefId {
    let chain = b.body.deref_path(deref);
    chain[1..].iter().fold(chain[0], |parent, &old| {
        match replace(b.body, old).zip(deref_type(b.body, old).cloned()) {
            Some((step, ty)) => build_step(b, parent, &step, ty),
            None if b.body.deref_parent(old) == Some(parent) => old,
            None => follow(b, parent, old),
        }
    })
}

/// Removes `deref` and its parents, as far as nothing uses them.
pub(crate) fn remove_if_unused(body: &mut Body, deref: DefId) {
    let mut next = Some(deref).filter(|&deref| body[deref].as_deref().is_some());
    while let Some(unused) = next.filter(|&deref| !body.is_used(deref)) {
        next = body.deref_parent(unused);
        body.remove(unused);
    }
}

/// Removes an instruction, and the derefs that only it used.
pub(crate) fn remove_access(body: &mut Body, instr: InstrId) {
    let srcs: SmallVec<[Src; 2]> = body[instr].srcs().into();
    body.remove(instr);
    for src in srcs {
        remove_if_unused(body, src.def);
    }
}

/// Makes the uses of a load read `value`, and removes the load.
pub(crate) fn replace_load(body: &mut Body, load: InstrId, value: DefId) {
    body.replace_uses(load, value);
    remove_access(body, load);
}
