//! `nir_lower_var_copies`: turns each `copy_deref` into loads and stores.
//!
//! The first wildcards of the two sides are replaced by each index in turn, then the next, and so
//! on. What is left is split into elements, columns and members until only vectors remain.
//!
//! Where a dump does not list the members of structs, those that its derefs name stand in for them.
//! No other member can be observed unless a struct is copied out of the temporaries; then structs
//! are not split.

use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use super::path::{self, Access, Step, deref_type};
use super::{escape, too_many_elements};
use crate::{Action, Outcome, Pass, edit};
use nir_ir::limits::EXPANDED_ELEMENTS;
use nir_ir::{
    ArrayIndex, Body, Builder, ComponentMask, DefId, Element, GlslType, IndexKey, InstrId,
    Intrinsic, IntrinsicOp, Problem, Shader,
};

pub(super) const PASS: Pass = Pass {
    name: "nir_lower_var_copies",
    summary: "Turns copies of variables into loads and stores of their vectors.",
    params: &[],
    action: Action::Shader(|shader, _| lower_var_copies(shader)),
};

pub fn lower_var_copies(shader: &mut Shader) -> Outcome {
    let mut splitter = CopySplitter::new(shader);
    let mut problems = Vec::new();
    let progress = edit::rewrite_instrs(shader, |body, instr| {
        splitter.split(body, instr).map_err(|problem| problems.push(problem)).unwrap_or(false)
    });
    if problems.is_empty() { Ok(progress) } else { Err(problems) }
}

type Members = Vec<(SmolStr, GlslType)>;

pub(super) struct CopySplitter {
    declared: FxHashMap<GlslType, Members>,
    /// By struct type. `None` if members that no deref names could be observed.
    members: Option<FxHashMap<GlslType, Members>>,
    budget: u64,
}

impl CopySplitter {
    pub(super) fn new(shader: &Shader) -> Self {
        let declared =
            shader.structs.iter().map(|own| (GlslType::from_name(&own.name), own.members.clone()));
        let members = named_members(shader);
        Self { declared: declared.collect(), members, budget: EXPANDED_ELEMENTS }
    }

    /// Lowers `instr` if it is a copy. A refused copy is left as it was.
    pub(super) fn split(&mut self, body: &mut Body, instr: InstrId) -> Result<bool, Problem> {
        let Some(Access::Copy { to, from }) = Access::of(body, instr) else { return Ok(false) };
        self.pay_for(body, instr, to)?;
        let mut b = Builder::before(body, instr);
        let mut pending = vec![(to, from)];
        let mut done = Vec::new();
        while let Some((to, from)) = pending.pop() {
            match self.parts(&mut b, to, from) {
                Some(parts) => pending.extend(parts.into_iter().rev()),
                None => copy_vector(&mut b, instr, to, from),
            }
            done.extend([to, from]);
        }
        body.remove(instr);
        done.into_iter().for_each(|deref| path::remove_if_unused(body, deref));
        Ok(true)
    }

    /// Takes every part that the copy is split into from the budget.
    fn pay_for(&mut self, body: &Body, copy: InstrId, to: DefId) -> Result<(), Problem> {
        let unknown = |ty: &dyn std::fmt::Display| {
            let message =
                format!("this copy cannot be split: the dump does not give the parts of {ty}");
            Problem::error("unknown-layout", body[copy].origin, message)
        };
        let copies = wildcards(body, to)
            .map(|step| path::indexed_length(body, step).unwrap_or(0))
            .fold(1u64, |total, length| total.saturating_mul(length.into()));
        let ty = deref_type(body, to).ok_or_else(|| unknown(&"its destination"))?;
        let mut pending = vec![(ty.clone(), copies)];
        while let Some((ty, count)) = pending.pop() {
            self.budget =
                self.budget.checked_sub(count).ok_or_else(|| too_many_elements(body, copy))?;
            match ty.indexed() {
                _ if count == 0 => return Err(unknown(&"an unsized array")),
                _ if ty.shape().is_some() => {}
                Some((element, length)) => {
                    pending.push((element, count.saturating_mul(length.into())))
                }
                None => {
                    let members = self.members_of(&ty).ok_or_else(|| unknown(&ty))?;
                    pending.extend(members.iter().map(|(_, ty)| (ty.clone(), count)));
                }
            }
        }
        Ok(())
    }

