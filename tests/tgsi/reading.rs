//! Reading, printing and checking.

use nir_ir::diagnostic::Severity;
use nir_tgsi::{Floats, Opcode, read};
use proptest::proptest;
use strum::VariantArray;

use crate::{ALL_FORMS, HANDWRITTEN, TEXTURES, generate};

/// Each diagnostic as its severity, its text in the source and its message.
fn findings(text: &str) -> Vec<String> {
    let diagnostics = read(text).diagnostics;
    diagnostics
        .iter()
        .map(|d| format!("{} at «{}»: {}", d.severity, &text[d.span.clone()], d.message))
        .collect()
}

fn findings_in(body: &str) -> Vec<String> {
    findings(&format!(
        "FRAG\nDCL IN[0], COLOR\nDCL OUT[0], COLOR\nDCL SAMP[0]\nDCL TEMP[0..1]\n{body}\nEND\n"
    ))
}

#[test]
fn dumps_print_back_byte_for_byte() {
    for text in [ALL_FORMS, TEXTURES] {
        assert_eq!(findings(text), [""; 0]);
        assert_eq!(read(text).program.print(Floats::Decimal), text);
    }
}

#[test]
fn hex_floats_keep_every_bit() {
    let text = "VERT\nIMM[0] FLT32 {0x00000001, 0x3eaaaaab, 0xffc00001, 0x80000000}\n  0: END\n";
    assert_eq!(read(text).program.immediates[0].words, [1, 0x3eaa_aaab, 0xffc0_0001, 1 << 31]);
    assert_eq!(read(text).program.print(Floats::Hex), text);
}

proptest! {
    #![proptest_config(nir_tests::cases(50))]

    #[test]
    fn random_programs_read_back_the_same(text in generate::any_program()) {
        let printed = read(&text).program.print(Floats::Hex);
        assert_eq!(findings(&printed), [""; 0], "{printed}");
        assert_eq!(read(&printed).program.print(Floats::Hex), printed);
    }
}

#[test]
fn any_case_and_layout_is_accepted() {
    assert_eq!(findings(HANDWRITTEN), [""; 0]);
    let expected = "VERT\nDCL IN[0]\nDCL OUT[0], POSITION\nDCL CONST[0..7]\nDCL TEMP[0]\nDCL ADDR[0]\n\
        IMM[0] FLT32 {    0.7500,     2.0000,    -0.0100,     1.0000}\n  0: ARL ADDR[0].x, IN[0].wwww\n  \
        1: MAD TEMP[0], IN[0], IMM[0].xxyw, CONST[ADDR[0].x+3]\n  2: MOV OUT[0], TEMP[0]\n  3: END\n";
    assert_eq!(read(HANDWRITTEN).program.to_string(), expected);
}

#[test]
fn older_releases_are_read() {
    let text = "FRAG\nPROPERTY MUL_ZERO_WINS 1\nDCL IN[0], COLOR, COLOR, CENTROID, CYLWRAP_XY\nDCL CONST[5]\n\
        DCL TEMP[0..1]\n  0: SUB TEMP[0], IN[0], CONST[5]\n  1: DFRACEXP TEMP[0].xy, TEMP[1].x, TEMP[0]\n  2: END\n";
    assert!(read(text).diagnostics.iter().all(|d| d.severity == Severity::Hint));
    assert_eq!(read(text).program.to_string(), text);
}

#[test]
fn the_grammar_takes_what_the_reader_takes() {
    let mut parser = tree_sitter::Parser::new();
    parser.set_language(&tree_sitter_nir::LANGUAGE_TGSI.into()).unwrap();
    tree_sitter::Query::new(&parser.language().unwrap(), tree_sitter_nir::HIGHLIGHTS_QUERY_TGSI)
        .unwrap();
    for text in [ALL_FORMS, TEXTURES, HANDWRITTEN, &generate::sample(1)] {
        let tree = parser.parse(text, None).unwrap();
        let root = tree.root_node();
        let instructions =
            root.children(&mut root.walk()).filter(|node| node.kind() == "instruction").count();
        assert!(!root.has_error(), "{text}");
        assert_eq!(instructions, read(text).program.instructions.len());
    }
}

#[test]
fn every_opcode_is_found_by_its_name() {
    for &opcode in Opcode::VARIANTS {
        assert_eq!(Opcode::named(opcode.info().name), Some(opcode));
        assert!(opcode.info().meaning.ends_with('.'), "{opcode}");
    }
    assert_eq!(Opcode::VARIANTS.iter().filter(|opcode| opcode.is_current()).count(), 243);
}

