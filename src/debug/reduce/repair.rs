//! Makes a body valid again after instructions or edges went: whatever is missing becomes zero.

use itertools::Itertools;
use nir_analysis::Dominance;
use nir_ir::{Body, Builder, Cfg, Constant, Cursor, DefId, InstrKind, Mark, Scalar, Shape, Use};
use rustc_hash::FxHashMap;

/// The constants of a body, one for each value.
pub(super) struct Constants(FxHashMap<Constant, DefId>);

impl Constants {
    pub(super) fn of(body: &Body) -> Self {
        Self(body.instrs().filter_map(|id| Some((body[id].as_const()?.clone(), id))).collect())
    }

    pub(super) fn zero(&mut self, body: &mut Body, shape: Shape) -> DefId {
        self.splat(body, Scalar::from_uint(0, shape.bit_size), shape.num_components)
    }

    /// It is at the top of the body, where it dominates any use.
    pub(super) fn splat(&mut self, body: &mut Body, value: Scalar, count: u8) -> DefId {
        let (values, top) =
            (Constant::from_elem(value, count.into()), Cursor::BlockStart(body.start_block()));
        if let Some(&known) = self.0.get(&values).filter(|&&known| {
            body.block_of(known).is_some() && body[known].as_const() == Some(&values)
        }) {
            body.move_to(known, top);
            return known;
        }
        let made = Builder::new(body, top, Default::default()).constant(values.iter().copied());
        self.0.insert(values, made);
        made
    }
}

/// Whether it names a variable or a register, for which no constant can stand.
pub(super) fn is_storage(body: &Body, def: DefId) -> bool {
    body[def].as_deref().is_some() || body.reg_decl(def).is_some()
}

pub(super) fn repair(body: &mut Body, constants: &mut Constants) {
    let cfg = Cfg::new(body);
    match_phis_to_edges(body, &cfg, constants);
    let dominance = Dominance::new(&cfg);
    let is_missing =
        |body: &Body, at: Use| match (body.block_of(body.used_src(at).def), body.use_block(at)) {
            (Some(defining), Some(using)) => {
                dominance.subtree(using).is_some() && !dominance.dominates(defining, using)
            }
            (defining, _) => defining.is_none(),
        };
    // An access goes with its storage, and that is defined before it.
    for id in body.instrs().collect_vec() {
        let mut srcs =
            (0..body[id].srcs().len()).map(|index| (body[id].src(index), Use::of_instr(id, index)));
        if srcs.any(|(def, at)| is_missing(body, at) && is_storage(body, def)) {
            body.remove(id);
        }
    }
    let of_instrs = body
        .instrs()
        .flat_map(|id| (0..body[id].srcs().len()).map(move |index| Use::of_instr(id, index)));
    let missing = of_instrs.chain(body.ifs().map(Use::of_if)).filter(|&at| is_missing(body, at));
    for at in missing.collect_vec() {
        let zero = constants.zero(body, body.shape(body.used_src(at).def));
        body.rewrite_use(at, zero);
    }
    mark_new_values(body);
}

fn match_phis_to_edges(body: &mut Body, cfg: &Cfg, constants: &mut Constants) {
    for &block in cfg.blocks() {
        let preds = cfg.preds(block);
        for phi in body.phis(block).collect_vec() {
            let known: FxHashMap<_, _> = body[phi].phi_srcs().collect();
            if preds.is_empty() {
                body.remove(phi);
            } else if known.len() != preds.len()
                || !preds.iter().all(|pred| known.contains_key(pred))
            {
                let mut zero = || constants.zero(body, body.shape(phi));
                let src = |pred| known.get(pred).copied().unwrap_or_else(&mut zero).into();
                let srcs = preds.iter().map(src).collect_vec();
                body[phi].kind = InstrKind::Phi(preds.into());
                body.set_srcs(phi, srcs);
            }
        }
    }
}

/// Mesa marks all values or none, and the new ones are constants and uniform inputs.
fn mark_new_values(body: &mut Body) {
    if body.instrs().any(|id| body[id].def.is_some_and(|def| def.mark.is_some())) {
        for id in body.instrs().collect_vec() {
            body[id].def.iter_mut().for_each(|def| _ = def.mark.get_or_insert(Mark::Uniform));
        }
    }
}
