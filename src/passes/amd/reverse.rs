//! From the argument loads of a lowered dump back to names.
//!
//! An index means different arguments in different pipelines. So every order that RADV could have
//! used, on every chip and hardware stage that the settings leave open, is matched against all the
//! loads at once. An index has a name only if all matches agree.

use std::collections::BTreeMap;

use itertools::{Itertools, iproduct};
use strum::IntoEnumIterator;

use super::fields::{self, Bits, Field, extracted};
use super::fit::{Fit, suits};
use super::radv::{self, Merging, Slot};
use super::usage::{Load, SystemValue, Usage, loaded_argument};
use super::{Abi, Target, target};
use nir_ir::{Body, DefId, IntrinsicOp, Stage};
use nir_settings::amd::{ArgName, Gfx, HwStage, RegisterFile, Role};

/// An argument that a load may read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Candidate {
    /// It has no element if several elements of an array are possible.
    pub name: ArgName,
    pub file: RegisterFile,
    pub size: u8,
    /// `None` if it depends on the pipeline.
    pub register: Option<u16>,
}

impl Candidate {
    /// The field that extracting `bits` from this argument reads.
    pub fn field(&self, bits: Bits) -> Option<&'static Field> {
        let own = |field: &&Field| field.is_read_by(bits) && ArgName::of(field.arg) == self.name;
        fields::ALL.iter().find(own)
    }
}

/// What is known of a load, or of bits that are taken from one.
#[derive(Clone, Copy, Debug)]
pub struct Naming<'a> {
    pub index: u16,
    pub bits: Option<Bits>,
    /// None if no known layout explains the dump. Those whose fields the dump reads come first.
    pub candidates: &'a [Candidate],
    /// Whether `[amd.args]` states the name.
    pub is_stated: bool,
    /// Whether the candidates cover every possibility. They do not for another driver or release.
    pub is_complete: bool,
}

impl Naming<'_> {
    /// The argument, if there is no doubt.
    pub fn certain(&self) -> Option<&Candidate> {
        self.candidates.iter().exactly_one().ok().filter(|_| self.is_complete)
    }
}

/// The candidates for each argument that a shader loads.
#[derive(Clone, Debug, Default)]
pub struct Arguments {
    inferred: BTreeMap<u16, Vec<Candidate>>,
    stated: BTreeMap<u16, Candidate>,
    is_reference: bool,
}

impl Arguments {
    /// Works out which argument of `abi` each index can stand for.
    pub fn new(abi: &Abi) -> Self {
        let Abi { usage, settings, .. } = abi;
        let mut arguments = Self { is_reference: usage.may_be_reference, ..Self::default() };
        for (&name, place) in settings.args.iter().flatten() {
            let candidate =
                Candidate { name, file: place.file, size: place.size, register: place.register };
            arguments.stated.insert(place.index, candidate);
        }
        if usage.loads.keys().all(|index| arguments.stated.contains_key(index)) {
            return arguments;
        }
        for (target, merging) in possible_targets(abi) {
            arguments.add_matches(&target, usage, &radv::slots(&target, usage, merging));
        }
        for (index, candidates) in &mut arguments.inferred {
            candidates.retain(|own| {
                settings.args.as_ref().is_none_or(|args| !args.contains_key(&own.name))
            });
            rank_by_extracts(candidates, &usage.loads[index]);
        }
        arguments
    }

    /// `None` unless `def` loads an argument or extracts bits from one.
    pub fn naming(&self, body: &Body, def: DefId) -> Option<Naming<'_>> {
        let (load, bits) =
            extracted(body, def).map_or((def, None), |(load, bits)| (load, Some(bits)));
        let (index, file) = loaded_argument(body, load)?;
        let stated = self.stated.get(&index).filter(|candidate| candidate.file == file);
        let inferred = || self.inferred.get(&index).map(Vec::as_slice).unwrap_or_default();
        Some(Naming {
            index,
            bits,
            candidates: stated.map_or_else(inferred, std::slice::from_ref),
            is_stated: stated.is_some(),
            is_complete: stated.is_some() || self.is_reference,
        })
    }

    fn add_matches(&mut self, target: &Target, usage: &Usage, slots: &[Slot]) {
        let can_read = |load: &Load, slot: &Slot| {
            suits(load, slot, usage) && stage_reads(target, usage, slot.name)
        };
        let Some(fit) = Fit::new(slots, usage, can_read) else { return };
        fit.for_each_place(slots, |position, occurrence, indices| {
            let slot = &slots[position];
            // Unused descriptor sets take no index, so an occurrence does not tell the set.
            let is_numbered = slot.most > 1 && slot.name.info.role != Role::Pointer;
            let name = if is_numbered { slot.name.at(occurrence) } else { slot.name };
            for &index in usage.loads.keys().filter(|&&index| indices >> index & 1 == 1) {
                let register = register_of(&slots[..position], slot, index);
                self.add(
                    index,
                    Candidate { name, file: name.info.file, size: slot.size, register },
                    is_numbered,
                );
            }
        });
    }

    fn add(&mut self, index: u16, new: Candidate, is_numbered: bool) {
        let candidates = self.inferred.entry(index).or_default();
        let same = |own: &&mut Candidate| {
            own.name == new.name || is_numbered && own.name.info == new.name.info
        };
        match candidates.iter_mut().find(same) {
            Some(own) => {
                own.name.element.take_if(|element| Some(*element) != new.name.element);
                own.register.take_if(|register| Some(*register) != new.register);
            }
            None => candidates.push(new),
        }
    }
}

