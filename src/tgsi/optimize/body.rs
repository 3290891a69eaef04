//! The optimizer's form of a program.
//!
//! An op works on up to four lanes, and each lane of an operand names its own value. So swizzles,
//! write masks and the table of immediates are gone until the program is written back. Each
//! channel of a temporary is a variable, and [`Groups`] knows which variables share a register.

use cranelift_entity::{PrimaryMap, entity_impl};
use nir_ir::FloatControls;
use smallvec::SmallVec;

use super::groups::Groups;
pub(super) use super::groups::Var;
use crate::{File, Kind, Opcode, Register, Type};

/// One write of a variable, or a meeting of several.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) struct Def(u32);
entity_impl!(Def, "d");

impl Def {
    pub(super) const UNDEFINED: Self = Self(0);
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct FixedId(u32);
entity_impl!(FixedId, "r");

/// A register that the optimizer cannot move: anything but an immediate or a plain temporary.
#[derive(Clone)]
pub(super) struct Fixed {
    pub(super) register: Register,
    /// For each channel that a shader can write, the cell that stands for it. Registers that an
    /// indirect access can reach all share one cell.
    pub(super) cells: [Option<Var>; 4],
    /// The cells that its brackets read.
    pub(super) addresses: SmallVec<[Var; 2]>,
    /// Whether it is an input that varies across a primitive, as only floats can.
    pub(super) is_interpolated: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Value {
    /// The def is the one that the last dataflow analysis found.
    Temp(Var, Def),
    Const(u32),
    Fixed(FixedId, u8),
}

impl Value {
    pub(super) fn var(self) -> Option<Var> {
        if let Self::Temp(var, _) = self { Some(var) } else { None }
    }

    pub(super) fn def(self) -> Option<Def> {
        if let Self::Temp(_, def) = self { Some(def) } else { None }
    }

    pub(super) fn bits(self) -> Option<u32> {
        if let Self::Const(bits) = self { Some(bits) } else { None }
    }
}

/// The lanes of an operand. Those in use are all constants or all of one register.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Operand {
    pub(super) lanes: [Option<Value>; 4],
    pub(super) negate: bool,
    pub(super) absolute: bool,
}

const SIGN: u32 = 1 << 31;

impl Operand {
    /// The lanes in use, with their values.
    pub(super) fn used(&self) -> impl Iterator<Item = (usize, Value)> + use<> {
        let lanes = self.lanes.into_iter().enumerate();
        lanes.filter_map(|(lane, value)| Some((lane, value?)))
    }

    pub(super) fn values(&self) -> impl Iterator<Item = Value> + use<> {
        self.lanes.into_iter().flatten()
    }

    pub(super) fn vars(&self) -> impl Iterator<Item = Var> + use<> {
        self.values().filter_map(Value::var)
    }

    pub(super) fn first(&self) -> Option<Value> {
        self.values().next()
    }

    pub(super) fn width(&self) -> usize {
        self.values().count()
    }

    pub(super) fn is_plain(&self) -> bool {
        !self.negate && !self.absolute
    }

    pub(super) fn is_temporary(&self) -> bool {
        self.vars().next().is_some()
    }

    pub(super) fn is_const(&self) -> bool {
        matches!(self.first(), Some(Value::Const(_)))
    }

    /// Whether every lane holds exactly these bits.
    pub(super) fn is(&self, bits: u32) -> bool {
        self.is_plain() && self.values().all(|value| value == Value::Const(bits))
    }

    /// A float constant in each lane that this operand uses.
    pub(super) fn filled(&self, value: impl Fn(usize) -> f32) -> Self {
        let constant = |lane| Value::Const(value(lane).to_bits());
        let lanes = std::array::from_fn(|lane| self.lanes[lane].map(|_| constant(lane)));
        Self { lanes, ..Self::default() }
    }

    /// The operand whose lane `n` is this one's lane `picks[n]`.
    pub(super) fn picked(&self, picks: [Option<usize>; 4]) -> Self {
        Self { lanes: picks.map(|pick| self.lanes[pick?]), ..*self }
    }

