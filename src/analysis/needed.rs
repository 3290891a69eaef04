//! The instructions that an effect depends on.

use cranelift_entity::EntitySet;
use rustc_hash::FxHashSet;

use nir_ir::{Body, Instr, InstrId, Patch};

/// Those with an effect, the conditions of `if`s, `also`, and all that these read.
pub fn needed_instrs(body: &Body, also: impl IntoIterator<Item = InstrId>) -> EntitySet<InstrId> {
    let effects = body.instrs().filter(|&instr| !body.can_eliminate(instr));
    let conditions = body.ifs().map(|id| body[id].condition());
    let mut pending: Vec<_> = effects.chain(conditions).chain(also).collect();
    let mut needed = EntitySet::with_capacity(body.instr_capacity());
    while let Some(instr) = pending.pop() {
        if needed.insert(instr) {
            pending.extend(body[instr].srcs().iter().map(|src| src.def));
        }
    }
    needed
}

/// The instructions of a body that are not [needed](needed_instrs), kept current through patches.
/// `is_kept` names those that count as needed anyway.
#[derive(Clone, Debug, Default)]
pub struct Unneeded(FxHashSet<InstrId>);

impl Unneeded {
    pub fn new(body: &Body, is_kept: impl Fn(&Instr) -> bool) -> Self {
        let needed = needed_instrs(body, body.instrs().filter(|&id| is_kept(&body[id])));
        Self(body.instrs().filter(|&id| !needed.contains(id)).collect())
    }

    /// In no particular order.
    pub fn iter(&self) -> impl Iterator<Item = InstrId> {
        self.0.iter().copied()
    }

    /// First what has gained a use becomes needed. Then each value that has lost one looks among its
    /// users for a way to an effect.
    pub fn renew(&mut self, body: &Body, patch: &Patch, is_kept: impl Fn(&Instr) -> bool) {
        let is_root = |instr: &Instr| !instr.can_eliminate() || is_kept(instr);
        let sources = |instr: &Instr| instr.srcs().iter().map(|src| src.def).collect::<Vec<_>>();
        self.0.extend(patch.new.iter().filter(|id| !patch.old.contains_key(id)));
        let mut revived = patch.new.clone();
        revived.retain(|&id| is_root(&body[id]) || !self.0.contains(&id));
        while let Some(id) = revived.pop() {
            self.0.remove(&id);
            revived.extend(sources(&body[id]).into_iter().filter(|def| self.0.remove(def)));
        }

        let mut suspects = Vec::new();
        for (&id, old) in &patch.old {
            let still_read = sources(&body[id]);
            suspects.extend(sources(old).into_iter().filter(|def| !still_read.contains(def)));
            suspects.extend((is_root(old) && !is_root(&body[id])).then_some(id));
            if body.block_of(id).is_none() {
                self.0.remove(&id);
            }
        }
        let mut budget = body.instr_capacity();
        while let Some(id) = suspects.pop() {
            if body.block_of(id).is_none() || self.0.contains(&id) {
                continue;
            }
            let (seen, is_needed) = self.search_users(body, id, is_root);
            // Many searches may take the same long way.
            let Some(rest) = budget.checked_sub(seen.len()) else {
                return *self = Self::new(body, &is_kept);
            };
            budget = rest;
            if !is_needed {
                suspects.extend(seen.iter().flat_map(|&id| sources(&body[id])));
                self.0.extend(seen);
            }
        }
    }

    /// The needed users of `start` at any remove, as far as the first that is a root or a condition,
    /// and whether there is one.
    fn search_users(
        &self,
        body: &Body,
        start: InstrId,
        is_root: impl Fn(&Instr) -> bool,
    ) -> (FxHashSet<InstrId>, bool) {
        let (mut seen, mut pending) = (FxHashSet::from_iter([start]), vec![start]);
        while let Some(id) = pending.pop() {
            if is_root(&body[id]) || body.uses(id).iter().any(|at| at.instr().is_none()) {
                return (seen, true);
            }
            let users = body.uses(id).iter().filter_map(|at| at.instr());
            pending.extend(users.filter(|user| !self.0.contains(user) && seen.insert(*user)));
        }
        (seen, false)
    }
}
