//! Replays the steps of Mesa's `NIR_DEBUG=print` logs: does our pass give Mesa's next dump?
//!
//! The arguments are folders of logs. `docs/fidelity.md` has the command, the method and the result.
//! `NIR_REPLAY=a,b` picks the passes whose name holds one of these texts, and `NIR_MISSES` is a folder
//! that gets the dump before, Mesa's and ours for each step that does not agree.

mod likeness;
mod steps;

use std::collections::BTreeMap;
use std::path::PathBuf;

use itertools::Itertools;
use nir_ir::Shader;
use nir_ir::cancel::Cancel;
use nir_passes::Runner;
use nir_settings::Settings;
use nir_text::print;

use self::likeness::{cleaned, distance, has_same_live_code, is_equivalent, is_identical};
use self::steps::Step;

/// A log does not say what a pass was called with. Each line has a pass, and arguments that RADV,
/// Turnip or softpipe give it. A pass with no line runs with its defaults.
const CALLS: &str = include_str!("calls.txt");

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Agreement {
    Identical,
    Equivalent,
    Different,
}

#[derive(Clone, Copy)]
struct Judged {
    /// Whether Mesa's pass changed the shader.
    is_active: bool,
    agreement: Agreement,
}

fn main() {
    let folders = std::env::args_os().skip(1).map(PathBuf::from).collect_vec();
    let all = steps::map(&folders, |step| (step.pass.name, judge(step)));
    assert!(!all.is_empty(), "name folders with logs of passes");
    println!("| Pass | Mesa changed it | Ours agrees | Identical | Mesa left it | Ours agrees |");
    println!("|---|--:|--:|--:|--:|--:|");
    for (pass, steps) in BTreeMap::from_iter(all.iter().copied().into_group_map()) {
        print_row(&format!("`{pass}`"), &steps);
    }
    print_row("All", &all.iter().map(|own| own.1).collect_vec());
}

fn print_row(name: &str, steps: &[Judged]) {
    let count = |is_active, worst| {
        steps.iter().filter(|own| own.is_active == is_active && own.agreement <= worst).count()
    };
    let share = |is_active| {
        let agreeing = count(is_active, Agreement::Equivalent);
        match count(is_active, Agreement::Different) {
            0 => "0 |".to_owned(),
            all => format!("{all} | {agreeing} ({}%)", 100 * agreeing / all),
        }
    };
    let identical = count(true, Agreement::Identical);
    println!("| {name} | {} | {identical} | {} |", share(true), share(false));
}

fn judge(step: &Step) -> Judged {
    let &Step { pass, before, after: mesas, .. } = step;
    let is_active = !std::ptr::eq(before, mesas) && !is_identical(before, mesas);
    // A likeness that doing nothing would have says nothing.
    let looser = [has_same_live_code, is_equivalent].into_iter();
    let looser = looser.filter(|is_alike| is_active && !is_alike(before, mesas)).collect_vec();
    let calls = CALLS.lines().filter(|line| line.split('=').next() == Some(pass.name));
    let (mut agreement, mut results) = (Agreement::Different, Vec::new());
    for call in calls.pad_using(1, |_| pass.name) {
        let (settings, mut ours) = (Settings::default(), before.clone());
        let call = call.parse().expect("calls.txt is valid");
        match Runner::new(&settings, &Cancel::default()).invoke(&call, &mut ours) {
            Ok(progress) if !progress && !is_active || progress && is_identical(&ours, mesas) => {
                return Judged { is_active, agreement: Agreement::Identical };
            }
            Ok(true) if looser.iter().any(|is_alike| is_alike(&ours, mesas)) => {
                agreement = Agreement::Equivalent;
            }
            _ => results.push(ours),
        }
    }
    if let (Agreement::Different, Some(folder)) = (agreement, std::env::var_os("NIR_MISSES")) {
        let name = format!("{}-{}", if is_active { "active" } else { "idle" }, step.place);
        save_miss(PathBuf::from(folder).join(pass.name).join(name), step, &results);
    }
    Judged { is_active, agreement }
}

fn save_miss(folder: PathBuf, step: &Step, results: &[Shader]) {
    let nearest = results.iter().min_by_key(|ours| distance(ours, step.after)).unwrap();
    std::fs::create_dir_all(&folder).unwrap();
    for (name, shader) in [("before", step.before), ("mesa", step.after), ("ours", nearest)] {
        for (ending, shader) in [("nir", shader), ("cleaned.nir", &cleaned(shader))] {
            std::fs::write(folder.join(name).with_extension(ending), print::shader(shader))
                .unwrap();
        }
    }
}
