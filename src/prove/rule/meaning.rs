//! Where the two sides of a rule differ, for any kind of value.
//!
//! The replacement must give a result that the pattern may give. The pattern may give any where a
//! condition fails or it is undefined, which spreads from source to result, though not from the
//! side that a `bcsel` drops. It has a choice of results where a zero's sign is free or a product
//! may be fused; each such choice is one bit, and all of them are tried.

use itertools::Itertools;
use nir_ir::eval::{Integer, TruthOf, Value, folded_as, is_undefined};
use nir_ir::{AluOp, BaseType, FloatControls};
use smallvec::SmallVec;

use super::conditions::{self, Use};
use super::typing::{Instance, RELEASE, Typed, info, moves};
use super::{Operation, Variable};

/// A side has at most two to this many results.
const MOST_CHOICES: u32 = 6;

/// What is known of a run of both sides.
pub(super) struct Comparison<V: Value> {
    pub differs: TruthOf<V>,
    /// The first results of the pattern and of the replacement.
    pub results: [Lanes<V>; 2],
    pub seen: Seen<V>,
}

/// What happened on the way.
pub(super) struct Seen<V: Value> {
    pub nan: TruthOf<V>,
    pub infinity: TruthOf<V>,
    /// A result depends on what NIR leaves open of a NaN, so a difference may be none.
    pub open_nan: TruthOf<V>,
    /// Something that is not modelled, so that no difference is certain.
    pub gap: Option<String>,
}

/// One component.
#[derive(Clone, Copy)]
pub(super) struct Lane<V: Value> {
    pub value: V,
    pub is_undefined: TruthOf<V>,
    /// It was made as a float, so a NaN's payload means nothing.
    pub is_float: TruthOf<V>,
}

pub(super) type Lanes<V> = SmallVec<[Lane<V>; 2]>;

/// Which inputs and results count.
#[derive(Clone, Copy)]
pub(super) struct Scope {
    /// The pattern promises nothing where it meets a NaN or an infinity.
    pub is_finite: bool,
    /// Otherwise only the pattern's first result is compared, which finds more differences.
    pub tries_choices: bool,
}

/// `inputs` has each component of each variable. It fails for an opcode that has no value.
pub(super) fn compare<V: Value>(
    instance: &Instance,
    inputs: &[V],
    scope: Scope,
) -> Result<Comparison<V>, String> {
    let no = TruthOf::<V>::from(false);
    let seen = Seen { nan: no, infinity: no, open_nan: no, gap: None };
    let mut run =
        Run { instance, inputs, scope, seen, applies: !no, is_pattern: true, choices: 0, asked: 0 };
    let expected = run.results(&instance.search)?;
    run.is_pattern = false;
    let found = run.results(&instance.replace)?;
    if let Some(guard) = &instance.guard {
        for lane in run.lanes(guard, instance.lanes)? {
            run.applies = run.applies & !lane.value.unsigned().is_eq(0);
        }
    }
    let uses = match &instance.search {
        Typed::Op { written, .. } => uses(written).collect(),
        _ => Vec::new(),
    };
    let allows = |expected: &Lanes<V>, found: &Lanes<V>| {
        expected.iter().zip(found).fold(!no, |all, (&a, &b)| all & stands_for(b, a, &uses))
    };
    let is_allowed =
        |found| expected.iter().fold(no, |any, expected| any | allows(expected, found));
    let differs = found.iter().fold(no, |any, found| any | !is_allowed(found));
    let results = [expected[0].clone(), found[0].clone()];
    Ok(Comparison { differs: differs & run.applies, results, seen: run.seen })
}

fn uses(operation: &Operation) -> impl Iterator<Item = Use> {
    operation.conditions.iter().filter_map(|name| conditions::of_instruction(name))
}

fn stands_for<V: Value>(found: Lane<V>, expected: Lane<V>, uses: &[Use]) -> TruthOf<V> {
    let (a, b) = (found.value, expected.value);
    let low_bits =
        uses.iter().find_map(|it| if let Use::LowBits(count) = it { Some(*count) } else { None });
    let read = |value: V| value.unsigned().low(low_bits.unwrap_or(64));
    let mut is_same = read(a).is_eq(read(b));
    if a.size() >= 16 {
        let is_read_as_float =
            uses.contains(&Use::Float) || uses.contains(&Use::FloatWithoutSignedZero);
        let is_float = found.is_float | expected.is_float | is_read_as_float.into();
        // Equal real numbers have no bits in common.
        let same_sign = a.has_sign() & b.has_sign() | !a.has_sign() & !b.has_sign();
        is_same = is_same | is_float & (a.is_nan() & b.is_nan() | a.feq(b) & same_sign);
    }
    expected.is_undefined | is_same & !found.is_undefined
}

