//! The list of passes.

use super::{Pass, alu, amd, io, opt, regs, tex, types, vars};

const FAMILIES: [&[Pass]; 8] = [
    vars::PASSES,
    io::PASSES,
    tex::PASSES,
    types::PASSES,
    alu::PASSES,
    opt::PASSES,
    regs::PASSES,
    amd::PASSES,
];

/// Every pass, family by family.
pub fn all() -> impl Iterator<Item = &'static Pass> {
    FAMILIES.into_iter().flatten()
}

/// Takes either name of a pass that was renamed.
pub fn find(name: &str) -> Option<&'static Pass> {
    all().find(|pass| pass.name == name || pass.new_name() == Some(name))
}
