//! Where each part of a target comes from, and the settings that would state it.

use std::fmt::Write;

use itertools::{Itertools, MinMaxResult};

use super::Abi;
use super::guess::hardware_stages;
use super::target::{Given, first_alike};
use nir_ir::amd::{ArgPlace, Gfx, HwStage};
use nir_ir::{Basis, Driver};
use nir_settings::amd::AmdSettings;

/// One setting in effect.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Assumption {
    /// The key in `[amd]`; or `release`, `driver` or `stage`, which are none.
    pub key: &'static str,
    pub value: String,
    /// Such as `default` or `from the header`.
    pub source: String,
    /// The settings state it, or the text leaves no doubt.
    pub is_known: bool,
}

/// A source, and whether it leaves no doubt.
type Source = (String, bool);

fn known(source: &str) -> Source {
    (source.into(), true)
}

fn assumed(source: &str) -> Source {
    (source.into(), false)
}

fn logged_or(is_logged: bool, otherwise: Source) -> Source {
    if is_logged { known("from the log") } else { otherwise }
}

impl Abi {
    /// Each setting in effect, with where it comes from.
    pub fn assumptions(&self) -> Vec<Assumption> {
        let Self { target, settings, usage, .. } = self;
        let logged = &usage.provenance.amd;
        let mut all = Vec::new();
        let mut add = |key, value: &dyn ToString, is_stated: bool, otherwise: Source| {
            let (source, is_known) = if is_stated { known("from the settings") } else { otherwise };
            all.push(Assumption { key, value: value.to_string(), source, is_known });
        };
        add("release", &target.release, false, self.release_source());
        let fitting_driver = self.matches.targets.iter().map(|own| own.driver).all_equal_value();
        let is_driver_clear = usage.driver.is_some() || fitting_driver.is_ok();
        let driver = match is_driver_clear && (usage.is_whole || !usage.loads.is_empty()) {
            true if self.is_from_amd() => known("from the dump"),
            _ => assumed("default"),
        };
        add("driver", &target.driver, false, driver);
        if usage.stage.is_none() {
            add("stage", &target.stage, false, assumed("guessed from the intrinsics"));
        }
        add("gfx", &target.gfx, settings.gfx.is_some(), self.generation_source());
        let has_one = usage.stage.is_some_and(|own| hardware_stages(own).len() == 1);
        let hw_stage =
            if has_one { known("from the header") } else { assumed("from the stage and the chip") };
        let hw_stage = logged_or(logged.hw_stage.is_some(), hw_stage);
        add("hw_stage", &target.hw_stage, settings.hw_stage.is_some(), hw_stage);
        let wave_size = match self.given().wave_size_in_header() {
            Some(size) if size == target.wave_size => known("from the header"),
            _ => logged_or(logged.wave_size == Some(target.wave_size), assumed("default")),
        };
        add("wave_size", &target.wave_size, settings.wave_size.is_some(), wave_size);
        let workgroup = match usage.workgroup() {
            Some(_) => known("from the header"),
            None => assumed("the most that the stage can have"),
        };
        add("workgroup_size", &target.workgroup_size, settings.workgroup_size.is_some(), workgroup);
        let (bug, grid) = (settings.ls_vgpr_init_bug, settings.load_grid_size_from_user_sgpr);
        add("ls_vgpr_init_bug", &target.ls_vgpr_init_bug, bug.is_some(), assumed("default"));
        let compiler = logged_or(logged.use_llvm.is_some(), assumed("default"));
        add("use_llvm", &target.use_llvm, settings.use_llvm.is_some(), compiler);
        let has_grid = target.load_grid_size_from_user_sgpr;
        add("load_grid_size_from_user_sgpr", &has_grid, grid.is_some(), assumed("default"));
        let layout = match self.has_logged_registers {
            true => assumed("derived, and fitted to the log's `p_startpgm`"),
            false => assumed("derived, so indices and SGPRs may be off"),
        };
        let layout = logged_or(logged.args.is_some(), layout);
        add("args", &"the driver's", settings.args.is_some(), layout);
        all
    }

