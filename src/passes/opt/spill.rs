//! Leaving SSA form while control flow is rearranged.
//!
//! A pass spills the phis whose edges it will change, and the values of the blocks that it will move
//! or copy, to registers. Blocks then need no care for dominance, and one rebuild of SSA at the end
//! gives the phis that the new shape calls for.

use rustc_hash::FxHashMap;

use super::branches::{before_use, ends, is_bare};
use crate::vars::PhiBuilder;
use nir_ir::{BlockId, Body, Builder, CfNode, DefId, RegDecl};

/// The registers that stand in for SSA values.
#[derive(Default)]
pub(super) struct Spills {
    regs: Vec<DefId>,
}

impl Spills {
    fn declare(&mut self, body: &mut Body, value: DefId) -> DefId {
        let decl = RegDecl::new(body.shape(value));
        let reg = Builder::before(body, value).decl_reg(decl);
        self.regs.push(reg);
        reg
    }

    /// Replaces each phi of `block` by a load, and a store on each edge.
    pub(super) fn spill_phis(&mut self, body: &mut Body, block: BlockId) {
        for phi in body.phis(block).collect::<Vec<_>>() {
            let (reg, origin) = (self.declare(body, phi), body[phi].origin);
            for (pred, value) in body[phi].phi_srcs().collect::<Vec<_>>() {
                for end in store_blocks(body, pred) {
                    Builder::new(body, body.before_jump(end), origin).store_reg(reg, value);
                }
            }
            let load = Builder::after(body, phi).load_reg(reg);
            body[load].def = body[phi].def;
            body.replace(phi, load);
        }
    }

    /// Leaves no value of `block` a use in another block. A deref is repeated there instead, since
    /// no phi can merge it.
    pub(super) fn spill_values(&mut self, body: &mut Body, block: BlockId) {
        for def in body.instrs_in_reverse(block).collect::<Vec<_>>() {
            let mut uses = body.uses(def).to_vec();
            uses.retain(|&at| body.use_block(at) != Some(block));
            let reg = (!uses.is_empty() && body[def].as_deref().is_none()).then(|| {
                let reg = self.declare(body, def);
                Builder::after(body, def).store_reg(reg, def);
                reg
            });
            for at in uses {
                let cursor = before_use(body, at);
                let value = match reg {
                    Some(reg) => Builder::new(body, cursor, body[def].origin).load_reg(reg),
                    None => body.clone_instr(def, cursor),
                };
                body.rewrite_use(at, value);
            }
        }
    }

    /// The same for one branch of an `if`. The values are undefined after the `other` branch.
    pub(super) fn spill_branch_values(&mut self, body: &mut Body, block: BlockId, other: BlockId) {
        let earlier = self.regs.len();
        self.spill_values(body, block);
        for &reg in &self.regs[earlier..] {
            let Some(decl) = body.reg_decl(reg) else { continue };
            let mut builder = Builder::new(body, body.before_jump(other), body[reg].origin);
            let undef = builder.undef(decl.shape);
            builder.store_reg(reg, undef);
        }
    }

    pub(super) fn rebuild_ssa(self, body: &mut Body) {
        if self.regs.is_empty() {
            return;
        }
        let mut phis = PhiBuilder::new(body);
        let declare = |&reg: &DefId| {
            let users = body.uses(reg).iter().filter_map(|at| at.instr());
            let stores = users.filter(|&user| body.reg_store(user).is_some());
            let blocks = stores.filter_map(|store| body.block_of(store)).collect();
            Some((reg, phis.add_value(body.reg_decl(reg)?.shape, body[reg].origin, blocks)))
        };
        let values: FxHashMap<_, _> = self.regs.iter().filter_map(declare).collect();
        for block in phis.blocks_in_order() {
            for instr in body.instrs_in(block).collect::<Vec<_>>() {
                let Some(access) = body.reg_access(instr) else { continue };
                let Some(&value) = values.get(&access.reg) else { continue };
                match access.value {
                    Some(stored) => phis.set(value, block, stored),
                    None => {
                        let current = phis.get(body, value, block);
                        inherit_name(body, current, instr);
                        body.replace_uses(instr, current);
                    }
                }
                body.remove(instr);
            }
        }
        phis.finish(body);
        self.regs.into_iter().for_each(|reg| body.remove(reg));
    }
}

/// Where to store for the edge from `pred`. A bare block after an `if` stays bare, so that a jump in
/// one of the branches can be dropped for its own.
fn store_blocks(body: &Body, pred: BlockId) -> Vec<BlockId> {
    let (mut blocks, mut pending) = (Vec::new(), vec![pred]);
    while let Some(block) = pending.pop() {
        match body[block].previous() {
            Some(CfNode::If(id)) if is_bare(body, block) => {
                pending.extend(ends(body, id).into_iter().filter(|&end| body.jump(end).is_none()));
            }
            _ => blocks.push(block),
        }
    }
    blocks
}

/// A phi that is rebuilt where it stood keeps its number, so that its uses read as they did.
fn inherit_name(body: &mut Body, value: DefId, load: DefId) {
    let number = |def: DefId| body[def].def.map(|def| def.number);
    let is_new_phi = value > load && body[value].is_phi();
    if is_new_phi && body.block_of(value) == body.block_of(load) && number(load) < number(value) {
        body[value].def = body[load].def;
    }
}
