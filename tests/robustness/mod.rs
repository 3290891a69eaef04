//! Every command answers or refuses, with a message, on input that is huge, absurd or damaged.
//!
//! The huge cases run only in an optimized build, since the time limit is for that:
//! `cargo test --release -p nir-lsp --test robustness`.

#![cfg(target_os = "linux")]

#[path = "../bench/shaders.rs"]
#[allow(dead_code, reason = "the benchmarks use the rest")]
mod shaders;

use std::process::{Command, Stdio};

use nir_tests::{cases, steps};
use proptest::prelude::*;

use shaders::{chain, fragment, nested_ifs};

const MANDELBROT: &str = include_str!("../../docs/samples/mandelbrot.nir");

const COMMANDS: [&str; 20] = [
    "show FILE",
    "check FILE",
    "check --json FILE",
    "fmt FILE",
    "divergence FILE",
    "divergence --why %3 FILE",
    "opt --pass nir_legacy_trivialize FILE",
    "opt --pass ac_nir_lower_intrinsics_to_args FILE",
    "tgsi FILE",
    "tgsi --optimize FILE",
    "amd-args FILE",
    "list FILE",
    "run FILE",
    "run --lanes 4 FILE",
    "diff FILE FILE",
    "history FILE %3",
    "bisect FILE",
    "slice FILE %3",
    "cfg FILE",
    "stats FILE",
];

/// 2 GiB of memory and 10 s of processor time, which unlike a clock does not depend on the load.
/// An unoptimized build gets longer.
const CAPS: &str =
    if cfg!(debug_assertions) { "ulimit -v 2097152 -t 200" } else { "ulimit -v 2097152 -t 10" };

/// Runs every command on `input`, and gives what `check` printed.
fn survives(what: &str, input: &[u8]) -> String {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("FILE"), input).unwrap();
    let (mut checked, mut faults) = (String::new(), Vec::new());
    for line in COMMANDS {
        let mut command = Command::new("bash");
        command.args([
            "-c",
            &format!("{CAPS} && exec \"$0\" {line}"),
            env!("CARGO_BIN_EXE_nir-lsp"),
        ]);
        // Each thread's arena reserves address space that the cap would count as memory.
        command.env("MALLOC_ARENA_MAX", "2").env("RAYON_NUM_THREADS", "2");
        let done = command.current_dir(&folder).stdin(Stdio::null()).output().unwrap();
        let said = String::from_utf8_lossy(&done.stderr);
        let is_silent = done.stdout.is_empty() && said.is_empty();
        if !matches!(done.status.code(), Some(0..=2))
            || said.contains("panicked")
            || is_silent && !done.status.success()
        {
            faults.push(format!("{line}: {}: {:.300}", done.status, said));
        }
        if line == "check FILE" {
            checked = String::from_utf8_lossy(&done.stdout).into_owned() + &said;
        }
    }
    assert!(faults.is_empty(), "on {what}:\n{}", faults.join("\n"));
    checked
}

#[track_caller]
fn is_refused(what: &str, input: &str, message: &str) {
    let report = survives(what, input.as_bytes());
    assert!(report.contains(message), "on {what}, no {message:?} in: {report:.1000}");
}

#[test]
fn empty_and_binary_files() {
    is_refused("an empty file", "", "holds no NIR or TGSI");
    let mut random = fastrand::Rng::with_seed(1);
    let noise: Vec<u8> = std::iter::repeat_with(|| random.u8(..)).take(1 << 16).collect();
    assert!(survives("noise", &noise).contains("holds no NIR or TGSI"));
}

#[test]
fn values_that_use_themselves() {
    is_refused("an ALU cycle", &fragment("32 %3 = fadd %3, %2\n", 3, 1), "1 error");
    is_refused("a cycle of moves", &fragment("32 %3 = mov %4\n32 %4 = mov %3\n", 3, 1), "1 error");
    is_refused(
        "a deref cycle",
        &fragment("32 %3 = deref_array &(*%3)[0] (function_temp float)\n", 2, 1),
        "error",
    );
}

