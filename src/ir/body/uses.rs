//! Use lists, and every change to a source, since each must keep them current.

use super::{BlockId, Body, IfId};
use crate::{DefId, InstrId, InstrKind, Src, TexSrcKind};

/// What reads a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum User {
    Instr(InstrId),
    If(IfId),
}

/// One source of a user.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Use {
    pub user: User,
    index: u32,
}

impl Use {
    pub fn of_instr(instr: InstrId, src_index: usize) -> Self {
        Self { user: User::Instr(instr), index: src_index as u32 }
    }

    pub fn of_if(id: IfId) -> Self {
        Self { user: User::If(id), index: 0 }
    }

    /// `None` for the condition of an `if`.
    pub fn instr(self) -> Option<InstrId> {
        if let User::Instr(instr) = self.user { Some(instr) } else { None }
    }

    pub fn src_index(self) -> usize {
        self.index as usize
    }
}

impl Body {
    /// In no particular order.
    pub fn uses(&self, def: DefId) -> &[Use] {
        &self.uses[def]
    }

    /// The use of a value that has exactly one.
    pub fn sole_use(&self, def: DefId) -> Option<Use> {
        if let [only] = self.uses(def) { Some(*only) } else { None }
    }

    pub fn is_used(&self, def: DefId) -> bool {
        !self.uses[def].is_empty()
    }

    pub fn used_src(&self, at: Use) -> Src {
        match at.user {
            User::Instr(instr) => self[instr].srcs[at.src_index()],
            User::If(id) => self[id].condition,
        }
    }

    /// The block in which the value must be available: for a phi the predecessor, and for an `if`
    /// the block before it.
    pub fn use_block(&self, at: Use) -> Option<BlockId> {
        match at.user {
            User::Instr(instr) => match &self[instr].kind {
                InstrKind::Phi(preds) => preds.get(at.src_index()).copied(),
                _ => self.block_of(instr),
            },
            User::If(id) => Some(self[id].before),
        }
    }

    /// Puts a value's uses in the order of the text, as reading leaves them.
    pub fn sort_uses(&mut self, def: DefId) {
        let mut uses = std::mem::take(&mut self.uses[def]);
        uses.sort_by_key(|at| match at.user {
            User::Instr(instr) => (self[instr].origin, at.index),
            User::If(id) => (self[id].origin, at.index),
        });
        uses.into_iter().for_each(|at| self.record(at));
    }

    /// Makes one use read `def`, with the same swizzle.
    pub fn rewrite_use(&mut self, at: Use, def: DefId) {
        self.forget(at);
        self.src_mut(at).def = def;
        self.record(at);
    }

    /// Makes every use of `old` read `new`.
    pub fn replace_uses(&mut self, old: DefId, new: DefId) {
        for at in std::mem::take(&mut self.uses[old]) {
            self.src_mut(at).def = new;
            self.record(at);
        }
    }

    /// Makes every use of `old` read `new`, and removes `old`.
    pub fn replace(&mut self, old: DefId, new: DefId) {
        self.replace_uses(old, new);
        self.remove(old);
    }

    /// Replaces one source, and keeps the use lists current.
    pub fn set_src(&mut self, instr: InstrId, index: usize, src: impl Into<Src>) {
        let at = Use::of_instr(instr, index);
        self.forget(at);
        *self.src_mut(at) = src.into();
        self.record(at);
    }

    pub fn set_srcs(&mut self, instr: InstrId, srcs: impl IntoIterator<Item = Src>) {
        for index in 0..self[instr].srcs.len() {
            self.forget(Use::of_instr(instr, index));
        }
        self[instr].srcs = srcs.into_iter().collect();
        self.record_uses(instr);
    }

    pub fn add_phi_src(&mut self, phi: InstrId, pred: BlockId, def: DefId) {
        if let InstrKind::Phi(preds) = &mut self[phi].kind {
            preds.push(pred);
            self.push_src(phi, def);
        }
    }

    /// Drops the source for `pred` from every phi of `block`.
    pub fn remove_phi_pred(&mut self, block: BlockId, pred: BlockId) {
        for phi in self.phis(block).collect::<Vec<_>>() {
            let InstrKind::Phi(preds) = &mut self[phi].kind else { continue };
            if let Some(index) = preds.iter().position(|&own| own == pred) {
                preds.remove(index);
                self.remove_src(phi, index);
            }
        }
    }

    /// Makes the phis of `block` name `new` where they named `old`.
    pub fn rename_phi_pred(&mut self, block: BlockId, old: BlockId, new: BlockId) {
        let mut next = self[block].first_instr();
        while let Some(phi) = next {
            let InstrKind::Phi(preds) = &mut self[phi].kind else { break };
            preds.iter_mut().filter(|pred| **pred == old).for_each(|pred| *pred = new);
            next = self.next_instr(phi);
        }
    }

    pub fn add_tex_src(&mut self, instr: InstrId, kind: TexSrcKind, def: DefId) {
        if let Some(tex) = self[instr].as_tex_mut() {
            tex.src_kinds.push(kind);
            self.push_src(instr, def);
        }
    }

    /// Removes a texture instruction's source in this role, and returns it.
    pub fn take_tex_src(&mut self, instr: InstrId, kind: TexSrcKind) -> Option<DefId> {
        let tex = self[instr].as_tex_mut()?;
        let index = tex.src_index(&kind)?;
        tex.src_kinds.remove(index);
        Some(self.remove_src(instr, index))
    }

    fn push_src(&mut self, instr: InstrId, def: DefId) {
        self[instr].srcs.push(def.into());
        self.record(Use::of_instr(instr, self[instr].srcs.len() - 1));
    }

    fn remove_src(&mut self, instr: InstrId, index: usize) -> DefId {
        let mut srcs = self[instr].srcs.clone();
        let removed = srcs.remove(index);
        self.set_srcs(instr, srcs);
        removed.def
    }

    fn src_mut(&mut self, at: Use) -> &mut Src {
        match at.user {
            User::Instr(instr) => &mut self[instr].srcs[at.src_index()],
            User::If(id) => &mut self[id].condition,
        }
    }

    pub(super) fn record_uses(&mut self, instr: InstrId) {
        for index in 0..self[instr].srcs.len() {
            self.record(Use::of_instr(instr, index));
        }
    }

    pub(super) fn record(&mut self, at: Use) {
        let def = self.used_src(at).def;
        self.src_mut(at).use_slot = self.uses[def].len() as u32;
        self.uses[def].push(at);
    }

    pub(super) fn forget(&mut self, at: Use) {
        let Src { def, use_slot, .. } = self.used_src(at);
        self.uses[def].swap_remove(use_slot as usize);
        if let Some(&moved) = self.uses[def].get(use_slot as usize) {
            self.src_mut(moved).use_slot = use_slot;
        }
    }
}
