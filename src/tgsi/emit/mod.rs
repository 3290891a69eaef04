//! From NIR to TGSI, as `nir_to_tgsi` does it.
//!
//! The emitter walks a shader with trivial registers once. Each value gets a temporary of its own,
//! unless it can stand for a constant or an input, or be written straight to an output or a
//! register. The allocator then packs the temporaries by their live intervals.

mod allocate;
mod alu;
mod constants;
mod declarations;
mod early_outputs;
mod images;
mod immediates;
mod inputs;
mod intrinsic;
mod liveness;
mod memory;
mod operands;
mod outputs;
mod properties;
mod resources;
mod texture;

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use self::declarations::Declarations;
use self::early_outputs::EarlyOutputs;
use self::operands::Temporaries;
use super::{Dst, Instruction, Opcode, Program, Src, Swizzle};
use nir_ir::{
    BlockId, Body, CfEvent, DefId, FloatModes, IfId, InstrId, InstrKind, Jump, Origin, Problem,
    Shader, Stage,
};
use nir_passes::{Failure, Runner, pipeline};
use nir_settings::tgsi::Target;

/// Translates a valid shader for the target of the runner's settings.
pub fn translate(mut shader: Shader, runner: &mut Runner) -> Result<Program, Failure> {
    let settings = &runner.settings.tgsi;
    let target = settings.target(&shader);
    // The pipeline refuses an excerpt, which no header would mend.
    if !shader.provenance.is_excerpt {
        stage_and_body(&shader)?;
    }
    pipeline::to_trivial_registers(&mut shader, runner)?;
    let mut program = emit(&shader, target)?;
    if settings.optimize {
        // A program that the optimizer skips stays as it is, and is still right.
        _ = super::optimize(&mut program, &target);
    }
    Ok(program)
}

fn stage_and_body(shader: &Shader) -> Result<(Stage, &Body), Vec<Problem>> {
    let refuse = |message: &str| vec![Problem::error(NO_TGSI, Origin::at_line(0), message)];
    match (shader.stage, shader.entry()) {
        (Some(stage), Some(body)) if stage <= Stage::Compute => Ok((stage, body)),
        (Some(stage), Some(_)) => Err(refuse(&format!("TGSI has no {stage} stage"))),
        (Some(_), None) => Err(refuse("the shader has no function to translate")),
        (None, _) => Err(refuse(
            "TGSI needs the stage; add a first line such as `shader: MESA_SHADER_FRAGMENT`",
        )),
    }
}

fn emit(shader: &Shader, target: Target) -> Result<Program, Vec<Problem>> {
    let (stage, body) = stage_and_body(shader)?;
    let mut emitter = Emitter {
        shader,
        body,
        stage,
        target,
        float_modes: FloatModes::possible(shader),
        declarations: Declarations::default(),
        immediates: Vec::new(),
        temporaries: Temporaries::default(),
        early_outputs: EarlyOutputs::new(stage, body),
        interface: inputs::Interface::default(),
        buffers: constants::ConstantBuffers::new(shader),
        values: SecondaryMap::with_capacity(body.instr_capacity()),
        registers: SecondaryMap::new(),
        instructions: Vec::with_capacity(body.instr_capacity() + body.block_capacity()),
        block_starts: SecondaryMap::new(),
        current: None,
        origin: body.origin,
        problems: Vec::new(),
    };
    emitter.declare_registers();
    if stage == Stage::Fragment {
        emitter.declare_fragment_inputs();
        emitter.declare_fragment_outputs();
    }
    emitter.declare_resources();
    emitter.emit_body();
    emitter.finish()
}

/// The code of every problem that the emitter reports.
const NO_TGSI: &str = "no-tgsi";

/// The error says why TGSI cannot express the instruction.
type Emitted<T = ()> = Result<T, String>;

struct Emitter<'a> {
    shader: &'a Shader,
    body: &'a Body,
    stage: Stage,
    target: Target,
    /// Each reading that the header allows.
    float_modes: SmallVec<[FloatModes; 1]>,
    declarations: Declarations,
    immediates: Vec<immediates::Slot>,
    temporaries: Temporaries,
    early_outputs: EarlyOutputs,
    interface: inputs::Interface,
    buffers: constants::ConstantBuffers,
    /// Where each def that has been emitted is read.
    values: SecondaryMap<DefId, Option<Src>>,
    /// Where each `decl_reg` is written.
    registers: SecondaryMap<DefId, Option<Dst>>,
    instructions: Vec<Instruction>,
    block_starts: SecondaryMap<BlockId, u32>,
    /// The instruction that is being translated.
    current: Option<InstrId>,
    origin: Origin,
    problems: Vec<Problem>,
}

