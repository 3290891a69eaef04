//! What ten times the input costs. Each row is the worst of the generated shapes.

use std::ffi::OsStr;

use mesa_nir::cancel::Cancel;
use mesa_nir::ir::Shader;
use mesa_nir::passes::{self, Invocation, Runner};
use mesa_nir::settings::Settings;
use mesa_nir::text::read::read_shader;

use crate::measure::{command, heading, milliseconds, program};
use crate::shaders::SHAPES;

const SIZES: [usize; 2] = [1_000, 10_000];

/// A pass that finds at once that it has nothing to do takes less.
const CLOCK_NOISE_MILLISECONDS: f64 = 0.002;

const COMMANDS: [&str; 17] = [
    "show",
    "check",
    "fmt",
    "divergence",
    "divergence --why %4",
    "opt --pass nir_opt_dce",
    "tgsi",
    "tgsi --optimize",
    "amd-args",
    "list",
    "run",
    "diff FILE",
    "history FILE %4",
    "bisect",
    "slice FILE %4",
    "cfg",
    "stats",
];

pub(crate) fn passes() {
    let shaders = SHAPES
        .map(|(name, generate)| (name, SIZES.map(|size| read_shader(&generate(size)).shader)));
    heading(&["Pass", "Worst shape", "1,000 lines (ms)", "10,000 lines (ms)", "Ratio"]);
    for pass in passes::all() {
        let invocation = pass.name.parse().unwrap();
        let times = shaders.iter().map(|(shape, sizes)| (shape, fastest(&invocation, sizes)));
        let weight = |[small, large]: [f64; 2]| large / small.max(CLOCK_NOISE_MILLISECONDS);
        let (shape, [small, large]) =
            times.max_by(|a, b| weight(a.1).total_cmp(&weight(b.1))).unwrap();
        println!("| `{}` | {shape} | {small:.3} | {large:.3} | {:.1} |", pass.name, large / small);
    }
}

/// The sizes take turns, so that a slow spell of the machine meets both.
fn fastest(invocation: &Invocation, sizes: &[Shader; 2]) -> [f64; 2] {
    let settings = Settings::default();
    let once = |shader: &Shader| {
        let mut runner = Runner::new(&settings, &Cancel::default());
        let (mut producer, mut consumer) = (shader.clone(), shader.clone());
        milliseconds(|| match invocation.pass.links_stages() {
            true => runner.invoke_linked(invocation, &mut producer, &mut consumer),
            false => runner.invoke(invocation, &mut producer),
        })
    };
    let rounds = (0..50).map(|_| sizes.each_ref().map(once));
    rounds.fold([f64::INFINITY; 2], |best, times| [0, 1].map(|size| best[size].min(times[size])))
}

pub(crate) fn commands() {
    let folder = tempfile::tempdir().unwrap();
    heading(&[
        "Command",
        "Worst shape",
        "Smaller (ms)",
        "Larger (ms)",
        "Time ratio",
        "Worst memory ratio",
    ]);
    for line in COMMANDS {
        let costs = SHAPES.map(|(shape, generate)| {
            // Ten times more nesting would be past the limit.
            let sizes = SIZES.map(|size| if shape == "nesting" { size } else { size * 10 });
            let costs = sizes.map(|size| {
                let path = folder.path().join("shader.nir").display().to_string();
                std::fs::write(&path, generate(size)).unwrap();
                let line = if line.contains('%') && line.contains("FILE") {
                    line.to_owned()
                } else {
                    format!("{line} FILE")
                };
                let words: Vec<String> = [program()]
                    .into_iter()
                    .chain(line.split(' ').map(|word| word.replace("FILE", &path)))
                    .collect();
                command(5, &words.iter().map(|word| word as &dyn AsRef<OsStr>).collect::<Vec<_>>())
            });
            (shape, costs)
        });
        let memory = costs
            .iter()
            .map(|(_, [small, large])| large.megabytes / small.megabytes)
            .fold(0.0, f64::max);
        let times = costs.map(|(shape, costs)| (shape, costs.map(|cost| cost.milliseconds)));
        let (shape, [small, large]) = times
            .into_iter()
            .max_by(|a, b| (a.1[1] / a.1[0]).total_cmp(&(b.1[1] / b.1[0])))
            .unwrap();
        println!(
            "| `{line}` | {shape} | {small:.0} | {large:.0} | {:.1} | {memory:.1} |",
            large / small
        );
    }
}
