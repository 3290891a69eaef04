//! What a log gives away of the driver and the release that printed it.

use std::sync::LazyLock;

use itertools::Itertools;
use nir_ir::{Driver, Release, Surroundings, Vendor};
use regex::bytes::Regex;

use super::cursor::{Cursor, contains};
use crate::releases::{Releases, since, until};

/// What some lines of a log give away.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Clues {
    releases: Releases,
    /// A version that the log states.
    stated: Option<Release>,
    driver: Option<Driver>,
    vendor: Option<Vendor>,
}

#[derive(Clone, Copy)]
enum Maker {
    Driver(Driver),
    /// Several of the vendor's drivers print this.
    Vendor(Vendor),
}

/// Words from titles, backend IR and statistics.
const TRACES: &[(Maker, &[&str])] = &[
    (
        Maker::Vendor(Vendor::Amd),
        &["before instruction selection", "ACO shader stage", "p_startpgm", "\"amdgcn-"],
    ),
    (Maker::Driver(Driver::Radv), &["disasm:", "DISASM:", "radv is not"]),
    (Maker::Driver(Driver::Radeonsi), &["SHADER KEY", "radeonsi: "]),
    (
        Maker::Vendor(Vendor::Intel),
        &["(SSA form)", "form) for vertex", "form) for fragment", "form) for compute"],
    ),
    (Maker::Driver(Driver::Brw), &["Non-SSA regs", ".mda/"]),
    (Maker::Driver(Driver::Elk), &["constants. Compacted", "vec4 shader: "]),
    (Maker::Driver(Driver::Ir3), &["dump nir", "form) for VERT", "form) for FRAG", "form) for CL"]),
    (Maker::Vendor(Vendor::Broadcom), &["_VERTEX prog ", "_FRAGMENT prog "]),
    (Maker::Driver(Driver::V3d), &["_BIN prog ", "_COMPUTE prog ", "v3d_compile"]),
    (Maker::Driver(Driver::Panfrost), &["= MOV.i32 ", "BRANCHZ.", "= LD_VAR", "block0: {"]),
    (Maker::Driver(Driver::Nak), &["NAK IR", "Structured NIR for"]),
    (Maker::Driver(Driver::Asahi), &["= get_sr ", "= preload ", "= device_load "]),
    (Maker::Driver(Driver::Llvmpipe), &["llvmpipe: "]),
    (Maker::Driver(Driver::R300), &["r300: Initial", "Radeon Compiler Program"]),
];

/// How the names of drivers' own passes start.
const PASS_PREFIXES: &[(Maker, &[&str])] = &[
    (Maker::Vendor(Vendor::Amd), &["ac_nir_"]),
    (Maker::Driver(Driver::Radv), &["radv_"]),
    (Maker::Driver(Driver::Radeonsi), &["si_"]),
    (Maker::Driver(Driver::Brw), &["brw_"]),
    (Maker::Driver(Driver::Elk), &["elk_"]),
    (Maker::Driver(Driver::Ir3), &["ir3_", "tu_"]),
    (Maker::Driver(Driver::V3d), &["v3d_"]),
    (Maker::Driver(Driver::Panfrost), &["pan_", "panvk_", "bi_", "bifrost_", "midgard_"]),
    (Maker::Driver(Driver::Nak), &["nak_", "nvk_"]),
    (Maker::Driver(Driver::Asahi), &["agx_", "hk_"]),
    (Maker::Driver(Driver::Llvmpipe), &["lp_", "lvp_"]),
    (Maker::Driver(Driver::R300), &["r300_"]),
];

/// The first release in which `brw`'s statistics differ from those of `elk`.
const INTEL_STATISTICS_DIFFER: Release = Release(24, 3);

/// Finds the lines that may hold a clue. It also finds headers, so that no search runs through a dump.
pub(super) static WORDS: LazyLock<Regex> = LazyLock::new(|| {
    let traces = TRACES.iter().flat_map(|(_, words)| words.iter().copied());
    let words = traces.chain(["Mesa 1", "Mesa 2", "shader: MESA"]).chain(super::amd::words());
    Regex::new(&words.map(regex::escape).join("|")).expect("a valid pattern")
});

impl From<Releases> for Clues {
    fn from(releases: Releases) -> Self {
        Self { releases, stated: None, driver: None, vendor: None }
    }
}

