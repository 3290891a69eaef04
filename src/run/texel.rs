//! Where a texel lies among the words of its image, and its name: `image0[3,-1]`.

use itertools::Itertools;

/// The distance between texels along x, y and z, and between samples, as powers of two in bytes.
pub(crate) const SHIFTS: [u32; 4] = [4, 20, 36, 52];

/// As `[3,-1]`, with at least two coordinates. They add up as unsigned 32-bit numbers.
pub(crate) fn name(word: u64) -> String {
    let mut rest = word << 2;
    let coords = SHIFTS.map(|shift| {
        let coord = i32::from((rest >> shift) as i16);
        rest = rest.wrapping_sub(u64::from(coord as u32) << shift);
        coord
    });
    let count = coords.iter().rposition(|&coord| coord != 0).map_or(0, |last| last + 1);
    format!("[{}]", coords[..count.max(2)].iter().format(","))
}

/// The image and the texel's first word.
pub(crate) fn parse(name: &str) -> Option<(&str, u64)> {
    let (image, coords) = name.strip_suffix(']')?.rsplit_once('[')?;
    let coords: Vec<i32> = coords.split(',').map(|own| own.trim().parse()).try_collect().ok()?;
    let bytes = coords.iter().zip(SHIFTS).map(|(&coord, shift)| u64::from(coord as u32) << shift);
    let is_texel = image.starts_with("image") && (2..=SHIFTS.len()).contains(&coords.len());
    is_texel.then(|| (image, bytes.fold(0, u64::wrapping_add) >> 2))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_leads_back_to_its_word() {
        for coords in ["[0,0]", "[3,-1]", "[-2,7,5]", "[1,2,0,3]"] {
            let text = format!("image0{coords}");
            assert_eq!(name(parse(&text).unwrap().1), coords);
        }
        for word in [0, 1 << 14, 1 << 16, 0x1234_5678_9abc, u64::MAX >> 4 << 2] {
            assert_eq!(parse(&format!("image7{}", name(word))), Some(("image7", word)));
        }
        assert_eq!(parse("VAR0[2]"), None);
    }
}
