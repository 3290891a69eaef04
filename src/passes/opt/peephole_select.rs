//! Turning small `if`s into selects.
//!
//! One walk sums up what each `if` would cost to run either way, inner ones first. An `if` can go if
//! that is safe and cheap enough, and all that are nested in it can go too. Each outermost such `if`
//! has its instructions moved in front of it, and the phis after it and its inner `if`s become `bcsel`s.

use super::branches::{ends, phi_src, remove_if};
use super::conditional_discard::{conditional_form, guard};
use super::effects::{can_reorder, is_derivative};
use crate::{Action, Param, ParamKind, Pass};
use nir_ir::{
    Access, AluOp, ArrayIndex, Body, Builder, CfEvent, Cursor, DefId, IfId, InstrId, InstrKind,
    Intrinsic, IntrinsicOp, Shader, Src, Swizzle, Use, VarMode,
};

pub(super) const PASS: Pass = Pass {
    name: "nir_opt_peephole_select",
    summary: "Replaces a small if by both of its branches and a bcsel for each phi.",
    params: &[
        Param {
            name: "limit",
            summary: "The most ALU instructions in both branches. 0 allows only moves into the phis, and 0xffffffff all that has no effect.",
            kind: ParamKind::Number(u32::MAX as u64),
            default: "8",
        },
        Param::on(
            "indirect_load_ok",
            "Allow loads through derefs and from UBOs at an index that is no constant.",
        ),
        Param::on("expensive_alu_ok", "Allow divisions and transcendental functions."),
        Param::off(
            "discard_ok",
            "Allow terminate and demote, which become conditional, as Mesa does from 25.1 on.",
        ),
        Param::on(
            "count_moves",
            "Count moves, modifiers and derivatives against the limit, as Mesa 19.0 does and 25.0 does not.",
        ),
    ],
    action: Action::Shader(|shader, context| {
        let options = SelectOptions {
            limit: context.number("limit") as u32,
            indirect_load_ok: context.flag("indirect_load_ok"),
            expensive_alu_ok: context.flag("expensive_alu_ok"),
            discard_ok: context.flag("discard_ok"),
            count_moves: context.flag("count_moves"),
        };
        Ok(peephole_select(shader, options))
    }),
};

/// The parameters that users can give.
#[derive(Clone, Copy, Debug)]
pub struct SelectOptions {
    pub limit: u32,
    pub indirect_load_ok: bool,
    pub expensive_alu_ok: bool,
    pub discard_ok: bool,
    pub count_moves: bool,
}

pub fn peephole_select(shader: &mut Shader, options: SelectOptions) -> bool {
    shader.transform(|body| {
        let outermost = choose(body, options);
        outermost.iter().for_each(|&id| flatten(body, id));
        !outermost.is_empty()
    })
}

/// The outermost `if`s that can go, in program order.
fn choose(body: &Body, options: SelectOptions) -> Vec<IfId> {
    // For each open `if`, its cost so far and how many were chosen before it.
    let (mut open, mut chosen) = (Vec::<(Option<Cost>, usize)>::new(), Vec::new());
    for event in body.walk() {
        match (event, open.last_mut()) {
            (CfEvent::If(_), _) => open.push((Some(Cost::default()), chosen.len())),
            (CfEvent::Loop(_), Some((cost, _))) => *cost = None,
            (CfEvent::Block(block), Some((cost, _))) => {
                let add = |sum: Cost, instr| Some(sum.plus(Cost::of(body, instr, options)?));
                *cost = cost.and_then(|cost| body.instrs_in(block).try_fold(cost, add));
            }
            (CfEvent::EndIf(id), Some(&mut (cost, earlier))) => {
                open.pop();
                let cost = cost.filter(|cost| cost.is_acceptable(body, id, options));
                if cost.is_some() {
                    chosen.truncate(earlier);
                    chosen.push(id);
                }
                if let Some((outer, _)) = open.last_mut() {
                    *outer = outer.zip(cost).map(|(outer, own)| outer.plus(own));
                }
            }
            _ => {}
        }
    }
    chosen
}

/// What it takes to run instructions needlessly.
#[derive(Clone, Copy, Default)]
struct Cost {
    /// Against the limit.
    count: u32,
    /// It is more than a limit of 0 allows.
    computes: bool,
    is_indirect: bool,
    is_expensive: bool,
}

impl Cost {
    /// `None` if `instr` must not run needlessly.
    fn of(body: &Body, instr: InstrId, options: SelectOptions) -> Option<Self> {
        let free = Self::default();
        match &body[instr].kind {
            // It will be a `bcsel`.
            InstrKind::Phi(preds) => {
                (preds.len() == 2).then_some(Self { count: 1, computes: true, ..free })
            }
            _ if options.limit == u32::MAX => {
                let is_discard = conditional_form(body, instr).is_some();
                (can_reorder(body, instr) || is_derivative(body, instr) || is_discard)
                    .then_some(free)
            }
            _ if conditional_form(body, instr).is_some() => options.discard_ok.then_some(free),
            InstrKind::Const(_) | InstrKind::Undef | InstrKind::Deref(_) => Some(free),
            InstrKind::Alu(alu) => Some(Self::of_alu(body, instr, alu.op, options)),
            _ if is_derivative(body, instr) => {
                Some(Self { count: options.count_moves.into(), computes: true, ..free })
            }
            InstrKind::Intrinsic(load) => Self::of_load(body, instr, load),
            _ => None,
        }
    }

