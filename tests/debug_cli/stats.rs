//! `stats` with its peak and `--compare`, and `diff` on folders.

use serde_json::{Value, json};

use crate::tgsi::PROGRAM;
use crate::{Folder, LOG};

/// A compute shader with one instruction more than `size`.
fn dump(hash: u32, size: usize) -> String {
    let chain: String = (1..=size).map(|n| format!("32 %{n} = ineg %{}\n", n - 1)).collect();
    format!(
        "shader: MESA_SHADER_COMPUTE\nsource_blake3: {{{hash:#010x}, 0x00000001, 0x00000001, 0x00000001}}\n\
         decl_function main () (entrypoint)\n\nimpl main {{\nblock b0:\n\
         32 %0 = @load_local_invocation_index\n{chain}block b1:\n}}\n\n"
    )
}

fn passes(sizes: &[(&str, usize)]) -> String {
    sizes.iter().map(|(pass, size)| format!("nir_{pass}\n{}", dump(1, *size))).collect()
}

fn compared(before: &str, after: &str) -> Value {
    let folder = Folder::new();
    folder.write("a.log", before);
    folder.write("b.log", after);
    folder.json("stats --compare a.log b.log", 0)
}

#[test]
fn shaders_pair_by_hash_whatever_their_order() {
    let folder = Folder::new();
    folder.write("a.log", &[dump(1, 9), dump(2, 19), dump(3, 4), dump(4, 1)].concat());
    folder.write("b.log", &[dump(5, 2), dump(3, 4), dump(2, 14), dump(1, 10)].concat());
    let report = folder.run("stats --compare a.log b.log", 0);
    let totals = "total instructions in shared programs: 35 -> 31 (-11.43%)\n\
                  instructions in affected programs: 30 -> 26 (-13.33%)\nhelped: 1\nHURT: 1\n";
    for part in [
        totals,
        "instructions HURT:   COMPUTE (dump 4): 10 -> 11 (10.00%)",
        "LOST:   1\nGAINED: 1\n",
    ] {
        assert!(report.contains(part), "{report}");
    }
    assert_eq!(compared(&dump(1, 3), &dump(2, 4))["shared"], 1);
}

#[test]
fn a_dump_that_is_cut_off_is_not_helped() {
    let whole = dump(2, 9);
    let report =
        compared(&(dump(1, 1) + &whole), &(dump(1, 1) + &whole[..whole.find("32 %5").unwrap()]));
    assert_eq!([&report["shared"], &report["not_compared"][0]["dump"]], [1, 2]);
    assert_eq!(report["metrics"][0]["helped"], json!([]));
}

#[test]
fn the_gap_opens_at_the_pass_after_which_it_never_closes() {
    let opening = |before: &[_], after: &[_]| {
        compared(&passes(before), &passes(after))["metrics"][0]["hurt"][0]["opening"].clone()
    };
    let before = [("lower_io", 9), ("opt_if", 8), ("opt_dce", 7), ("opt_cse", 5), ("opt_sink", 5)];
    let late = opening(
        &before,
        &[("lower_io", 9), ("opt_if", 9), ("opt_dce", 7), ("opt_cse", 7), ("opt_sink", 6)],
    );
    assert_eq!([&late["after"]["pass"], &late["gap"]], [&json!("nir_opt_cse"), &json!(2)]);
    let skipped =
        opening(&before, &[("lower_io", 9), ("opt_if", 8), ("opt_cse", 6), ("opt_sink", 6)]);
    assert_eq!(
        [&skipped["before"]["pass"], &skipped["after"]],
        [&json!("nir_opt_dce"), &Value::Null]
    );
    assert_eq!(opening(&before, &[("lower_io", 12), ("opt_cse", 9)])["from_the_start"], true);
}

#[test]
fn folders_pair_their_files_by_path() {
    let folder = Folder::new();
    let shorter = PROGRAM
        .replace("ADD TEMP[2]", "ADD OUT[0]")
        .replace("  6: MOV OUT[0], TEMP[2]\n  7:", "  6:");
    for (side, program, own) in [("old", PROGRAM, "gone.nir"), ("new", &shorter, "come.nir")] {
        std::fs::create_dir_all(folder.0.path().join(side).join("sub")).unwrap();
        folder.write(&format!("{side}/sub/a.tgsi"), program);
        folder.write(&format!("{side}/same.log"), LOG);
        folder.write(&format!("{side}/{own}"), &dump(1, 1));
    }
    folder.prints(
        "stats --compare old new",
        0,
        "TGSI instructions in affected programs: 8 -> 7 (-12.50%)",
    );
    folder.prints("stats --compare old new", 0, "LOST:   gone.nir COMPUTE");
    folder.prints("stats --compare old bad.log", 2, "not one of each");
    folder.prints("stats --compare loops.nir bad.log", 2, "LOST:   1");
    folder.prints("diff old new", 1, "Only in the second folder: come.nir");
    let files = folder.json("diff old new", 1)["files"].clone();
    assert_eq!([&files[0]["result"], &files[1]["result"]], ["same", "different"]);
    assert_eq!(folder.run("diff old old", 0), "");
}

#[test]
fn the_peak_has_its_line_and_live_values() {
    let folder = Folder::new();
    let code =
        "32x3 %1 = @load_workgroup_id\n32 %2 = iadd %0, %1.x\n32 %3 = iadd %2, %2\nblock b1:";
    folder.write("a.nir", &dump(1, 0).replace("block b1:", code));
    folder.prints(
        "stats a.nir",
        0,
        "Highest pressure: 4, after line 8\n  divergent: %0\n  uniform: %1 (3)\n",
    );
    folder.write("a.tgsi", PROGRAM);
    folder.prints(
        "stats a.tgsi",
        0,
        "Most live temporaries: 2\nHighest pressure: 2, after line 7\n  live: TEMP[0], TEMP[1]\n",
    );
    // The first two are read again on the next trip, and the array may be read at any element.
    let looping = "VERT\nDCL IN[0]\nDCL OUT[0], POSITION\nDCL TEMP[0..2]\nDCL TEMP[3..6], ARRAY(1)\nDCL ADDR[0]\n\
        MOV TEMP[0].xy, IN[0]\nMOV TEMP[1], IN[0]\nBGNLOOP\nADD OUT[0].x, TEMP[0].xxxx, TEMP[1].wwww\nMOV TEMP[4], IN[0]\n\
        ARL ADDR[0].x, IN[0].xxxx\nMOV TEMP[2], TEMP[ADDR[0].x+3](1)\nIF TEMP[2].xxxx\nBRK\nENDIF\nENDLOOP\nEND\n";
    folder.write("b.tgsi", looping);
    folder.prints(
        "stats b.tgsi",
        0,
        "6, after line 11\n  live: TEMP[0].x, TEMP[1].w, TEMP[3..6]\n",
    );
}
