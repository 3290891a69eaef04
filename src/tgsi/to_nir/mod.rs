//! From TGSI to NIR: the shader that `nir` prints, and the one that the interpreter runs.
//!
//! Temporaries become variables, and inputs and outputs the slots that their semantics name. Each
//! instruction becomes a few NIR instructions with its origin, which compute just the channels that
//! it writes. Booleans stay 32 bits wide. For a reader, the variables then become SSA values.

mod alu;
mod effect;
mod flow;
mod header;
mod interface;
mod memory;
mod operand;
mod ssa;
mod storage;
mod texture;

use std::collections::BTreeMap;

use nir_ir::{
    AluOp, Body, Builder, Cursor, DefId, FloatControls, Function, Intrinsic, Origin, Provenance,
    Release, Shader, Shape,
};
use rustc_hash::FxHashMap;

use self::flow::Open;
pub use self::ssa::{Translation, translate};
use self::storage::Storage;
use crate::{Declaration, File, Instruction, Kind, Opcode, Program, Register, WriteMask};

/// What keeps a program from being translated. Each holds the words for the thing itself.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Obstacle {
    Unsupported(String),
    Invalid(String),
}

type Translated<T = ()> = Result<T, Obstacle>;

fn unsupported(what: impl std::fmt::Display) -> Obstacle {
    Obstacle::Unsupported(format!("`{what}`"))
}

fn undeclared(Register { file, index, .. }: Register) -> Obstacle {
    Obstacle::Invalid(format!("`{file}[{}]`, which is not declared", index.offset))
}

#[derive(Clone, Copy, PartialEq)]
enum Purpose {
    /// What TGSI leaves open comes out as in softpipe, and an output is stored when it is written.
    Running,
    /// Each opcode is its plainest counterpart, and outputs are stored when they are handed on.
    Reading,
}

/// The shader that computes what softpipe does for `program`. `attributes` has the slot of each
/// vertex attribute, where it is known.
pub fn lift(
    program: &Program,
    attributes: &FxHashMap<u32, u32>,
) -> Result<Shader, (Obstacle, Origin)> {
    Ok(build(program, Release::LATEST, Purpose::Running, attributes)?.shader)
}

/// What holds for the whole program.
struct Context<'a> {
    program: &'a Program,
    release: Release,
    purpose: Purpose,
    attributes: &'a FxHashMap<u32, u32>,
    /// By file and first register.
    declarations: BTreeMap<(File, u32), &'a Declaration>,
}

impl<'a> Context<'a> {
    fn property(&self, name: &str) -> Option<&'a str> {
        self.program.properties.iter().find(|own| own.name == name).map(|own| &*own.value)
    }

    fn declaration(&self, file: File, index: i32) -> Option<&'a Declaration> {
        let index = u32::try_from(index).ok()?;
        let (_, &found) = self.declarations.range((file, 0)..=(file, index)).next_back()?;
        (index <= found.last).then_some(found)
    }

    fn declaration_of(&self, register: Register) -> Translated<&'a Declaration> {
        self.declaration(register.file, register.index.offset).ok_or_else(|| undeclared(register))
    }
}

fn build(
    program: &Program,
    release: Release,
    purpose: Purpose,
    attributes: &FxHashMap<u32, u32>,
) -> Result<Translation, (Obstacle, Origin)> {
    let declarations =
        program.declarations.iter().map(|own| ((own.file, own.first), own)).collect();
    let context = &Context { program, release, purpose, attributes, declarations };
    let mut shader = Shader::new(program.stage);
    shader.provenance = Provenance::of(release);
    interface::declare(context, &mut shader);
    memory::declare(context, &mut shader);
    let samplers = texture::declare(context, &mut shader);
    header::fill(context, &mut shader);

    let routines = flow::routines(program)?;
    let mut storage = Storage::new(context, routines.len() > 1);
    let mut results = BTreeMap::new();
    for routine in routines {
        let mut body = Body::new();
        let start = Cursor::BlockEnd(body.start_block());
        let mut translator = Translator {
            context,
            shader: &mut shader,
            storage: &mut storage,
            samplers: &samplers,
            b: Builder::new(&mut body, start, Origin::NONE),
            results: &mut results,
            open: Vec::new(),
            is_main: routine.start == 0,
        };
        let translated = translator.routine(routine.clone());
        translated.map_err(|obstacle| (obstacle, translator.b.origin))?;
        let (name, attributes) = match routine.start {
            0 => ("main".into(), vec!["entrypoint".into()]),
            first => (flow::subroutine_name(first - 1), Vec::new()),
        };
        let function = Function { name, attributes, body: Some(body), ..Function::default() };
        shader.functions.push(function);
    }
    Ok(Translation { shader, results })
}

/// Builds one function.
struct Translator<'a> {
    context: &'a Context<'a>,
    shader: &'a mut Shader,
    storage: &'a mut Storage,
    samplers: &'a texture::Samplers,
    b: Builder<'a>,
    results: &'a mut BTreeMap<usize, (usize, DefId)>,
    open: Vec<Open>,
    is_main: bool,
}

impl Translator<'_> {
    /// Any instruction but those of control flow.
    fn instruction(&mut self, number: usize, instruction: &Instruction) -> Translated {
        let dst = instruction.dst();
        if dst.is_some_and(|dst| dst.mask.is_empty()) {
            return Ok(());
        }
        let info = instruction.opcode.info();
        self.b.float_controls =
            if instruction.precise { FloatControls::BANG } else { FloatControls::empty() };
        let result = match info.kind {
            Kind::Texture | Kind::Sample => Some(self.texture(instruction)?),
            Kind::Load | Kind::Store | Kind::Atomic => self.memory(instruction)?,
            Kind::Effect => self.effect(instruction)?,
            _ if instruction.opcode == Opcode::RESQ => self.memory(instruction)?,
            _ => Some(self.arithmetic(instruction)?),
        };
        let (Some(mut result), Some(dst)) = (result, dst) else { return Ok(()) };
        if instruction.saturate && !info.dsts[0].is_64_bit() {
            result = self.b.alu(AluOp::Fsat, [result]);
        }
        self.b.float_controls = FloatControls::empty();
        if self.context.purpose == Purpose::Reading {
            result = ssa::pin(&mut self.b, result);
            self.results.insert(number, (self.shader.functions.len(), result));
        }
        self.write(dst, result)
    }

    /// The components of `value` that are written. A shorter value repeats its last.
    fn written_of(&mut self, value: DefId, mask: WriteMask) -> DefId {
        let last = self.b.body.num_components(value) - 1;
        self.b.swizzle(value, mask.channels().map(|channel| channel.min(last)))
    }

    /// An intrinsic with `width` words as its result.
    fn load(
        &mut self,
        intrinsic: Intrinsic,
        srcs: impl IntoIterator<Item = DefId>,
        width: u8,
    ) -> DefId {
        self.b.load(intrinsic.in_release(self.context.release), srcs, Shape::new(width, 32))
    }

    fn perform(&mut self, intrinsic: Intrinsic, srcs: impl IntoIterator<Item = DefId>) {
        self.b.effect(intrinsic.in_release(self.context.release), srcs);
    }
}

/// The channels that an instruction writes.
fn written(instruction: &Instruction) -> WriteMask {
    instruction.dst().map_or(WriteMask::NONE, |dst| dst.mask)
}

/// How many channels reach up to the last of `mask`.
fn span(mask: WriteMask) -> u8 {
    mask.channels().last().map_or(0, |last| last + 1)
}
