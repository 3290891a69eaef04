//! The struct declarations that `NIR_DEBUG=print_struct_decls` adds to a header.

use nir_ir::{GlslType, StructType};

/// Reads `struct Light {`, `vec3 dir;` and `}`, and passes over any other line.
pub(super) fn read<'a>(lines: impl Iterator<Item = &'a str>) -> Vec<StructType> {
    let (mut all, mut open) = (Vec::new(), None);
    for line in lines {
        if let Some(name) = line.strip_prefix("struct ").and_then(|rest| rest.strip_suffix('{')) {
            open = Some(StructType { name: name.trim().into(), members: Vec::new() });
        } else if line == "}" {
            all.extend(open.take());
        } else if let (Some(open), Some(member)) = (&mut open, line.strip_suffix(';')) {
            // A member may have no name, and a cooperative matrix has spaces in its type.
            let (ty, name) = member.rsplit_once(' ').unwrap_or((member, ""));
            open.members.push((name.into(), GlslType::from_name(ty.trim_end())));
        }
    }
    all
}