impl Clues {
    fn of_maker(table: &[(Maker, &[&str])], fits: impl Fn(&str) -> bool) -> Self {
        let row = table.iter().find(|(_, words)| words.iter().any(|word| fits(word)));
        let (driver, vendor) = match row {
            Some(&(Maker::Driver(driver), _)) => (Some(driver), driver.vendor()),
            Some(&(Maker::Vendor(vendor), _)) => (None, Some(vendor)),
            None => (None, None),
        };
        Self { driver, vendor, ..Self::default() }
    }

    /// The driver whose trace a line has.
    pub(super) fn of_traces(line: &[u8]) -> Self {
        WORDS.find(line).map_or_else(Self::default, |found| {
            Self::of_maker(TRACES, |word| word.as_bytes() == found.as_bytes())
        })
    }

    pub(super) fn of_pass(name: &str) -> Self {
        let releases = match name {
            "nir_copy_prop" | "nir_lower_indirect_derefs" => until(25, 3),
            "nir_opt_copy_prop" | "nir_lower_indirect_derefs_to_if_else_trees" => since(26, 0),
            _ => Releases::ANY,
        };
        Self { releases, ..Self::of_maker(PASS_PREFIXES, |prefix| name.starts_with(prefix)) }
    }

    /// The version that a program printed: alone on its line as in `mesa.txt`, or as a field of
    /// `glxinfo` or `vulkaninfo`. A sentence may as well be about another release.
    pub(super) fn of_version(line: &[u8]) -> Option<Self> {
        let start = memchr::memmem::find(line, b"Mesa ")?;
        let (before, mut at) = (&line[..start], Cursor(&line[start + "Mesa ".len()..]));
        let version = at.run(|byte| byte.is_ascii_digit() || byte == b'.')?;
        let release: Release = str::from_utf8(version).ok()?.parse().ok()?;
        let is_alone = before.trim_ascii().is_empty() && !super::nir::is_sentence(at.0);
        let fields = ["version string:", "driverInfo", "GL_VERSION", "Profile) "];
        let is_field = fields.iter().any(|field| contains(before, field));
        let is_full = version.iter().filter(|&&byte| byte == b'.').count() == 2;
        (is_full && (is_alone || is_field)).then(|| match release {
            // Development lies anywhere between two releases.
            Release(year, minor) if at.is_at("-devel") => {
                let first =
                    minor.checked_sub(1).map_or(Release(year - 1, 3), |it| Release(year, it));
                Releases { first, last: release }.into()
            }
            _ => Self { stated: Some(release), ..Self::default() },
        })
    }

    pub(super) fn has_same_release(self, other: Self) -> bool {
        self.releases.first.max(other.releases.first) <= self.releases.last.min(other.releases.last)
            && agree(self.stated, other.stated)
    }

    pub(super) fn has_same_driver(self, other: Self) -> bool {
        let vendor = |clues: Self| {
            (clues.vendor.is_some() || clues.driver.is_some()).then_some(clues.vendor)
        };
        agree(self.driver, other.driver) && agree(vendor(self), vendor(other))
    }

    /// Takes what `other` adds, and passes over what it contradicts.
    pub(super) fn add(&mut self, other: Self) {
        self.releases.narrow(other.releases);
        self.stated = self.stated.or(other.stated);
        if self.has_same_driver(other) {
            self.driver = self.driver.or(other.driver);
            self.vendor = self.vendor.or(other.vendor);
        }
    }

    /// What follows for a dump whose header has this `name:`.
    pub(super) fn surroundings(self, name: Option<&str>) -> Surroundings {
        let is_opengl = name.is_some_and(|name| {
            ["GLSL", "ARB", "TTN", "ff-"].iter().any(|start| name.starts_with(start))
        });
        let driver = match (self.driver, self.vendor) {
            (None, Some(Vendor::Amd)) if is_opengl => Some(Driver::Radeonsi),
            (Some(Driver::Elk), _) if self.releases.last < INTEL_STATISTICS_DIFFER => None,
            (driver, _) => driver,
        };
        Surroundings {
            release: self.stated,
            releases: (self.releases != Releases::ANY).then(|| self.releases.range()),
            driver,
            vendor: self.vendor,
            ..Surroundings::default()
        }
    }
}

fn agree<T: PartialEq>(one: Option<T>, other: Option<T>) -> bool {
    one.is_none() || other.is_none() || one == other
}