    fn members_of(&self, ty: &GlslType) -> Option<&[(SmolStr, GlslType)]> {
        if let Some(declared) = self.declared.get(ty) {
            return Some(declared);
        }
        let members = self.members.as_ref().filter(|_| ty.element == Element::Opaque)?;
        Some(members.get(ty).map_or(&[], Vec::as_slice))
    }

    /// The copies that one copy consists of; `None` for that of a vector.
    fn parts(&self, b: &mut Builder, to: DefId, from: DefId) -> Option<Vec<(DefId, DefId)>> {
        let element = |index: u32| Step::Index(ArrayIndex::Const(index.into()));
        let first_wildcards = wildcards(b.body, to).next().zip(wildcards(b.body, from).next());
        if let Some((to_wildcard, from_wildcard)) = first_wildcards {
            let length = path::indexed_length(b.body, to_wildcard)?;
            let mut fill = |deref, wildcard, index| {
                path::rebuild(b, deref, |_, step| (step == wildcard).then(|| element(index)))
            };
            let parts = |index| (fill(to, to_wildcard, index), fill(from, from_wildcard, index));
            return Some((0..length).map(parts).collect());
        }
        let ty = deref_type(b.body, to).filter(|ty| ty.shape().is_none())?;
        let steps: Vec<(Step, GlslType)> = match ty.indexed() {
            Some((ty, length)) => (0..length).map(|index| (element(index), ty.clone())).collect(),
            None => {
                let members = self.members_of(ty)?.iter().cloned();
                members.map(|(name, ty)| (Step::Member(name), ty)).collect()
            }
        };
        let parts = steps.into_iter().map(|(step, ty)| {
            (path::build_step(b, to, &step, ty.clone()), path::build_step(b, from, &step, ty))
        });
        Some(parts.collect())
    }
}

fn wildcards(body: &Body, deref: DefId) -> impl Iterator<Item = DefId> {
    body.deref_path(deref).into_iter().filter(|&step| Step::of(body, step) == Some(Step::Wildcard))
}

fn copy_vector(b: &mut Builder, copy: InstrId, to: DefId, from: DefId) {
    let with_access = |op, key| {
        let access = b.body[copy].as_intrinsic().map(|copy| copy.access_of(key));
        Intrinsic::new(op).with(IndexKey::Access, access.unwrap_or_default())
    };
    let load = with_access(IntrinsicOp::LoadDeref, IndexKey::SrcAccess);
    let store = with_access(IntrinsicOp::StoreDeref, IndexKey::DstAccess);
    let shape = deref_type(b.body, to).and_then(GlslType::shape).unwrap_or_default();
    let value = b.load(load, [from], shape);
    b.effect(
        store.with(IndexKey::WriteMask, ComponentMask::first(shape.num_components)),
        [to, value],
    );
}

fn named_members(shader: &Shader) -> Option<FxHashMap<GlslType, Members>> {
    if shader.provenance.is_excerpt {
        return None;
    }
    let mut members: FxHashMap<GlslType, Members> = FxHashMap::default();
    let mut seen = rustc_hash::FxHashSet::default();
    for body in shader.bodies() {
        let is_struct = |ty: &GlslType| ty.element == Element::Opaque;
        if escape::escaping_variables(body).iter().any(|&var| is_struct(&shader.variables[var].ty))
        {
            return None;
        }
        for instr in body.instrs() {
            if let Some(Access::Copy { to, .. }) = Access::of(body, instr) {
                let to = body[to].as_deref()?;
                if is_struct(&to.ty) && !to.modes.iter().all(|mode| mode.is_temp()) {
                    return None;
                }
            } else if let Some(Step::Member(name)) = Step::of(body, instr) {
                let outer = deref_type(body, body.deref_parent(instr)?)?;
                if seen.insert((outer, name.clone())) {
                    let ty = deref_type(body, instr)?.clone();
                    members.entry(outer.clone()).or_default().push((name, ty));
                }
            }
        }
    }
    Some(members)
}
