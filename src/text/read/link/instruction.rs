//! Adds the instruction of one line to the body.

use std::sync::Arc;

use smallvec::{SmallVec, smallvec};

use super::BodyLinker;
use super::flow::Reference;
use crate::read::map::Entity;
use crate::read::statement::{Action, Dest, Name, NamedVariable, Operand, Operation};
use crate::releases::names;
use nir_ir::diagnostic::{Diagnostic, Severity};
use nir_ir::{
    Alu, AluOp, Cursor, Def, Deref, DerefKind, Instr, InstrId, InstrKind, IntrinsicOp, Jump,
    Opaque, OpaqueKind, Part, Shape, Src, Variable,
};

const MOST_SUGGESTIONS: usize = 256;

impl BodyLinker<'_, '_> {
    pub(super) fn operation(&mut self, operation: &Operation) {
        let mut kind = self.kind(&operation.action);
        let shape = match &operation.dest {
            Dest::None => None,
            Dest::Value(def) => Some(def.shape),
            Dest::Register(register, mask) => Some(self.written_shape(register, *mask, &kind)),
        };
        let mut srcs = SmallVec::<[Src; 4]>::new();
        for (index, operand) in operation.operands.iter().enumerate() {
            srcs.push(match &kind {
                InstrKind::Alu(alu) => {
                    self.alu_src(alu.op, index, operation, shape.unwrap_or_default())
                }
                other => self.plain_src(operand, other),
            });
        }
        self.modernize(&mut kind, &srcs, shape);
        self.hint_at_unknown(&kind);

        let named = if let Dest::Value(def) = operation.dest { Some(def) } else { None };
        let mut instr = Instr::new(kind, srcs, None, self.dump.origin());
        instr.notes.clone_from(&operation.notes);
        if self.is_cut_line() {
            Arc::make_mut(instr.notes.get_or_insert_default()).is_partial = true;
        }
        let id = self.place(instr, shape, named.filter(|_| !operation.saturate));
        let mut result = id;
        if operation.saturate {
            let float_controls = self.body[id].float_controls();
            let fsat = Alu { as_modifier: true, float_controls, ..AluOp::Fsat.into() };
            let fsat = Instr::new(InstrKind::Alu(fsat), [id.into()], None, self.dump.origin());
            result = self.place(fsat, shape, named);
        }
        if let Dest::Register(register, mask) = &operation.dest {
            self.write_register(register, *mask, result);
        }
        if let Action::Phi(blocks) | Action::Goto(blocks) = &operation.action {
            let reference = Reference { instr: id, line: self.dump.line, blocks: blocks.clone() };
            self.flow.references.push(reference);
        }
        self.flow.is_fresh = false;
        let def = named.map(|_| result);
        self.set_entity(Entity::Instr { function: self.function, instr: id, def });
    }

    /// Appends an instruction, with the def that the text names or else a spare one.
    fn place(&mut self, mut instr: Instr, shape: Option<Shape>, named: Option<Def>) -> InstrId {
        instr.def = named.or_else(|| shape.map(|shape| self.spare_def(shape)));
        let waits =
            instr.is_phi() && self.body.instrs_in(self.flow.block).all(|id| self.body[id].is_gap());
        let id = match named {
            Some(def) => self.define(instr, def.number),
            None => self.body.create(instr),
        };
        if waits {
            self.flow.waiting_phis.push((self.flow.block, id));
        } else {
            self.body.move_to(id, Cursor::BlockEnd(self.flow.block));
        }
        id
    }

    /// Appends an instruction that the text only implies.
    pub(super) fn implied(
        &mut self,
        kind: InstrKind,
        srcs: impl IntoIterator<Item = Src>,
        shape: Option<Shape>,
    ) -> InstrId {
        self.place(Instr::new(kind, srcs, None, self.dump.origin()), shape, None)
    }

    /// The blocks of phis and gotos are filled in at the end of the function.
    fn kind(&mut self, action: &Action) -> InstrKind {
        match action {
            Action::Plain(kind) => kind.clone(),
            Action::Phi(_) => InstrKind::Phi(SmallVec::new()),
            Action::Goto(..) => InstrKind::Jump(Jump::Return),
            Action::DerefVar(named) => {
                let NamedVariable { name, mode, precision, ty } = &**named;
                // Mesa declares only one of the inputs or outputs that share a slot.
                let variables = &mut self.dump.out.shader.variables;
                let var = *self.dump.bindings.variables.entry(name.clone()).or_insert_with(|| {
                    let undeclared = Variable::new(name.clone(), mode.clone(), ty.clone());
                    variables.push(Variable { precision: precision.clone(), ..undeclared })
                });
                let deref = Deref::new(DerefKind::Var(var), smallvec![mode.clone()], ty.clone());
                InstrKind::Deref(Box::new(deref))
            }
        }
    }

