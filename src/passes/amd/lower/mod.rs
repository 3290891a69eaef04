//! `ac_nir_lower_intrinsics_to_args`: system values become loads of hardware arguments.
//!
//! Each intrinsic is replaced where it stands, in program order. Vertex inputs are loaded once, at
//! the top of the function, and `overwrite_*_arguments_amd` replaces inputs for all later code.

mod pixel;
mod preview;
mod vertex;
mod workgroup;

use rustc_hash::FxHashMap;

pub use preview::Preview;

use super::args::{ArgInfo, Role};
use super::fields::{CS_WAVE_COUNT, GS_WAVE_COUNT, ORDERED_ID};
use super::{Abi, AmdTarget, Bits, Field};
use crate::Outcome;
use nir_ir::Release;
use nir_ir::amd::{ArgPlace, RegisterFile};
use nir_ir::diagnostic::closest;
use nir_ir::{
    AluOp, Body, Builder, DefId, IndexKey, InstrId, Intrinsic, IntrinsicOp, Part, Problem, Shader,
    Shape,
};

/// The replacement, or why there is none.
type Lowered = Result<DefId, Stop>;

enum Stop {
    /// The pass leaves the intrinsic. A clause says what takes care of it.
    Kept(&'static str),
    /// A clause that says what is wrong.
    Impossible(String),
}

const BACK_END: Stop = Stop::Kept("on this target the compiler's back end handles it");
const DRIVER: Stop = Stop::Kept("in this release a pass of the driver's own lowers it");
const NOT_HANDLED: Stop = Stop::Kept("the pass has no rule for it");

type Rule = fn(&mut Lowering, &Intrinsic) -> Lowered;

fn rule(op: IntrinsicOp) -> Option<Rule> {
    workgroup::rule(op).or_else(|| vertex::rule(op)).or_else(|| pixel::rule(op))
}

/// The inputs that the intrinsic's sources replace.
fn overwritten(op: IntrinsicOp) -> Option<&'static [&'static str]> {
    match op {
        IntrinsicOp::OverwriteVsArgumentsAmd => Some(&["vertex_id", "instance_id"]),
        IntrinsicOp::OverwriteTesArgumentsAmd => {
            Some(&["tes_u", "tes_v", "tes_patch_id", "tes_rel_patch_id"])
        }
        _ => None,
    }
}

/// Whether the pass handles this intrinsic, on some target.
pub fn is_lowered(op: IntrinsicOp) -> bool {
    rule(op).is_some() || overwritten(op).is_some()
}

/// An argument that a lowering reads.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Read {
    pub name: String,
    /// `None` for a `ttmp` register, which is no part of a layout.
    pub place: Option<ArgPlace>,
    /// `None` for all of it.
    pub bits: Option<Bits>,
}

impl Read {
    /// Whether it is a pixel input that the hardware does not provide to this shader.
    pub fn is_disabled(&self) -> bool {
        ArgInfo::of(&self.name).role == Role::Pixel
            && self.place.is_some_and(|place| place.register.is_none())
    }

    /// With code in backticks.
    pub fn meaning(&self) -> &'static str {
        ArgInfo::of(&self.name).meaning
    }

    /// Whether the waves of one workgroup get different values.
    fn differs_between_waves(&self) -> bool {
        match self.name.as_str() {
            "tg_size" => self.bits != Some(CS_WAVE_COUNT.bits),
            "merged_wave_info" => self.bits != Some(GS_WAVE_COUNT.bits),
            "gs_tg_info" => self.bits == Some(ORDERED_ID.bits),
            name => matches!(name, "tcs_wave_id" | "gs_wave_id" | "ttmp8"),
        }
    }
}

/// What lasts from one intrinsic of a function to the next.
#[derive(Default)]
struct State {
    /// Inputs that were preloaded or overwritten.
    inputs: FxHashMap<&'static str, DefId>,
    reads: Vec<Read>,
}

impl Abi {
    pub fn lower(&self, shader: &mut Shader) -> Outcome {
        let mut problems = Vec::new();
        let progress = shader.transform(|body| {
            let mut state = State::default();
            body.rewrite_instrs(|body, id| match self.lower_instr(body, id, &mut state) {
                Ok(_) => true,
                Err(Stop::Kept(_)) => false,
                Err(Stop::Impossible(reason)) => {
                    let message = format!("cannot lower `{}`: {reason}", body[id].opcode_name());
                    let site = body[id].origin.site(Part::Opcode);
                    problems.push(Problem::error("amd-argument", site, message));
                    false
                }
            })
        });
        if problems.is_empty() { Ok(progress) } else { Err(problems) }
    }

    /// Gives the value that took the instruction's place, if it had one.
    fn lower_instr(
        &self,
        body: &mut Body,
        id: InstrId,
        state: &mut State,
    ) -> Result<Option<DefId>, Stop> {
        let intrinsic = body[id].as_intrinsic().ok_or(NOT_HANDLED)?.clone();
        if let Some(names) = overwritten(intrinsic.op) {
            state
                .inputs
                .extend(names.iter().zip(body[id].srcs()).map(|(&name, src)| (name, src.def)));
            body.remove(id);
            return Ok(None);
        }
        let rule = rule(intrinsic.op).ok_or(NOT_HANDLED)?;
        if let Some(conflict) = self.target.conflict() {
            return Err(Stop::Impossible(conflict));
        }
        let b = Builder::after(body, id);
        let value =
            rule(&mut Lowering { b, id, abi: self, target: self.target, state }, &intrinsic)?;
        let (old, new) = (body.shape(id), body.shape(value));
        if old.is_known() && new.is_known() && old != new {
            return Err(Stop::Impossible(format!("the hardware gives a {new} value, not {old}")));
        }
        body.replace(id, value);
        Ok(Some(value))
    }
}