fn possible_targets(abi: &Abi) -> impl Iterator<Item = (Target, Merging)> {
    use Stage::*;
    let (settings, usage) = (&abi.settings, &abi.usage);
    let all_stages =
        vec![Vertex, TessCtrl, TessEval, Geometry, Fragment, Compute, Task, Mesh, Raygen];
    let stages = usage.stage.map_or(all_stages, |stage| vec![stage]);
    let generations = Gfx::iter().filter(|&gfx| settings.gfx.is_none_or(|stated| stated == gfx));
    let hw_stages =
        HwStage::iter().filter(|&own| settings.hw_stage.is_none_or(|stated| stated == own));
    let exports = usage.has(IntrinsicOp::ExportAmd);
    iproduct!(stages, generations, hw_stages, [Vertex, TessEval], [false, true])
        .filter(|&(stage, _, hw_stage, ..)| target::hardware_stages(stage).contains(&hw_stage))
        .filter(move |&(stage, _, hw_stage, before_geometry, is_separate)| {
            let is_last = stage == Mesh || exports && stage != Geometry;
            let can_be_merged =
                !is_last && matches!(hw_stage, HwStage::Hs | HwStage::Gs | HwStage::Ngg);
            (stage == Geometry || before_geometry == Vertex)
                && (can_be_merged || !is_separate)
                && (!exports || matches!(hw_stage, HwStage::Vs | HwStage::Ngg | HwStage::Ps))
        })
        .map(|(stage, gfx, hw_stage, before_geometry, is_separate)| {
            (
                Target { stage, gfx, hw_stage, ..abi.target },
                Merging { before_geometry, is_separate },
            )
        })
        .filter(|(target, _)| target.conflict().is_none())
}

/// A merged wave has the arguments of two stages, but each stage's code reads only its own.
fn stage_reads(target: &Target, usage: &Usage, name: ArgName) -> bool {
    use SystemValue::*;
    let is_vertex = matches!(target.stage, Stage::Vertex | Stage::Mesh);
    // The header is older than the lowering as long as it lists any barycentrics.
    let lists_any = |values: &[SystemValue]| values.iter().any(|&value| usage.lists(value));
    let (perspective, linear) =
        ([PerspPixel, PerspSample, PerspCentroid], [LinearPixel, LinearSample, LinearCentroid]);
    let header_allows = |values: &[SystemValue]| {
        lists_any(values) || !lists_any(&perspective) && !lists_any(&linear)
    };
    match name.info.name {
        "base_vertex" | "start_instance" | "vertex_buffers" | "instance_id" | "vs_prim_id"
        | "vs_inputs" | "vertex_id" => is_vertex,
        "tes_u" | "tes_v" | "tes_rel_patch_id" | "tes_patch_id" => target.stage == Stage::TessEval,
        // A vertex shader finds its inputs there when the hardware has misplaced them.
        "tcs_patch_id" | "tcs_rel_ids" => {
            target.stage == Stage::TessCtrl || target.gfx == Gfx::Gfx9
        }
        "persp_center" => header_allows(&perspective),
        "persp_sample" => header_allows(&[PerspSample]),
        "persp_centroid" => header_allows(&[PerspCentroid]),
        "linear_center" => header_allows(&linear),
        "linear_sample" => header_allows(&[LinearSample]),
        "linear_centroid" => header_allows(&[LinearCentroid]),
        _ => true,
    }
}

/// The first register, if the slots before it leave no doubt.
fn register_of(before: &[Slot], slot: &Slot, index: u16) -> Option<u16> {
    let info = slot.name.info;
    let mut same_file = before.iter().filter(|own| own.name.info.file == info.file);
    match info.file {
        _ if info.role == Role::Pixel || slot.most > 1 && slot.size > 1 => None,
        RegisterFile::Vgpr => Some(same_file.map(|own| u16::from(own.size)).sum()),
        RegisterFile::Sgpr => same_file.try_fold(index, |register, own| {
            (own.size == 1 || own.least == 1).then_some(register + u16::from(own.size) - 1)
        }),
    }
}

/// Puts first the candidates that have a field which the dump extracts. That does not rule out the
/// rest, since the application can extract anything from its own values.
fn rank_by_extracts(candidates: &mut [Candidate], load: &Load) {
    candidates.sort_by_key(|own| !load.extracts.iter().any(|&bits| own.field(bits).is_some()));
}
