//! Dumps are found among other text, and look-alikes are not.

use nir_text::document::{Document, regions};
use nir_text::log::Scanner;

use crate::{LOOPS, messages, pasted, sizes};

pub(crate) const SMALL: &str = "shader: MESA_SHADER_COMPUTE
name: tally
decl_function main () (entrypoint)

impl main {
    block b0:  // preds:
    32    %0 = @load_local_invocation_index
               // succs: b1
    block b1:
}
";

fn titles(text: &str) -> Vec<String> {
    let describe = |region: nir_text::log::Region| {
        format!("{} / {}", region.title.unwrap_or_default(), region.pass.unwrap_or_default())
    };
    regions(text.as_bytes()).map(describe).collect()
}

#[test]
fn a_dump_knows_its_place_stage_and_name() {
    let found: Vec<_> = regions(pasted!("nir-debug-passes.nir").as_bytes()).collect();
    assert_eq!(found.iter().map(|region| region.line).collect::<Vec<_>>(), [2, 21]);
    assert_eq!(
        (found[1].stage.as_deref(), found[1].name.as_deref()),
        (Some("COMPUTE"), Some("tally"))
    );
}

#[test]
fn a_dump_knows_its_title_or_pass() {
    let cases = [
        ("nir_copy_prop\nnir_opt_dce\n", "nir_opt_dce / nir_opt_dce"),
        ("nir_opt_outer (finished)\n", "nir_opt_outer (finished) / nir_opt_outer"),
        ("skipping nir_opt_cse\n", " / "),
        (
            "Mesa: info: NIR IR for linked fragment program 3:\n",
            "NIR IR for linked fragment program 3 / ",
        ),
        ("NIR shader:\n---8<---\n", "NIR shader / "),
        ("----------NIR-------\n", "NIR / "),
        (
            "NIR validation failed after nir_opt_cse in ../src/x.c:210\n3 errors:\n",
            "NIR validation failed after nir_opt_cse in ../src/x.c:210 / nir_opt_cse",
        ),
        (
            "\t<call no='7' class='pipe_context' method='create_cs_state'>\n\t<arg><string><![CDATA[",
            "create_cs_state / ",
        ),
        ("lower_binning\n", "lower_binning / lower_binning"),
        ("\tp_logical_end\n\ts_endpgm\n", " / "),
        ("s_endpgm\n\n", " / "),
        ("  1e: 520e0000 pop_exec\n", " / "),
        ("BB3:\n", " / "),
        ("outer_pass\ninner_pass\ninner_pass (finished)\n", "inner_pass (finished) / inner_pass"),
        (
            "# a.mda/CS/NIR8/\n# 003-nir_opt_cse\n#################\n\n",
            "CS/NIR8/003-nir_opt_cse / nir_opt_cse",
        ),
        ("### a.mda/CS/NIR8/071-out\n#################\n\n", "CS/NIR8/071-out / "),
        ("  ret void\n}\n", " / "),
    ];
    for (before, title) in cases {
        assert_eq!(titles(&format!("{before}{SMALL}")), [title], "after {before}");
    }
}

#[test]
fn dumps_may_follow_other_code_at_once() {
    let tgsi = "FRAG\nDCL OUT[0], COLOR\n  0: END\n";
    let llvm =
        "define void @f() {\nloop:  ; preds = %3\n  %12 = fadd float %10, %11\n  ret void\n}\n";
    assert_eq!(
        sizes(&[tgsi, SMALL, llvm, SMALL, SMALL, tgsi, tgsi].concat()),
        ["TGSI 3", "NIR 1", "NIR 1", "NIR 1", "TGSI 3", "TGSI 3"]
    );
}