/// The lowering of one intrinsic.
struct Lowering<'a> {
    b: Builder<'a>,
    id: InstrId,
    abi: &'a Abi,
    target: AmdTarget,
    state: &'a mut State,
}

impl Lowering<'_> {
    fn has(&self, name: &str) -> bool {
        self.abi.layout.contains_key(name)
    }

    fn since(&self, year: u8, minor: u8) -> bool {
        self.target.release >= Release(year, minor)
    }

    /// Stops a rule that came to the pass with this release.
    fn only_since(&self, year: u8, minor: u8, before: Stop) -> Result<(), Stop> {
        if self.since(year, minor) { Ok(()) } else { Err(before) }
    }

    fn intrinsic(&self, op: IntrinsicOp) -> Intrinsic {
        Intrinsic::new(op).in_release(self.target.release)
    }

    fn wrong_stage(&self) -> Stop {
        Stop::Impossible(format!("a {} shader does not have this value", self.target.stage))
    }

    fn place(&self, name: &str, size: u8) -> Result<ArgPlace, Stop> {
        let AmdTarget { gfx, hw_stage, stage, .. } = self.target;
        let layout = &self.abi.layout;
        Err(Stop::Impossible(match (layout.get(name), self.abi.stated_in()) {
            (Some(&place), _) if place.size == size => return Ok(place),
            (Some(place), _) => {
                format!("`{name}` has size {size}, but the layout says {}", place.size)
            }
            (None, Some(table)) => {
                let unknown = layout.keys().filter(|own| ArgInfo::find(own.as_str()).is_none());
                let misspelt = closest(name, unknown.map(|own| own.as_str()));
                let hint = misspelt.map(|own| format!(" (it has `{own}`)")).unwrap_or_default();
                format!("it reads `{name}`, which {table} does not list{hint}")
            }
            (None, None) => format!(
                "it reads `{name}`, which a {stage} shader does not get as `{hw_stage}` on {gfx}"
            ),
        }))
    }

    /// Loads an argument, of which `bits` will be used. An `upper_bound` of zero is none.
    fn load(&mut self, name: &str, bits: Option<Bits>, upper_bound: u32) -> Lowered {
        let place = self.place(name, ArgInfo::of(name).size)?;
        Ok(self.load_from(name, place, bits, upper_bound))
    }

    fn load_from(&mut self, name: &str, place: ArgPlace, bits: Option<Bits>, bound: u32) -> DefId {
        use IntrinsicOp::*;
        let read = Read { name: name.into(), place: Some(place), bits };
        let ops = match place.file {
            RegisterFile::Sgpr => [LoadScalarArgAmd, LoadScalarArgWgDivAmd],
            RegisterFile::Vgpr => [LoadVectorArgAmd; 2],
        };
        self.read(read, ops, place.index, bound)
    }

    /// Loads a trap temporary, in which GFX12 passes the ids of a workgroup and of its waves.
    fn ttmp(&mut self, number: u16, bits: Option<Bits>, upper_bound: u32) -> DefId {
        use IntrinsicOp::*;
        let read = Read { name: format!("ttmp{number}"), place: None, bits };
        self.read(read, [LoadTtmpRegisterAmd, LoadTtmpRegisterWgDivAmd], number, upper_bound)
    }

    fn read(
        &mut self,
        read: Read,
        [op, per_wave]: [IntrinsicOp; 2],
        base: u16,
        bound: u32,
    ) -> DefId {
        let shape = Shape::new(read.place.map_or(1, |place| place.size), 32);
        let op = if self.since(26, 2) && read.differs_between_waves() { per_wave } else { op };
        let is_disabled = read.is_disabled();
        self.state.reads.push(read);
        if is_disabled {
            return self.b.undef(shape);
        }
        let load = (self.intrinsic(op))
            .with(IndexKey::Base, i64::from(base))
            .with(IndexKey::ArgUpperBoundU32Amd, i64::from(bound));
        self.b.load(load, [], shape)
    }

    fn arg(&mut self, name: &str) -> Lowered {
        self.bounded_arg(name, 0)
    }

    fn bounded_arg(&mut self, name: &str, upper_bound: u32) -> Lowered {
        self.load(name, None, upper_bound)
    }

    /// The whole argument that holds a field.
    fn word_of(&mut self, field: Field) -> Lowered {
        self.load(field.arg, Some(field.bits), 0)
    }

    /// Shifts where that does it.
    fn multiply(&mut self, value: DefId, factor: u32) -> DefId {
        match factor {
            1 => value,
            _ if factor.is_power_of_two() => {
                self.b.alu_imm(AluOp::Ishl, value, factor.ilog2().into())
            }
            _ => self.b.alu_imm(AluOp::Imul, value, factor.into()),
        }
    }

    fn field(&mut self, field: Field) -> Lowered {
        let word = self.word_of(field)?;
        Ok(self.extract(word, field.bits))
    }

    /// Uses the cheapest instruction that does it.
    fn extract(&mut self, word: DefId, bits: Bits) -> DefId {
        match (bits.first, bits.last()) {
            (0, 31) => word,
            (0, _) => self.b.alu_imm(AluOp::Iand, word, bits.mask()),
            (first, 31) => self.b.alu_imm(AluOp::Ushr, word, first.into()),
            _ => self.ubfe(word, bits),
        }
    }

    fn ubfe(&mut self, word: DefId, bits: Bits) -> DefId {
        let [first, count] = [bits.first, bits.count].map(|number| self.int(number.into()));
        self.b.alu(AluOp::Ubfe, [word, first, count])
    }

    fn int(&mut self, value: i64) -> DefId {
        self.b.int(value, 32)
    }
}
