//! Which negations, absolute values and saturations are written on other instructions.
//!
//! `nir_lower_to_source_mods` only marks them, and a later pass may give one a use that no modifier
//! can express: `vec2 -%1.x` would read back as an `ineg`. Such an instruction gets a line again.

use cranelift_entity::EntitySet;
use itertools::Itertools;

use nir_ir::{AluOp, BaseType, Body, InstrId, Src, Use};

pub(super) struct Modifiers<'a> {
    body: &'a Body,
    folded: EntitySet<InstrId>,
}

const NEGATIONS: [AluOp; 2] = [AluOp::Fneg, AluOp::Ineg];
const ABSOLUTES: [AluOp; 2] = [AluOp::Fabs, AluOp::Iabs];

impl<'a> Modifiers<'a> {
    pub(super) fn new(body: &'a Body, are_shown: bool) -> Self {
        let mut modifiers = Self { body, folded: EntitySet::new() };
        let is_marked = |&id: &InstrId| body[id].is_modifier();
        let marked = if are_shown { body.instrs().filter(is_marked).collect_vec() } else { vec![] };
        // Whether one can be folded depends on whether its users are.
        for instr in marked.into_iter().rev() {
            if modifiers.can_fold(instr) {
                modifiers.folded.insert(instr);
            }
        }
        modifiers
    }

    /// Whether the instruction has no line of its own.
    pub(super) fn is_folded(&self, instr: InstrId) -> bool {
        self.folded.contains(instr)
    }

    /// The `fsat` that is printed as this instruction's `.sat`, and whose name it takes.
    pub(super) fn saturation(&self, instr: InstrId) -> Option<InstrId> {
        self.body.sole_use(instr)?.instr().filter(|&user| self.is_one_of(user, &[AluOp::Fsat]))
    }

    /// What a source reads through its modifiers, whether negated, and whether as an absolute value.
    pub(super) fn strip(&self, src: Src) -> (Src, bool, bool) {
        let through = |src: Src, ops: &[AluOp]| match self.body[src.def].srcs() {
            [inner] if self.is_one_of(src.def, ops) => {
                (Src::swizzled(inner.def, src.swizzle.through(inner.swizzle)), true)
            }
            _ => (src, false),
        };
        let (src, is_negated) = through(src, &NEGATIONS);
        let (src, is_absolute) = through(src, &ABSOLUTES);
        (src, is_negated, is_absolute)
    }

    fn is_one_of(&self, instr: InstrId, ops: &[AluOp]) -> bool {
        self.is_folded(instr) && self.body[instr].alu_op().is_some_and(|op| ops.contains(&op))
    }

    fn can_fold(&self, instr: InstrId) -> bool {
        let uses = self.body.uses(instr);
        match self.body[instr].alu_op() {
            Some(AluOp::Fsat) => self.saturates_its_src(instr),
            Some(op) if NEGATIONS.contains(&op) || ABSOLUTES.contains(&op) => {
                !uses.is_empty() && uses.iter().all(|&at| self.can_write(op, at))
            }
            _ => false,
        }
    }

    /// A modifier has the type of the source that it stands on, and on a move that of a float.
    fn can_write(&self, op: AluOp, at: Use) -> bool {
        let Some(user) = at.instr().filter(|&user| self.body[user].as_alu().is_some()) else {
            return false;
        };
        let reads_float = self.body[user].alu_op() == Some(AluOp::Mov)
            || self.body.src_type(user, at.src_index()) == Some(BaseType::Float);
        let has_room =
            !self.is_folded(user) || ABSOLUTES.contains(&op) && self.is_one_of(user, &NEGATIONS);
        has_room && reads_float == matches!(op, AluOp::Fneg | AluOp::Fabs)
    }

    /// `.sat` replaces the whole result of an instruction, under that one's float controls.
    fn saturates_its_src(&self, fsat: InstrId) -> bool {
        let body = self.body;
        let [src] = body[fsat].srcs() else { return false };
        let alus = body[src.def].as_alu().zip(body[fsat].as_alu());
        alus.is_some_and(|(inner, own)| {
            !inner.as_modifier && inner.float_controls.contains(own.float_controls)
        }) && body.uses(src.def).len() == 1
            && body.block_of(src.def) == body.block_of(fsat)
            && body.shape(src.def) == body.shape(fsat)
            && src.swizzle.is_identity(body.num_components(fsat))
    }
}
