//! The slots of inputs and outputs, by name and by number.

use std::fmt;

use smol_str::{SmolStr, format_smolstr};

use super::{IntrinsicOp, Stage, VarMode};

/// The location of a variable or I/O intrinsic, as printed.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Location {
    /// Such as `VARYING_SLOT_VAR2` or `SYSTEM_VALUE_VERTEX_ID`.
    Named(SmolStr),
    Number(u32),
    /// `~0`.
    Unassigned,
}

/// One of Mesa's slot enumerations: its prefix, then runs of names. A run of several is numbered,
/// at its `#` or else at its end.
struct Slots(&'static str, &'static [(&'static str, u32)]);

#[rustfmt::skip]
const VARYINGS: Slots = Slots("VARYING_SLOT_", &[
    ("POS", 1), ("COL", 2), ("FOGC", 1), ("TEX", 8), ("PSIZ", 1), ("BFC", 2), ("EDGE", 1),
    ("CLIP_VERTEX", 1), ("CLIP_DIST", 2), ("CULL_DIST", 2), ("PRIMITIVE_ID", 1), ("LAYER", 1),
    ("VIEWPORT", 1), ("FACE", 1), ("PNTC", 1), ("TESS_LEVEL_OUTER", 1), ("TESS_LEVEL_INNER", 1),
    ("BOUNDING_BOX", 2), ("VIEW_INDEX", 1), ("VIEWPORT_MASK", 1), ("VAR", 32), ("PATCH", 32),
    ("VAR#_16BIT", 16),
]);

#[rustfmt::skip]
const VERTEX_ATTRIBS: Slots = Slots("VERT_ATTRIB_", &[
    ("POS", 1), ("NORMAL", 1), ("COLOR", 2), ("FOG", 1), ("COLOR_INDEX", 1), ("TEX", 8),
    ("POINT_SIZE", 1), ("GENERIC", 16), ("EDGEFLAG", 1),
]);

const FRAG_RESULTS: Slots = Slots(
    "FRAG_RESULT_",
    &[
        ("DEPTH", 1),
        ("STENCIL", 1),
        ("COLOR", 1),
        ("SAMPLE_MASK", 1),
        ("DATA", 8),
        ("DUAL_SRC_BLEND", 1),
    ],
);

/// Varying slots that have a second name in some stages.
const ALIASES: [(&str, u32); 8] = [
    ("VARYING_SLOT_PRIMITIVE_SHADING_RATE", 24),
    ("VARYING_SLOT_PRIMITIVE_COUNT", 26),
    ("VARYING_SLOT_PRIMITIVE_INDICES", 27),
    ("VARYING_SLOT_TASK_COUNT", 28),
    ("VARYING_SLOT_CULL_PRIMITIVE", 28),
    ("VARYING_SLOT_GS_HEADER_IR3", 28),
    ("VARYING_SLOT_PARAM_GEN_AMD", 28),
    ("VARYING_SLOT_GS_VERTEX_FLAGS_IR3", 29),
];

impl Slots {
    /// Each run with the number of its first slot.
    fn runs(&self) -> impl Iterator<Item = (&'static str, u32, u32)> {
        self.1.iter().scan(0, |next, &(name, count)| {
            *next += count;
            Some((name, *next - count, count))
        })
    }

    fn number(&self, name: &str) -> Option<u32> {
        let name = name.strip_prefix(self.0)?;
        self.runs().find_map(|(run, first, count)| {
            let (start, end) = run.split_once('#').unwrap_or((run, ""));
            match name.strip_prefix(start)?.strip_suffix(end)? {
                "" if count == 1 => Some(first),
                digits => digits
                    .parse()
                    .ok()
                    .filter(|&index: &u32| index < count)
                    .map(|index| first + index),
            }
        })
    }

    fn name(&self, number: u32) -> Option<SmolStr> {
        let (run, first, count) = self.runs().find(|&(_, first, count)| number < first + count)?;
        let (start, end) = run.split_once('#').unwrap_or((run, ""));
        Some(match count {
            1 => format_smolstr!("{}{run}", self.0),
            _ => format_smolstr!("{}{start}{}{end}", self.0, number - first),
        })
    }
}

impl Location {
    /// The number of `VARYING_SLOT_VAR0`.
    pub const FIRST_GENERIC_VARYING: u32 = 32;
    /// The number of `VARYING_SLOT_PATCH0`.
    pub const FIRST_PATCH_VARYING: u32 = 64;

    /// Slot `number` of an input or output, named if the stage has a name for it.
    pub fn of_slot(stage: Stage, mode: &VarMode, number: u32) -> Self {
        let slots = match (stage, mode) {
            (Stage::Vertex, VarMode::ShaderIn) => &VERTEX_ATTRIBS,
            (Stage::Fragment, VarMode::ShaderOut) => &FRAG_RESULTS,
            (_, VarMode::ShaderIn | VarMode::ShaderOut) => &VARYINGS,
            _ => return Self::Number(number),
        };
        slots.name(number).map_or(Self::Number(number), Self::Named)
    }

    /// The slot's number in Mesa 25.0. System values have none here; use their names.
    pub fn number(&self) -> Option<u32> {
        match self {
            Self::Named(name) => [VARYINGS, VERTEX_ATTRIBS, FRAG_RESULTS]
                .iter()
                .find_map(|slots| slots.number(name))
                .or_else(|| {
                    ALIASES.iter().find(|(alias, _)| alias == name).map(|&(_, number)| number)
                }),
            Self::Number(number) => Some(*number),
            Self::Unassigned => None,
        }
    }

    /// The intrinsic that loads this system value.
    pub fn system_value_intrinsic(&self) -> Option<IntrinsicOp> {
        IntrinsicOp::loading(self.name()?.strip_prefix("SYSTEM_VALUE_")?)
    }

    pub fn name(&self) -> Option<&str> {
        if let Self::Named(name) = self { Some(name) } else { None }
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Named(name) => f.write_str(name),
            Self::Number(number) => write!(f, "{number}"),
            Self::Unassigned => f.write_str("~0"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn system_values_name_todays_intrinsics() {
        let loader = |name: &str| Location::Named(name.into()).system_value_intrinsic();
        assert_eq!(loader("SYSTEM_VALUE_VERTICES_IN"), Some(IntrinsicOp::LoadPatchVerticesIn));
        assert_eq!(loader("SYSTEM_VALUE_WORKGROUP_ID"), Some(IntrinsicOp::LoadWorkgroupId));
        assert_eq!(loader("SYSTEM_VALUE_TESS_COORD"), Some(IntrinsicOp::LoadTessCoord));
        assert_eq!(loader("SYSTEM_VALUE_INSTANCE_INDEX"), None);
    }

    #[test]
    fn names_and_numbers_agree() {
        let varying = |number| Location::of_slot(Stage::Fragment, &VarMode::ShaderIn, number);
        assert_eq!(varying(18).name(), Some("VARYING_SLOT_CLIP_DIST1"));
        assert_eq!(varying(Location::FIRST_GENERIC_VARYING).name(), Some("VARYING_SLOT_VAR0"));
        for number in 0..100 {
            assert_eq!(varying(number).number(), Some(number));
            assert_eq!(
                Location::of_slot(Stage::Vertex, &VarMode::ShaderIn, number).number(),
                Some(number)
            );
        }
    }
}
