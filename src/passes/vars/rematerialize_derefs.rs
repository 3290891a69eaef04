//! `nir_rematerialize_derefs_in_use_blocks`: puts each deref chain in the block that uses it.
//!
//! A chain from another block is built again before its first use here, and shared by later ones.
//! Derefs that are left without a use go. A phi's sources stay, since nothing can precede a phi.

use rustc_hash::FxHashMap;

use super::path;
use crate::{Action, Pass};
use nir_ir::{BlockId, Body, Builder, DefId, InstrId, Shader};

pub(super) const PASS: Pass = Pass {
    name: "nir_rematerialize_derefs_in_use_blocks",
    summary: "Repeats deref chains in each block that uses them.",
    params: &[],
    action: Action::Shader(|shader, _| Ok(rematerialize_derefs_in_use_blocks(shader))),
};

/// The copy that a block has of a deref.
type Copies = FxHashMap<(BlockId, DefId), DefId>;

fn rematerialize_derefs_in_use_blocks(shader: &mut Shader) -> bool {
    shader.transform(|body| {
        let mut copies = Copies::default();
        let progress = body.rewrite_instrs(|body, user| localize_srcs(body, user, &mut copies));
        copies.keys().for_each(|&(_, original)| path::remove_if_unused(body, original));
        progress
    })
}

fn localize_srcs(body: &mut Body, user: InstrId, copies: &mut Copies) -> bool {
    let Some(block) = body.block_of(user).filter(|_| !body[user].is_phi()) else { return false };
    let mut progress = false;
    for index in 0..body[user].srcs().len() {
        let src = body[user].src(index);
        if body[src].as_deref().is_some() && body.block_of(src) != Some(block) {
            let copy = copy_chain(&mut Builder::before(body, user), block, src, copies);
            body.set_src(user, index, copy);
            progress = true;
        }
    }
    progress
}

fn copy_chain(b: &mut Builder, block: BlockId, deref: DefId, copies: &mut Copies) -> DefId {
    let mut parent = None;
    for step in b.body.deref_path(deref) {
        b.origin = b.body[step].origin;
        parent = Some(*copies.entry((block, step)).or_insert_with(|| match parent {
            Some(parent) => path::follow(b, parent, step),
            None => {
                let root = b.body[step].clone();
                b.instr(root.kind.clone(), root.srcs().iter().copied(), Some(root.shape()))
            }
        }));
    }
    parent.unwrap_or(deref)
}
