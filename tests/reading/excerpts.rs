//! What people paste: parts of dumps, cut, wrapped and annotated.

use nir_text::document::Document;
use nir_text::read::read_shader;

use crate::{LOOPS, instructions, messages, pasted, sizes};

#[test]
fn pasted_excerpts_have_their_defs_and_no_error() {
    assert_eq!(sizes(pasted!("backend-error-lines.nir")), ["NIR 1", "NIR 1", "NIR 1"]);
    assert_eq!(sizes(pasted!("commit-elided.nir")), ["NIR 5"]);
    assert_eq!(sizes(pasted!("diff-markers.nir")), ["NIR 4"]);
    assert_eq!(sizes(pasted!("mail-quoted.nir")), ["NIR 5"]);
    assert_eq!(sizes(pasted!("pseudo-nir-comment.nir")), ["NIR 4"]);
    assert_eq!(sizes("unsupported: 'vec1 32 ssa_4 = fsin ssa_3'\n"), ["NIR 1"]);
    assert_eq!(sizes("Unknown intrinsic: intrinsic store_foo (ssa_1) ()\n"), ["NIR 0"]);
    assert_eq!(sizes("// ssa_1 = fneg ssa_0\n// ssa_2 = fabs ssa_1\n"), ["NIR 2"]);
    assert_eq!(sizes("ssa_2 = my_new_op ssa_1\nssa_4 = fneg ssa_2\n"), ["NIR 2"]);
    assert_eq!(sizes("1. `32 %5 = fadd %1, %2` is dead\n"), ["NIR 1"]);
    assert_eq!(
        sizes("ssa_1 = load_input(0)\nssa_2 = fadd(ssa_1, 1.0);\nssa_3 = fmul x, y\n"),
        ["NIR 3"]
    );
}

#[test]
fn every_run_of_lines_of_a_dump_is_an_excerpt_with_no_error() {
    let lines: Vec<&str> = LOOPS.split_inclusive('\n').collect();
    for start in (0..lines.len()).step_by(7) {
        for end in (start + 1..=lines.len()).step_by(19) {
            let text = lines[start..end].concat();
            let defs: usize = sizes(&text)
                .iter()
                .map(|size| size["NIR ".len()..].parse::<usize>().unwrap())
                .sum();
            assert_eq!(
                defs,
                text.lines().filter(|line| line.contains('%') && line.contains(" = ")).count(),
                "in {text}"
            );
        }
    }
}

#[test]
fn a_dump_that_stops_at_any_byte_has_no_error() {
    for dump in [LOOPS, pasted!("v22-intel-debug.nir")] {
        let end_block = dump.rfind("block ").unwrap();
        for end in (0..end_block).step_by(23) {
            sizes(&dump[..end]);
        }
    }
}

#[test]
fn elided_lines_excuse_undefined_values() {
    let first_def = LOOPS.lines().find(|line| line.contains(" = @load")).unwrap();
    for marker in [
        "...",
        "    [...]",
        "    (snip)",
        "<snip>",
        "    . . .",
        "    (lots of math here)",
        "    // ...",
        "/* 20 more lines */",
        "[12 lines omitted]",
        "    …",
    ] {
        assert_eq!(sizes(&LOOPS.replacen(first_def, marker, 1)).len(), 1);
    }
}

#[test]
fn a_repeated_definition_after_prose_starts_a_new_excerpt() {
    let before = "vec1 32 ssa_1 = fneg ssa_0\nvec1 32 ssa_2 = fabs ssa_1\n";
    let after =
        "vec1 32 ssa_3 = fneg ssa_0\nvec1 32 ssa_2 = fabs ssa_3\nvec1 32 ssa_4 = fabs ssa_2\n";
    for between in ["becomes\n", "\n", "\n=>\n\n", "```\nAfter:\n```\n"] {
        assert_eq!(sizes(&[before, between, after].concat()), ["NIR 2", "NIR 3"], "with {between}");
    }
    assert_eq!(sizes(&[before, "and later\n", "vec1 32 ssa_9 = fabs ssa_2\n"].concat()), ["NIR 3"]);
    let cut = format!("impl main {{\nblock block_0:\n{before}");
    assert_eq!(sizes(&[&cut, "After:\n", &cut].concat()), ["NIR 2", "NIR 2"]);
    assert_eq!(
        sizes(&["shader: MESA_SHADER_VERTEX\n", &cut, "After:\n", after].concat()),
        ["NIR 2", "NIR 3"]
    );
    let branch = "if ssa_0 {\nvec1 32 ssa_1 = fneg ssa_0\n}\n";
    assert_eq!(sizes(&[branch, "becomes\n", branch].concat()), ["NIR 1", "NIR 1"]);
}

