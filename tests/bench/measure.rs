//! Clocks, memory and the report's rows.

use std::ffi::OsStr;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Instant;

/// The server to measure: `NIR_LSP`, or else the one that was just built.
pub(crate) fn program() -> String {
    std::env::var("NIR_LSP").unwrap_or_else(|_| env!("CARGO_BIN_EXE_nir-lsp").to_owned())
}

pub(crate) fn corpus(path: &str) -> PathBuf {
    PathBuf::from(std::env::var_os("NIR_CORPUS").expect("NIR_CORPUS names the corpus")).join(path)
}

pub(crate) fn milliseconds<T>(work: impl FnOnce() -> T) -> f64 {
    let start = Instant::now();
    let result = std::hint::black_box(work());
    let elapsed = start.elapsed();
    drop(result);
    elapsed.as_secs_f64() * 1e3
}

/// The value that `percent` of the samples do not exceed.
pub(crate) fn percentile(percent: usize, samples: impl IntoIterator<Item = f64>) -> f64 {
    let mut samples: Vec<f64> = samples.into_iter().collect();
    samples.sort_by(f64::total_cmp);
    samples[(samples.len() * percent).div_ceil(100).max(1) - 1]
}

pub(crate) fn median(samples: impl IntoIterator<Item = f64>) -> f64 {
    percentile(50, samples)
}

/// What one run of a command took.
#[derive(Clone, Copy)]
pub(crate) struct Cost {
    pub milliseconds: f64,
    pub megabytes: f64,
    /// 200 is two cores.
    pub cpu_percent: f64,
    pub status: Option<i32>,
}

/// The median run of several.
pub(crate) fn command(runs: usize, words: &[&dyn AsRef<OsStr>]) -> Cost {
    let once = |_| {
        let report = tempfile::NamedTempFile::new().unwrap();
        let mut command = Command::new("time");
        // grep stops at the first match if its output is /dev/null.
        command.args(["-q", "-f", "%M %P", "-o"]).arg(report.path()).args(words);
        command.stdout(tempfile::tempfile().unwrap()).stderr(Stdio::null());
        let mut status = None;
        let milliseconds =
            milliseconds(|| status = command.status().expect("GNU time is installed").code());
        let report = std::fs::read_to_string(report.path()).unwrap();
        let mut numbers = report.split([' ', '%']).map(|number| number.parse().unwrap_or(f64::NAN));
        Cost {
            milliseconds,
            megabytes: numbers.next().unwrap() / 1e3,
            cpu_percent: numbers.next().unwrap(),
            status,
        }
    };
    let mut costs: Vec<Cost> = (0..runs).map(once).collect();
    costs.sort_by(|a, b| a.milliseconds.total_cmp(&b.milliseconds));
    costs[runs / 2]
}

pub(crate) fn heading(cells: &[&str]) {
    println!("| {} |\n|{}", cells.join(" | "), "---|".repeat(cells.len()));
}
