//! What messages call values and blocks.

use nir_ir::{AluOp, Body, DefId, IntrinsicOp, Release, Shader};

/// The spelling of one dump.
#[derive(Clone, Copy, Debug)]
pub struct Names {
    is_old: bool,
    has_old_registers: bool,
}

impl Names {
    pub fn of(shader: &Shader) -> Self {
        let releases = &shader.provenance.releases;
        Self {
            is_old: *releases.end() < Release(23, 2),
            has_old_registers: *releases.end() <= Release(23, 2),
        }
    }

    /// The name in the text. Old syntax has none for a modified source or a register's value, so
    /// those go by what they read or write.
    pub fn value(self, body: &Body, mut def: DefId) -> String {
        // A negation of an absolute value is the longest run of modifiers.
        for _ in 0..2 {
            def = if is_source_modifier(body, def) { body[def].src(0) } else { def };
        }
        match (self.register(body, def), body[def].def) {
            (Some(register), _) => register.to_owned(),
            (None, Some(def)) if self.is_old => format!("ssa_{}", def.number),
            (None, Some(def)) => format!("%{}", def.number),
            (None, None) => body[def].opcode_name().to_owned(),
        }
    }

    /// Whether the text writes it as an operand, with no line of its own.
    pub(crate) fn is_operand(self, body: &Body, def: DefId) -> bool {
        is_source_modifier(body, def)
            || body.reg_load(def).is_some() && self.register(body, def).is_some()
    }

    fn register(self, body: &Body, def: DefId) -> Option<&str> {
        let stored_to = || {
            let user = body.sole_use(def)?.instr()?;
            body.reg_store(user).filter(|_| body[user].origin == body[def].origin)
        };
        let reg = body.reg_load(def).or_else(stored_to).map_or(def, |access| access.reg);
        let is_register = reg != def || body[reg].intrinsic_op() == Some(IntrinsicOp::DeclReg);
        let notes = body[reg].notes.as_ref().filter(|_| self.has_old_registers && is_register)?;
        notes.comment.as_deref()
    }

    pub fn block(self, number: u32) -> String {
        if self.is_old { format!("block_{number}") } else { format!("b{number}") }
    }
}

fn is_source_modifier(body: &Body, def: DefId) -> bool {
    body[def].as_alu().is_some_and(|alu| alu.as_modifier && alu.op != AluOp::Fsat)
}
