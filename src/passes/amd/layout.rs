//! The layout that RADV most likely gives a shader.

use super::fit::{Fit, suits};
use super::radv::{self, Merging, Slot};
use super::usage::{SystemValue, Usage};
use super::{Target, is_lowered};
use nir_ir::{IntrinsicOp, Stage};
use nir_settings::amd::{ArgName, ArgPlace, Layout, RegisterFile, Role};

pub(super) fn derive(target: &Target, usage: &Usage) -> Layout {
    let before_geometry =
        usage.previous.filter(|&stage| stage == Stage::TessEval).unwrap_or(Stage::Vertex);
    let slots = radv::slots(target, usage, Merging { before_geometry, is_separate: false });
    let counts = likely_counts(&slots, usage);
    let args: Vec<(ArgName, u8)> = (slots.iter().zip(counts))
        .flat_map(|(slot, count)| {
            let name = |element| if slot.most > 1 { slot.name.at(element) } else { slot.name };
            (0..count).map(move |element| (name(element), slot.size))
        })
        .collect();

    let is_loaded = |index: u16| usage.loads.contains_key(&index);
    let enabled = (0..).zip(&args).filter(|&(index, &(name, _))| {
        name.info.role == Role::Pixel && (is_loaded(index) || needs_pixel_input(name, usage))
    });
    let enabled = with_required_barycentrics(enabled.map(|(_, &(name, _))| name).collect());
    let (mut layout, mut next_sgpr, mut next_vgpr) = (Layout::new(), 0, 0);
    for (index, (name, size)) in (0..).zip(args) {
        let file = name.info.file;
        let is_disabled = target.stage == Stage::Fragment
            && file == RegisterFile::Vgpr
            && !enabled.contains(&name);
        let next = if file == RegisterFile::Sgpr { &mut next_sgpr } else { &mut next_vgpr };
        let register = (!is_disabled).then(|| std::mem::replace(next, *next + u16::from(size)));
        if !name.info.name.starts_with("unused_") {
            layout.insert(name, ArgPlace { index, file, size, register });
        }
    }
    layout
}

/// Leaves room for the arguments that the dump already loads.
fn likely_counts(slots: &[Slot], usage: &Usage) -> Vec<u8> {
    let awaits_lowering = usage.ops().any(is_lowered);
    let is_loaded_early = |slot: &Slot| {
        matches!(slot.name.info.role, Role::Pointer | Role::Constant)
            || matches!(slot.name.info.name, "ps_state" | "ancillary" | "sample_coverage")
    };
    let early =
        || Fit::new(slots, usage, |load, slot| suits(load, slot, usage) && is_loaded_early(slot));
    let any = || Fit::new(slots, usage, |load, slot| suits(load, slot, usage));
    match awaits_lowering.then(early).flatten().or_else(any) {
        Some(fit) => fit.likely_counts(slots),
        None => slots.iter().map(|slot| slot.likely).collect(),
    }
}

fn needs_pixel_input(name: ArgName, usage: &Usage) -> bool {
    use IntrinsicOp::*;
    let reads_coverage = usage.reads(SystemValue::SampleMaskIn, LoadSampleMaskIn);
    match name.info.name {
        "frag_pos" => name.element.is_some_and(|component| usage.frag_pos.contains(component)),
        "front_face" => usage.has(LoadFrontFace) || usage.has(LoadFrontFaceFsign),
        "ancillary" => {
            reads_coverage
                || usage.reads(SystemValue::SampleId, LoadSampleId)
                || usage.reads(SystemValue::LayerId, LoadLayerId)
                || usage.reads(SystemValue::ShadingRate, LoadFragShadingRate)
        }
        "sample_coverage" => {
            reads_coverage || usage.reads(SystemValue::FullyCovered, LoadFullyCovered)
        }
        "pos_fixed_pt" => usage.has(LoadPixelCoord),
        barycentric => usage.barycentrics.contains(&barycentric),
    }
}

/// The hardware needs some barycentrics, and perspective ones to compute w.
fn with_required_barycentrics(mut enabled: Vec<ArgName>) -> Vec<ArgName> {
    let is_barycentric = |name: &ArgName| name.info.size > 1;
    if !enabled.iter().any(is_barycentric) || enabled.contains(&ArgName::of("frag_pos[3]")) {
        enabled.push(ArgName::of("persp_center"));
    }
    enabled
}
