//! Which rewrites count as computing the same.

use nir_run::{Trials, Verdict, compare};

use crate::{dump, nir};

/// A vertex shader that has three inputs in `%1` and writes `%9`.
pub(crate) fn computing(code: &str) -> String {
    let code = format!(
        "32 %0 = load_const (0x00000000)\n32x3 %1 = @load_input (%0) (base=0, range=1, component=0, \
         dest_type=float32, io location=VERT_ATTRIB_GENERIC0 slots=1)\n{code}\n\
         @store_output (%9, %0) (base=0, range=1, wrmask=x, component=0, src_type=float32, \
         io location=VARYING_SLOT_POS slots=1, xfb(), xfb2())"
    );
    dump("VERTEX", "", &code)
}

fn are_same(before: &str, after: &str) -> bool {
    let [before, after] = [before, after].map(|code| nir(&computing(code)));
    match compare(&before, &after, &Trials { count: 48, ..Trials::default() }) {
        Verdict::Same(_) => true,
        Verdict::Different(_) => false,
        verdict => panic!("{verdict}"),
    }
}

#[test]
fn legal_float_rewrites_are_the_same() {
    let pairs = [
        ("32 %9 = ffma %1.x, %1.y, %1.z", "32 %2 = fmul %1.x, %1.y\n32 %9 = fadd %2, %1.z"),
        (
            "32 %2 = fadd %1.y, %1.z\n32 %9 = fmul %1.x, %2",
            "32x2 %2 = fmul %1.xx, %1.yz\n32 %9 = fadd %2.x, %2.y",
        ),
        ("32 %9 = flrp %1.x, %1.y, %1.z", "32 %2 = fsub %1.y, %1.x\n32 %9 = ffma %2, %1.z, %1.x"),
        ("32 %9 = fpow %1.x, %1.y", "32 %2 = flog2 %1.x\n32 %3 = fmul %2, %1.y\n32 %9 = fexp2 %3"),
        (
            "32 %9 = fsin %1.x",
            "32 %2 = load_const (0x3e22f983)\n32 %3 = fmul %1.x, %2\n32 %9 = fsin_amd %3",
        ),
        ("32 %2 = fsqrt %1.x\n32 %9 = fmul %2, %0", "32 %9 = mov %0"),
        ("32 %2 = undefined\n1 %3 = flt %1.x, %0\n32 %9 = bcsel %3, %2, %1.y", "32 %9 = mov %1.y"),
    ];
    pairs.iter().for_each(|(before, after)| assert!(are_same(before, after), "{before}"));
}

#[test]
fn small_real_changes_are_not() {
    let scaled = |bits| format!("32 %2 = load_const ({bits})\n32 %9 = fmul %1.x, %2");
    assert!(!are_same(&scaled("0x3f000000"), &scaled("0x3f000100")));
    let hashed = |bits| format!("32 %2 = load_const ({bits})\n32 %9 = iadd %1.x, %2");
    assert!(!are_same(&hashed("0x41234567"), &hashed("0x41234568")));
    let at_a_tie = "1 %2 = flt %1.y, %1.x\n32 %9 = b2f32 %2";
    assert!(!are_same("1 %2 = fge %1.x, %1.y\n32 %9 = b2f32 %2", at_a_tie));
    assert!(!are_same("32 %9 = mov %1.y", "32 %9 = undefined"));
}
