//! The pipeline and `bisect` on real input.

use nir_ir::cancel::Cancel;
use nir_passes::Runner;
use nir_settings::Settings;
use nir_text::read::read_shader;
use nir_tgsi::emit;

use crate::measure::{command, corpus, heading, median, milliseconds, program};

pub(crate) fn run() {
    heading(&["Work", "Median (ms)"]);
    for name in ["own-1k-lines.nir", "own-10k-lines.nir"] {
        let path = corpus("large").join(name);
        let (shader, settings) =
            (read_shader(&std::fs::read_to_string(&path).unwrap()).shader, Settings::default());
        let translate = || {
            emit::translate(shader.clone(), &mut Runner::new(&settings, &Cancel::default()))
                .unwrap()
        };
        println!(
            "| `{name}`: the pipeline and the emitter | {:.1} |",
            median((0..11).map(|_| milliseconds(translate)))
        );
        println!(
            "| `{name}`: all of `tgsi` | {:.1} |",
            command(11, &[&program(), &"tgsi", &path]).milliseconds
        );
        println!(
            "| `{name}`: all of `tgsi --optimize` | {:.1} |",
            command(11, &[&program(), &"tgsi", &"--optimize", &path]).milliseconds
        );
    }
    let paths = corpus("passes").read_dir().unwrap().map(|entry| entry.unwrap().path());
    let logs = paths.filter(|path| path.extension().is_some_and(|ending| ending == "log"));
    let slowest =
        logs.map(|log| command(3, &[&program(), &"bisect", &log]).milliseconds).fold(0.0, f64::max);
    println!("| `bisect`, on the slowest log of `passes/` | {slowest:.0} |");
    let largest = corpus("driver-passes/turnip-a660-particles.log.xz");
    let cost = command(3, &[&program(), &"bisect", &largest]);
    assert_eq!(cost.status, Some(0));
    println!("| `bisect`, on the largest log of `driver-passes/` | {:.0} |", cost.milliseconds);
}
