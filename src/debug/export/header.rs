//! The header's fields, as members of `shader_info`.

use std::ops::RangeInclusive;

use itertools::Itertools;
use nir_ir::{Header, HeaderField, HeaderKey, Origin, Release, Stage};

use super::code::{Code, name};
use super::words::look_up;

/// How a field is printed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Kind {
    /// A number or `true`.
    Plain,
    /// A number that C++ wants cast to this enum.
    Enum(&'static str),
    /// A constant, of which this prefix is not printed.
    Word(&'static str),
    /// Ranges of bits such as `0,32-34`; or in some releases a hexadecimal mask.
    Slots,
    /// Words in hexadecimal, the highest first.
    Bitset,
    List,
}

/// Fields that are printed one after the other, for some stages.
struct Run(RangeInclusive<Stage>, &'static str, Kind, &'static str);

/// Each has its stages, the path of its members, its kind and its fields, in printed order.
#[rustfmt::skip]
const RUNS: &[Run] = {
    use Kind::*;
    use Stage::*;
    const ALL: RangeInclusive<Stage> = Vertex..=Kernel;
    const TESS: RangeInclusive<Stage> = TessCtrl..=TessEval;
    &[
        Run(ALL, "info.", Plain, "internal"),
        Run(ALL, "info.", List, "workgroup_size"),
        Run(ALL, "info.", Word(""), "prev_stage next_stage"),
        Run(ALL, "info.", Plain, "num_textures num_ubos num_abos num_ssbos num_images"),
        Run(ALL, "info.", Slots, "inputs_read dual_slot_inputs outputs_written outputs_read perspective_varyings linear_varyings"),
        Run(ALL, "info.", Bitset, "system_values_read"),
        Run(ALL, "info.", Slots, "per_primitive_inputs per_primitive_outputs per_view_outputs inputs_read_16bit \
            outputs_written_16bit outputs_read_16bit inputs_read_indirectly_16bit outputs_accessed_indirectly_16bit \
            outputs_read_indirectly_16bit outputs_written_indirectly_16bit patch_inputs_read patch_outputs_written \
            patch_outputs_read inputs_read_indirectly outputs_accessed_indirectly outputs_read_indirectly \
            outputs_written_indirectly patch_inputs_read_indirectly patch_outputs_accessed_indirectly \
            patch_outputs_read_indirectly patch_outputs_written_indirectly"),
        Run(ALL, "info.", Bitset, "textures_used textures_used_by_txf samplers_used images_used image_buffers msaa_images"),
        Run(ALL, "info.", Plain, "float_controls_execution_mode shared_size task_payload_size ray_queries"),
        Run(ALL, "info.", Enum("gl_subgroup_size"), "subgroup_size"),
        Run(ALL, "info.", Plain, "api_subgroup_size max_subgroup_size min_subgroup_size api_subgroup_size_draw_uniform \
            uses_wide_subgroup_intrinsics"),
        Run(ALL, "info.", List, "xfb_stride inlinable_uniform_dw_offsets"),
        Run(ALL, "info.", Plain, "num_inlinable_uniforms clip_distance_array_size cull_distance_array_size \
            uses_texture_gather uses_resource_info_query bit_sizes_float bit_sizes_int first_ubo_is_default_ubo \
            separate_shader known_interpolation_qualifiers has_transform_feedback_varyings flrp_lowered io_lowered \
            writes_memory"),
        Run(ALL, "info.", Enum("gl_derivative_group"), "derivative_group"),
        Run(Vertex..=Vertex, "info.vs.", Slots, "double_inputs"),
        Run(Vertex..=Vertex, "info.vs.", Plain, "blit_sgprs_amd window_space_position needs_edge_flag"),
        Run(TESS, "info.tess._", Enum("tess_primitive_mode"), "primitive_mode"),
        Run(TESS, "info.tess.", Plain, "tcs_vertices_out spacing ccw point_mode"),
        Run(TESS, "info.tess.", Slots, "tcs_same_invocation_inputs_read tcs_cross_invocation_inputs_read \
            tcs_cross_invocation_outputs_read"),
        Run(Geometry..=Geometry, "info.gs.", Word("MESA_PRIM_"), "output_primitive input_primitive"),
        Run(Geometry..=Geometry, "info.gs.", Plain, "vertices_out invocations vertices_in uses_end_primitive active_stream_mask"),
        Run(Fragment..=Fragment, "info.fs.", Plain, "uses_discard uses_fbfetch_output color_is_dual_source \
            require_full_quads needs_quad_helper_invocations needs_coarse_quad_helper_invocations \
            needs_full_quad_helper_invocations uses_sample_qualifier uses_sample_shading early_fragment_tests \
            inner_coverage post_depth_coverage pixel_center_integer origin_upper_left pixel_interlock_ordered \
            pixel_interlock_unordered sample_interlock_ordered sample_interlock_unordered untyped_color_outputs"),
        Run(Fragment..=Fragment, "info.fs.", Enum("gl_frag_depth_layout"), "depth_layout"),
        Run(Fragment..=Fragment, "info.fs.", Word(""), "color0_interp"),
        Run(Fragment..=Fragment, "info.fs.", Plain, "color0_sample color0_centroid"),
        Run(Fragment..=Fragment, "info.fs.", Word(""), "color1_interp"),
        Run(Fragment..=Fragment, "info.fs.", Plain, "color1_sample color1_centroid advanced_blend_modes"),
        Run(Compute..=Kernel, "info.cs.", List, "workgroup_size_hint"),
        Run(Compute..=Kernel, "info.cs.", Plain, "user_data_components_amd ptr_size"),
        Run(Mesh..=Mesh, "info.mesh.", Slots, "ms_cross_invocation_output_access"),
        Run(Mesh..=Mesh, "info.mesh.", Plain, "max_vertices_out max_primitives_out"),
        Run(Mesh..=Mesh, "info.mesh.", Word("MESA_PRIM_"), "primitive_type"),
        Run(Mesh..=Mesh, "info.mesh.", Plain, "nv"),
        Run(ALL, "num_", Plain, "inputs outputs uniforms"),
        Run(ALL, "", Plain, "scratch constants"),
    ]
};

const RENAMED: &[(&str, &str)] =
    &[("scratch", "scratch_size"), ("constants", "constant_data_size")];

/// They say where the shader came from, or repeat something.
const IGNORED: [&str; 6] =
    ["name", "label", "source_blake3", "source_sha1", "stage", "divergence_analysis_run"];

/// The line that stands for the fields of a stage that has none.
const NO_FIELDS: &str = "Unhandled stage";

/// The fields that Mesa prints whatever their value, with that of a new shader.
fn always_printed(stage: Stage, release: Release) -> Vec<(&'static str, &'static str)> {
    let subgroups: &[_] = match release < Release(25, 3) {
        true => &[("subgroup_size", "0")],
        false => &[("max_subgroup_size", "128"), ("min_subgroup_size", "1")],
    };
    let own: &[_] = match stage {
        Stage::TessCtrl | Stage::TessEval => {
            &[("primitive_mode", "0"), ("tcs_vertices_out", "0"), ("spacing", "0")]
        }
        Stage::Geometry => &[
            ("output_primitive", "POINTS"),
            ("input_primitive", "POINTS"),
            ("vertices_out", "0"),
            ("invocations", "0"),
            ("vertices_in", "0"),
            ("active_stream_mask", "0x00"),
        ],
        Stage::Task => &[("task_payload_size", "0")],
        Stage::Mesh => &[
            ("task_payload_size", "0"),
            ("max_vertices_out", "0"),
            ("max_primitives_out", "0"),
            ("primitive_type", "POINTS"),
        ],
        _ => &[],
    };
    let size = stage.has_workgroups().then_some(("workgroup_size", "1, 1, 1"));
    subgroups.iter().chain(own).copied().chain(size).collect()
}

fn name_of(field: &HeaderField) -> String {
    field.key.map_or_else(|| field.name.replace(['-', ' '], "_"), |key| key.to_string())
}

/// The fields of the stage, each with its run.
fn known(stage: Stage) -> impl Iterator<Item = (&'static str, &'static Run)> {
    let runs = RUNS.iter().filter(move |run| run.0.contains(&stage));
    runs.flat_map(|run| run.3.split_whitespace().map(move |name| (name, run)))
}

/// Sets the members, and gives the header that Mesa then prints, less the shader's name.
pub(super) fn write(code: &mut Code, header: &Header, stage: Stage) -> Header {
    let always = always_printed(stage, code.release);
    let mut printed = Vec::new();
    for field in &header.fields {
        let (name, text) = (name_of(field), field.value.as_deref().unwrap_or_default());
        let is_default = matches!(text, "0" | "false") || look_up(&always, &name) == Some(text);
        if is_default || IGNORED.contains(&name.as_str()) || field.name.starts_with(NO_FIELDS) {
            continue;
        }
        let members = known(stage).find(|own| own.0 == name).and_then(|(name, run)| {
            let member = format!("{}{}", run.1, look_up(RENAMED, name).unwrap_or(name));
            assignments(&member, run.2, field)
        });
        code.of_line(field.origin, |code| {
            let Some(members) = members else {
                code.omission(format_args!("the header's `{}` is not set.", field.name));
                return Ok(());
            };
            members.iter().for_each(|member| code.line(format_args!("b->shader->{member};")));
            if name == "constants" {
                code.omission("the constant data, which is all zero here.");
                code.line("b->shader->constant_data = rzalloc_size(b->shader, b->shader->constant_data_size);");
            }
            printed.push(field.clone());
            Ok(())
        });
    }
    for (name, value) in always {
        if !printed.iter().any(|field| name_of(field) == name) {
            printed.push(HeaderField::new(name.into(), Some(value.into()), Origin::NONE));
        }
    }
    // After the fields of `shader_info`, and before those of the shader.
    let first_of_shader = known(stage).position(|own| own.0 == "inputs");
    let position = |field: &HeaderField| match known(stage).position(|own| own.0 == name_of(field))
    {
        None => (first_of_shader, 0),
        position => (position, 1),
    };
    if stage == Stage::Task || stage.is_ray_tracing() {
        let line = format!("{NO_FIELDS} {}", stage as u8);
        printed.push(HeaderField::new(line.into(), None, Origin::NONE));
    }
    printed.sort_by_cached_key(position);
    Header { fields: printed }
}

/// `None` if the value is not of its kind.
fn assignments(member: &str, kind: Kind, field: &HeaderField) -> Option<Vec<String>> {
    let text = field.value.as_deref()?;
    let is_hex = text.starts_with("0x");
    let value = match kind {
        Kind::Plain if text == "true" => text.into(),
        Kind::Plain | Kind::Slots if is_hex => format!("{:#x}", field.number()?),
        Kind::Plain => field.number()?.to_string(),
        Kind::Enum(ty) => format!("(enum {ty}){}", field.number()?),
        Kind::Word(_) if field.key == Some(HeaderKey::NextStage) && field.number().is_some() => {
            format!("MESA_SHADER_{}", Stage::from_repr(text.parse().ok()?)?)
        }
        Kind::Word(_) if text == "UNKNOWN" || field.number().is_some() => return None,
        Kind::Word(prefix) => name(prefix, text).ok()?,
        Kind::Slots => format!("{:#x}ull", field.slots()),
        Kind::Bitset => {
            let words = text.strip_prefix("0x")?.rsplit('\'');
            let words: Vec<_> =
                words.map(|word| u32::from_str_radix(word, 16)).try_collect().ok()?;
            let set = words.into_iter().enumerate().filter(|&(_, word)| word != 0);
            return Some(
                set.map(|(index, word)| format!("{member}[{index}] = {word:#x}")).collect(),
            );
        }
        Kind::List => {
            let (list, is_variable) =
                text.strip_suffix("(variable)").map_or((text, false), |it| (it, true));
            let items =
                list.trim_matches(['{', '}']).split(',').map(|item| item.trim().parse::<u32>());
            let items = items
                .enumerate()
                .map(|(index, item)| Some(format!("{member}[{index}] = {}", item.ok()?)));
            return items
                .chain(is_variable.then(|| Some(format!("{member}_variable = true"))))
                .collect();
        }
    };
    Some(vec![format!("{member} = {value}")])
}
