use super::analyze;
use nir_text::read::read_shader;

/// The hint for a loop in which `%4` goes from `init` through `update` (`%5`) until `test` holds.
/// `%2` is the step and `%3` the limit, and `rest` follows the terminator.
fn hint([init, step, limit]: [u32; 3], update: &str, test: &str, rest: &str) -> String {
    let last = 4 + 3 * rest.matches("if ").count();
    let text = format!(
        "shader: MESA_SHADER_FRAGMENT
        decl_function main () (entrypoint)
        impl main {{
            block b0:
            1 %0 = @load_front_face
            32 %1 = load_const ({init:#010x})
            32 %2 = load_const ({step:#010x})
            32 %3 = load_const ({limit:#010x})
            loop {{
                block b1:
                32 %4 = phi b0: %1, b{last}: %5
                32 %5 = {update}
                1 %6 = {test}
                if %6 {{
                    block b2:
                    break
                }} else {{
                    block b3:
                }}
                block b4:
                {rest}
            }}
            block b{}:
        }}",
        last + 1
    );
    analyze(read_shader(&text).shader.entry().unwrap())[0].to_string()
}

fn jump_if(jump: &str) -> String {
    format!("if %0 {{\nblock b5:\n{jump}\n}} else {{\nblock b6:\n}}\nblock b7:")
}

#[test]
fn trip_counts() {
    let [tenth, one, million] = [0.1f32, 1.0, 1e6].map(f32::to_bits);
    let cases = [
        ([0, 1, 4], "iadd %4, %2", "ige %4, %3", "4 trips"),
        ([0, 1, 4], "iadd %2, %4", "ilt %3, %4", "5 trips"),
        ([0, 1, 2], "iadd %4, %2", "ige %5, %3", "1 trip"),
        ([9, 1, 4], "iadd %4, %2", "ige %4, %3", "0 trips"),
        ([1, 1, 256], "ishl %4, %2", "uge %4, %3", "8 trips"),
        ([0, 7, 1_000_000], "iadd %4, %2", "ige %4, %3", "142858 trips"),
        ([5000, 5, 0], "isub %4, %2", "ieq %4, %3", "1000 trips"),
        ([0, tenth, one], "fadd %4, %2", "fge %4, %3", "10 trips"),
        ([0, one, million], "fadd %4, %2", "fge %4, %3", "1000000 trips"),
        // These step over the limit, wrap before they reach it, or stop growing at 2^24.
        ([0, 2, 1001], "iadd %4, %2", "ieq %4, %3", "trip count unknown"),
        ([0, 2, 0x7fff_ffff], "iadd %4, %2", "ige %4, %3", "trip count unknown"),
        ([0, one, 1e9f32.to_bits()], "fadd %4, %2", "fge %4, %3", "trip count unknown"),
        // Invalid instructions.
        ([0, 1, 4], "iadd %4", "ige %4, %3", "trip count unknown"),
        ([0, 1, 4], "mov %5", "ige %5, %9", "trip count unknown"),
    ];
    for (constants, update, test, expected) in cases {
        assert_eq!(hint(constants, update, test, ""), expected, "{constants:?} {update}; {test}");
    }
}

#[test]
fn a_limit_with_a_ceiling_is_a_bound() {
    let with = |limit: &str, test: &str| {
        let update = format!("iadd %4, %2\n32 %7 = b2i32 %0\n32 %8 = {limit} %7, %3");
        hint([0, 1, 4], &update, test, "")
    };
    assert_eq!(with("umin", "uge %4, %8"), "at most 4 trips");
    assert_eq!(with("imin", "ige %4, %8"), "at most 4 trips");
    for (limit, test) in [("imin", "uge %4, %8"), ("umax", "uge %4, %8"), ("umin", "ieq %4, %8")] {
        assert_eq!(with(limit, test), "trip count unknown", "{limit}; {test}");
    }
}

#[test]
fn other_jumps() {
    let with = |jump| hint([0, 1, 4], "iadd %4, %2", "ige %4, %3", &jump_if(jump));
    assert_eq!(with("break"), "at most 4 trips");
    assert_eq!(with("continue"), "complex loop");
    assert_eq!(with("return"), "complex loop");
}

#[test]
fn a_step_that_both_branches_take() {
    let hint_for = |test: &str, other_step: &str| {
        let text = format!(
            "impl main {{\nblock b0:\n1 %0 = @load_front_face\n32 %1 = load_const (0x00000001)
            32 %2 = load_const (0x00000004)\nloop {{\nblock b1:\n32 %3 = phi b0: %1, b7: %7
            1 %4 = {test}\nif %4 {{\nblock b2:\nbreak\n}} else {{\nblock b3:\n}}\nblock b4:
            if %0 {{\nblock b5:\n32 %5 = iadd %3, %1\n}} else {{\nblock b6:\n32 %6 = {other_step}\n}}
            block b7:\n32 %7 = phi b5: %5, b6: %6\n}}\nblock b8:\n}}"
        );
        analyze(read_shader(&text).shader.entry().unwrap())[0].to_string()
    };
    assert_eq!(hint_for("ige %3, %2", "iadd %3, %1"), "3 trips");
    assert_eq!(hint_for("ige %3, %2", "iadd %3, %2"), "trip count unknown");
    assert_eq!(hint_for("phi b0: %0, b7: %0", "iadd %3, %1"), "complex loop");
}
