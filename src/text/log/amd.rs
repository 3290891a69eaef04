//! What AMD's compilers print after a dump: ACO's IR, the assembly, a hang report's arguments.
//!
//! A program follows only the last of the dumps that it was compiled from: merged stages have one
//! each, and a driver may print a shader at several points. So each region first collects the
//! programs after it, and then a walk backwards hands them to the dumps of their stages.

use std::ops::RangeInclusive;
use std::sync::Arc;

use itertools::Itertools;
use nir_ir::Stage;
use nir_ir::amd::Gfx::{self, *};
use nir_ir::amd::{AmdFacts, ArgPlace, Generations, HwStage, RegisterFile, Registers};
use rustc_hash::FxHashMap;
use smol_str::SmolStr;

use super::Region;

const STAGE_LINE: &str = "ACO shader stage: ";
const START: &str = "p_startpgm";
const SCRATCH: &str = "p_init_scratch";
const CODE: &str = "p_logical_start";
const ARGUMENT_NAME: &str = " name=";
const LLVM_TRIPLE: &str = "\"amdgcn-";
const TITLES: [(&str, HwStage); 2] =
    [("Shader as VS", HwStage::Vs), ("Shader as ESGS", HwStage::Ngg)];

/// The number that ACO gives `ttmp0` among the SGPRs.
const FIRST_TTMP: u16 = 108;

/// A part of a mnemonic, how the instruction's encoding starts, and the generations that have it.
const INSTRUCTIONS: &[(&str, &str, &[RangeInclusive<Gfx>])] = &[
    ("s_endpgm", "bf81", &[Gfx6..=Gfx10_3]),
    ("s_endpgm", "bfb0", &[Gfx11..=Gfx::NEWEST]),
    ("s_mov_b32", "be..03", &[Gfx6..=Gfx7, Gfx10..=Gfx10_3]),
    ("s_mov_b32", "be..00", &[Gfx8..=Gfx9, Gfx11..=Gfx::NEWEST]),
    ("s_load_", "c", &[Gfx6..=Gfx9]),
    ("s_load_", "f4", &[Gfx10..=Gfx::NEWEST]),
    ("\texp ", "c4", &[Gfx8..=Gfx9]),
    ("\texp ", "f8", &[Gfx6..=Gfx7, Gfx10..=Gfx11_7]),
    ("\texport ", "f8", &[Gfx12..=Gfx::NEWEST]),
    ("s_waitcnt", "bf", &[Gfx6..=Gfx11_7]),
    ("s_wait_kmcnt", "", &[Gfx12..=Gfx::NEWEST]),
    ("s_wait_loadcnt", "", &[Gfx12..=Gfx::NEWEST]),
    (SCRATCH, "", &[Gfx9..=Gfx10_3]),
    ("ds_param_load", "", &[Gfx11..=Gfx::NEWEST]),
    ("v_interp_p1_f32", "", &[Gfx6..=Gfx10_3]),
    ("v_mac_f32", "", &[Gfx6..=Gfx10]),
    ("v_mad_f32", "", &[Gfx6..=Gfx10]),
];

/// Instructions on the mask of lanes. Their names go on with its width.
const MASK_INSTRUCTIONS: [&str; 2] = ["saveexec_b", "s_wqm_b"];

/// A line is of interest here only if it has one of these.
pub(super) fn words() -> impl Iterator<Item = &'static str> {
    let mnemonics = INSTRUCTIONS.iter().map(|&(mnemonic, ..)| mnemonic).dedup();
    let titles = TITLES.map(|(title, _)| title);
    mnemonics.chain(MASK_INSTRUCTIONS).chain(titles).chain([ARGUMENT_NAME, CODE])
}

/// The programs between a dump and the next.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Programs {
    all: Vec<AmdFacts>,
    /// Those that could run them.
    generations: Generations,
    /// The dump's own program has started, and has not set up scratch memory yet.
    awaits_scratch: bool,
}

/// Reads a line that comes after the region.
pub(super) fn note(region: &mut Region, line: &[u8]) {
    let (stage, line) = (stage_of(region), String::from_utf8_lossy(line));
    region.programs.read(line.trim_end(), stage);
}

fn stage_of(region: &Region) -> Option<Stage> {
    region.stage.as_deref()?.parse().ok()
}

