//! What AMD's argument lowering makes of an intrinsic, and which argument a lowered load reads.

mod argument;
mod lowering;

pub use lowering::{ArgumentRow, Lowering};

use super::Markdown;
use nir_ir::{Body, InstrId, Shader};
use nir_passes::amd::{Abi, Arguments};
use nir_settings::amd::AmdSettings;

/// The AMD features of one shader. Making it takes time in the shader's size; no query does.
#[derive(Clone, Debug)]
pub struct AmdView {
    pub abi: Abi,
    arguments: Arguments,
}

impl AmdView {
    /// What `settings` leave open is inferred from the shader.
    pub fn new(shader: &Shader, settings: &AmdSettings) -> Self {
        let abi = Abi::new(shader, settings);
        Self { arguments: Arguments::new(&abi), abi }
    }

    /// For an intrinsic that is lowered, an argument load, or bits that are taken from one. `body`
    /// is that of `shader.functions[function]`.
    pub fn hover(&self, function: usize, body: &Body, id: InstrId) -> Option<Markdown> {
        match self.lowering(function, body, id) {
            Some(lowering) => {
                Some(lowering.to_markdown(&self.generations(function, body, id), &self.abi))
            }
            None => self.arguments.naming(body, id).map(|naming| argument::hover(&naming)),
        }
    }

    /// A short label for an argument load, or for bits that are taken from one. It ends in `?`
    /// unless the name is certain.
    pub fn argument_label(&self, body: &Body, id: InstrId) -> Option<String> {
        argument::label(&self.arguments.naming(body, id)?)
    }
}
