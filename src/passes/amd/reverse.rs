//! From the argument loads of a lowered dump back to names.
//!
//! An index means different arguments in different pipelines. So every order that a driver could
//! have used, in every release and on every target that the settings and the log leave open, is
//! matched against all the loads at once. An index has a name only if all matches agree.

use std::collections::BTreeMap;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::args::ArgInfo;
use super::fields::{Bits, Field, extracted};
use super::fit::{Evidence, Fit};
use super::load::{Load, loaded_argument};
use super::order::{self, Pipeline, Slot};
use super::target::Given;
use super::usage::Usage;
use super::{Abi, AmdTarget, reading};
use nir_ir::amd::{ArgPlace, Gfx, RegisterFile, Registers};
use nir_ir::{Body, DefId, IndexKey, IntrinsicOp, Release};
use nir_settings::amd::Layout;

/// An argument that a load may read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Candidate {
    /// It ends in `[?]` if several elements of an array are possible.
    pub name: String,
    pub file: RegisterFile,
    /// `None` if they depend on the pipeline, or if the name is that of a register.
    pub registers: Option<Registers>,
    release: Release,
}

impl Candidate {
    /// `None` for a name that only the settings or the log know.
    pub fn meaning(&self) -> Option<&'static str> {
        ArgInfo::find(&self.name).map(|info| info.meaning)
    }

    /// The field that extracting `bits` from this argument reads.
    pub fn field(&self, bits: Bits) -> Option<&'static Field> {
        Field::find(&self.name, bits, self.release)
    }
}

/// Where names come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Basis {
    /// A table that states the layout, as a noun phrase with code in backticks.
    Stated(&'static str),
    /// The hardware fixes it.
    Hardware,
    /// The orders that fit the loads and, if so, the registers in the log.
    Orders { has_registers: bool },
    /// The nearest orders, for a release or for registers that no known order has.
    Resemblance,
}

/// What is known of a load, or of bits that are taken from one.
#[derive(Clone, Debug)]
pub struct Naming {
    /// The load's `base`.
    pub index: u16,
    pub bits: Option<Bits>,
    /// None if no known layout explains the dump. Those whose fields the dump reads come first.
    pub candidates: Vec<Candidate>,
    pub basis: Basis,
}

impl Naming {
    /// The argument or the array, if there is no doubt.
    pub fn certain(&self) -> Option<&Candidate> {
        self.candidates.iter().exactly_one().ok().filter(|_| self.basis != Basis::Resemblance)
    }

    /// The argument's whole name, if there is no doubt.
    pub fn name(&self) -> Option<&str> {
        self.certain().map(|only| only.name.as_str()).filter(|name| !name.contains('?'))
    }
}

/// What one argument or array has in common in all matches.
#[derive(Clone, Debug)]
struct Agreed {
    info: &'static ArgInfo,
    element: Option<u8>,
    is_element_open: bool,
    registers: Option<Registers>,
}

/// The orders that explain a dump.
#[derive(Clone, Debug)]
pub(super) struct Matches {
    /// Those that have such an order, the more likely ones first.
    pub targets: Vec<AmdTarget>,
    by_index: BTreeMap<u16, Vec<Agreed>>,
    basis: Basis,
}

impl Matches {
    pub(super) fn find(given: Given) -> Self {
        let usage = given.usage;
        let registers = usage.provenance.amd.registers.as_deref();
        let basis = match given.releases().is_empty() {
            true => Basis::Resemblance,
            false => Basis::Orders { has_registers: registers.is_some() },
        };
        let mut matches = Self { targets: Vec::new(), by_index: BTreeMap::new(), basis };
        if usage.loads.is_empty() && registers.is_none() {
            return matches;
        }
        let targets = given.possible();
        matches.add_all(&targets, usage, registers);
        if matches.targets.is_empty() && registers.is_some() {
            matches.basis = Basis::Resemblance;
            matches.add_all(&targets, usage, None);
        }
        matches
    }

    fn add_all(&mut self, targets: &[AmdTarget], usage: &Usage, registers: Option<&[Registers]>) {
        // Many targets differ in nothing that matters here.
        let mut tried = FxHashMap::default();
        for target in targets {
            let can_read =
                |load: &Load, slot: &Slot| reading::is_possible(target, usage, load, slot);
            let mut fits = false;
            for pipeline in Pipeline::all(target, usage) {
                let steps = order::steps(target, usage, pipeline);
                let key = (steps, reading::kind(target));
                fits |= *tried.entry(key).or_insert_with_key(|(steps, _)| {
                    let evidence = Evidence { loads: &usage.loads, registers, can_read: &can_read };
                    let fit = Fit::new(steps, evidence);
                    let places = fit.iter().flat_map(Fit::places);
                    let loaded = places.filter(|(_, place)| usage.loads.contains_key(&place.index));
                    loaded.for_each(|(slot, place)| self.add(slot, place));
                    fit.is_some()
                });
            }
            self.targets.extend(fits.then_some(target));
        }
    }