    fn of_alu(body: &Body, instr: InstrId, op: AluOp, options: SelectOptions) -> Self {
        use AluOp::*;
        let is_move = op.is_vec() || matches!(op, Mov | Fneg | Ineg | Fabs | Iabs);
        let feeds_phi = |at: &Use| at.instr().is_some_and(|user| body[user].is_phi());
        let divides = matches!(op, Fdiv | Fmod | Frcp | Frem | Idiv | Irem | Udiv);
        Self {
            count: u32::from(options.count_moves || !is_move && op != Fsat),
            computes: !is_move || !body.uses(instr).iter().all(feeds_phi),
            is_indirect: false,
            is_expensive: divides || matches!(op, Fcos | Fexp2 | Flog2 | Fpow | Frsq | Fsin),
        }
    }

    fn of_load(body: &Body, instr: InstrId, load: &Intrinsic) -> Option<Self> {
        use IntrinsicOp::*;
        let free = Self::default();
        match load.op {
            LoadDeref => {
                let deref = body[instr].src(0);
                let is_dynamic =
                    |&step: &DefId| matches!(body.deref_index(step), Some(ArrayIndex::Dynamic(_)));
                let modes = &body[deref].as_deref()?.modes[..];
                matches!(modes, [VarMode::ShaderIn | VarMode::Uniform]).then(|| Self {
                    is_indirect: body.deref_path(deref).iter().any(is_dynamic),
                    ..free
                })
            }
            LoadUbo | LoadUboVec4 => load.is(Access::SPECULATABLE).then(|| Self {
                is_indirect: body[body[instr].src(1)].as_const().is_none(),
                ..free
            }),
            op => {
                let is_system_value = body[instr].srcs().is_empty() && can_reorder(body, instr);
                (matches!(op, LoadUniform | LoadPreamble | LoadConstIr3) || is_system_value)
                    .then_some(Self { computes: true, ..free })
            }
        }
    }

    fn plus(self, other: Self) -> Self {
        Self {
            count: self.count + other.count,
            computes: self.computes || other.computes,
            is_indirect: self.is_indirect || other.is_indirect,
            is_expensive: self.is_expensive || other.is_expensive,
        }
    }

    fn is_acceptable(self, body: &Body, id: IfId, options: SelectOptions) -> bool {
        let fits = if options.limit == 0 { !self.computes } else { self.count <= options.limit };
        body.jump(body[id].before()).is_none()
            && match body[id].hint.as_deref() {
                Some("don't flatten") => options.limit == u32::MAX,
                Some("flatten") => true,
                _ => {
                    fits && (options.indirect_load_ok || !self.is_indirect)
                        && (options.expensive_alu_ok || !self.is_expensive)
                }
            }
    }
}

/// A branch that the walk is in.
struct Branch {
    condition: DefId,
    is_then: bool,
    /// Whether control comes here, once a discard has asked.
    taken: Option<DefId>,
}

fn flatten(body: &mut Body, outermost: IfId) {
    let end = Cursor::BlockEnd(body[outermost].before());
    let (mut path, mut next) = (Vec::new(), Some(CfEvent::If(outermost)));
    while let Some(event) = next {
        let branch =
            |id: IfId, is_then| Branch { condition: body[id].condition(), is_then, taken: None };
        match event {
            CfEvent::If(id) => path.push(branch(id, true)),
            CfEvent::Else(id) => {
                path.pop();
                path.push(branch(id, false));
            }
            CfEvent::EndIf(id) => {
                path.pop();
                select_for_phis(body, id);
            }
            CfEvent::Block(block) => {
                while let Some(instr) = body[block].first_instr() {
                    body.move_to(instr, end);
                    if conditional_form(body, instr).is_some()
                        && let Some(taken) = is_taken(&mut Builder::before(body, instr), &mut path)
                    {
                        guard(body, instr, taken);
                    }
                }
            }
            _ => {}
        }
        next = body.event_after(event).filter(|_| !path.is_empty());
    }
    remove_if(body, outermost);
}

/// The condition under which control comes to the end of `path`.
fn is_taken(builder: &mut Builder, path: &mut [Branch]) -> Option<DefId> {
    let known = path.iter().rposition(|branch| branch.taken.is_some());
    let mut taken = known.and_then(|at| path[at].taken);
    for branch in &mut path[known.map_or(0, |at| at + 1)..] {
        let own = match branch.is_then {
            true => branch.condition,
            false => builder.alu(AluOp::Inot, [branch.condition]),
        };
        taken = Some(taken.map_or(own, |outer| builder.alu(AluOp::Iand, [outer, own])));
        branch.taken = taken;
    }
    taken
}

fn select_for_phis(body: &mut Body, id: IfId) {
    let (condition, ends) = (body[id].condition(), ends(body, id));
    let select = if body.bit_size(condition) == 1 { AluOp::Bcsel } else { AluOp::B32csel };
    for phi in body.phis(body[id].after()).collect::<Vec<_>>() {
        let values = ends.map(|pred| phi_src(body, phi, pred).map(Src::from));
        let condition = Src::swizzled(condition, Swizzle::splat(0));
        body[phi].kind = InstrKind::Alu(select.into());
        body.set_srcs(phi, [condition].into_iter().chain(values.into_iter().flatten()));
    }
}
