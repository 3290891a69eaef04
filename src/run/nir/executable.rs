//! A shader made ready to run, with what its text leaves open about its interface settled.

use std::borrow::Cow;
use std::collections::HashMap;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::SmolStr;

use super::{Code, is_barrier, slot_number, slot_of};
use crate::arithmetic::FloatRules;
use crate::{Given, Launch, Place, Refusal, Region, Space};
use nir_ir::{Element, HeaderKey, Instr, IntrinsicOp, Shader, Stage, VarMode, Variable};
use nir_tgsi::Program;
use nir_tgsi::to_nir::{self, Obstacle};

/// A shader in either language.
#[derive(Clone, Copy, Debug)]
pub enum Subject<'a> {
    Nir(&'a Shader),
    Tgsi(&'a Program),
}

impl<'a> From<&'a Shader> for Subject<'a> {
    fn from(shader: &'a Shader) -> Self {
        Self::Nir(shader)
    }
}

impl<'a> From<&'a Program> for Subject<'a> {
    fn from(program: &'a Program) -> Self {
        Self::Tgsi(program)
    }
}

/// A shader that can be run many times.
#[derive(Debug)]
pub struct Executable<'a> {
    pub(crate) shader: Cow<'a, Shader>,
    /// For each function that has a body.
    pub(crate) code: Vec<Option<Code>>,
    /// What `load_ubo` adds to its index: 1 while the uniforms are still to become UBO 0.
    pub(crate) first_ubo: u64,
    /// The uniforms whose driver locations are their addresses.
    placed_uniforms: FxHashSet<SmolStr>,
    /// The unit of those addresses: a `vec4`, or a word where the driver packs uniforms.
    pub(crate) uniform_unit: u64,
    /// No dump prints descriptor sets. These tell apart textures or images that share a binding.
    pub(crate) made_up_sets: FxHashMap<SmolStr, u64>,
    pub(crate) float_rules: FloatRules,
    pub(crate) workgroup_size: Option<[u32; 3]>,
}

impl<'a> Executable<'a> {
    /// Prepares a NIR shader or a TGSI program, once for any number of runs.
    pub fn new(subject: impl Into<Subject<'a>>) -> Result<Self, Refusal> {
        let subject = subject.into();
        Self::beside(subject, subject, false)
    }

    /// Prepares `subject` to see the inputs that `other` sees. If `adopts`, its variables move to
    /// where those of the same name are in `other`, as linking moves them.
    pub fn beside(subject: Subject<'a>, other: Subject, adopts: bool) -> Result<Self, Refusal> {
        let is_beside_tgsi = matches!(other, Subject::Tgsi(_));
        let other = if let Subject::Nir(other) = other { Some(other) } else { None };
        let (mut shader, first_ubo) = match subject {
            Subject::Nir(shader) => {
                // The translation makes room for a default block even where there is none.
                let loads_ubo = |instr: &Instr| instr.intrinsic_op() == Some(IntrinsicOp::LoadUbo);
                let awaits_ubo = loads_uniforms(shader)
                    || is_beside_tgsi && shader.instrs().any(loads_ubo)
                    || other.is_some_and(|other| has_default_ubo(other) || loads_uniforms(other));
                (Cow::Borrowed(shader), u64::from(awaits_ubo && !has_default_ubo(shader)))
            }
            Subject::Tgsi(program) => {
                let attributes = other.map(attribute_slots).unwrap_or_default();
                let shader = to_nir::lift(program, &attributes).map_err(|(obstacle, origin)| {
                    let reason = match obstacle {
                        Obstacle::Unsupported(what) => crate::Reason::NotModelled(what),
                        Obstacle::Invalid(what) => crate::Reason::Invalid(what),
                    };
                    Refusal { reason, origin }
                })?;
                (Cow::Owned(shader), 0)
            }
        };
        let others = other.map(names_by_binding).unwrap_or_default();
        let alike =
            names_by_binding(&shader).into_iter().filter(|(key, own)| others.get(key) == Some(own));
        let made_up_sets = alike.flat_map(|(_, names)| names.into_iter().zip(0..)).collect();
        let mut placed_uniforms = placed_uniforms(&shader);
        if let (Subject::Nir(_), Some(other), true) = (subject, other, adopts) {
            adopt_placements(&mut shader, other);
            for (_, var) in other.globals_of(VarMode::Uniform) {
                placed_uniforms.remove(&var.name);
            }
            placed_uniforms.extend(self::placed_uniforms(other));
        }
        let code = shader.functions.iter().map(|function| function.body.as_ref().map(Code::new));
        let code = code.collect();
        let (float_rules, workgroup_size) =
            (FloatRules::of(&shader), shader.header.workgroup_size());
        Ok(Self {
            shader,
            code,
            first_ubo,
            placed_uniforms,
            uniform_unit: 16,
            made_up_sets,
            float_rules,
            workgroup_size,
        })
    }

