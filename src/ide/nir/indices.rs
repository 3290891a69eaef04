//! What the constant indices of intrinsics mean.

use itertools::Itertools;

use crate::ide::Markdown;
use crate::ir::{Index, IndexValue, IoSemantics};
use crate::text::print;

const MEANINGS: &[(&str, &str)] = &[
    ("access", "What the access may assume, and how it is cached."),
    ("align_mul", "The address is `align_offset` more than a multiple of this power of two."),
    ("align_offset", "What remains of the address after dividing it by `align_mul`."),
    ("arg_upper_bound_u32_amd", "The largest value that the argument can have; 0 if unknown."),
    ("atomic_op", "The operation that is applied to the memory."),
    (
        "base",
        "A constant that is added to the offset. For an input or output, its driver location.",
    ),
    ("binding", "The Vulkan binding within the descriptor set."),
    ("bit_size", "The bits in each component of the register."),
    ("cluster_size", "How many neighbouring lanes are reduced together; 0 for the whole subgroup."),
    ("column", "The column of the matrix."),
    ("component", "The first component within the slot."),
    ("desc_set", "The Vulkan descriptor set."),
    ("desc_type", "The kind of Vulkan descriptor."),
    ("dest_type", "How the result is read."),
    ("divergent", "Whether lanes may hold different values in the register."),
    ("dst_access", "What the write of a copy may assume."),
    ("execution_scope", "Which invocations wait for one another."),
    ("format", "The image's format, where it is known."),
    ("image_array", "Whether the image has layers."),
    ("image_dim", "The image's dimensions."),
    ("interp_mode", "How the value varies across the primitive."),
    ("io_semantics", "Which input or output this is, whatever its driver location."),
    ("io_xfb", "Where transform feedback stores components 0 and 1."),
    ("io_xfb2", "Where transform feedback stores components 2 and 3."),
    ("legacy_fabs", "The load takes the absolute value, as a source modifier."),
    ("legacy_fneg", "The load negates, as a source modifier, after any absolute value."),
    ("legacy_fsat", "The store clamps to the range from 0 to 1, as a destination modifier."),
    ("memory_modes", "The kinds of memory that are concerned."),
    ("memory_scope", "Which invocations see the ordering of memory accesses."),
    ("memory_semantics", "How memory accesses are ordered around the barrier."),
    ("num_array_elems", "The register's length as an array; 0 if it is none."),
    ("num_components", "The components of the register."),
    ("param_idx", "Which of the function's parameters, from 0."),
    ("range", "The size of what the access can reach; -1 if unknown."),
    ("range_base", "The lowest offset that the access can reach."),
    ("reduction_op", "The ALU operation that combines the lanes."),
    ("src_access", "What the read of a copy may assume."),
    ("src_type", "How the stored value is read."),
    ("stream_id", "The geometry shader's output stream."),
    ("swizzle_mask", "Which lane each lane reads."),
    ("ucp_id", "Which user clip plane."),
    ("write_mask", "The components that are written."),
];

pub(super) fn meaning(key: &str) -> Option<&'static str> {
    MEANINGS.iter().find(|(own, _)| *own == key).map(|&(_, meaning)| meaning)
}

/// The index in today's spelling, which unpacks what old releases print as a number.
pub(super) fn describe(index: &Index) -> Markdown {
    let mut text = Markdown::new();
    text.code_block("text", print::index(index)).prose(meaning(&index.key).unwrap_or_default());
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
