//! Executes NIR. This file has the state of a wave; `control` walks the cf nodes.

mod access;
mod atomic;
mod content;
mod control;
mod copy;
mod deref;
mod executable;
mod image;
mod instr;
mod io;
mod launch;
mod payload;
mod sampling;
mod scan;
mod slots;
mod stand_in;
mod storage;
mod subgroup;
mod system;
mod vendor;

use std::sync::OnceLock;

use cranelift_entity::{EntityRef, EntitySet};
use nir_ir::{Body, DefId, IndexKey, Instr, InstrId, InstrKind, Origin, Shape, Stage, ValueTypes};

use self::access::Access;
pub(crate) use self::executable::has_unplaced_uniforms;
pub use self::executable::{Executable, Subject};
pub(crate) use self::payload::is_vpm_store;
pub(crate) use self::slots::{built_in_slot, slot_number, slot_of, unknown_slot};
pub(crate) use self::storage::space_of;
pub use self::subgroup::reads_other_lanes;
pub(crate) use self::subgroup::{crosses_lanes, is_barrier};
pub(crate) use self::system::{
    fragment_slot, is_from_rasterizer, system_value_bound, system_value_of,
};
use crate::arithmetic::Arithmetic;
use crate::memory::Memory;
use crate::value::Vector;
use crate::{MAX_LANES, Options, Outcome, Reason, Value};

/// A set of lanes: an execution mask.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Lanes(pub u64);

impl Lanes {
    fn first(count: u8) -> Self {
        Self(u64::MAX >> (MAX_LANES - count))
    }

    pub fn contains(self, lane: u64) -> bool {
        lane < MAX_LANES.into() && self.0 >> lane & 1 == 1
    }

    fn count(self) -> u64 {
        self.0.count_ones().into()
    }

    pub fn iter(self) -> impl Iterator<Item = u8> + Clone {
        let rests = std::iter::successors(Some(self.0), |rest| Some(rest & rest.wrapping_sub(1)));
        rests.take_while(|&rest| rest != 0).map(|rest| rest.trailing_zeros() as u8)
    }
}

/// An instruction that a wave has just executed.
#[derive(Debug)]
pub struct Step<'a> {
    /// The index of its function.
    pub function: usize,
    pub instr: InstrId,
    pub active: Lanes,
    /// How many lanes the waves before it have.
    pub first_lane: u8,
    frame: &'a Frame<'a>,
}

impl Step<'_> {
    /// What a def of the same function now holds in a lane.
    pub fn value(&self, def: DefId, lane: u8) -> &[Value] {
        self.frame.get(def, lane)
    }
}

/// What is worked out once for a body.
#[derive(Debug)]
pub(super) struct Code {
    /// Where each def's components start among one lane's values, and then their total.
    starts: Vec<usize>,
    types: OnceLock<ValueTypes>,
    /// The values that the text uses and defines in no block.
    outside: Vec<InstrId>,
    /// The instructions that read other lanes.
    shared: EntitySet<InstrId>,
    pub crosses_lanes: bool,
    pub has_derivatives: bool,
}

impl Code {
    pub(super) fn new(body: &Body) -> Self {
        let mut starts = vec![0];
        for instr in (0..body.instr_capacity()).map(InstrId::new) {
            starts.push(starts[instr.index()] + usize::from(shape_of(body, instr).num_components));
        }
        let any = |test: fn(&Instr) -> bool| body.instrs().any(|instr| test(&body[instr]));
        let is_outside = |&id: &InstrId| {
            matches!(body[id].kind, InstrKind::External | InstrKind::Const(_))
                && body.block_of(id).is_none()
                && body.is_used(id)
        };
        let mut shared = EntitySet::new();
        shared.extend(body.instrs().filter(|&id| subgroup::reads_other_lanes(&body[id])));
        Self {
            starts,
            outside: (0..body.instr_capacity()).map(InstrId::new).filter(is_outside).collect(),
            shared,
            types: OnceLock::new(),
            crosses_lanes: any(subgroup::crosses_lanes),
            has_derivatives: any(|instr| subgroup::derivative_of(instr).is_some()),
        }
    }

    fn values_per_lane(&self) -> usize {
        self.starts[self.starts.len() - 1]
    }
}

/// For a value from outside an excerpt, the least that its ALU users need.
fn shape_of(body: &Body, id: InstrId) -> Shape {
    if body[id].kind != InstrKind::External || body[id].shape().is_known() {
        return body[id].shape();
    }
    let needs = body.uses(id).iter().map(|&at| {
        let user = at.instr()?;
        let info = body[user].alu_op()?.info();
        let of_result = info.result.ty.bit_size.is_none().then(|| body[user].shape().bit_size);
        let bit_size = info.srcs.get(at.src_index())?.ty.bit_size.or(of_result)?;
        let last = body.used_src(at).swizzle.take(body.src_width(user, at.src_index())).max()?;
        Some(Shape::new(last + 1, bit_size))
    });
    needs.flatten().max_by_key(|shape| shape.num_components).unwrap_or(Shape::UNKNOWN)
}

