//! Derefs, which Mesa writes as C expressions.

use itertools::Itertools;

use super::instr::InstrPrinter;
use nir_ir::{ArrayIndex, DefId, Deref, DerefKind, InstrId};

impl InstrPrinter<'_> {
    pub(super) fn deref(&self, instr: InstrId, deref: &Deref) -> String {
        let (opcode, ty) = (deref.kind.opcode_name(), &deref.ty);
        let precision = self.precision(instr).map(|word| format!(" {word}")).unwrap_or_default();
        let pointee = format!("({}{precision} {ty})", deref.modes.iter().format("|"));
        let parent = self.src(instr, 0);
        match &deref.kind {
            DerefKind::Var(var) => {
                format!("{opcode} &{} {pointee}", self.shader.variables[*var].name)
            }
            DerefKind::Cast { ptr_stride, align_mul, align_offset } => format!(
                "{opcode} ({ty} *){parent} {pointee}  (ptr_stride={ptr_stride}, align_mul={align_mul}, align_offset={align_offset})"
            ),
            _ => format!(
                "{opcode} &{} {pointee}{}  // &{}",
                self.deref_step(instr, parent, true),
                if deref.in_bounds { "  (in bounds)" } else { "" },
                self.deref_chain(instr)
            ),
        }
    }

    /// That of the variable, on each step of its path.
    fn precision(&self, instr: InstrId) -> Option<&str> {
        let var =
            self.style.dialect.has_deref_precisions().then(|| self.body.deref_var(instr))??;
        self.shader.variables[var].precision.as_deref()
    }

    /// An array or struct step, written after its parent.
    fn deref_step(&self, step: DefId, parent: String, parent_is_pointer: bool) -> String {
        let kind = self.body[step].as_deref().map(|deref| &deref.kind);
        let subscript = match (kind, self.body.deref_index(step)) {
            (Some(DerefKind::Struct(member)), _) => {
                return parent + if parent_is_pointer { "->" } else { "." } + member.as_str();
            }
            (_, Some(ArrayIndex::Const(index))) => index.to_string(),
            (_, Some(ArrayIndex::Dynamic(index))) => self.name(index),
            (_, None) => "*".to_owned(),
        };
        if parent_is_pointer {
            format!("(*{parent})[{subscript}]")
        } else {
            parent + "[" + &subscript + "]"
        }
    }

    /// The whole path from the variable or the last cast, as a C expression.
    fn deref_chain(&self, instr: InstrId) -> String {
        let (mut text, mut is_pointer) = (String::new(), true);
        for (depth, step) in self.body.deref_path(instr).into_iter().enumerate() {
            let Some(deref) = self.body[step].as_deref() else { continue };
            (text, is_pointer) = match &deref.kind {
                DerefKind::Var(var) => (self.shader.variables[*var].name.to_string(), false),
                DerefKind::Cast { .. } => (format!("({} *){}", deref.ty, self.src(step, 0)), true),
                _ if depth == 0 => (self.deref_step(step, self.src(step, 0), true), false),
                DerefKind::Struct(_) if is_pointer => {
                    (self.deref_step(step, format!("({text})"), true), false)
                }
                _ => (self.deref_step(step, text, is_pointer), false),
            };
            if matches!(deref.kind, DerefKind::Struct(_)) {
                let notes = self.body[step].notes.as_deref();
                text.extend(
                    notes.and_then(|notes| Some(format!(" ({})", notes.member_format.as_ref()?))),
                );
            }
        }
        text
    }
}
