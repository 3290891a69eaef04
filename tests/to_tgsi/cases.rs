//! `cases/NAME.nir` gives the TGSI or the refusals in `NAME.snap`. Its first lines may hold keys of
//! the `[tgsi]` section, as in `// driver = "r300"`. Bless with `INSTA_UPDATE=always`.

use itertools::Itertools;
use nir_run::{Trials, Verdict, compare};
use nir_tgsi::Floats;

use crate::{entries, read, translate};

fn output(text: &str) -> String {
    let keys = text.lines().map_while(|line| line.strip_prefix("// "));
    let settings = toml::from_str(&keys.filter(|line| line.contains(" = ")).join("\n")).unwrap();
    let dump = &text[text.find("shader: ").unwrap_or(0)..];
    let shader = read(dump);
    match translate(&shader, &settings) {
        Ok(program) => {
            let verdict = compare(&shader, &program, &Trials::default());
            let target = settings.target(&shader);
            let renumbers = !target.texcoord_semantic || target.lower_ssbo_bindings;
            // The interpreter gives the members of a struct no slots.
            assert!(
                renumbers
                    || !shader.structs.is_empty()
                    || !matches!(verdict, Verdict::Different(_)),
                "{verdict}\n{text}\n{program}"
            );
            program.print(Floats::Decimal)
        }
        Err(problems) => {
            let lines = problems.iter().map(|problem| {
                let line =
                    dump.lines().nth(problem.site.origin.line().unwrap_or(0) as usize).unwrap();
                format!("{}\n    {}\n", line.trim(), problem.message)
            });
            lines.collect()
        }
    }
}

#[test]
fn every_case_gives_its_snapshot() {
    for path in entries("to_tgsi/cases").iter().filter(|path| path.extension().unwrap() == "nir") {
        let output = output(&std::fs::read_to_string(path).unwrap());
        insta::with_settings!(
            {snapshot_path => "cases", prepend_module_to_snapshot => false, omit_expression => true},
            { insta::assert_snapshot!(path.file_stem().unwrap().to_str().unwrap(), output) }
        );
    }
}