    /// Whether the setting can change the lowering of anything on this target.
    pub fn depends_on(&self, key: &str) -> bool {
        let target = &self.target;
        match key {
            "ls_vgpr_init_bug" => target.gfx == Gfx::Gfx9 && target.hw_stage == HwStage::Hs,
            "load_grid_size_from_user_sgpr" => target.hw_stage == HwStage::Cs,
            "workgroup_size" => !matches!(target.hw_stage, HwStage::Ps | HwStage::Vs | HwStage::Es),
            _ => true,
        }
    }

    pub(super) fn given(&self) -> Given<'_> {
        Given { usage: &self.usage, settings: &self.settings }
    }

    fn is_from_amd(&self) -> bool {
        let provenance = &self.usage.provenance;
        matches!(provenance.driver, Some(Driver::Radv | Driver::Radeonsi))
            || provenance.amd.hw_stage.is_some()
            || !self.usage.loads.is_empty()
    }

    fn release_source(&self) -> Source {
        match self.usage.provenance.basis {
            _ if self.target.release != self.usage.provenance.release => {
                assumed("the nearest whose arguments are known")
            }
            Basis::Setting => known("from the settings"),
            Basis::Log => known("from the log"),
            Basis::Text => known("from the dump"),
            _ => assumed("one of several that could have printed this"),
        }
    }

    fn generation_source(&self) -> Source {
        let fitted = self.matches.targets.iter().map(|own| first_alike(own.gfx)).collect_vec();
        let fits = |&gfx: &Gfx| fitted.is_empty() || fitted.contains(&first_alike(gfx));
        let is_logged = self.usage.provenance.amd != Default::default();
        let text = if is_logged { "the log" } else { "the dump" };
        match self.given().generations().into_iter().filter(fits).minmax() {
            MinMaxResult::OneElement(_) => known(&format!("from {text}")),
            MinMaxResult::MinMax(first, last) if (first, last) != (Gfx::OLDEST, Gfx::NEWEST) => {
                assumed(&format!("{text} allows {first} to {last}"))
            }
            _ => assumed("default"),
        }
    }

    /// Settings that state all of this.
    pub fn to_settings(&self) -> AmdSettings {
        let target = &self.target;
        AmdSettings {
            gfx: Some(target.gfx.into()),
            hw_stage: Some(target.hw_stage),
            wave_size: target.wave_size.try_into().ok(),
            workgroup_size: Some(target.workgroup_size),
            ls_vgpr_init_bug: Some(target.ls_vgpr_init_bug),
            use_llvm: Some(target.use_llvm),
            load_grid_size_from_user_sgpr: Some(target.load_grid_size_from_user_sgpr),
            args: Some(self.layout.clone()),
        }
    }

    /// [`to_settings`](Self::to_settings) as the text of `nir-lsp.toml`, with each value's source
    /// in a comment and the arguments in their order.
    pub fn to_toml(&self) -> String {
        let values = toml::Table::try_from(self.to_settings()).expect("settings are a table");
        let mut text = "[amd]\n".to_owned();
        for Assumption { key, value, source, .. } in self.assumptions() {
            _ = match values.get(key) {
                Some(toml::Value::Table(_)) => writeln!(text, "\n[amd.{key}]  # {source}"),
                Some(value) => writeln!(text, "{key} = {value}  # {source}"),
                None => writeln!(text, "# The {key} is {value}: {source}"),
            };
        }
        for (name, place) in self.layout.iter().sorted_by_key(|(_, place)| place.index) {
            let quote = if name.as_str().contains(['[', ']', '.']) { "\"" } else { "" };
            let ArgPlace { index, file, size, register } = place;
            let register =
                register.map(|first| format!(", register = {first}")).unwrap_or_default();
            let fields = format!("index = {index}, file = \"{file}\", size = {size}{register}");
            _ = writeln!(text, "{quote}{name}{quote} = {{ {fields} }}");
        }
        text
    }
}
