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

use super::{Abi, Bits, Field, Target};
use crate::Outcome;
use nir_ir::{
    AluOp, Body, Builder, DefId, IndexKey, InstrId, Intrinsic, IntrinsicOp, Part, Problem, Shader,
    Shape,
};
use nir_settings::amd::{ArgName, ArgPlace, RegisterFile, Role};

/// The replacement, or why there is none.
type Lowered = Result<DefId, Stop>;

enum Stop {
    /// On this target the compiler's back end handles the intrinsic.
    Kept,
    /// A clause that says what is wrong.
    Impossible(String),
}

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
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Read {
    pub name: ArgName,
    pub place: ArgPlace,
    /// `None` for all of it.
    pub bits: Option<Bits>,
}

impl Read {
    /// Whether it is a pixel input that the hardware does not provide to this shader.
    pub fn is_disabled(&self) -> bool {
        self.name.info.role == Role::Pixel && self.place.register.is_none()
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
                Err(Stop::Kept) => false,
                Err(Stop::Impossible(reason)) => {
                    let message = format!("cannot lower `{}`: {reason}", body[id].opcode_name());
                    problems.push(Problem::error(
                        "amd-argument",
                        body[id].origin.site(Part::Opcode),
                        message,
                    ));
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
        let intrinsic = body[id].as_intrinsic().ok_or(Stop::Kept)?.clone();
        if let Some(names) = overwritten(intrinsic.op) {
            state
                .inputs
                .extend(names.iter().zip(body[id].srcs()).map(|(&name, src)| (name, src.def)));
            body.remove(id);
            return Ok(None);
        }
        let rule = rule(intrinsic.op).ok_or(Stop::Kept)?;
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
    target: Target,
    state: &'a mut State,
}

impl Lowering<'_> {
    fn has(&self, name: &str) -> bool {
        self.abi.layout.contains_key(&ArgName::of(name))
    }

    fn wrong_stage(&self) -> Stop {
        Stop::Impossible(format!("a {} shader does not have this value", self.target.stage))
    }

    fn place(&self, name: ArgName) -> Result<ArgPlace, Stop> {
        let Target { gfx, hw_stage, stage, .. } = self.target;
        Err(Stop::Impossible(match self.abi.layout.get(&name) {
            Some(&place) if place.size == name.info.size => return Ok(place),
            Some(place) => format!(
                "`{name}` has size {}, but `[amd.args]` says {}",
                name.info.size, place.size
            ),
            None if self.abi.settings.args.is_some() => {
                format!("it reads `{name}`, which `[amd.args]` does not list")
            }
            None => format!(
                "it reads `{name}`, which a {stage} shader does not get as `{hw_stage}` on {gfx}"
            ),
        }))
    }

    /// Loads an argument, of which `bits` will be used. An `upper_bound` of zero is none.
    fn load(&mut self, name: ArgName, bits: Option<Bits>, upper_bound: u32) -> Lowered {
        let place = self.place(name)?;
        let read = Read { name, place, bits };
        self.state.reads.push(read);
        let shape = Shape::new(place.size, 32);
        if read.is_disabled() {
            return Ok(self.b.undef(shape));
        }
        let op = match place.file {
            RegisterFile::Sgpr => IntrinsicOp::LoadScalarArgAmd,
            RegisterFile::Vgpr => IntrinsicOp::LoadVectorArgAmd,
        };
        let load = Intrinsic::new(op)
            .with(IndexKey::Base, i64::from(place.index))
            .with(IndexKey::ArgUpperBoundU32Amd, i64::from(upper_bound));
        Ok(self.b.load(load, [], shape))
    }

    fn arg(&mut self, name: &str) -> Lowered {
        self.bounded_arg(name, 0)
    }

    fn bounded_arg(&mut self, name: &str, upper_bound: u32) -> Lowered {
        self.load(ArgName::of(name), None, upper_bound)
    }

    /// The whole argument that holds a field.
    fn word_of(&mut self, field: Field) -> Lowered {
        self.load(ArgName::of(field.arg), Some(field.bits), 0)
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
