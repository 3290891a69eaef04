//! A function's control flow, phis, derefs and calls.
//!
//! The builder splits blocks as it adds control flow, and a loop's phi reads a later value. So a phi
//! is created where it stands, but gets its sources and its block at the end.

use nir_ir::{
    Body, Call, CallKind, CfEvent, CfList, Cfg, DefId, Deref, DerefKind, FloatControls, HeaderKey,
    InstrId, InstrKind, Jump, Origin, Release, Shape, Stage, ValueTypes,
};
use smol_str::SmolStr;

use super::code::{Code, Written, call, name};
use super::scope::Scope;
use super::types::lacks_stride;
use super::words;

pub(super) struct BodyWriter<'a> {
    pub scope: &'a Scope<'a>,
    pub body: &'a Body,
    pub types: ValueTypes,
    /// What the builder gives the next instruction.
    float_controls: FloatControls,
}

impl<'a> BodyWriter<'a> {
    pub(super) fn new(scope: &'a Scope, body: &'a Body, release: Release) -> Self {
        let types = ValueTypes::in_release(body, release);
        Self { scope, body, types, float_controls: FloatControls::empty() }
    }

    pub(super) fn write(mut self, code: &mut Code) {
        let body = self.body;
        let mode = self.scope.shader.header.number(HeaderKey::FloatControlsExecutionMode);
        if !code.has_new_api() && mode.is_some_and(|mode| mode != 0) {
            code.omission("what each instruction preserves. Here all follow the header.");
            code.line("b->fp_fast_math = b->shader->info.float_controls_execution_mode;");
        }
        for event in body.walk() {
            let origin = match event {
                CfEvent::Block(block) => {
                    for id in body.instrs_in(block) {
                        code.of_line(body[id].origin, |code| self.instr(code, id));
                    }
                    continue;
                }
                CfEvent::If(id) => body[id].origin,
                CfEvent::Loop(id) => body[id].origin,
                _ => Origin::NONE,
            };
            code.of_line(origin, |code| self.control_flow(code, event));
        }
        self.set_float_controls(code, FloatControls::empty());
        let cfg = Cfg::new(body);
        for (block, phi) in
            body.blocks().flat_map(|block| body.phis(block).map(move |phi| (block, phi)))
        {
            code.gap();
            code.of_line(body[phi].origin, |code| {
                let (name, nth_block) = (self.name(phi), code.helper("nth_block"));
                let numbered = |block| call(nth_block, [cfg.number(block)]);
                for (pred, def) in body[phi].phi_srcs() {
                    let (pred, value) = (numbered(pred), self.value(def)?);
                    code.line(format_args!("nir_phi_instr_add_src({name}, {pred}, {value});"));
                }
                let cursor = format!("nir_after_phis({})", numbered(block));
                code.line(format_args!("nir_instr_insert({cursor}, &{name}->instr);"));
                Ok(())
            });
        }
    }

    fn control_flow(&self, code: &mut Code, event: CfEvent) -> Written<()> {
        let body = self.body;
        let is_empty = |list: CfList| list.first == list.last && body[list.first].is_empty();
        let control = |kind, hint: &Option<SmolStr>| match hint {
            Some(hint) => name(
                &format!("->control = nir_{kind}_control_"),
                &hint.replace('\'', "").replace(' ', "_"),
            ),
            None => Ok(String::new()),
        };
        let closes = !matches!(event, CfEvent::If(_) | CfEvent::Loop(_));
        let opens = !matches!(event, CfEvent::EndIf(_) | CfEvent::EndLoop(_));
        code.depth -= usize::from(closes);
        let text = match event {
            CfEvent::If(id) => self.value(body[id].condition()).and_then(|condition| {
                Ok(format!("nir_push_if(b, {condition}){};", control("selection", &body[id].hint)?))
            }),
            CfEvent::Loop(id) => control("loop", &body[id].hint).map(|control| {
                let continues = body[id].continue_list().is_some() && code.has_new_api();
                let construct = "\nnir_loop_add_continue_construct(nir_cf_node_as_loop(nir_cursor_current_block(b->cursor)->cf_node.parent));";
                format!("nir_push_loop(b){control};{}", if continues { construct } else { "" })
            }),
            CfEvent::Else(id) if !is_empty(body[id].else_list()) => Ok("nir_push_else(b, NULL);".into()),
            CfEvent::Continue(_) => Ok("nir_push_continue(b, NULL);".into()),
            CfEvent::EndIf(_) => Ok("nir_pop_if(b, NULL);".into()),
            CfEvent::EndLoop(_) => Ok("nir_pop_loop(b, NULL);".into()),
            CfEvent::Else(_) | CfEvent::Block(_) => Ok(String::new()),
        };
        let written = text.map(|text| code.lines(&text));
        code.depth += usize::from(opens);
        written
    }

