//! `nir_lower_indirect_derefs`: replaces a dynamic array index by a binary search.
//!
//! The access is repeated for each element in a tree of `if`s on the index, and phis gather what
//! is loaded. An access with several dynamic indices is lowered once for each. Compact arrays are
//! lowered whatever their mode, since they have no addressable elements.

use std::ops::Range;

use super::path::{self, Step};
use super::{MODES, modes, too_many_elements};
use crate::{Action, Outcome, Param, ParamKind, Pass};
use nir_ir::limits::EXPANDED_ELEMENTS;
use nir_ir::{AluOp, ArrayIndex, Body, Builder, DefId, InstrId, Shader, Src, VarMode, Variables};

pub(super) const PASS: Pass = Pass {
    name: "nir_lower_indirect_derefs",
    summary: "Turns accesses with a dynamic array index into a tree of ifs with direct ones.",
    params: &[
        Param {
            name: "modes",
            summary: "The modes of the variables to lower.",
            kind: ParamKind::Set(MODES),
            default: "function_temp+shader_temp+shader_in+shader_out",
        },
        Param {
            name: "max_lower_array_len",
            summary: "An access that chooses from more elements than this stays indirect.",
            kind: ParamKind::Number(u32::MAX as u64),
            default: "0xffffffff",
        },
    ],
    action: Action::Shader(|shader, context| {
        lower_indirect_derefs(shader, &modes(context), context.number("max_lower_array_len") as u32)
    }),
};

pub fn lower_indirect_derefs(shader: &mut Shader, modes: &[VarMode], max_len: u32) -> Outcome {
    let wanted = |body: &Body, variables: &Variables, instr| {
        choices(body, variables, modes, instr).filter(|&count| count <= max_len.into())
    };
    let mut total = 0;
    for body in shader.bodies() {
        for instr in body.instrs() {
            total += wanted(body, &shader.variables, instr).unwrap_or(0);
            if total > EXPANDED_ELEMENTS {
                return Err(vec![too_many_elements(body, instr)]);
            }
        }
    }
    shader.transform_with_variables(|body, variables| {
        // Last first, so that splitting a block moves each instruction once.
        let mut pending: Vec<InstrId> =
            body.instrs().filter(|&instr| wanted(body, variables, instr).is_some()).collect();
        while let Some(access) = pending.pop() {
            lower_first_index(body, access, &mut pending);
        }
        true
    });
    Ok(total > 0)
}

/// How many elements an indirect access to one of `modes` chooses from.
pub(super) fn choices(
    body: &Body,
    variables: &Variables,
    modes: &[VarMode],
    instr: InstrId,
) -> Option<u64> {
    let deref = path::is_load_or_store(body, instr).then(|| body[instr].src(0))?;
    let variable = &variables[body.deref_var(deref)?];
    let lengths =
        dynamic_steps(body, deref).map(|(step, _)| path::indexed_length(body, step).unwrap_or(0));
    let count = lengths.map(u64::from).reduce(u64::saturating_mul)?;
    (count > 0 && (variable.compact || modes.contains(&variable.mode))).then_some(count)
}

/// Each step with a dynamic index, and that index.
fn dynamic_steps(body: &Body, deref: DefId) -> impl Iterator<Item = (DefId, DefId)> {
    body.deref_path(deref).into_iter().filter_map(|step| match Step::of(body, step)? {
        Step::Index(ArrayIndex::Dynamic(index)) => Some((step, index)),
        _ => None,
    })
}

fn lower_first_index(body: &mut Body, access: InstrId, pending: &mut Vec<InstrId>) {
    let Some((step, index)) = dynamic_steps(body, body[access].src(0)).next() else { return };
    let length = path::indexed_length(body, step).unwrap_or(1);
    let mut search = Search { access, step, index, made: pending };
    let value = search.among(&mut Builder::before(body, access), 0..length);
    path::replace_load(body, access, value);
}

struct Search<'a> {
    access: InstrId,
    step: DefId,
    index: DefId,
    made: &'a mut Vec<InstrId>,
}

impl Search<'_> {
    /// Each call halves the range, so this goes at most 32 deep.
    fn among(&mut self, b: &mut Builder, elements: Range<u32>) -> DefId {
        if elements.len() <= 1 {
            return self.direct_access(b, elements.start);
        }
        let middle = elements.start.midpoint(elements.end);
        let is_low = b.alu_imm(AluOp::Ilt, self.index, middle.into());
        let branch = b.push_if(is_low);
        let low = self.among(b, elements.start..middle);
        b.push_else(branch);
        let high = self.among(b, middle..elements.end);
        b.pop_if(branch);
        if b.body[self.access].def.is_some() { b.if_phi(branch, low, high) } else { high }
    }

    fn direct_access(&mut self, b: &mut Builder, element: u32) -> InstrId {
        let old = b.body[self.access].clone();
        let deref = path::rebuild(b, old.src(0), |_, step| {
            (step == self.step).then_some(Step::Index(ArrayIndex::Const(element.into())))
        });
        let srcs = [Src::from(deref)].into_iter().chain(old.srcs()[1..].iter().copied());
        let access = b.instr(old.kind.clone(), srcs, old.def.map(|def| def.shape));
        self.made.push(access);
        access
    }
}
