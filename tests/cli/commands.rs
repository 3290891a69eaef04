use serde_json::json;

use crate::{Folder, MANDELBROT, TALLY};

fn log() -> String {
    format!("starting\n{TALLY}\nnir_opt_dce\n{}", TALLY.replace("    32    %3 = inot %0\n", ""))
}

#[test]
fn show_has_divergence_an_amd_lowering_and_tgsi() {
    let run = Folder::with(&[("a.nir", MANDELBROT)]).run("show a.nir").ends_with(0);
    let run =
        run.prints("div 32x2   %38").prints("con 32x4   %43").prints("reads persp_center (v[2:3])");
    assert!(
        run.out.lines().any(|line| line.contains("loop {") && line.contains("BGNLOOP")),
        "{}",
        run.out
    );
    assert!(run.out.lines().all(|line| line.chars().count() <= 160) && !run.out.contains('\x1b'));
}

#[test]
fn the_readmes_command_shows_all_three() {
    let folder = Folder::with(&[("a.nir", include_str!("../../docs/samples/compute.nir"))]);
    let run = folder
        .run("show a.nir")
        .ends_with(0)
        .prints("Mesa 26.2")
        .prints("div 32x3   %0")
        .prints("con 32x3   %3");
    run.prints("reads local_invocation_id_x (v0)").prints("DCL MEMORY[1], SHARED");
}

#[test]
fn a_register_is_as_divergent_as_its_stores() {
    let folder = Folder::with(&[("a.nir", MANDELBROT)]);
    folder.run("divergence --why %68 a.nir").ends_with(0).prints("%68 is divergent");
}

#[test]
fn colour_follows_the_environment() {
    let folder = Folder::with(&[("a.nir", TALLY)]);
    let has_colour =
        |command: &mut std::process::Command| command.output().unwrap().stdout.contains(&0x1b);
    assert!(has_colour(folder.command("show a.nir").env("CLICOLOR_FORCE", "1")));
    assert!(!has_colour(
        folder.command("show a.nir").env("CLICOLOR_FORCE", "1").env("NO_COLOR", "1")
    ));
}

#[test]
fn check_places_an_error_in_the_file() {
    let folder = Folder::with(&[
        ("logs/deep/a.log", &log().replacen("iadd %0, %1", "iadd %0, %9", 1)),
        ("logs/notes.md", "%1"),
    ]);
    let report = folder.run("check --json logs").ends_with(1).json();
    assert_eq!([&report["shaders"][0]["defs"], &report["shaders"][1]["defs"]], [4, 3]);
    let errors: Vec<_> = report["diagnostics"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|found| found["severity"] == "error")
        .collect();
    assert_eq!(
        (errors.len(), &errors[0]["line"], &errors[0]["column"]),
        (1, &json!(11), &json!(25))
    );
    folder
        .run("check logs")
        .prints("a.log:11:25")
        .prints("iadd %0, %9")
        .prints("2 shaders, 1 error");
}

#[test]
fn tgsi_as_mesa_21_prints_it_has_no_error() {
    let folder = Folder::with(&[("a.tgsi", "FRAG\nDCL CONST[0][0]\nDCL CONST[0][0]\n  0: END\n")]);
    folder.run("check a.tgsi").ends_with(0).prints("warning[declared-twice]");
}

#[test]
fn check_goes_on_past_a_missing_file() {
    Folder::with(&[("a.nir", TALLY)])
        .run("check missing.nir a.nir")
        .ends_with(2)
        .says("cannot read missing.nir");
}

#[test]
fn list_numbers_the_dumps_and_shader_picks_one() {
    let folder = Folder::with(&[("a.log", &log())]);
    let second = &folder.run("list --json a.log").ends_with(0).json()["dumps"][1];
    assert_eq!(
        [&second["number"], &second["line"], &second["pass"]],
        [&json!(2), &json!(19), &json!("nir_opt_dce")]
    );
    assert!(
        !folder.run("opt --pass nir_copy_prop a.log").says("the last of 2").out.contains("inot")
    );
    folder.run("opt --pass nir_copy_prop --shader 1 a.log").prints("inot");
    folder.run("tgsi --shader 3 a.log").ends_with(2).says("no dump 3; it has 2");
}

#[test]
fn divergence_marks_reports_and_explains() {
    let folder = Folder::with(&[]);
    let run = |line| folder.run_with_input(line, TALLY).ends_with(0);
    run("divergence -").prints("con 32    %0 =").prints("div 32    %2 =").prints("con block b0:");
    assert_eq!(
        run("divergence --json -").json()["values"][2],
        json!({"shader": 1, "name": "%2", "divergence": "divergent"})
    );
    let steps = &run("divergence --why %2 --json -").json()["steps"];
    assert_eq!([&steps[0]["line"], &steps[1]["line"]], [9, 10]);
    folder.run_with_input("divergence --why %77 -", TALLY).ends_with(2).says("does not define %77");
}

#[test]
fn opt_lowers_amd_arguments_and_logs_each_pass() {
    let folder = Folder::with(&[("a.nir", TALLY)]);
    let lowered = folder
        .run("opt --pass ac_nir_lower_intrinsics_to_args a.nir")
        .ends_with(0)
        .prints("@load_scalar_arg_amd");
    assert!(!lowered.out.contains("@load_subgroup_id"));

    let log = folder
        .run("opt --print-each --pass nir_opt_cse --pass nir_opt_dce a.nir")
        .prints("nir_opt_cse\nnir_opt_dce\nshader:");
    assert_eq!(
        folder.run_with_input("list --json -", &log.out).json()["dumps"][1]["pass"],
        "nir_opt_dce"
    );
}