/// One call of a function.
#[derive(Debug)]
struct Frame<'a> {
    function: usize,
    body: &'a Body,
    code: &'a Code,
    values: Vec<Value>,
    /// For each lane, each argument.
    args: Vec<Vec<Vector>>,
}

impl Frame<'_> {
    fn range(&self, def: DefId, lane: u8) -> std::ops::Range<usize> {
        let base = usize::from(lane) * self.code.values_per_lane();
        base + self.code.starts[def.index()]..base + self.code.starts[def.index() + 1]
    }

    fn get(&self, def: DefId, lane: u8) -> &[Value] {
        &self.values[self.range(def, lane)]
    }

    fn set(&mut self, def: DefId, lane: u8, values: &[Value]) {
        let range = self.range(def, lane);
        self.values[range].iter_mut().zip(values).for_each(|(own, value)| *own = *value);
    }
}

/// One instruction as one lane sees it.
#[derive(Clone, Copy)]
struct At<'a> {
    frame: &'a Frame<'a>,
    id: InstrId,
    instr: &'a Instr,
    lane: u8,
}

impl<'a> At<'a> {
    fn src(self, index: usize) -> Result<&'a [Value], Reason> {
        let value = self.instr.srcs().get(index).map(|src| self.frame.get(src.def, self.lane));
        value.filter(|value| !value.is_empty()).ok_or_else(|| self.invalid("these sources"))
    }

    fn scalar(self, index: usize) -> Result<Value, Reason> {
        Ok(self.src(index)?[0])
    }

    fn shape(self) -> Shape {
        shape_of(self.frame.body, self.id)
    }

    fn bit_size(self) -> u8 {
        self.shape().bit_size
    }

    /// The bit size of the value that it stores, or else of the one that it loads.
    fn data_bit_size(self, is_store: bool) -> Result<u8, Reason> {
        Ok(if is_store { self.scalar(0)?.scalar.bit_size() } else { self.bit_size() })
    }

    /// A constant index of the intrinsic, or 0 if it has none.
    fn index(self, key: IndexKey) -> u64 {
        self.instr.as_intrinsic().and_then(|own| own.int(key)).unwrap_or(0) as u64
    }

    fn in_lane(self, lane: u8) -> Self {
        Self { lane, ..self }
    }

    /// A value for each component of the def.
    fn each(self, component: impl FnMut(u8) -> Value) -> Vector {
        (0..self.shape().num_components).map(component).collect()
    }

    fn invalid(self, what: &str) -> Reason {
        Reason::Invalid(format!("`{}` with {what}", self.instr.opcode_name().escape_debug()))
    }

    fn not_modelled(self) -> Reason {
        Reason::NotModelled(format!("`{}`", self.instr.opcode_name().escape_debug()))
    }
}

/// The wave that runs, and what all waves of a run share.
struct Wave<'a, 'o> {
    executable: &'a Executable<'a>,
    options: &'a Options,
    arithmetic: Arithmetic<'a>,
    observer: Option<&'o mut dyn FnMut(&Step)>,
    memory: Memory<'a>,
    /// How many lanes run, with those that only complete a quad.
    width: u8,
    active: Lanes,
    /// Lanes that run on for their neighbours' sake, and write no memory.
    helpers: Lanes,
    /// It waits for the other waves.
    is_at_barrier: bool,
    emit_counts: [u64; MAX_LANES as usize],
    copied_constants: Vec<vendor::CopiedConstants>,
    /// How often memory has been written.
    stores: u64,
    /// The values in all live frames.
    held: usize,
    origin: Origin,
    /// All but its reads and writes, which the memory keeps until the end.
    outcome: Outcome,
}

impl Wave<'_, '_> {
    fn stage(&self) -> Option<Stage> {
        self.executable.shader.stage
    }

    /// Notes that what happens next depends on `value`.
    fn steer_by(&mut self, value: Value) {
        if !value.is_defined() {
            self.outcome.undefined_at.get_or_insert(self.origin);
        }
    }
}

/// What source `index` gives to each channel.
fn swizzled(at: At, index: usize) -> Result<Vector, Reason> {
    let (values, width) = (at.src(index)?, at.frame.body.src_width(at.id, index));
    if at.instr.alu_op().is_none() {
        return Ok(values.into());
    }
    let channels = at.instr.srcs()[index].swizzle.take(width);
    let values = channels.map(|component| values.get(usize::from(component)).copied());
    values.collect::<Option<_>>().ok_or_else(|| at.invalid("a swizzle past its source"))
}
