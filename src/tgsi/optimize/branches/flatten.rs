//! Replaces a small `IF` with selects.
//!
//! Both arms run, each writing copies of its variables. A select then picks, for every variable
//! that is needed afterwards, the copy of the arm that would have run.

use itertools::Itertools;

use super::Branch;
use crate::optimize::body::{Body, Def, Op, Operand, Value, Var};
use crate::optimize::dataflow::Dataflow;
use crate::{File, Opcode};
use nir_settings::tgsi::Target;

/// How many ops both arms may have together, besides as many moves. It is the limit that
/// `nir_to_tgsi` flattens up to.
const MAX_FLATTENED: usize = 8;

/// What an arm writes, and the variable that takes the write instead.
type Copies = Vec<(Value, Var)>;

/// The ops that do what the branch does, if they are fewer.
pub(super) fn flatten(
    body: &mut Body,
    dataflow: &Dataflow,
    branch: &Branch,
    target: &Target,
) -> Option<Vec<Op>> {
    let arms = [branch.taken.clone(), branch.other.clone()];
    let head = body.ops[branch.at].clone();
    let originals = arms.iter().flat_map(|arm| &body.ops[arm.clone()]);
    let length = arms[0].len() + arms[1].len();
    if length > 2 * MAX_FLATTENED || !originals.clone().all(|op| branch.can_speculate(body, op)) {
        return None;
    }
    let moves = originals.filter(|op| op.opcode == Opcode::MOV && !op.saturate).count();
    if length - moves > MAX_FLATTENED {
        return None;
    }
    let mut ops = Vec::new();
    let condition = integer_or_negative(body, dataflow, &head, target, &mut ops)?;
    let [taken, other] = arms.map(|arm| redirect(body, arm, &mut ops));
    let (taken, other) = (taken?, other?);

    let is_needed =
        |place: &Value| place.var().is_none_or(|var| dataflow.is_live_before(var, branch.end + 1));
    let places = taken.iter().chain(&other).map(|&(place, _)| place).unique().filter(is_needed);
    let mut selects: Vec<Op> = Vec::new();
    for place in places {
        // An output cannot be read, so both arms must write it.
        let from = |copies| copy_of(copies, place).or(place.var().map(|_| place));
        let lane = [place, condition.first()?, from(&taken)?, from(&other)?];
        add_lane(body, &mut selects, lane, &head, &condition, target);
    }
    ops.append(&mut selects);
    (ops.len() - moves < branch.end + 1 - branch.at).then_some(ops)
}

/// The condition as the target's select takes it: not 0 for `UCMP`, negative for `CMP`.
fn integer_or_negative(
    body: &mut Body,
    dataflow: &Dataflow,
    head: &Op,
    target: &Target,
    ops: &mut Vec<Op>,
) -> Option<Operand> {
    let condition = head.srcs[0];
    if head.opcode == Opcode::UIF {
        return target.native_integers.then_some(condition);
    }
    if !target.native_integers && target.lower_cmp {
        return None;
    }
    let opcode = if target.native_integers { Opcode::FSNE } else { Opcode::SNE };
    let is_zero_or_one = |(at, _): (usize, _)| {
        matches!(body.ops[at].opcode, Opcode::SLT | Opcode::SGE | Opcode::SEQ | Opcode::SNE)
    };
    if opcode == Opcode::SNE && dataflow.writer(condition.first()?).is_some_and(is_zero_or_one) {
        return Some(Operand { negate: true, absolute: false, ..condition });
    }
    let group = body.groups.add_group();
    let srcs = [condition, condition.filled(|_| 0.0)];
    let mut test = Op { inverted: false, ..head.rewritten(opcode, &srcs) };
    test.dst.lanes[0] = Some(unanalysed(body.groups.var_in(group, 0)));
    ops.push(test.clone());
    Some(test.dst.negated_if(!target.native_integers))
}

fn unanalysed(var: Var) -> Value {
    Value::Temp(var, Def::UNDEFINED)
}

/// A value as a place, whatever def it has there.
fn place_of(value: Value) -> Value {
    value.var().map_or(value, unanalysed)
}

fn copy_of(copies: &Copies, place: Value) -> Option<Value> {
    copies.iter().rfind(|copy| copy.0 == place).map(|copy| unanalysed(copy.1))
}

/// Appends an arm's ops, writing copies. `None` if an operand would mix copies and originals.
fn redirect(body: &mut Body, arm: std::ops::Range<usize>, ops: &mut Vec<Op>) -> Option<Copies> {
    let mut copies = Copies::new();
    for at in arm {
        let mut op = body.ops[at].clone();
        for src in &mut op.srcs {
            for value in src.lanes.iter_mut().flatten() {
                *value = copy_of(&copies, place_of(*value)).unwrap_or(*value);
            }
            if src.width() == 0 || !src.values().all(|value| body.can_hold(src, value)) {
                return None;
            }
        }
        let group = match copies.iter().find(|copy| body.can_hold(&op.dst, copy.0)) {
            Some(&(_, sibling)) => body.groups.group(sibling),
            None => body.groups.add_group(),
        };
        for value in op.dst.lanes.iter_mut().flatten() {
            let channel = match *value {
                Value::Temp(var, _) => body.groups.channel(var),
                Value::Fixed(_, channel) => channel.into(),
                Value::Const(_) => return None,
            };
            let copy = body.groups.var_in(group, channel);
            copies.push((place_of(*value), copy));
            *value = unanalysed(copy);
        }
        ops.push(op);
    }
    Some(copies)
}

/// Adds a lane, given as its destination and its sources, to a select that can hold it.
fn add_lane(
    body: &Body,
    selects: &mut Vec<Op>,
    lane: [Value; 4],
    head: &Op,
    condition: &Operand,
    target: &Target,
) {
    let holds = |select: &Op| {
        let mut operands = [&select.dst].into_iter().chain(&select.srcs).zip(lane);
        operands.all(|(operand, value)| body.can_hold(operand, value))
    };
    let at = selects.iter().position(holds).unwrap_or_else(|| {
        let opcode = if target.native_integers { Opcode::UCMP } else { Opcode::CMP };
        let srcs =
            [Operand { lanes: [None; 4], ..*condition }, Operand::default(), Operand::default()];
        selects.push(Op { inverted: false, ..head.rewritten(opcode, &srcs) });
        selects.len() - 1
    });
    let Op { dst, srcs, .. } = &mut selects[at];
    let free = dst.width();
    for (operand, value) in [dst].into_iter().chain(srcs).zip(lane) {
        operand.lanes[free] = Some(value);
    }
}

impl Branch {
    /// Whether an op may run on both paths: it cannot fault, and leaves the condition alone.
    pub(super) fn can_speculate(&self, body: &Body, op: &Op) -> bool {
        let is_direct = |operand| body.addresses(operand).next().is_none();
        let writes_plainly = op.dst.is_temporary() || body.is_in_file(&op.dst, File::Out);
        let divides = matches!(op.opcode, Opcode::IDIV | Opcode::UDIV | Opcode::MOD | Opcode::UMOD);
        op.is_alu()
            && !divides
            && writes_plainly
            && op.srcs.iter().chain([&op.dst]).all(is_direct)
            && !body.feeds(op, &body.ops[self.at])
    }
}
