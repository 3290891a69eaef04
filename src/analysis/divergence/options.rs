//! Which options and releases the analysis assumes.

use std::fmt;
use std::ops::RangeInclusive;

use itertools::Itertools;
use strum::VariantArray;

use nir_ir::{HeaderKey, Provenance, Release, Shader, Stage, Vendor};
use nir_settings::divergence::{DivergenceOption, DivergenceSettings, Driver};

/// The release whose Intel presets gained the options in [`is_recent`].
pub(super) const RECENT_OPTIONS: Release = Release(26, 2);

pub(super) fn is_recent(option: DivergenceOption) -> bool {
    use DivergenceOption::*;
    matches!(option, UniformLocalInvocationIdZ | TcsInvocationIdUniform)
}

/// A set of options.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Options(u16);

impl Options {
    pub(super) fn contains(self, option: DivergenceOption) -> bool {
        self.0 >> option as u16 & 1 == 1
    }

    pub(super) fn insert(&mut self, option: DivergenceOption) {
        self.0 |= 1 << option as u16;
    }

    pub(super) fn among(self, others: Self) -> Self {
        Self(self.0 & others.0)
    }
}

impl<'a> FromIterator<&'a DivergenceOption> for Options {
    fn from_iter<I: IntoIterator<Item = &'a DivergenceOption>>(options: I) -> Self {
        Self(options.into_iter().fold(0, |set, &option| set | 1 << option as u16))
    }
}

/// Where the options come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Basis {
    /// `divergence.options`.
    Options,
    /// `divergence.driver`.
    Driver(Driver),
    /// The dump or its log gives the driver away.
    Traces(Driver),
    /// Of the presets that the traces allow, none fits the printed marks better.
    Marks(Driver),
    /// Neither settings, traces nor marks.
    Default,
}

impl Basis {
    /// `None` if the options were listed.
    pub fn preset(self) -> Option<Driver> {
        match self {
            Self::Options => None,
            Self::Driver(driver) | Self::Traces(driver) | Self::Marks(driver) => Some(driver),
            Self::Default => Some(Driver::Generic),
        }
    }
}

/// What the analysis takes for granted. It displays as a phrase: "the `aco` preset, which …".
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Assumption {
    pub options: Vec<DivergenceOption>,
    pub basis: Basis,
    /// Whose rules apply. A value is uniform only if it is so in all of them.
    pub releases: RangeInclusive<Release>,
}

impl Assumption {
    /// What the settings or else the driver's traces say, before any look at the marks.
    pub(super) fn new(shader: &Shader, settings: &DivergenceSettings) -> Self {
        let (first, last) = shader.provenance.possible().into_inner();
        let releases = first..=last.min(Release::LATEST).max(first);
        let basis = match (&settings.options, settings.driver) {
            (Some(options), _) => {
                return Self { options: options.clone(), basis: Basis::Options, releases };
            }
            (None, Some(driver)) => Basis::Driver(driver),
            (None, None) => traced(&shader.provenance)
                .map_or(Basis::Default, |presets| Basis::Traces(presets[0])),
        };
        Self { options: Vec::new(), basis, releases }.with(basis, shader)
    }

    /// The same releases with another preset.
    pub(super) fn with(&self, basis: Basis, shader: &Shader) -> Self {
        let Some(preset) = basis.preset() else { return self.clone() };
        let applies = |&option: &DivergenceOption| {
            (!is_recent(option) || *self.releases.end() >= RECENT_OPTIONS)
                && (option != DivergenceOption::UniformLocalInvocationIdZ
                    || has_whole_layers(shader))
        };
        let options = preset.options().iter().copied().filter(applies).collect();
        Self { options, basis, releases: self.releases.clone() }
    }

    /// The same preset in other releases.
    pub(super) fn within(&self, releases: RangeInclusive<Release>, shader: &Shader) -> Self {
        Self { releases, ..self.clone() }.with(self.basis, shader)
    }

    /// The presets that the marks may choose between.
    pub(super) fn rivals(&self, shader: &Shader) -> &'static [Driver] {
        match self.basis {
            Basis::Options | Basis::Driver(_) => &[],
            _ => traced(&shader.provenance).unwrap_or(Driver::VARIANTS),
        }
    }
}

/// The presets of the driver that left its traces. The first claims the least to be uniform, or
/// else is the usual one.
fn traced(provenance: &Provenance) -> Option<&'static [Driver]> {
    use Driver::*;
    const INTEL: &[Driver] = &[IntelMultiPatch, Intel, IntelLegacy, Elk];
    Some(match (provenance.driver, provenance.vendor) {
        (Some(nir_ir::Driver::Radeonsi), _) => &[Radeonsi, Aco],
        (Some(nir_ir::Driver::Brw), _) => &INTEL[..3],
        (Some(nir_ir::Driver::Elk), _) => &[Elk],
        (Some(driver), _) if driver.vendor().is_none() => &[Generic],
        (_, Some(Vendor::Amd)) => &[Radv, Aco],
        (_, Some(Vendor::Intel)) => INTEL,
        (_, Some(Vendor::Qualcomm)) => &[Ir3, Ir3MemoryModel],
        (_, Some(Vendor::Broadcom)) => &[V3d],
        (_, Some(Vendor::Arm)) => &[Generic, PanfrostMerged],
        (_, Some(_)) => &[Generic],
        (_, None) => return None,
    })
}

/// Whether no subgroup, of at most 32 lanes, spans two z of the workgroup.
fn has_whole_layers(shader: &Shader) -> bool {
    matches!(shader.stage, Some(Stage::Compute | Stage::Kernel))
        && !shader.header.flag(HeaderKey::WorkgroupSizeVariable)
        && shader.header.workgroup_size().is_some_and(|[x, y, _]| x.wrapping_mul(y) % 32 == 0)
}

impl fmt::Display for Assumption {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let options = match &self.options[..] {
            [] => "no options".to_owned(),
            options => options.iter().map(|option| format!("`{option}`")).join(", "),
        };
        let (driver, reason) = match self.basis {
            Basis::Options => return write!(f, "{options}, from `divergence.options`"),
            Basis::Default => return write!(f, "no driver options; `divergence.driver` sets them"),
            Basis::Driver(driver) => (driver, "from `divergence.driver`"),
            Basis::Traces(driver) => (driver, "from the driver's traces"),
            Basis::Marks(driver) => (driver, "which best fits the printed marks"),
        };
        write!(f, "the `{driver}` preset ({options}), {reason}")
    }
}
