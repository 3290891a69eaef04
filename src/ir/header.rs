//! The `key: value` lines at the top of a dump. They are kept as text, since keys come and go.

use itertools::Itertools;
use smol_str::{SmolStr, ToSmolStr};

use super::{Origin, Stage};

/// One line of the header.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct HeaderField {
    /// As written. A line with no colon is all key.
    pub key: SmolStr,
    pub value: Option<SmolStr>,
    pub origin: Origin,
}

/// The header, less its `shader:` line.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Header {
    pub fields: Vec<HeaderField>,
}

/// Old releases join words with a hyphen or a space.
fn same_key(written: &str, key: &str) -> bool {
    written
        .bytes()
        .map(|byte| if byte == b'-' || byte == b' ' { b'_' } else { byte })
        .eq(key.bytes())
}

impl Header {
    pub fn get(&self, key: &str) -> Option<&str> {
        self.fields.iter().find(|field| same_key(&field.key, key))?.value.as_deref()
    }

    /// Mesa leaves out a field that is false.
    pub fn flag(&self, key: &str) -> bool {
        self.get(key) == Some("true")
    }

    /// A decimal number, or a hexadecimal one such as `0x00000000'00000003`.
    pub fn number(&self, key: &str) -> Option<u128> {
        let text = self.get(key)?;
        match text.strip_prefix("0x") {
            Some(hex) => u128::from_str_radix(&hex.replace('\'', ""), 16).ok(),
            None => text.parse().ok(),
        }
    }

    /// A set of slots such as `0,32-34`, as a mask. Mesa leaves out an empty one.
    pub fn slots(&self, key: &str) -> u64 {
        let range = |text: &str| {
            let (first, last) = text.split_once('-').unwrap_or((text, text));
            Some(first.trim().parse::<u32>().ok()?..=last.trim().parse::<u32>().ok()?.min(63))
        };
        let ranges = self.get(key).unwrap_or_default().split(',').filter_map(range);
        ranges.flatten().fold(0, |mask, slot| mask | 1 << slot)
    }

    /// Replaces a value, or appends the field.
    pub fn set(&mut self, key: &str, value: impl ToSmolStr) {
        let value = Some(value.to_smolstr());
        match self.fields.iter_mut().find(|field| same_key(&field.key, key)) {
            Some(field) => field.value = value,
            None => self.fields.push(HeaderField { key: key.into(), value, origin: Origin::NONE }),
        }
    }

    pub fn set_slots(&mut self, key: &str, mask: u64) {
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

    pub fn remove(&mut self, key: &str) {
        self.fields.retain(|field| !same_key(&field.key, key));
    }

    /// `None` if it is missing or variable.
    pub fn workgroup_size(&self) -> Option<[u32; 3]> {
        let text = self.get("workgroup_size").or_else(|| self.get("local_size"))?;
        let sizes: Option<Vec<u32>> =
            text.split(',').map(|size| size.trim().parse().ok()).collect();
        sizes?.try_into().ok()
    }

    pub fn next_stage(&self) -> Option<Stage> {
        let text = self.get("next_stage")?;
        Stage::from_name(text).or_else(|| Stage::from_repr(text.parse().ok()?))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slot_sets_round_trip() {
        let mut header = Header::default();
        header.set_slots("inputs_read", 0b111 << 32 | 1);
        assert_eq!(header.get("inputs_read"), Some("0,32-34"));
        assert_eq!(header.slots("inputs_read"), 0b111 << 32 | 1);
    }

    #[test]
    fn old_spellings_of_the_workgroup_size_are_read() {
        let mut header = Header::default();
        header.set("local-size", "8, 4, 1");
        assert_eq!(header.workgroup_size(), Some([8, 4, 1]));
    }
}