    /// Turns the name of an input or uniform variable into that of its place.
    pub fn resolve(&self, given: Given) -> Given {
        let variables = self.shader.globals.iter().map(|&id| &self.shader.variables[id]);
        let mut readable = variables.filter(|var| var.mode != VarMode::ShaderOut);
        let found = readable.find(|var| var.name == given.name).and_then(|var| self.locate(var));
        let Some((region, byte)) = found else { return given };
        let place = Place { lane: None, region, word: byte / 4 + given.first_word };
        let (name, first_word) = place.split(self.shader.stage);
        given.at(name, first_word)
    }

    /// Whether lanes can affect each other, so that one lane alone would not show all it does.
    pub(crate) fn has_lane_traffic(&self) -> bool {
        self.code.iter().flatten().any(|code| code.crosses_lanes)
    }

    pub(crate) fn has_barriers(&self) -> bool {
        self.shader.instrs().any(is_barrier)
    }

    /// How many invocations a workgroup or a patch has, if the header says.
    pub(crate) fn workgroup_lanes(&self) -> Option<u32> {
        let header = &self.shader.header;
        let lanes = match self.shader.stage? {
            Stage::TessCtrl => header.number(HeaderKey::TcsVerticesOut)?.try_into().ok()?,
            stage if stage.has_workgroups() => {
                self.workgroup_size?.into_iter().fold(1, u32::saturating_mul)
            }
            _ => return None,
        };
        Some(lanes).filter(|&lanes| lanes > 0)
    }

    /// How many lanes a launch runs.
    pub fn lanes_of(&self, launch: Launch) -> u16 {
        let asked =
            u64::from(launch.lanes.clamp(1, crate::MAX_LANES)) * u64::from(launch.waves.max(1));
        let left = |all: u32| u64::from(all) - launch.first_invocation % u64::from(all);
        asked.min(self.workgroup_lanes().map_or(u64::MAX, left)).min(256) as u16
    }

    /// The region and first byte of a variable that is no temporary.
    pub(crate) fn locate(&self, var: &Variable) -> Option<(Region, u64)> {
        let named = |space| Some((Region::named(space, var.name.clone()), 0));
        let placement = var.placement.as_ref();
        let in_slots = |space| match var.location().and_then(slot_number) {
            Some(slot) => {
                let word = u64::from(slot) * 4 + u64::from(placement?.component);
                Some((Region::of(space), word * 4))
            }
            None => named(space),
        };
        match var.mode {
            VarMode::ShaderIn => in_slots(Space::Input),
            VarMode::ShaderOut => in_slots(Space::Output),
            VarMode::Uniform if var.ty.element == Element::AtomicCounter => named(Space::Counter),
            VarMode::Uniform if self.placed_uniforms.contains(&var.name) => {
                let byte = u64::from(placement?.driver_location) * self.uniform_unit;
                Some((Region::indexed(Space::Ubo, 0), byte))
            }
            VarMode::Uniform | VarMode::Image => named(Space::Uniform),
            VarMode::System => named(Space::System),
            VarMode::Ubo => named(Space::Ubo),
            VarMode::PushConst => named(Space::Push),
            VarMode::Ssbo => named(Space::Ssbo),
            VarMode::Constant => named(Space::Constant),
            VarMode::Shared => named(Space::Shared),
            VarMode::TaskPayload => named(Space::Payload),
            _ => None,
        }
    }
}

fn names_by_binding(shader: &Shader) -> HashMap<(VarMode, u32), Vec<SmolStr>> {
    let variables = shader.globals.iter().map(|&id| &shader.variables[id]);
    let resources = variables.filter(|var| var.ty.scalar_type().is_none());
    let bound = |var: &Variable| {
        Some(((var.mode.clone(), var.placement.as_ref()?.binding), var.name.clone()))
    };
    resources.filter_map(bound).into_group_map()
}