impl Programs {
    fn read(&mut self, line: &str, own: Option<Stage>) {
        if let Some((_, stages)) = line.split_once(STAGE_LINE) {
            if let Some((stages, hw_stage)) = aco_stages(stages) {
                let is_own = own.is_some_and(|own| stages.contains(&own));
                let program = self.begin(stages, hw_stage);
                program.use_llvm = Some(false);
                // Not every release with the older form of this line sets up scratch.
                self.awaits_scratch =
                    program.registers.is_none() && is_own && line.contains("HW (");
            }
        } else if line.ends_with(CODE) {
            if std::mem::take(&mut self.awaits_scratch) {
                self.allow(&[Gfx6..=Gfx8, Gfx11..=Gfx::NEWEST]);
            }
        } else if let Some(&(_, hw_stage)) = TITLES.iter().find(|(title, _)| line.contains(title)) {
            let stage = if line.contains("Evaluation") { Stage::TessEval } else { Stage::Vertex };
            self.begin(vec![stage], hw_stage);
        } else if let Some(definitions) = line.strip_suffix(START) {
            self.start(definitions, own);
        } else if line.contains(LLVM_TRIPLE) {
            self.current(own).use_llvm.get_or_insert(true);
        } else if let Some(row) = argument(line) {
            self.add_argument(row, own);
        } else {
            self.awaits_scratch &= !line.contains(SCRATCH);
            self.read_instruction(line);
        }
    }

    /// ACO prints a program after several passes, and then come its title and its assembly.
    fn begin(&mut self, stages: Vec<Stage>, hw_stage: HwStage) -> &mut AmdFacts {
        let is_same = |last: &AmdFacts| last.stages.iter().all(|stage| stages.contains(stage));
        if !self.all.last().is_some_and(is_same) {
            self.all.push(AmdFacts::default());
        }
        self.allow(&[match hw_stage {
            _ if stages.contains(&Stage::Mesh) || stages.contains(&Stage::Task) => {
                Gfx10_3..=Gfx::NEWEST
            }
            HwStage::Ls | HwStage::Es => Gfx6..=Gfx8,
            HwStage::Gs if stages != [Stage::Geometry] => Gfx9..=Gfx10_3,
            HwStage::Vs | HwStage::Gs => Gfx6..=Gfx10_3,
            HwStage::Hs if stages != [Stage::TessCtrl] => Gfx9..=Gfx::NEWEST,
            HwStage::Ngg => Gfx10..=Gfx::NEWEST,
            _ => Gfx::OLDEST..=Gfx::NEWEST,
        }]);
        let program = self.current(None);
        program.stages = stages;
        program.hw_stage.get_or_insert(hw_stage);
        program
    }

    /// With no line that begins one, it is that of the dump itself.
    fn current(&mut self, own: Option<Stage>) -> &mut AmdFacts {
        if self.all.is_empty() {
            self.all.push(AmdFacts { stages: Vec::from_iter(own), ..AmdFacts::default() });
        }
        self.all.last_mut().expect("there is one now")
    }

    /// A later `p_startpgm` repeats the first, or is that of a prolog or an epilog.
    fn start(&mut self, definitions: &str, own: Option<Stage>) {
        let Some(all) = definitions.split(',').map(registers).collect::<Option<Vec<_>>>() else {
            return;
        };
        let is_ttmp = |own: &Registers| own.file == RegisterFile::Sgpr && own.first >= FIRST_TTMP;
        if all.iter().any(is_ttmp) {
            self.allow(&[Gfx12..=Gfx::NEWEST]);
        }
        let program = self.current(own);
        program.use_llvm = Some(false);
        program.registers.get_or_insert(all.into_iter().filter(|own| !is_ttmp(own)).collect());
    }

    fn add_argument(&mut self, (name, place): (&str, ArgPlace), own: Option<Stage>) {
        if place.index == 0 && self.current(own).args.is_some() {
            self.all.push(AmdFacts::default());
        }
        let rows = Arc::make_mut(self.current(own).args.get_or_insert_default());
        rows.extend((name != "(null)").then(|| (SmolStr::new(name), place)));
    }

    fn read_instruction(&mut self, line: &str) {
        let encoding = line.rsplit_once("; ").map_or("", |(_, words)| words);
        let is_encoded_as = |start: &str| {
            let same =
                |(own, wanted): (u8, u8)| wanted == b'.' || wanted == own.to_ascii_lowercase();
            start.is_empty() || encoding.len() >= 8 && encoding.bytes().zip(start.bytes()).all(same)
        };
        for (mnemonic, start, generations) in INSTRUCTIONS {
            // With no encoding it may be prose, unless a program has begun.
            if is_encoded_as(start)
                && (!start.is_empty() || !self.all.is_empty())
                && line.contains(mnemonic)
            {
                self.allow(generations);
            }
        }
        let width = MASK_INSTRUCTIONS.iter().find_map(|name| line.split_once(name)?.1.get(..2));
        if let (Some(program), Some(Ok(lanes @ (32 | 64)))) =
            (self.all.last_mut(), width.map(str::parse))
        {
            program.wave_size.get_or_insert(lanes);
            if lanes == 32 {
                self.allow(&[Gfx10..=Gfx::NEWEST]);
            }
        }
    }

