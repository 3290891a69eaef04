use crate::{Folder, TALLY};

#[test]
fn the_nearest_file_wins_and_set_overrides_it() {
    let folder = Folder::with(&[
        ("nir-lsp.toml", "[amd]\ngfx = \"gfx7\"\n"),
        ("near/nir-lsp.toml", "[amd]\ngfx = \"navi31\"\nwave_size = 32\n"),
        ("near/deep/a.nir", TALLY),
    ]);
    folder.run("amd-args near/deep/a.nir").prints("gfx = \"gfx11\"").prints("wave_size = 32");
    folder
        .run("amd-args --set amd.gfx=gfx10.3 near/deep/a.nir")
        .prints("gfx = \"gfx10.3\"")
        .prints("wave_size = 32");
    folder.run_with_input("amd-args -", TALLY).prints("gfx = \"gfx7\"");
}

#[test]
fn the_printed_layout_can_be_saved_as_settings() {
    let folder = Folder::with(&[("a.nir", TALLY)]);
    let lower = || folder.run("opt --pass ac_nir_lower_intrinsics_to_args a.nir").ends_with(0).out;
    let derived = lower();
    folder.write("nir-lsp.toml", folder.run("amd-args a.nir").out.as_bytes());
    assert_eq!(lower(), derived);
}

#[test]
fn a_wrong_key_or_value_is_named_with_the_valid_ones() {
    let folder = Folder::with(&[("a.nir", TALLY)]);
    folder.run("check --set tgsi.driver=r600 a.nir").ends_with(2).says("r600").says("softpipe");
    folder.run("check --set amd a.nir").ends_with(2).says("section.key=value");
    folder.write("nir-lsp.toml", b"[amd]\n\nwave = 32\n");
    folder.run("check a.nir").ends_with(2).says("nir-lsp.toml:3").says("`wave`").says("wave_size");
}

#[test]
fn a_target_that_no_hardware_has_is_a_fault() {
    let folder = Folder::with(&[("a.nir", TALLY)]);
    let with =
        |first, second| folder.run(&format!("check --set amd.{first} --set amd.{second} a.nir"));
    with("gfx=gfx9", "wave_size=32").ends_with(2).says("amd.wave_size: gfx9 has no wave32");
    with("gfx=navi31", "hw_stage=vs")
        .ends_with(2)
        .says("navi31 has no hardware stage `vs`, only hs, ngg");
    with("hw_stage=gs", "wave_size=32").ends_with(2).says("`gs` has no wave32");
    with("gfx=gfx10", "wave_size=32").ends_with(0);
    folder.write("nir-lsp.toml", b"[amd]\ngfx = 'vega10'\nwave_size = 32\n");
    folder.run("check a.nir").ends_with(2).says("nir-lsp.toml:3: vega10 has no wave32");
}

#[test]
fn opt_runs_the_configured_pipeline() {
    let folder = Folder::with(&[
        ("a.nir", TALLY),
        ("nir-lsp.toml", "[pipeline]\npasses = [\"nir_opt_dce\"]\n"),
    ]);
    assert!(!folder.run("opt a.nir").ends_with(0).prints("iadd").out.contains("inot"));
}
