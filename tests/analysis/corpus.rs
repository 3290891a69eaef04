//! Agreement with Mesa's real output.

use std::fs;
use std::path::{Path, PathBuf};

use nir_analysis::{Divergence, validate};
use nir_ir::amd::RegisterFile;
use nir_ir::diagnostic::Severity;
use nir_ir::{IntrinsicOp, Shader};
use nir_passes::amd::Abi;
use nir_settings::Settings;
use nir_settings::amd::AmdSettings;
use nir_settings::divergence::Driver;
use nir_text::document::regions;
use nir_text::log::Language;
use nir_text::print;

use crate::{read, read_in, without_marks};

/// Every file below a folder of the corpus whose name ends in `ending`.
fn files(folder: &str, ending: &str) -> Vec<PathBuf> {
    let (mut pending, mut files) = (vec![nir_tests::corpus().join(folder)], Vec::new());
    while let Some(path) = pending.pop() {
        match fs::read_dir(&path) {
            Ok(entries) => pending.extend(entries.map(|entry| entry.unwrap().path())),
            Err(_) => files.push(path),
        }
    }
    files.retain(|path| path.is_file() && path.to_string_lossy().ends_with(ending));
    files.sort();
    files
}

fn shader_in(path: &Path) -> Shader {
    read(&fs::read_to_string(path).unwrap())
}

fn settings_beside(path: &Path) -> Settings {
    toml::from_str(&fs::read_to_string(path.with_file_name("nir-lsp.toml")).unwrap()).unwrap()
}

#[track_caller]
fn assert_none(cases: usize, faults: &[String]) {
    assert!(cases > 0, "no case was found");
    assert!(faults.is_empty(), "{} faults in {cases} cases:\n{}", faults.len(), faults.join("\n"));
}

#[test]
fn real_dumps_are_valid_and_their_opcodes_are_described() {
    let folders = ["amd", "divergence", "tgsi", "tgsi-22.3", "r300", "logs", "passes", "large"];
    let paths = folders.iter().flat_map(|folder| [files(folder, ".nir"), files(folder, ".log")]);
    let (mut cases, mut faults) = (0, Vec::new());
    for path in paths.flatten() {
        let text = fs::read_to_string(&path).unwrap();
        for region in regions(text.as_bytes()).filter(|region| region.language == Language::Nir) {
            cases += 1;
            let shader = nir_text::read::read_shader(&text[region.span]).shader;
            let mut report = |fault: &str| faults.push(format!("{}: {fault}", path.display()));
            validate(&shader).iter().for_each(|problem| report(&problem.message));
            for instr in shader.bodies().flat_map(|body| body.instrs().map(|id| &body[id])) {
                if instr.description().is_none() {
                    report(&format!("no description of {}", instr.opcode_name()));
                }
            }
        }
    }
    assert_none(cases, &faults);
}

#[test]
fn marks_are_those_of_mesa() {
    let paths = ["divergence", "mesa-26.2/divergence", "driver-marks"]
        .map(|folder| files(folder, ".nir"))
        .concat();
    let mut faults = Vec::new();
    for path in &paths {
        let (text, settings) = (fs::read_to_string(path).unwrap(), settings_beside(path));
        let read = |text: &str| read_in(text, settings.mesa.release);
        let (shader, mut marked) = (read(&text), read(&without_marks(&text)));
        let result = Divergence::new(&marked, &settings.divergence);
        result.write_marks(&mut marked);
        let (expected, found) = (print::shader(&shader), print::shader(&marked));
        let difference = expected.lines().zip(found.lines()).find(|(a, b)| a != b);
        faults.extend(difference.map(|(line, _)| format!("{}: {line}", path.display())));
        let warnings =
            result.problems(&shader).into_iter().filter(|own| own.severity <= Severity::Warning);
        faults.extend(warnings.map(|own| format!("{}: {}", path.display(), own.message)));
    }
    assert_none(paths.len(), &faults);
}

#[test]
fn a_preset_explains_the_marks_of_real_drivers() {
    let paths = [files("divergence/radv", ".nir"), files("divergence/aco", ".nir")].concat();
    let is_unexplained = |path: &&PathBuf| {
        let shader = shader_in(path);
        let result = Divergence::new(&shader, &Default::default());
        result.count_marks().differing > 0
            || !matches!(result.assumption.basis.preset(), Some(Driver::Radv | Driver::Aco))
    };
    let faults: Vec<_> =
        paths.iter().filter(is_unexplained).map(|path| path.display().to_string()).collect();
    assert_none(paths.len(), &faults);
}

