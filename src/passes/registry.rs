//! The list of passes, with what users need to know to call them.

use super::{Context, alu, io, opt, pipeline, regs, tex, types, vars};
use nir_ir::{Problem, Shader};

/// Whether a pass made progress, or what kept it from running.
pub type Outcome = Result<bool, Vec<Problem>>;

#[derive(Clone, Copy, Debug)]
pub enum Action {
    Shader(fn(&mut Shader, &Context) -> Outcome),
    /// Must see every use and every access, and so refuses an excerpt.
    WholeShader(fn(&mut Shader, &Context) -> Outcome),
    /// Takes a producer, then its consumer.
    Link(fn(&mut Shader, &mut Shader, &Context) -> Outcome),
}

/// A pass that users can name.
#[derive(Debug)]
pub struct Pass {
    pub name: &'static str,
    /// One sentence.
    pub summary: &'static str,
    pub params: &'static [Param],
    pub action: Action,
}

impl Pass {
    /// What Mesa calls it now, if that is not its `name`.
    pub fn new_name(&self) -> Option<&'static str> {
        RENAMED.iter().find(|names| names.0 == self.name).map(|names| names.1)
    }

    /// Whether it works on two stages at once.
    pub fn links_stages(&self) -> bool {
        matches!(self.action, Action::Link(_))
    }
}

/// A parameter, given as `key:value`.
#[derive(Debug)]
pub struct Param {
    pub name: &'static str,
    pub summary: &'static str,
    pub kind: ParamKind,
    /// As a user would write it.
    pub default: &'static str,
}

/// The values that a parameter takes.
#[derive(Clone, Copy, Debug)]
pub enum ParamKind {
    Flag,
    /// Decimal or `0x` hexadecimal, up to this much.
    Number(u64),
    /// One of these words.
    Choice(&'static [&'static str]),
    /// Any of these words, joined by `+`.
    Set(&'static [&'static str]),
}

const FAMILIES: [&[Pass]; 9] = [
    vars::PASSES,
    io::PASSES,
    tex::PASSES,
    types::PASSES,
    alu::PASSES,
    opt::PASSES,
    regs::PASSES,
    pipeline::PASSES,
    crate::amd::PASSES,
];

/// Every pass, family by family.
pub fn all() -> impl Iterator<Item = &'static Pass> {
    FAMILIES.into_iter().flatten()
}

/// The passes that Mesa 26.0 renamed, each with its new name.
const RENAMED: [(&str, &str); 2] = [
    ("nir_copy_prop", "nir_opt_copy_prop"),
    ("nir_lower_indirect_derefs", "nir_lower_indirect_derefs_to_if_else_trees"),
];

/// Takes either name of a pass that was renamed.
pub fn find(name: &str) -> Option<&'static Pass> {
    all().find(|pass| pass.name == name || pass.new_name() == Some(name))
}
