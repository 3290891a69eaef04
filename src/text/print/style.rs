//! What a printed text depends on besides its shader.

use crate::dialect::Dialect;
use nir_ir::{Body, Shader, ValueTypes};

pub(crate) struct Style<'a> {
    pub dialect: Dialect,
    /// `%`, or `ssa_` in the text that Mesa makes for a debugger.
    pub sigil: &'static str,
    /// By function, if the lines are to stand among those of an earlier text.
    pub models: Vec<Option<Model<'a>>>,
}

/// A body as an earlier text has it.
pub(crate) struct Model<'a> {
    pub body: &'a Body,
    /// They chose the readings of its constants, which must not change with a constant's uses.
    pub types: ValueTypes,
    /// How many digits its names are padded to.
    pub digits: usize,
}

impl Style<'_> {
    pub(crate) fn of(shader: &Shader) -> Self {
        Self { dialect: Dialect::printed(&shader.provenance), sigil: "%", models: Vec::new() }
    }

    pub(super) fn model(&self, function: usize) -> Option<&Model<'_>> {
        self.models.get(function)?.as_ref()
    }
}

pub(crate) fn has_marked_def(body: &Body) -> bool {
    body.instrs().any(|instr| body[instr].def.is_some_and(|def| def.mark.is_some()))
}