    fn plain_src(&mut self, operand: &Operand, user: &InstrKind) -> Src {
        let mut src = self.source(operand, 0);
        if matches!(user, InstrKind::Opaque(opaque) if opaque.kind == OpaqueKind::UnknownAlu) {
            src.def = self.apply_modifiers(operand, src.def, None, 0);
            src.swizzle =
                self.swizzle(operand, src.def).map_or(src.swizzle, |(swizzle, _)| swizzle);
        } else if self.body[src.def].kind != InstrKind::External
            && self.swizzle(operand, src.def).is_some()
        {
            let message = "only the sources of ALU instructions have swizzles";
            self.dump.report("syntax", self.dump.span(&operand.suffix), message);
        }
        src
    }

    fn alu_src(&mut self, op: AluOp, index: usize, operation: &Operation, shape: Shape) -> Src {
        let (operand, signature) = (&operation.operands[index], op.info().srcs.get(index));
        let shared_size = if op.info().result.ty.bit_size.is_none() { shape.bit_size } else { 0 };
        let bit_size = signature.and_then(|src| src.ty.bit_size).unwrap_or(shared_size);
        let mut src = self.source(operand, bit_size);
        if matches!(operand.name, Name::Literal) && self.body.shape(src.def).num_components == 1 {
            src.swizzle = nir_ir::Swizzle::splat(0);
        }
        let written = self.swizzle(operand, src.def);
        let fixed = signature.and_then(|src| src.num_components);
        let mask = match operation.dest {
            Dest::Register(_, mask) if fixed.is_none() => mask,
            _ => None,
        };
        if let Some((swizzle, letters)) = written {
            src.swizzle = swizzle;
            let channels = fixed.or(mask.map(|mask| mask.count())).unwrap_or(shape.num_components);
            if signature.is_some() && channels != 0 && letters != usize::from(channels) {
                let message = format!(
                    "`{op}` reads {channels} of this source's components here, but the swizzle has {letters}"
                );
                let severity =
                    if self.dump.out.is_whole { Severity::Error } else { Severity::Warning };
                let span = self.dump.span(&operand.span);
                let diagnostic = Diagnostic::new(severity, "swizzle-length", span, message);
                self.dump.out.diagnostics.push(diagnostic);
            }
        }
        if let Some(mask) = mask {
            src.swizzle = super::legacy::spread(src.swizzle, mask);
        }
        if operand.negate || operand.absolute {
            let ty = signature.filter(|_| op != AluOp::Mov).map(|src| src.ty.base);
            src.def = self.apply_modifiers(operand, src.def, ty, bit_size);
        }
        src
    }

    fn hint_at_unknown(&mut self, kind: &InstrKind) {
        let InstrKind::Opaque(opaque) = kind else { return };
        let Opaque { kind, name, .. } = &**opaque;
        let name = name.split(['!', '.']).next().unwrap_or_default();
        if *kind == OpaqueKind::Unreadable
            || *kind == OpaqueKind::UnknownAlu
                && name == opaque.name
                && names::is_opcode(name)
                && IntrinsicOp::from_name(name).is_none()
        {
            return;
        }
        let advice = self.dump.closest_opcode(name, *kind == OpaqueKind::UnknownIntrinsic);
        let advice = advice.map_or(String::new(), |closest| format!("; did you mean `{closest}`?"));
        let span = self.dump.map.span_of(&self.dump.origin().site(Part::Opcode));
        let message = format!("`{}` is not a known opcode{advice}", opaque.name);
        let hint = Diagnostic::new(Severity::Hint, "unknown-opcode", span, message);
        self.dump.out.diagnostics.push(hint);
    }
}

impl super::Linker<'_> {
    /// A new release's opcode may be on thousands of lines, so each name is compared once,
    /// and only so many names.
    fn closest_opcode(&mut self, name: &str, is_intrinsic: bool) -> Option<&'static str> {
        let may_compare = self.suggestions.len() < MOST_SUGGESTIONS;
        let compare = || may_compare.then(|| names::closest_opcode(name, is_intrinsic))?;
        *self.suggestions.entry((name.into(), is_intrinsic)).or_insert_with(compare)
    }
}
