//! What the constant indices of intrinsics mean.

use itertools::Itertools;

use crate::Markdown;
use nir_ir::{Index, IndexValue, IoSemantics};
use nir_text::print;

/// The index in today's spelling, which unpacks what old releases print as a number.
pub(super) fn describe(index: &Index) -> Markdown {
    let mut text = Markdown::new();
    text.code_block("text", print::index(index)).prose(index.key.description().unwrap_or_default());
    text.paragraph();
    match &index.value {
        IndexValue::Int(value) if !(0..10).contains(value) => {
            text.text("In hex, ").code(format!("{:#x}", *value as u32)).text(".");
        }
        IndexValue::Mask(mask) => {
            _ = text.text("As bits, ").code(format!("{:#06b}", mask.0)).text(".")
        }
        IndexValue::Io(io) => io_semantics(&mut text, io),
        _ => {}
    }
    text
}

fn io_semantics(text: &mut Markdown, io: &IoSemantics) {
    text.item().text("Location: ").code(&io.location);
    if let (Some(_), Some(number)) = (io.location.name(), io.location.number()) {
        text.text(format!(", which is slot {number} in Mesa 25.0"));
    }
    text.item().text(format!("Slots that an offset can reach: {}", io.num_slots));
    if !io.flags.is_empty() {
        text.item().text("Flags: ").code(io.flags.iter().join(" "));
    }
}
