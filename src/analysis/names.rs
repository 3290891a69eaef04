//! What messages call values and blocks.

use crate::ir::{Body, DefId, Release, Shader};

/// The spelling of one dump.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Names {
    is_old: bool,
}

impl Names {
    pub(crate) fn of(shader: &Shader) -> Self {
        Self { is_old: *shader.releases.end() < Release(23, 2) }
    }

    pub(crate) fn value(self, body: &Body, def: DefId) -> String {
        match body[def].def {
            Some(def) if self.is_old => format!("ssa_{}", def.number),
            Some(def) => format!("%{}", def.number),
            None => format!("`{}`", body[def].opcode_name()),
        }
    }

    pub(crate) fn block(self, number: u32) -> String {
        if self.is_old { format!("block_{number}") } else { format!("b{number}") }
    }
}
