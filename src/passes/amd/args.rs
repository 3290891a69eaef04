//! The arguments that RADV and radeonsi declare, from `args.tsv`.

use std::sync::LazyLock;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use nir_ir::Release;
use nir_ir::amd::RegisterFile;

static ARGS: LazyLock<FxHashMap<&str, ArgInfo>> = LazyLock::new(|| {
    let rows = include_str!("args.tsv").lines().skip(1);
    rows.map(ArgInfo::parse).map(|info| (info.name, info)).collect()
});

/// Each name with the one that it had before Mesa 25.3.
const RENAMED: [(&str, &str); 4] = [
    ("descriptors", "descriptor_sets"),
    ("nggc_settings", "ngg_culling_settings"),
    ("nggc_viewport_scale", "ngg_viewport_scale"),
    ("nggc_viewport_translate", "ngg_viewport_translate"),
];

/// What shaders do with an argument.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub(super) enum Role {
    /// Only the compiler's back end reads it, so it never shows in NIR.
    Backend,
    Pointer,
    /// It starts at a multiple of its size.
    Descriptor,
    /// The application may do anything with it.
    Value,
    Integer,
    Float,
    /// Only runs of its bits mean something.
    Fields,
    /// A pixel shader's input, which takes registers only when it is enabled.
    Pixel,
}

#[derive(Debug)]
pub(super) struct ArgInfo {
    pub name: &'static str,
    pub file: RegisterFile,
    /// The usual one, for the few whose size varies.
    pub size: u8,
    pub role: Role,
    /// With code in backticks.
    pub meaning: &'static str,
}

impl ArgInfo {
    fn parse(row: &'static str) -> Self {
        let (name, file, size, role, meaning) =
            row.split('\t').collect_tuple().expect("a full row");
        Self {
            name,
            file: file.parse().expect("a file"),
            size: size.parse().expect("a size"),
            role: role.parse().expect("a role"),
            meaning,
        }
    }

    /// For a name of any release, which may have an element.
    pub(super) fn find(name: &str) -> Option<&'static Self> {
        let name = name.split('[').next()?;
        let renamed = || RENAMED.iter().find(|&&(_, former)| former == name);
        ARGS.get(name).or_else(|| ARGS.get(renamed()?.0))
    }

    /// For a name in the source code.
    pub(super) fn of(name: &str) -> &'static Self {
        Self::find(name).expect("args.tsv has the name")
    }

    pub(super) fn name_in(&self, release: Release) -> &'static str {
        let renamed = RENAMED.iter().find(|&&(name, _)| name == self.name);
        renamed.filter(|_| release < Release(25, 3)).map_or(self.name, |&(_, former)| former)
    }

    /// Whether it only fills a place.
    pub(super) fn is_unused(&self) -> bool {
        self.name.starts_with("unused_")
    }
}

/// Rows are equal only to themselves.
impl PartialEq for ArgInfo {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Eq for ArgInfo {}

impl std::hash::Hash for ArgInfo {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        std::ptr::hash(self, state);
    }
}
