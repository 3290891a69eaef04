//! Merges independent ops of the same kind into one with more lanes.
//!
//! Each op looks back over a window of its block for a partner that it does not depend on. Their
//! operands must fit one register each, for which groups with free channels are joined. The merged
//! op stands where the partner stood, after those ops in between that the later one depends on.

use cranelift_entity::SecondaryMap;
use rustc_hash::FxHashSet;
use smallvec::{SmallVec, smallvec};

use super::body::{Body, Op, Operand, Value, Var};
use crate::{Kind, Opcode, Type};
use nir_settings::tgsi::Target;

/// How far back an op looks.
const WINDOW: usize = 64;

/// How much freedom a merge may use up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Reach {
    /// Only ops that write one register already.
    SameDestination,
    /// Any ops.
    Anywhere,
}

/// An op with the variables and cells that it reads and writes.
struct Placed {
    op: Op,
    reads: SmallVec<[Var; 12]>,
    writes: SmallVec<[Var; 4]>,
    /// Whether its lanes are known to hold floats, so that arithmetic can stand in for a move.
    gives_floats: bool,
}

impl Placed {
    fn new(body: &Body, op: Op, gives_floats: bool) -> Self {
        let (reads, writes) = (body.inputs(&op).collect(), body.storage(&op.dst).collect());
        Self { op, reads, writes, gives_floats }
    }
}

/// What an op and those that it depends on read and write.
#[derive(Default)]
struct Dependencies {
    /// The round in which each variable was last noted as read, and as written.
    noted: SecondaryMap<Var, (usize, usize)>,
    round: usize,
}

impl Dependencies {
    fn add(&mut self, placed: &Placed) {
        placed.reads.iter().for_each(|&var| self.noted[var].0 = self.round);
        placed.writes.iter().for_each(|&var| self.noted[var].1 = self.round);
    }

    fn must_follow(&self, earlier: &Placed) -> bool {
        let is_written = |var: &Var| self.noted[*var].1 == self.round;
        let is_read = |var: &Var| self.noted[*var].0 == self.round;
        earlier.writes.iter().any(|var| is_read(var) || is_written(var))
            || earlier.reads.iter().any(is_written)
    }
}

pub(super) fn vectorize(body: &mut Body, target: &Target, reach: Reach) {
    let mut floats = FxHashSet::default();
    let mut done: Vec<Placed> = Vec::with_capacity(body.ops.len());
    let mut dependencies = Dependencies::default();
    for op in std::mem::take(&mut body.ops) {
        let gives_floats = !target.native_integers || note_floats(body, &op, &mut floats);
        let placed = Placed::new(body, op, gives_floats);
        let has_room = placed.op.kind() == Kind::PerChannel && placed.op.dst.width() < 4;
        if !has_room || !merge_backwards(body, &mut done, &mut dependencies, &placed, reach) {
            done.push(placed);
        }
    }
    body.ops = done.into_iter().map(|placed| placed.op).collect();
}

/// Whether an op surely gives floats. `floats` are the variables that this block has put floats in.
fn note_floats(body: &Body, op: &Op, floats: &mut FxHashSet<Var>) -> bool {
    use Opcode::{CMP, PK2H, PK2US, PK4B, PK4UB};
    let gives_any_bits = matches!(op.opcode, CMP | PK2H | PK2US | PK4B | PK4UB);
    let is_arithmetic = op.is_alu() && op.opcode.info().dsts == [Type::Float] && !gives_any_bits;
    let is_float = |value: Value| match value {
        Value::Const(bits) => bits == 0 || f32::from_bits(bits).is_normal(),
        Value::Fixed(id, _) => body.fixed[id].is_interpolated,
        Value::Temp(var, _) => floats.contains(&var),
    };
    let gives_floats =
        is_arithmetic || op.opcode == Opcode::MOV && op.srcs[0].values().all(is_float);
    for var in op.dst.vars() {
        _ = if gives_floats { floats.insert(var) } else { floats.remove(&var) };
    }
    if op.kind() == Kind::Flow {
        *floats = FxHashSet::default();
    }
    gives_floats
}

fn merge_backwards(
    body: &mut Body,
    done: &mut [Placed],
    dependencies: &mut Dependencies,
    later: &Placed,
    reach: Reach,
) -> bool {
    dependencies.round += 1;
    dependencies.add(later);
    let mut needed: SmallVec<[usize; 16]> = SmallVec::new();
    for at in (done.len().saturating_sub(WINDOW)..done.len()).rev() {
        if !done[at].op.opcode.is_pure() {
            break;
        }
        if dependencies.must_follow(&done[at]) {
            dependencies.add(&done[at]);
            needed.push(at);
        } else if let Some(merged) = merge(body, &done[at], later, reach) {
            done[at] = Placed::new(body, merged, done[at].gives_floats && later.gives_floats);
            for (place, &from) in (at..).zip(needed.iter().rev()) {
                done[place..=from].rotate_right(1);
            }
            return true;
        }
    }
    false
}