    /// The operand that has only this one's lane `from`, as its lane `to`.
    pub(super) fn lane_as(&self, from: usize, to: usize) -> Self {
        self.picked(std::array::from_fn(|lane| (lane == to).then_some(from)))
    }

    /// This float operand under further modifiers. Constants absorb theirs.
    pub(super) fn modified(mut self, negate: bool, absolute: bool) -> Self {
        self.negate = negate ^ (self.negate && !absolute);
        self.absolute |= absolute;
        if !self.is_const() {
            return self;
        }
        let clear = if self.absolute { SIGN } else { 0 };
        let flip = if self.negate { SIGN } else { 0 };
        let apply = |value: Value| Some(Value::Const(value.bits()? & !clear ^ flip));
        Self { lanes: self.lanes.map(|lane| apply(lane?)), ..Self::default() }
    }

    pub(super) fn negated_if(self, negate: bool) -> Self {
        self.modified(negate, false)
    }
}

/// An instruction.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Op {
    pub(super) opcode: Opcode,
    pub(super) saturate: bool,
    pub(super) precise: bool,
    /// What a rewrite must keep: everything, if all that is known is that the op is precise.
    pub(super) controls: FloatControls,
    /// On an `IF` or `UIF`: its arms are yet to be swapped.
    pub(super) inverted: bool,
    pub(super) dst: Operand,
    /// The sources, then the texel offsets.
    pub(super) srcs: SmallVec<[Operand; 3]>,
    /// The instruction of the input that gives it its origin and its trailing words.
    pub(super) original: usize,
}

impl Op {
    pub(super) fn kind(&self) -> Kind {
        self.opcode.info().kind
    }

    /// Whether each lane is computed by itself, so that lanes can be added, dropped and reordered.
    pub(super) fn is_per_lane(&self) -> bool {
        matches!(self.kind(), Kind::PerChannel | Kind::Derivative)
    }

    /// Whether its result can go to any channel. Otherwise lane `n` goes to channel `n`.
    pub(super) fn has_free_dst(&self) -> bool {
        self.is_per_lane() || matches!(self.kind(), Kind::Replicated(_))
    }

    /// Whether it is 32-bit arithmetic, which gives the same wherever it stands.
    pub(super) fn is_alu(&self) -> bool {
        matches!(self.kind(), Kind::PerChannel | Kind::Replicated(_))
    }

    /// Whether it copies bits unchanged.
    pub(super) fn is_copy(&self) -> bool {
        self.opcode == Opcode::MOV && !self.saturate && self.srcs[0].is_plain()
    }

    /// The type of a source, or `None` for a texel offset.
    pub(super) fn src_type(&self, n: usize) -> Option<Type> {
        self.opcode.info().srcs.get(n).copied()
    }

    /// Whether the source must keep its channels: drivers expect 64-bit values and handles in
    /// aligned pairs.
    pub(super) fn is_src_pinned(&self, n: usize) -> bool {
        self.src_type(n).is_some_and(|ty| ty.is_64_bit() || ty == Type::Resource)
    }

    /// Whether `-` and `|…|` on a source mean what they do on a `MOV`, on every driver.
    pub(super) fn accepts_modifiers(&self, n: usize) -> bool {
        let is_arithmetic =
            self.has_free_dst() || matches!(self.opcode, Opcode::IF | Opcode::KILL_IF);
        is_arithmetic && self.src_type(n).is_some_and(Type::has_float_modifiers)
    }

    /// Whether a source can read what a `MOV` of this operand would give.
    pub(super) fn accepts(&self, n: usize, moved: &Operand) -> bool {
        let is_free = self.src_type(n).is_some() && !self.is_src_pinned(n);
        is_free && (moved.is_plain() || self.accepts_modifiers(n))
    }

    /// Takes over the restrictions of an op that is merged into it.
    pub(super) fn inherit(&mut self, merged: &Op) {
        self.precise |= merged.precise;
        self.controls |= merged.controls;
    }