struct Run<'a, V: Value> {
    instance: &'a Instance<'a>,
    inputs: &'a [V],
    scope: Scope,
    seen: Seen<V>,
    /// The pattern's conditions hold.
    applies: TruthOf<V>,
    is_pattern: bool,
    /// A bit for each choice, of which `asked` were needed so far.
    choices: u32,
    asked: u32,
}

impl<V: Value> Run<'_, V> {
    fn results(&mut self, side: &Typed) -> Result<Vec<Lanes<V>>, String> {
        let mut results = Vec::new();
        loop {
            (self.choices, self.asked) = (results.len() as u32, 0);
            results.push(self.lanes(side, self.instance.lanes)?);
            if self.asked > MOST_CHOICES {
                let gap = "it has too many free signs and weak `ffma`s".to_owned();
                // Fewer results of the pattern only make a proof harder.
                if !self.is_pattern {
                    return Err(gap);
                }
                self.seen.gap = Some(gap);
            }
            let is_enough = self.is_pattern && !self.scope.tries_choices;
            if is_enough || results.len() == 1 << self.asked.min(MOST_CHOICES) {
                return Ok(results);
            }
        }
    }

    fn choose(&mut self) -> bool {
        self.asked += 1;
        self.choices >> (self.asked - 1).min(MOST_CHOICES) & 1 == 1
    }

    fn lanes(&mut self, typed: &Typed, width: u8) -> Result<Lanes<V>, String> {
        let no = false.into();
        let plain = |value| Lane { value, is_undefined: no, is_float: no };
        match *typed {
            Typed::Constant(value) => Ok((0..width).map(|_| plain(value.into())).collect()),
            Typed::Input(number, Variable { swizzle, .. }) => {
                let before = &self.instance.inputs[..number];
                let first: usize = before.iter().map(|input| usize::from(input.components)).sum();
                let component = |lane: u8| match self.is_pattern || swizzle.is_empty() {
                    true => lane,
                    false => swizzle.get(usize::from(lane)).copied().unwrap_or(0),
                };
                let value = |lane| self.inputs[first + usize::from(component(lane))];
                Ok((0..width).map(value).map(plain).collect())
            }
            Typed::Op { op, size, ref srcs, written } => {
                let needed = written.component.map_or(width, |component| component + 1);
                let source = |(index, src)| self.source(op, index, src, needed);
                let srcs: Vec<_> = srcs.iter().enumerate().map(source).try_collect()?;
                if info(op).result.num_components.is_some_and(|own| own < needed) {
                    return Err(format!("it reads {needed} components of `{op}`, which has fewer"));
                }
                let channels = (0..width).map(|lane| written.component.unwrap_or(lane).into());
                channels.map(|channel| self.lane(op, size, written, &srcs, channel)).collect()
            }
        }
    }

    fn source(
        &mut self,
        op: AluOp,
        index: usize,
        src: &Typed,
        width: u8,
    ) -> Result<Lanes<V>, String> {
        let operand = info(op).srcs[index];
        let lanes = self.lanes(src, operand.num_components.unwrap_or(width))?;
        if let (Typed::Input(_, variable), true) = (src, self.is_pattern) {
            for name in &variable.conditions {
                let values: SmallVec<[V; 4]> = lanes.iter().map(|lane| lane.value).collect();
                match conditions::of_source(name, &values, operand.ty.base) {
                    Some(holds) => self.applies = self.applies & holds,
                    None => self.seen.gap = Some(format!("the condition `{name}` is not known")),
                }
            }
        }
        for &Lane { value, is_float, .. } in &lanes {
            match operand.ty.base {
                BaseType::Bool if self.is_pattern => {
                    self.applies =
                        self.applies & (value.signed().is_eq(0) | value.signed().is_eq(-1));
                }
                BaseType::Float => {
                    self.see(value);
                    if op == AluOp::Fsign || op.name().starts_with("pack_half") {
                        self.seen.open_nan = self.seen.open_nan | value.is_nan();
                    }
                }
                _ if moves(op, index) || value.size() < 16 => {}
                _ => self.seen.open_nan = self.seen.open_nan | is_float & value.is_nan(),
            }
        }
        Ok(lanes)
    }

    fn see(&mut self, float: V) {
        self.seen.nan = self.seen.nan | float.is_nan();
        self.seen.infinity = self.seen.infinity | float.is_infinite();
    }

    /// The controls that the instruction is known to lack.
    fn freedoms(&self, written: &Operation) -> FloatControls {
        let mut freedoms = written.excluded;
        if self.scope.is_finite {
            freedoms |= FloatControls::PRESERVE_NAN | FloatControls::PRESERVE_INF;
        }
        if self.is_pattern { freedoms } else { FloatControls::empty() }
    }

    fn lane(
        &mut self,
        op: AluOp,
        size: u8,
        written: &Operation,
        srcs: &[Lanes<V>],
        channel: usize,
    ) -> Result<Lane<V>, String> {
        let freedoms = self.freedoms(written);
        let is_unpreserved = |float: V| {
            float.is_nan() & freedoms.contains(FloatControls::PRESERVE_NAN).into()
                | float.is_infinite() & freedoms.contains(FloatControls::PRESERVE_INF).into()
        };
        let has_free_zeros = freedoms.contains(FloatControls::PRESERVE_SIGNED_ZERO);
        let gives_float = info(op).result.ty.base == BaseType::Float;

        let mut undefined = TruthOf::<V>::from(false);
        let mut values: SmallVec<[SmallVec<[V; 4]>; 4]> = SmallVec::new();
        for (src, operand) in srcs.iter().zip(&info(op).srcs) {
            let is_float = operand.ty.base == BaseType::Float;
            let mut own: SmallVec<_> = src.iter().map(|lane| lane.value).collect();
            for at in operand.num_components.map_or(channel..channel + 1, |_| 0..src.len()) {
                undefined = undefined | src[at].is_undefined;
                if is_float {
                    undefined = undefined | is_unpreserved(src[at].value);
                }
                if is_float && has_free_zeros && shows_zero_sign(op) && self.choose() {
                    own[at] = with_other_zero(src[at].value);
                }
            }
            values.push(own);
        }
        let slices: SmallVec<[&[V]; 4]> = values.iter().map(SmallVec::as_slice).collect();
        let is_unfused = op == AluOp::FfmaWeak && self.choose();
        let computed = if is_unfused { AluOp::Fmad } else { folded_as(op, RELEASE) };
        let value = V::compute(computed, &slices, channel, size)
            .ok_or(format!("`{op}` has no defined value"))?;
        let src =
            |index: usize| srcs[index.min(srcs.len() - 1)].get(channel).unwrap_or(&srcs[0][0]);
        let is_undefined = undefined | is_undefined(op, |index| src(index).value, size);
        let mut lane = match op {
            _ if op.is_vec() => srcs[channel][0],
            AluOp::Mov => *src(0),
            AluOp::Bcsel | AluOp::B32csel => {
                let takes_second = src(0).value.unsigned().is_eq(0);
                let either = |a: TruthOf<V>, b: TruthOf<V>| !takes_second & a | takes_second & b;
                let is_undefined =
                    src(0).is_undefined | either(src(1).is_undefined, src(2).is_undefined);
                Lane { value, is_undefined, is_float: either(src(1).is_float, src(2).is_float) }
            }
            _ => Lane { value, is_undefined, is_float: gives_float.into() },
        };
        if gives_float {
            self.see(value);
            lane.is_undefined = lane.is_undefined | is_unpreserved(value);
        }
        let mut has_free_sign = has_free_zeros && gives_float;
        for name in written.conditions.iter().filter(|_| self.is_pattern) {
            let wraps =
                |is_signed| conditions::wraps(op, [src(0).value, src(1).value], value, is_signed);
            match conditions::of_instruction(name) {
                Some(Use::FloatWithoutSignedZero) => has_free_sign = size >= 16,
                Some(Use::NoWrap { is_signed }) if wraps(is_signed).is_some() => {
                    lane.is_undefined = lane.is_undefined | wraps(is_signed).expect("just seen");
                }
                Some(Use::Any | Use::Float | Use::LowBits(_)) => {}
                _ => self.seen.gap = Some(format!("the condition `{name}` is not known")),
            }
        }
        if has_free_sign && self.choose() {
            lane.value = with_other_zero(value);
        }
        Ok(lane)
    }
}

/// Whether the sign of a zero source can change more than the sign of a zero result.
fn shows_zero_sign(op: AluOp) -> bool {
    use AluOp::*;
    matches!(op, Frcp | Frsq | Fdiv | Fpow | FcopysignPco | F2bf)
        || op.name().starts_with("pack_half")
}

fn with_other_zero<V: Value>(value: V) -> V {
    V::select(value.is_zero(), value.fneg(), value)
}
