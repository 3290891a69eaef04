//! Moving a loop's first test to its end.
//!
//! `loop { A; if c { B; break }; C }` becomes `A; if c { B } else { loop { C; A; if c { B; break } } }`.
//! That is only done if the outer `if` will fold away, or from 26.1 on if a phi will.

use rustc_hash::FxHashSet;

use super::Editor;
use super::terminators::branches;
use crate::opt::branches::{
    back_edge, following_if, has_work, is_empty, phi_src, remove_jump, resolve_phis,
};
use crate::opt::is_per_component;
use nir_ir::{Body, CfNode, CloneMap, Cursor, DefId, IfId, Jump, LoopId, Release};

impl Editor<'_> {
    pub(super) fn rotate(&mut self, id: LoopId) -> Option<()> {
        let test = first_test(self.body, id).filter(|&test| self.is_worth_rotating(id, test))?;
        let Self { body, spills, .. } = self;
        let (header, rest, leaving) =
            (body[id].header(), body[test].after(), body[test].then_list());
        resolve_phis(body, rest, body[test].else_list().last);
        spills.spill_phis(body, header);
        spills.spill_phis(body, body[id].after());
        for block in body.blocks_in(leaving).chain([header]).collect::<Vec<_>>() {
            spills.spill_values(body, block);
        }

        let top = body.extract(Cursor::BlockStart(header), Cursor::BlockStart(rest));
        let copy = body.clone_list(top, &mut CloneMap::default());
        body.reinsert(copy, Cursor::BlockEnd(body[id].list().last));
        remove_jump(body, leaving.last);
        body.reinsert(top, Cursor::BlockEnd(body[id].before()));
        let (before, after) = (body[id].before(), body[id].after());
        let whole = body.extract(Cursor::BlockEnd(before), Cursor::BlockStart(after));
        body.reinsert(whole, Cursor::BlockEnd(body[test].else_list().last));
        Some(())
    }

    fn is_worth_rotating(&self, id: LoopId, test: IfId) -> bool {
        let body = &*self.body;
        let last = body[id].list().last;
        let is_known = || is_constant_on_entry(body, id, body[test].condition());
        if self.release >= Release(26, 1) {
            if body[id].hint.as_deref() == Some("unroll") {
                return is_known();
            }
            let ends_in_test = matches!(
                body[last].previous(),
                Some(CfNode::If(own)) if branches(body, own).is_some() && !has_work(body, last)
            );
            let mut carried =
                body.phis(body[id].header()).filter_map(|phi| phi_src(body, phi, last));
            if ends_in_test || carried.any(|def| body[def].as_const().is_some()) {
                return !ends_in_test;
            }
        }
        has_work(body, body[test].after()) && is_known()
    }
}

/// The `if` after the header, if its only jump is a `break` that ends the then branch, its else
/// branch is empty, and the loop repeats only from its end.
fn first_test(body: &Body, id: LoopId) -> Option<IfId> {
    let (test, last) = (following_if(body, body[id].header())?, body[id].list().last);
    let leaving = body[test].then_list();
    let fits = back_edge(body, id) == Some(last)
        && body.jump(last).is_none()
        && body.jump(leaving.last) == Some(Jump::Break)
        && is_empty(body, body[test].else_list())
        && body.blocks_in(leaving).all(|block| block == leaving.last || body.jump(block).is_none());
    fits.then_some(test)
}

fn is_constant_on_entry(body: &Body, id: LoopId, value: DefId) -> bool {
    let (mut seen, mut pending) = (FxHashSet::default(), vec![value]);
    while let Some(def) = pending.pop() {
        if body[def].as_const().is_some() || !seen.insert(def) {
            continue;
        }
        if body[def].alu_op().is_some_and(|op| op.is_vec() || is_per_component(op)) {
            pending.extend(body[def].srcs().iter().map(|src| src.def));
            continue;
        }
        let is_in_header = body.block_of(def) == Some(body[id].header());
        match phi_src(body, def, body[id].before()).filter(|_| is_in_header) {
            Some(first) => pending.push(first),
            None => return false,
        }
    }
    true
}