#[test]
fn prose_and_other_languages_are_no_dumps() {
    let text = "The loop {in braces} has a block b2 and a div.
        break
        if ssa_3 is true we continue
        loop {
        }
        so ssa_3 = fadd ssa_1, ssa_2 is wrong
        %12 = OpFAdd %float %10 %11
        %12 = fadd float %10, %11
        10:02:16 %13 = add nuw i32 %12, 1
        %14 = load <4 x float>, ptr %3, align 16
        %15 = phi i32 [ 0, %entry ]
        v1: %12 = v_add_f32 %10, %11
        v2b: %12:v[2][0:16] = v_mov_b32 %3
        s2: %5,  s1: %6:scc = s_and_b64 %1, %2
        ssa_12 = collect ssa_10, ssa_11 (kill)
        ssa_13 = mov.u32u32 ssa_12
        impl Display for Lamp {
        impl Lamp {
        @compute_lds = external addrspace(3) global [64 x i8]
        mail me @home (or not)
          12: vec4 temp0;
           0: pushq %rbp
        mad r0, c5, v1.x, r0
          0: MOV temp[1].x, input[0].xyzw;
          1: MUL TEMP[0], STATE[1], INPUT[0];
        PROPERTY IS THEFT
        The stage is FRAG
        r0 = 3
        END
        ";
    assert_eq!(sizes(text), [""; 0]);
    assert_eq!(sizes(pasted!("lookalike-ir.nir")), ["NIR 3"]);
}

#[test]
fn another_writers_line_costs_only_itself() {
    let text = SMALL.replace("    32 ", "[solver] 3 of 5 done\n    32 ");
    let document = Document::new(&text);
    assert_eq!(sizes(&text), ["NIR 1"]);
    assert_eq!(document.read(&document.dumps()[0]).diagnostics[0].code, "foreign-line");

    let logcat = Document::new(pasted!("logcat-prefix.nir"));
    assert_eq!(messages(&logcat.read(&logcat.dumps()[0])), [""; 0]);
    assert_eq!(sizes(&SMALL.replace("    32 ", "thread 7 woke up    32 ")), ["NIR 1"]);
}

#[test]
fn a_note_of_mesas_validator_and_our_error_are_one_diagnostic() {
    let report = pasted!("validation-failure.nir");
    let same_line = report.replace("ssa_2\nerror:", "ssa_2 error:");
    let after_comment = report.replace("ssa_2\nerror:", "ssa_2 // exact \x1b[1;31merror:");
    let logged: String = report.lines().map(|line| format!("MESA: error: {line}\n")).collect();
    for text in [report, &same_line, &after_comment, &logged] {
        let document = Document::new(text);
        let [message] = &messages(&document.read(&document.dumps()[0]))[..] else {
            panic!("in {text}")
        };
        assert!(
            message.contains("failed after nir_opt_shrink_vectors: src->swizzle[i]"),
            "{message}"
        );
        assert!(message.starts_with("error:") && message.ends_with("@ ssa_1.w"), "{message}");
    }
}

#[test]
fn notes_that_our_validator_cannot_confirm_still_count() {
    let text = SMALL.replace("index\n", "index\nerror: a == b (v.c:1)\n\n")
        + "\n1 additional errors:\nerror: c (v.c:2)\n";
    let document = Document::new(&text);
    assert_eq!(
        messages(&document.read(&document.dumps()[0])),
        [
            "error: Mesa's validation failed: a == b (v.c:1) @ 32 %0 = @load_local_invocation_index",
            "error: Mesa's validation failed: c (v.c:2) @ error: c (v.c:2)"
        ]
    );
}

#[test]
fn tgsi_is_found_in_logs_traces_and_c_strings() {
    let masked = |text: &str| {
        let document = Document::new(text);
        let [dump] = document.dumps() else { panic!("{:?} in {text}", document.dumps()) };
        let masked = document.masked(dump).text;
        assert_eq!(masked.len(), dump.region.span.len());
        masked.lines().map(str::trim).filter(|line| !line.is_empty()).collect::<Vec<_>>().join("|")
    };
    let plain = "FRAG|DCL OUT[0], COLOR|0: END";
    let padding = "<member name='type'><uint>0</uint></member>".repeat(6);
    assert_eq!(
        masked(&format!(
            "<arg>{padding}<string>FRAG&#10;DCL OUT[0], COLOR&#10;  0: END&#10;</string></arg>\n"
        )),
        plain
    );
    assert_eq!(
        masked(
            "static const char text[] =\n   \"FRAG\\n\"\n   \"DCL OUT[0], COLOR\\n\"\n   \"0: END\\n\";\nreturn text;\n"
        ),
        plain
    );
    assert_eq!(masked("text = \"FRAG\\n\"\n   \"DCL OUT[0], COLOR\\n\"\n   \"0: END\";\n"), plain);
    assert_eq!(masked("parse(\"FRAG\\nDCL OUT[0], COLOR\\n0: END\\n\");\n"), plain);
    assert_eq!(
        masked("TGSI:\n---8<---\nFRAG\r\nDCL OUT[0], COLOR\r\n  0: END\r\n---8<---\n"),
        plain
    );
    assert_eq!(masked("vert\nmov out[0],\n  -in[0]\nend\n"), "vert|mov out[0],|-in[0]|end");
    assert_eq!(
        masked("VERT\n0: CAL :2\n1: END\n2: BGNSUB\n3:   RET\n4: ENDSUB\ndone\n")
            .matches('|')
            .count(),
        5
    );
    assert_eq!(sizes(pasted!("virgl-log.tgsi")), ["TGSI 16"]);
    assert_eq!(sizes("Look at\n7: MOV TEMP[1].x, |IN[1].wyzw|\n8: ENDIF\nand weep\n"), ["TGSI 2"]);
}

#[test]
fn a_stray_invalid_byte_does_not_hide_a_dump() {
    let text = [b"caf\xe9\n", LOOPS.as_bytes()].concat();
    assert_eq!(
        regions(&text).map(|region| (region.line, region.span.start)).collect::<Vec<_>>(),
        [(1, 5)]
    );
}

#[test]
fn a_long_log_has_the_same_regions_in_one_piece_as_line_by_line() {
    let text = (crate::mixed_log() + "// shader: MESA_SHADER_VERTEX\n" + LOOPS).repeat(40);
    let mut scanner = Scanner::default();
    let mut found = Vec::new();
    for line in text.split_inclusive('\n') {
        found.extend(scanner.feed(line.as_bytes()));
    }
    found.extend(scanner.feed_last(b""));
    assert!(found.len() > 500);
    assert_eq!(Scanner::default().feed_last(text.as_bytes()), found);
}

#[test]
fn a_backends_own_ir_is_passed_over() {
    let listings = [
        "block0 {\n   r5 = get_sr #0x50\n   r6 = iadd r5, u2, #0x0\n   r7 = ffma r6, r5, r6\n}\n",
        "block0 {\n32  %65 = MOV.i32 r59\n32  %15 = PHI #0x0, %46\n} -> block1\n",
        "block.u 0 L1 [] -> {\n  %r2 = s2r sr[0x21]\n  r3 = fmul r1, r2\n@!p0 bra L0\n} -> [1]\n",
    ];
    for listing in listings {
        assert_eq!(sizes(listing), [""; 0], "{listing}");
        assert_eq!(sizes(&[SMALL, "\n", listing, SMALL].concat()), ["NIR 1"; 2], "{listing}");
    }
    let registers = "r2 = fmul r0, -r1\n";
    assert_eq!(sizes(registers), ["NIR 0"]);
    assert_eq!(sizes(&[SMALL, "\n", registers].concat()), ["NIR 1"]);
    assert_eq!(sizes(&[SMALL, "\nUnknown: 32 %4 = fsin %3\n"].concat()), ["NIR 1"; 2]);
}
