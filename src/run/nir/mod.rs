//! Executes NIR. This file has the state of a wave; `control` walks the cf nodes.

mod content;
mod control;
mod deref;
mod instr;
mod io;
mod sampling;
mod storage;
mod subgroup;
mod system;

use std::sync::OnceLock;

use cranelift_entity::EntityRef;

pub(super) use io::slot_of;

use super::inputs::{Content, Usage};
use super::memory::{Address, Memory};
use super::value::Vector;
use super::{Executable, Inputs, MAX_LANES, Options, Outcome, Reason, Refusal, Space, Value};
use nir_ir::{Body, Channel, DefId, Instr, InstrId, Origin, Shape, Stage, ValueTypes};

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
        let end = (u64::BITS - self.0.leading_zeros()) as u8;
        (0..end).filter(move |&lane| self.contains(lane.into()))
    }
}

/// An instruction that a wave has just executed.
#[derive(Debug)]
pub struct Step<'a> {
    /// The index of its function.
    pub function: usize,
    pub instr: InstrId,
    pub active: Lanes,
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
    pub crosses_lanes: bool,
    has_derivatives: bool,
}

impl Code {
    pub(super) fn new(body: &Body) -> Self {
        let mut starts = vec![0];
        for instr in (0..body.instr_capacity()).map(InstrId::new) {
            starts.push(starts[instr.index()] + usize::from(body.num_components(instr)));
        }
        let any = |test: fn(&Instr) -> bool| body.instrs().any(|instr| test(&body[instr]));
        Self {
            starts,
            types: OnceLock::new(),
            crosses_lanes: any(subgroup::crosses_lanes),
            has_derivatives: any(|instr| subgroup::derivative_of(instr).is_some()),
        }
    }

    fn values_per_lane(&self) -> usize {
        self.starts[self.starts.len() - 1]
    }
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

    fn bit_size(self) -> u8 {
        self.instr.shape().bit_size
    }

    fn in_lane(self, lane: u8) -> Self {
        Self { lane, ..self }
    }

    /// A value for each component of the def.
    fn each(self, component: impl FnMut(u8) -> Value) -> Vector {
        (0..self.instr.shape().num_components).map(component).collect()
    }

    fn invalid(self, what: &str) -> Reason {
        Reason::Invalid(format!("`{}` with {what}", self.instr.opcode_name().escape_debug()))
    }

    fn not_modelled(self) -> Reason {
        Reason::NotModelled(format!("`{}`", self.instr.opcode_name().escape_debug()))
    }
}

/// Where the components of an access lie.
#[derive(Clone, Copy)]
struct Access {
    address: Address,
    /// The least distance between components, in bytes.
    stride: u64,
    /// A value that is defined if the address is.
    basis: Value,
    content: Option<Content>,
    differs_by_lane: bool,
}

impl Access {
    fn at(address: Address) -> Self {
        Self {
            address,
            stride: 1,
            basis: Value::uint(0, 32),
            content: None,
            differs_by_lane: false,
        }
    }

    /// Moves on by `count` times `unit` bytes.
    fn offset(self, count: Value, unit: u64) -> Self {
        let address = self.address.plus(count.bits().wrapping_mul(unit));
        Self { address, basis: self.basis.depending_on(count), ..self }
    }

    fn component(self, component: u8, bit_size: u8) -> Address {
        let bytes = if bit_size == 1 { 4 } else { u64::from(bit_size).div_ceil(8) };
        self.address.plus(u64::from(component) * bytes.max(self.stride))
    }
}

struct Wave<'a, 'o> {
    executable: &'a Executable<'a>,
    options: &'a Options,
    observer: Option<&'o mut dyn FnMut(&Step)>,
    memory: Memory<'a>,
    /// How many lanes run, with those that only complete a quad.
    width: u8,
    active: Lanes,
    /// Lanes that run on for their neighbours' sake, and write no memory.
    helpers: Lanes,
    emit_counts: [u64; MAX_LANES as usize],
    steps: u64,
    /// The values in all live frames.
    held: usize,
    depth: usize,
    origin: Origin,
    undefined_at: Option<Origin>,
}

