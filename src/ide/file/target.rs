//! The assumptions that a user can change with one action.

use strum::IntoEnumIterator;

use super::File;
use nir_ir::{Driver, Release, Vendor};
use nir_settings::amd::{Gfx, HwStage};
use nir_settings::{divergence, tgsi};

/// What is assumed about the machine that a dump is for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Assumptions {
    /// Such as `Mesa 26.2 · gfx10.3 · wave64 · ngg`. An assumed release has a question mark.
    pub label: String,
    pub choices: Vec<Choice>,
}

/// A setting with a few values, written as in `--set`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Choice {
    pub key: &'static str,
    pub title: &'static str,
    pub current: String,
    pub values: Vec<String>,
}

fn choice<T: ToString>(
    key: &'static str,
    title: &'static str,
    current: impl ToString,
    values: impl IntoIterator<Item = T>,
) -> Choice {
    let values = values.into_iter().map(|value| value.to_string()).collect();
    Choice { key, title, current: current.to_string(), values }
}

impl File {
    /// For the NIR dump that is nearest to `offset`.
    pub fn target(&self, offset: usize) -> Option<Assumptions> {
        let dump = self.nearest_nir(offset)?;
        let nir = dump.nir()?;
        let preset = nir.divergence().assumption.basis.preset();
        let preset = preset.map_or("set by divergence.options".into(), |preset| preset.to_string());
        let tgsi = self.settings.tgsi.target(nir.shader());
        let amd = &nir.amd().abi.target;
        let provenance = &nir.shader().provenance;
        let (releases, native) = (Release::with_own_rules().rev(), tgsi.native_integers);
        let choices = vec![
            choice("mesa.release", "Mesa release", provenance.release, releases),
            choice("amd.gfx", "AMD generation", amd.gfx, Gfx::iter()),
            choice("amd.wave_size", "Wave size", amd.wave_size, [32, 64]),
            choice("amd.hw_stage", "Hardware stage", amd.hw_stage, HwStage::iter()),
            choice("divergence.driver", "Divergence options", preset, divergence::Driver::iter()),
            choice("tgsi.driver", "TGSI driver", tgsi.driver, tgsi::Driver::iter()),
            choice("tgsi.native_integers", "Native integers in TGSI", native, [true, false]),
        ];
        let doubt = if provenance.is_assumed() { "?" } else { "" };
        // No AMD target is assumed of another vendor's dump, unless the user has chosen one.
        let is_foreign = |driver: &Driver| {
            driver.vendor() != Some(Vendor::Amd) && self.settings.amd == Default::default()
        };
        let machine =
            provenance.driver.filter(is_foreign).map_or(amd.to_string(), |it| it.to_string());
        let label = format!("Mesa {}{doubt} · {machine}", provenance.release);
        Some(Assumptions { label, choices })
    }
}
