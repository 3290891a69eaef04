//! The `key: value` lines at the top of a dump. Each keeps its text, since keys come and go.

use itertools::Itertools;
use smol_str::{SmolStr, ToSmolStr};

use super::{Origin, Stage};

/// One line of the header.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct HeaderField {
    /// `None` for a field that nothing here reads.
    pub key: Option<HeaderKey>,
    /// The key as written. A line with no colon is all name.
    pub name: SmolStr,
    pub value: Option<SmolStr>,
    pub origin: Origin,
}

impl HeaderField {
    /// Old releases join the words of a name with a hyphen or a space.
    pub fn new(name: SmolStr, value: Option<SmolStr>, origin: Origin) -> Self {
        Self { key: name.replace(['-', ' '], "_").parse().ok(), name, value, origin }
    }

    /// A decimal number, or a hexadecimal one such as `0x00000000'00000003`.
    pub fn number(&self) -> Option<u128> {
        let text = self.value.as_deref()?;
        match text.strip_prefix("0x") {
            Some(hex) => u128::from_str_radix(&hex.replace('\'', ""), 16).ok(),
            None => text.parse().ok(),
        }
    }

    /// A set of slots such as `0,32-34`, as a mask.
    pub fn slots(&self) -> u64 {
        let range = |text: &str| {
            let (first, last) = text.split_once('-').unwrap_or((text, text));
            Some(first.trim().parse::<u32>().ok()?..=last.trim().parse::<u32>().ok()?.min(63))
        };
        let ranges = self.value.as_deref().unwrap_or_default().split(',').filter_map(range);
        ranges.flatten().fold(0, |mask, slot| mask | 1 << slot)
    }
}

/// A field of the header, under any name that it has had.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum HeaderKey {
    Name,
    Label,
    SourceSha1,
    SourceBlake3,
    Internal,
    PrevStage,
    NextStage,
    #[strum(to_string = "workgroup_size", serialize = "local_size")]
    WorkgroupSize,
    WorkgroupSizeVariable,
    #[strum(to_string = "shared_size", serialize = "shared")]
    SharedSize,
    Scratch,
    Inputs,
    Outputs,
    Uniforms,
    NumUbos,
    NumSsbos,
    NumTextures,
    NumImages,
    InputsRead,
    OutputsWritten,
    DualSlotInputs,
    SystemValuesRead,
    SubgroupSize,
    ApiSubgroupSize,
    MinSubgroupSize,
    MaxSubgroupSize,
    FloatControlsExecutionMode,
    DivergenceAnalysisRun,
    FirstUboIsDefaultUbo,
    HasTransformFeedbackVaryings,
    ClipDistanceArraySize,
    CullDistanceArraySize,
    DerivativeGroup,
    XfbStride,
    BlitSgprsAmd,
    UserDataComponentsAmd,
    MaxVerticesOut,
    MaxPrimitivesOut,
    PrimitiveMode,
    Spacing,
    Ccw,
    PointMode,
    TcsVerticesOut,
    InputPrimitive,
    OutputPrimitive,
    VerticesOut,
    Invocations,
    OriginUpperLeft,
    PixelCenterInteger,
    EarlyFragmentTests,
    PostDepthCoverage,
    DepthLayout,
    AdvancedBlendModes,
}

/// The header, less its `shader:` line.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Header {
    pub fields: Vec<HeaderField>,
}

impl Header {
    pub fn get(&self, key: HeaderKey) -> Option<&str> {
        self.fields.iter().find(|field| field.key == Some(key))?.value.as_deref()
    }

    /// Mesa leaves out a field that is false.
    pub fn flag(&self, key: HeaderKey) -> bool {
        self.get(key) == Some("true")
    }

    pub fn number(&self, key: HeaderKey) -> Option<u128> {
        self.fields.iter().find(|field| field.key == Some(key))?.number()
    }

    /// Mesa leaves out an empty set of slots.
    pub fn slots(&self, key: HeaderKey) -> u64 {
        self.fields.iter().find(|field| field.key == Some(key)).map_or(0, HeaderField::slots)
    }

    /// Replaces a value, or appends the field.
    pub fn set(&mut self, key: HeaderKey, value: impl ToSmolStr) {
        let value = Some(value.to_smolstr());
        match self.fields.iter_mut().find(|field| field.key == Some(key)) {
            Some(field) => field.value = value,
            None => self.fields.push(HeaderField::new(key.to_smolstr(), value, Origin::NONE)),
        }
    }

    pub fn set_slots(&mut self, key: HeaderKey, mask: u64) {
        if mask == 0 {
            return self.remove(key);
        }
        let slots = (0..64).filter(|slot| mask >> slot & 1 == 1).collect_vec();
        let mut ranges = slots.chunk_by(|a, b| a + 1 == *b).map(|run| match run {
            [first, .., last] => format!("{first}-{last}"),
            _ => run[0].to_string(),
        });
        self.set(key, ranges.join(","));
    }

    pub fn remove(&mut self, key: HeaderKey) {
        self.fields.retain(|field| field.key != Some(key));
    }

    /// `None` if it is missing or variable.
    pub fn workgroup_size(&self) -> Option<[u32; 3]> {
        let text = self.get(HeaderKey::WorkgroupSize)?;
        let sizes: Option<Vec<u32>> = text
            .split(',')
            .map(|size| size.trim().parse().ok().filter(|&size| size != 0))
            .collect();
        sizes?.try_into().ok()
    }

    pub fn next_stage(&self) -> Option<Stage> {
        let text = self.get(HeaderKey::NextStage)?;
        Stage::from_name(text).or_else(|| Stage::from_repr(text.parse().ok()?))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slot_sets_round_trip() {
        let mut header = Header::default();
        header.set_slots(HeaderKey::InputsRead, 0b111 << 32 | 1);
        assert_eq!(header.get(HeaderKey::InputsRead), Some("0,32-34"));
        assert_eq!(header.slots(HeaderKey::InputsRead), 0b111 << 32 | 1);
    }

    #[test]
    fn old_spellings_of_the_workgroup_size_are_read() {
        let mut header = Header::default();
        header.fields.push(HeaderField::new(
            "local-size".into(),
            Some("8, 4, 1".into()),
            Origin::NONE,
        ));
        assert_eq!(header.workgroup_size(), Some([8, 4, 1]));
    }
}