#[test]
fn opt_marks_the_values_that_it_adds_to_a_marked_dump() {
    let folder = Folder::with(&[]);
    let marked =
        folder.run_with_input("divergence -", TALLY).out.replace("div 32    %2", "con 32    %2");
    let lowered =
        folder.run_with_input("opt --pass ac_nir_lower_intrinsics_to_args -", &marked).out;
    let load = lowered.lines().find(|line| line.contains("@load_scalar_arg_amd")).unwrap();
    assert!(load.trim_start().starts_with("con ") && !lowered.contains("div?"), "{lowered}");
    let sum = lowered.lines().find(|line| line.contains("%2 = iadd")).unwrap();
    assert!(sum.trim_start().starts_with("con "), "a stale mark stays, as in Mesa: {lowered}");
}

#[test]
fn a_wrong_pass_or_parameter_gets_the_valid_ones() {
    let folder = Folder::with(&[("a.nir", TALLY)]);
    let refusal = |pass| folder.run(&format!("opt --pass {pass} a.nir")).ends_with(2);
    refusal("nir_opt_dec").says("did you mean `nir_opt_dce`").says("nir_copy_prop");
    refusal("nir_opt_peephole_select=limt:1").says("limit, ");
    refusal("nir_opt_peephole_select=limit:many").says("a number");
    refusal("nir_link_opt_varyings").says("--consumer");
}

#[test]
fn tgsi_prints_nothing_else_and_refuses_a_broken_shader() {
    let folder = Folder::with(&[
        ("a.nir", MANDELBROT),
        ("broken.nir", &MANDELBROT.replace("fadd %93", "fadd %999")),
    ]);
    let run = folder.run("tgsi a.nir").ends_with(0);
    assert!(
        run.out.starts_with("FRAG\n") && run.out.ends_with(": END\n") && run.err.is_empty(),
        "{run:#?}"
    );
    assert!(folder.run("tgsi --optimize a.nir").out.lines().count() < run.out.lines().count());
    assert_eq!(folder.run("tgsi broken.nir").ends_with(1).says("fadd %999").out, "");
}

#[test]
fn an_error_that_an_elision_excuses_still_stops_passes() {
    let folder = Folder::with(&[("a.nir", &TALLY.replace("inot %0\n", "inot\n    ...\n"))]);
    folder.run("tgsi a.nir").ends_with(1).says("inot");
    folder.run("show a.nir").prints("the shader has errors");
}

#[test]
fn an_excerpt_with_a_value_that_uses_itself_stops_passes() {
    let run = Folder::with(&[])
        .run_with_input("opt --pass nir_opt_algebraic -", "32 %7 = fsat %7\n32 %8 = fneg %7\n");
    run.ends_with(1).says("is used before it is defined");
}

#[test]
fn fmt_restores_mesas_layout() {
    let flat: String = MANDELBROT
        .lines()
        .filter(|line| !line.is_empty())
        .map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ") + "\n")
        .collect();
    let folder = Folder::with(&[("a.nir", &flat)]);
    folder.run("fmt --check a.nir").ends_with(1);
    assert_eq!(folder.run("fmt --write a.nir").ends_with(0).out, "");
    assert_eq!(
        std::fs::read_to_string(folder.path("a.nir")).unwrap().trim_end(),
        MANDELBROT.trim_end()
    );
    folder.run("fmt --check a.nir").ends_with(0);
}

#[test]
fn a_closed_pipe_ends_a_command_quietly() {
    let folder = Folder::with(&[("a.log", &TALLY.repeat(400))]);
    for line in ["fmt a.log", "divergence --json a.log", "list a.log", "check a.log", "show a.log"]
    {
        let mut child = folder.command(line).spawn().unwrap();
        drop(child.stdout.take());
        let done = child.wait_with_output().unwrap();
        let said = String::from_utf8(done.stderr).unwrap();
        assert!(
            done.status.success() && said.lines().all(|line| line.starts_with("note:")),
            "{line}: {said}"
        );
    }
}

#[test]
fn a_shaders_control_characters_do_not_reach_the_terminal() {
    let hostile = TALLY
        .replace("tally", "a\x1b]0;title\x07\u{9b}2J")
        .replace("inot %0", "inot %8 // \x1b]52;c;x\x07");
    let folder = Folder::with(&[("a.nir", &hostile)]);
    for line in ["list a.nir", "check a.nir", "divergence a.nir", "show a.nir"] {
        let run = folder.run(line);
        assert!(!(run.out + &run.err).contains(|c: char| c.is_control() && c != '\n'), "{line}");
    }
}

#[test]
fn packagers_get_a_version_completions_and_a_man_page() {
    let folder = Folder::with(&[]);
    folder.run("--version").prints(env!("CARGO_PKG_VERSION"));
    folder.run("--help").prints("nir-lsp show dump.nir");
    folder.run("completions bash").prints("nir_opt_cse");
    folder.run("man").prints(".TH nir-lsp 1").prints("hex\\-floats");
}

#[test]
fn generated_files_are_current() {
    let folder = Folder::with(&[]);
    let is_current = |line: &str, file: &str| {
        assert!(folder.run(line).out == file, "write `nir-lsp {line}` to its file again")
    };
    is_current("opt --list --markdown", include_str!("../../docs/passes.md"));
    is_current("schema", include_str!("../../editors/vscode/nir-lsp.schema.json"));
}
