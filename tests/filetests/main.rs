//! File tests for passes.
//!
//! `tests/filetests/PASS/CASE.nir` is a shader whose first lines say what to do with it:
//!
//! ```text
//! // pass: nir_opt_peephole_select=limit:8    (any number; the folder's name if there is none)
//! // set: tgsi.lower_fabs=true                (any number)
//! // unchanged                                (the passes must make no progress)
//! // changes results                          (the interpreter must not compare before and after)
//! ```
//!
//! A file with two shaders is a producer and its consumer. Input and output must validate, and
//! a single shader that the interpreter can run must compute the same. Unless the case is `unchanged`, the output
//! or the refusal must match `CASE.snap`. To bless it, run with `INSTA_UPDATE=always` and read the
//! difference. `FILETEST=text` runs only the cases whose path holds that text.

use std::path::{Path, PathBuf};

use itertools::Itertools;
use nir_analysis::validate;
use nir_ir::cancel::Cancel;
use nir_ir::{Release, Shader};
use nir_passes::{Failure, Invocation, Runner};
use nir_run::{Trials, Verdict};
use nir_settings::Settings;
use nir_text::log::Region;
use nir_text::read::read_dump;
use nir_text::{document, edit, print};

struct Case {
    path: PathBuf,
    text: String,
}

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("filetests")
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    folder.read_dir().into_iter().flatten().map(|entry| entry.unwrap().path()).sorted()
}

fn cases() -> Vec<Case> {
    let paths = entries(&root()).flat_map(|folder| entries(&folder));
    let paths = paths.filter(|path| path.extension().is_some_and(|ending| ending == "nir"));
    paths.map(|path| Case { text: std::fs::read_to_string(&path).unwrap(), path }).collect()
}

/// Reads a dump, which must be valid.
fn read_valid(text: &str, release: Option<Release>) -> Shader {
    let reading = read_dump(text, &Region::default(), release, None);
    let report = reading.report(validate(&reading.shader));
    let errors = report
        .iter()
        .filter(|found| found.is_error())
        .map(|error| (&text[error.span.clone()], &error.message));
    assert_eq!(errors.collect_vec(), [], "in\n{text}");
    reading.shader
}

impl Case {
    fn directives(&self) -> impl Iterator<Item = &str> {
        self.text.lines().map_while(|line| line.strip_prefix("// "))
    }

    fn says(&self, directive: &str) -> bool {
        self.directives().contains(directive)
    }

    fn passes(&self) -> Vec<Invocation> {
        let folder = self.path.parent().and_then(Path::file_name).unwrap().to_str().unwrap();
        let named = self.directives().filter_map(|line| line.strip_prefix("pass: ")).collect_vec();
        let names = if named.is_empty() { vec![folder] } else { named };
        names.into_iter().map(|name| name.parse().unwrap()).collect()
    }

    fn settings(&self) -> Settings {
        let assignments =
            self.directives().filter_map(|line| line.strip_prefix("set: ")?.split_once('='));
        let mut lines = assignments.map(|(key, value)| {
            format!("{key} = {}", value.parse().unwrap_or(toml::Value::from(value)))
        });
        toml::from_str(&lines.join("\n")).unwrap()
    }

    fn transform(&self, shaders: &mut [Shader]) -> Result<bool, Failure> {
        let settings = self.settings();
        let mut runner = Runner::new(&settings, &Cancel::default());
        let mut progress = self.passes().into_iter().map(|pass| match &mut *shaders {
            [shader] => runner.invoke(&pass, shader),
            [producer, consumer] => runner.invoke_linked(&pass, producer, consumer),
            _ => panic!("a case has one shader or two"),
        });
        progress.fold_ok(false, |any, progress| any | progress)
    }

    fn run(&self) {
        let dumps = document::regions(self.text.as_bytes())
            .map(|region| &self.text[region.span])
            .collect_vec();
        let release = self.settings().mesa.release;
        let before = dumps.iter().map(|dump| read_valid(dump, release)).collect_vec();
        let mut after = before.clone();
        let output = match self.transform(&mut after) {
            Ok(progress) => {
                let printed = |shaders: &[Shader]| shaders.iter().map(print::shader).join("");
                assert_eq!(progress, !self.says("unchanged"), "progress");
                if !progress {
                    return assert_eq!(printed(&before), printed(&after));
                }
                dumps
                    .iter()
                    .zip(&after)
                    .for_each(|(dump, shader)| check_result(dump, shader, release));
                if let ([before], [after], false) =
                    (&before[..], &after[..], self.says("changes results"))
                {
                    let trials = Trials { count: 4, ..Trials::default() };
                    let verdict = nir_run::compare(before, after, &trials);
                    assert!(!matches!(verdict, Verdict::Different(_)), "{verdict}");
                }
                printed(&after)
            }
            Err(Failure::Problems(problems)) => {
                problems.iter().map(|problem| format!("refused: {}\n", problem.message)).collect()
            }
            Err(Failure::Cancelled) => unreachable!("nothing cancels"),
        };
        let name = self.path.file_stem().unwrap().to_str().unwrap();
        insta::with_settings!(
            {snapshot_path => self.path.parent().unwrap(), prepend_module_to_snapshot => false, omit_expression => true},
            { insta::assert_snapshot!(name, output) }
        );
    }
}

/// The result is valid as it prints, and the code action's minimal edit gives the same shader.
fn check_result(dump: &str, result: &Shader, release: Option<Release>) {
    let code = |shader: &Shader| {
        let text = print::shader(shader);
        text.lines()
            .map(|line| line.split("//").next().unwrap().split_whitespace().join(" "))
            .collect_vec()
    };
    let reading = read_dump(dump, &Region::default(), release, None);
    let edited = edit::apply(dump, &edit::rewrite(dump, &reading, result));
    assert_eq!(
        code(&read_valid(&edited, release)),
        code(&read_valid(&print::shader(result), release)),
        "after the edit:\n{edited}"
    );
}

#[test]
fn every_case_gives_its_expected_output() {
    let wanted = std::env::var("FILETEST").unwrap_or_default();
    let cases = cases()
        .into_iter()
        .filter(|case| case.path.to_string_lossy().contains(&wanted))
        .collect_vec();
    let failed = cases.iter().filter(|case| {
        let name = case.path.strip_prefix(root()).unwrap().display().to_string();
        std::thread::scope(|scope| {
            std::thread::Builder::new()
                .name(name)
                .spawn_scoped(scope, || case.run())
                .unwrap()
                .join()
                .is_err()
        })
    });
    assert_eq!(failed.map(|case| &case.path).collect_vec(), Vec::<&PathBuf>::new());
    assert!(!cases.is_empty());
}

#[test]
fn every_pass_has_a_case_where_it_fires_and_one_where_it_must_not() {
    let cases = cases();
    let covered = |unchanged| {
        let alike = cases.iter().filter(|case| case.says("unchanged") == unchanged);
        alike.flat_map(Case::passes).map(|invocation| invocation.pass.name).collect_vec()
    };
    let (firing, idle) = (covered(false), covered(true));
    let lacking = nir_passes::all()
        .map(|pass| pass.name)
        .filter(|name| !firing.contains(name) || !idle.contains(name));
    assert_eq!(lacking.collect_vec(), [""; 0]);
}
