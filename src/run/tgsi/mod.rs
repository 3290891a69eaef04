//! Lifts TGSI to NIR that computes the same, so that one interpreter runs both.
//!
//! Temporaries become registers, inputs and outputs the slots that their semantics name, and each
//! instruction a few NIR instructions with its origin.

mod alu;
mod operand;
mod resource;

use rustc_hash::FxHashMap;

use super::{Reason, Refusal};
use nir_ir::{
    AluOp, Body, Builder, Cursor, DefId, Function, HeaderKey, IfId, IndexKey, Intrinsic,
    IntrinsicOp, Jump, LoopId, Origin, Scope, Shader, Variables,
};
use nir_tgsi::{Declaration, File, Instruction, Kind, Opcode, Program};

/// A construct whose end is yet to come.
enum Open {
    If(IfId),
    Loop(LoopId),
}

struct Lifter<'a> {
    program: &'a Program,
    /// The slot of each vertex attribute, where it is known.
    attributes: &'a FxHashMap<u32, u32>,
    b: Builder<'a>,
    variables: &'a mut Variables,
    /// The declarations of inputs, outputs and system values, by file and first register.
    declarations: std::collections::BTreeMap<(File, u32), &'a Declaration>,
    registers: FxHashMap<File, DefId>,
    open: Vec<Open>,
}

pub(super) fn lift(program: &Program, attributes: &FxHashMap<u32, u32>) -> Result<Shader, Refusal> {
    let (mut shader, mut body) = (Shader::new(program.stage), Body::new());
    let start = Cursor::BlockEnd(body.start_block());
    let mut lifter = Lifter {
        program,
        attributes,
        b: Builder::new(&mut body, start, Origin::NONE),
        variables: &mut shader.variables,
        declarations: program.declarations.iter().map(|own| ((own.file, own.first), own)).collect(),
        registers: FxHashMap::default(),
        open: Vec::new(),
    };
    for instruction in program.instructions.iter().take_while(|own| own.opcode != Opcode::END) {
        lifter.b.origin = instruction.origin;
        lifter
            .instruction(instruction)
            .map_err(|reason| Refusal { reason, origin: instruction.origin })?;
    }
    if !lifter.open.is_empty() {
        return Err(Reason::Invalid("a branch or loop that does not end".into()).into());
    }
    let size =
        ["WIDTH", "HEIGHT", "DEPTH"].map(|axis| lifter.property(&format!("CS_FIXED_BLOCK_{axis}")));
    if let [Some(x), Some(y), Some(z)] = size {
        shader.header.set(HeaderKey::WorkgroupSize, format!("{x}, {y}, {z}"));
    }
    shader.functions.push(Function {
        name: "main".into(),
        body: Some(body),
        ..Function::default()
    });
    Ok(shader)
}

fn not_modelled(what: impl std::fmt::Display) -> Reason {
    Reason::NotModelled(format!("`{what}`"))
}

