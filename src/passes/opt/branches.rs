//! Steps that the control-flow optimisations share.

use nir_ir::{BlockId, Body, CfList, DefId, IfId, InstrId};

/// Whether a branch is one empty block.
pub(super) fn is_empty(body: &Body, list: CfList) -> bool {
    list.first == list.last && body[list.first].is_empty()
}

/// The value that `phi` takes from `pred`.
pub(super) fn phi_src(body: &Body, phi: InstrId, pred: BlockId) -> Option<DefId> {
    body[phi].phi_srcs().find(|&(own, _)| own == pred).map(|(_, def)| def)
}

/// Replaces each phi of `block` by its value from `pred`, the only block that will lead there.
pub(super) fn resolve_phis(body: &mut Body, block: BlockId, pred: BlockId) {
    for phi in body.phis(block).collect::<Vec<_>>() {
        if let Some(def) = phi_src(body, phi, pred) {
            body.replace(phi, def);
        }
    }
}

/// Deletes an `if` that has no phis after it.
pub(super) fn remove_if(body: &mut Body, id: IfId) {
    body.delete_between(body[id].before(), body[id].after());
}