    fn allow(&mut self, generations: &[RangeInclusive<Gfx>]) {
        self.generations = self.generations.intersection(Generations::of(generations));
    }
}

/// Reads `SW (VS+TCS+), HW (HULL_SHADER)`, and the older `vertex_tess_control_hs`.
fn aco_stages(text: &str) -> Option<(Vec<Stage>, HwStage)> {
    use Stage::*;
    const STAGES: [(&str, &str, Stage); 8] = [
        ("VS", "vertex", Vertex),
        ("TCS", "tess_control", TessCtrl),
        ("TES", "tess_eval", TessEval),
        ("GS", "geometry", Geometry),
        ("FS", "fragment", Fragment),
        ("CS", "compute", Compute),
        ("TS", "task", Task),
        ("MS", "mesh", Mesh),
    ];
    let Some((software, hardware)) = text.split_once("HW (") else {
        let (software, hardware) = text.rsplit_once('_')?;
        let named =
            STAGES.iter().filter(|own| software.replace("gs_copy", "vertex").contains(own.1));
        let hw_stage = hardware.replace("fs", "ps").parse().ok()?;
        return Some((named.map(|own| own.2).collect(), hw_stage));
    };
    let hw_stage = match hardware.split(')').next()? {
        "LOCAL_SHADER" => HwStage::Ls,
        "HULL_SHADER" => HwStage::Hs,
        "EXPORT_SHADER" => HwStage::Es,
        "LEGACY_GEOMETRY_SHADER" => HwStage::Gs,
        "VERTEX_SHADER" => HwStage::Vs,
        "NEXT_GEN_GEOMETRY_SHADER" => HwStage::Ngg,
        "PIXEL_SHADER" => HwStage::Ps,
        "COMPUTE_SHADER" => HwStage::Cs,
        _ => return None,
    };
    let named = STAGES.iter().filter(|own| software.split(['(', '+', ')']).contains(&own.0));
    Some((named.map(|own| own.2).collect(), hw_stage))
}

/// Reads the end of `s2: %9:s[0-1]`.
fn registers(definition: &str) -> Option<Registers> {
    let (start, numbers) = definition.rsplit_once('[')?;
    let file = match start.rsplit_once(':')?.1 {
        "s" => RegisterFile::Sgpr,
        "v" => RegisterFile::Vgpr,
        _ => return None,
    };
    let numbers = numbers.split(']').next()?;
    let (first, last) = numbers.split_once('-').unwrap_or((numbers, numbers));
    let (first, last): (u8, u8) = (first.parse().ok()?, last.parse().ok()?);
    Some(Registers { file, first: first.into(), size: last.checked_sub(first)?.checked_add(1)? })
}

/// Reads `3. sgpr value user_data offset=4 size=1 name=ac.base_vertex`.
fn argument(line: &str) -> Option<(&str, ArgPlace)> {
    let (row, name) = line.rsplit_once(ARGUMENT_NAME)?;
    let words = row.split_whitespace().collect_vec();
    let (index, file) = words.iter().tuple_windows().find_map(|(index, file)| {
        Some((index.strip_suffix('.')?.parse().ok()?, file.parse().ok()?))
    })?;
    let [.., offset, size] = words[..] else { return None };
    let register = Some(offset.strip_prefix("offset=")?.parse().ok()?);
    let size = size.strip_prefix("size=")?.parse().ok()?;
    Some((
        name,
        ArgPlace { index, file, size, register: register.filter(|_| !words.contains(&"skip")) },
    ))
}

/// What follows for each of some consecutive regions. They share a chip, unless none fits them all.
pub(super) fn facts(regions: &[&Region]) -> Vec<AmdFacts> {
    let each = regions.iter().map(|region| region.programs.generations);
    let shared = each.fold(Generations::default(), Generations::intersection);
    // For each stage the nearest program, and the shader of the nearest dump before that.
    let mut nearest = FxHashMap::default();
    let mut all = Vec::with_capacity(regions.len());
    for region in regions.iter().rev() {
        let own = &region.programs;
        for program in own.all.iter().rev() {
            nearest.extend(program.stages.iter().map(|&stage| (stage, (program, own, None))));
        }
        let shader = (region.hash, &region.name);
        let found = match stage_of(region).filter(|stage| !stage.is_ray_tracing()) {
            Some(stage) => nearest.get_mut(&stage).and_then(|(program, among, source)| {
                (*source.get_or_insert(shader) == shader).then_some((*program, *among))
            }),
            None => own.all.first().map(|program| (program, own)),
        };
        let choices = [shared, found.map_or(own, |(_, among)| among).generations];
        let generations = choices.into_iter().find(|set| !set.is_empty()).unwrap_or_default();
        let program = found.map(|(program, _)| program.clone()).unwrap_or_default();
        all.push(AmdFacts { generations, ..program });
    }
    all.reverse();
    all
}
