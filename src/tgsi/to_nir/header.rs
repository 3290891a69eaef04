//! The header, from the `PROPERTY` lines and the declarations.

use nir_ir::{HeaderKey, Shader, Stage, VarMode};

use super::Context;
use crate::{File, STAGE_NAMES};

/// `gl_MaxPatchVertices`.
const PATCH_VERTICES: u32 = 32;

/// Properties with the same value in both.
const COPIED: [(&str, HeaderKey); 9] = [
    ("NUM_CLIPDIST_ENABLED", HeaderKey::ClipDistanceArraySize),
    ("NUM_CULLDIST_ENABLED", HeaderKey::CullDistanceArraySize),
    ("TCS_VERTICES_OUT", HeaderKey::TcsVerticesOut),
    ("GS_OUTPUT_PRIMITIVE", HeaderKey::OutputPrimitive),
    ("GS_INPUT_PRIMITIVE", HeaderKey::InputPrimitive),
    ("GS_MAX_OUTPUT_VERTICES", HeaderKey::VerticesOut),
    ("GS_INVOCATIONS", HeaderKey::Invocations),
    ("FS_DEPTH_LAYOUT", HeaderKey::DepthLayout),
    ("FS_BLEND_EQUATION_ADVANCED", HeaderKey::AdvancedBlendModes),
];

/// A property's value, and the field that it gives.
const RENAMED: [(&str, &str, HeaderKey, &str); 12] = [
    ("TES_PRIM_MODE", "4", HeaderKey::PrimitiveMode, "1"),
    ("TES_PRIM_MODE", "7", HeaderKey::PrimitiveMode, "2"),
    ("TES_PRIM_MODE", "1", HeaderKey::PrimitiveMode, "3"),
    ("TES_SPACING", "0", HeaderKey::Spacing, "2"),
    ("TES_SPACING", "1", HeaderKey::Spacing, "3"),
    ("TES_SPACING", "2", HeaderKey::Spacing, "1"),
    ("TES_VERTEX_ORDER_CW", "0", HeaderKey::Ccw, "true"),
    ("TES_POINT_MODE", "1", HeaderKey::PointMode, "true"),
    ("FS_EARLY_DEPTH_STENCIL", "1", HeaderKey::EarlyFragmentTests, "true"),
    ("FS_POST_DEPTH_COVERAGE", "1", HeaderKey::PostDepthCoverage, "true"),
    ("FS_COORD_PIXEL_CENTER", "INTEGER", HeaderKey::PixelCenterInteger, "true"),
    ("FS_COORD_ORIGIN", "UPPER_LEFT", HeaderKey::OriginUpperLeft, "true"),
];

/// How many vertices have their own copy of a per-vertex register.
pub(super) fn vertex_count(context: &Context, file: File) -> u32 {
    let outputs = context.property("TCS_VERTICES_OUT").and_then(|count| count.parse().ok());
    match (file, context.property("GS_INPUT_PRIMITIVE")) {
        (File::Out, _) => outputs.unwrap_or(PATCH_VERTICES),
        (_, Some("POINTS")) => 1,
        (_, Some("LINES")) => 2,
        (_, Some("TRIANGLES")) => 3,
        (_, Some("LINES_ADJACENCY")) => 4,
        (_, Some("TRIANGLES_ADJACENCY")) => 6,
        _ => PATCH_VERTICES,
    }
}

/// The variables are declared already.
pub(super) fn fill(context: &Context, shader: &mut Shader) {
    let declared = |file| context.program.declarations_in(file);
    let count = |file| declared(file).map(|own| own.last + 1).max().unwrap_or(0);
    let buffers =
        declared(File::Const).map(|own| own.dimension.unwrap_or(0).saturating_add(1)).max();
    let slots = [VarMode::ShaderIn, VarMode::ShaderOut].map(|mode| {
        let slots = shader.globals_of(mode).filter_map(|(_, var)| {
            let placement = var.placement.as_ref()?;
            let file = if var.mode == VarMode::ShaderIn { File::In } else { File::Out };
            let count =
                context.declaration(file, placement.driver_location as i32)?.register_count();
            Some((placement.location.number()?..64).take(count))
        });
        slots.flatten().fold(0, |mask, slot| mask | 1 << slot)
    });
    let header = &mut shader.header;
    header.set(HeaderKey::Name, "TTN");
    let size = ["WIDTH", "HEIGHT", "DEPTH"]
        .map(|axis| context.property(&format!("CS_FIXED_BLOCK_{axis}")));
    if let [Some(x), Some(y), Some(z)] = size {
        header.set(HeaderKey::WorkgroupSize, format!("{x}, {y}, {z}"));
    }
    let next = STAGE_NAMES.iter().find(|own| Some(own.1) == context.property("NEXT_SHADER"));
    if let Some((stage, _)) = next {
        header.set(HeaderKey::NextStage, format!("MESA_SHADER_{stage}"));
    }
    let counts = [
        (HeaderKey::NumUbos, buffers.unwrap_or(0)),
        (HeaderKey::NumSsbos, count(File::Buffer)),
        (HeaderKey::NumImages, count(File::Image)),
    ];
    counts.into_iter().filter(|own| own.1 > 0).for_each(|(key, count)| header.set(key, count));
    header.set_slots(HeaderKey::InputsRead, slots[0]);
    header.set_slots(HeaderKey::OutputsWritten, slots[1]);
    header.set(HeaderKey::FirstUboIsDefaultUbo, true);
    for (name, key) in COPIED {
        context.property(name).into_iter().for_each(|value| header.set(key, value));
    }
    // TGSI counts from the top unless it says otherwise, and NIR from the bottom.
    let origin = (shader.stage == Some(Stage::Fragment)).then_some("UPPER_LEFT");
    for (name, value, key, field) in RENAMED {
        let default = origin.filter(|_| key == HeaderKey::OriginUpperLeft);
        if context.property(name).or(default) == Some(value) {
            header.set(key, field);
        }
    }
    header.set(HeaderKey::Inputs, count(File::In));
    header.set(HeaderKey::Outputs, count(File::Out));
}