    /// The op that computes something else into the same destination.
    pub(super) fn rewritten(&self, opcode: Opcode, srcs: &[Operand]) -> Self {
        Self { opcode, srcs: srcs.into(), ..*self }
    }

    /// The op whose lane `n` is this one's lane `picks[n]`.
    pub(super) fn picked(&self, picks: [Option<usize>; 4]) -> Self {
        let mut op = self.clone();
        op.dst = op.dst.picked(picks);
        if op.is_per_lane() {
            op.srcs.iter_mut().for_each(|src| *src = src.picked(picks));
        }
        op
    }

    /// The op with only the lanes that `keep` accepts.
    pub(super) fn narrowed(&self, keep: impl Fn(usize) -> bool) -> Self {
        self.picked(std::array::from_fn(|lane| keep(lane).then_some(lane)))
    }

    /// Every lane of every operand, the destination's too.
    pub(super) fn values_mut(&mut self) -> impl Iterator<Item = &mut Value> {
        let operands = self.srcs.iter_mut().chain([&mut self.dst]);
        operands.flat_map(|operand| operand.lanes.iter_mut().flatten())
    }
}

pub(super) struct Body {
    pub(super) ops: Vec<Op>,
    pub(super) fixed: PrimaryMap<FixedId, Fixed>,
    /// The variables below this number are the cells of fixed registers.
    pub(super) cell_count: usize,
    pub(super) groups: Groups,
}

impl Body {
    /// Whether a value is in the register of an operand, so that it could be one of its lanes.
    pub(super) fn can_hold(&self, operand: &Operand, value: Value) -> bool {
        match (operand.first(), value) {
            (Some(Value::Temp(a, _)), Value::Temp(b, _)) => {
                self.groups.group(a) == self.groups.group(b)
            }
            (Some(Value::Const(_)), Value::Const(_)) => true,
            (Some(Value::Fixed(a, _)), Value::Fixed(b, _)) => a == b,
            _ => false,
        }
    }

    /// Whether one operand could have the lanes of both.
    pub(super) fn can_merge(&self, a: &Operand, b: &Operand) -> bool {
        (a.negate, a.absolute) == (b.negate, b.absolute)
            && b.first().is_some_and(|value| self.can_hold(a, value))
    }

    /// The fixed register that an operand names.
    pub(super) fn fixed_of(&self, operand: &Operand) -> Option<&Fixed> {
        match operand.first()? {
            Value::Fixed(id, _) => Some(&self.fixed[id]),
            _ => None,
        }
    }

    pub(super) fn is_in_file(&self, operand: &Operand, file: File) -> bool {
        self.fixed_of(operand).is_some_and(|fixed| fixed.register.file == file)
    }

    /// The variables and cells that hold an operand's lanes.
    pub(super) fn storage(&self, operand: &Operand) -> impl Iterator<Item = Var> {
        operand.values().filter_map(|value| match value {
            Value::Temp(var, _) => Some(var),
            Value::Fixed(id, channel) => self.fixed[id].cells[usize::from(channel)],
            Value::Const(_) => None,
        })
    }

    /// The cells that say which register an operand names.
    pub(super) fn addresses(&self, operand: &Operand) -> impl Iterator<Item = Var> {
        self.fixed_of(operand).into_iter().flat_map(|fixed| fixed.addresses.iter().copied())
    }

    /// Every variable and cell that an op reads.
    pub(super) fn inputs(&self, op: &Op) -> impl Iterator<Item = Var> {
        let sources = op.srcs.iter().flat_map(|src| self.storage(src).chain(self.addresses(src)));
        sources.chain(self.addresses(&op.dst))
    }

    /// Whether `reader` reads something that `writer` writes.
    pub(super) fn feeds(&self, writer: &Op, reader: &Op) -> bool {
        self.inputs(reader).any(|input| self.storage(&writer.dst).any(|var| var == input))
    }

    /// Drops the ops that passes have turned into `NOP`.
    pub(super) fn sweep(&mut self) {
        self.ops.retain(|op| op.opcode != Opcode::NOP);
    }
}