fn merge(body: &mut Body, earlier: &Placed, later: &Placed, reach: Reach) -> Option<Op> {
    let (a, b) = (&earlier.op, &later.op);
    let alike = a.kind() == Kind::PerChannel && (a.saturate, a.precise) == (b.saturate, b.precise);
    if !alike || a.dst.width() + b.dst.width() > 4 {
        return None;
    }
    if reach == Reach::SameDestination && !body.can_hold(&a.dst, b.dst.first()?) {
        return None;
    }
    let opcode = common_opcode(a, b, earlier.gives_floats && later.gives_floats)?;
    let (ours, theirs) = (forms(a, opcode), forms(b, opcode));
    let widened = if a.opcode == opcode { 1 } else { ours.len() };
    for (ours, theirs) in itertools::iproduct!(&ours[..widened], &theirs) {
        let pairs = || ours.iter().zip(theirs).chain([(&a.dst, &b.dst)]);
        if pairs().all(|(x, y)| could_join(x, y)) && pairs().all(|(x, y)| join(body, x, y)) {
            body.groups.commit();
            let srcs = ours.iter().zip(theirs).map(|(x, y)| concatenated(x, y)).collect();
            let (dst, controls) = (concatenated(&a.dst, &b.dst), a.controls | b.controls);
            return Some(Op { opcode, controls, dst, srcs, ..a.clone() });
        }
        body.groups.roll_back();
    }
    None
}

/// An opcode that can do the work of both.
fn common_opcode(a: &Op, b: &Op, on_floats: bool) -> Option<Opcode> {
    use Opcode::{ADD, MAD, MOV, MUL};
    match (a.opcode, b.opcode) {
        // An address register is loaded one channel at a time.
        (Opcode::ARL | Opcode::ARR | Opcode::UARL, _) => None,
        (ours, theirs) if ours == theirs => Some(ours),
        _ if a.precise => None,
        (ADD | MUL | MAD, ADD | MUL | MAD) => Some(MAD),
        (MOV, other @ (ADD | MUL | MAD)) | (other @ (ADD | MUL | MAD), MOV) if on_floats => {
            Some(other)
        }
        _ => None,
    }
}

type Srcs = SmallVec<[Operand; 3]>;

/// The lists of sources with which `opcode` computes what the op does.
fn forms(op: &Op, opcode: Opcode) -> SmallVec<[Srcs; 4]> {
    use Opcode::*;
    let (x, one, zero) = (op.srcs[0], op.dst.filled(|_| 1.0), op.dst.filled(|_| -0.0));
    // Adding -0.0 and multiplying by 1.0 change no float.
    let mut forms: SmallVec<[Srcs; 4]> = match (op.opcode, opcode) {
        (MOV, ADD) => smallvec![smallvec![x, zero]],
        (MOV, MUL) => smallvec![smallvec![x, one]],
        (MOV, MAD) => smallvec![smallvec![x, one, zero], smallvec![zero, one, x]],
        (MUL, MAD) => smallvec![smallvec![x, op.srcs[1], zero]],
        (ADD, MAD) => smallvec![smallvec![x, one, op.srcs[1]], smallvec![op.srcs[1], one, x]],
        _ => smallvec![op.srcs.clone()],
    };
    let mut add_variants = |change: fn(&mut Srcs)| {
        for n in 0..forms.len() {
            let mut variant = forms[n].clone();
            change(&mut variant);
            forms.push(variant);
        }
    };
    let commutative =
        [ADD, MUL, MAD, MIN, MAX, SEQ, SNE, FSEQ, FSNE, USEQ, USNE, AND, OR, XOR, UADD, UMUL];
    if commutative.contains(&opcode) {
        add_variants(|srcs| srcs.swap(0, 1));
    }
    if matches!(opcode, MUL | MAD | DIV) {
        add_variants(|srcs| srcs[..2].iter_mut().for_each(|src| *src = src.negated_if(true)));
    }
    forms
}

fn could_join(a: &Operand, b: &Operand) -> bool {
    (a.negate, a.absolute) == (b.negate, b.absolute)
        && match (a.first(), b.first()) {
            (Some(Value::Fixed(a, _)), Some(Value::Fixed(b, _))) => a == b,
            (Some(Value::Temp(..)), Some(Value::Temp(..))) => true,
            _ => a.is_const() && b.is_const(),
        }
}

fn join(body: &mut Body, a: &Operand, b: &Operand) -> bool {
    a.vars().zip(b.vars()).next().is_none_or(|(a, b)| body.groups.join_side_by_side(a, b))
}

fn concatenated(a: &Operand, b: &Operand) -> Operand {
    let mut values = a.values().chain(b.values());
    Operand { lanes: std::array::from_fn(|_| values.next()), ..*a }
}
