//! Generated shaders of a chosen size, each of which strains something else.

use std::fmt::Write;

pub(crate) type Generator = fn(usize) -> String;

/// Each takes about the number of lines that it should have.
pub(crate) const SHAPES: [(&str, Generator); 6] = [
    ("mixed", mixed),
    ("chain", chain),
    ("nesting", |lines| nested_ifs(lines / 8)),
    ("phis", phis),
    ("blocks", blocks),
    ("variables", variables),
];

/// Instructions in one group of [`mixed`].
pub(crate) const GROUP: usize = 20;

/// A fragment shader in which `%2` is an input. `body` starts in block 0, and `result` is written out.
pub(crate) fn fragment(body: &str, result: usize, end_block: usize) -> String {
    format!(
        "shader: MESA_SHADER_FRAGMENT
name: generated
decl_var shader_in INTERP_MODE_SMOOTH none float in (VARYING_SLOT_VAR0.x, 0, 0)
decl_var shader_out INTERP_MODE_NONE none float out (FRAG_RESULT_DATA0.x, 0, 0)
decl_function main () (entrypoint)

impl main {{
decl_var  INTERP_MODE_NONE none float[64] local
block b0:
32 %0 = deref_var &in (shader_in float)
32 %1 = deref_var &out (shader_out float)
32 %2 = @load_deref (%0) (access=none)
{body}@store_deref (%1, %{result}) (wrmask=x, access=none)
block b{end_block}:
}}
"
    )
}

/// The same code as the stage that feeds a [`fragment`] shader, for the passes that link.
pub(crate) fn as_producer(fragment: &str) -> String {
    fragment
        .replacen("MESA_SHADER_FRAGMENT", "MESA_SHADER_VERTEX", 1)
        .replacen("VARYING_SLOT_VAR0", "VERT_ATTRIB_GENERIC0", 1)
        .replacen("FRAG_RESULT_DATA0", "VARYING_SLOT_VAR0", 1)
}

/// Groups of arithmetic, each with an `if` and a phi.
pub(crate) fn mixed(instructions: usize) -> String {
    let (mut body, groups) = (String::new(), instructions / GROUP);
    for group in 0..groups {
        let (start, block) = (2 + group * GROUP, 3 * group);
        for value in start + 1..=start + 16 {
            let opcode = ["fadd", "fmul"][value % 2];
            _ = writeln!(
                body,
                "32 %{value} = {opcode} %{}, %{}",
                value - 1,
                (value - 2).max(start)
            );
        }
        let [last, test, then, otherwise, phi] = [16, 17, 18, 19, 20].map(|offset| start + offset);
        let [then_block, else_block, after] = [1, 2, 3].map(|offset| block + offset);
        _ = writeln!(
            body,
            "1 %{test} = flt %{last}, %{start}\nif %{test} {{\nblock b{then_block}:\n32 %{then} = fadd %{last}, %{start}\n\
            }} else {{\nblock b{else_block}:\n32 %{otherwise} = fmul %{last}, %{start}\n}}\nblock b{after}:\n\
            32 %{phi} = phi b{then_block}: %{then}, b{else_block}: %{otherwise}"
        );
    }
    fragment(&body, 2 + groups * GROUP, 3 * groups + 1)
}

/// One block in which each value needs the one before.
pub(crate) fn chain(values: usize) -> String {
    let link = |value: usize| match value % 4 {
        0 => format!("32 %{value} = mov %{}\n", value - 1),
        1 => format!("32 %{value} = fneg %{}\n", value - 1),
        _ => format!("32 %{value} = fadd %{}, %2\n", value - 1),
    };
    fragment(&(3..3 + values).map(link).collect::<String>(), 2 + values, 1)
}

/// Each `if` is in the then branch of the one before.
pub(crate) fn nested_ifs(depth: usize) -> String {
    let mut body = "32 %3 = fsin %2\n1 %4 = flt %2, %3\n".to_owned();
    for level in 1..=depth {
        _ = writeln!(
            body,
            "if %4 {{\nblock b{level}:\n32 %{} = fadd %{}, %2",
            4 + level,
            if level == 1 { 3 } else { 3 + level }
        );
    }
    for level in 0..depth {
        let (then_end, inner) = (depth + 2 * level, 4 + depth + level);
        let (otherwise, after) = (then_end + 1, then_end + 2);
        _ = writeln!(
            body,
            "}} else {{\nblock b{otherwise}:\n}}\nblock b{after}:\n32 %{} = phi b{then_end}: %{inner}, b{otherwise}: %2",
            inner + 1
        );
    }
    fragment(&body, 4 + 2 * depth, 3 * depth + 1)
}

/// A loop whose phis hand one value on from each to the next, against the order of the text.
fn phis(count: usize) -> String {
    let (first, last) = (4, 3 + count);
    let mut body = "32 %3 = load_const (0x00000000)\nloop {\nblock b1:\n".to_owned();
    for phi in first..=last {
        _ = writeln!(body, "32 %{phi} = phi b0: %3, b4: %{}", phi + 1);
    }
    let (step, test) = (last + 1, last + 2);
    _ = writeln!(
        body,
        "32 %{step} = fadd %{last}, %2\n1 %{test} = flt %2, %{first}\nif %{test} {{\nblock b2:\nbreak\n\
        }} else {{\nblock b3:\n}}\nblock b4:\n}}\nblock b5:"
    );
    fragment(&body, first, 6)
}

/// One `if` after another, each with a store.
fn blocks(lines: usize) -> String {
    let (mut body, ifs) = (String::new(), lines / 9);
    for index in 0..ifs {
        let (constant, test, block) = (3 + 2 * index, 4 + 2 * index, 3 * index);
        _ = writeln!(
            body,
            "32 %{constant} = load_const ({:#010x})\n1 %{test} = flt %2, %{constant}\nif %{test} {{\nblock b{}:\n\
            @store_deref (%1, %{constant}) (wrmask=x, access=none)\n}} else {{\nblock b{}:\n}}\nblock b{}:",
            0x3f80_0000 + index,
            block + 1,
            block + 2,
            block + 3
        );
    }
    fragment(&body, 2, 3 * ifs + 1)
}

/// Stores to and loads from a local array.
fn variables(lines: usize) -> String {
    let (mut body, mut value) = (String::new(), 2);
    for index in 0..lines / 5 {
        let [array, element, loaded, sum] = [1, 2, 3, 4].map(|offset| value + offset);
        _ = writeln!(
            body,
            "32 %{array} = deref_var &local (function_temp float[64])\n32 %{element} = deref_array &(*%{array})[{}] (function_temp float)\n\
            @store_deref (%{element}, %{value}) (wrmask=x, access=none)\n32 %{loaded} = @load_deref (%{element}) (access=none)\n\
            32 %{sum} = fadd %{loaded}, %2",
            index % 64
        );
        value = sum;
    }
    fragment(&body, value, 1)
}