    fn instr(&mut self, code: &mut Code, id: InstrId) -> Written<()> {
        let instr = &self.body[id];
        let Shape { num_components, bit_size } = instr.shape();
        if instr.def.is_some() && !instr.shape().is_known() {
            return Err("a value whose size is not printed".into());
        }
        match &instr.kind {
            InstrKind::Alu(alu) => self.alu(code, id, *alu)?,
            InstrKind::Const(constant) => self.constant(code, id, constant),
            InstrKind::Intrinsic(intrinsic) => self.intrinsic(code, id, intrinsic)?,
            InstrKind::Tex(tex) => self.tex(code, id, tex)?,
            InstrKind::Deref(deref) => self.deref(code, id, deref)?,
            InstrKind::Call(callee) => self.call(code, id, callee)?,
            InstrKind::Undef => {
                let undef = call(code.helper("undef_here"), [num_components, bit_size]);
                self.define(code, id, undef);
            }
            InstrKind::Phi(_) => {
                let phi = call(code.helper("new_phi"), [num_components, bit_size]);
                code.line(format_args!("nir_phi_instr *{} = {phi};", self.name(id)));
            }
            InstrKind::Jump(Jump::Goto(_) | Jump::GotoIf { .. }) => {
                return Err("unstructured control flow".into());
            }
            InstrKind::Jump(_) => {
                code.line(format_args!("nir_jump(b, nir_jump_{});", instr.opcode_name()))
            }
            _ if instr.is_gap() => return Err("lines that are left out".into()),
            InstrKind::ParallelCopy(_) | InstrKind::Opaque(_) | InstrKind::External => {
                return Err(format!("`{}`", instr.opcode_name()));
            }
        }
        Ok(())
    }

    /// The variable for `%7`: `v7` if it is a `nir_def`, else the first letter of its instruction's type.
    pub(super) fn name(&self, def: DefId) -> String {
        let letter = match self.body[def].kind {
            InstrKind::Deref(_) => 'd',
            InstrKind::Phi(_) => 'p',
            InstrKind::Tex(_) => 't',
            _ => 'v',
        };
        format!("{letter}{}", self.body[def].def.map_or(0, |def| def.number))
    }

    /// As a pointer to `nir_def`.
    pub(super) fn value(&self, def: DefId) -> Written {
        let name = self.name(def);
        match self.body.block_of(def) {
            None => Err(format!("a use of %{}, which the text does not define,", &name[1..])),
            Some(_) if name.starts_with('v') => Ok(name),
            Some(_) => Ok(format!("&{name}->def")),
        }
    }

    pub(super) fn srcs(&self, id: InstrId) -> Written<Vec<String>> {
        self.body[id].srcs().iter().map(|src| self.value(src.def)).collect()
    }

    /// Names the result only if it is used, as Mesa's builds warn otherwise.
    pub(super) fn define(&self, code: &mut Code, id: InstrId, expression: String) {
        match self.body.is_used(id) {
            true => code.line(format_args!("nir_def *{} = {expression};", self.name(id))),
            false => code.line(expression + ";"),
        }
    }