    fn add(&mut self, slot: &Slot, place: ArgPlace) {
        let Slot { info, element, .. } = *slot;
        // A descriptor set that is not used takes no index, so the order does not tell the number.
        let is_element_open = info.name == "descriptors";
        let is_array = matches!(info.name, "descriptors" | "inline_push_consts" | "vs_inputs");
        let all = self.by_index.entry(place.index).or_default();
        match all.iter_mut().find(|own| own.info == info && (is_array || own.element == element)) {
            Some(own) => {
                own.is_element_open |= own.element != element;
                own.registers.take_if(|own| Some(*own) != place.registers());
            }
            None => {
                all.push(Agreed { info, element, is_element_open, registers: place.registers() })
            }
        }
    }
}

impl Abi {
    /// `None` unless `def` loads an argument or extracts bits from one.
    pub fn naming(&self, body: &Body, def: DefId) -> Option<Naming> {
        let (load, bits) =
            extracted(body, def).map_or((def, None), |(load, bits)| (load, Some(bits)));
        let load = body[load].as_intrinsic()?;
        let naming = match load.op {
            IntrinsicOp::LoadTtmpRegisterAmd | IntrinsicOp::LoadTtmpRegisterWgDivAmd => {
                self.naming_of_ttmp(load.int(IndexKey::Base)?.try_into().ok()?)?
            }
            _ => loaded_argument(load).map(|(index, file)| self.naming_of(index, file))?,
        };
        Some(Naming { bits, ..naming })
    }

    /// One for each index that the shader loads, in order.
    pub fn namings(&self) -> impl Iterator<Item = Naming> {
        self.usage.loads.iter().map(|(&index, load)| self.naming_of(index, load.file))
    }

    fn naming_of_ttmp(&self, index: u16) -> Option<Naming> {
        let ArgInfo { name, file, .. } = *ArgInfo::find(&format!("ttmp{index}"))?;
        let only =
            Candidate { name: name.into(), file, registers: None, release: self.target.release };
        Some(Naming { index, bits: None, candidates: vec![only], basis: Basis::Hardware })
    }

    fn naming_of(&self, index: u16, file: RegisterFile) -> Naming {
        let release = self.target.release;
        let stated = self.stated_in().map(|table| (table, &self.layout));
        if let Some((table, layout)) = stated
            && let Some((name, place)) = stated_at(layout, index, file, self.target.gfx)
        {
            let only = Candidate { name: name.into(), file, registers: place.registers(), release };
            let (candidates, basis) = (vec![only], Basis::Stated(table));
            return Naming { index, bits: None, candidates, basis };
        }
        let candidate = |own: &Agreed| {
            let name = own.info.name_in(release);
            let name = match own.element {
                _ if own.is_element_open => format!("{name}[?]"),
                Some(element) => format!("{name}[{element}]"),
                None => name.to_owned(),
            };
            Candidate { name, file: own.info.file, registers: own.registers, release }
        };
        let is_elsewhere = |own: &Candidate| {
            stated.is_some_and(|(_, layout)| layout.contains_key(own.name.as_str()))
        };
        let matched = self.matches.by_index.get(&index).into_iter().flatten();
        let mut candidates = matched
            .map(candidate)
            .filter(|own| own.file == file && !is_elsewhere(own))
            .collect_vec();
        // A field that is read rules out nothing, as the application can extract bits of its own.
        let extracts = self.usage.loads.get(&index).map_or(&[][..], |load| &load.extracts);
        candidates.sort_by_key(|own| !extracts.iter().any(|&bits| own.field(bits).is_some()));
        Naming { index, bits: None, candidates, basis: self.matches.basis }
    }
}

/// On GFX12 a workgroup id is listed only to say that it is used, and its index means nothing.
fn stated_at(
    layout: &Layout,
    index: u16,
    file: RegisterFile,
    gfx: Gfx,
) -> Option<(&str, ArgPlace)> {
    let is_id = |name: &str| name.starts_with("workgroup_ids");
    let there = layout.iter().filter(|(_, place)| place.index == index && place.file == file);
    let there = there.map(|(name, &place)| (name.as_str(), place));
    there.filter(|&(name, _)| gfx < Gfx::Gfx12 || !is_id(name)).min_by_key(|&(name, _)| is_id(name))
}

/// Whether [`Abi::naming`] can have anything to say of `def`. It needs no `Abi`.
pub fn reads_argument(body: &Body, def: DefId) -> bool {
    use IntrinsicOp::{LoadTtmpRegisterAmd, LoadTtmpRegisterWgDivAmd};
    let load = extracted(body, def).map_or(def, |(load, _)| load);
    body[load].as_intrinsic().is_some_and(|load| {
        matches!(load.op, LoadTtmpRegisterAmd | LoadTtmpRegisterWgDivAmd)
            || loaded_argument(load).is_some()
    })
}
