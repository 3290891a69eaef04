//! The layout that the driver most likely gives a shader.

use super::args::Role;
use super::fit::{Evidence, Fit};
use super::load::Load;
use super::order::{self, Pipeline, Slot, Step};
use super::usage::Usage;
use super::{AmdTarget, is_lowered, reading};
use nir_ir::Release;
use nir_ir::amd::{ArgPlace, Gfx, HwStage, RegisterFile};
use nir_settings::amd::{ArgName, Layout};

/// The layout, and whether it has the registers of the log's `p_startpgm`.
pub(super) fn derive(target: &AmdTarget, usage: &Usage) -> (Layout, bool) {
    let pipelines = Pipeline::all(target, usage);
    let orders: Vec<_> = pipelines.iter().map(|&own| order::steps(target, usage, own)).collect();
    let registers = usage.provenance.amd.registers.as_deref();
    let can_read = |load: &Load, slot: &Slot| reading::is_possible(target, usage, load, slot);
    // While this pass has not run, the loads come from the few passes before it.
    let is_early = registers.is_none() && usage.ops().any(is_lowered);
    let can_read_early =
        |load: &Load, slot: &Slot| can_read(load, slot) && (!is_early || is_loaded_early(slot));
    let (loads, no_loads) = (&usage.loads, &Default::default());
    // Where the dump contradicts the target, less and less of it counts.
    let attempts = [
        Evidence { loads, registers, can_read: &can_read_early },
        Evidence { loads, registers: None, can_read: &can_read },
        Evidence { loads: no_loads, registers: None, can_read: &can_read },
    ];
    let fitted = attempts.into_iter().find_map(|evidence| {
        Some((most_likely(&orders, evidence, target.release)?, evidence.registers.is_some()))
    });
    let (mut layout, has_registers) = fitted.unwrap_or_default();
    if target.hw_stage == HwStage::Cs && target.gfx >= Gfx::Gfx12 {
        // These only say which `ttmp` registers are filled in.
        let nowhere = ArgPlace { index: 0, file: RegisterFile::Sgpr, size: 1, register: None };
        let axes = (0..3).filter(|&axis| target.workgroup_ids(usage).contains(axis));
        layout.extend(axes.map(|axis| (name("workgroup_ids", Some(axis)), nowhere)));
    }
    (layout, has_registers)
}

/// Of the first order that fits. They come by their likelihood.
fn most_likely(orders: &[Vec<Step>], evidence: Evidence, release: Release) -> Option<Layout> {
    let fit = orders.iter().find_map(|steps| Fit::new(steps, evidence))?;
    let used = fit.likely().filter(|(slot, _)| !slot.info.is_unused());
    Some(
        used.map(|(slot, place)| (name(slot.info.name_in(release), slot.element), place)).collect(),
    )
}

fn name(name: &str, element: Option<u8>) -> ArgName {
    let text = element.map_or(name.to_owned(), |element| format!("{name}[{element}]"));
    text.try_into().expect("args.tsv has names of fields")
}

fn is_loaded_early(slot: &Slot) -> bool {
    matches!(slot.info.role, Role::Pointer | Role::Descriptor)
        || matches!(
            slot.info.name,
            "inline_push_consts" | "vs_inputs" | "ps_state" | "ancillary" | "sample_coverage"
        )
}
