//! What a dump learns from the log around it.

use nir_ir::{Basis, Driver, Provenance, Release, Vendor};
use nir_text::document::Document;

use crate::logs::SMALL;

fn provenances(document: &Document) -> Vec<Provenance> {
    document.dumps().iter().map(|dump| document.read(dump).shader.provenance.clone()).collect()
}

fn drivers(pieces: &[&str]) -> Vec<Option<Driver>> {
    provenances(&Document::new(&pieces.concat())).iter().map(|known| known.driver).collect()
}

fn releases(pieces: &[&str]) -> Vec<(Release, Basis)> {
    let all = provenances(&Document::new(&pieces.concat()));
    all.iter().map(|known| (known.release, known.basis)).collect()
}

fn with_field(field: &str) -> String {
    SMALL.replace("name: tally", field)
}

const ACO: &str = "\nAfter RA:\nACO shader stage: SW (CS), HW (COMPUTE_SHADER)\n\ts_endpgm\n";

#[test]
fn every_dump_knows_the_driver_that_one_gives_away() {
    let traces = [
        ("Compute Shader\ndisasm:\n", Driver::Radv),
        ("NAK IR:\n", Driver::Nak),
        ("block0 {\n   0 = get_sr #0x33\n", Driver::Asahi),
        ("block0 {\n32 %6 = MOV.i32 r59\n", Driver::Panfrost),
        ("dump nir1: type=5\n", Driver::Ir3),
        ("brw_nir_lower_cs_intrinsics\n", Driver::Brw),
    ];
    for (trace, driver) in traces {
        assert_eq!(drivers(&[SMALL, SMALL, "\n", trace, SMALL]), [Some(driver); 3], "{trace}");
    }
    assert_eq!(drivers(&[SMALL, SMALL]), [None; 2]);
}

#[test]
fn a_shared_compiler_gives_away_only_its_vendor() {
    let known = &provenances(&Document::new(&[SMALL, ACO].concat()))[0];
    assert_eq!((known.driver, known.vendor), (None, Some(Vendor::Amd)));
    assert_eq!(drivers(&[&with_field("name: GLSL1"), ACO]), [Some(Driver::Radeonsi)]);
}

#[test]
fn logs_of_two_drivers_keep_their_own() {
    assert_eq!(
        drivers(&[SMALL, ACO, "disasm:\n", "Structured NIR for compute shader:\n", SMALL, SMALL]),
        [Some(Driver::Radv), Some(Driver::Nak), Some(Driver::Nak)]
    );
}

#[test]
fn a_version_counts_if_a_program_states_it() {
    let stated = (Release(25, 1), Basis::Log);
    for line in [
        "Mesa 25.1.4\n",
        "OpenGL version string: 4.6 (Compatibility Profile) Mesa 25.1.4-1ubuntu1\n",
        "\tdriverInfo         = Mesa 25.1.4 (git-0123456789)\n",
    ] {
        assert_eq!(releases(&[line, SMALL, SMALL]), [stated; 2], "{line}");
        assert_eq!(releases(&[SMALL, SMALL, "\n", line]), [stated; 2], "{line}");
    }
    for line in ["It worked in Mesa 25.1.4\n", "Mesa 25.1.4 did not do this\n", "Mesa 22.3.6\n"] {
        assert_eq!(releases(&[line, SMALL]), releases(&[SMALL]), "{line}");
    }
    assert_eq!(
        releases(&["Mesa 25.1.4\n", SMALL, "Mesa 26.0.1\n", SMALL]),
        [stated, (Release(26, 0), Basis::Log)]
    );
}

#[test]
fn other_dumps_narrow_the_release_unless_they_contradict() {
    let (old, new) = (with_field("divergence_analysis_run: true"), with_field("printfs: 1"));
    assert_eq!(releases(&[SMALL, &old]), [(Release(25, 0), Basis::Text); 2]);
    assert_eq!(releases(&[&old, &new]), [releases(&[&old]), releases(&[&new])].concat());
}

#[test]
fn an_edit_far_from_a_dump_changes_what_it_knows() {
    let text = SMALL.repeat(4);
    let mut document = Document::new(&text);
    assert_eq!(provenances(&document)[0].driver, None);
    document.edit(text.len()..text.len(), "\nNAK IR:\n");
    assert_eq!(provenances(&document)[0].driver, Some(Driver::Nak));
}

#[test]
fn a_dump_that_stops_at_any_line_is_not_whole() {
    let preamble =
        "\ndecl_function @preamble ()\n\nimpl @preamble {\n    block b0:\n    block b1:\n}\n";
    let whole = SMALL.replace("main {\n", "main {\n    preamble @preamble\n") + preamble;
    let is_excerpt = |text: &str| provenances(&Document::new(text))[0].is_excerpt;
    assert!(!is_excerpt(&whole));
    let end_block = whole.rfind("    block b1:").unwrap();
    for (end, _) in whole[..end_block].match_indices('\n') {
        assert!(is_excerpt(&whole[..=end]), "{}", &whole[..=end]);
    }
}
