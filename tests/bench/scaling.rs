//! What ten times the input costs. Each row is the worst of the generated shapes.

use std::ffi::OsStr;
use std::path::PathBuf;

use nir_ir::Shader;
use nir_ir::cancel::Cancel;
use nir_passes::{Invocation, Runner};
use nir_settings::Settings;
use nir_text::read::read_shader;

use crate::measure::{command, heading, milliseconds, program};
use crate::shaders::{SHAPES, as_producer};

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
    let stages = |text: String| [as_producer(&text), text].map(|text| read_shader(&text).shader);
    let shaders = SHAPES.map(|(name, generate)| (name, SIZES.map(|size| stages(generate(size)))));
    heading(&["Pass", "Worst shape", "1,000 lines (ms)", "10,000 lines (ms)", "Ratio"]);
    for pass in nir_passes::all() {
        let invocation = pass.name.parse().unwrap();
        let times = shaders.iter().map(|(shape, sizes)| (shape, fastest(&invocation, sizes)));
        let (shape, [small, large]) = steepest(times);
        println!("| `{}` | {shape} | {small:.3} | {large:.3} | {:.1} |", pass.name, large / small);
    }
}

/// The sizes take turns, so that a slow spell of the machine meets both.
fn fastest(invocation: &Invocation, sizes: &[[Shader; 2]; 2]) -> [f64; 2] {
    let settings = Settings::default();
    let once = |stages: &[Shader; 2]| {
        let mut runner = Runner::new(&settings, &Cancel::default());
        let [mut producer, mut consumer] = stages.clone();
        milliseconds(|| match invocation.pass.links_stages() {
            true => runner.invoke_linked(invocation, &mut producer, &mut consumer),
            false => runner.invoke(invocation, &mut consumer),
        })
    };
    let rounds = (0..50).map(|_| sizes.each_ref().map(once));
    rounds.fold([f64::INFINITY; 2], |best, times| [0, 1].map(|size| best[size].min(times[size])))
}

/// Large enough that start-up does not count. Ten times more nesting would be past the limit.
fn command_sizes(shape: &str) -> [usize; 2] {
    SIZES.map(|size| if shape == "nesting" { size } else { size * 10 })
}

/// The peak of `opt` with one pass. It varies little, so one run is enough.
pub(crate) fn pass_memory() {
    let folder = tempfile::tempdir().unwrap();
    let files = SHAPES.map(|(shape, generate)| {
        let stages = |size| {
            let text = generate(size);
            [("producer", as_producer(&text)), ("consumer", text)].map(|(stage, text)| {
                let path = folder.path().join(format!("{shape}-{size}-{stage}.nir"));
                std::fs::write(&path, text).unwrap();
                path
            })
        };
        (shape, command_sizes(shape).map(stages))
    });
    heading(&["Pass", "Worst shape", "Smaller (MB)", "Larger (MB)", "Ratio"]);
    for pass in nir_passes::all() {
        let peak = |[producer, consumer]: &[PathBuf; 2]| {
            let opt: [&dyn AsRef<OsStr>; 5] = [&program(), &"opt", &"--pass", &pass.name, consumer];
            let cost = match pass.links_stages() {
                true => command(1, &[&opt[..4], &[producer, &"--consumer", consumer]].concat()),
                false => command(1, &opt),
            };
            cost.megabytes
        };
        let peaks = files.iter().map(|(shape, sizes)| (shape, sizes.each_ref().map(peak)));
        let (shape, [small, large]) = steepest(peaks);
        println!("| `{}` | {shape} | {small:.0} | {large:.0} | {:.1} |", pass.name, large / small);
    }
}

/// The shape whose cost grows most.
fn steepest<Shape>(costs: impl IntoIterator<Item = (Shape, [f64; 2])>) -> (Shape, [f64; 2]) {
    let growth = |[small, large]: [f64; 2]| large / small.max(CLOCK_NOISE_MILLISECONDS);
    costs.into_iter().max_by(|a, b| growth(a.1).total_cmp(&growth(b.1))).unwrap()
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
            let costs = command_sizes(shape).map(|size| {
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
        let (shape, [small, large]) = steepest(times);
        println!(
            "| `{line}` | {shape} | {small:.0} | {large:.0} | {:.1} | {memory:.1} |",
            large / small
        );
    }
}
