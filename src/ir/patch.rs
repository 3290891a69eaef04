//! What an edit of a few lines did to a shader, for the analyses that outlast it.

use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::{Body, Instr, InstrId, Origin, Shader};

/// Some instructions of one block have been replaced in place.
///
/// None of them is a phi or a jump, or stands before a phi. Each has a line to itself, and reads
/// only values that earlier lines define. A value that is defined again has its old id, and one that
/// is not has no uses. So the rest of the shader is as it was, but for its [origins](Self::moved).
#[derive(Debug)]
pub struct Patch {
    /// An index of [`Shader::functions`].
    pub function: usize,
    pub old_lines: Range<u32>,
    pub new_lines: Range<u32>,
    /// The instructions of the old lines, as they were.
    pub old: FxHashMap<InstrId, Instr>,
    /// Those of the new lines, in order.
    pub new: Vec<InstrId>,
}

impl Patch {
    pub fn body<'a>(&self, shader: &'a Shader) -> &'a Body {
        shader.functions[self.function].body.as_ref().expect("a patch is of a body")
    }

    /// Where a line is now. `None` if it was replaced.
    pub fn moved(&self, origin: Origin) -> Option<Origin> {
        let is_replaced = origin.line().is_some_and(|line| self.old_lines.contains(&line));
        (!is_replaced).then(|| origin.moved(self.old_lines.end, self.new_lines.end))
    }
}

impl Shader {
    /// Moves the line `from`, and all below it, so that it is the line `to`.
    pub fn move_lines(&mut self, from: u32, to: u32) {
        if from == to {
            return;
        }
        let shift = |origin: &mut Origin| *origin = origin.moved(from, to);
        self.header.fields.iter_mut().for_each(|field| shift(&mut field.origin));
        self.variables.values_mut().for_each(|variable| shift(&mut variable.origin));
        for function in &mut self.functions {
            shift(&mut function.origin);
            function.body.iter_mut().flat_map(Body::origins_mut).for_each(shift);
        }
    }
}
