//! AMD hardware arguments: their layouts, and the lowering of intrinsics to them.
//!
//! The hardware starts a wave with its inputs in registers. Which input is where depends on the
//! driver, its release, the chip, the stage and the pipeline. An [`Abi`] holds what the settings,
//! the log and the dump say of these, and a guess for the rest. It lowers intrinsics, and it goes
//! the other way, from the loads of a lowered dump to names.

mod args;
mod fields;
mod fit;
mod guess;
mod layout;
mod load;
mod lower;
mod order;
mod reading;
mod reverse;
mod scalar;
mod sources;
mod system_values;
mod target;
mod usage;

pub use fields::{Bits, Field};
pub use lower::{Preview, Read, is_lowered};
pub use reverse::{Basis, Candidate, Naming, reads_argument};
pub use scalar::ScalarLoad;
pub use sources::Assumption;
pub use target::AmdTarget;

use self::reverse::Matches;
use self::target::Given;
use self::usage::Usage;
use crate::{Action, Pass};
use nir_ir::amd::{AmdFacts, Gfx};
use nir_ir::{Release, Shader};
use nir_settings::amd::{AmdSettings, Layout};

pub(crate) const PASSES: &[Pass] = &[Pass {
    name: "ac_nir_lower_intrinsics_to_args",
    summary: "Replaces system values with loads of AMD hardware arguments, for the target in `[amd]`.",
    params: &[],
    action: Action::Shader(|shader, context| Abi::new(shader, &context.settings.amd).lower(shader)),
}];

/// A shader's target and argument layout: what is stated, and the rest derived.
#[derive(Clone, Debug)]
pub struct Abi {
    pub target: AmdTarget,
    pub layout: Layout,
    /// The layout was derived to have the registers of `p_startpgm`.
    has_logged_registers: bool,
    matches: Matches,
    settings: AmdSettings,
    usage: Usage,
}

impl Abi {
    /// Takes time in the size of the shader; nothing else here does, but for the lowering itself.
    pub fn new(shader: &Shader, settings: &AmdSettings) -> Self {
        let mut usage = Usage::of(shader);
        if (Given { usage: &usage, settings }).overrides_log() {
            usage.provenance.amd = AmdFacts::default();
        }
        Self::resolve(usage, settings.clone())
    }

    fn resolve(usage: Usage, settings: AmdSettings) -> Self {
        let given = Given { usage: &usage, settings: &settings };
        let (likely, matches) = (given.likely(), Matches::find(given));
        let fitting = matches.targets.first().filter(|_| likely.conflict().is_none());
        let target = AmdTarget { release: likely.release, ..*fitting.unwrap_or(&likely) };
        let logged = usage.provenance.amd.args.as_ref().map(|rows| {
            let named =
                rows.iter().map(|(name, place)| Some((name.to_string().try_into().ok()?, *place)));
            named.flatten().collect()
        });
        let (layout, has_logged_registers) = match settings.args.clone().or(logged) {
            Some(stated) => (stated, false),
            None => layout::derive(&target, &usage),
        };
        Self { target, layout, has_logged_registers, matches, settings, usage }
    }

    /// The table that states the layout, as a noun phrase with code in backticks.
    fn stated_in(&self) -> Option<&'static str> {
        let logged = self.usage.provenance.amd.args.as_ref().map(|_| "the log's `ARGS:` table");
        self.settings.args.as_ref().map(|_| "`[amd.args]`").or(logged)
    }

    /// The same shader on another generation, with the layout derived.
    pub fn on(&self, gfx: Gfx) -> Self {
        let target = &self.target;
        let mut usage = self.usage.clone();
        (usage.stage, usage.next, usage.driver) =
            (Some(target.stage), target.next, Some(target.driver));
        usage.loads.clear();
        usage.provenance.amd = AmdFacts::default();
        let settings = AmdSettings {
            gfx: Some(gfx.into()),
            hw_stage: Some(target.hw_stage)
                .filter(|_| AmdTarget { gfx, wave_size: 64, ..*target }.conflict().is_none()),
            wave_size: target.wave_size.try_into().ok().filter(|_| gfx >= Gfx::Gfx10),
            ls_vgpr_init_bug: Some(target.ls_vgpr_init_bug && gfx == Gfx::Gfx9),
            use_llvm: Some(target.use_llvm),
            args: None,
            ..self.settings
        };
        Self::resolve(usage, settings)
    }

    /// The same target and layout under the rules of each release that could have printed the dump.
    pub fn in_possible_releases(&self) -> impl Iterator<Item = (Release, Self)> {
        let under = |release| Self { target: AmdTarget { release, ..self.target }, ..self.clone() };
        self.given().releases().into_iter().map(move |release| (release, under(release)))
    }
}
