//! Turning small `if`s into selects.
//!
//! Inner `if`s come first. One whose branches are single blocks that are safe to run either way, and
//! cheap enough, has both moved in front of it, and each phi after it becomes a `bcsel`.

use super::branches::{phi_src, remove_if};
use super::conditional_discard::{conditional_form, guard};
use super::effects::{can_reorder, is_derivative};
use crate::ir::{
    AluOp, ArrayIndex, Body, Builder, Cursor, DefId, IfId, InstrId, InstrKind, Intrinsic,
    IntrinsicOp, Shader, Src, Swizzle, VarMode,
};
use crate::passes::{Action, Param, ParamKind, Pass};

pub(super) const PASS: Pass = Pass {
    name: "nir_opt_peephole_select",
    summary: "Replaces a small if by both of its branches and a bcsel for each phi.",
    params: &[
        Param {
            name: "limit",
            summary: "The most ALU instructions in both branches, moves apart. 0 allows only moves into the phis, and 0xffffffff all that has no effect.",
            kind: ParamKind::Number(u32::MAX as u64),
            default: "8",
        },
        Param {
            name: "indirect_load_ok",
            summary: "Allow loads of inputs and uniforms at an index that is no constant.",
            kind: ParamKind::Flag,
            default: "true",
        },
        Param {
            name: "expensive_alu_ok",
            summary: "Allow divisions and transcendental functions.",
            kind: ParamKind::Flag,
            default: "true",
        },
    ],
    action: Action::Shader(|shader, context| {
        let options = SelectOptions {
            limit: context.number("limit") as u32,
            indirect_load_ok: context.flag("indirect_load_ok"),
            expensive_alu_ok: context.flag("expensive_alu_ok"),
        };
        Ok(peephole_select(shader, options))
    }),
};

/// The parameters of [`PASS`].
#[derive(Clone, Copy, Debug)]
pub(crate) struct SelectOptions {
    pub limit: u32,
    pub indirect_load_ok: bool,
    pub expensive_alu_ok: bool,
}

pub(crate) fn peephole_select(shader: &mut Shader, options: SelectOptions) -> bool {
    shader.transform(|body| {
        let mut progress = false;
        for id in body.ifs().collect::<Vec<_>>() {
            if should_flatten(body, id, options) {
                flatten(body, id);
                progress = true;
            }
        }
        progress
    })
}

fn should_flatten(body: &Body, id: IfId, mut options: SelectOptions) -> bool {
    let lists = [body[id].then_list(), body[id].else_list()];
    if lists.iter().any(|list| list.first != list.last) || body.jump(body[id].before()).is_some() {
        return false;
    }
    let mut budget = options.limit;
    match body[id].hint.as_deref() {
        Some("don't flatten") if options.limit != u32::MAX => return false,
        Some("flatten") => {
            (options.indirect_load_ok, options.expensive_alu_ok) = (true, true);
            (options.limit, budget) = (options.limit.max(1), u32::MAX);
        }
        _ => {}
    }
    let mut instrs = lists.iter().flat_map(|list| body.instrs_in(list.first));
    instrs.try_fold(budget, |left, instr| left.checked_sub(cost(body, instr, options)?)).is_some()
}

/// What running `instr` needlessly counts against the limit; `None` if it must not be.
fn cost(body: &Body, instr: InstrId, options: SelectOptions) -> Option<u32> {
    if options.limit == u32::MAX {
        let is_discard = conditional_form(body, instr).is_some();
        return (can_reorder(body, instr) || is_derivative(body, instr) || is_discard).then_some(0);
    }
    match &body[instr].kind {
        InstrKind::Const(_) | InstrKind::Undef | InstrKind::Deref(_) => Some(0),
        InstrKind::Alu(alu) => alu_cost(body, instr, alu.op, options),
        InstrKind::Intrinsic(load) => is_safe_load(body, instr, load, options).then_some(0),
        _ => None,
    }
}

fn alu_cost(body: &Body, instr: InstrId, op: AluOp, options: SelectOptions) -> Option<u32> {
    use AluOp::*;
    let is_move = op.is_vec() || matches!(op, Mov | Fneg | Ineg | Fabs | Iabs);
    if options.limit == 0 {
        let is_phi = |user: InstrId| body[user].is_phi();
        let only_feeds_phis = body.uses(instr).iter().all(|at| at.instr().is_some_and(is_phi));
        return (is_move && only_feeds_phis).then_some(0);
    }
    let is_expensive = matches!(
        op,
        Fcos | Fdiv | Fexp2 | Flog2 | Fmod | Fpow | Frcp | Frem | Frsq | Fsin | Idiv | Irem | Udiv
    );
    (options.expensive_alu_ok || !is_expensive).then_some(u32::from(!is_move && op != Fsat))
}

fn is_safe_load(body: &Body, instr: InstrId, load: &Intrinsic, options: SelectOptions) -> bool {
    use IntrinsicOp::*;
    let is_direct = |def: DefId| options.indirect_load_ok || body[def].as_const().is_some();
    match load.op {
        LoadDeref => {
            let deref = body[instr].src(0);
            let is_dynamic =
                |&step: &DefId| matches!(body.deref_index(step), Some(ArrayIndex::Dynamic(_)));
            let modes = body[deref].as_deref().map(|deref| &deref.modes[..]);
            matches!(modes, Some([VarMode::ShaderIn | VarMode::Uniform]))
                && (options.indirect_load_ok || !body.deref_path(deref).iter().any(is_dynamic))
        }
        LoadUbo | LoadUboVec4 => {
            load.has("access", "speculatable") && is_direct(body[instr].src(1))
        }
        LoadUniform => options.limit != 0 && is_direct(body[instr].src(0)),
        _ => {
            let is_system_value = body[instr].srcs().is_empty() && can_reorder(body, instr);
            options.limit != 0 && is_system_value
        }
    }
}

fn flatten(body: &mut Body, id: IfId) {
    let (condition, end) = (body[id].condition(), Cursor::BlockEnd(body[id].before()));
    let (then, otherwise) = (body[id].then_list().first, body[id].else_list().first);
    for block in [then, otherwise] {
        while let Some(instr) = body[block].first_instr() {
            body.move_to(instr, end);
            if conditional_form(body, instr).is_some() {
                let mut builder = Builder::before(body, instr);
                let taken =
                    if block == then { condition } else { builder.alu(AluOp::Inot, [condition]) };
                guard(body, instr, taken);
            }
        }
    }
    let select = if body.bit_size(condition) == 1 { AluOp::Bcsel } else { AluOp::B32csel };
    for phi in body.phis(body[id].after()).collect::<Vec<_>>() {
        let values = [then, otherwise].map(|pred| phi_src(body, phi, pred).map(Src::from));
        let condition = Src::swizzled(condition, Swizzle::splat(0));
        body[phi].kind = InstrKind::Alu(select.into());
        body.set_srcs(phi, [condition].into_iter().chain(values.into_iter().flatten()));
    }
    remove_if(body, id);
}
