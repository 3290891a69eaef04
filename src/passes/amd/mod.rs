//! AMD hardware arguments: their layouts, and the lowering of intrinsics to them.
//!
//! The hardware starts a wave with its inputs in registers. Which input is where depends on the
//! chip, the stage and the pipeline, none of which a dump states, so an [`Abi`] holds what is
//! assumed of them. [`Arguments`] goes the other way, from the loads of a lowered dump to names.

mod fields;
mod fit;
mod layout;
mod lower;
mod radv;
mod reverse;
mod target;
mod usage;

use std::fmt::Write;

use itertools::Itertools;

pub use fields::Bits;
pub use fields::Field;
pub use lower::is_lowered;
pub use lower::{Preview, Read};
pub use reverse::{Arguments, Candidate, Naming};
pub use target::Assumption;
pub use target::Target;

use self::usage::Usage;
use crate::{Action, Pass};
use nir_ir::Shader;
use nir_settings::amd::{AmdSettings, Gfx, Layout};

pub(crate) const PASSES: &[Pass] = &[Pass {
    name: "ac_nir_lower_intrinsics_to_args",
    summary: "Replaces system values with loads of AMD hardware arguments, for the target in `[amd]`.",
    params: &[],
    action: Action::Shader(|shader, context| Abi::new(shader, &context.settings.amd).lower(shader)),
}];

/// A shader's target and argument layout: what the settings state, and the rest derived.
#[derive(Clone, Debug)]
pub struct Abi {
    pub target: Target,
    pub layout: Layout,
    settings: AmdSettings,
    usage: Usage,
}

impl Abi {
    /// Takes time in the size of the shader; nothing else here does, but for the lowering itself.
    pub fn new(shader: &Shader, settings: &AmdSettings) -> Self {
        Self::resolve(Usage::of(shader), settings.clone())
    }

    fn resolve(usage: Usage, settings: AmdSettings) -> Self {
        let target = Target::new(&usage, &settings);
        let layout = settings.args.clone().unwrap_or_else(|| layout::derive(&target, &usage));
        Self { target, layout, settings, usage }
    }

    /// The same shader on another generation, with the layout derived.
    pub fn on(&self, gfx: Gfx) -> Self {
        let usage =
            Usage { next: self.target.next, loads: Default::default(), ..self.usage.clone() };
        let settings = AmdSettings {
            gfx: Some(gfx),
            hw_stage: self
                .settings
                .hw_stage
                .filter(|_| Target { gfx, ..self.target }.conflict().is_none()),
            wave_size: self.settings.wave_size.filter(|_| gfx >= Gfx::Gfx10),
            ls_vgpr_init_bug: self.settings.ls_vgpr_init_bug.filter(|_| gfx == Gfx::Gfx9),
            args: None,
            ..self.settings
        };
        Self::resolve(usage, settings)
    }

    /// Each setting in effect, with where it comes from.
    pub fn assumptions(&self) -> Vec<Assumption> {
        self.target.assumptions(&self.usage, &self.settings)
    }

    /// Settings that state all of this.
    pub fn to_settings(&self) -> AmdSettings {
        let target = &self.target;
        AmdSettings {
            gfx: Some(target.gfx),
            hw_stage: Some(target.hw_stage),
            wave_size: target.wave_size.try_into().ok(),
            workgroup_size: Some(target.workgroup_size),
            ls_vgpr_init_bug: Some(target.ls_vgpr_init_bug),
            args: Some(self.layout.clone()),
        }
    }

    /// [`to_settings`](Self::to_settings) as the text of `nir-lsp.toml`, with each value's source
    /// in a comment and the arguments in their order.
    pub fn to_toml(&self) -> String {
        let values = toml::Table::try_from(self.to_settings()).expect("settings are a table");
        let mut text = "[amd]\n".to_owned();
        for Assumption { key, source, .. } in self.assumptions() {
            _ = match values.get(key) {
                Some(toml::Value::Table(_)) => writeln!(text, "\n[amd.{key}]  # {source}"),
                Some(value) => writeln!(text, "{key} = {value}  # {source}"),
                None => writeln!(text, "# The {key}: {source}"),
            };
        }
        for (name, place) in self.layout.iter().sorted_by_key(|(_, place)| place.index) {
            let key = name.to_string();
            let quote = if key.contains(['[', '.']) { "\"" } else { "" };
            let register = place.register.map(|first| format!(", register = {first}"));
            _ = writeln!(
                text,
                "{quote}{key}{quote} = {{ index = {}, file = \"{}\", size = {}{} }}",
                place.index,
                place.file,
                place.size,
                register.unwrap_or_default(),
            );
        }
        text
    }
}
