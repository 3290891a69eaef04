//! The `[amd.args]` table, and the arguments that it can name.

use std::fmt;
use std::sync::LazyLock;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use nir_ir::diagnostic::closest;

static ARGS: LazyLock<FxHashMap<&str, ArgInfo>> = LazyLock::new(|| {
    let rows = include_str!("args.tsv").lines().skip(1);
    rows.map(ArgInfo::parse).map(|info| (info.name, info)).collect()
});

/// The registers that hold an argument.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    JsonSchema,
    strum::Display,
    strum::EnumString,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum RegisterFile {
    /// One value for the wave.
    Sgpr,
    /// One value for each lane.
    Vgpr,
}

impl RegisterFile {
    /// As the assembler writes them: `s4`, `v[0:1]`.
    pub fn registers(self, first: u16, size: u8) -> String {
        let letter = if self == Self::Sgpr { 's' } else { 'v' };
        match size {
            0 | 1 => format!("{letter}{first}"),
            _ => format!("{letter}[{first}:{}]", u32::from(first) + u32::from(size) - 1),
        }
    }
}

/// What shaders do with an argument.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum Role {
    /// Only the compiler's back end reads it, so it never shows in NIR.
    Backend,
    Pointer,
    /// Data of the application's own.
    Constant,
    /// A number that the application may do anything with.
    Value,
    /// Only the driver's own code reads it.
    Packed,
    /// A pixel shader's input, which takes registers only when it is enabled.
    Pixel,
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ArgInfo {
    pub name: &'static str,
    pub file: RegisterFile,
    pub size: u8,
    pub role: Role,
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
}

/// A field of `ac_shader_args` or `radv_shader_args`, such as `tg_size` or `frag_pos[0]`.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(try_from = "String", into = "String")]
#[schemars(with = "String", inline)]
pub struct ArgName {
    pub info: &'static ArgInfo,
    pub element: Option<u8>,
}

impl ArgName {
    fn parse(text: &str) -> Option<Self> {
        let (name, element) = match text.split_once('[') {
            Some((name, rest)) => (name, Some(rest.strip_suffix(']')?.parse().ok()?)),
            None => (text, None),
        };
        Some(Self { info: ARGS.get(name)?, element })
    }

    /// For a name in the source code.
    pub fn of(text: &str) -> Self {
        Self::parse(text).expect("args.tsv has the name")
    }

    pub fn at(self, element: u8) -> Self {
        Self { element: Some(element), ..self }
    }

    /// One sentence, with code in backticks.
    pub fn meaning(self) -> &'static str {
        self.info.meaning
    }
}

impl TryFrom<String> for ArgName {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        Self::parse(&text).ok_or_else(|| {
            let names = ARGS.keys().copied().sorted().collect_vec();
            let likely = closest(&text, names.iter().copied());
            let likely =
                likely.map(|name| format!(" (did you mean `{name}`?)")).unwrap_or_default();
            format!("unknown argument `{text}`{likely}, expected one of {}", names.join(", "))
        })
    }
}

impl From<ArgName> for String {
    fn from(name: ArgName) -> Self {
        name.to_string()
    }
}

impl fmt::Display for ArgName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.info.name)?;
        self.element.map_or(Ok(()), |element| write!(f, "[{element}]"))
    }
}

/// Where an argument arrives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ArgPlace {
    /// The `base` of the intrinsic that loads it.
    pub index: u16,
    pub file: RegisterFile,
    /// How many registers it takes.
    pub size: u8,
    /// Its first register. A pixel input with none is disabled.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub register: Option<u16>,
}