pub(super) fn run(
    executable: &Executable,
    inputs: &Inputs,
    options: &Options,
    observer: Option<&mut dyn FnMut(&Step)>,
) -> Result<Outcome, Refusal> {
    let (stage, lanes) = (executable.shader.stage, options.lanes.clamp(1, MAX_LANES));
    let needs_quads = executable.code.iter().flatten().any(|code| code.has_derivatives);
    let width = if needs_quads { lanes.next_multiple_of(4) } else { lanes };
    let mut wave = Wave {
        executable,
        options,
        observer,
        memory: Memory::new(inputs, stage),
        width,
        active: Lanes::first(width),
        helpers: Lanes(Lanes::first(width).0 & !Lanes::first(lanes).0),
        emit_counts: [0; _],
        steps: 0,
        held: 0,
        depth: 0,
        origin: Origin::NONE,
        undefined_at: None,
    };
    wave.run_entry().map_err(|reason| Refusal { reason, origin: wave.origin })?;
    let Wave { memory: Memory { reads, mut writes, .. }, helpers, undefined_at, steps, .. } = wave;
    writes.retain(|place, _| {
        let is_helper = place.lane.is_some_and(|lane| helpers.contains(lane.into()));
        let is_dropped = is_helper || stage == Some(Stage::Geometry);
        place.lane < Some(lanes) && !(place.region.space == Space::Output && is_dropped)
    });
    Ok(Outcome { stage, lanes, reads, writes, undefined_at, steps })
}

impl Wave<'_, '_> {
    fn stage(&self) -> Option<Stage> {
        self.executable.shader.stage
    }

    /// Notes that what happens next depends on `value`.
    fn steer_by(&mut self, value: Value) {
        if !value.is_defined() {
            self.undefined_at.get_or_insert(self.origin);
        }
    }

    /// Loads the def of the instruction.
    fn load(&mut self, at: At, access: Access) -> Vector {
        at.each(|component| {
            let content = || match at.bit_size() {
                1 => Some(Content::Bool),
                _ => access
                    .content
                    .or_else(|| content::by_use(at.frame, Channel { def: at.id, component })),
            };
            let usage = || Usage { content: content(), differs_by_lane: access.differs_by_lane };
            let address = access.component(component, at.bit_size());
            self.memory.load(address, at.lane, at.bit_size(), &usage).depending_on(access.basis)
        })
    }

    /// Loads a value that is no def, so that only the access knows its type.
    fn load_shape(&mut self, lane: u8, access: Access, shape: Shape) -> Vector {
        let usage = || Usage { content: access.content, differs_by_lane: access.differs_by_lane };
        let addresses = (0..shape.num_components).map(|own| access.component(own, shape.bit_size));
        let load = |address| self.memory.load(address, lane, shape.bit_size.clamp(1, 64), &usage);
        addresses.map(load).map(|value| value.depending_on(access.basis)).collect()
    }

    /// Stores the components that the instruction's write mask names.
    fn store(&mut self, at: At, access: Access, values: &[Value]) -> Vector {
        self.steer_by(access.basis);
        let mask = at.instr.as_intrinsic().and_then(|store| store.write_mask());
        for (component, &value) in (0..).zip(values) {
            if mask.is_none_or(|mask| mask.contains(component)) && self.may_write(at, access) {
                let address = access.component(component, value.scalar.bit_size());
                self.memory.store(address, at.lane, Some(at.lane), value);
            }
        }
        Vector::new()
    }

    fn may_write(&self, at: At, access: Access) -> bool {
        let region = self.memory.region(access.address.region);
        !self.helpers.contains(at.lane.into())
            || region.is_some_and(|region| region.space.is_private(self.stage()))
    }
}