#[test]
fn absurd_widths_counts_and_ranges() {
    let register = |indices: &str| {
        format!(
            "32 %3 = @decl_reg ({indices}, divergent=1)\n32 %4 = @load_reg (%3) (base=0, legacy_fabs=0, legacy_fneg=0)\n"
        )
    };
    for body in [
        "32x200 %3 = fadd %2, %2\n".to_owned(),
        "999 %3 = load_const (0x1)\n".to_owned(),
        "32 %99999999999999999999 = mov %2\n".to_owned(),
        register("num_components=99, num_array_elems=0, bit_size=32"),
        register("num_components=1, num_array_elems=4000000000, bit_size=32"),
    ] {
        is_refused(&body, &fragment(&body, 2, 1), "error[");
    }
    let indirect = "32 %3 = f2i32 %2\n32 %4 = deref_var &local (function_temp float[64])\n\
        32 %5 = deref_array &(*%4)[%3] (function_temp float)\n32 %6 = @load_deref (%5) (access=none)\n";
    survives("a huge array", fragment(indirect, 6, 1).replace("[64]", "[4000000000]").as_bytes());
    survives(
        "a huge slot",
        fragment("", 2, 1).replace(".x, 0, 0)", ".x, 4000000000, 4000000000)").as_bytes(),
    );
    survives(
        "a huge base",
        MANDELBROT
            .replace("base=2,", "base=2147483647,")
            .replace("base=1,", "base=-2147483648,")
            .as_bytes(),
    );
    survives(
        "a huge workgroup",
        fragment("", 2, 1)
            .replace("FRAGMENT", "COMPUTE\nworkgroup_size: 65535, 65535, 65535")
            .as_bytes(),
    );
    is_refused(
        "a huge TGSI range",
        "FRAG\nDCL TEMP[0..4000000000]\n0: MOV TEMP[0], TEMP[7]\n1: END\n",
        "limit",
    );
}

#[test]
fn dumps_past_a_limit_are_not_called_equal() {
    let deep = nested_ifs(2_001);
    let files = [deep.clone(), deep + "32 %9 = undefined\n"].map(|text| {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, text.replacen("}\n32 %9 = undefined", "32 %9 = undefined\n}", 1))
            .unwrap();
        file
    });
    for (command, status) in [("diff", 1), ("equiv", 2)] {
        let mut binary = Command::new(env!("CARGO_BIN_EXE_nir-lsp"));
        let done = binary.arg(command).args(files.each_ref().map(|it| it.path())).output().unwrap();
        assert_eq!(done.status.code(), Some(status), "{command}");
    }
}

proptest! {
    #![proptest_config(cases(if cfg!(debug_assertions) { 4 } else { 100 }))]

    #[test]
    fn dumps_with_lines_dropped_doubled_or_cut(damages in steps(4)) {
        let mut lines: Vec<&str> = MANDELBROT.lines().collect();
        for mut random in damages.into_iter().map(fastrand::Rng::with_seed) {
            let at = random.usize(..lines.len());
            match random.u8(..3) {
                0 => _ = lines.remove(at),
                1 => lines.insert(at, lines[at]),
                _ => lines[at] = &lines[at][..random.usize(..=lines[at].len())],
            }
        }
        let text = lines.join("\n");
        survives(&text, text.as_bytes());
    }
}

#[test]
#[cfg_attr(debug_assertions, ignore = "needs an optimized build")]
fn nesting_at_and_past_the_limit() {
    is_refused("2,000 nested ifs", &nested_ifs(2_000), "0 errors");
    is_refused("100,000 nested ifs", &nested_ifs(100_000), "limit");
    is_refused("a deep type", &fragment("", 2, 1).replace("[64]", &"[1]".repeat(100_000)), "limit");
    is_refused(
        "a deep initializer",
        &fragment("", 2, 1).replace(
            " local",
            &format!(" local = {}1.0{}", "{ ".repeat(100_000), " }".repeat(100_000)),
        ),
        "limit",
    );
}

#[test]
#[cfg_attr(debug_assertions, ignore = "needs an optimized build")]
fn a_chain_of_100_000_values() {
    is_refused("a chain", &chain(100_000), "0 errors");
}

#[test]
#[cfg_attr(debug_assertions, ignore = "needs an optimized build")]
fn lines_and_shaders_past_the_limit() {
    let long = fragment(&format!("32 %3 = fadd %2{}\n", ", %2".repeat(2 << 20)), 2, 1);
    is_refused("an 8 MB line", &long, "limit");
    is_refused("an 8 MB line beside another dump", &(long + MANDELBROT), "2 shaders, 1 error");
    is_refused("2,000,001 lines", &fragment(&"@demote\n".repeat(2_000_000), 2, 1), "limit");
}

#[test]
#[cfg_attr(debug_assertions, ignore = "needs an optimized build")]
fn endless_loops() {
    let endless = fragment("loop {\nblock b1:\n32 %3 = fadd %2, %2\n}\nblock b2:\n", 2, 3);
    is_refused("an endless loop", &endless, "0 errors");
    is_refused("two dumps of it", &format!("{endless}nir_opt_cse\n{endless}"), "0 errors");
    is_refused("an endless loop in TGSI", "VERT\n0: BGNLOOP\n1: ENDLOOP\n2: END\n", "0 errors");
}