    pub(super) fn set_float_controls(&mut self, code: &mut Code, controls: FloatControls) {
        if std::mem::replace(&mut self.float_controls, controls) != controls {
            code.line(match code.has_new_api() {
                true => format!("b->fp_math_ctrl = {};", words::float_controls(controls)),
                false => format!("b->exact = {};", !controls.is_empty()),
            });
        }
    }

    fn deref(&self, code: &mut Code, id: InstrId, deref: &Deref) -> Written<()> {
        let (body, scope, srcs) = (self.body, self.scope, self.srcs(id)?);
        let parent = || {
            body.deref_parent(id).map(|parent| self.name(parent)).ok_or("a deref of a plain value")
        };
        let index = || srcs.get(1).cloned().ok_or("an array deref with no index");
        let (kind, args) = match &deref.kind {
            DerefKind::Var(var) => ("var", vec![scope.variables[var].clone()]),
            DerefKind::Array(_) => ("array", vec![parent()?, index()?]),
            DerefKind::PtrAsArray(_) => ("ptr_as_array", vec![parent()?, index()?]),
            DerefKind::ArrayWildcard => ("array_wildcard", vec![parent()?]),
            DerefKind::Struct(_) => {
                let member =
                    scope.types.member_index(body, id).ok_or("a member of what is no struct")?;
                ("struct", vec![parent()?, member.to_string()])
            }
            DerefKind::Cast { ptr_stride, align_mul, align_offset } => {
                if deref.modes.iter().any(|mode| lacks_stride(&deref.ty, mode)) {
                    code.omission("the stride of this array.");
                }
                let modes = deref.modes.iter().map(ToString::to_string);
                let modes = words::flags("nir_variable_mode", modes, words::mode)?;
                let pointee = [modes, scope.types.expression(&deref.ty)?];
                let numbers = [ptr_stride, align_mul, align_offset].map(u32::to_string);
                ("cast_with_alignment", [&srcs[..], &pointee, &numbers].concat())
            }
        };
        // The builder takes the size from the parent. Only a kernel's pointers can have 64 bits.
        let usual = body[id].srcs().first().map(|src| body.shape(src.def));
        let usual = usual.or((scope.stage != Stage::Kernel).then_some(Shape::scalar(32)));
        let Shape { num_components, bit_size } = body.shape(id);
        let mut members =
            Vec::from_iter(deref.in_bounds.then(|| "arr.in_bounds = true".to_owned()));
        if usual != Some(body.shape(id)) {
            members.extend([
                format!("def.num_components = {num_components}"),
                format!("def.bit_size = {bit_size}"),
            ]);
        }
        let (name, built) = (self.name(id), call(format_args!("nir_build_deref_{kind}"), args));
        match body.is_used(id) || !members.is_empty() {
            true => code.line(format_args!("nir_deref_instr *{name} = {built};")),
            false => code.line(built + ";"),
        }
        members.iter().for_each(|member| code.line(format_args!("{name}->{member};")));
        Ok(())
    }

    fn call(&self, code: &mut Code, id: InstrId, Call { callee, kind }: &Call) -> Written<()> {
        let (builder, num_addresses) = match kind {
            CallKind::Direct => ("nir_build_call", 0),
            CallKind::Indirect => ("nir_build_indirect_call", 1),
            CallKind::Matrix(opcode) => return Err(format!("`{opcode}`")),
        };
        let args = [vec![self.scope.function(callee)?.clone()], self.srcs(id)?].concat();
        let text = match (args.len() - 1 == num_addresses, kind) {
            (true, _) => call(builder, args.into_iter().chain(["0, NULL".into()])),
            (false, CallKind::Direct) => call("nir_call", args),
            (false, _) => call("nir_call_indirect", args),
        };
        code.line(text + ";");
        Ok(())
    }
}