impl Emitter<'_> {
    /// Runs `step` for what stands at `origin`, and notes a refusal there.
    fn at(&mut self, origin: Origin, step: impl FnOnce(&mut Self) -> Emitted) {
        self.origin = origin;
        if let Err(message) = step(self) {
            self.problems.push(Problem::error(NO_TGSI, origin, message));
        }
    }

    fn push(
        &mut self,
        opcode: Opcode,
        dst: impl Into<Option<Dst>>,
        srcs: impl IntoIterator<Item = Src>,
    ) -> &mut Instruction {
        let at = self.instructions.len();
        self.instructions.push(Instruction::new(opcode, dst.into(), srcs, self.origin));
        &mut self.instructions[at]
    }

    fn mark(&mut self, origin: Origin, opcode: Opcode) {
        self.origin = origin;
        self.push(opcode, None, []);
    }

    fn emit_body(&mut self) {
        let body = self.body;
        for event in body.walk() {
            match event {
                CfEvent::Block(block) => self.emit_block(block),
                CfEvent::If(id) => self.at(body[id].origin, |emitter| emitter.emit_if(id)),
                CfEvent::Else(id) if self.has_else(id) => self.mark(body[id].origin, Opcode::ELSE),
                CfEvent::Else(id) => self.mark(body[id].origin, Opcode::ENDIF),
                CfEvent::EndIf(id) if self.has_else(id) => {
                    self.mark(body[id].origin, Opcode::ENDIF);
                }
                CfEvent::EndIf(_) => {}
                CfEvent::Loop(id) => self.at(body[id].origin, |emitter| {
                    emitter.push(Opcode::BGNLOOP, None, []);
                    emitter.require(emitter.target.control_flow, "loops")
                }),
                CfEvent::Continue(id) => {
                    self.at(body[id].origin, |_| Err("TGSI has no continue construct".into()));
                }
                CfEvent::EndLoop(id) => self.mark(body[id].origin, Opcode::ENDLOOP),
            }
        }
        self.block_starts[body.end_block()] = self.instructions.len() as u32;
    }

    fn has_else(&self, id: IfId) -> bool {
        let list = self.body[id].else_list();
        list.first != list.last || !self.body[list.first].is_empty()
    }

    fn emit_if(&mut self, id: IfId) -> Emitted {
        self.require(self.target.control_flow, "branches")?;
        let condition = self.src(self.body[id].condition())?.swizzled(Swizzle::splat(0));
        let opcode = if self.target.native_integers { Opcode::UIF } else { Opcode::IF };
        self.push(opcode, None, [condition]);
        Ok(())
    }

    fn emit_block(&mut self, block: BlockId) {
        let body = self.body;
        // What the declarations computed belongs to the first block.
        if block != body.start_block() {
            self.block_starts[block] = self.instructions.len() as u32;
        }
        for instr in body.instrs_in(block) {
            self.current = Some(instr);
            self.at(body[instr].origin, |emitter| emitter.emit_instr(instr));
        }
    }

    fn emit_instr(&mut self, id: InstrId) -> Emitted {
        let instr = &self.body[id];
        match &instr.kind {
            // A constant becomes an immediate where it is read, and a deref fails at its user.
            InstrKind::Const(_) | InstrKind::Deref(_) => {}
            InstrKind::Undef => _ = self.define(id),
            InstrKind::Alu(alu) => self.emit_alu(id, *alu)?,
            InstrKind::Intrinsic(intrinsic) => self.emit_intrinsic(id, intrinsic)?,
            InstrKind::Tex(tex) => self.emit_texture(id, tex)?,
            InstrKind::Jump(Jump::Break) => _ = self.push(Opcode::BRK, None, []),
            InstrKind::Jump(Jump::Continue) => _ = self.push(Opcode::CONT, None, []),
            InstrKind::Opaque(_) => return Err("the meaning of this line is unknown".into()),
            _ => return Err(format!("TGSI has no equivalent of `{}`", instr.opcode_name())),
        }
        Ok(())
    }

    fn require(&self, supported: bool, what: impl std::fmt::Display) -> Emitted {
        if supported { Ok(()) } else { Err(format!("{} has no {what}", self.target.driver)) }
    }

    fn finish(mut self) -> Result<Program, Vec<Problem>> {
        if !self.problems.is_empty() {
            // The pipeline may have made several instructions of one line.
            self.problems
                .sort_by(|a, b| (a.site.origin, &a.message).cmp(&(b.site.origin, &b.message)));
            self.problems.dedup();
            return Err(self.problems);
        }
        self.declare_constant_buffers();
        // Allocation needs as much memory again.
        self.values = SecondaryMap::new();
        self.allocate_temporaries();
        self.instructions.retain(|done| done.dst().is_none_or(|dst| !dst.mask.is_empty()));
        self.mark(Origin::NONE, Opcode::END);
        let mut program = Program {
            stage: Some(self.stage),
            properties: self.properties(),
            declarations: self.declarations.finish(),
            immediates: self.immediates.iter().map(|slot| slot.immediate).collect(),
            instructions: self.instructions,
        };
        program.link_branches();
        Ok(program)
    }
}