fn has_default_ubo(shader: &Shader) -> bool {
    shader.header.flag(HeaderKey::FirstUboIsDefaultUbo)
}

fn is_plain_uniform(var: &Variable) -> bool {
    var.mode == VarMode::Uniform && matches!(var.ty.element, Element::Numeric { .. })
}

fn loads_uniforms(shader: &Shader) -> bool {
    shader.instrs().any(|instr| {
        let is_plain = |deref: &nir_ir::Deref| {
            deref.mode_is(&VarMode::Uniform) && deref.ty.scalar_type().is_some()
        };
        instr.intrinsic_op() == Some(IntrinsicOp::LoadUniform)
            || instr.as_deref().is_some_and(is_plain)
    })
}

/// Whether uniforms or samplers still wait for their numbers.
pub(crate) fn has_unplaced_uniforms(shader: &Shader) -> bool {
    let uniforms = shader.globals_of(VarMode::Uniform).map(|(_, var)| var);
    let samplers = uniforms.filter(|var| var.ty.image_type().is_some());
    !samplers.map(|var| var.placement.as_ref().map(|own| own.binding)).all_unique()
        || loads_uniforms(shader) && placed_uniforms(shader).is_empty()
}

/// Until the driver assigns them, all driver locations are zero.
fn placed_uniforms(shader: &Shader) -> FxHashSet<SmolStr> {
    let uniforms = || {
        shader.globals_of(VarMode::Uniform).map(|(_, var)| var).filter(|var| is_plain_uniform(var))
    };
    let locations = uniforms().map(|var| var.placement.as_ref().map(|own| own.driver_location));
    let are_placed =
        locations.collect::<Option<Vec<_>>>().is_some_and(|all| all.iter().all_unique());
    uniforms().filter(|_| are_placed).map(|var| var.name.clone()).collect()
}

/// Mesa does not declare an input or output that has no location yet, so this covers all variables.
fn adopt_placements(shader: &mut Cow<Shader>, other: &Shader) {
    let declared = other.globals.iter().map(|&id| &other.variables[id]);
    let by_name: FxHashMap<_, _> = declared.map(|var| ((&var.name, &var.mode), var)).collect();
    let (mut dropped_outputs, mut has_moved_outputs) = (Vec::new(), false);
    for id in shader.variables.keys() {
        let own = &shader.variables[id];
        let is_output = own.mode == VarMode::ShaderOut;
        match by_name.get(&(&own.name, &own.mode)) {
            Some(twin) if twin.ty.element == own.ty.element && twin.placement != own.placement => {
                has_moved_outputs |= is_output && twin.location() != own.location();
                shader.to_mut().variables[id].placement = twin.placement.clone();
            }
            None if is_output => dropped_outputs.push(id),
            _ => {}
        }
    }
    // Another output may have taken the slot of one that is gone.
    for id in dropped_outputs.into_iter().filter(|_| has_moved_outputs) {
        shader.to_mut().variables[id].placement = None;
    }
}

/// The slot of each vertex attribute by its driver location, which is all that TGSI keeps.
fn attribute_slots(shader: &Shader) -> FxHashMap<u32, u32> {
    if shader.stage != Some(Stage::Vertex) {
        return FxHashMap::default();
    }
    let declared = shader.globals_of(VarMode::ShaderIn).filter_map(|(_, var)| {
        let placement = var.placement.as_ref()?;
        Some((placement.driver_location, placement.location.number()?))
    });
    let loaded = shader.instrs().filter_map(|instr| {
        let load = instr.as_intrinsic().filter(|load| load.op == IntrinsicOp::LoadInput)?;
        Some((load.base() as u32, slot_of(load, shader)))
    });
    let pairs = declared.chain(loaded).unique().collect_vec();
    // Where none are assigned yet, the translation numbers the slots in order.
    match pairs.iter().map(|pair| pair.0).all_unique() {
        true => pairs.into_iter().collect(),
        false => (0..).zip(pairs.into_iter().map(|pair| pair.1).sorted().dedup()).collect(),
    }
}