#[test]
fn each_fault_gets_one_message_at_its_place() {
    for (body, expected) in [
        ("MOV OUT[0], TEMP[2]", "error at «TEMP[2]»: `TEMP[2]` is not declared"),
        ("MOV OUT[0], CONST[1][8]", "warning at «CONST[1][8]»: `CONST[1][8]` is not declared"),
        ("ADD OUT[0], IN[0]", "error at «ADD»: `ADD` takes 3 operands, but has 2"),
        ("KILL IN[0]", "error at «KILL»: `KILL` takes 0 operands, but has 1"),
        (
            "TEX OUT[0], IN[0], SAMP[0]",
            "error at «TEX»: `TEX` needs a target such as `2D` after its operands",
        ),
        ("MOV IN[0], IN[0]", "error at «IN[0]»: `IN` registers cannot be written"),
        (
            "MOV OUT[0].yx, IN[0]",
            "error at «yx, IN[0]»: expected a write mask, in the order `xyzw`",
        ),
        ("MOV OUT[0], IN[0].xy", "error at «xy»: expected a swizzle of four channels"),
        ("MOV OUT[0], TMP[0]", "error at «TMP[0]»: expected a register such as `TEMP[0]`"),
        ("MOV OUT[0],\n 1: MOV OUT[0], IN[0]", "error at «»: expected an operand"),
        ("MOV TEMP[0], IN[\nMOV OUT[0], TEMP[0]", "error at «»: expected a number"),
        (
            &format!("MOV OUT[0]{}", ", IN[0]".repeat(11)),
            "error at «IN[0]»: expected fewer operands",
        ),
        ("UIF\nENDIF", "error at «»: expected a register such as `TEMP[0]`"),
        (
            "MOV OUT[0], IN[99999999999]",
            "error at «99999999999]»: expected an index within the limit of 2147483647",
        ),
        (
            "MUV_SAT OUT[0], IN[0]",
            "warning at «MUV_SAT»: `MUV` is not a TGSI opcode; did you mean `MOV`?",
        ),
        ("IF IN[0]", "error at «IF»: this `IF` has no `ENDIF`"),
        ("ENDLOOP", "error at «ENDLOOP»: this `ENDLOOP` has no open `BGNLOOP` to end"),
        ("BRK", "error at «BRK»: this `BRK` is outside any loop or switch"),
        ("DCL TEMP[1..3]", "warning at «TEMP[1..3]»: `TEMP[1]` is declared already"),
        ("DCL TEMP[5..3]", "error at «TEMP[5..3]»: this range ends before it starts"),
        (
            "DCL CONST[0..1048576]",
            "error at «CONST[0..1048576]»: this range is longer than the limit of 1048576 registers",
        ),
        (
            "IMM[1] FLT32 {0, 0, 0, 0}",
            "error at «IMM[1]»: immediates are numbered in order, so this is `IMM[0]`",
        ),
        ("IMM[0] UINT32 {0, 0.5, 0, 0}", "error at «0.5, 0, 0}»: expected a value of this type"),
        (
            "MOV TEMP[0].x, IN[0]\nDP2 OUT[0], TEMP[0], IN[0]",
            "warning at «TEMP[0]»: `TEMP[0].y` is read before any write",
        ),
        ("and so on", "warning at «and so on»: this is not TGSI, and is skipped"),
    ] {
        assert_eq!(findings_in(body), [expected], "{body}");
    }
}

#[test]
fn a_write_later_in_a_loop_can_reach_a_read() {
    assert_eq!(findings_in("BGNLOOP\nMOV OUT[0], TEMP[0]\nMOV TEMP[0], IN[0]\nENDLOOP"), [""; 0]);
}

#[test]
fn fragments_get_no_errors() {
    assert_eq!(findings(" 7: ADD TEMP[9], TEMP[3], IMM[4]\n 8: ENDIF\n 9: BRK\n"), [""; 0]);
    assert_eq!(findings("FRAG\nDCL TEMP[0]\n...\n 9: MOV OUT[3], TEMP[0]\n"), [""; 0]);
    assert_eq!(
        findings(" 7: ADD TEMP[9], TEMP[3], IM"),
        ["warning at «IM»: expected a register such as `TEMP[0]`"]
    );
}

#[test]
fn printf_holes_are_no_errors() {
    let text = "FRAG\nDCL OUT[0], %s\n%s\nMOV OUT[0]%s, IN[%u]\nMOV OUT[0], IN[1]\nEND\n";
    assert_eq!(findings(text), [""; 0]);
    assert_eq!(read(text).program.instructions.len(), 3);
}

#[test]
fn nesting_has_a_limit() {
    let nested = |depth| findings_in(&("IF IN[0]\n".repeat(depth) + &"ENDIF\n".repeat(depth)));
    assert_eq!(nested(2_000), [""; 0]);
    assert_eq!(
        nested(2_001),
        ["error at «IF»: control flow is nested deeper than the limit of 2000"]
    );
}