impl<'a> Lifter<'a> {
    fn property(&self, name: &str) -> Option<&'a str> {
        self.program.properties.iter().find(|own| own.name == name).map(|own| &*own.value)
    }

    fn instruction(&mut self, instruction: &Instruction) -> Result<(), Reason> {
        if !instruction.is_well_formed() {
            return Err(Reason::Invalid(
                "an unknown opcode, or the wrong number of operands".into(),
            ));
        }
        let result = match instruction.opcode.info().kind {
            Kind::Flow => return self.flow(instruction),
            Kind::Texture => Some(self.texture(instruction)?),
            Kind::Load | Kind::Store | Kind::Atomic => self.memory(instruction)?,
            Kind::Effect => self.effect(instruction)?,
            _ if instruction.opcode == Opcode::RESQ => self.memory(instruction)?,
            _ => Some(self.arithmetic(instruction)?),
        };
        let (Some(mut result), Some(dst)) = (result, instruction.dst()) else { return Ok(()) };
        if instruction.saturate && !instruction.opcode.info().dsts[0].is_64_bit() {
            result = self.b.alu(AluOp::Fsat, [result]);
        }
        self.write(dst, result)
    }

    fn flow(&mut self, instruction: &Instruction) -> Result<(), Reason> {
        match (instruction.opcode, self.open.last()) {
            (Opcode::IF | Opcode::UIF, _) => {
                let test = if instruction.opcode == Opcode::IF { AluOp::Fneu } else { AluOp::Ine };
                let value = self.scalar(instruction, 0)?;
                let condition = self.b.alu_imm(test, value, 0);
                self.open.push(Open::If(self.b.push_if(condition)));
            }
            (Opcode::ELSE, Some(&Open::If(id))) => self.b.push_else(id),
            (Opcode::ENDIF, Some(&Open::If(id))) => {
                self.open.pop();
                self.b.pop_if(id);
            }
            (Opcode::BGNLOOP, _) => {
                let id = self.b.body.insert_loop(self.b.cursor, self.b.origin);
                self.b.cursor = Cursor::BlockEnd(self.b.body[id].header());
                self.open.push(Open::Loop(id));
            }
            (Opcode::ENDLOOP, Some(&Open::Loop(id))) => {
                self.open.pop();
                self.b.cursor = Cursor::BlockEnd(self.b.body[id].after());
            }
            (Opcode::BRK, _) => _ = self.b.jump(Jump::Break),
            (Opcode::CONT, _) => _ = self.b.jump(Jump::Continue),
            (Opcode::RET, _) => _ = self.b.jump(Jump::Return),
            (Opcode::ELSE | Opcode::ENDIF | Opcode::ENDLOOP, _) => {
                return Err(Reason::Invalid(format!("an unmatched `{}`", instruction.opcode)));
            }
            (opcode, _) => return Err(not_modelled(opcode)),
        }
        Ok(())
    }

    fn effect(&mut self, instruction: &Instruction) -> Result<Option<DefId>, Reason> {
        use {IntrinsicOp::*, Opcode::*};
        let (op, count) = match instruction.opcode {
            NOP => return Ok(None),
            KILL => (Terminate, 0),
            DEMOTE => (Demote, 0),
            BARRIER | MEMBAR => {
                let scope =
                    if instruction.opcode == BARRIER { Scope::Workgroup } else { Scope::None };
                self.b.effect(Intrinsic::new(Barrier).with(IndexKey::ExecutionScope, scope), []);
                return Ok(None);
            }
            KILL_IF => return self.kill_if(instruction).map(|()| None),
            EMIT | ENDPRIM => return self.emit(instruction).map(|()| None),
            READ_HELPER => (IsHelperInvocation, 1),
            BALLOT => (Ballot, 4),
            VOTE_ANY => (VoteAny, 1),
            VOTE_ALL => (VoteAll, 1),
            VOTE_EQ => (VoteIeq, 1),
            READ_FIRST => (ReadFirstInvocation, 4),
            READ_INVOC => (ReadInvocation, 4),
            opcode => return Err(not_modelled(opcode)),
        };
        let mut srcs = self.sources(instruction)?;
        if count == 1 {
            srcs.iter_mut().for_each(|src| *src = self.b.channel(*src, 0));
        }
        if count == 0 {
            self.b.effect(Intrinsic::new(op), []);
        }
        Ok((count > 0)
            .then(|| self.b.load(Intrinsic::new(op), srcs, nir_ir::Shape::new(count, 32))))
    }

    fn kill_if(&mut self, instruction: &Instruction) -> Result<(), Reason> {
        let value = self.source(instruction, 0)?;
        let negative = self.b.alu_imm(AluOp::Flt, value, 0);
        let none = self.b.bool(false);
        let any = self.b.alu(AluOp::BanyInequal4, [negative, none]);
        self.b.effect(Intrinsic::new(IntrinsicOp::TerminateIf), [any]);
        Ok(())
    }

    fn emit(&mut self, instruction: &Instruction) -> Result<(), Reason> {
        let stream = self.immediate(instruction, 0)?;
        let op = if instruction.opcode == Opcode::EMIT {
            IntrinsicOp::EmitVertex
        } else {
            IntrinsicOp::EndPrimitive
        };
        self.b.effect(Intrinsic::new(op).with(IndexKey::StreamId, i64::from(stream)), []);
        Ok(())
    }
}