#[test]
fn a_diff_is_read_as_its_new_side() {
    let diff = "@@ -1,2 +1,2 @@\n-32 %1 = fneg %0\n+32 %1 = fabs %0\n 32 %2 = fsat %1\n";
    assert_eq!(instructions(diff), ["32 %1 = fabs %0", "32 %2 = fsat %1"]);
    assert_eq!(sizes(diff), ["NIR 2"]);
    assert_eq!(sizes("5c5\n< 32 %1 = fneg %0\n---\n> 32 %1 = fabs %0\n"), ["NIR 1"]);
    assert_eq!(instructions("- 32 %1 = fneg %0\n- 32 %2 = fabs %1\n").len(), 2);
}

#[test]
fn wrapped_lines_are_joined() {
    for dump in [
        LOOPS,
        pasted!("v19-trailing-comma-tex.nir"),
        pasted!("v18-registers-modifiers.nir"),
        pasted!("v22-intel-debug.nir"),
        pasted!("v26-hints-float-controls.nir"),
    ] {
        for width in [64, 72, 78] {
            let mut mail = String::new();
            for line in dump.replace('\t', "        ").lines() {
                let mut rest = line.trim_end();
                while let Some(gap) = rest.get(..width).and_then(|start| start.rfind(' ')) {
                    mail += &format!("> {}\n", &rest[..gap]);
                    rest = rest[gap..].trim_start();
                }
                mail += &format!("> {rest}\n");
            }
            let printed = |text: &str| {
                let document = Document::new(text);
                let reading = document.read(&document.dumps()[0]);
                (messages(&reading), nir_text::print::shader(&reading.shader))
            };
            assert_eq!(printed(&mail), printed(dump), "in {mail}");
        }
    }
}

#[test]
fn a_deeply_indented_line_may_be_wrapped_before_its_opcode() {
    let indented = |code: &str| format!("{:50}{code}\n", "");
    for code in ["32 %5 = @load_sample_id", "vec1 32 ssa_5 = intrinsic load_sample_id () ()"] {
        for (gap, _) in code.match_indices(' ').filter(|&(gap, _)| code[..gap].contains('=')) {
            let wrapped = indented(&[&code[..gap], "\n", &code[gap + 1..]].concat());
            assert_eq!(instructions(&wrapped), instructions(code), "{wrapped}");
        }
    }
}

#[test]
fn a_use_may_be_the_only_trace_of_a_constant() {
    let reading =
        read_shader("16x2 %5 = fmul %4.xy, %3 (2.500000, 1.000000).yx\n32 %6 = ishl %2, %7 (0x4)");
    let body = reading.shader.entry().unwrap();
    let constants: Vec<Vec<u64>> = body
        .instrs()
        .map(|instr| {
            body[body[instr].src(1)]
                .as_const()
                .unwrap()
                .iter()
                .map(|value| value.as_uint())
                .collect()
        })
        .collect();
    assert_eq!(constants, [vec![0x4100, 0x3c00], vec![4]]);
    assert!(reading.shader.provenance.is_excerpt);
}

#[test]
fn a_real_fault_in_an_excerpt_is_still_an_error() {
    let found = messages(&read_shader("vec2 32 ssa_1 = undefined\nvec1 32 ssa_2 = fneg ssa_1.w\n"));
    assert!(
        matches!(&found[..], [only] if only.starts_with("error:") && only.ends_with("ssa_1.w")),
        "{found:?}"
    );
}

#[test]
fn sketches_and_remarks_keep_their_opcodes() {
    let text = "ssa_1 = load_subgroup_invocation()
        ssa_2 = iadd(ssa_1, 4);
        ssa_3 = ineg ssa_2 this one (here)
        vec1 32 ssa_4 = intrinsic load_shared (ssa_3) (0, 4, 0) / base=0 / / align_mul=4 /";
    let reading = read_shader(text);
    let body = reading.shader.entry().unwrap();
    let opcodes: Vec<_> = body.instrs().map(|instr| body[instr].opcode_name()).collect();
    assert_eq!(opcodes, ["load_subgroup_invocation", "iadd", "ineg", "load_shared"]);
}