#[test]
fn derived_layouts_have_the_real_vgprs() {
    let paths = files("amd", "before.nir");
    let mut faults = Vec::new();
    for path in &paths {
        let settings = settings_beside(path).amd;
        let derived =
            Abi::new(&shader_in(path), &AmdSettings { args: None, ..settings.clone() }).layout;
        let after = fs::read_to_string(path.with_file_name("after.nir")).unwrap();
        for (name, real) in settings.args.unwrap() {
            let is_read = after.contains(&format!("load_vector_arg_amd (base={},", real.index));
            let found = derived.get(&name).and_then(|place| place.register);
            if is_read && real.file == RegisterFile::Vgpr && found != real.register {
                faults.push(format!("{}: {name} is in {found:?}", path.display()));
            }
        }
    }
    assert_none(paths.len(), &faults);
}

/// Run with `--nocapture` to see the shares.
#[test]
fn lowered_loads_never_get_a_wrong_name() {
    let paths = files("amd", "after.nir");
    let mut faults = Vec::new();
    let floors = [("the chip and stage", true, 50), ("no settings", false, 25)];
    for (knowledge, knows_target, least_percent) in floors {
        let (mut loads, mut named) = (0, 0);
        for path in &paths {
            let (shader, real) = (shader_in(path), settings_beside(path).amd);
            let settings = knows_target.then(|| AmdSettings { args: None, ..real.clone() });
            let abi = Abi::new(&shader, &settings.unwrap_or_default());
            let (body, layout) = (shader.entry().unwrap(), real.args.unwrap());
            for id in body.instrs().filter(|&id| {
                use IntrinsicOp::{LoadScalarArgAmd, LoadVectorArgAmd};
                matches!(body[id].intrinsic_op(), Some(LoadScalarArgAmd | LoadVectorArgAmd))
            }) {
                let naming = abi.naming(body, id).unwrap();
                loads += 1;
                named += usize::from(naming.certain().is_some());
                // The corpus lists only the fields of `ac_shader_args`.
                let is_sound = match layout.iter().find(|(_, place)| place.index == naming.index) {
                    Some((name, place)) => naming.candidates.iter().any(|own| {
                        name.as_str().starts_with(own.name.trim_end_matches("?]"))
                            && own.registers.is_none_or(|own| Some(own) == place.registers())
                    }),
                    None => naming.name().is_none_or(|name| !layout.contains_key(name)),
                };
                if !is_sound || naming.candidates.is_empty() {
                    faults.push(format!("{} with {knowledge}: {naming:?}", path.display()));
                }
            }
        }
        println!("with {knowledge}, {named} of {loads} loads have one name");
        assert!(
            100 * named >= least_percent * loads.max(1),
            "with {knowledge}: {named} of {loads}"
        );
    }
    assert_none(paths.len(), &faults);
}

/// Run with `--nocapture` to see the shares.
#[test]
fn the_loads_of_both_drivers_never_get_a_wrong_name() {
    let paths = files("amd-lowered", "after.nir");
    let mut faults = Vec::new();
    for (knowledge, has_program) in [("the chip and ACO's lines", true), ("the dump alone", false)]
    {
        let (mut loads, mut named) = (0, 0);
        for path in &paths {
            let (mut text, real) = (fs::read_to_string(path).unwrap(), settings_beside(path).amd);
            let mut settings = AmdSettings::default();
            if has_program {
                text += &fs::read_to_string(path.with_file_name("startpgm.txt")).unwrap();
                settings.gfx = real.gfx;
            }
            let document = nir_text::document::Document::new(&text);
            let abi = Abi::new(&document.read(&document.dumps()[0]).shader, &settings);
            for naming in abi.namings() {
                loads += 1;
                named += usize::from(naming.name().is_some());
                let is_sound = real.args.iter().flatten().any(|(name, place)| {
                    place.index == naming.index
                        && naming.candidates.iter().any(|own| {
                            name.as_str().starts_with(own.name.trim_end_matches("?]"))
                                && own.registers.is_none_or(|own| Some(own) == place.registers())
                        })
                });
                if !is_sound {
                    faults.push(format!("{} with {knowledge}: {naming:?}", path.display()));
                }
            }
        }
        println!("with {knowledge}, {named} of {loads} loads have one name");
        assert!(!has_program || 4 * named >= 3 * loads);
    }
    assert_none(paths.len(), &faults);
}
