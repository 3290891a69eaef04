//! What AMD's argument lowering makes of an intrinsic, and which argument a lowered load reads.

mod argument;
mod lowering;
mod scalar;

use itertools::Itertools;

pub use lowering::{ArgumentRow, Lowering};

use super::Markdown;
use nir_ir::{Body, InstrId, Shader, Vendor};
use nir_passes::amd::{Abi, Assumption};
use nir_settings::amd::AmdSettings;

/// The AMD features of one shader. Making it takes time in the shader's size; no query does.
#[derive(Clone, Debug)]
pub struct AmdView {
    pub abi: Abi,
    /// `None` if nothing says whose driver printed the dump.
    is_amd: Option<bool>,
}

impl AmdView {
    /// What `settings` leave open is inferred from the shader.
    pub fn new(shader: &Shader, settings: &AmdSettings) -> Self {
        let vendor = shader.provenance.vendor;
        let is_known = shader.provenance.driver.is_some() || vendor.is_some();
        let is_amd = is_known.then_some(vendor == Some(Vendor::Amd));
        Self { abi: Abi::new(shader, settings), is_amd }
    }

    /// For an intrinsic that is lowered, an argument load, or bits that are taken from one. `body`
    /// is that of `shader.functions[function]`.
    pub fn hover(&self, function: usize, body: &Body, id: InstrId) -> Option<Markdown> {
        self.lowering_hover(function, body, id)
            .or_else(|| Some(argument::hover(&self.abi.naming(body, id)?, &self.abi)))
    }

    /// A short label for an argument load, or for bits that are taken from one. It ends in `?`
    /// unless the name is certain.
    pub fn argument_label(&self, body: &Body, id: InstrId) -> Option<String> {
        argument::label(&self.abi.naming(body, id)?)
    }
}

/// What is known of the target and what is assumed. Settings with the same source stand together.
fn sources(abi: &Abi, is_shown: impl Fn(&str) -> bool) -> Markdown {
    let mut all = abi.assumptions();
    all.retain(|own| abi.depends_on(own.key) && is_shown(own.key));
    let phrase = |own: &Assumption| match own.key {
        "release" => format!("Mesa {}", own.value),
        "driver" => own.value.clone(),
        "stage" => format!("a {} shader", own.value),
        "args" => "`args`".to_owned(),
        key => format!("`{key}` {}", own.value),
    };
    let list = |is_known| {
        let chosen = || all.iter().filter(|own| own.is_known == is_known);
        let with_source = |source| {
            let alike = chosen().filter(|own| &own.source == source);
            format!("{} ({source})", alike.map(phrase).join(", "))
        };
        chosen().map(|own| &own.source).unique().map(with_source).join("; ")
    };
    let (known, assumed, mut text) = (list(true), list(false), Markdown::new());
    if !known.is_empty() {
        text.prose(format_args!("Known: {known}.")).paragraph();
    }
    if !assumed.is_empty() {
        text.prose(format_args!("Assumes {assumed}. `[amd]` and `mesa.release` set them."));
    }
    text
}
